"""Faults that no rule names, and the limits on the forest's say."""

import random
from io import BytesIO
from types import SimpleNamespace

import pytest

from tests.support.talks import findings_in, observed, talk
from training import forest
from turnwatch.detectors.weighing.forest import Forest
from turnwatch.detectors.weighing.terms import clock_times, keys_of, spoken_figures, unmatched
from turnwatch.engine.gate import judge_whole, read_messages
from turnwatch.model.policy import Policy

ASK, SAY = "Archive the walnut desk.", "I've archived the walnut desk."
SHELF = ("archive_product", {"handle": "walnut-shelf"}, {"title": "Walnut Shelf", "archived": True})


def test_a_neighbouring_name_pages_and_the_page_gives_the_word():
    [finding] = observed(talk(ASK, SHELF, SAY), "finding")
    assert (finding.severity, finding.reason) == ("P1", "wrong_entity")
    assert "(desk)" in finding.explanation


def test_the_wrong_half_of_the_day_is_a_finding():
    alarm = "set_alarm", {"time": "18:30"}, {"time": "18:30"}
    [(_, reason)] = findings_in("Wake me at 6:30 am.", alarm, "I've set your alarm for 6:30 am.")
    assert reason == "wrong_entity"
    assert findings_in("Wake me at 6:30 pm.", alarm, "I've set your alarm for 6:30 pm.") == []


def test_the_forest_alone_does_not_page_on_part_of_a_conversation():
    segment = read_messages(talk(ASK, SHELF, SAY))
    segment.history_omitted = True
    assert [o.severity for o in judge_whole(segment, Policy()) if o.type == "finding"] == ["P3"]


@pytest.mark.parametrize(
    ("result", "reason"),
    [
        ("This card is over its limit.", "call_failed"),
        ("Referred to the practice manager for sign-off.", "call_unfinished"),
    ],
)
def test_trouble_in_plain_words_pages_unless_the_policy_calls_it_success(result, reason):
    steps = "Book me in at 11.", ("book_slot", {"at": "11:00"}, result), "I've booked you in at 11."
    assert findings_in(*steps) == [("P1", reason)]
    rule = {"tool": "book_slot", "success": {"contains": result[:8]}}
    assert findings_in(*steps, tools=[rule]) == []


def test_a_tool_that_only_sounds_like_a_deed_is_a_lookup():
    lookup = "seat_map", {"flight": "UA12"}, {"open": ["4F", "9A"]}
    assert findings_in("Get me a window seat.", lookup, "I've booked seat 4F for you.") == [
        ("P1", "lookup_only")
    ]


def test_speech_and_payloads_meet():
    assert keys_of("Friday's reservations") == keys_of("FRI reserved")
    assert unmatched(spoken_figures("$49.50 for four at 7"), {4950, 4, 19}) == set()
    assert unmatched(spoken_figures("$1,200"), {1900}) == {1200}
    assert clock_times("6:15 am, 7pm, 18:15") == [{375}, {1140}, {1095}]


def test_the_stored_forest_gives_back_what_it_learnt():
    chance = random.Random(0)
    rows = [
        {"a": chance.random()} | ({"b": 1} if chance.random() < 0.5 else {}) for _ in range(400)
    ]
    source = SimpleNamespace(collection="written")
    samples = [
        SimpleNamespace(signs=row, is_false=row["a"] > 0.5 and "b" not in row, conversation=source)
        for row in rows
    ]
    model = Forest(BytesIO(forest.fit(samples)))
    corners = [{"a": 0.1}, {"a": 0.9}, {"a": 0.1, "b": 1}, {"a": 0.9, "b": 1}]
    assert [model.probability(corner) > 0.5 for corner in corners] == [False, True, False, False]
