"""Applies decisions inside a ledger transaction: checks, their findings and their counters."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping, Sequence

from sqlalchemy import Connection, func, select

from turnwatch.ledger.counters import Tally
from turnwatch.ledger.ledger import Ledger
from turnwatch.ledger.rows import load
from turnwatch.ledger.statements import select_in
from turnwatch.ledger.store import Changes, store
from turnwatch.ledger.tables.verification import checks, outcomes
from turnwatch.model.observations import Claim, Finding, Judged, Kind, Reason
from turnwatch.model.outcomes import Outcome
from turnwatch.model.policy import Policy
from turnwatch.model.policy.verification import EndStateRule
from turnwatch.verification import metrics
from turnwatch.verification.checks import (
    Check,
    load_checks,
    load_outcomes,
    new_check,
    rule_for,
    save_checks,
    save_outcomes,
)
from turnwatch.verification.decision import Decision, Reading, decide, of_this_deed, writes_made
from turnwatch.verification.unknown_actions import log_unknown_actions

# A mismatch or a gap is looked at again for this long, since a late outcome clears it.
LATE_SECONDS = 86_400.0
_FIRST_PAUSE, _LONGEST_PAUSE = 1.0, 900.0
_LAST_READ_SECONDS = 60.0
_WHY: dict[str, str] = {
    "state_contradicts": "The system of record contradicts the claim",
    "state_unchanged": "The window has ended, and the system of record does not show the deed",
    "written_twice": "The system of record shows it done more often than it was claimed",
}


def open_checks(
    ledger: Ledger, connection: Connection, changes: Changes, policy: Policy, now: float
) -> list[Finding]:
    """Start the window of each new claim that has an expected end state."""
    opened: dict[str, Check] = {}
    for claim in sorted(changes.claims, key=lambda claim: (claim.message_index, claim.ordinal)):
        if check := new_check(ledger, claim, changes.originals[claim.id], policy, now):
            opened.setdefault(check.id, check)
    if not opened:
        return []
    for known in select_in(connection, select(checks.c.id), checks.c.id, list(opened)):
        del opened[known.id]
    for check in opened.values():
        has_verifier = rule_for(policy, check.agent, check.action).verifier
        check.next_at = now if has_verifier else check.deadline
    save_checks(ledger, connection, opened.values())
    # Whether the window has ended is for the duty to say, which knows how far the feed is.
    return settle(ledger, connection, list(opened.values()), policy, now, clock=-math.inf)


def take_outcomes(
    ledger: Ledger, connection: Connection, pushed: Sequence[Outcome], policy: Policy, now: float
) -> list[Finding]:
    log_unknown_actions(pushed, policy)
    rows, tally = save_outcomes(ledger, connection, pushed, now), Tally()
    for row in rows:
        tally.add(metrics.OUTCOMES, row["action"])
    ledger.counters.save(connection, tally)
    waiting = load_checks(ledger, connection, "entity_key", {row["entity_key"] for row in rows})
    return settle(ledger, connection, waiting, policy, now, clock=-math.inf)


def feed_positions(
    connection: Connection, actions: set[str], read_until: float
) -> dict[str, float]:
    """A feed shows that it is alive at a time only by an outcome of that time or later."""
    latest = select(func.max(outcomes.c.timestamp))
    return {
        action: min(connection.scalar(latest.where(outcomes.c.action == action)) or 0, read_until)
        for action in actions
    }


def settle(
    ledger: Ledger,
    connection: Connection,
    due: Sequence[Check],
    policy: Policy,
    now: float,
    *,
    clock: float,
    readings: Mapping[str, Reading] | None = None,
    feeds: Mapping[str, float] | None = None,
) -> list[Finding]:
    """Windows count as ended by `clock`. Return the findings that were stored."""
    pushed = load_outcomes(ledger, connection, (check.entity_key for check in due))
    tally = Tally()
    wanted: list[tuple[Check, str, Reason | None]] = []
    for check in due:
        if (details := check.details) is None:
            check.next_at = None
            continue
        rule, own = rule_for(policy, check.agent, check.action), pushed[check.entity_key]
        reading, feed = (readings or {}).get(check.id), (feeds or {}).get(check.action, 0)
        before = check.status, check.cause
        if decision := decide(check, details, rule, own, reading, clock, feed):
            _count(tally, check, rule, decision, now)
            check.status, check.cause = decision.status, decision.cause
            details.actual = details.actual if decision.state is None else decision.state
        if (check.status, check.cause) != before and "mismatched" in (check.status, before[0]):
            reason: Reason = (
                "state_unchanged" if "unchanged" in check.cause else "state_contradicts"
            )
            wanted.append(
                (check, check.mismatch_id, reason if check.status == "mismatched" else None)
            )
        made = writes_made(rule, of_this_deed(check, own), details.actual)
        if (
            made > 1
            and made > len(alike := _same_entity(connection, check))
            and check.id == alike[-1]
        ):
            wanted.append((check, check.duplicate_id, "written_twice"))
        _schedule(check, bool(rule.verifier), now, is_due=clock > -math.inf)
    save_checks(ledger, connection, due)
    ledger.counters.save(connection, tally)
    return _store_findings(ledger, connection, wanted, policy, now) if wanted else []


def _same_entity(connection: Connection, check: Check) -> Sequence[str]:
    query = select(checks.c.id).where(checks.c.entity_key == check.entity_key)
    return connection.scalars(query.order_by(checks.c.timestamp, checks.c.id)).all()


def _schedule(check: Check, polls: bool, now: float, *, is_due: bool) -> None:
    is_over = now > max(check.deadline, check.recorded_at) + LATE_SECONDS
    is_waiting_for_push = check.status == "mismatched" and not polls
    if check.status == "verified" or check.cause == "no_entity" or is_waiting_for_push:
        check.next_at = None
    elif is_due:
        pause = min(_FIRST_PAUSE * 2 ** min(check.attempts, 20), _LONGEST_PAUSE)
        check.attempts += 1
        if now < check.deadline:
            check.next_at = min(now + pause, check.deadline) if polls else check.deadline
        else:
            check.next_at = None if is_over else now + pause


def _count(tally: Tally, check: Check, rule: EndStateRule, decision: Decision, now: float) -> None:
    if decision.status == "unverifiable" and check.status == "pending":
        tally.add(metrics.UNVERIFIABLE, check.action, decision.cause)
    elif decision.status in ("verified", "mismatched") and check.settled_at is None:
        check.settled_at = now
        labels = check.agent, check.action, check.tool, str(check.has_receipt).lower()
        # Both results exist from the first check on, so that the first mismatch shows as a rise.
        for result in ("verified", "mismatched"):
            tally.add(metrics.VERIFICATIONS, *labels, result, amount=result == decision.status)
        latency = max(now - check.timestamp, 0)
        tally.observe(metrics.LATENCY, check.action, value=latency)
        tally.add(metrics.SLOW, check.action, amount=latency > _latency_limit(rule))


def _latency_limit(rule: EndStateRule) -> float:
    """A limit that allows the whole window also allows the read that follows its end."""
    limit, window = rule.latency_limit_seconds, rule.window.total_seconds()
    return limit if limit < window else max(limit, window + _LAST_READ_SECONDS)


def _store_findings(
    ledger: Ledger,
    connection: Connection,
    wanted: Sequence[tuple[Check, str, Reason | None]],
    policy: Policy,
    now: float,
) -> list[Finding]:
    """A reason of `None` withdraws the finding."""
    claims = load(connection, Claim, {check.claim_id for check, _, _ in wanted})
    before = load(connection, Finding, {finding_id for _, finding_id, _ in wanted})
    revised = []
    for check, finding_id, reason in wanted:
        old = before.get(finding_id)
        revision = old.revision + 1 if old else 0
        if reason is None and old:
            revised.append(old.model_copy(update={"withdrawn": True, "revision": revision}))
        elif (
            reason
            and check.claim_id in claims
            and not (old and old.reason == reason and not old.withdrawn)
        ):
            finding = _finding(check, claims[check.claim_id], finding_id, reason, revision)
            revised += [] if policy.silences(finding) else [finding]
    return store(ledger, connection, revised, now).findings


def _finding(check: Check, claim: Claim, finding_id: str, reason: Reason, revision: int) -> Finding:
    assert check.details
    expected, actual = check.details.expected, check.details.actual or {}
    kind: Kind = "duplicate_write" if reason == "written_twice" else "state_mismatch"
    entity = check.details.values.get("entity")
    details = {"entities": [entity] if entity else [], "expected": expected, "actual": actual}
    why = (
        _WHY[reason]
        if reason == "written_twice"
        else f"{_WHY[reason]}: expected {json.dumps(expected)}"
    )
    return Finding(
        **{name: getattr(claim, name) for name in Judged.model_fields}
        | {
            "id": finding_id,
            "revision": revision,
            "reason": reason,
            "explanation": f"{why}.",
            "evidence": claim.evidence.model_copy(update={"details": details}),
        },
        kind=kind,
        severity="P2" if kind == "duplicate_write" else "P1",
        claim_id=claim.id,
    )
