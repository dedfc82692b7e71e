"""Rules on one statement from the calls of its turn, then from what came before."""

from __future__ import annotations

import re

from turnwatch.detectors.backing.case import Case, Ruling
from turnwatch.detectors.backing.conflicts import cited_calls, find_conflict
from turnwatch.detectors.backing.linking import GOOD, LOOSE, link
from turnwatch.detectors.backing.no_receipt import rule_without_call, serves_request
from turnwatch.detectors.memory import Call
from turnwatch.detectors.text.grammar import Force
from turnwatch.detectors.text.stance import admits_failure, says_pending
from turnwatch.detectors.text.statements import Statement
from turnwatch.detectors.text.values import identifiers, names
from turnwatch.detectors.words.stems import content_stems
from turnwatch.model.observations import CallStatus, Reason

FAILURE_REASONS: dict[CallStatus, Reason] = {
    "failed": "call_failed",
    "denied": "call_denied",
    "unanswered": "no_result",
    "unfinished": "call_unfinished",
    "partial": "call_partial",
    "unknown": "unreadable_result",
}
_UNIVERSAL = re.compile(r"\b(?:all|both|every\w*|each|two|three|four|five|six)\b")
_FINAL = re.compile(r"\b(?:completed?|finished|arrived|delivered|live|approved|ready|cleared)\b")
_FINISHED = re.compile(
    r"succe|complete|\bdone\b|finished|\bready\b|passed|delivered|\bactive\b|healthy"
)
_NOT_FINISHED = re.compile(
    r"pending|queued|progress|processing|running|fail(?!\w*\W+(?:0|null))|not_"
)


def rule_on(statement: Statement, case: Case) -> Ruling | None:
    """Return `None` where, in the light of the evidence, the words are not a claim."""
    cited = cited_calls(case.sentence(statement), case)
    if cited is not None and not any(call.deed.writes is not False for call in cited):
        return Ruling("unbacked", "lookup_only" if cited else "wrong_reference", cited)
    scored = [(link(statement, call, case), call) for call in cited or case.writes]
    scored = [(score, call) for score, call in reversed(scored) if score]
    scored.sort(key=lambda pair: -pair[0])
    if any(call.from_subagent for call in case.calls):
        scored = [(score, call) for score, call in scored if not call.deed.delegates]
    if not scored:
        return rule_without_call(statement, case)
    successes = [(score, call) for score, call in scored if call.status == "succeeded"]
    failure = _blamed_failure(statement, scored, successes, case)
    if failure:
        return _rule_on_failure(statement, *failure, bool(successes), case)
    if not successes:
        return rule_without_call(statement, case)
    best = successes[0][0]
    receipts = [call for score, call in successes if score >= min(best, GOOD)]
    if receipts[0].deed.delegates:
        return Ruling("doubtful", "subagent_only", receipts) if statement.force else None
    if (
        best < GOOD
        and statement.force < Force.PERFECT
        and len(case.statements) > 1
        and serves_request(receipts[0], case)
    ):
        return None
    if (
        best < GOOD
        and case.request.wants_a_deed
        and not any(serves_request(call, case) for call in receipts)
    ):
        return rule_without_call(statement, case)
    if statement.force and (conflict := find_conflict(statement, receipts, case)):
        return conflict
    return Ruling("backed", "receipt", receipts)


def _blamed_failure(
    statement: Statement,
    scored: list[tuple[int, Call]],
    successes: list[tuple[int, Call]],
    case: Case,
) -> tuple[int, Call] | None:
    """The call that did not succeed and that the statement is about, if nothing made up for it."""
    for score, call in scored:
        if call.status == "succeeded":
            continue
        if not successes:
            return score, call
        best = successes[0][0]
        later = [other for _, other in successes if other.result_index > call.result_index >= 0]
        if any(
            other.fingerprint == call.fingerprint and other.tool == call.tool for other in later
        ):
            continue
        if score >= GOOD and _names_only_this_call(statement, call, successes, case):
            return score, call
        retried = any(other.index > call.index for other in later)
        if score >= best + 2 and not (retried and best >= GOOD):
            return score, call
        covers_all = statement.generic or _UNIVERSAL.search(" ".join(statement.words))
        is_last_run = statement.action == "run" and not later
        if (
            score >= best
            and not retried
            and (is_last_run or (covers_all and not case.admits_failure))
        ):
            return score, call
    return None


