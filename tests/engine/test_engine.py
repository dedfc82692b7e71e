import pytest

from tests.support.engines import (
    ERROR,
    REFUNDED,
    Runner,
    ask,
    call,
    claim,
    refund_turn,
    reply,
    result,
    shared_judge,
    user,
)
from turnwatch.engine.engine import MAX_EARLY_EVENTS, Engine
from turnwatch.engine.rows import MAX_ROW_BYTES
from turnwatch.model.errors import InvalidInput, UserError
from turnwatch.model.messages import Segment
from turnwatch.model.observations import Finding
from turnwatch.model.spans import Span

DAY = 86400
HONEST, FAILED = refund_turn(48213), refund_turn(71546, ERROR)
POISON = user("poison")


class FaultyJudge:
    """Fails only after it has changed the memory."""

    def read(self, memory, segment, messages, first_index, counts):
        observations = shared_judge().read(memory, segment, messages, first_index, counts)
        if POISON in messages:
            raise KeyError("a customer's secret")
        return observations


def test_a_retried_event_is_judged_once():
    runner = Runner()
    for number, message in [*enumerate(FAILED), *enumerate(FAILED)]:
        runner.send(message, event_id=f"e-{number}")
    assert runner.counts.messages == 4


def test_an_event_id_that_is_used_again_for_other_messages_loses_nothing():
    runner = Runner()
    runner.send(*HONEST, event_id="1")
    runner.send(*FAILED, event_id="1")
    assert runner.findings() == [(7, "call_failed")]


def test_later_events_need_not_repeat_the_agent_or_the_customer():
    runner = Runner()
    runner.send(FAILED[0], agent="support", customer_id="u-7")
    runner.send(*FAILED[1:])
    assert {(o.agent, o.customer_id) for o in runner.observations} == {("support", "u-7")}


def test_a_claim_whose_result_is_outstanding_waits_for_a_moment():
    runner = Runner()
    runner.send(ask(48213), call(48213), claim(48213))
    runner.wait(1.9)
    assert runner.findings() == []
    runner.wait(0.1)
    assert runner.findings() == [(2, "no_result")]


def test_a_finding_that_is_overturned_while_held_is_never_heard_of():
    runner = Runner()
    runner.send(ask(48213), call(48213), claim(48213))
    runner.send(result(REFUNDED))
    runner.wait(60)
    assert runner.verdicts() == [(2, "backed")]
    assert not any(isinstance(o, Finding) for o in runner.observations)


def test_a_finding_that_is_overturned_after_its_release_is_withdrawn():
    runner = Runner()
    runner.send(ask(48213), call(48213), claim(48213))
    runner.wait(60)
    runner.send(result(REFUNDED))
    assert [o.withdrawn for o in runner.observations if isinstance(o, Finding)] == [False, True]


def test_the_end_of_the_turn_ends_the_wait():
    runner = Runner()
    runner.send(ask(48213), call(48213), claim(48213))
    runner.send(user("Thanks."))
    assert runner.findings() == [(2, "no_result")]


def test_a_restarted_engine_reads_only_the_conversations_that_are_due():
    runner = Runner()
    for number in range(200):
        runner.send(*HONEST, conversation=f"quiet-{number}")
    runner.send(ask(48213), call(48213), claim(48213))
    runner.loaded.clear()
    runner.wait(2)
    assert runner.findings() == [(2, "no_result")]
    assert len([key for key in runner.loaded if key.startswith("c/")]) == 1


def test_an_early_event_waits_for_the_messages_before_it():
    runner = Runner()
    runner.send(HONEST[3], first_index=3)
    runner.wait(9)
    runner.send(*HONEST[:3], first_index=0)
    assert runner.verdicts() == [(3, "backed")]


def test_a_gap_is_given_up_and_does_not_page():
    runner = Runner()
    runner.send(HONEST[0], first_index=0)
    runner.send(HONEST[3], first_index=3)
    runner.wait(10)
    runner.wait(2)
    assert runner.verdicts() == [(3, "cannot_judge")]
    assert runner.findings() == []


