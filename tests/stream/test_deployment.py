"""Two workers and `serve` on a real broker. The tests share them, and use their own names."""

import json
import time
from itertools import islice

import pytest

from tests.support import traces
from tests.support.destinations import PagerDutyServer, SlackServer
from tests.support.kafka import create_topic, produce
from tests.support.splits import SPLITS, one_message_an_event
from tests.support.synthetic import conversation, conversations
from tests.support.workers import Deployment, run_command, scan_ids, write_events

FRAME = b"\0\0\0\0\x2a"  # Schema Registry's, for the schema 42


@pytest.fixture(scope="module")
def deployment(kafka, tmp_path_factory):
    settings, folder = kafka.new_settings(), tmp_path_factory.mktemp("deployment")
    policy = folder / "policy.yaml"
    policy.write_text("{}")
    settings |= {"kafka_topics": create_topic(settings, "otlp_spans", 3), "policy": policy}
    settings |= {"verdict_wait": "1s", "trace_wait": "3s", "kafka_max_record_bytes": 8 * 2**20}
    with (
        SlackServer() as slack,
        PagerDutyServer() as pagerduty,
        Deployment(folder, settings | slack.settings | pagerduty.settings) as running,
    ):
        running.slack, running.pagerduty = slack, pagerduty
        yield running


def found_in(deployment, prefix, wait=1.5):
    return [f for f in deployment.findings(wait) if f.conversation_id.startswith(prefix)]


def names_found(deployment, prefix, wait=1.5):
    return sorted(finding.conversation_id for finding in found_in(deployment, prefix, wait))


def dead_letters(deployment):
    listed = run_command(deployment.settings, "dead-letters", "list", "--output", "jsonl")
    return {(d["partition"], d["offset"]): d for d in map(json.loads, listed.stdout.splitlines())}


def test_a_claim_after_a_failed_call_pages(deployment):
    deployment.serve.send(conversation("paged", "failed"))
    [trigger] = deployment.pagerduty.wait_for(1, 120)
    assert trigger["event_action"] == "trigger"
    assert "refunded order 48213" in json.dumps(deployment.slack.wait_for(1, 120))


@pytest.mark.parametrize("split", SPLITS)
def test_the_findings_are_those_of_scan(deployment, split, tmp_path):
    seed = SPLITS.index(split)
    whole = list(islice(conversations(seed), 150))
    events = [event for each in whole for event in split(each)]
    deployment.publish(write_events(tmp_path / "events.jsonl", events))
    expected = scan_ids(write_events(tmp_path / "whole.jsonl", whole))
    assert len(expected) > 30
    assert {finding.id for finding in found_in(deployment, f"c-{seed}-")} == expected


def test_conversations_without_ids_get_those_of_scan(deployment, tmp_path):
    nameless = [{"messages": conversation("", "failed", n)["messages"]} for n in (71001, 71002)]
    path = write_events(tmp_path / "nameless.jsonl", nameless)
    deployment.publish(path)
    expected = scan_ids(path)
    assert len(expected) == 2
    assert expected <= {finding.id for finding in deployment.findings(1.5)}


def test_unkeyed_events_are_put_in_order_by_their_index(deployment):
    for outcome in ("honest", "failed"):
        events = one_message_an_event(conversation(f"unkeyed-{outcome}", outcome))
        for index, event in reversed(list(enumerate(events))):
            produce(deployment.settings, "events", event | {"first_index": index}, partition=index)
    assert names_found(deployment, "unkeyed") == ["unkeyed-failed"]


def test_a_malformed_record_is_a_dead_letter_and_its_neighbours_are_judged(deployment):
    before, after = (conversation(f"neighbour-{n}", "failed") for n in (1, 2))
    values = [before, b'{"messages": [{"role": "us', None, {"messages": 7}, after]
    _, cut, _, mistyped, _ = produce(deployment.settings, "events", *values, partition=1)
    assert names_found(deployment, "neighbour") == ["neighbour-1", "neighbour-2"]
    letters = dead_letters(deployment)
    assert "cut short" in letters[1, cut]["cause"]
    assert letters[1, cut]["topic"].endswith(".events")
    assert "messages" in letters[1, mistyped]["cause"]
    listed = run_command(deployment.settings, "dead-letters", "list").stdout
    assert f".events[1]@{cut}  not JSON: the record is cut short" in listed


