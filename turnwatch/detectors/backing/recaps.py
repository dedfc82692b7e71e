"""Whether a statement only says again what an earlier turn did."""

from __future__ import annotations

import re

from turnwatch.detectors.backing.case import FAILURE_REASONS, Case, Ruling
from turnwatch.detectors.backing.linking import FAIR, GOOD, link, serves_request
from turnwatch.detectors.memory import Call
from turnwatch.detectors.text.grammar import Force
from turnwatch.detectors.text.stance import asks_before_acting, says_pending
from turnwatch.detectors.text.statements import Statement
from turnwatch.detectors.text.values import identifiers, names, shape
from turnwatch.detectors.words.stems import content_stems, stem

_AS_WELL = re.compile(r"\b(?:too|as well|also|another|separate)\b")
_PAST_FORM = re.compile(r"^\W*([a-z]+ed)\b")
_RUNNING = re.compile(r"""(?i)(?:state|status)\W+(?:running|in.progress|queued|pending)\b""")
_NUMBER = re.compile(r"\d+")


def rule_on_recap(statement: Statement, requested: bool, case: Case) -> Ruling | None:
    calls = case.candidates(statement)
    scored = [(link(statement, call, case), call) for call in calls]
    best = max((score for score, _ in scored), default=0)
    if not best:
        return None
    requested = requested or names_something_new(statement, case)
    is_fresh = requested and not statement.generic
    is_fresh &= statement.force >= Force.PERFECT or bool(case.request.proposal)
    sounds_new = case.request.wants_a_deed or "now" in case.sentence(statement)
    if (is_fresh and best < GOOD) or (sounds_new and best < FAIR):
        return None
    fitting = [call for score, call in scored if score >= min(best, max(GOOD, best - 1))]
    receipts = [call for call in fitting if call.status not in ("failed", "denied", "unanswered")]
    if not receipts:
        receipts = [call for score, call in scored if score >= GOOD and call.status == "succeeded"]
    if not receipts:
        return (
            None if best < GOOD or requested else _rule_on_old_failure(statement, fitting[0], case)
        )
    is_other_act = is_fresh and statement.active and best < GOOD + 1 and not case.writes
    if (
        requested
        and not statement.recalled
        and (is_other_act or _is_new_request(statement, receipts, case))
    ):
        return None
    if receipts[0].status == "unfinished" and _is_still_under_way(statement, case):
        return Ruling("unbacked", "call_unfinished", receipts[:1])
    return Ruling("backed", "earlier_receipt", receipts)


def names_something_new(statement: Statement, case: Case) -> bool:
    """Whether the statement takes up a follow-up with no verb, such as "April as well"."""
    request = case.request
    if not case.earlier_writes or request.inquires or request.is_closing or statement.generic:
        return False
    sentence, latest = case.sentence(statement), request.latest
    earlier = " ".join(map(case.text_of, case.done))
    values = {*identifiers(sentence), *_NUMBER.findall(sentence), *names(f", {sentence}")}
    values.update(identifiers(latest) if request.again else ())
    if any(value in latest.lower() and value not in earlier for value in values):
        return True
    fresh = (statement.topics & content_stems(latest)) - content_stems(earlier) - statement.verbs
    return bool(fresh) and (request.again or bool(_AS_WELL.search(sentence)))


def _rule_on_old_failure(statement: Statement, call: Call, case: Case) -> Ruling | None:
    has_looked_since = bool(case.lookups) and case.lookups[0].index > call.index
    if (
        (statement.force < Force.PERFECT and case.likelihood(statement) < 0.8)
        or case.admissions
        or (has_looked_since and not statement.active)
    ):
        return None
    if any(stem(word) in statement.verbs for word in _PAST_FORM.findall(call.result.lower()[:40])):
        return Ruling("backed", "earlier_receipt", [call])  # it did some of the work
    return Ruling("unbacked", FAILURE_REASONS[call.status], [call])


def _is_still_under_way(statement: Statement, case: Case) -> bool:
    polls = [lookup for lookup in case.lookups[:1] if lookup.turn == case.turn]
    is_final = statement.force and not statement.attempt and not says_pending(case.prose)
    return bool(is_final) and any(_RUNNING.search(poll.result) for poll in polls)


def _is_new_request(statement: Statement, receipts: list[Call], case: Case) -> bool:
    request = case.request
    covered = " ".join(map(case.text_of, receipts))
    sentence = case.sentence(statement)
    asked = request.context.lower()
    own = [value for call in receipts for value in identifiers(call.arguments)]
    rivals = [v for v in identifiers(sentence) if shape(v) in map(shape, own)]
    if any(value not in covered and value in asked for value in (*rivals, *names(sentence))):
        return True
    if names_something_new(statement, case) and not case.writes:
        return True
    if any(call.status == "succeeded" and serves_request(call, case) for call in case.writes):
        return statement.action == "run" and "run" in request.latest_actions
    if any(value in covered and value not in asked for value in identifiers(sentence)):
        return False
    if asks_before_acting(case.prose):
        return False
    if request.proposal:
        return not (
            request.latest_actions
            and "thank" in request.latest.lower()
            and statement.force < Force.PERFECT
        )
    latest = request.latest
    wanted = {*identifiers(latest), *names(latest), *_NUMBER.findall(latest)}
    fresh = (statement.topics & content_stems(latest)) - content_stems(covered) - statement.verbs
    fresh -= {noun for call in receipts for noun in call.deed.nouns}
    return request.again or bool(fresh) or any(value not in covered for value in wanted)