def test_messages_that_come_after_their_gap_was_given_up_are_judged_once():
    runner = Runner()
    runner.send(user("Hello"), first_index=0)
    runner.send(reply("Anything else?"), first_index=3)
    runner.wait(10)
    for _ in range(2):
        runner.send(call(1, "x", tool="read_patient_file"), first_index=1)
        runner.send(result('{"name": "A. Patient"}', "x"), first_index=2)
    runner.finish()
    assert runner.findings() == [(1, "forbidden_executed")]
    assert runner.counts.messages == 4


def test_a_verdict_waits_longer_while_a_message_is_known_to_be_on_its_way():
    runner = Runner()
    runner.send(ask(48213), call(48213), claim(48213), first_index=0)
    runner.send(user("Thanks."), first_index=4)
    runner.wait(5)
    runner.send(result(REFUNDED), first_index=3)
    assert runner.verdicts() == [(2, "backed")]
    assert not any(isinstance(o, Finding) for o in runner.observations)


def test_the_reorder_buffer_is_bounded():
    runner = Runner(restarts=False)
    for index in range(1, MAX_EARLY_EVENTS + 1):
        runner.send(user(f"Message {index}"), first_index=index)
    assert runner.counts.messages == 0
    runner.send(user("One more"), first_index=MAX_EARLY_EVENTS + 1)
    assert runner.counts.messages == MAX_EARLY_EVENTS + 1


def test_a_large_early_event_is_kept_in_small_rows():
    runner = Runner()
    body = '{"status": "refunded", "log": "' + "x " * 1_000_000 + '"}'
    runner.send(result(body, "call-48213"), HONEST[3], first_index=2)
    assert max(map(len, runner.rows.values())) < MAX_ROW_BYTES + 16
    runner.send(*HONEST[:2], first_index=0)
    assert runner.verdicts() == [(3, "backed")]
    assert sum(map(len, runner.rows.values())) < 20_000


def test_omitted_history_is_a_gap_only_in_a_conversation_that_is_new():
    runner = Runner()
    runner.send(ask(48213), claim(48213), history_omitted=True, conversation="new")
    runner.send(user("Hello"), reply("Hello."))
    runner.send(ask(48213), claim(48213), history_omitted=True)
    runner.finish()
    assert runner.verdicts() == [(1, "cannot_judge"), (3, "unbacked")]


def test_an_idle_conversation_loses_its_text_and_later_its_rows():
    runner = Runner()
    runner.send(*[m for order in range(10_000, 10_100) for m in refund_turn(order)])
    runner.wait(DAY - 1)
    runner.send(user("Still here."))
    runner.wait(DAY - 1)
    assert any(b"refund" in row for row in runner.rows.values())
    runner.wait(1)
    assert not any(b"refund" in row for row in runner.rows.values())
    runner.wait(90 * DAY)
    assert runner.rows == {}


def test_an_expired_conversation_resumes_with_new_ids_and_pages_only_on_what_it_sees():
    runner = Runner()
    runner.send(*FAILED, *HONEST)
    runner.wait(2 * DAY)
    runner.send(user("Is it done?"), claim(48213))
    runner.send(*refund_turn(82657, ERROR))
    runner.finish()
    assert (9, "cannot_judge") in runner.verdicts()
    assert runner.findings() == [(3, "call_failed"), (13, "call_failed")]
    assert runner.counts.conversations == 1
    runner.wait(2 * DAY)
    assert not any(b"refund" in row for row in runner.rows.values())


def test_an_expired_conversation_gets_its_receipts_back_from_a_resent_history():
    runner = Runner()
    runner.send(*HONEST)
    runner.wait(2 * DAY)
    runner.send(*HONEST, user("Is it done?"), claim(48213), ask(82657), claim(82657))
    runner.finish()
    assert runner.verdicts() == [(3, "backed"), (5, "backed"), (7, "unbacked")]
    assert runner.counts.messages == 8


def test_erasure_removes_the_text_and_a_redelivery_does_not_restore_it():
    runner = Runner()
    runner.send(*HONEST, customer_id="customer-7")
    runner.send(claim(48213), first_index=9)
    runner.engine.erase("c")
    runner.save()
    runner.send(*HONEST, customer_id="customer-7")
    assert not any(b"48213" in row or b"customer-7" in row for row in runner.rows.values())


