import json

from benchmarks.serve_soak import soak
from tests.support.ports import wait_until
from tests.support.splits import one_message_an_event
from tests.support.synthetic import conversation
from turnwatch.engine.engine import Engine


def test_an_event_that_breaks_the_engine_costs_only_itself(serve, monkeypatch, caplog):
    apply = Engine.apply

    def break_on_poison(engine, item, now):
        apply(engine, item, now)
        assert item.conversation_id != "poison"

    monkeypatch.setattr(Engine, "apply", break_on_poison)
    served = serve(verdict_wait="0s")
    events = [*one_message_an_event(conversation("c-1", "failed"))]
    events.insert(2, conversation("poison", "failed"))
    answer = served.http.post("/v1/events", content=json.dumps(events)).json()
    assert (answer["accepted"], [error["record"] for error in answer["errors"]]) == (4, [3])
    assert [(f.conversation_id, f.message_index) for f in served.findings()] == [("c-1", 3)]


def test_a_held_verdict_is_released_with_no_further_event(serve):
    served = serve(verdict_wait="300ms")
    served.send(conversation("c-1", "no_call"))
    assert [finding.reason for finding in wait_until(served.findings)] == ["no_call"]


def test_a_result_that_comes_just_after_its_claim_pages_nobody(serve):
    served = serve(verdict_wait="1h")
    for event in one_message_an_event(conversation("c-1", "result_late")):
        served.send(event)
    served.send(
        conversation("c-1", "result_late") | {"messages": [{"role": "user", "content": "OK"}]}
    )
    assert served.metric("turnwatch_claims_total", verdict="backed") == 1
    assert served.metric("turnwatch_findings_total") == 0


def test_rows_and_disk_level_off_once_retention_is_reached(tmp_path):
    sizes = {size.day: size for size in soak(tmp_path, days=240, conversations_a_day=8, step=4)}
    early, level, late = sizes[40], sizes[140], sizes[240]
    assert early.rows < 0.7 * level.rows
    assert late.rows < 1.1 * level.rows
    assert late.ledger_bytes < 1.1 * level.ledger_bytes
