"""A worker's life: starting, stopping, and what it does with records that hurt it."""

import json
import signal
from itertools import islice

from confluent_kafka import ConsumerGroupTopicPartitions

from tests.formats.scanning import scan
from tests.support.kafka import admin_of, create_topic, produce, read_topic
from tests.support.ports import wait_until
from tests.support.synthetic import conversation, interleaved_events
from tests.support.workers import run_command, write_events
from turnwatch.stream.poison import STRIKES

POISONED = """
import os, signal
from turnwatch.engine.engine import Engine
apply = Engine.apply
def poisoned(engine, item, now):
    if item.conversation_id == "raises":
        raise ValueError(item.messages)
    if item.conversation_id == "kills":
        os.kill(os.getpid(), signal.SIGKILL)
    apply(engine, item, now)
Engine.apply = poisoned
"""
NO_TIMED_CHECKPOINT = "import turnwatch.stream.worker as w; w.CHECKPOINT_SECONDS = 600"


def names(findings):
    return sorted(finding.conversation_id for finding in findings)


def committed(settings, group):
    admin, name = admin_of(settings), f"{settings['kafka_prefix']}.{group}"
    answer = admin.list_consumer_group_offsets([ConsumerGroupTopicPartitions(name)])[name]
    return sum(max(each.offset, 0) for each in answer.result().topic_partitions)


def test_sigterm_drains_and_commits(start_worker, kafka_settings, reported, tmp_path):
    events = list(islice(interleaved_events(40), 1200))
    halves = [write_events(tmp_path / f"{n}.jsonl", events[n : n + 600]) for n in (0, 600)]
    worker = start_worker(NO_TIMED_CHECKPOINT, verdict_wait="1s").wait_until_ready()
    run_command(kafka_settings, "publish", halves[0])
    reported.findings()
    assert worker.stop(signal.SIGTERM) == 0
    assert committed(kafka_settings, "intake") == 600
    assert committed(kafka_settings, "workers") > 0

    run_command(kafka_settings, "publish", halves[1])
    start_worker(data_dir=tmp_path / "another machine")
    # Complaints are joined to claims by `serve`, which does not run here.
    expected = {found["id"] for found in scan(*halves) if found["kind"] != "repeat_contact"}
    assert {finding.id for finding in reported.findings(wait=1.5)} == expected
    counts = [count for report in reported.reports for count in report.counts.values()]
    assert sum(count.messages for count in counts) == 1200, "something was judged twice"


def test_a_poison_event_is_a_dead_letter_that_can_be_replayed(
    start_worker, kafka_settings, reported
):
    events = [conversation(name, "failed") for name in ("before", "raises", "kills", "after")]
    produce(kafka_settings, "events", *events, b"never JSON", partition=0)
    for _ in range(STRIKES):
        assert start_worker(POISONED).process.wait(120) == -signal.SIGKILL
    worker = start_worker(POISONED)
    assert names(reported.findings()) == ["after", "before"]
    assert worker.stop() == 0
    assert "48213" not in worker.log

    def pending():
        listed = run_command(kafka_settings, "dead-letters", "list", "--output", "jsonl").stdout
        return sorted((d["offset"], d["cause"]) for d in map(json.loads, listed.splitlines()))

    raised, killed, malformed = pending()
    assert raised[0] == 1
    assert raised[1].startswith("judging failed with ValueError at ")
    assert killed == (2, "a worker died 3 times while it handled this record")

    start_worker()
    assert "Replayed: 3" in run_command(kafka_settings, "dead-letters", "replay").stderr
    assert names(reported.findings()) == ["after", "before", "kills", "raises"]
    assert [cause for _, cause in pending()] == [malformed[1]]


def test_scram_over_tls_and_starting_at_the_latest(start_worker, kafka, kafka_settings, reported):
    topic = create_topic(kafka_settings, "theirs", 2)
    produce(kafka_settings, "theirs", conversation("history", "failed"))
    settings = kafka.login("admin") | {"kafka_topics": topic, "kafka_start": "latest"}
    worker = start_worker(**settings, log_level="debug").wait_until_ready()
    reported.findings()
    produce(kafka_settings, "theirs", conversation("live", "failed"))
    assert names(reported.findings()) == ["live"]
    assert worker.stop() == 0
    assert kafka.password not in worker.log
    assert "48213" not in worker.log

    produce(kafka_settings, "theirs", conversation("while it was down", "failed"))
    start_worker(**settings)
    assert names(reported.findings()) == ["live", "while it was down"]


def test_records_carry_a_format_and_a_later_one_stops_the_worker(
    start_worker, kafka_settings, reported
):
    topic = create_topic(kafka_settings, "theirs")
    produce(kafka_settings, "theirs", conversation("history", "failed"), b"?")
    worker = start_worker(kafka_topics=topic)
    assert names(reported.findings()) == ["history"]
    wait_until(lambda: any(r.key().startswith(b"c/") for r in read_topic(kafka_settings, "state")))
    for role in ("inbox", "state", "observations"):
        assert {r.value()[0] for r in read_topic(kafka_settings, role) if r.value()} == {1}
    [letter] = read_topic(kafka_settings, "dead-letters")
    assert json.loads(letter.value())["version"] == 1

    [offset] = produce(kafka_settings, "inbox", b"\x02later", partition=3)
    assert worker.process.wait(120) == 1
    assert f"inbox[3]@{offset} is not in format 1" in worker.log