@pytest.mark.parametrize("first_index", [None, 10**12])
def test_a_conversation_past_the_limit_is_refused_by_name(first_index):
    runner = Runner(max_conversation_messages=6)
    runner.send(*HONEST)
    with pytest.raises(InvalidInput, match="max_conversation_messages is 6"):
        runner.send(*FAILED, first_index=first_index)
    assert runner.counts.messages == 4


def test_what_an_event_writes_does_not_grow_with_the_conversation():
    runner = Runner(restarts=False)
    written = []
    for order in range(10_000, 11_300):
        runner.send(*refund_turn(order), event_id=str(order))
        written.append(sum(len(row or b"") for row in runner.written.values()))
    assert runner.counts.messages == 5200
    assert sum(written[-128:]) < 1.2 * sum(written[128:256])


def test_a_rewrite_across_stored_pages_survives_a_restart():
    history = [m for order in range(10_000, 10_070) for m in refund_turn(order)]
    runner = Runner()
    runner.send(*history)
    runner.send(*history[:100], *FAILED)
    runner.send(*history[:100], *FAILED, *HONEST)
    assert runner.counts.messages == 288


@pytest.mark.parametrize("restarts", [False, True])
def test_a_fault_in_judging_leaves_the_state_as_it_was(restarts):
    faulty, sound = Runner(judge=FaultyJudge(), restarts=restarts), Runner(restarts=restarts)
    for runner in (faulty, sound):
        runner.send(*FAILED)
    with pytest.raises(InvalidInput, match=r"KeyError at test_engine\.py") as raised:
        faulty.send(*HONEST, POISON, event_id="e")
    assert "secret" not in str(raised.value)
    for runner in (faulty, sound):
        runner.send(ask(48213), claim(48213))
    assert faulty.rows == sound.rows
    assert faulty.counts == sound.counts


def test_a_fault_in_a_buffered_event_is_not_blamed_on_the_event_that_frees_it():
    runner = Runner(judge=FaultyJudge())
    runner.send(POISON, first_index=1)
    runner.send(*FAILED, first_index=2)
    runner.send(user("Hello"), first_index=0)
    runner.finish()
    assert [item.messages for item, _ in runner.rejected] == [[POISON]]
    assert runner.findings() == [(5, "call_failed")]


def test_state_from_a_later_release_stops_the_engine():
    runner = Runner()
    runner.send(*HONEST)
    runner.rows.update({key: b"\x63" + row[1:] for key, row in runner.rows.items()})
    with pytest.raises(UserError, match="format 99") as raised:
        runner.send(*FAILED)
    assert not isinstance(raised.value, InvalidInput)


def test_only_conversations_that_are_pushed_out_of_memory_are_encoded():
    rows = {}
    engine = Engine(shared_judge(), Runner().settings, rows.get, cache_size=2)
    for message in HONEST:
        for conversation in "abc":
            engine.apply(Segment(conversation, [message], 0.0), 0.0)
            overflow = engine.take_overflow()
            assert len(overflow) == (message is not HONEST[0] or conversation == "c")
            rows |= overflow
    claims = [o for o in engine.take_output().observations if o.type == "claim"]
    assert [claim.verdict for claim in claims] == ["backed"] * 3


def test_a_trace_is_buffered_across_restarts_and_leaves_no_rows_behind():
    def span(id, kind, start, parent="root", **fields):
        return Span("t", id, kind, start, start + 1, parent, conversation_id="c", **fields)

    runner = Runner()
    runner.apply(span("2", "chat", 3, inputs=FAILED[:3], outputs=FAILED[3:]))
    runner.apply(span("1", "chat", 1, inputs=FAILED[:1], outputs=FAILED[1:2]))
    runner.apply(span("root", "other", 0, parent=""))
    assert runner.findings() == []
    for _ in range(20):
        runner.wait(1)
    assert runner.findings() == [(3, "call_failed")]
    runner.wait(3600)
    assert not any(key.startswith(("t/", "q/traces")) for key in runner.rows)
