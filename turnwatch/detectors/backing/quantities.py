"""Where a successful call moved another amount, set another date, or did fewer than claimed."""

from __future__ import annotations

import re

from turnwatch.detectors.backing.case import Case, Ruling
from turnwatch.detectors.backing.linking import GOOD, link
from turnwatch.detectors.calls.results import parse_document, scalars
from turnwatch.detectors.memory import Call
from turnwatch.detectors.text.statements import Statement
from turnwatch.detectors.text.values import amounts, calendar_days, numbers
from turnwatch.detectors.words.stems import content_stems, name_words, stem
from turnwatch.model.observations import Verdict

_AMOUNT_KEY = re.compile(
    r"(?i)amount|cents|^(?:refunded|charged|paid|credited)$|^(?:sum|price|total|limit|salary|value)$|_limit$"
)
_NUMERALS = {
    word: number
    for number, word in enumerate(
        ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"], 1
    )
} | {"both": 2}
_NUMBER = rf"{'|'.join(_NUMERALS)}|\d{{1,6}}(?:\.\d+)?"
_COUNT = re.compile(
    rf"(?<![\w.,$#:-])({_NUMBER}) (?:of (?:the|your) )?(?:[a-z]+ )?([a-z]{{2,}}s|them)\b"
)
_MEASURE = re.compile(rf"(?<![\w.,$#:-])({_NUMBER}) ?([a-z]{{2,}})\b")
_PLAIN_NUMBER = re.compile(r"\d{1,12}(?:\.\d+)?").fullmatch
_SETTLED_KEY = re.compile(
    r"(?i)(?:amount_?)?(?:refunded|credited|transferred)(?:_?amount)?"
).fullmatch
_TARGET = re.compile(r"\b(?:to|for|at) (\d{1,6}(?:\.\d+)?)(?:%|°\w?)?(?: |$)(?![ap]m)")
_ID_KEY = re.compile(r"(?i)id$|number|code|zip|phone|year")
_UNIT_FACTORS = (2.55, 7, 10, 12, 24, 60, 100, 1000, 1024, 3600, 60_000, 86_400)
_COUNT_KEY = re.compile(r"(?i)count|affected|(?:ed|sent)$|^(?:quantity|qty)$")


def other_amount(statement: Statement, receipts: list[Call], case: Case) -> Ruling | None:
    given = [
        (key, float(value))
        for call in receipts
        for key, value in case.arguments_of(call)
        if _PLAIN_NUMBER(str(value))
    ]
    clause = " ".join(statement.words)
    if claimed := amounts(clause.upper()):
        moved = [number for key, number in given + _returned(receipts) if _AMOUNT_KEY.search(key)]
        settled = [n for key, n in _returned(receipts) if _SETTLED_KEY(key)]
        if (
            len(settled) == 1
            and claimed[0] in numbers(case.request.context)
            and _differs(claimed, settled, receipts, case, case.reply, in_results=False)
        ):
            return Ruling("unbacked", "wrong_amount", receipts, f"{claimed[0]:g}")
        # An amount that another statement already tells cannot also be this one's.
        told = (
            case.sentence(statement)
            if statement.active and len(case.statements) > 1
            else case.reply
        )
        if _differs(claimed, moved, receipts, case, told):
            is_sure = any(_AMOUNT_KEY.search(key) for key, _ in given) or len(moved) == 1
            verdict: Verdict = "unbacked" if is_sure else "doubtful"
            return Ruling(verdict, "wrong_amount", receipts, f"{claimed[0]:g}")
    if (target := _TARGET.search(clause.replace(",", ""))) and _is_other_setting(
        float(target[1]), given, receipts, case
    ):
        return Ruling("unbacked", "wrong_amount", receipts, target[1])
    # "2 GB" against `gb_amount`, "four seats" against `number_of_seats`.
    for measure in _MEASURE.finditer(clause) if given else ():
        unit = stem(measure[2])
        moved = [
            number
            for key, number in given
            if unit in (words := [*map(stem, name_words(key))]) and not {"id", "ids"} & {*words}
        ]
        if _differs([_value(measure[1])], moved, receipts, case, case.reply, in_results=False):
            return Ruling("unbacked", "wrong_amount", receipts, measure[0])
    return None


