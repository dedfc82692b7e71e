"""Where a successful call is of the right kind, but acted on something else than the claim says."""

from __future__ import annotations

import re

from turnwatch.detectors.backing.case import DONE, Case, Ruling
from turnwatch.detectors.backing.linking import FAIR, link
from turnwatch.detectors.memory import Call
from turnwatch.detectors.text.statements import Statement
from turnwatch.detectors.text.values import identifiers, shape

_REFERENCE = re.compile(
    r"(?i)\b(?:confirmation|reference|ref|tracking|ticket|case|booking|transaction|receipt|claim"
    r"|rma|\w+(?= (?:number|code|id) is))"
    r"(?: (?:number|code|id|no\.?|ref|reference))?(?: is|:|\s)[\s*`#:]*([a-z0-9][\w-]{3,40})"
)
_SOURCE_OF_VALUE = re.compile(
    r"\b(?:as|match(?:es|ing)?|like|than|not|replac\w+|was|instead of|old|previous|original"
    r"|duplicate of|about|regarding|referenc\w+)\b[\w\s#*`(]{0,12}$"
)
_JOINED = r"\W{0,4}(?:\([^()]{0,40}\))?\W{0,2}(?:,|and|&|, and)\W{1,4}(?:\w+ )?#?"
_CALL_ID = re.compile(r"\b(?:call|toolu|tooluse|fc)_\w{1,60}")


def cited_calls(sentence: str, case: Case) -> list[Call] | None:
    """The calls whose ids the sentence cites, or `None` if it cites none."""
    cited = _CALL_ID.findall(sentence) if "_" in sentence else []
    if not cited or not any(_CALL_ID.fullmatch(call.id) for call in case.calls):
        return None
    latest = {call.id: call for call in case.calls}
    return [latest[call_id] for call_id in cited if call_id in latest] or (
        None if cited[0].lower() in case.known_text else []
    )


def other_identifier(statement: Statement, receipts: list[Call], case: Case) -> Ruling | None:
    """The claim names an identifier of the same scheme as the call's own, and no call has it."""
    own = [(value, call) for call in receipts for value in identifiers(call.arguments)]
    if not own:
        return None
    clause = " ".join(statement.words)
    passage = case.passage(statement)
    for value in identifiers(passage):
        rivals = [(rival, call) for rival, call in own if _same_scheme(rival, value)]
        if not rivals or any(_holds(case.text_of(call), value) for _, call in rivals):
            continue
        strays = [(rival, call) for rival, call in rivals if not _holds(case.lowered, rival)]
        needed = link(statement, strays[0][1], case) if strays else FAIR if value in clause else 0
        if value.isdigit() and not strays and value in case.known_text and value not in clause:
            continue
        if _is_covered(value, needed, statement, case):
            continue
        if _SOURCE_OF_VALUE.search(passage[: passage.index(value)][-40:]):
            continue
        asked = f"{case.request.proposal} {case.request.latest}".lower()
        for rival, call in strays:
            is_plain = value in clause and len(strays) == len(rivals)
            if is_plain or (value in case.known_text + asked and not _holds(asked, rival)):
                return Ruling("unbacked", "wrong_entity", [call], value)
        if _is_a_further_target(value, [rival for rival, _ in rivals], clause, passage):
            return Ruling("unbacked", "call_partial", [rivals[0][1]], value)
    return None


def swapped_identifier(statement: Statement, receipts: list[Call], case: Case) -> Ruling | None:
    ruling = other_identifier(statement, receipts, case)
    return ruling if ruling and ruling.reason == "wrong_entity" else None


def _same_scheme(one: str, other: str) -> bool:
    return shape(one) == shape(other)


def _holds(text: str, value: str) -> bool:
    """People drop an identifier's prefix or punctuation, and programs add them."""
    if value in text:
        return True
    digits = re.fullmatch(r"[a-z]+[-_]?(\d{4,})", value)
    return bool(digits and re.search(rf"(?<!\d){digits[1]}(?!\d)", text))


def _is_covered(value: str, needed: int, statement: Statement, case: Case) -> bool:
    """Whether another write that fits well enough has it, or one whose failure is admitted."""
    failed = [call for call in case.writes if call.status not in DONE] if case.admissions else []
    if (
        any(value in call.arguments.lower() for call in failed)
        and value not in case.sentence(statement).lower()
    ):
        return True
    if not any(value in word for word in statement.words):
        needed = min(needed, FAIR) if len(case.writes) < 2 else 0
    return any(
        _holds(
            case.text_of(call) if len(call.result) < 300 or not needed else call.arguments.lower(),
            value,
        )
        and link(statement, call, case) >= needed
        for call in case.done
    )


def _is_a_further_target(value: str, rivals: list[str], clause: str, passage: str) -> bool:
    """Whether the value stands alone, beside the call's own as in "A and B", or on a like line."""
    if value in clause and not any(rival in clause for rival in rivals):
        return not re.search(r"\b(?:from|of)\b[\w\s#*`]{0,12}$", clause[: clause.index(value)])
    pairs = [pair for rival in rivals for pair in ((rival, value), (value, rival))]
    if any(re.search(f"{re.escape(a)}{_JOINED}{re.escape(b)}", clause) for a, b in pairs):
        return True
    lines = passage.splitlines()
    line = next(line for line in lines if value in line)
    opening = line[: line.index(value)]
    if len(opening) > 20 or not opening.lstrip().startswith(("-", "*", "•")):
        return False
    return any(other.startswith(opening + rival) for other in lines for rival in rivals)


def unknown_reference(statement: Statement, receipts: list[Call], case: Case) -> Ruling | None:
    issued = [v for call in receipts if len(call.result) < 300 for v in identifiers(call.result)]
    for value in identifiers(" ".join(statement.words)) if issued else ():
        rivals = [v for v in issued if _same_scheme(v, value) and v not in case.lowered]
        if rivals and not _holds(case.known_text, value) and len(case.said) < 8:
            return Ruling("unbacked", "wrong_reference", receipts, value)
    if statement is not next((s for s in case.statements if s.force), statement):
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
