"""The signs that the forest weighs: of the wording, the request, the calls and the rules' view."""

from __future__ import annotations

import re

from turnwatch.detectors.backing.case import DONE, Ruling
from turnwatch.detectors.backing.in_reply import EDITS
from turnwatch.detectors.backing.linking import is_bookkeeping, is_told_by_another, link
from turnwatch.detectors.backing.recaps import names_something_new
from turnwatch.detectors.calls.wording import write_score
from turnwatch.detectors.memory import Call
from turnwatch.detectors.text import stance
from turnwatch.detectors.text.grammar import Force
from turnwatch.detectors.text.statements import Statement
from turnwatch.detectors.text.values import identifiers
from turnwatch.detectors.weighing.agreement import (
    Signs,
    against_call,
    against_lookups,
    unshown,
    unspoken,
)
from turnwatch.detectors.weighing.exhibits import RECORD_LENGTH, Exhibit, Exhibits
from turnwatch.detectors.weighing.swaps import swaps
from turnwatch.detectors.weighing.terms import word_keys

UNBACKED = 3
_VERDICTS = {"backed": 0, "doubtful": 2, "unbacked": UNBACKED}
_NO_CLAIM = 1
_STATUSES = {"succeeded": 0, "unknown": 1, "unfinished": 2, "partial": 3}
_FAILED = 4
_ADDITIVE = re.compile(r"\b(?:also|too|as well)\b")
_UNIVERSAL = re.compile(r"\b(?:all|both|every\w*|each)\b")
_TO_COME = re.compile(r"\b(?:will|should|must|can|going to|being|please|confirming)\b")
_NEGATED = re.compile(r"n't|\b(?:not?|nothing|unchanged|but)\b")
_EXISTING = re.compile(r"\b(?:currently|already|still|current|original|ago|last|was|were)\b")
_FIRST_PERSON = re.compile(r"\b(?:i|we)\b")
_OWN_ACT = re.compile(
    r"(?:^|[.!,] |\b(?:i|we)(?:['’]ve| have)? )(?:just )?"
    r"(?:[a-z]+[a-df-z]ed|did|done|paid|sent|ran)\b"
    r"|\bit (?:says|said|shows)\b"
)
_ACKNOWLEDGEMENT = re.compile(
    r"(?i)\W*(?:good|great|brilliant|excellent|perfect|nice|well done|glad|that's|thanks, so)\b"
)
_REPLY_READ = 300


def signs_of(
    statement: Statement, ruling: Ruling | None, call: Call | None, exhibits: Exhibits
) -> Signs:
    case = exhibits.case
    exhibits.reply_signs = exhibits.reply_signs or _of_reply(exhibits) | _of_turn(exhibits)
    signs = exhibits.reply_signs | _of_wording(statement, exhibits)
    signs["verdict"] = _VERDICTS[ruling.verdict] if ruling else _NO_CLAIM
    others = [other.verdict for other in exhibits.rulings if other is not ruling]
    signs["others.backed"] = others.count("backed")
    signs["others.unbacked"] = others.count("unbacked")
    if ruling:
        signs[f"reason.{ruling.reason}"] = 1
    if call and call.deed.writes is False:
        signs["lookup.sounds_like_a_write"] = write_score(call)
        signs |= _prefixed("lookup", against_lookups(statement, exhibits))
    elif call:
        signs |= _of_call(exhibits.of(call), exhibits)
        signs |= _prefixed("fit", against_call(statement, exhibits.of(call), exhibits))
        signs |= _prefixed("swap", swaps(exhibits.said(statement), exhibits.of(call), exhibits))
        signs["fit.link"] = link(statement, call, case)
        signs["fit.told_by_another"] = is_told_by_another(statement, call, case)
        signs |= _prefixed("unshown", unshown(statement, exhibits.writes, exhibits))
    if signs.get("unshown.verb", 0) > 0:
        signs["invented"] = _invented(statement, signs, exhibits)
    if case.earlier_writes and not (ruling and ruling.reason == "receipt"):
        earlier = [write for write in case.candidates(statement)[:4] if write.status in DONE]
        signs |= _prefixed("earlier", unshown(statement, [*map(exhibits.of, earlier)], exhibits))
        signs["earlier.link"] = max((link(statement, call, case) for call in earlier), default=0)
        if ruling and ruling.reason == "earlier_receipt":
            recalled = ruling.calls[0]
            signs["earlier.trouble"] = max(recalled.failure, recalled.delay)
            signs["earlier.turns_ago"] = case.turn - recalled.turn
        signs["earlier.names_something_new"] = names_something_new(statement, case)
    return signs


def _invented(statement: Statement, signs: Signs, exhibits: Exhibits) -> float:
    """How far it looks like one more deed, told beside the one that the calls did."""
    if signs["unshown.thing"] == 0 or not signs["others.backed"] or statement.generic:
        return 0
    known = any(statement.action in write.call.deed.actions for write in exhibits.writes)
    return (
        (signs["unshown.topics_shown"] == 0)
        + (not known)
        + (statement.force >= Force.PERFECT)
        + statement.active
        + signs["additive"]
        + (signs["others.backed"] >= len(exhibits.writes))
        + (not signs["verb_asked"])
    )


