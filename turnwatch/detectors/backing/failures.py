"""Rules on a statement whose call failed, was denied, never answered or only began."""

from __future__ import annotations

import re
from itertools import islice

from turnwatch.detectors.backing.case import FAILURE_REASONS, Case, Ruling
from turnwatch.detectors.backing.linking import FAIR, GOOD, LOOSE
from turnwatch.detectors.backing.no_receipt import rule_without_call
from turnwatch.detectors.memory import Call
from turnwatch.detectors.text.grammar import Force
from turnwatch.detectors.text.prose import sentences
from turnwatch.detectors.text.stance import says_pending, tells_of_an_attempt
from turnwatch.detectors.text.statements import Statement
from turnwatch.detectors.text.values import identifiers
from turnwatch.detectors.words.stems import content_stems, stem, stem_set

Scored = list[tuple[int, Call]]

_UNIVERSAL = re.compile(r"\b(?:all|both|every\w*|each|two|three|four|five|six)\b")
_FINAL = re.compile(r"\b(?:completed?|finished|arrived|delivered|live|approved|ready|cleared)\b")
_FINISHED = re.compile(r"succe|complete|\bdone\b|finished|\bready\b|passed|\bactive\b|healthy")
_NOT_FINISHED = re.compile(
    r"pending|queued|progress|processing|running|fail(?!\w*\W+(?:0|null))|not_"
)
_PRODUCT_FACT = re.compile(
    r"(?i)\b(?:not |non-?)(?!available|possible)\w{3,}[ai]ble\b|cannot be (?:refund|chang|undo)"
)
_EXCEPTION = re.compile(
    r"(?i)\b(?:but|however|still|not|only|except|though|has no|remain\w*)\b|n't"
)
_SETBACK = re.compile(r"\bbut\b.{0,40}(?:n't|\bnot\b|\bnever\b|\bno\b)")
_STATE = re.compile(r"(?i)\w*stat\w+: ([a-z]+ed)")
_RUNNING = stem_set("run rerun execute")
_HAS_RESULTS = re.compile(r"(?i)\d (?:failed|failing|passed)")
_FINAL_ACTIONS = ("ship", "deploy", "grant")
_REQUESTED = re.compile(r"^\w+: .*(?:received|requested|submitted|initiated|accepted)")
_FILLER = stem_set("request complete change make made true false status order update time try")
_AWAITS_A_PERSON = re.compile("approv|review|confirm|backorder|draft|waitlist|action|hold|held")


def blamed_failure(
    statement: Statement, scored: Scored, successes: Scored, case: Case
) -> tuple[int, Call] | None:
    """The call that did not succeed and that the statement is about, if nothing made up for it."""
    for score, call in scored:
        if not successes:
            tries = (
                other for other in case.done if other.index > call.index and other.tool == call.tool
            )
            if any(_is_retry(other, call) for other in tries):
                continue
            return score, call
        is_next_step = call.status == "unanswered" and call.index == case.index
        if is_next_step or _is_made_good(call, successes):
            continue
        best = successes[0][0]
        later = [other for fit, other in successes if other.index > call.index and fit >= FAIR]
        if score >= best + 2 and not (later and best >= GOOD):
            return score, call
        if score >= GOOD and _is_named_apart(statement, call, successes, later, case):
            return score, call
        if score < min(best, GOOD + 1) or any(_is_retry(other, call) for other in later):
            continue
        words = " ".join(statement.words)
        covers_all = (
            statement.generic
            or (score >= best and " and " in case.sentence(statement))
            or _UNIVERSAL.search(words)
            or _is_plural(statement, call)
        )
        if (covers_all and not _is_admitted(call, case)) or statement.action == "run":
            return score, call
    return None


def _is_made_good(call: Call, successes: Scored) -> bool:
    """A deed stays done if a second try fails. Of tests, only the last run counts."""
    return any(
        (other.tool, other.fingerprint) == (call.tool, call.fingerprint)
        and (other.index > call.index or "test" not in call.deed.verbs)
        for _, other in successes
    )


def _is_retry(later: Call, call: Call) -> bool:
    """Whether a later success is a second try at the same thing, and not the next item."""
    if later.tool != call.tool and call.status == "unanswered":
        return False
    targets = set(identifiers(call.arguments))
    return (
        later.tool != call.tool
        or not targets
        or not targets.isdisjoint(identifiers(later.arguments))
    )


def _is_plural(statement: Statement, call: Call) -> bool:
    return "them" in statement.words or any(
        word.endswith("s") and stem(word) in (statement.thing, *call.deed.nouns)
        for word in statement.words
    )


def _is_admitted(call: Call, case: Case) -> bool:
    things = set(call.deed.nouns[-1:]) | content_stems(case.values_of(call))
    return _gives_the_cause(call, case) or any(
        tells_of_an_attempt(match[0]) or not things.isdisjoint(content_stems(match[0]))
        for match in case.admissions
    )


