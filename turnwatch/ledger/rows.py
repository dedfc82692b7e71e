"""Observations as rows, and rows as observations."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import json
from sqlalchemy import Connection, Row, Table, select

from turnwatch.ledger.statements import select_in
from turnwatch.ledger.tables.observations import claims, complaints, findings, unchecked, writes
from turnwatch.model.masking import ObservedT
from turnwatch.model.observations import Claim, Complaint, Finding, Observed, Unchecked, Write

TABLES: dict[type[Observed], Table] = {
    Claim: claims,
    Finding: findings,
    Complaint: complaints,
    Write: writes,
    Unchecked: unchecked,
}
_TERMS: dict[type[Observed], tuple[str, ...]] = {
    Claim: ("topics", "entities"),
    Complaint: ("actions", "topics", "entities", "cites_promise"),
}
_COLUMNS = {
    model: [name for name in table.c.keys() if name in model.model_fields]  # noqa: SIM118
    for model, table in TABLES.items()
}
_WITHOUT_TEXT = {"quote": "", "explanation": "", "evidence": {}}


def to_row(observation: Observed, now: float, *, brief: bool = False) -> dict[str, Any]:
    """A brief row of a claim keeps only the text that a complaint's finding would show."""
    model, fields = type(observation), observation.__dict__
    row = {name: fields[name] for name in _COLUMNS[model]}
    row["recorded_at"] = now
    if model in _TERMS:
        row["terms"] = json.encode({name: fields[name] for name in _TERMS[model]}).decode()
    if brief and model is Claim:
        shown = {**fields, "evidence": {"calls": fields["evidence"].calls[:1]}}
        row["body"] = json.encode(shown).decode()
    elif "quote" in fields:
        row["body"] = observation.model_dump_json()
    return row


def from_row(model: type[ObservedT], row: Row[Any]) -> ObservedT:
    """Once its text has expired, the observation has an empty quote, explanation and evidence."""
    columns = row._asdict()
    if body := columns.get("body"):
        return model.model_validate_json(body)
    return model.model_validate(_WITHOUT_TEXT | columns | json.decode(columns.get("terms", "{}")))


def load(
    connection: Connection, model: type[ObservedT], ids: Iterable[str]
) -> dict[str, ObservedT]:
    table = TABLES[model]
    rows = select_in(connection, select(table), table.c.id, ids)
    return {row.id: from_row(model, row) for row in rows}


def standing_findings(connection: Connection) -> Iterator[Finding]:
    """Stream the findings that are not withdrawn, by event time and place."""
    order = findings.c["timestamp", "conversation_id", "message_index", "id"]
    query = select(findings).where(~findings.c.withdrawn).order_by(*order)
    for row in connection.execute(query.execution_options(yield_per=500)):
        yield from_row(Finding, row)
