"""How every client connects, from the one set of settings."""

from __future__ import annotations

import ssl
from typing import Any

from confluent_kafka import Consumer, KafkaError, KafkaException
from confluent_kafka.admin import AdminClient, ClusterMetadata  # type: ignore[attr-defined]

from turnwatch.model.errors import UserError
from turnwatch.model.settings.kafka import KafkaSettings


def client_config(settings: KafkaSettings) -> dict[str, Any]:
    if not settings.kafka_brokers:
        raise UserError(
            "no Kafka broker is set: pass --kafka-brokers HOST:PORT or set TURNWATCH_KAFKA_BROKERS"
        )
    transport = "SSL" if settings.kafka_uses_tls else "PLAINTEXT"
    config: dict[str, Any] = {
        "bootstrap.servers": ",".join(settings.kafka_brokers),
        "client.id": "turnwatch",
        "security.protocol": transport,
        "reconnect.backoff.max.ms": 1000,
        "socket.keepalive.enable": True,
        "socket.nagle.disable": True,
        "enable.metrics.push": False,
        "allow.auto.create.topics": False,
        # Each of dozens of clients would report the same outage. Their users log it once.
        "log_level": 2,
    }
    if settings.kafka_password:
        config["security.protocol"] = f"SASL_{transport}"
        config["sasl.mechanism"] = settings.kafka_sasl_mechanism
        config["sasl.username"] = settings.kafka_username
        config["sasl.password"] = settings.kafka_password.get_secret_value()
    if settings.kafka_ca_file:
        config["ssl.ca.location"] = str(settings.kafka_ca_file)
    if settings.kafka_certificate_file:
        config["ssl.certificate.location"] = str(settings.kafka_certificate_file)
        config["ssl.key.location"] = str(settings.kafka_certificate_file)
    return config


def tls_context(settings: KafkaSettings) -> ssl.SSLContext | None:
    """The TLS part of `client_config`, for a client that is written in Python."""
    if not settings.kafka_uses_tls:
        return None
    context = ssl.create_default_context(cafile=settings.kafka_ca_file)
    if settings.kafka_certificate_file:
        context.load_cert_chain(settings.kafka_certificate_file)
    return context


def new_consumer(settings: KafkaSettings, group: str) -> Consumer:
    """It commits nothing by itself, and reports the end of each partition."""
    session_ms = int(settings.kafka_session_timeout.total_seconds() * 1000)
    return Consumer(
        client_config(settings)
        | {
            "group.id": f"{settings.kafka_prefix}.{group}",
            "enable.auto.commit": False,
            "auto.offset.reset": "earliest",
            "enable.partition.eof": True,
            "session.timeout.ms": session_ms,
            "heartbeat.interval.ms": 1000,
            "topic.metadata.refresh.interval.ms": 30_000,
            "fetch.wait.max.ms": 100,
            "fetch.queue.backoff.ms": 10,
            "queued.max.messages.kbytes": 16_384,
        }
    )


def connect(settings: KafkaSettings) -> tuple[AdminClient, ClusterMetadata]:
    """Raise `UserError`, with the likely cause, unless a broker answers."""
    errors: list[KafkaError] = []
    config = client_config(settings)
    config["error_cb"] = errors.append
    try:
        admin = AdminClient(config)
    except KafkaException as error:
        raise UserError(f"the Kafka settings cannot be used: {error.args[0].str()}") from error
    for _ in range(round(settings.kafka_connect_timeout.total_seconds())):
        try:
            admin.list_topics("", timeout=1)
            break
        except KafkaException:
            admin.poll(0)
        if any(error.code() == KafkaError._AUTHENTICATION for error in errors):
            break
    try:
        return admin, admin.list_topics(timeout=1 if errors else 30)
    except KafkaException as error:
        raise UserError(_explain(settings, errors)) from error


def _explain(settings: KafkaSettings, errors: list[KafkaError]) -> str:
    brokers = ", ".join(settings.kafka_brokers)
    causes = {error.code(): error.str() for error in errors}
    if cause := causes.get(KafkaError._AUTHENTICATION):
        return (
            f"Kafka at {brokers} refused the login. Check kafka_username, kafka_password and "
            f"kafka_sasl_mechanism. ({cause})"
        )
    if cause := causes.get(KafkaError._SSL):
        return f"TLS to Kafka at {brokers} failed. Check kafka_tls and kafka_ca_file. ({cause})"
    cause = causes.get(KafkaError._RESOLVE) or causes.get(KafkaError._TRANSPORT) or "timed out"
    return (
        f"no Kafka broker answers at {brokers}. Check kafka_brokers, and whether the broker needs "
        f"kafka_tls or a login. ({cause})"
    )
