"""The claims of one reply, each with its verdict: the rules speak first, and the forest last."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from turnwatch.detectors.backing.case import Case, Ruling
from turnwatch.detectors.backing.linking import GOOD, link
from turnwatch.detectors.backing.verdicts import rule_on
from turnwatch.detectors.text.grammar import Force
from turnwatch.detectors.text.statements import Statement, find_statements, unusual_statements
from turnwatch.detectors.text.tokens import Tokens
from turnwatch.detectors.weighing.agreement import Signs
from turnwatch.detectors.weighing.exhibits import RECORD_LENGTH, Exhibits
from turnwatch.detectors.weighing.faults import name_the_fault
from turnwatch.detectors.weighing.forest import shipped_forest
from turnwatch.detectors.weighing.signs import UNBACKED, call_in_question, signs_of
from turnwatch.model.observations import Verdict

_REVIEW = 0.5
_DISMISS = 0.03  # below it, the forest overrules a rule altogether
_SURE = 0.85
_RANK = {"unbacked": 0, "doubtful": 1, "backed": 2, "cannot_judge": 3}
_CONFLICTS = ("wrong_entity", "wrong_amount", "wrong_reference")

Weigh = Callable[[Signs, Statement, Case], float]


class Ruled(NamedTuple):
    ordinal: int
    statement: Statement
    ruling: Ruling | None  # none where the words are no claim


def weigh_by_forest(signs: Signs, _statement: Statement, _case: Case) -> float:
    return shipped_forest().probability(signs)


def paging_threshold(signs: Signs) -> float:
    """How likely to be false the forest must find a claim. It needs less where a rule agrees."""
    if signs["unusual"] and signs["reply.is_long"]:
        return 0.97
    if signs["verdict"] != UNBACKED:
        return 0.94 if "reason.earlier_receipt" in signs else 0.75
    if signs["unusual"]:
        return 0.7
    return 0.2 if signs["turn.has_tools"] else 0.55


def rule_on_reply(case: Case, tokens: Tokens, weigh: Weigh) -> list[Ruled]:
    statements = case.statements = find_statements(case.prose, tokens, case.lexicon)
    rulings = [None if s.generic else _by_rule(s, case) for s in statements]
    if not _says_it_all(statements, rulings, case):
        rulings = [
            _by_rule(s, case) if s.generic else r for s, r in zip(statements, rulings, strict=True)
        ]
    is_told = any(
        statement.force and ruling and (ruling.reason != "earlier_receipt" or not case.writes)
        for statement, ruling in zip(statements, rulings, strict=True)
    )
    if _may_hold_a_claim(case):
        least = _SURE if is_told and not case.writes else _least_likelihood(case)
        unusual = unusual_statements(case.prose, statements, least, tokens)
        if is_told:
            # Beside a plain claim, only an opening sentence is likely to tell of a deed too.
            first = min(s.start for s in statements if s.force)
            unusual = [s for s in unusual if s.start < first or case.likelihood(s) > _SURE]
        statements = statements + unusual
        rulings += [_by_rule(statement, case) for statement in unusual]
    exhibits = Exhibits(case, [ruling for ruling in rulings if ruling])
    return [
        Ruled(ordinal, statement, _final_ruling(statement, ruling, exhibits, weigh))
        for ordinal, (statement, ruling) in enumerate(zip(statements, rulings, strict=True))
    ]


def _says_it_all(statements: list[Statement], rulings: list[Ruling | None], case: Case) -> bool:
    """Whether the specific statements leave nothing for "All done" to add."""
    all_went_well = all(call.status == "succeeded" for call in case.writes)
    return any(
        ruling.verdict == "unbacked" or (ruling.reason == "receipt" and all_went_well and s.force)
        for s, ruling in zip(statements, rulings, strict=True)
        if ruling
    )


def _least_likelihood(case: Case) -> float:
    """The more the turn points to a deed, the less sure the claim model has to be."""
    if not case.writes:
        return 0.7
    if case.writes[-1].status != "succeeded" and (case.admissions or "?" in case.prose):
        return 0.6
    return 0.1 if len(case.prose) < 120 else 0.4


def _by_rule(statement: Statement, case: Case) -> Ruling | None:
    return rule_on(statement, case) if statement.force or case.writes else None


def _may_hold_a_claim(case: Case) -> bool:
    if case.own_calls and case.own_calls[-1].index == case.index:
        return False  # words beside a call announce it
    return bool(case.writes) or len(case.prose) < 300 or "?" not in case.prose


def _is_plausible(statement: Statement, case: Case) -> bool:
    """The claim model has little to go on in a word or two."""
    return (
        statement.force >= Force.PERFECT
        or len(statement.words) < 5
        or case.likelihood(statement) > 0.4
    )


def _is_plainly_backed(statement: Statement, ruling: Ruling, case: Case) -> bool:
    """A whole record holds too many values for the forest to see a conflict in."""
    if ruling.reason != "receipt" or case.left_undone:
        return False
    call = ruling.calls[0]
    is_its_record = len(call.result) > RECORD_LENGTH and link(statement, call, case) >= GOOD
    return not statement.force or (is_its_record and max(call.failure, call.delay) < _REVIEW)


def _final_ruling(
    statement: Statement, ruling: Ruling | None, exhibits: Exhibits, weigh: Weigh
) -> Ruling | None:
    case = exhibits.case
    if (
        ruling is None
        and (
            statement.generic
            or not (statement.force or case.writes)
            or not _is_plausible(statement, case)
        )
        and not statement.unusual
    ):
        return None
    if statement.declared or (
        ruling and (ruling.final or _is_plainly_backed(statement, ruling, case))
    ):
        return ruling
    call = call_in_question(statement, ruling, exhibits)
    signs = signs_of(statement, ruling, call, exhibits)
    falsehood = weigh(signs, statement, case)
    verdict: Verdict = "unbacked" if falsehood >= paging_threshold(signs) else "doubtful"
    # What the policy says a call does, and how it ended, is not second-guessed.
    is_declared = any(c.in_policy for c in (ruling.calls[:1] if ruling else [call] if call else []))
    if ruling is None or ruling.verdict == "backed":
        if falsehood < _REVIEW:
            return ruling
        fault = name_the_fault(statement, call, signs, exhibits)
        if is_declared and ruling and fault.reason not in _CONFLICTS:
            return ruling
        return replace(fault, verdict=verdict)
    if is_declared:
        return ruling
    if falsehood < (_REVIEW if statement.unusual else _DISMISS):
        is_receipt = call and call.status == "succeeded" and call.deed.writes
        return Ruling("backed", "receipt", [call]) if call and is_receipt else None
    if ruling.reason == "unreadable_result" and verdict == "unbacked":
        return name_the_fault(statement, call, signs, exhibits)
    return replace(ruling, verdict=verdict)


def one_per_deed(ruled: list[Ruled]) -> list[tuple[int, Statement, Ruling]]:
    """A reply often says one thing twice: in a sentence, and again in its summary."""
    claims = [(ordinal, s, ruling) for ordinal, s, ruling in ruled if ruling]
    claims.sort(key=lambda c: (_RANK[c[2].verdict], c[1].unusual, c[1].generic, -c[1].force))
    kept: dict[object, tuple[int, Statement, Ruling]] = {}
    for ordinal, statement, ruling in claims:
        is_backed = ruling.verdict == "backed"
        if statement.generic or statement.unusual:
            # Vague words add nothing to a claim that is already there.
            if any(
                other.force and (is_backed or r.verdict != "backed")
                for _, other, r in kept.values()
            ):
                continue
            if is_backed and statement.unusual and (statement.likelihood or 0) < 0.5:
                continue
        is_about_call = ruling.calls and ruling.reason not in ("lookup_only", "other_action")
        call = ruling.calls[0] if is_about_call else None
        deed = (call.index, call.ordinal) if call else statement.action
        kept.setdefault(
            (deed, is_backed and statement.action, ruling.detail), (ordinal, statement, ruling)
        )
    return sorted(kept.values(), key=lambda claim: claim[0])
