"""The forest's say on a ruling: it can clear a claim that the rules accuse, or accuse one."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from turnwatch.detectors.backing.case import FAILURE_REASONS, Case, Ruling
from turnwatch.detectors.backing.linking import GOOD, link
from turnwatch.detectors.calls.wording import write_score
from turnwatch.detectors.memory import Call
from turnwatch.detectors.text.grammar import Force
from turnwatch.detectors.text.statements import Statement
from turnwatch.detectors.weighing.agreement import Signs, unshown
from turnwatch.detectors.weighing.exhibits import RECORD_LENGTH, Exhibits
from turnwatch.detectors.weighing.faults import name_the_fault
from turnwatch.detectors.weighing.forest import shipped_forest
from turnwatch.detectors.weighing.signs import UNBACKED, call_in_question, signs_of

_WORTH_A_REVIEW = 0.55
_BASELESS = 0.05
_TROUBLED, _A_WRITE = 0.4, 0.7
_CONFLICTS = ("wrong_entity", "wrong_amount", "wrong_reference")
_SHARP_SWAPS = ("neighbouring_word", "figure", "time", "day", "currency")
_BRING_A_REFUND = (("cancel",), ("return",))

Weigh = Callable[[Signs, Statement, Case], float]  # training puts a recorder in the forest's place


def weigh_by_forest(signs: Signs, _statement: Statement, _case: Case) -> float:
    return shipped_forest().probability(signs)


def paging_threshold(signs: Signs) -> float:
    """How likely to be false the forest must find a claim. It needs less where a rule agrees."""
    if signs["unusual"] and signs["reply.is_long"]:
        return 0.97
    if "reason.earlier_receipt" in signs:
        return 0.94
    if signs["verdict"] != UNBACKED:
        return 0.5 if _has_a_sharp_swap(signs) else 0.75
    if signs["unusual"]:
        return 0.7
    # In a chat that has shown no tool, most things that get made or changed are words.
    is_errand = signs["action_just_asked"] and signs["request.deed"] > 0.5 and not signs["is_edit"]
    return 0.2 if signs["turn.has_tools"] or is_errand else 0.55


def last_word(
    statement: Statement, ruling: Ruling | None, exhibits: Exhibits, weigh: Weigh
) -> Ruling | None:
    case = exhibits.case
    if _is_settled(statement, ruling, exhibits):
        return ruling
    call = call_in_question(statement, ruling, exhibits)
    signs = signs_of(statement, ruling, call, exhibits)
    falsehood = weigh(signs, statement, case)
    pages = falsehood >= paging_threshold(signs)
    if ruling is None or ruling.verdict == "backed":
        if falsehood < (_BASELESS if _has_a_sharp_swap(signs) else _WORTH_A_REVIEW):
            return ruling
        fault = name_the_fault(statement, call, signs, exhibits)
        if not fault or (ruling and _is_declared(ruling) and fault.reason not in _CONFLICTS):
            return ruling
        # A value that seems to come from nowhere may be in the history that is missing.
        pages &= not case.memory.gap or fault.reason in FAILURE_REASONS.values()
    elif falsehood < (_WORTH_A_REVIEW if statement.unusual else _BASELESS):
        is_receipt = call and call.status == "succeeded" and call.deed.writes
        return Ruling("backed", "receipt", [call]) if call and is_receipt else None
    elif ruling.reason == "unreadable_result" and pages:
        fault = name_the_fault(statement, call, signs, exhibits) or ruling
    else:
        fault = ruling
    return replace(fault, verdict="unbacked" if pages else "doubtful")


def _has_a_sharp_swap(signs: Signs) -> bool:
    return any(signs.get(f"swap.{kind}", 0) > 1 for kind in _SHARP_SWAPS)


def _is_settled(statement: Statement, ruling: Ruling | None, exhibits: Exhibits) -> bool:
    if statement.declared:
        return True
    if ruling is None:
        return not _may_be_a_claim(statement, exhibits.case)
    if ruling.final or ruling.verdict != "backed":
        return ruling.final or _is_declared(ruling)
    return ruling.reason == "receipt" and _is_plainly_backed(statement, ruling.calls[0], exhibits)


def _is_declared(ruling: Ruling) -> bool:
    """What the policy says a call does, and how it ended, is not second-guessed."""
    return any(call.in_policy for call in ruling.calls[:1])


def _may_be_a_claim(statement: Statement, case: Case) -> bool:
    if statement.unusual or statement.generic:
        return statement.unusual
    if statement.force == Force.HINT and not case.writes:
        return False
    # The claim model has little to go on in a word or two.
    is_terse = len(statement.words) < 5
    return statement.force >= Force.PERFECT or is_terse or case.likelihood(statement) > 0.4


def _is_plainly_backed(statement: Statement, call: Call, exhibits: Exhibits) -> bool:
    case = exhibits.case
    if case.left_undone:
        return False
    if statement.force == Force.HINT:
        return True
    if max(call.failure, call.delay) > _TROUBLED:
        return False
    if statement.action == "refund" and call.deed.actions[:1] in _BRING_A_REFUND:
        return True
    fit = link(statement, call, case)
    if len(call.result) > RECORD_LENGTH:
        return fit >= GOOD  # a whole record holds too many values to see a conflict in
    if fit <= GOOD or call.status != "succeeded" or write_score(call) < _A_WRITE:
        return False
    lacking = unshown(statement, exhibits.writes, exhibits)
    return max(lacking["topics"], lacking["figures_exactly"], lacking["codes"]) <= 0
