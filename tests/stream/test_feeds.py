"""What `serve` reads: the workers' reports, and outcomes."""

import json
import time
from contextlib import closing

import pytest
from confluent_kafka import TopicPartition

from tests.support.kafka import admin_of, produce, read_topic
from tests.support.ledgers import make_finding
from tests.support.ports import wait_until
from tests.support.workers import run_command
from turnwatch.formats.payloads import decode_json
from turnwatch.model.errors import UserError
from turnwatch.model.settings import load_settings
from turnwatch.stream.feed import Feed
from turnwatch.stream.outcomes import OutcomeFeed
from turnwatch.stream.reports import Report, ReportFeed, encode_report
from turnwatch.stream.topics import prepare_topics, topic_name


@pytest.fixture
def settings(kafka_settings):
    prepare_topics(loaded := load_settings(**kafka_settings))
    return loaded


def test_a_large_report_travels_in_small_records(settings, kafka_settings, reported):
    findings = [make_finding(f"c-{n}", quote="word " * n * 20) for n in range(300)]
    records = list(encode_report(Report("source", 7, findings, {}, 1.0)))
    assert max(map(len, records)) < 2**19 < sum(map(len, records))
    produce(kafka_settings, "observations", *records, partition=0)
    wait_until(lambda: reported.poll() or len(reported.reports) == len(records))
    assert [found for report in reported.reports for found in report.observations] == findings
    assert [report.position for report in reported.reports] == [-1] * (len(records) - 1) + [7]


def test_a_report_in_a_later_format_is_never_skipped(settings, kafka_settings):
    produce(kafka_settings, "observations", b"\x02later", partition=0)
    with closing(ReportFeed(settings, {})) as feed:
        for _ in range(2):
            with pytest.raises(UserError, match=r"observations\[0\]@0 is not in format 1"):
                wait_until(feed.poll)


def test_outcomes_survive_a_failure_and_bad_ones_are_replayed_to_their_topic(
    settings, kafka_settings
):
    produce(kafka_settings, "outcomes", {"order": 1}, b"{", {"order": 2})
    published_at, recorded = time.time(), []

    def consume(feed, record=recorded.extend):
        feed.consume(lambda payload, _: [decode_json(payload)], record)
        return feed.complete_until > published_at

    with closing(OutcomeFeed(settings, {})) as feed:
        with pytest.raises(ZeroDivisionError):
            wait_until(lambda: consume(feed, lambda _: 1 / 0))
        wait_until(lambda: consume(feed))
    with closing(OutcomeFeed(settings, feed.positions)) as feed:
        wait_until(lambda: consume(feed))
    assert recorded == [{"order": 1}, {"order": 2}]
    [letter] = read_topic(kafka_settings, "dead-letters")
    assert json.loads(letter.value())["offset"] == 1

    run_command(kafka_settings, "dead-letters", "replay")
    assert [record.value() for record in read_topic(kafka_settings, "outcomes")][3:] == [b"{"]


def test_discarded_letters_are_neither_listed_nor_replayed(settings, kafka_settings):
    produce(kafka_settings, "outcomes", b"{")
    with closing(OutcomeFeed(settings, {})) as feed:
        wait_until(lambda: feed.consume(lambda payload, _: [decode_json(payload)], list))
    commands = ["discard", "list", "replay", "list --all"]
    said = [run_command(kafka_settings, "dead-letters", *c.split()).stderr for c in commands]
    assert said == ["Discarded: 1\n", "Dead letters: 0\n", "Replayed: 0\n", "Dead letters: 1\n"]


def read_on(feed):
    values, started = [], time.time()
    while feed.complete_until <= started:
        assert time.time() < started + 60
        values += [int(message.value()) for message in feed.poll()]
        feed.commit()
    return values


def test_a_position_that_expired_is_logged_and_the_rest_is_read(settings, kafka_settings, caplog):
    topic = topic_name(settings, "outcomes")
    produce(kafka_settings, "outcomes", 0)
    with closing(Feed(settings, topic, {})) as feed:
        assert read_on(feed) == [0]
    produce(kafka_settings, "outcomes", 1, 2, 3)
    admin = admin_of(kafka_settings)
    [deleted] = admin.delete_records([TopicPartition(topic, 0, 3)]).values()
    deleted.result()
    with closing(Feed(settings, topic, feed.positions)) as feed:
        assert read_on(feed) == [3]
    assert f"2 records of {topic}[0] expired unread" in caplog.messages


@pytest.mark.parametrize("reader", ["restarted", "running"])
def test_a_topic_that_was_made_again_is_read_from_its_start(
    settings, kafka_settings, reader, monkeypatch
):
    monkeypatch.setattr("turnwatch.stream.feed._LOOK_UP_SECONDS", 0)
    topic, admin = topic_name(settings, "outcomes"), admin_of(kafka_settings)
    produce(kafka_settings, "outcomes", 0, 1)
    with closing(Feed(settings, topic, {})) as feed:
        assert read_on(feed) == [0, 1]
        admin.delete_topics([topic])[topic].result()
        wait_until(lambda: topic not in admin.list_topics(timeout=30).topics)
        prepare_topics(settings)
        produce(kafka_settings, "outcomes", 2, 3, 4)
        with closing(Feed(settings, topic, feed.positions)) as restarted:
            assert read_on(restarted if reader == "restarted" else feed) == [2, 3, 4]
