"""Rules on one statement from the calls of its turn, then from what came before."""

from __future__ import annotations

from turnwatch.detectors.backing import entities, names, quantities
from turnwatch.detectors.backing.case import Case, Ruling
from turnwatch.detectors.backing.failures import (
    blamed_failure,
    rule_on_failure,
    says_it_began,
    tells_its_state,
)
from turnwatch.detectors.backing.linking import (
    GOOD,
    follows_from,
    is_related,
    is_told_by_another,
    link,
    serves_request,
)
from turnwatch.detectors.backing.no_receipt import rule_without_call
from turnwatch.detectors.memory import Call
from turnwatch.detectors.text.statements import Statement

_CONFLICTS = (
    entities.other_identifier,
    quantities.other_amount,
    names.other_name,
    names.missing_from_list,
    names.missing_thing,
    names.other_environment,
    quantities.other_date,
    entities.unknown_reference,
    quantities.fewer_than_claimed,
)


_LOOSE_CONFLICTS = (
    entities.swapped_identifier,
    quantities.other_amount,
    names.other_name,
    entities.unknown_reference,
)


def rule_on(statement: Statement, case: Case) -> Ruling | None:
    """Return `None` where, in the light of the evidence, the words are not a claim."""
    cited = entities.cited_calls(case.sentence(statement), case)
    if cited is not None and not any(call.deed.writes is not False for call in cited):
        return Ruling("unbacked", "lookup_only" if cited else "wrong_reference", cited, final=True)
    scored = [(link(statement, call, case), call) for call in reversed(cited or case.writes)]
    scored = sorted((pair for pair in scored if pair[0]), key=lambda pair: -pair[0])
    if any(call.from_subagent for call in case.own_calls):
        scored = [(score, call) for score, call in scored if not call.deed.delegates]
    successes, others = [], []
    for score, call in scored:
        began = call.status == "unfinished" and says_it_began(statement, call, case)
        if call.status != "succeeded" and not began and not tells_its_state(call, case):
            others.append((score, call))
        elif score >= GOOD or _may_be_its_telling(statement, call, case):
            successes.append((score, call))
    if statement.action == "run" and others and others[0][0] >= GOOD:
        successes = [(score, call) for score, call in successes if score >= GOOD]
    if cited and others and not successes:
        return rule_on_failure(statement, *others[0], case)
    if failure := blamed_failure(statement, others, successes, case):
        return rule_on_failure(statement, *failure, case)
    if not successes:
        return rule_without_call(statement, case)
    best = successes[0][0]
    receipts = [call for score, call in successes if score >= min(best, max(GOOD, best - 1))]
    if receipts[0].deed.delegates:
        return (
            Ruling("doubtful", "subagent_only", receipts, final=True) if statement.force else None
        )
    receipts += [
        c
        for s, c in successes
        if c not in receipts
        and s >= GOOD
        and c.tool != receipts[0].tool
        and not is_told_by_another(statement, c, case)
    ]
    is_close = best >= GOOD or (statement.generic and len(case.writes) == 1)
    conflicts = _CONFLICTS if is_close else _LOOSE_CONFLICTS
    for find_conflict in conflicts if statement.force else ():
        if conflict := find_conflict(statement, receipts, case):
            return conflict
    return Ruling("backed", "receipt", receipts)


def _may_be_its_telling(statement: Statement, call: Call, case: Case) -> bool:
    """A call that fits only loosely is a receipt if it was asked for and nothing else tells it."""
    deed = call.deed
    is_edit = statement.action in ("create", "update", "delete")
    if deed.delegates or (deed.open_ended and deed.writes and is_edit):
        return True
    if is_told_by_another(statement, call, case):
        return follows_from(statement, call, case)
    is_switch = statement.action in ("enable", "disable") and "update" in deed.actions
    if is_switch and any(isinstance(value, bool) for _, value in case.arguments_of(call)):
        return True
    is_general_tool = not deed.actions or call.arguments.count("/") > 1
    if (
        is_general_tool
        or not statement.actions
        or (is_edit and len(case.writes) == 1 and not statement.active)
    ):
        return is_related(call, case)
    return serves_request(call, case)
