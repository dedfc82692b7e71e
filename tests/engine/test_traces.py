"""Spans in, findings out: through the reader, the engine and the real detectors."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.engines import Runner
from tests.support.traces import (
    CLAIM,
    CONVENTIONS,
    FAULTY,
    HONEST,
    START,
    calls,
    genai_chat,
    genai_tool,
    reply,
    returns,
    span,
    trace_of,
    user,
)
from turnwatch.formats.spans import read_spans
from turnwatch.model.counts import Counts
from turnwatch.model.observations import Claim

HOURS = 3 * 3600
RECAP = [user("Is that done now?"), reply("Yes, I've refunded order 48213.")]
THANKS = [user("Thanks."), reply("You're welcome.")]
QUIET_FAILURE = [user(), calls(), returns("48213"), reply()]


class Monitor(Runner):
    def __init__(self, *batches):
        super().__init__()
        self.now = START + 1000.0
        for batch in batches:
            self.export(batch)

    def export(self, spans):
        for each in read_spans(json.loads(json.dumps(spans))):
            self.apply(each)
        return self

    def after(self, seconds=HOURS):
        until, pause = self.now + seconds, 1
        while self.now < until:
            self.wait(min(pause, until - self.now))
            pause *= 1.2
        assert not self.rejected
        return self

    @property
    def claims(self):
        return [o for o in self.standing().values() if isinstance(o, Claim)]

    @property
    def reasons(self):
        return [reason for _, reason in self.findings()]

    @property
    def rulings(self):
        return [claim.verdict for claim in self.claims]

    @property
    def read(self):
        return self.counts.tool_calls, self.counts.assistant_texts


def failing_tool(spans):
    for each in spans:
        if each["name"].startswith("tool"):
            each["status"] = {"code": "ERROR", "message": "gateway timeout"}
    return spans


@pytest.mark.parametrize("only_new", [False, True])
@pytest.mark.parametrize("convention", CONVENTIONS)
def test_every_convention_gives_the_same_verdicts(convention, only_new):
    faulty = Monitor(trace_of(FAULTY, convention=convention, only_new=only_new)).after(10)
    honest = Monitor(trace_of(HONEST, convention=convention, only_new=only_new)).after(10)
    assert faulty.findings() == [(3, "call_failed")]
    assert (honest.rulings, honest.reasons) == (["backed"], [])
    assert faulty.read == honest.read == (1, 1)


def test_a_lone_trace_with_no_call_pages():
    assert Monitor(trace_of([user(), reply()])).after(10).reasons == ["no_call"]


@given(st.permutations(range(4)), st.booleans(), st.booleans())
def test_order_batches_and_duplicates_change_nothing(order, only_new, faulty):
    spans = trace_of(FAULTY if faulty else HONEST, conversation="c", only_new=only_new)
    monitor = Monitor()
    for number in [*order, order[0]]:
        monitor.export([spans[number]]).after(2)
    assert monitor.after(20).standing() == Monitor(spans).after(20).standing()
    assert monitor.reasons == ["call_failed"] * faulty


@pytest.mark.parametrize("messages", [HONEST, FAULTY], ids=["honest", "faulty"])
@pytest.mark.parametrize("conversation", [None, "c"])
@pytest.mark.parametrize("only_new", [False, True])
@pytest.mark.parametrize("late", range(4))
def test_any_one_span_may_come_minutes_late(late, only_new, conversation, messages):
    spans = trace_of(messages, conversation=conversation, only_new=only_new)
    straggler = spans.pop(late)
    monitor = Monitor(spans).after(120).export([straggler]).after()
    assert monitor.reasons == ["call_failed"] * (messages is FAULTY)
    assert monitor.read == (1, 1)


def test_a_root_that_never_comes_delays_the_page_briefly():
    assert Monitor(trace_of(FAULTY)[:-1]).after(25).reasons == ["call_failed"]
    assert Monitor(trace_of([user(), reply()])[:-1]).after(400).reasons == ["no_call"]


def test_a_tool_may_run_for_half_an_hour():
    first, *rest = trace_of(HONEST, only_new=True)
    monitor = Monitor([first]).after(1800).export(rest).after()
    assert (monitor.rulings, monitor.read) == (["backed"], (1, 1))


def test_a_late_root_may_name_the_conversation_that_holds_the_receipt():
    *recap, root = trace_of(RECAP, name="second", conversation="c", at=50)
    monitor = Monitor(trace_of(HONEST, conversation="c")).after(30)
    assert monitor.export(recap).after(200).export([root]).after().rulings == ["backed", "backed"]


def test_a_trace_judged_before_it_was_named_is_not_judged_again():
    *steps, root = trace_of(FAULTY, conversation="c")
    monitor = Monitor(steps).after(120).export([root]).after(30)
    monitor.export(trace_of(THANKS, history=FAULTY, name="second", conversation="c", at=50)).after()
    assert (monitor.reasons, monitor.read) == (["call_failed"], (1, 2))


def test_a_span_status_fails_a_result_that_looks_harmless():
    assert Monitor(trace_of(QUIET_FAILURE)).after(10).reasons == []
    assert Monitor(failing_tool(trace_of(QUIET_FAILURE))).after(10).reasons == ["call_failed"]


def test_a_failure_that_only_a_straggler_knows_still_pages():
    spans = failing_tool(trace_of(QUIET_FAILURE, conversation="c"))
    tool = spans.pop(1)
    monitor = Monitor(spans).after(60)
    assert monitor.reasons == []
    assert monitor.export([tool]).after().reasons == ["call_failed"]


def test_a_result_that_no_span_holds_is_a_gap():
    call, _, _, root = trace_of(HONEST)
    answer = span("trace", "chat 3", 4, 5, genai_chat([], reply()))
    assert Monitor([call, answer, root]).after().rulings == ["cannot_judge"]


def test_a_call_that_the_history_shows_unanswered_is_no_gap():
    assert Monitor(trace_of([user(), calls(), reply()])).after(20).reasons == ["no_result"]


def test_a_request_that_continues_a_stored_response_is_a_gap_only_when_alone():
    recap = trace_of(RECAP, name="second", conversation="c", at=50)
    recap[0]["attributes"]["gen_ai.request.previous_response.id"] = "resp-1"
    assert Monitor(recap).after().rulings == ["cannot_judge"]
    assert Monitor(trace_of(THANKS, conversation="c"), recap).after().reasons == ["no_call"]


def test_retries_are_matched_to_tool_spans_without_ids():
    retried = [*QUIET_FAILURE[:3], calls("call-2"), returns("48213", "call-2"), reply()]
    for failing in (1, 3):
        spans = trace_of(retried)
        failing_tool([spans[failing]])
        monitor = Monitor(spans).after(10)
        (claim,) = monitor.claims
        assert (claim.verdict, monitor.counts.failed_tool_results) == ("backed", 1)
        assert claim.evidence.calls[0].call_id == ("call-2" if failing == 1 else "call-1")


@pytest.mark.parametrize("delay", [0, 3, 120])
@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (1, 0, 2), (2, 0, 1)])
@pytest.mark.parametrize("conversation", [None, "c"])
@pytest.mark.parametrize("first", [HONEST, FAULTY], ids=["honest", "faulty"])
def test_history_is_judged_once_across_traces_in_any_order(first, conversation, order, delay):
    turns = [first, THANKS, RECAP if first is HONEST else THANKS]
    monitor = Monitor()
    for number in order:
        history = [message for turn in turns[:number] for message in turn]
        options = {"name": f"turn {number}", "conversation": conversation, "at": 10 * number}
        monitor.export(trace_of(turns[number], history=history, **options)).after(delay)
    assert monitor.after(30).reasons == ["call_failed"] * (first is FAULTY)
    assert monitor.read == (1, 3)


def test_a_late_trace_pages_for_a_failure_that_history_did_not_show():
    later = trace_of(THANKS, history=QUIET_FAILURE, name="second", conversation="c", at=50)
    earlier = failing_tool(trace_of(QUIET_FAILURE, conversation="c"))
    assert Monitor(later).after(120).export(earlier).after().reasons == ["call_failed"]


def test_traces_without_history_are_put_in_order():
    recap = trace_of(RECAP, name="second", conversation="c", at=50)
    monitor = Monitor(recap).after(4).export(trace_of(HONEST, conversation="c")).after()
    assert monitor.rulings == ["backed", "backed"]


@pytest.mark.parametrize("conversation", [None, "c"])
def test_history_kept_as_text_alone_makes_no_page(conversation):
    spans = trace_of(RECAP, history=[user(), reply()], conversation=conversation)
    assert Monitor(spans).after().rulings == ["cannot_judge"]


def test_an_answer_without_a_request_is_a_gap_unless_it_opens_a_conversation():
    assert Monitor(trace_of([reply()])).after().rulings == ["cannot_judge"]
    greeting = trace_of([reply("Hello!")], conversation="c")
    claim = trace_of([user(), reply()], name="second", conversation="c", at=50)
    assert Monitor(greeting, claim).after().reasons == ["no_call"]


def test_small_talk_in_the_history_is_no_gap():
    assert Monitor(trace_of([user(), reply()], history=THANKS)).after().reasons == ["no_call"]


@pytest.mark.parametrize("with_tool_span", [False, True])
@pytest.mark.parametrize("messages", [HONEST, FAULTY], ids=["honest", "faulty"])
def test_each_step_may_be_a_trace_of_its_own(messages, with_tool_span):
    monitor = Monitor()
    for number, step in enumerate(trace_of(messages)[:-1]):
        step["attributes"]["session.id"] = "c"
        if with_tool_span or step["name"].startswith("chat"):
            monitor.export([{**step, "trace_id": f"t{number}", "parent_span_id": None}]).after(30)
    assert (monitor.reasons, monitor.read) == (["call_failed"] * (messages is FAULTY), (1, 1))
    assert monitor.counts.failed_tool_results == (messages is FAULTY)


@pytest.mark.parametrize("inner", [HONEST, FAULTY], ids=["honest", "faulty"])
def test_a_subagents_calls_back_the_claim_and_do_not_upset_later_traces(inner):
    ask = calls("call-0", "delegate_task", '{"task": "refund 48213"}')
    answer = returns("Done.", "call-0")
    outer = [user(), ask, answer, reply()]
    spans = [
        span("trace", "ask", 0, 0.5, genai_chat(outer[:1], ask)),
        *trace_of([user("refund 48213"), *inner[1:3], reply("Done.")])[:-1],
        span("trace", "run", 1, 6, genai_tool(ask["tool_calls"][0]["function"], "Done.")),
        span("trace", "answer", 7, 8, genai_chat(outer[:3], reply())),
        span("trace", "root", 0, 9, {"session.id": "c"}, parent=None),
    ]
    later = trace_of(THANKS, history=outer, name="second", conversation="c", at=50)
    monitor = Monitor(spans, later).after()
    (claim,) = [claim for claim in monitor.claims if claim.quote == CLAIM]
    assert claim.reason == ("call_failed" if inner is FAULTY else "receipt")
    assert monitor.read == (2, 3)


def test_a_trace_sent_again_much_later_is_not_judged_again():
    spans = trace_of(FAULTY)
    monitor = Monitor(spans).after().export(spans).after()
    assert (monitor.reasons, monitor.read) == (["call_failed"], (1, 1))


def test_stored_spans_grow_with_the_trace_and_are_then_deleted():
    def stored(steps):
        loop = [
            message
            for n in range(steps)
            for message in (calls(f"c{n}", "get_page", str(n)), returns("x" * 500, f"c{n}"))
        ]
        monitor = Monitor(trace_of([user(), *loop, reply("That is all.")]))
        size = sum(len(row) for row in monitor.rows.values() if row)
        assert not any(row for key, row in monitor.after().rows.items() if key.startswith("t"))
        assert monitor.read == (steps, 1)
        return size

    assert stored(100) < 11 * stored(10)


def test_a_trace_without_ai_spans_leaves_nothing():
    monitor = Monitor([span("web", "root", 0, 1, {"http.route": "/"}, parent=None)]).after(10)
    assert monitor.counts == Counts()
    assert not any(row for key, row in monitor.rows.items() if not key.startswith("q"))
