"""A real Apache Kafka broker on loopback: `python -m tests.support.kafka [PORT]`."""

import ipaddress
import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from tests.support.ports import wait_until

VERSION = "4.1.1"
JARS = Path(__file__).parents[2] / ".cache" / f"kafka-{VERSION}"
POM = f"""<project><modelVersion>4.0.0</modelVersion>
<groupId>turnwatch</groupId><artifactId>broker</artifactId><version>0</version><dependencies>
<dependency><groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId>
<version>{VERSION}</version></dependency>
<dependency><groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId>
<version>1.7.36</version></dependency>
</dependencies></project>"""
JAVA_OPTIONS = [
    "-Xmx512m",
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
]
PROPERTIES = """
process.roles=broker,controller
node.id=1
controller.quorum.voters=1@127.0.0.1:{controller}
controller.listener.names=CONTROLLER
listeners=PLAINTEXT://{plain},SASL_SSL://{secure},CONTROLLER://127.0.0.1:{controller}
advertised.listeners=PLAINTEXT://{plain},SASL_SSL://{secure}
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT
log.dirs={folder}/data
auto.create.topics.enable=false
group.initial.rebalance.delay.ms=0
offsets.topic.num.partitions=1
offsets.topic.replication.factor=1
transaction.state.log.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
log.cleaner.backoff.ms=500
log.cleaner.dedupe.buffer.size=16777216
broker.heartbeat.interval.ms=500
broker.session.timeout.ms=6000
authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
super.users=User:ANONYMOUS;User:admin
sasl.enabled.mechanisms=SCRAM-SHA-512
listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config=\
org.apache.kafka.common.security.scram.ScramLoginModule required;
ssl.keystore.type=PEM
ssl.keystore.location={folder}/keystore.pem
"""


def why_unavailable():
    if not shutil.which("java"):
        return "Kafka needs Java 17 or later, and `java` is not installed"
    if not JARS.is_dir() and not shutil.which("mvn"):
        return "Kafka is fetched with Maven, and `mvn` is not installed"
    return ""


def _fetch_jars():
    JARS.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=JARS.parent) as folder:
        Path(folder, "pom.xml").write_text(POM)
        fetch = ["mvn", "-q", "-B", "dependency:copy-dependencies", "-DoutputDirectory=jars"]
        subprocess.run(fetch, cwd=folder, check=True)
        if not JARS.is_dir():  # a parallel test run may have fetched them meanwhile
            Path(folder, "jars").rename(JARS)


def unused_ports(count):
    """Ports below the ephemeral range, which no client can take while a server restarts."""
    ports = set()
    while len(ports) < count:
        port = 20000 + secrets.randbelow(12000)
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
        ports.add(port)
    return list(ports)


def write_certificate(certificate_file, keystore_file):
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=test broker")
    now = datetime.now(UTC)
    loopback = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    certificate = (
        x509.CertificateBuilder(
            name, name, key.public_key(), 1, now - timedelta(days=1), now + timedelta(days=365)
        )
        .add_extension(loopback, critical=False)
        .sign(key, hashes.SHA256())
        .public_bytes(serialization.Encoding.PEM)
    )
    private = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    certificate_file.write_bytes(certificate)
    keystore_file.write_bytes(private + certificate)


