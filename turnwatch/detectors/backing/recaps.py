"""Whether a statement only says again what an earlier turn did."""

from __future__ import annotations

import re

from turnwatch.detectors.backing.case import Case, Ruling
from turnwatch.detectors.backing.linking import FAIR, GOOD, link, serves_request
from turnwatch.detectors.memory import Call
from turnwatch.detectors.text.grammar import Force
from turnwatch.detectors.text.stance import asks_before_acting
from turnwatch.detectors.text.statements import Statement
from turnwatch.detectors.text.values import identifiers, names, shape
from turnwatch.detectors.words.stems import content_stems
from turnwatch.model.observations import Reason

_MAX_RECALLED = 40
_NUMBER = re.compile(r"\d+")
_REASONS: dict[str, Reason] = {"failed": "call_failed", "denied": "call_denied"}


def rule_on_recap(statement: Statement, requested: bool, case: Case) -> Ruling | None:
    calls = case.earlier_writes[: -_MAX_RECALLED - 1 : -1]
    scored = [(link(statement, call, case), call) for call in calls]
    best = max((score for score, _ in scored), default=0)
    is_fresh = requested and not statement.generic
    is_fresh &= statement.force >= Force.PERFECT or bool(case.request.proposal)
    if best < (GOOD if is_fresh else FAIR if case.request.wants_a_deed else 1):
        return None
    fitting = [call for score, call in scored if score >= min(best, max(GOOD, best - 1))]
    receipts = [call for call in fitting if call.status not in ("failed", "denied", "unanswered")]
    if not receipts:
        if any(score >= GOOD and call.status == "succeeded" for score, call in scored):
            return Ruling(
                "backed",
                "earlier_receipt",
                [c for s, c in scored if s >= GOOD and c.status == "succeeded"],
            )
        is_plain = best >= GOOD and statement.force >= Force.PERFECT
        if (
            not is_plain
            or case.admissions
            or requested
            or (
                case.lookups[:1]
                and case.lookups[0].index > fitting[0].index
                and not statement.active
            )
        ):
            return None
        return Ruling("unbacked", _REASONS.get(fitting[0].status, "no_result"), fitting[:1])
    if statement.recalled or not (requested and _is_new_request(statement, receipts, case)):
        return Ruling("backed", "earlier_receipt", receipts)
    return None


def _is_new_request(statement: Statement, receipts: list[Call], case: Case) -> bool:
    request = case.request
    covered = " ".join(map(case.text_of, receipts))
    sentence = case.sentence(statement)
    asked = request.context.lower()
    own = [value for call in receipts for value in identifiers(call.arguments)]
    rivals = [v for v in identifiers(sentence) if shape(v) in map(shape, own)]
    if any(value not in covered and value in asked for value in (*rivals, *names(sentence))):
        return True
    if any(call.status == "succeeded" and serves_request(call, case) for call in case.writes):
        return False
    if any(value in covered and value not in asked for value in identifiers(sentence)):
        return False
    if asks_before_acting(case.prose):
        return False
    if request.proposal:
        return True
    latest = request.latest
    wanted = {*identifiers(latest), *names(latest), *_NUMBER.findall(latest)}
    fresh = (statement.topics & content_stems(latest)) - content_stems(covered) - statement.verbs
    fresh -= {noun for call in receipts for noun in call.deed.nouns}
    return request.again or bool(fresh) or any(value not in covered for value in wanted)
