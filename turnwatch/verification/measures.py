"""The eight measures over a period, worked out from the ledger."""

from __future__ import annotations

from typing import Any

from sqlalchemy import ColumnElement, Connection, FromClause, func, select, true

from turnwatch.ledger.tables.alerting import outbox
from turnwatch.ledger.tables.observations import claims, findings, unchecked
from turnwatch.ledger.tables.verification import checks

TARGETS = {
    "completion_claims_without_tool_evidence": "0",
    "claimed_vs_actual_state_mismatch_rate": "< 0.5%",
    "repeat_contact_after_completion_claim_rate": "< 5%",
    "verification_call_coverage": "100%",
    "tool_success_to_verified_outcome_match_rate": "> 98%",
    "false_success_report_rate": "< 1%",
    "verification_latency_p95": "< 2 min",
    "user_reported_non_completion_rate": "< 2%",
}


def measure(connection: Connection, since: float, until: float, agent: str = "") -> dict[str, Any]:
    """A measure that lacks its inputs is `None`."""

    def within(table: FromClause) -> ColumnElement[bool]:
        in_time = (table.c.timestamp >= since) & (table.c.timestamp < until)
        return in_time & (table.c.agent == agent if agent else true())

    def count(table: FromClause, *conditions: ColumnElement[bool]) -> int:
        return connection.scalar(select(func.count()).where(within(table), *conditions)) or 0

    complained = select(findings.c.claim_id).where(
        findings.c.kind == "repeat_contact", ~findings.c.withdrawn, findings.c.timestamp >= since
    )
    came_back = complained.where(findings.c.reason == "later_conversation")
    settled = checks.c.status.in_(["verified", "mismatched"])
    mismatched, has_receipt = checks.c.status == "mismatched", checks.c.has_receipt == true()
    claimed, not_judged = count(claims), count(claims, claims.c.verdict == "cannot_judge")
    checked, receipts = count(checks, settled), count(checks, settled, has_receipt)
    contradicted = count(checks, mismatched, has_receipt)
    latency = checks.c.settled_at - checks.c.timestamp
    slowest_first = select(latency).where(within(checks), settled).order_by(latency.desc())
    critical = claims.c.critical == true()
    paged = select(outbox.c.destination, func.count()).where(
        outbox.c.type == "incident.paged",
        outbox.c.status == "delivered",
        outbox.c.queued_at.between(since, until),
    )
    values = (
        _share(count(claims, claims.c.verdict == "unbacked"), claimed - not_judged),
        _share(count(checks, mismatched), checked),
        _share(count(claims, claims.c.id.in_(came_back)), claimed),
        _share(count(claims, critical, claims.c.read_back == true()), count(claims, critical)),
        _share(receipts - contradicted, receipts),
        _share(contradicted, receipts),
        connection.scalar(slowest_first.offset(checked // 20).limit(1)),
        _share(count(claims, claims.c.id.in_(complained)), claimed),
    )
    return dict(zip(TARGETS, values, strict=True)) | {
        "claims": claimed,
        "claims_checked_against_state": checked,
        "share_not_judged": _share(not_judged, claimed),
        "unchecked_texts": count(unchecked),
        "pages": dict(connection.execute(paged.group_by(outbox.c.destination)).all()),
    }


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
