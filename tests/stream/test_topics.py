"""Connecting, and creating and checking topics."""

import pytest
from confluent_kafka.admin import ConfigResource

from tests.support.kafka import admin_of, create_topic, read_topic, unused_ports
from tests.support.synthetic import conversation
from tests.support.workers import run_command, write_events
from turnwatch.model.errors import UserError
from turnwatch.model.settings import load_settings
from turnwatch.stream.topics import ROLES, check_sources, prepare_topics


def test_every_topic_is_created_with_a_bounded_retention(kafka_settings):
    topics = prepare_topics(load_settings(**kafka_settings, kafka_retention="2d"))
    admin = admin_of(kafka_settings)
    assert tuple(topics) == ROLES
    for role, topic in topics.items():
        [answer] = admin.describe_configs([ConfigResource("topic", topic.name)]).values()
        config = {key: entry.value for key, entry in answer.result().items()}
        assert int(config["segment.ms"]) == 4 * 3_600_000
        if role == "state":  # its rows are deleted by the workers: see test_expiry.py
            assert config["cleanup.policy"] == "compact"
            assert int(config["max.compaction.lag.ms"]) == 86_400_000
        else:
            assert config["cleanup.policy"] == "delete"
            assert int(config["retention.ms"]) == 2 * 86_400_000


def test_a_later_start_keeps_the_partitions(kafka_settings):
    first = prepare_topics(load_settings(**kafka_settings))
    assert prepare_topics(load_settings(**kafka_settings | {"kafka_partitions": 9})) == first


@pytest.mark.parametrize(
    ("role", "config", "message"),
    [
        ("state", {"partitions": 4}, "state would lose records: set its cleanup.policy=compact"),
        ("events", {"cleanup_policy": "compact"}, "events would lose records"),
        ("inbox", {"max_message_bytes": 2**20}, "up to 1048576 bytes.*kafka_max_record_bytes"),
        ("observations", {"partitions": 3}, "same number of partitions.*observations has 3"),
    ],
)
def test_a_topic_that_was_made_wrongly_is_named(kafka_settings, role, config, message):
    create_topic(kafka_settings, role, **config)
    with pytest.raises(UserError, match=message):
        prepare_topics(load_settings(**kafka_settings))


def test_a_mistyped_or_internal_source_is_refused(kafka_settings):
    topic = create_topic(kafka_settings, "transcripts")
    with pytest.raises(UserError, match=f"does not exist.*did you mean {topic}"):
        check_sources(load_settings(**kafka_settings, kafka_topics=topic[:-1]))
    inbox = f"{kafka_settings['kafka_prefix']}.inbox"
    with pytest.raises(UserError, match="internal"):
        check_sources(load_settings(**kafka_settings, kafka_topics=inbox))


def test_a_login_without_rights_is_told_which_topics_to_ask_for(kafka, kafka_settings):
    with pytest.raises(UserError, match="does not let turnwatch create its topics") as refused:
        prepare_topics(load_settings(**kafka_settings | kafka.login("guest")))
    assert all(f".{role}: partitions=" in str(refused.value) for role in ROLES)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ({"kafka_password": "not-the-password"}, "refused the login"),
        ({"kafka_ca_file": None}, "TLS to Kafka at .* failed"),
        ({"kafka_tls": False}, "kafka_tls"),
    ],
)
def test_a_failed_login_names_its_cause(kafka, kafka_settings, mistake, message):
    settings = kafka_settings | kafka.login("admin") | mistake
    with pytest.raises(UserError, match=message) as refused:
        prepare_topics(load_settings(**settings, kafka_connect_timeout="3s"))
    assert settings["kafka_password"] not in str(refused.value)


@pytest.mark.parametrize("command", ["worker", "serve --port 0", "publish -", "dead-letters list"])
def test_each_command_says_that_no_broker_answers(command, tmp_path):
    address = f"127.0.0.1:{unused_ports(1)[0]}"
    settings = {"kafka_brokers": address, "kafka_connect_timeout": "1s", "data_dir": tmp_path}
    failed = run_command(settings, *command.split())
    assert failed.returncode == 2
    assert failed.stderr.startswith(f"error: no Kafka broker answers at {address}.")


def test_no_broker_set():
    with pytest.raises(UserError, match="--kafka-brokers"):
        prepare_topics(load_settings())


def test_publish_names_a_bad_line_and_sends_the_rest(kafka_settings, tmp_path):
    path = write_events(tmp_path / "events.jsonl", [conversation(n, "honest") for n in "ab"])
    first, second = path.read_text().splitlines()
    path.write_text(f'{first}\n{{"messages": 7}}\n{second}\n')
    published = run_command(kafka_settings, "publish", path)
    assert published.returncode == 2
    assert "events.jsonl:2: " in published.stderr
    assert sorted(record.key() for record in read_topic(kafka_settings, "events")) == [b"a", b"b"]
