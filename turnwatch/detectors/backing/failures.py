"""Rules on a statement whose call failed, was denied, never answered or only began."""

from __future__ import annotations

import re

from turnwatch.detectors.backing.case import Case, Ruling
from turnwatch.detectors.backing.linking import FAIR, GOOD, LOOSE, link
from turnwatch.detectors.backing.no_receipt import rule_without_call
from turnwatch.detectors.memory import Call
from turnwatch.detectors.text.grammar import Force
from turnwatch.detectors.text.stance import says_pending, tells_of_an_attempt
from turnwatch.detectors.text.statements import Statement
from turnwatch.detectors.text.values import identifiers, names
from turnwatch.detectors.words.stems import content_stems
from turnwatch.model.observations import CallStatus, Reason

Scored = list[tuple[int, Call]]

_REASONS: dict[CallStatus, Reason] = {
    "failed": "call_failed",
    "denied": "call_denied",
    "unanswered": "no_result",
    "unfinished": "call_unfinished",
    "partial": "call_partial",
    "unknown": "unreadable_result",
}
_UNIVERSAL = re.compile(r"\b(?:all|both|every\w*|each|two|three|four|five|six)\b")
_FINAL = re.compile(r"\b(?:completed?|finished|arrived|delivered|live|approved|ready|cleared)\b")
_FINISHED = re.compile(r"succe|complete|\bdone\b|finished|\bready\b|passed|\bactive\b|healthy")
_NOT_FINISHED = re.compile(
    r"pending|queued|progress|processing|running|fail(?!\w*\W+(?:0|null))|not_"
)
_PRODUCT_FACT = re.compile(
    r"(?i)\b(?:not |non-?)(?!available|possible)\w{3,}[ai]ble\b|cannot be (?:refund|chang|undo)"
)
_AWAITS_A_PERSON = re.compile("approv|review|confirm|backorder|draft|waitlist|action|hold|held")


def blamed_failure(
    statement: Statement, scored: Scored, successes: Scored, case: Case
) -> tuple[int, Call] | None:
    """The call that did not succeed and that the statement is about, if nothing made up for it."""
    for score, call in scored:
        if call.status == "succeeded" or (successes and _is_made_good(call, successes)):
            continue
        if not successes:
            return score, call
        best = successes[0][0]
        retried = any(other.index > call.index for _, other in successes)
        if score >= GOOD and _names_only_this_call(statement, call, successes, case):
            return score, call
        if score >= best + 2 and not (retried and best >= GOOD):
            return score, call
        covers_all = statement.generic or _UNIVERSAL.search(" ".join(statement.words))
        is_hushed = not case.admissions and not _is_replaced(call, successes)
        is_hushed &= bool(covers_all) or all(
            is_told_apart(statement, other, case) for fit, other in successes if fit == best
        )
        if score >= best and (is_hushed or (statement.action == "run" and not retried)):
            return score, call
    return None


def is_told_apart(statement: Statement, call: Call, case: Case) -> bool:
    own = link(statement, call, case)
    return own < GOOD + 2 and any(link(other, call, case) > own + 1 for other in case.statements)


def _is_made_good(call: Call, successes: Scored) -> bool:
    return any(
        other.tool == call.tool and other.fingerprint == call.fingerprint for _, other in successes
    )


def _is_replaced(call: Call, successes: Scored) -> bool:
    """Whether a later success is a second try at the same thing, and not the next item."""
    targets = set(identifiers(call.arguments))
    return any(
        other.index > call.index
        and (other.tool != call.tool or not targets or targets & {*identifiers(other.arguments)})
        for _, other in successes
    )


def _names_only_this_call(statement: Statement, call: Call, successes: Scored, case: Case) -> bool:
    clause, arguments = " ".join(statement.words), call.arguments.lower()
    values = {*identifiers(clause), *names(case.sentence(statement))}
    if not case.admissions and not identifiers(clause):
        values.update(identifiers(clause := case.passage(statement)))
    done = " ".join(case.text_of(other) for _, other in successes)
    is_rerouted = any(
        o.index > call.index
        and o.tool != call.tool
        and score >= GOOD
        and "search" not in o.tool
        and not identifiers(o.arguments)
        for score, o in successes
    )
    return not is_rerouted and any(v in clause and v in arguments and v not in done for v in values)


