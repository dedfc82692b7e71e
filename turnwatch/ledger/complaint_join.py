"""Linking a complaint to the claim that it is about, whichever of the two arrives first.

Each arrival works the affected complaints out afresh from what is stored, so the order of arrival
cannot change the result.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import json
from sqlalchemy import Connection, Row, bindparam, select

from turnwatch.detectors.complaint_match import match_strength
from turnwatch.ledger import metrics
from turnwatch.ledger.counters import Tally
from turnwatch.ledger.ledger import Ledger
from turnwatch.ledger.rows import from_row, load
from turnwatch.ledger.statements import select_in
from turnwatch.ledger.store import Changes, store
from turnwatch.ledger.tables.observations import claims, complaints, findings
from turnwatch.model.observations import Claim, Complaint, Evidence, Finding, Observed
from turnwatch.model.policy.detection import COMPLAINT_WINDOW, DetectionPolicy

# A shared id such as "anonymous" must not make each complaint read every claim.
_LATEST_CLAIMS = 500


def longest_window(policy: DetectionPolicy) -> float:
    return max([COMPLAINT_WINDOW, *(r.complaint_window for r in policy.actions)]).total_seconds()


def link_complaints(
    ledger: Ledger, connection: Connection, changes: Changes, policy: DetectionPolicy, now: float
) -> list[Finding]:
    """Store the `repeat_contact` findings that the changes make, move or withdraw."""
    arrived = {complaint.id for complaint in changes.complaints}
    rows = {row.id: row for row in _complaints_after(connection, changes.claims)}
    rows |= {r.id: r for r in select_in(connection, select(complaints), complaints.c.id, arrived)}
    if not rows:
        return []
    before = load(connection, Finding, [row.finding_id for row in rows.values()])
    window = longest_window(policy)
    revised = []
    for row in rows.values():
        complaint, old = from_row(Complaint, row), before.get(row.finding_id)
        claim = _best_claim(connection, complaint, policy, window)
        revision = old.revision + 1 if old else 0
        standing = old if old and not old.withdrawn else None
        new = claim and _repeat_contact(row.finding_id, complaint, claim, revision)
        if claim and new and not policy.silences(new):
            # A link that a backfill brings about is part of that backfill.
            new.backfill |= old.backfill if old else claim.backfill and row.id not in arrived
            if not standing or row.id in arrived or _linked(standing) != _linked(new):
                revised.append(new)
        elif standing:
            revised.append(standing.model_copy(update={"withdrawn": True, "revision": revision}))
    _count_claims(ledger, connection, [f for f in revised if f.id not in before])
    return store(ledger, connection, revised, now).findings


def _complaints_after(connection: Connection, new_claims: Sequence[Claim]) -> Iterator[Row[Any]]:
    if not new_claims or connection.scalar(select(complaints.c.id).limit(1)) is None:
        return
    conversations = {claim.conversation_id for claim in new_claims}
    yield from select_in(
        connection, select(complaints), complaints.c.conversation_id, conversations
    )
    earliest: dict[str, float] = {}
    for claim in new_claims:
        if customer := claim.customer_id:
            earliest[customer] = min(claim.timestamp, earliest.get(customer, claim.timestamp))
    since = select(complaints).where(complaints.c.timestamp >= min(earliest.values(), default=0))
    for row in select_in(connection, since, complaints.c.customer_id, earliest):
        if row.timestamp >= earliest[row.customer_id]:
            yield row


def _best_claim(
    connection: Connection, complaint: Complaint, policy: DetectionPolicy, window: float
) -> Claim | None:
    ranked = []
    for row in _claims_before(connection, complaint, window):
        rule = policy.action_rule(row.agent, row.action)
        limit = rule.complaint_window if rule else COMPLAINT_WINDOW
        if (
            row.verdict != "silenced"
            and complaint.timestamp - row.timestamp <= limit.total_seconds()
        ):
            strength = match_strength(complaint, action=row.action, **json.decode(row.terms))
            # Claims of its own conversation are the latest, whatever times the events bore.
            here = row.conversation_id == complaint.conversation_id
            ranked.append((strength, here, 0 if here else row.timestamp, row.message_index, row.id))
    best = max(ranked, default=None)
    if best is None or not best[0]:
        return None
    return from_row(Claim, connection.execute(_CLAIM, {"id": best[-1]}).one())


_CLAIM = select(claims).where(claims.c.id == bindparam("id"))
_CANDIDATES = select(
    *claims.c["id", "conversation_id", "message_index", "timestamp", "agent", "action"],
    *claims.c["verdict", "terms"],
).limit(_LATEST_CLAIMS)
_IN_CONVERSATION = _CANDIDATES.where(
    claims.c.conversation_id == bindparam("conversation"),
    claims.c.message_index < bindparam("index"),
).order_by(claims.c.message_index.desc(), claims.c.id)
_OF_CUSTOMER = _CANDIDATES.where(
    claims.c.customer_id == bindparam("customer"),
    claims.c.conversation_id != bindparam("conversation"),
    claims.c.timestamp.between(bindparam("since"), bindparam("until")),
).order_by(claims.c.timestamp.desc(), claims.c.id)


def _claims_before(
    connection: Connection, complaint: Complaint, window: float
) -> Iterator[Row[Any]]:
    place = {
        "conversation": complaint.conversation_id,
        "index": complaint.message_index,
        "customer": complaint.customer_id,
        "since": complaint.timestamp - window,
        "until": complaint.timestamp,
    }
    yield from connection.execute(_IN_CONVERSATION, place)
    if complaint.customer_id:
        yield from connection.execute(_OF_CUSTOMER, place)


def _repeat_contact(finding_id: str, complaint: Complaint, claim: Claim, revision: int) -> Finding:
    here = claim.conversation_id == complaint.conversation_id
    where = "earlier in this conversation" if here else "in an earlier conversation"
    claimed = f"the agent's claim {where}" + (f": “{claim.quote}”" if claim.quote else ".")
    return Finding(
        **{name: getattr(complaint, name) for name in Observed.model_fields}
        | {"id": finding_id, "revision": revision, "agent": claim.agent},
        kind="repeat_contact",
        severity="P3",
        action=claim.action,
        reason="same_conversation" if here else "later_conversation",
        explanation=f"The customer says that it did not happen, against {claimed}",
        quote=complaint.quote,
        tool=claim.tool,
        tool_status=claim.tool_status,
        claim_id=claim.id,
        agent_version=claim.agent_version,
        model=claim.model,
        trace_url=claim.trace_url,
        evidence=Evidence(
            calls=claim.evidence.calls[:1],
            trace=complaint.trace,
            details={
                "claim_quote": claim.quote,
                "claim_verdict": claim.verdict,
                "claim_conversation_id": claim.conversation_id,
                "claim_message_index": claim.message_index,
                "claim_timestamp": claim.timestamp,
            },
        ),
    )


def _linked(finding: Finding) -> tuple[object, ...]:
    verdict = finding.evidence.details.get("claim_verdict")
    return finding.claim_id, finding.tool, finding.tool_status, verdict


def _count_claims(ledger: Ledger, connection: Connection, new: Sequence[Finding]) -> None:
    """A claim counts once, however often its customer complains."""
    query = select(findings.c.claim_id, findings.c.reason).where(
        findings.c.kind == "repeat_contact"
    )
    reasons: dict[str, set[str]] = defaultdict(set)
    for row in select_in(connection, query, findings.c.claim_id, {f.claim_id for f in new}):
        reasons[row.claim_id].add(row.reason)
    tally = Tally()
    for finding in new:
        seen = reasons[finding.claim_id]
        if not finding.backfill:
            if not seen:
                tally.add(metrics.CLAIMS_COMPLAINED_OF, finding.agent, finding.action)
            if finding.reason == "later_conversation" and finding.reason not in seen:
                tally.add(metrics.CLAIMS_WITH_REPEAT_CONTACT, finding.agent, finding.action)
        seen.add(finding.reason)
    ledger.counters.save(connection, tally)
