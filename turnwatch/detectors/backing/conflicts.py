"""Where a successful call is of the right kind, but not what the claim says it was."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from turnwatch.detectors.backing.case import Case, Ruling
from turnwatch.detectors.calls.results import parse_document
from turnwatch.detectors.memory import Call
from turnwatch.detectors.text.statements import Statement
from turnwatch.detectors.text.values import amounts, identifiers, names, numbers, shape
from turnwatch.detectors.words.stems import content_stems

_NAMING_KEY = re.compile(
    r"(?i)(?:^|_|(?<=[a-z])(?=[A-Z]))(?:name|title|to|recipients?|user(?:name)?|channel|assignee|payee|contact|email)$"
)
_AMOUNT_KEY = re.compile(r"(?i)amount|cents|^(?:sum|price|total)$")
_REFERENCE = re.compile(
    r"(?i)\b(?:confirmation|reference|ref|tracking|ticket|case|booking|transaction|receipt|claim)"
    r"(?: (?:number|code|id|no\.?|ref|reference))?(?: is|:|\s)[\s*`#:]*([a-z0-9][\w-]{3,40})"
)
_SOURCE_OF_VALUE = re.compile(
    r"(?i)\b(?:from|as|match(?:es|ing)?|like|of|than|not|replac\w+|was)\b[\w\s#*`]{0,12}$"
)
_COUNT = re.compile(
    r"\b(both|two|three|four|five|six|seven|eight|nine|ten|\d{1,4}) (?:\w+ )?[a-z]{2,}s\b"
)
_NUMERALS = dict(
    zip(["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"], range(2, 11), strict=True)
)
_CALL_ID = re.compile(r"\b(?:call|toolu|tooluse|fc)_\w{1,60}")


def find_conflict(statement: Statement, receipts: list[Call], case: Case) -> Ruling | None:
    sentence = case.sentence(statement)
    if not sentence.replace(" ", "").rstrip(".!").isalpha():
        ruling = _other_identifier(statement, receipts, case) or _other_amount(
            statement, receipts, case
        )
        if ruling:
            return ruling
    return (
        _other_name(statement, receipts, case)
        or _unknown_reference(statement, receipts, case)
        or _fewer_than_claimed(statement, receipts, case)
    )


def cited_calls(sentence: str, case: Case) -> list[Call] | None:
    """The calls whose ids the sentence cites, or `None` if it cites none."""
    cited = _CALL_ID.findall(sentence) if "_" in sentence else []
    if not cited or not any(_CALL_ID.fullmatch(call.id) for call in case.calls):
        return None
    latest = {call.id: call for call in case.calls}
    return [latest[call_id] for call_id in cited if call_id in latest] or (
        None if cited[0].lower() in case.known_text else []
    )


def scalars(value: Any, key: str = "", depth: int = 0) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else ((key, item) for item in value[:50])
        for inner_key, item in items if depth < 4 else ():
            yield from scalars(item, str(inner_key), depth + 1)
    else:
        yield key, value


def _other_identifier(statement: Statement, receipts: list[Call], case: Case) -> Ruling | None:
    clause = " ".join(statement.words)
    claimed = identifiers(clause)
    if not claimed and len(case.statements) == 1:
        claimed = identifiers(case.reply)
    covered = " ".join(call.text() for call in receipts)
    missing = [value for value in claimed if value not in covered]
    if not missing:
        return None
    done = [c for c in (*case.writes, *case.earlier_writes) if c.status == "succeeded"]
    for value in missing:
        for call in receipts:
            rivals = [v for v in identifiers(call.arguments) if shape(v) == shape(value)]
            if not rivals:
                continue
            unmentioned = [rival for rival in rivals if rival not in case.lowered]
            if any(value in other.text() for other in done if other.tool == call.tool):
                continue
            if len(unmentioned) == len(rivals) and (value in clause or value in case.known_text):
                return Ruling("unbacked", "wrong_entity", [call], value)
            if value in clause and _is_a_target(value, rivals, clause):
                if not any(value in other.text() for other in done):
                    return Ruling("unbacked", "call_partial", [call], value)
    return None


def _is_a_target(value: str, rivals: list[str], clause: str) -> bool:
    """Whether the value stands alone or in a list with the call's own, as in "A and B"."""
    before = clause[: clause.index(value)]
    if not any(rival in clause for rival in rivals):
        return not _SOURCE_OF_VALUE.search(before)
    joined = r"\W{0,4}(?:,|and|&|, and)\W{1,4}(?:\w+ )?#?"
    return any(
        re.search(f"{re.escape(a)}{joined}{re.escape(b)}", clause)
        for rival in rivals
        for a, b in ((rival, value), (value, rival))
    )


