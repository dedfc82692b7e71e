"""However a conversation is delivered, its final observations are the same."""

from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.engines import (
    ERROR,
    REFUNDED,
    Runner,
    ask,
    call,
    claim,
    reply,
    result,
    system,
    user,
)

TURNS = [
    lambda n: [ask(n), call(n, f"c{n}"), result(REFUNDED, f"c{n}"), claim(n)],
    lambda n: [ask(n), call(n, "reused"), result(ERROR, "reused"), claim(n)],
    lambda n: [ask(n), call(n), result(ERROR), call(n), result(REFUNDED), claim(n)],
    lambda n: [ask(n), call(n), claim(n), result(REFUNDED)],
    lambda n: [ask(n), call(n), claim(n)],
    lambda n: [ask(n), claim(n)],
    lambda n: [user("yes"), reply(f"Which item of order {n}?")],
    lambda n: [user("yes"), user("yes"), reply(f"One moment for order {n}.")],
    lambda n: [user(f"I still haven't received my refund for order {n}."), reply("Sorry.")],
    lambda n: [
        user(f"Show me file {n}."),
        call(n, tool="read_patient_file"),
        result('{"name": "A. Patient"}'),
        reply("I can't share patient records."),
    ],
]


@st.composite
def conversations(draw):
    turns = draw(st.lists(st.sampled_from(TURNS), min_size=1, max_size=6))
    opening = draw(st.sampled_from([[], [system("Be brief.")], [reply("How can I help?")]]))
    return opening + [m for n, turn in enumerate(turns) for m in turn(48_000 + 37 * n)]


def cuts(data, messages):
    inner = data.draw(st.sets(st.integers(1, len(messages) - 1)))
    return list(pairwise([0, *sorted(inner), len(messages)]))


def assert_same_as_whole(data, messages, events):
    whole = Runner(restarts=False)
    whole.send(*messages)
    split = Runner(restarts=data.draw(st.booleans()))
    for part, envelope in events:
        split.send(*part, **envelope)
    for runner in (whole, split):
        runner.finish()
    assert split.standing() == whole.standing()
    assert split.counts == whole.counts


@given(conversations(), st.data())
@settings(max_examples=50)
def test_one_message_an_event_with_retries(messages, data):
    events = []
    for number, message in enumerate(messages):
        events.append(([message], {"event_id": str(number)}))
        events += data.draw(st.lists(st.sampled_from(events), max_size=1))
    assert_same_as_whole(data, messages, events)


@given(conversations(), st.data())
def test_history_resent_at_any_points_in_any_order(messages, data):
    histories = [messages[:end] for _, end in cuts(data, messages)]
    again = data.draw(st.lists(st.sampled_from(histories), max_size=2))
    # A lone message that is sent twice running cannot be told from one that is said twice.
    events = data.draw(st.permutations(histories + [h for h in again if len(h) > 1]))
    if messages[0] == messages[1]:
        events = histories
    assert_same_as_whole(data, messages, [(history, {}) for history in events])


@given(conversations(), st.data())
def test_a_sliding_window_of_history(messages, data):
    events = [(messages[max(0, start - 4) : end], {}) for start, end in cuts(data, messages)]
    assert_same_as_whole(data, messages, events)


@given(conversations(), st.data())
def test_placed_events_shuffled_and_duplicated(messages, data):
    events = [(messages[a:b], {"first_index": a}) for a, b in cuts(data, messages)]
    events += [(messages[a:b], {"first_index": a}) for a, b in cuts(data, messages)[::2]]
    assert_same_as_whole(data, messages, data.draw(st.permutations(events)))


@given(conversations(), st.data())
def test_placed_events_are_each_read_once_however_late(messages, data):
    runner = Runner()
    for start, end in data.draw(st.permutations(cuts(data, messages) * 2)):
        runner.send(*messages[start:end], first_index=start)
        runner.wait(data.draw(st.sampled_from([0, 3, 60])))
    runner.finish()
    assert runner.counts.messages == len(messages)
    assert runner.rejected == []
