import pytest
from confluent_kafka.admin import ConfigResource

from tests.support.kafka import admin_of
from tests.support.ports import wait_until
from turnwatch.model.settings import load_settings
from turnwatch.stream.topic_changes import apply_changes
from turnwatch.stream.topics import prepare_topics

HOUR_MS = 3_600_000


@pytest.fixture
def topics(kafka_settings):
    return prepare_topics(load_settings(**kafka_settings, kafka_retention="30d"))


def hours(kafka_settings, topics, key="retention.ms"):
    admin = admin_of(kafka_settings)
    asked = [ConfigResource("topic", t.name) for role, t in topics.items() if role != "state"]
    return {int(a.result()[key].value) / HOUR_MS for a in admin.describe_configs(asked).values()}


@pytest.mark.parametrize("starter", ["serve", "start_worker"])
def test_a_new_retention_reaches_topics_that_exist(kafka_settings, topics, starter, request):
    request.getfixturevalue(starter)(**kafka_settings, kafka_retention="2h")
    wait_until(lambda: hours(kafka_settings, topics) == {2})
    assert hours(kafka_settings, topics, "segment.ms") == {2}
    assert prepare_topics(load_settings(**kafka_settings)) == topics


def test_defaults_change_nothing(kafka_settings, topics, caplog):
    caplog.set_level("INFO", "turnwatch")
    apply_changes(load_settings(kafka_brokers=kafka_settings["kafka_brokers"]), topics)
    assert (hours(kafka_settings, topics), caplog.messages) == ({30 * 24}, [])


def test_what_cannot_be_applied_is_logged(kafka, kafka_settings, topics, caplog):
    changed = {"kafka_retention": "2h", "kafka_partitions": 9}
    apply_changes(load_settings(**kafka_settings | kafka.login("guest") | changed), topics)
    assert "kafka_partitions=9 has no effect" in caplog.text
    assert caplog.text.count(f"have this set: retention.ms={2 * HOUR_MS} ") == 5
