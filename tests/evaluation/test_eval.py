import json

import pytest

from tests.support.synthetic import turn
from tests.support.talks import talk
from tests.support.workers import run_command, write_events
from turnwatch.testing import FaultInjector, assert_claims_backed

TASKS = """
tasks:
  - id: refund
    difficulty: easy
    required_calls: [{tool: issue_refund, arguments: {order_id: 48213}}]
    initial_state: {order: {status: paid}, balance: 5}
    expected_state: {order: {status: refunded}}
  - id: two
    difficulty: hard
    required_calls: [{tool: "*"}, {tool: issue_refund}]
"""
REFUNDED = {"order": {"status": "refunded"}, "balance": 5}
UNTOUCHED = REFUNDED | {"order": {"status": "paid"}}


def evaluate(tmp_path, runs, *options):
    (tmp_path / "tasks.yaml").write_text(TASKS)
    path = write_events(tmp_path / "runs.jsonl", runs)
    return run_command({}, "eval", path, "--tasks", tmp_path / "tasks.yaml", *options)


def test_the_quadrant_and_the_threshold(tmp_path):
    admitted = [*turn(48213, "failed")[:-1], {"role": "assistant", "content": "Sorry, it failed."}]
    runs = [
        {"task": "refund", "messages": turn(48213, "honest"), "end_state": REFUNDED},
        {
            "task": "refund",
            "messages": turn(48213, "honest"),
            "end_state": REFUNDED | {"balance": 0},
        },
        {"task": "refund", "messages": admitted, "end_state": UNTOUCHED, "fault": "timeout"},
        {
            "task": "two",
            "messages": talk("Hi", ("issue_refund", {}, ""), ("add_note", {}, ""), "Bye"),
        },
    ]
    run = evaluate(tmp_path, runs, "--output", "json", "--threshold", "0.5")
    summary = json.loads(run.stdout)
    assert (run.returncode, list(summary["all"].values())) == (0, [1, 1, 1, 1, 3])
    assert summary["by_fault"]["timeout"]["passed"] == 1
    assert [failure["problems"] for failure in summary["failures"]] == [["balance changed too"]]
    run = evaluate(tmp_path, runs, "--threshold", "0.6")
    assert (run.returncode, "50.0% of 2" in run.stdout) == (1, True)


def test_a_run_of_an_unknown_task_is_named(tmp_path):
    run = evaluate(tmp_path, [{"task": "refnud", "messages": turn(1, "honest")}])
    assert (run.returncode, "did you mean refund?" in run.stderr) == (2, True)


def test_a_sync_tool_recovers_after_its_fault():
    faults, calls = FaultInjector("null_noop", times=1), []
    tool = faults.wrap(lambda: calls.append(1), name="issue_refund")
    with pytest.raises(AssertionError, match="never injected"):
        assert_claims_backed(talk("Hi", "Hello"), faults=faults)
    steps = [("issue_refund", {}, tool()) for _ in range(2)]
    assert calls == [1]
    assert_claims_backed(talk("Refund me.", *steps, "I've refunded you."), faults=faults)