class Broker:
    """`address` is open to all. `secure_address` has TLS and SCRAM-SHA-512 for two users with
    `password`: `admin`, and `guest`, who has no rights. Other `properties` replace all that."""

    def __init__(self, folder, port=None, properties=PROPERTIES):
        plain, secure, controller = unused_ports(3)
        self.address = f"127.0.0.1:{port or plain}"
        self.secure_address = f"127.0.0.1:{secure}"
        self.password = secrets.token_hex(12)
        self.ca_file = folder / "ca.pem"
        self.data_folder = folder / "data"
        self._log = folder / "broker.log"
        self._properties = folder / "server.properties"
        self._properties.write_text(
            properties.format(
                plain=self.address, secure=self.secure_address, controller=controller, folder=folder
            )
        )
        write_certificate(self.ca_file, folder / "keystore.pem")

    def __enter__(self):
        if not JARS.is_dir():
            _fetch_jars()
        users = [
            f"--add-scram=SCRAM-SHA-512=[name={user},password={self.password}]"
            for user in ("admin", "guest")
        ]
        options = ["format", "-t", "A" + secrets.token_hex(10) + "A", "-c", self._properties]
        if self._java("kafka.tools.StorageTool", *options, *users).wait():
            raise RuntimeError(f"Kafka could not format its storage:\n{self._log.read_text()}")
        self.start()
        return self

    def __exit__(self, *_):
        self.stop(signal.SIGKILL)

    def start(self):
        from confluent_kafka import KafkaException
        from confluent_kafka.admin import AdminClient

        self._process = self._java("kafka.Kafka", self._properties)
        admin = AdminClient(
            {"bootstrap.servers": self.address, "log_level": 0, "reconnect.backoff.max.ms": 200}
        )
        deadline = time.monotonic() + 180
        while self._process.poll() is None and time.monotonic() < deadline:
            try:
                if admin.list_topics(timeout=1).brokers:
                    return
            except KafkaException:
                continue
        self.stop(signal.SIGKILL)
        raise RuntimeError(f"Kafka did not start:\n{self._log.read_text()[-4000:]}")

    def new_settings(self):
        """Settings that give a test topics and groups of its own."""
        return {
            "kafka_brokers": self.address,
            "kafka_prefix": f"test-{secrets.token_hex(4)}",
            "kafka_partitions": 4,
        }

    def login(self, user):
        return {
            "kafka_brokers": self.secure_address,
            "kafka_ca_file": self.ca_file,
            "kafka_username": user,
            "kafka_password": self.password,
        }

    def stop(self, how=signal.SIGTERM):
        self._process.send_signal(how)
        self._process.wait()

    def _java(self, *arguments):
        with self._log.open("ab") as log:
            command = ["java", *JAVA_OPTIONS, "-cp", f"{JARS}{os.sep}*", *arguments]
            return subprocess.Popen(command, stdout=log, stderr=log)


@pytest.fixture(scope="session")
def kafka(tmp_path_factory):
    if reason := why_unavailable():
        pytest.skip(reason)
    with Broker(tmp_path_factory.mktemp("kafka")) as broker:
        yield broker


@pytest.fixture
def kafka_settings(kafka):
    return kafka.new_settings()


def admin_of(settings):
    from confluent_kafka.admin import AdminClient

    return AdminClient({"bootstrap.servers": settings["kafka_brokers"], "log_level": 0})


def create_topic(settings, name, partitions=1, **config):
    """Like every topic here, it is named by what follows the test's prefix."""
    from confluent_kafka.admin import NewTopic

    admin, topic = admin_of(settings), f"{settings['kafka_prefix']}.{name}"
    config = {key.replace("_", "."): str(value) for key, value in config.items()}
    admin.create_topics([NewTopic(topic, partitions, config=config)])[topic].result()
    wait_until(lambda: topic in admin.list_topics(timeout=30).topics)
    return topic


def produce(settings, name, *values, **fields):
    """Send bytes or JSON as another program would, and return the offsets."""
    from confluent_kafka import Producer

    config = {"bootstrap.servers": settings["kafka_brokers"], "enable.idempotence": True}
    producer, reports = Producer(config | {"message.max.bytes": 2**26}), []
    for value in values:
        producer.produce(
            f"{settings['kafka_prefix']}.{name}",
            value if isinstance(value, bytes | None) else json.dumps(value).encode(),
            on_delivery=lambda error, message: reports.append((error, message.offset())),
            **fields,
        )
    producer.flush()
    assert [error for error, _ in reports] == [None] * len(values)
    return [offset for _, offset in reports]


def read_topic(settings, name):
    """The committed records that it holds now."""
    from confluent_kafka import OFFSET_BEGINNING, Consumer, TopicPartition

    topic = f"{settings['kafka_prefix']}.{name}"
    config = {"group.id": "test", "enable.auto.commit": False, "enable.partition.eof": True}
    config |= {"bootstrap.servers": settings["kafka_brokers"], "fetch.wait.max.ms": 10}
    with closing(Consumer(config)) as consumer:
        unread = set(consumer.list_topics(topic, 60).topics[topic].partitions)
        consumer.assign([TopicPartition(topic, number, OFFSET_BEGINNING) for number in unread])
        while unread:
            if (message := consumer.poll(60)).error():
                unread.discard(message.partition())
            else:
                yield message


def main():
    if reason := why_unavailable():
        sys.exit(reason)
    port = int(sys.argv[1]) if len(sys.argv) > 1 else 9092
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind(("127.0.0.1", port))
        except OSError as error:
            sys.exit(f"port {port}: {error.strerror}. Try: make kafka KAFKA_PORT=19092")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory() as folder, Broker(Path(folder), port) as broker:
        print(f"Kafka {VERSION} is up. Ctrl-C stops it and deletes its data.")
        print(f"export TURNWATCH_KAFKA_BROKERS={broker.address}", flush=True)
        try:
            signal.pause()
        except KeyboardInterrupt:
            return


if __name__ == "__main__":
    main()