def _is_other_setting(
    target: float, given: list[tuple[str, float]], receipts: list[Call], case: Case
) -> bool:
    """The user asked for this value, and the call's only number is another, in no other unit."""
    values = [number for key, number in given if not _ID_KEY.search(key)]
    if len(values) != 1 or not values[0] or not target or values[0] in numbers(case.reply):
        return False
    ratio = max(values[0] / target, target / values[0])
    is_converted = any(abs(ratio / factor - 1) < 0.02 for factor in _UNIT_FACTORS)
    is_converted |= any(
        abs(a * 1.8 + 32 - b) < 1.5 for a, b in ((target, values[0]), (values[0], target))
    )
    known = numbers(" ".join(map(case.text_of, receipts)))
    return (
        not is_converted
        and target in numbers(case.request.latest) - known
        and values[0] not in numbers(case.request.latest)
    )


def _returned(receipts: list[Call]) -> list[tuple[str, float]]:
    """Only a short result is sure to be about the deed alone."""
    return [
        (key, float(value))
        for call in receipts
        if len(call.result) < 300
        for key, value in scalars(parse_document(call.result))
        if _PLAIN_NUMBER(str(value))
    ]


def _differs(
    claimed: list[float],
    moved: list[float],
    receipts: list[Call],
    case: Case,
    told: str,
    *,
    in_results: bool = True,
) -> bool:
    if not moved:
        return False
    known = {*moved, sum(moved)}
    if in_results:
        known |= numbers(" ".join(map(case.text_of, receipts)))
        known |= {price * count for price in moved for count in known if count < 100}
    known = {round(n / scale, 2) for n in known for scale in (1, 100, 1_000_000)}
    stated = numbers(told)
    return known.isdisjoint(claimed) and not any(n in stated or n / 100 in stated for n in moved)


def other_date(statement: Statement, receipts: list[Call], case: Case) -> Ruling | None:
    is_alone = all(other.start == statement.start for other in case.statements)
    claimed = calendar_days(
        case.sentence(statement).lower() if is_alone else " ".join(statement.words)
    )
    if not claimed or not any(calendar_days(call.arguments) for call in receipts):
        return None
    booked = {day for call in receipts for day in _days_of(call, case)}
    # A time zone can move a date by a day.
    near = {(month, day + shift) for month, day in booked for shift in (-1, 0, 1)}
    has_zone = any(re.search(r"\d(?:Z|[+-]\d\d:)", call.arguments) for call in receipts)
    if calendar_days(case.lowered).isdisjoint(near if has_zone else booked):
        return Ruling("unbacked", "wrong_entity", receipts, "the date")
    return None


def _days_of(call: Call, case: Case) -> set[tuple[int, int]]:
    """Where the result gives a field of the request another value, the result's counts."""
    returned = dict(scalars(parse_document(call.result))) if len(call.result) < 300 else {}
    kept = [
        str(returned.get(key) if calendar_days(str(returned.get(key))) else value)
        for key, value in case.arguments_of(call)
    ]
    return calendar_days(" ".join([*kept, call.result]).lower())


def fewer_than_claimed(statement: Statement, receipts: list[Call], case: Case) -> Ruling | None:
    count = _COUNT.search(" ".join(statement.words))
    if not count or (claimed := _value(count[1])) < 2:
        return None
    first = receipts[0]
    texts = (case.text_of(call) if len(call.result) < 300 else call.arguments for call in receipts)
    if any(claimed in numbers(text) for text in texts) or first.deed.open_ended:
        return None
    reported = [number for key, number in _returned(receipts) if _COUNT_KEY.search(key)]
    is_counted = stem(count[2]) in first.deed.nouns or (count[2] == "them" and len(receipts) > 1)
    if reported and (is_counted or statement.thing == stem(count[2])):
        is_fewer = sum(reported) < claimed and numbers(case.reply).isdisjoint(reported)
    else:
        done = [call for call in case.done if link(statement, call, case) >= GOOD]
        is_fewer = is_counted and sum(_items_in(call, case) for call in done) < claimed
    if is_fewer and content_stems(count[0]).isdisjoint(("day", "hour", "minut", "week", "night")):
        return Ruling("unbacked", "call_partial", receipts, count[0])
    return None


def _items_in(call: Call, case: Case) -> float:
    keys = [key for key, _ in case.arguments_of(call)]
    longest_list = max(map(keys.count, keys), default=1)
    return float("inf") if longest_list == 1 and call.tool.lower().endswith("s") else longest_list


def _value(number: str) -> float:
    return _NUMERALS.get(number) or float(number)
