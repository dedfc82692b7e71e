"""A second look at a trailing window: where words, receipts and state still disagree."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sqlalchemy import select

from turnwatch.ledger.ledger import Ledger
from turnwatch.ledger.tables.observations import findings
from turnwatch.ledger.tables.verification import checks
from turnwatch.model.policy import Policy
from turnwatch.verification.checks import Check, check_from, load_outcomes, rule_for
from turnwatch.verification.decision import Reading, decide, holds
from turnwatch.verification.patience import PatientReader
from turnwatch.verification.settling import feed_positions
from turnwatch.verification.verifiers import Verifiers

_CHECKS_AT_ONCE = 32


class Discrepancy(NamedTuple):
    kind: str  # mismatched, drifted, unverifiable, no_receipt or duplicate
    action: str
    tool: str
    agent: str
    cause: str
    timestamp: float
    conversation_id: str
    claim_id: str


@dataclass
class Reconciliation:
    since: float
    until: float
    checked: Counter[tuple[str, str]] = field(default_factory=Counter)
    discrepancies: list[Discrepancy] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)  # checks whose stored status is out of date

    def groups(self) -> list[dict[str, Any]]:
        """The counts by action and tool, the worst first."""
        kinds = Counter((found.action, found.tool, found.kind) for found in self.discrepancies)
        totals = Counter((found.action, found.tool) for found in self.discrepancies)
        return [
            {"action": action, "tool": tool, "checked": self.checked[action, tool]}
            | {kind: kinds[action, tool, kind] for kind in KINDS}
            for action, tool in sorted({*self.checked, *totals}, key=lambda g: (-totals[g], g))
        ]


KINDS = ("mismatched", "drifted", "unverifiable", "no_receipt", "duplicate")


def reconcile(
    ledger: Ledger, policy: Policy | None, verifiers: Verifiers, report: Reconciliation
) -> Iterator[None]:
    """Fill in the report, yielding between batches. It changes nothing in the ledger.

    Without a policy nothing can be decided anew, so each check counts as it is stored.
    """
    in_window = checks.c.timestamp.between(report.since, report.until)
    page, last_id = select(checks).where(in_window).order_by(checks.c.id).limit(_CHECKS_AT_ONCE), ""
    reader = PatientReader(verifiers)
    while True:
        with ledger.read() as connection:
            batch = [
                check_from(ledger, row)
                for row in connection.execute(page.where(checks.c.id > last_id))
            ]
            pushed = load_outcomes(ledger, connection, (check.entity_key for check in batch))
            feeds = feed_positions(connection, {check.action for check in batch}, report.until)
        if not batch:
            break
        readings = (yield from reader.read(batch, policy)) if policy else {}
        for check in batch:
            reading = readings.get(check.id)
            status, cause = check.status, check.cause
            if check.details and policy:
                rule, own = rule_for(policy, check.agent, check.action), pushed[check.entity_key]
                decision = decide(
                    check, check.details, rule, own, reading, report.until, feeds[check.action]
                )
                if decision and (reading or decision.status != status):
                    status, cause = decision[:2]
            report.changed += [check.id] if status != check.status else []
            if status == "verified" and reading and reading.state is None:
                status, cause = "unverifiable", reading.cause  # it could not be read again
            _note(
                report, check, "drifted" if _has_drifted(check, status, reading) else status, cause
            )
        last_id = batch[-1].id
        yield
    _add_findings(ledger, report)


def _has_drifted(check: Check, status: str, reading: Reading | None) -> bool:
    """It was as claimed once, and no longer is. That may be a later, proper change."""
    if status != "verified" or not check.details or not reading or reading.state is None:
        return False
    return not holds(check.details.expected, reading.state, check.details.values)


def _note(report: Reconciliation, check: Check, kind: str, cause: str) -> None:
    report.checked[check.action, check.tool] += kind != "pending"
    if kind in KINDS:
        place = check.timestamp, check.conversation_id, check.claim_id
        report.discrepancies.append(
            Discrepancy(kind, check.action, check.tool, check.agent, cause, *place)
        )


def _add_findings(ledger: Ledger, report: Reconciliation) -> None:
    has_no_receipt = (findings.c.kind == "unverified_claim") & (findings.c.severity == "P1")
    shown = findings.c[
        "action", "tool", "agent", "reason", "timestamp", "conversation_id", "claim_id"
    ]
    query = select(findings.c.kind, *shown).where(
        findings.c.timestamp.between(report.since, report.until),
        ~findings.c.withdrawn,
        has_no_receipt | (findings.c.kind == "duplicate_write"),
    )
    with ledger.read() as connection:
        for kind, *rest in connection.execute(query):
            name = "duplicate" if kind == "duplicate_write" else "no_receipt"
            report.discrepancies.append(Discrepancy(name, *rest))
    report.discrepancies.sort(key=lambda found: (found.timestamp, found.claim_id))