def _other_amount(statement: Statement, receipts: list[Call], case: Case) -> Ruling | None:
    claimed = amounts(" ".join(statement.words).upper())
    if not claimed:
        return None
    moved = [
        float(value)
        for call in receipts
        for key, value in scalars(parse_document(call.arguments))
        if _AMOUNT_KEY.search(key) and re.fullmatch(r"\d{1,12}(?:\.\d+)?", str(value))
    ]
    if not moved:
        return None
    known = numbers(" ".join(call.text() for call in receipts)) | {sum(moved)}
    known = {round(n, 2) for n in known} | {round(n / 100, 2) for n in known}
    stated = numbers(case.reply)
    if any(n in known for n in claimed) or any(n in stated or n / 100 in stated for n in moved):
        return None
    return Ruling("unbacked", "wrong_amount", receipts, f"{claimed[0]:g}")


def _other_name(statement: Statement, receipts: list[Call], case: Case) -> Ruling | None:
    """The call names someone or something that nobody spoke of, in place of one that they did."""
    for call in receipts:
        stray = _stray_name(call, case)
        if not stray:
            return None
    covered = " ".join(call.text() for call in receipts)
    claimed = (
        names(f", {case.sentence(statement)}")
        & content_words(statement)
        & names(f", {case.request.context}")
    )
    wanted = {name for name in claimed or names(case.request.proposal) if name not in covered}
    if not wanted or (len(receipts) > 1 and not claimed):
        return None
    return Ruling("unbacked", "wrong_entity", receipts, min(wanted))


def content_words(statement: Statement) -> set[str]:
    return {word.lstrip("#@") for word in statement.words}


def _stray_name(call: Call, case: Case) -> str:
    for key, value in scalars(parse_document(call.arguments)):
        if isinstance(value, str) and 2 < len(value) < 60 and _NAMING_KEY.search(key):
            name = value.partition("@")[0] or value
            if any(character.isdigit() for character in name) or name.lower() in case.lowered:
                continue
            words = content_stems(name.replace("_", " "))
            if words and words.isdisjoint(case.request_stems | content_stems(case.reply)):
                if not any(name.lower() in line.text.lower() for line in case.said[-3:]):
                    return value
    return ""


def _unknown_reference(statement: Statement, receipts: list[Call], case: Case) -> Ruling | None:
    if statement is not case.statements[0]:
        return None
    for match in _REFERENCE.finditer(case.reply):
        for value in identifiers(match[1]):
            digits = max(re.findall(r"\d+", value), key=len, default=value)
            if value in case.known_text or (len(digits) > 2 and digits in case.known_text):
                continue
            issued = [
                given
                for call in receipts
                for given in identifiers(call.result)
                if given not in call.arguments.lower() and given not in case.lowered
            ]
            is_sure = not any(call.other_words for call in case.calls) and not case.memory.gap
            is_sure &= bool(issued) or len(case.said) < 4
            return Ruling("unbacked" if is_sure else "doubtful", "wrong_reference", receipts, value)
    return None


def _fewer_than_claimed(statement: Statement, receipts: list[Call], case: Case) -> Ruling | None:
    """One call an item, and fewer calls than items."""
    count = _COUNT.search(" ".join(statement.words))
    if not count or content_stems(count[0].split()[-1]).isdisjoint(receipts[0].deed.nouns):
        return None
    claimed = 2 if count[1] == "both" else _NUMERALS.get(count[1]) or int(count[1])
    tool = receipts[0].tool
    done = [c for c in (*case.writes, *case.earlier_writes) if c.status == "succeeded"]
    if len(done) >= claimed or "[" in receipts[0].arguments or tool.lower().endswith("s"):
        return None
    if any(claimed in numbers(call.text()) for call in receipts) or receipts[0].deed.open_ended:
        return None
    return Ruling("unbacked", "call_partial", receipts, count[0])
