"""The ledger's door: observations are masked, and kept at their highest revision."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection, Row, select

from turnwatch.ledger import metrics
from turnwatch.ledger.counters import Tally
from turnwatch.ledger.erasure import erase_conversations, without_erased
from turnwatch.ledger.identities import remember, storable, stored_id
from turnwatch.ledger.ledger import Ledger
from turnwatch.ledger.rows import TABLES, to_row
from turnwatch.ledger.statements import select_in, upsert
from turnwatch.ledger.tables.observations import claim_hours, customer_links
from turnwatch.model.observations import (
    Claim,
    Complaint,
    CustomerLink,
    Finding,
    Observed,
    Unchecked,
    Write,
    observation_id,
)


@dataclass
class Changes:
    """What was new or revised, as it is stored. A redelivery changes nothing."""

    claims: list[Claim] = field(default_factory=list)
    complaints: list[Complaint] = field(default_factory=list)
    writes: list[Write] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)  # withdrawn ones too
    originals: dict[str, Any] = field(default_factory=dict)  # the claims before masking, by id


def store(
    ledger: Ledger, connection: Connection, observations: Iterable[Observed], now: float
) -> Changes:
    """Write the observations, their counters and their rollup in the caller's transaction."""
    latest: dict[type[Observed], dict[str, Observed]] = defaultdict(dict)
    for observation in observations:
        of_type = latest[type(observation)]
        rival = of_type.get(observation.id)
        if rival is None or rival.revision < observation.revision:
            of_type[observation.id] = observation
    if (links := latest.pop(CustomerLink, None)) and not ledger.is_temporary:
        _link_customers(ledger, connection, links, now)
    changes, tally = Changes(), Tally()
    for model, by_id in latest.items():
        if ledger.is_temporary and model in (Write, Unchecked):
            continue
        table = TABLES[model]
        columns = [c for c in table.c if c.name not in ("body", "terms")]
        stored = {row.id: row for row in select_in(connection, select(*columns), table.c.id, by_id)}
        fresh = [
            o for o in by_id.values() if o.id not in stored or stored[o.id].revision < o.revision
        ]
        admitted: Sequence[Any] = _admit(ledger, connection, fresh, now)
        rows = [to_row(o, now, brief=ledger.is_temporary) for o in admitted]
        if model is Complaint:
            for row in rows:
                # From the conversation's own id, which the stored one may be a token of.
                place = by_id[row["id"]].conversation_id, row["message_index"]
                row["finding_id"] = observation_id(*place, "repeat_contact")
            changes.complaints += admitted
        elif model is Finding:
            changes.findings += admitted
        elif model is Claim:
            changes.claims += admitted
            changes.originals = by_id
        elif model is Write:
            changes.writes += admitted
        upsert(connection, table, rows)
        if not ledger.is_temporary:
            if model is Claim:
                _roll_up(connection, admitted, stored, now)
            for observation in admitted:
                _count(tally, observation, stored.get(observation.id))
    ledger.counters.save(connection, tally)
    return changes


def _link_customers(
    ledger: Ledger, connection: Connection, links: dict[str, Observed], now: float
) -> None:
    kept = _admit(ledger, connection, list(links.values()), now)
    rows = [
        {
            "digest": ledger.keys.digest(f"link:{link.id}"),
            "conversation_id": link.conversation_id,
            "customer_id": link.customer_id,
            "recorded_at": now,
        }
        for link in kept
    ]
    upsert(connection, customer_links, rows)
    # The erasure overtook these links, so it missed what their conversations held without a name.
    if missed := [links[id].conversation_id for id in links.keys() - {link.id for link in kept}]:
        erase_conversations(ledger, connection, {stored_id(ledger, c): c for c in missed}, now)


def _admit(
    ledger: Ledger, connection: Connection, observations: list[Observed], now: float
) -> Sequence[Observed]:
    if ledger.is_temporary:
        # Only findings ever leave a temporary ledger.
        return [ledger.masker.observation(o) if type(o) is Finding else o for o in observations]
    originals = {o.conversation_id for o in observations} | {o.customer_id for o in observations}
    ids = {original: stored_id(ledger, original) for original in originals}
    masked = [ledger.masker.observation(o) for o in observations]
    for observation in masked:
        fields = observation.__dict__
        for name in ("conversation_id", "customer_id"):
            fields[name] = ids[fields[name]]
        for name in ("agent", "tool"):
            if name in fields:
                fields[name] = storable(fields[name])
    kept = without_erased(ledger, connection, masked)
    in_use = {o.conversation_id for o in kept} | {o.customer_id for o in kept}
    remember(ledger, connection, {k: token for k, token in ids.items() if token in in_use}, now)
    return kept


def _roll_up(
    connection: Connection, claims: Sequence[Claim], stored: dict[str, Row[Any]], now: float
) -> None:
    def cell(claim: Claim | Row[Any]) -> tuple[int, str, str, str]:
        return int(claim.timestamp // 3600) * 3600, claim.agent, claim.action, claim.verdict

    cells = Counter(map(cell, claims))
    cells.subtract(cell(stored[claim.id]) for claim in claims if claim.id in stored)
    rows = [
        dict(zip(claim_hours.c.keys(), (*key, count, now), strict=True))
        for key, count in cells.items()
    ]
    upsert(connection, claim_hours, rows, add=["claims"])


def _count(tally: Tally, new: Observed, old: Row[Any] | None) -> None:
    if new.backfill or (old and old.backfill):
        return
    if isinstance(new, Finding):
        stood = old is not None and not old.withdrawn
        if old and stood and new.withdrawn:
            tally.add(metrics.FINDINGS_WITHDRAWN, old.agent, old.action, old.kind, old.severity)
        elif not stood and not new.withdrawn:
            tally.add(metrics.FINDINGS, new.agent, new.action, new.kind, new.severity)
            tally.add(metrics.FINDING_REASONS, new.agent, new.action, new.reason, new.tool)
    elif old:
        return
    elif isinstance(new, Claim):
        tally.add(metrics.CLAIMS, new.agent, new.action, new.verdict)
        if new.critical:
            tally.add(metrics.CRITICAL_CLAIMS, new.agent, new.action, str(new.read_back).lower())
    elif isinstance(new, Write):
        tally.add(metrics.RECEIPTS, new.agent, new.action, new.tool)
    elif isinstance(new, Complaint):
        tally.add(metrics.COMPLAINTS, new.agent)
    elif isinstance(new, Unchecked):
        tally.add(metrics.UNCHECKED_TEXTS, new.agent, new.reason)