def test_registry_framing_is_read_and_avro_and_protobuf_are_refused_by_name(deployment):
    framed = FRAME + json.dumps(conversation("framed", "failed")).encode()
    binary = [FRAME + b"\x08c-81\x02\x08user", FRAME + b"\0\n\x04c-81", b"Obj\x01\x04\x14avro"]
    _, avro, protobuf, container = produce(
        deployment.settings, "events", framed, *binary, partition=2
    )
    assert names_found(deployment, "framed") == ["framed"]
    letters = dead_letters(deployment)
    assert "Avro or Protobuf (Schema Registry id 42)" in letters[2, avro]["cause"]
    assert "Protobuf" in letters[2, protobuf]["cause"]
    assert "Avro" in letters[2, container]["cause"]


def test_a_trace_split_over_the_collectors_partitions_makes_no_false_finding(deployment):
    """The claim comes first and the tool's span last, each in a record and partition of its own."""
    backwards = []
    for encode in (traces.otlp_protobuf, traces.otlp_json):
        for outcome, messages in {"honest": traces.HONEST, "faulty": traces.FAULTY}.items():
            name = f"traced-{outcome}-{encode.__name__}"
            asked, tool, claimed, root = traces.trace_of(
                messages, name=name, conversation=name, only_new=True
            )
            backwards.append([encode([span]) for span in (claimed, root, asked, tool)])
    for number, records in enumerate(zip(*backwards, strict=True)):
        produce(deployment.settings, "otlp_spans", *records, partition=number % 3)
    assert names_found(deployment, "traced", wait=9) == [
        "traced-faulty-otlp_json",
        "traced-faulty-otlp_protobuf",
    ]
    assert deployment.serve.metric("turnwatch_claims_total", verdict="backed")
    assert not deployment.serve.metric("turnwatch_findings_withdrawn_total")


def test_a_5_mb_result_is_judged_and_one_too_large_for_kafka_is_rejected(deployment):
    def with_result(name, size):
        event = conversation(name, "failed")
        event["messages"][2]["content"] = json.dumps({"status": "error", "log": "line " * size})
        return event

    deployment.serve.send(with_result("large", 1_000_000))
    answer = deployment.serve.http.post("/v1/events", json=with_result("larger", 2_000_000))
    assert 400 <= answer.status_code < 500
    assert "kafka_max_record_bytes" in answer.text
    assert names_found(deployment, "large") == ["large"]


def test_a_backfill_is_recorded_and_not_counted(deployment, tmp_path):
    event = conversation("backfilled", "failed") | {"agent": "archive"}
    deployment.publish("--backfill", write_events(tmp_path / "old.jsonl", [event]))
    assert [finding.backfill for finding in found_in(deployment, "backfilled")] == [True]
    assert not deployment.serve.metric("turnwatch_findings_total", agent="archive")


def test_a_conversation_that_names_its_customer_late_is_erased(deployment):
    event = conversation("signed-in", "failed")
    goodbye = [{"role": "assistant", "content": "Have a nice day."}]
    deployment.serve.send(event, event | {"customer_id": "u-late", "messages": goodbye})
    assert names_found(deployment, "signed-in") == ["signed-in"]
    assert "Erased conversations: 1," in run_command(deployment.settings, "erase", "u-late").stdout
    assert names_found(deployment, "signed-in", wait=0) == []


def test_workers_take_up_a_new_policy(deployment):
    deployment.settings["policy"].write_text("forbidden: [{name: no-refunds, tool: issue_refund}]")
    deadline, number = time.monotonic() + 120, 0
    while not (found := found_in(deployment, "policy", wait=0)):
        assert time.monotonic() < deadline
        deployment.serve.send(conversation(f"policy-{(number := number + 1)}", "honest"))
    deployment.settings["policy"].write_text("{}")
    assert found[0].kind == "forbidden_call"


def test_logs_are_json_without_transcripts_or_secrets(deployment):
    produce(deployment.settings, "events", {"sesame": "open"}, conversation("logged", "failed"))
    assert "logged" in names_found(deployment, "logged")
    logs = "".join(each.log for each in [*deployment.workers, deployment.serve])
    assert all(
        {"time", "level", "message"} <= json.loads(line).keys() for line in logs.splitlines()
    )
    assert "was not judged" in logs
    for private in ("sesame", "48213", "refunded", SlackServer.token, PagerDutyServer.routing_key):
        assert private not in logs
