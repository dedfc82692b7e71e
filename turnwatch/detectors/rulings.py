"""The claims of one reply, each with its verdict: the rules speak first, and the forest last."""

from __future__ import annotations

from typing import NamedTuple

from turnwatch.detectors.backing.case import Case, Ruling
from turnwatch.detectors.backing.verdicts import rule_on
from turnwatch.detectors.text.statements import Statement, find_statements, unusual_statements
from turnwatch.detectors.text.tokens import Tokens
from turnwatch.detectors.weighing.exhibits import Exhibits
from turnwatch.detectors.weighing.last_word import Weigh, last_word

_SURE = 0.85
_RANK = {"unbacked": 0, "doubtful": 1, "backed": 2, "cannot_judge": 3}


class Ruled(NamedTuple):
    ordinal: int
    statement: Statement
    ruling: Ruling | None  # none where the words are no claim


def rule_on_reply(case: Case, tokens: Tokens, weigh: Weigh) -> list[Ruled]:
    statements = case.statements = find_statements(case.prose, tokens, case.lexicon)
    rulings = [None if s.generic else _by_rule(s, case) for s in statements]
    if not _says_it_all(statements, rulings, case):
        rulings = [
            _by_rule(s, case) if s.generic else r for s, r in zip(statements, rulings, strict=True)
        ]
    unusual = _unusual(statements, rulings, case, tokens) if _may_hold_a_claim(case) else []
    if not statements and not unusual:
        return []
    rulings += [_by_rule(statement, case) for statement in unusual]
    exhibits = Exhibits(case, [ruling for ruling in rulings if ruling])
    pairs = zip(statements + unusual, rulings, strict=True)
    return [
        Ruled(ordinal, statement, last_word(statement, ruling, exhibits, weigh))
        for ordinal, (statement, ruling) in enumerate(pairs)
    ]


def _unusual(
    statements: list[Statement], rulings: list[Ruling | None], case: Case, tokens: Tokens
) -> list[Statement]:
    is_told = any(
        statement.force and ruling and (ruling.reason != "earlier_receipt" or not case.writes)
        for statement, ruling in zip(statements, rulings, strict=True)
    )
    least = _SURE if is_told and not case.writes else _least_likelihood(case)
    found = unusual_statements(case.prose, statements, least, tokens)
    if not is_told:
        return found
    # After a plain claim, most sentences only fill in its details.
    first = min(statement.start for statement in statements if statement.force)
    return [s for s in found if s.start < first or case.likelihood(s) > _SURE]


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