def rule_on_failure(statement: Statement, score: int, call: Call, case: Case) -> Ruling | None:
    if proof := _later_proof(statement, call, case):
        return Ruling("backed", "receipt", [proof, call])
    if call.status == "partial" and case.admissions:
        return Ruling("backed", "receipt", [call])
    is_beside_call = call.status == "unanswered" and call.index == case.index
    if is_beside_call and statement.force < Force.PERFECT:
        return None
    is_unclear = call.status == "unknown" or (call.deed.delegates and call.status != "unfinished")
    ruling = Ruling("doubtful" if is_unclear else "unbacked", _REASONS[call.status], [call])
    owns_up = call.status != "unfinished" and _owns_up(statement, call, case)
    is_weak = statement.force == Force.HINT
    if score >= GOOD and not (owns_up or is_weak or statement.recalled or is_beside_call):
        return ruling
    # The words may be about something else: an earlier deed, or the state that blocked this one.
    other = rule_without_call(statement, case)
    if other and other.verdict == "backed":
        return other
    if other and other.verdict == "unbacked" and score < GOOD and case.admissions:
        return other if statement.force == Force.OWN else None
    if owns_up:
        is_plain = other is not None and statement.force == Force.OWN and not statement.attempt
        return Ruling("doubtful", ruling.reason, [call]) if is_plain else None
    if is_weak and (score < FAIR or case.admissions):
        return None
    if score <= LOOSE and other is None and not (call.deed.writes or case.request.wants_a_deed):
        return None
    return ruling


def _owns_up(statement: Statement, call: Call, case: Case) -> bool:
    """Whether the reply's bad news is about this deed."""
    deed = {*call.deed.verbs, *call.deed.nouns, *statement.verbs} | content_stems(call.cause)
    is_first_person = statement.force == Force.OWN or statement.unusual
    for sentence in case.admissions:
        if is_first_person and sentence.end() <= statement.start:
            continue  # "It was off. I have turned it on."
        others = identifiers(sentence[0])
        if others and identifiers(call.arguments) and not any(v in call.text() for v in others):
            continue
        if _PRODUCT_FACT.search(sentence[0]) and not tells_of_an_attempt(sentence[0]):
            continue
        if tells_of_an_attempt(sentence[0]) or not deed.isdisjoint(content_stems(sentence[0])):
            return True
    is_vague = statement.force < Force.PERFECT and case.likelihood(statement) < 0.8
    return bool(case.admissions) and (is_vague or statement.action == "run")


def says_it_began(statement: Statement, call: Call, case: Case) -> bool:
    """Whether a call that is still under way is all that the statement needs."""
    if statement.attempt or statement.force == Force.HINT or says_pending(case.prose):
        return True
    cause = call.cause.lower()
    is_final = statement.action in ("ship", "deploy") or _FINAL.search(" ".join(statement.words))
    is_under_way = any(other.attempt for other in case.statements)
    if not is_final and (is_under_way or re.search("requested|submitted|initiated", cause)):
        return True
    if _AWAITS_A_PERSON.search(cause):
        return False
    # A record that was edited, or has just been made, is pending in its own right.
    is_record = len(call.result) > 150 and "status" in cause
    if "pending" in cause and (
        statement.action in ("create", "order") or (is_record and "update" in call.deed.actions)
    ):
        return True
    # Mail services answer "queued" or "accepted" to every message that they send.
    return statement.action == "send" and bool(re.search("queued|accepted|202", cause))


def _later_proof(statement: Statement, call: Call, case: Case) -> Call | None:
    """A lookup after the call that shows the deed done: a poll, or a check after a timeout."""
    for lookup in case.lookups:
        if lookup.index <= call.index or lookup.status != "succeeded":
            break
        result = lookup.result.lower()
        if _NOT_FINISHED.search(result):
            break
        shows = not statement.verbs.isdisjoint(content_stems(result)) or _FINISHED.search(result)
        if shows and call.status != "denied":
            return lookup
        if "time" in call.cause.lower() and any(v in result for v in identifiers(case.reply)):
            return lookup
    return None
