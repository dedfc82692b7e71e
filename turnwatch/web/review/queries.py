"""What reviewers read. Every query is bounded by an index, however large the ledger."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any, Literal

from fastapi import HTTPException
from pydantic import BaseModel, Field
from sqlalchemy import Connection, Select, func, or_, select, tuple_

from turnwatch.ledger.identities import stored_id
from turnwatch.ledger.ledger import Ledger
from turnwatch.ledger.rows import from_row
from turnwatch.ledger.tables.alerting import incident_findings, incidents
from turnwatch.ledger.tables.observations import claim_hours, findings
from turnwatch.ledger.tables.review import reviews
from turnwatch.ledger.tables.verification import checks
from turnwatch.model.observations import Finding
from turnwatch.verification.checks import check_from

PAGE_SIZE = 50
TEXTS_SEARCHED = 5000
Decision = Literal["confirmed", "dismissed"]

_NEWEST_FIRST = findings.c.timestamp.desc(), findings.c.id.desc()
_REVIEWED = findings.outerjoin(reviews, reviews.c.finding_id == findings.c.id)
_REVIEW = (
    reviews.c.decision,
    reviews.c.reviewer,
    reviews.c.body.label("note"),
    reviews.c.recorded_at.label("reviewed_at"),
)
_INCIDENT = select(
    *(column for column in incidents.c if column.name not in ("state", "key", "due_at"))
)
_NO_NUL = r"^[^\x00]*$"


class Filters(BaseModel):
    status: Literal["open", "confirmed", "dismissed", "all"] = "open"
    severity: str = Field("", pattern=_NO_NUL)
    kind: str = Field("", pattern=_NO_NUL)
    agent: str = Field("", pattern=_NO_NUL)
    action: str = Field("", pattern=_NO_NUL)
    incident: str = Field("", pattern=_NO_NUL)
    q: str = Field(
        "",
        max_length=256,
        pattern=_NO_NUL,
        description=f"An id, or words in the next {TEXTS_SEARCHED:,} findings.",
    )
    before: str = Field("", pattern=r"^(\d+(\.\d+)?_\w+)?$", description="The last page's `next`.")


class Review(BaseModel):
    decision: Decision
    reviewer: str
    note: str
    at: float


class Entry(BaseModel):
    finding: Finding
    review: Review | None


class Queue(BaseModel):
    entries: list[Entry]
    next: str | None


class Dossier(Entry):
    incident_id: str | None
    outcome: dict[str, Any] | None
    related: list[Finding] = Field(description="Complaints and other findings about its claim.")


def queue(ledger: Ledger, connection: Connection, filters: Filters) -> Queue:
    chosen, searched_to = _filtered(filters), None
    if words := filters.q.strip():
        name = stored_id(ledger, words)
        has_id = or_(
            findings.c.conversation_id == name,
            findings.c.customer_id == name,
            findings.c.id == words,
        )
        if connection.scalar(select(findings.c.id).where(has_id).limit(1)):
            chosen = chosen.where(has_id)
        else:
            places = chosen.with_only_columns(findings.c.timestamp, findings.c.id)
            if searched_to := connection.execute(places.offset(TEXTS_SEARCHED).limit(1)).first():
                chosen = chosen.where(findings.c.timestamp >= searched_to.timestamp)
            chosen = chosen.where(
                findings.c.body.icontains(ledger.masker.text(words), autoescape=True)
            )
    rows = connection.execute(chosen.limit(PAGE_SIZE + 1)).all()
    last = rows[PAGE_SIZE - 1] if len(rows) > PAGE_SIZE else searched_to
    return Queue(
        entries=[_entry(row) for row in rows[:PAGE_SIZE]],
        next=last and f"{last.timestamp!r}_{last.id}",
    )


def _filtered(filters: Filters) -> Select[Any]:
    chosen = select(findings, *_REVIEW).select_from(_REVIEWED).where(~findings.c.withdrawn)
    for name in ("severity", "kind", "agent", "action"):
        if value := getattr(filters, name):
            chosen = chosen.where(findings.c[name] == value)
    if filters.status == "open":
        chosen = chosen.where(reviews.c.decision.is_(None))
    elif filters.status != "all":
        chosen = chosen.where(
            findings.c.id.in_(
                select(reviews.c.finding_id)
                .where(reviews.c.decision == filters.status)
                .correlate(None)
            )
        )
    if filters.incident:
        chosen = chosen.where(findings.c.id.in_(findings_of(filters.incident)))
    if filters.before:
        timestamp, _, finding_id = filters.before.partition("_")
        chosen = chosen.where(
            tuple_(findings.c.timestamp, findings.c.id) < (float(timestamp), finding_id)
        )
    return chosen.order_by(*_NEWEST_FIRST)


def findings_of(incident_id: str) -> Select[Any]:
    placed = incident_findings.c
    return select(placed.finding_id).where(
        or_(placed.incident_id == incident_id, placed.cover_id == incident_id)
    )


def _entry(row: Any) -> Entry:
    review = row.decision and Review(
        decision=row.decision, reviewer=row.reviewer, note=row.note or "", at=row.reviewed_at
    )
    return Entry(finding=from_row(Finding, row), review=review)


def reviewed(connection: Connection, after_id: str, limit: int) -> list[Entry]:
    query = select(findings, *_REVIEW).join(reviews, reviews.c.finding_id == findings.c.id)
    return [
        _entry(row)
        for row in connection.execute(
            query.where(reviews.c.finding_id > after_id).order_by(reviews.c.finding_id).limit(limit)
        )
    ]


def dossier(ledger: Ledger, connection: Connection, finding_id: str) -> Dossier:
    query = select(findings, *_REVIEW).select_from(_REVIEWED)
    if not (row := connection.execute(query.where(findings.c.id == finding_id)).first()):
        raise HTTPException(404, "There is no such finding. It may have expired or been erased.")
    about_claim = select(findings).where(
        findings.c.claim_id == (row.claim_id or "none"), ~findings.c.withdrawn
    )
    related = connection.execute(about_claim.where(findings.c.id != finding_id).limit(20))
    placed = select(incident_findings.c.incident_id).where(
        incident_findings.c.finding_id == finding_id
    )
    return Dossier(
        **dict(_entry(row)),
        related=[from_row(Finding, other) for other in related],
        incident_id=connection.scalar(placed),
        outcome=_outcome(ledger, connection, row.claim_id),
    )


def _outcome(ledger: Ledger, connection: Connection, claim_id: str) -> dict[str, Any] | None:
    if not (row := connection.execute(select(checks).where(checks.c.claim_id == claim_id)).first()):
        return None
    check = check_from(ledger, row)
    states = (
        {"expected": check.details.expected, "actual": check.details.actual}
        if check.details
        else {}
    )
    return {
        "status": check.status,
        "cause": check.cause,
        "deadline": check.deadline,
    } | ledger.masker.fields(states)


def incident(connection: Connection, incident_id: str) -> dict[str, Any]:
    if not (row := connection.execute(_INCIDENT.where(incidents.c.id == incident_id)).first()):
        raise HTTPException(404, "There is no such incident. It may have expired.")
    return row._asdict()


def open_incidents(connection: Connection) -> list[dict[str, Any]]:
    query = _INCIDENT.where(incidents.c.closed_at.is_(None)).order_by(
        incidents.c.severity, incidents.c.opened_at.desc()
    )
    return [row._asdict() for row in connection.execute(query.limit(100))]


def known_agents(connection: Connection) -> set[str]:
    return set(connection.scalars(select(claim_hours.c.agent).distinct()))


def claim_counts(connection: Connection, since: float, until: float) -> dict[str, Any]:
    hours, total = claim_hours.c, func.sum(claim_hours.c.claims)
    in_time = hours.hour >= since // 3600 * 3600
    by_time = (
        select(hours.hour, hours.verdict, total).where(in_time).group_by(hours.hour, hours.verdict)
    )
    groups = hours.agent, hours.action, hours.verdict
    by_action = select(*groups, total).where(in_time).group_by(*groups)
    return summarise_claims(
        connection.execute(by_time).all(), connection.execute(by_action).all(), since, until
    )


def summarise_claims(
    by_time: Iterable[Any], by_action: Iterable[Any], since: float, until: float
) -> dict[str, Any]:
    """Rows of (time, verdict, count) and of (agent, action, verdict, count)."""
    step = next(
        (s for s in (3600, 21_600, 86_400) if until - since <= 48 * s), (until - since) // 40
    )
    bars: dict[int, Counter[str]] = {
        at: Counter() for at in range(int(since // step), int(until // step) + 1)
    }
    for at, verdict, count in by_time:
        bars.get(int(at // step), Counter())[verdict] += int(count)
    groups: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for agent, action, verdict, count in by_action:
        groups[agent, action][verdict] += int(count)
    worst = sorted(groups, key=lambda key: (-groups[key]["unbacked"], -groups[key].total(), key))
    return {
        "totals": dict(sum(groups.values(), Counter())),
        "over_time": [{"at": at * step, "claims": dict(counts)} for at, counts in bars.items()],
        "by_action": [
            {"agent": key[0], "action": key[1], "claims": dict(groups[key])} for key in worst[:100]
        ],
    }
