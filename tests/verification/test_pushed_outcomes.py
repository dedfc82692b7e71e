import json
import time
from itertools import permutations

import pytest

from tests.formats.scanning import scan
from tests.support.ports import wait_until
from tests.support.shipping import shipment, shipping_policy
from tests.support.workers import Deployment, run_command, write_events

CHECKED = "turnwatch_verifications_total"


def outcome(order, status, **fields):
    return {"action": "ship", "entity": order, "state": {"status": status}} | fields


def push(served, *outcomes):
    assert served.http.post("/v1/outcomes", json=outcomes).json()["accepted"] == len(outcomes)


def test_the_order_of_arrival_does_not_matter(serve):
    served, now = serve(policy=shipping_policy(window="1h")), time.time() - 60
    for number, order in enumerate(permutations(range(3))):
        for name, last in ((f"10{number}1", "shipped"), (f"10{number}2", "out_of_stock")):
            steps = [
                (served.send, shipment(name, timestamp=now)),
                (lambda each: push(served, each), outcome(int(name), "packing", timestamp=now + 1)),
                (lambda each: push(served, each), outcome(name, last, timestamp=now + 2)),
            ]
            for send, record in (steps[at] for at in order):
                send(record)
    assert sorted(f.conversation_id for f in served.findings()) == [f"c-10{n}2" for n in range(6)]
    assert served.metric(CHECKED, result="verified") == 6


def test_a_silent_feed_is_unverifiable_until_it_shows_life(serve):
    served = serve(policy=shipping_policy(window="1s"))
    served.send(shipment("1001"), shipment("1002"))
    push(served, outcome("1001", "packing"))
    wait_until(lambda: served.metric("turnwatch_unverifiable_total", cause="feed_silent") == 2)
    assert served.findings() == []
    push(served, outcome("7777", "shipped"))
    assert [(f.conversation_id, f.reason) for f in wait_until(served.findings)] == [
        ("c-1001", "state_unchanged")
    ]
    push(served, outcome("1001", "shipped"))
    assert served.findings() == []


def test_an_events_own_end_state_needs_no_policy(serve):
    served = serve()
    served.send(shipment("1001", expected_state={"ship": {"parcel.kg": 2, "order": "{order_id}"}}))
    push(served, outcome("1001", "") | {"state": {"parcel": {"kg": "2.0"}, "order": 1001}})
    assert served.metric(CHECKED, result="verified") == 1


def test_two_write_ids_are_a_duplicate_and_a_redelivery_is_not(serve):
    served = serve(policy=shipping_policy())
    served.send(shipment("1001"))
    push(served, outcome("1001", "shipped", write_id="a"), outcome("1001", "shipped", write_id="a"))
    assert served.findings() == []
    push(served, outcome("1001", "shipped", write_id="b"))
    assert [finding.kind for finding in served.findings()] == ["duplicate_write"]


def test_a_bad_outcome_is_named_and_its_neighbour_kept(serve):
    answer = serve().http.post("/v1/outcomes", json=[outcome("1", "shipped"), {"action": "ship"}])
    assert (answer.status_code, answer.json()["accepted"]) == (207, 1)
    assert answer.json()["errors"][0]["error"].startswith("entity: Field required")


def test_an_unknown_action_is_named_and_kept_for_a_reload(serve):
    served = serve(policy=shipping_policy())
    early = outcome("1001", "done", action="shipout")
    answer = served.http.post("/v1/outcomes", json=[early, outcome("1002", "shipped")])
    [warning] = answer.json()["warnings"]
    assert (answer.status_code, "'shipout' (did you mean ship?)" in warning) == (200, True)

    rule = {"name": "shipout", "verbs": ["ship"], "expected_state": {"status": "done"}}
    tool = {"tool": "create_shipment", "actions": ["shipout"]}
    served.settings.policy.write_text(json.dumps({"actions": [rule], "tools": [tool]}))
    another = early | {"entity": "1003"}
    wait_until(lambda: not served.http.post("/v1/outcomes", json=another).json()["warnings"])
    served.send(shipment("1001"))
    assert served.metric(CHECKED, action="shipout", result="verified") == 1


@pytest.fixture
def policy_file(tmp_path):
    (tmp_path / "policy.yaml").write_text(json.dumps(shipping_policy()))
    return tmp_path / "policy.yaml"


def test_scan_takes_a_file_of_outcomes(tmp_path, policy_file):
    events = write_events(tmp_path / "in.jsonl", map(shipment, ("1001", "1002", "1003")))
    pushed = write_events(
        tmp_path / "out.jsonl",
        [outcome("1001", "shipped"), outcome("1002", "packing", timestamp="2020-01-01T00:00:00Z")],
    )
    arguments = events, "--policy", policy_file, "--outcomes", pushed
    assert [(f["conversation_id"], f["kind"]) for f in scan(*arguments)] == [
        ("c-1002", "state_mismatch")
    ]
    pushed.write_text(pushed.read_text() + '{"action": 1}\n')
    run = run_command({}, "scan", *arguments)
    assert (run.returncode, "out.jsonl, line 3" in run.stderr) == (2, True)
    assert "1 mismatched" in run.stdout
    assert "feed_silent" in run.stdout


def test_scan_names_the_encoding_of_a_file_of_outcomes(tmp_path, policy_file):
    events, pushed = write_events(tmp_path / "in.jsonl", [shipment("1001")]), tmp_path / "out.jsonl"
    pushed.write_text(json.dumps(outcome("1001", "shipped")), "utf-16")
    run = run_command({}, "scan", events, "--policy", policy_file, "--outcomes", pushed)
    assert (run.returncode, "UTF-16" in run.stderr) == (2, True)


def test_scan_names_an_unknown_action_once(tmp_path, policy_file):
    events = write_events(tmp_path / "in.jsonl", [shipment("1001")])
    pushed = write_events(tmp_path / "out.jsonl", [outcome(n, "", action="cancle") for n in "12"])
    run = run_command({}, "scan", events, "--policy", policy_file, "--outcomes", pushed)
    assert (run.returncode, run.stderr.count("'cancle' (did you mean cancel?)")) == (0, 1)


def test_outcomes_come_through_kafka(kafka_settings, tmp_path, policy_file):
    from confluent_kafka import Producer

    with Deployment(tmp_path, kafka_settings | {"policy": policy_file}, workers=1) as deployment:
        deployment.publish(write_events(tmp_path / "in.jsonl", [shipment("1001")]))
        producer = Producer({"bootstrap.servers": kafka_settings["kafka_brokers"]})
        for value in (b"not json", json.dumps(outcome("1001", "failed"))):
            producer.produce(f"{kafka_settings['kafka_prefix']}.outcomes", value)
        producer.flush()
        assert [f.reason for f in wait_until(deployment.serve.findings)] == ["state_contradicts"]