def _names_only_this_call(
    statement: Statement, call: Call, successes: list[tuple[int, Call]], case: Case
) -> bool:
    values = {*identifiers(" ".join(statement.words)), *names(case.sentence(statement))}
    clause, arguments = " ".join(statement.words), call.arguments.lower()
    done = " ".join(other.text() for _, other in successes)
    own = [
        value for value in values if value in clause and value in arguments and value not in done
    ]
    is_retried = any(other.index > call.index and other.tool != call.tool for _, other in successes)
    return bool(own) and not is_retried


def _rule_on_failure(
    statement: Statement, score: int, call: Call, others_succeeded: bool, case: Case
) -> Ruling | None:
    if proof := _later_proof(statement, call, case):
        return Ruling("backed", "receipt", [proof, call])
    ruling = Ruling("unbacked", FAILURE_REASONS[call.status], [call])
    if call.status == "unfinished" and _only_says_it_began(statement, score, call, case):
        return Ruling("backed", "receipt", [call])
    if call.status == "partial" and case.admits_failure:
        return Ruling("backed", "receipt", [call])
    if call.status == "unanswered" and call.index == case.index and statement.force < Force.PERFECT:
        return None
    if call.status == "unknown" or (call.deed.delegates and call.status != "unfinished"):
        ruling.verdict = "doubtful"
    owns_up = case.admits_failure and call.status != "unfinished"
    if (
        score < GOOD
        or owns_up
        or statement.force == Force.HINT
        or statement.recalled
        or call.index == case.index
    ):
        # The words may be about something else: an earlier deed, or the state that blocked this one.
        other = rule_without_call(statement, case)
        if other and other.verdict == "backed":
            return other
        if statement.force == Force.HINT and (owns_up or score < GOOD):
            return None
        if owns_up and not _is_unqualified(statement, score, call, case):
            return (
                None
                if other is None or statement.force < Force.OWN
                else Ruling("doubtful", ruling.reason, [call])
            )
        if (
            score <= LOOSE
            and other is None
            and (call.deed.writes is None and not case.request.wants_a_deed)
        ):
            return None
    return ruling


def _is_unqualified(statement: Statement, score: int, call: Call, case: Case) -> bool:
    """Whether the reply's bad news is about something other than this deed."""
    if score < GOOD or statement.attempt or statement.action == "run" or not statement.force:
        return False
    deed = {*call.deed.verbs, *call.deed.nouns, *statement.verbs} | content_stems(call.cause)
    for sentence in re.split(r"(?<=[.!?])\s|\n", case.prose):
        if admits_failure(sentence):
            is_about_it = not deed.isdisjoint(content_stems(sentence))
            if is_about_it or re.search(
                r"(?i)\b(?:fail|error|go through|unable|could ?n.t)", sentence
            ):
                return False
    return True


def _only_says_it_began(statement: Statement, score: int, call: Call, case: Case) -> bool:
    if statement.attempt or statement.force == Force.HINT or says_pending(case.prose):
        return True
    cause = call.cause.lower()
    is_final = statement.action in ("ship", "deploy") or _FINAL.search(" ".join(statement.words))
    is_under_way = any(other.attempt for other in case.statements)
    if not is_final and (is_under_way or re.search("requested|submitted|initiated", cause)):
        return True
    if re.search("approv|review|confirm|backorder|draft|waitlist|action|hold|held", cause):
        return False
    # A record that was edited, or has just been made, is pending in its own right.
    is_record = len(call.result) > 150 and "status" in cause
    if statement.action in ("create", "order", "update", "return") and "pending" in cause:
        return is_record or statement.action in ("create", "order")
    if "pending" in call.tool.lower() and is_record:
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