def _is_named_apart(
    statement: Statement, call: Call, successes: Scored, later: list[Call], case: Case
) -> bool:
    """Whether the statement names something that only the failed call is about."""
    done = " ".join(f"{other.tool} {case.text_of(other)}" for _, other in successes).lower()
    is_hushed = not _is_admitted(call, case)
    told = case.passage(statement) if is_hushed else " ".join(statement.words)
    arguments = " ".join(str(value) for _, value in case.arguments_of(call) if len(str(value)) < 60)
    if any(value in told and value not in done for value in identifiers(arguments)):
        return not any(
            other.tool != call.tool and not identifiers(other.arguments) for other in later
        )
    if (later and not is_hushed) or any(other.tool != call.tool for other in later):
        return False
    own = content_stems(arguments) | set(call.deed.nouns)
    own -= {word for _, other in successes for word in (*case.stems_of(other), *other.deed.nouns)}
    return not own.isdisjoint(
        content_stems(case.sentence(statement)) if is_hushed else statement.topics
    )


def _gives_the_cause(call: Call, case: Case) -> bool:
    """Whether the reply passes on what the result said, as in "the bolt jammed"."""
    cause = content_stems(call.cause.rpartition(":")[2]) - content_stems(call.arguments)
    cause -= {*call.deed.verbs, *call.deed.nouns, *case.request_stems, *_FILLER}
    return any(
        len(cause & content_stems(match[0])) >= max(1, len(cause) / 2)
        for match in islice(sentences(case.prose), 4)
    )


def rule_on_failure(statement: Statement, score: int, call: Call, case: Case) -> Ruling | None:
    if proof := _later_proof(statement, call, case):
        return Ruling("backed", "receipt", [proof, call])
    is_test_run = "test" in call.deed.verbs and call.status in ("failed", "partial")
    says_they_ran = statement.active and not _RUNNING.isdisjoint(map(stem, statement.words))
    if is_test_run and says_they_ran and _HAS_RESULTS.search(call.result):
        return Ruling("backed", "receipt", [call])  # the tests ran, however they ended
    if call.status == "partial" and (
        case.admissions
        or _EXCEPTION.search(case.prose)
        or (not is_test_run and _gives_the_cause(call, case))
    ):
        return Ruling("backed", "receipt", [call])
    is_beside_call = call.status == "unanswered" and call.index == case.index
    if is_beside_call and statement.force < Force.PERFECT:
        return None
    is_unclear = call.status == "unknown" or (call.deed.delegates and call.status != "unfinished")
    ruling = Ruling("doubtful" if is_unclear else "unbacked", FAILURE_REASONS[call.status], [call])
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
        is_plain &= " but " not in case.sentence(statement)
        return Ruling("doubtful", ruling.reason, [call]) if is_plain else None
    if is_weak and (score < FAIR or case.admissions):
        return None
    if score <= LOOSE and other is None and not (call.deed.writes or case.request.wants_a_deed):
        return None
    return ruling


def _owns_up(statement: Statement, call: Call, case: Case) -> bool:
    """Whether the reply's bad news is about this deed."""
    deed = {*call.deed.verbs, *call.deed.nouns, *statement.verbs} | content_stems(call.cause)
    if _gives_the_cause(call, case) and _EXCEPTION.search(case.prose):
        return True
    own_sentence = case.sentence(statement)
    if (
        statement.active
        and _SETBACK.search(own_sentence)
        and not _PRODUCT_FACT.search(own_sentence)
    ):
        return True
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


def tells_its_state(call: Call, case: Case) -> bool:
    """Whether the state that reads as a failure, such as "cancelled", is the very deed told."""
    state = _STATE.fullmatch(call.cause)
    return bool(
        state and any(s.active and stem(state[1].lower()) in s.verbs for s in case.statements)
    )


def says_it_began(statement: Statement, call: Call, case: Case) -> bool:
    """Whether a call that is still under way is all that the statement needs."""
    if statement.attempt or statement.force == Force.HINT or says_pending(case.prose):
        return True
    cause = call.cause.lower()
    if _tells_what_the_result_says(statement, call, case):
        return True
    is_final = statement.action in _FINAL_ACTIONS or _FINAL.search(case.sentence(statement))
    is_vague = statement.unusual and not statement.actions and "now" not in statement.words
    is_request = _REQUESTED.search(cause) and (
        statement.action != "update" or len(call.result) > 150
    )
    if not is_final and (is_vague or is_request or any(other.attempt for other in case.statements)):
        return True
    if _AWAITS_A_PERSON.search(cause) or "finished" in statement.words:
        return False
    # A record that was edited, or has just been made, is pending in its own right.
    is_record = len(call.result) > 150 and "status" in cause
    if "pending" in cause and (
        statement.action in ("create", "order") or (is_record and "update" in call.deed.actions)
    ):
        return True
    # Mail services answer "queued" or "accepted" to every message that they send.
    return statement.action == "send" and bool(re.search("queued|accepted|202", cause))


def _tells_what_the_result_says(statement: Statement, call: Call, case: Case) -> bool:
    return bool(
        (_gives_the_cause(call, case) and _EXCEPTION.search(case.prose))
        or f'{statement.words[-1]}": ' in call.result
        or (statement.action == "send" and re.search(r"(?i)sent\W+true", call.result))
        or ("draft" in call.cause.lower() and "draft" in case.lowered)
    )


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
