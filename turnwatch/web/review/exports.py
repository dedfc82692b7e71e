"""What leaves the review pages as a file."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from sqlalchemy import select

from turnwatch.alerting.page import iso_time
from turnwatch.ledger.identities import reveal
from turnwatch.ledger.ledger import Ledger
from turnwatch.ledger.tables.observations import findings
from turnwatch.ledger.tables.review import reviews
from turnwatch.model.observations import Line
from turnwatch.model.spreadsheets import csv_text
from turnwatch.web.review.queries import findings_of, reviewed

_CUSTOMER_COLUMNS = (
    "customer_id",
    "conversation_id",
    "time",
    "agent",
    "action",
    "reason",
    "finding_id",
    "review",
)


def affected_customers(ledger: Ledger, incident_id: str) -> str:
    """One line a finding, with the ids unmasked. Dismissed findings are left out."""
    shown = findings.c[
        "customer_id", "conversation_id", "timestamp", "agent", "action", "reason", "id"
    ]
    query = select(*shown, reviews.c.decision).outerjoin(
        reviews, reviews.c.finding_id == findings.c.id
    )
    query = query.where(findings.c.id.in_(findings_of(incident_id)), ~findings.c.withdrawn)
    with ledger.read() as connection:
        rows = [
            row
            for row in connection.execute(query.order_by(findings.c.timestamp))
            if row.decision != "dismissed"
        ]
        own = reveal(ledger, connection, {name for row in rows for name in row[:2]})
    return csv_text(
        _CUSTOMER_COLUMNS, ((own[r[0]], own[r[1]], iso_time(r[2]), *r[3:]) for r in rows)
    )


def labelled_cases(ledger: Ledger) -> Iterator[str]:
    """Events that `scan` reads, each with its reviewer's label. Their text is the masked trace."""
    last_id = ""
    while True:
        with ledger.read() as connection:
            entries = reviewed(connection, last_id, 200)
        if not entries:
            return
        for entry in entries:
            finding = entry.finding
            if entry.review and (messages := _chat_messages(finding.evidence.trace)):
                place = sum(index < finding.message_index for index in messages)
                label = {"kind": finding.kind, "message_index": place} | entry.review.model_dump()
                case = {
                    "id": finding.id,
                    "agent": finding.agent,
                    "messages": list(messages.values()),
                    "label": label,
                }
                yield json.dumps(case) + "\n"
        last_id = entries[-1].finding.id


def _chat_messages(trace: list[Line]) -> dict[float, dict[str, Any]]:
    messages: dict[float, dict[str, Any]] = {}
    for number, line in enumerate(trace):
        if line.kind == "result":
            # One message of another format may hold several results.
            result = {
                "role": "tool",
                "tool_call_id": line.call_id,
                "name": line.tool,
                "content": line.text,
            }
            messages[line.index + number / 1000] = result
            continue
        message = messages.setdefault(
            line.index, {"role": "user" if line.kind == "user" else "assistant", "content": None}
        )
        if line.kind == "call":
            function = {"name": line.tool, "arguments": line.text}
            message.setdefault("tool_calls", []).append(
                {"id": line.call_id, "type": "function", "function": function}
            )
        else:
            message["content"] = line.text
    return messages