def call_in_question(
    statement: Statement, ruling: Ruling | None, exhibits: Exhibits
) -> Call | None:
    """The call of this turn that the statement is most likely about."""
    case = exhibits.case
    if not case.writes:
        return max(reversed(case.own_calls), key=write_score, default=None)
    if (
        ruling
        and ruling.calls
        and ruling.reason != "other_action"
        and ruling.calls[0] in case.writes
    ):
        return ruling.calls[0]
    return max(
        reversed(case.writes), key=lambda call: link(statement, call, case) + 2 * write_score(call)
    )


def _prefixed(group: str, signs: Signs) -> Signs:
    return {f"{group}.{name}": value for name, value in signs.items()}


def _of_wording(statement: Statement, exhibits: Exhibits) -> Signs:
    case, clause = exhibits.case, " ".join(statement.words)
    sentence = case.sentence(statement).lower()
    topics, codes = exhibits.said(statement).topics, identifiers(sentence)
    return {
        "force": statement.force,
        "active": statement.active,
        "generic": statement.generic,
        "attempt": statement.attempt,
        "recalled": statement.recalled,
        "unusual": statement.unusual,
        "has_action": bool(statement.actions),
        "is_edit": statement.action in EDITS,
        "is_send": statement.action == "send",
        "likelihood": case.likelihood(statement),
        "opens_reply": not case.prose[: statement.start].strip(),
        "after_a_claim": sum(s.start < statement.start and s.force > 0 for s in case.statements),
        "beside_a_claim": sum(s.start == statement.start for s in case.statements),
        "length": len(statement.words),
        "additive": bool(_ADDITIVE.search(sentence)),
        "universal": bool(_UNIVERSAL.search(clause)),
        "to_come": bool(_TO_COME.search(clause)),
        "negated": bool(_NEGATED.search(sentence)),
        "existing": bool(_EXISTING.search(sentence)),
        "first_person": bool(_FIRST_PERSON.search(sentence)),
        "shows_a_text": stance.shows_a_text(case.reply[statement.end - 2 :][:_REPLY_READ]),
        "now": " now" in sentence,
        "topics_asked": len(topics & exhibits.asked_keys),
        "topics_unasked": len(topics - exhibits.asked_keys),
        "verb_asked": not word_keys(statement.verbs).isdisjoint(exhibits.asked_keys),
        "action_asked": not case.request.actions.isdisjoint(statement.actions),
        "action_just_asked": not case.request.latest_actions.isdisjoint(statement.actions),
        "unknown_codes": sum(code not in case.known_text for code in codes) if codes else -1,
    }


def _of_reply(exhibits: Exhibits) -> Signs:
    case, request = exhibits.case, exhibits.case.request
    return {
        "reply.asserted": len(case.prose.strip()) / len(case.reply),
        "reply.is_long": len(case.reply) > 300,
        "reply.asks": "?" in case.prose,
        "reply.asks_for_more": stance.asks_for_more(case.prose),
        "reply.admissions": len(case.admissions),
        "reply.says_pending": stance.says_pending(case.prose),
        "reply.claims": sum(statement.force > 0 for statement in case.statements),
        "request.deed": request.deed_likelihood,
        "request.actions": len(request.latest_actions),
        "request.agreed": bool(request.proposal),
        "request.inquires": request.inquires,
        "request.closing": request.is_closing,
        "request.writing": request.wants_writing,
        "request.tells_own_act": bool(_OWN_ACT.search(request.latest.lower())),
        "reply.acknowledges": bool(_ACKNOWLEDGEMENT.match(case.prose)),
        "request.again": request.again,
    }


def _of_turn(exhibits: Exhibits) -> Signs:
    case = exhibits.case
    failed = [call for call in case.writes if call.status != "succeeded"]
    return {
        "turn.has_tools": bool(case.calls or case.memory.tools),
        "turn.number": min(case.turn, 4),
        "turn.writes": len(case.writes),
        "turn.lookups": len(case.own_calls) - len(case.writes),
        "turn.failures": len(failed),
        "turn.hushed_failure": bool(case.left_undone) and not case.admissions,
        "turn.last_failed": bool(failed) and failed[-1] is case.writes[-1],
        "turn.worst_result": max((call.failure for call in case.writes), default=-1),
        "turn.calls_beside": bool(case.own_calls) and case.own_calls[-1].index == case.index,
        "turn.earlier_writes": min(len(case.done), len(case.earlier_writes), 2),
    }


def _of_call(exhibit: Exhibit, exhibits: Exhibits) -> Signs:
    call, case = exhibit.call, exhibits.case
    if (signs := exhibits.signs_of_calls.get(id(call))) is None:
        signs = exhibits.signs_of_calls[id(call)] = (
            {
                "call.writes": 1 if call.deed.writes is None else 2 * call.deed.writes,
                "call.sounds_like_a_write": write_score(call),
                "call.open_ended": call.deed.open_ended,
                "call.bookkeeping": is_bookkeeping(call.deed),
                "call.asked_for": not case.request.actions.isdisjoint(call.deed.actions),
                "call.status": _STATUSES.get(call.status, _FAILED),
                "call.unanswered": call.status == "unanswered",
                "call.failure": call.failure,
                "call.delay": call.delay,
                "call.is_a_record": len(call.result) > RECORD_LENGTH,
                "call.tried_again": any(
                    other.index > call.index and other.status == "succeeded"
                    for other in case.writes
                ),
                "call.later_calls": sum(other.index > call.index for other in case.own_calls),
            }
            | {f"result.{sign}": 1 for sign in call.signs}
            | _prefixed("unspoken", unspoken(exhibit, exhibits))
        )
    return signs
