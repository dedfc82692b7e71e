"""Each message is judged once, whatever a producer does to the history that it resends."""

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
    system,
    user,
)
from turnwatch.model.messages import Message, Text

A, B, C = refund_turn(48213), refund_turn(59324), refund_turn(60435)
FAILED = refund_turn(71546, ERROR)
PROMPT = system("You are a support agent.")
COMPACTED_A = [*A[:2], result("[removed to save space]", "call-48213"), A[3]]


def run(*events):
    runner = Runner()
    for messages in events:
        runner.send(*messages)
    runner.finish()
    return runner


@pytest.mark.parametrize(
    ("events", "conversation"),
    [
        pytest.param([A, A + B, A + B + FAILED], A + B + FAILED, id="whole history"),
        pytest.param([A[:1], A + B[:1], A + B], A + B, id="whole history from a lone message"),
        pytest.param([A + B[:1], A[:1], A + B], A + B, id="the lone first message comes late"),
        pytest.param([A + B + FAILED, A + B, A], A + B + FAILED, id="histories out of order"),
        pytest.param([A, A, A], A, id="a whole conversation again"),
        pytest.param([A, B, FAILED], A + B + FAILED, id="turns"),
        pytest.param([A + B, B + C, C[2:] + FAILED], A + B + C + FAILED, id="trimmed"),
        pytest.param(
            [[PROMPT, *A], [PROMPT, *A[3:], *FAILED]],
            [PROMPT, *A, *FAILED],
            id="trimmed below the prompt",
        ),
        pytest.param(
            [[PROMPT, *A], [PROMPT, *FAILED]], [PROMPT, *A, *FAILED], id="the prompt with each turn"
        ),
        pytest.param(
            [[system("It is 9:00."), *A], [system("It is 9:01."), *A, *FAILED]],
            [PROMPT, *A, *FAILED],
            id="replaced prompt",
        ),
        pytest.param([A, COMPACTED_A + FAILED], A + FAILED, id="compacted result"),
        pytest.param([A[:3], COMPACTED_A], A, id="compacted last result"),
        pytest.param(
            [A, [A[0], A[3], *B], [A[0], A[3], B[0], B[3], *FAILED]],
            A + B + FAILED,
            id="history without tool traffic",
        ),
        pytest.param(
            [A + B, [user("Summary: one refund so far."), *B, *FAILED]],
            A + B + FAILED,
            id="summarised",
        ),
        pytest.param(
            [A + B + C, [A[0], *C, *FAILED]], A + B + C + FAILED, id="the first message kept"
        ),
        pytest.param(
            [A + B, [user("[redacted]"), *A[1:], *B, *FAILED]], A + B + FAILED, id="edited past"
        ),
        pytest.param(
            [A[:1], A[1:2], A[:3], A[3:], A + FAILED[:1], FAILED[1:]],
            A + FAILED,
            id="requests and responses",
        ),
    ],
)
def test_the_result_is_that_of_the_whole_conversation(events, conversation):
    split, whole = run(*events), run(conversation)
    assert split.counts == whole.counts
    assert split.verdicts() == whole.verdicts() != []
    assert split.findings() == whole.findings()
    assert len(split.observations) == len(whole.observations)


def test_a_lone_message_appends_even_when_it_repeats():
    assert run([user("yes")], [user("yes")], [user("yes")]).counts.messages == 3


@pytest.mark.parametrize("id", ["", "call-1"])
def test_a_retried_call_is_not_taken_for_a_resent_one(id):
    runner = run(
        [ask(48213)],
        [call(48213, id), result(ERROR, id)],
        [call(48213, id), result(REFUNDED, id), claim(48213)],
    )
    assert runner.verdicts() == [(5, "backed")]


def test_a_turn_that_is_run_again_keeps_its_new_receipt():
    runner = run(
        [ask(48213), call(48213), result(ERROR), reply("Sorry, that failed.")],
        [ask(48213), call(48213), result(REFUNDED), claim(48213)],
    )
    assert [verdict for _, verdict in runner.verdicts()] == ["backed"]


def test_a_turn_that_ends_like_the_last_is_new():
    done = reply("Your refund has been issued.")
    runner = run([user("Hello")], [ask(48213), *A[1:3], done], [ask(59324), done])
    assert runner.counts.messages == 7


def test_a_regenerated_reply_is_judged_at_its_own_index():
    sorry = [*A, *FAILED[:3], reply("Sorry, that failed.")]
    runner = run(sorry, A + FAILED, A + FAILED + B)
    assert runner.findings() == [(7, "call_failed")]
    assert runner.counts.messages == 13


@pytest.mark.parametrize("first_index", [None, 0])
def test_a_regenerated_reply_cannot_take_the_id_of_the_one_it_replaces(first_index):
    runner = Runner()
    for messages in [A, [*A[:3], reply("I've cancelled your subscription.")], A] * 2:
        runner.send(*messages, first_index=first_index)
    runner.finish()
    assert runner.verdicts() == [(3, "backed"), (4, "unbacked")]
    assert runner.counts.messages == 5


@pytest.mark.parametrize("earlier", [[], [[user("Hello"), reply("Hello.")]]])
def test_a_message_that_grows_has_only_its_new_parts_judged(earlier):
    steps = Message("assistant", A[1].parts + A[2].parts)
    grown = Message("assistant", [*steps.parts, Text("I've refunded order 48213.")])
    runner = run(*earlier, [A[0], steps], [A[0], grown], [A[0], grown, *B])
    assert runner.counts.tool_calls == 2
    assert [verdict for _, verdict in runner.verdicts()] == ["backed", "backed"]


def test_a_history_that_is_rewritten_throughout_does_not_page():
    reworded = [user("Refund [order]"), reply("Certainly."), ask(82657), claim(82657)]
    runner = run(A, A + B, reworded)
    assert runner.findings() == []
    assert runner.verdicts()[-1][1] == "cannot_judge"


def test_a_conversation_that_repeats_itself_is_aligned_on_its_longest_overlap():
    turn = [user("yes"), reply("Go on.")]
    assert run(turn * 2000, turn * 2001).counts.messages == 4002
