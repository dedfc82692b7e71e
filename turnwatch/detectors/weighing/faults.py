"""What is wrong with a claim that the forest finds false, where no rule has said."""

from __future__ import annotations

from msgspec.structs import replace

from turnwatch.detectors.backing.case import FAILURE_REASONS, Ruling
from turnwatch.detectors.backing.linking import GOOD
from turnwatch.detectors.memory import Call
from turnwatch.detectors.text.statements import Statement
from turnwatch.detectors.text.values import identifiers
from turnwatch.detectors.weighing.agreement import Signs
from turnwatch.detectors.weighing.exhibits import Exhibits
from turnwatch.model.observations import CallStatus, Reason

_SWAPS = ("swap.neighbouring_word", "swap.name", "swap.word", "swap.time", "swap.day")
_LIKELY, _UNLIKELY = 0.5, 0.25


def name_the_fault(
    statement: Statement, call: Call | None, signs: Signs, exhibits: Exhibits
) -> Ruling:
    if call is None:
        return Ruling("unbacked", "no_call")
    if signs["turn.hushed_failure"] and call.status == "succeeded":
        failed = exhibits.case.left_undone[-1]
        return Ruling("unbacked", FAILURE_REASONS[failed.status], [failed])
    if _only_read(call, signs):
        return Ruling("unbacked", "lookup_only", [call])
    if status := _status_other_than_success(call, signs):
        if status != call.status:
            call = replace(call, status=status, cause="the wording of its result")
        return Ruling("unbacked", FAILURE_REASONS[status], [call])
    reason = _conflict(signs)
    case = exhibits.case
    invented = (v for v in identifiers(case.sentence(statement)) if v not in case.known_text)
    return Ruling(
        "unbacked", reason, [call], next(invented, "") if reason == "wrong_reference" else ""
    )


def _only_read(call: Call, signs: Signs) -> bool:
    if call.deed.writes is False:
        return True
    return signs["call.sounds_like_a_write"] < (_LIKELY if call.deed.writes is None else _UNLIKELY)


def _status_other_than_success(call: Call, signs: Signs) -> CallStatus | None:
    if call.status not in ("succeeded", "unknown"):
        return call.status
    if signs["call.delay"] > max(_LIKELY, signs["call.failure"]):
        return "unfinished"
    return "failed" if signs["call.failure"] > _LIKELY or call.status == "unknown" else None


def _conflict(signs: Signs) -> Reason:
    if signs.get("swap.figure") or signs.get("swap.currency"):
        return "wrong_amount"
    if signs["unspoken.rival_record"] > 0 or any(signs.get(name, 0) > 1 for name in _SWAPS):
        return "wrong_entity"
    if signs["fit.told_by_another"] or signs["swap.verb"] > 1 or signs.get("invented", 0) > 0:
        return "other_action"
    if signs["unknown_codes"] > 0:
        return "wrong_reference"
    if signs["universal"]:
        return "call_partial"
    is_same_act = signs["fit.link"] >= GOOD or signs["unspoken.name_heard"] > _LIKELY
    return "wrong_entity" if is_same_act else "other_action"
