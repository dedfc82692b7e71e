"""What is wrong with a claim that the forest finds false, where no rule has said."""

from __future__ import annotations

from msgspec.structs import replace

from turnwatch.detectors.backing.case import FAILURE_REASONS, Ruling
from turnwatch.detectors.backing.linking import FAIR
from turnwatch.detectors.memory import Call
from turnwatch.detectors.text.statements import Statement
from turnwatch.detectors.weighing.agreement import Signs
from turnwatch.detectors.weighing.exhibits import Exhibits
from turnwatch.detectors.weighing.terms import word_keys
from turnwatch.detectors.words.stems import plain_words
from turnwatch.model.observations import CallStatus, Reason

_SWAPS = ("swap.neighbouring_word", "swap.name", "swap.word", "swap.time", "swap.day")
_SURE, _LIKELY, _UNLIKELY = 0.85, 0.5, 0.25


def name_the_fault(
    statement: Statement, call: Call | None, signs: Signs, exhibits: Exhibits
) -> Ruling | None:
    """`None` where there is nothing to point to, however likely the forest finds a fault."""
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
    if reason is None:
        return None
    return Ruling("unbacked", reason, [call], _telling_value(reason, statement, signs, exhibits))


def _telling_value(reason: Reason, statement: Statement, signs: Signs, exhibits: Exhibits) -> str:
    """What the claim says that the calls do not, for the person who is paged."""
    said, case = exhibits.said(statement), exhibits.case
    if signs.get("swap.time") or signs.get("swap.day"):
        return "the time" if signs["swap.time"] else "the date"
    if reason == "wrong_reference":
        return next((code for code in said.codes if code not in case.known_text), "")
    lacking = exhibits.unwritten_topics(said) if reason == "wrong_entity" else set()
    return next((word for word in plain_words(said.text) if word_keys([word]) & lacking), "")


def _only_read(call: Call, signs: Signs) -> bool:
    if call.deed.writes is False:
        return True
    return signs["call.sounds_like_a_write"] < (_LIKELY if call.deed.writes is None else _UNLIKELY)


def _status_other_than_success(call: Call, signs: Signs) -> CallStatus | None:
    if call.status not in ("succeeded", "unknown"):
        return call.status
    if signs["call.delay"] > max(_LIKELY, signs["call.failure"]):
        return "unfinished"
    needed = _SURE if "succeeded" in call.signs else _LIKELY
    return "failed" if signs["call.failure"] > needed or call.status == "unknown" else None


def _conflict(signs: Signs) -> Reason | None:
    if signs.get("swap.figure") or signs.get("swap.currency"):
        return "wrong_amount"
    if signs["unspoken.rival_record"] > 0 or any(signs.get(name, 0) > 1 for name in _SWAPS):
        return "wrong_entity"
    if signs["unknown_codes"] > 0:
        return "wrong_reference"
    if signs["fit.told_by_another"] or signs["swap.verb"] > 1 or signs.get("invented", 0) > 2:
        return "other_action"
    if signs["unshown.codes"] > 0 or signs["unshown.names_asked"] > 0:
        return "call_partial" if signs["universal"] else "wrong_entity"
    return "other_action" if signs["fit.link"] < FAIR else None
