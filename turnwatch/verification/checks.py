"""A claim that awaits the system of record, and how it and pushed outcomes are stored."""

from __future__ import annotations

import re
from base64 import b64decode, b64encode
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, Literal

from msgspec import Struct, json
from sqlalchemy import Connection, Row, select

from turnwatch.ledger.ledger import Ledger
from turnwatch.ledger.statements import select_in, upsert
from turnwatch.ledger.tables.verification import checks, outcomes
from turnwatch.model.observations import Claim, observation_id
from turnwatch.model.outcomes import Outcome
from turnwatch.model.policy import Policy
from turnwatch.model.policy.verification import EndStateRule

Status = Literal["pending", "verified", "mismatched", "unverifiable"]

_ID_KEY = re.compile(r"(?i)(?!customer|user|account|payment_?method).*(?:id|number|ref|reference)")
_DEFAULT_RULE = EndStateRule()


class Details(Struct):
    """What may be personal, and so is stored encrypted."""

    values: dict[str, str]  # of the call, with `entity`, `customer_id` and `conversation_id`
    expected: dict[str, Any]
    actual: dict[str, Any] | None = None
    version: int = 1


class Check(Struct):
    id: str
    claim_id: str
    conversation_id: str
    agent: str
    action: str
    tool: str
    entity_key: str
    has_receipt: bool
    timestamp: float
    deadline: float
    mismatch_id: str
    duplicate_id: str
    recorded_at: float
    details: Details | None  # none once its text has expired
    status: Status = "pending"
    cause: str = ""
    attempts: int = 0
    next_at: float | None = None
    settled_at: float | None = None


_COLUMNS = [name for name in Check.__struct_fields__ if name != "details"]


def rule_for(policy: Policy, agent: str, action: str) -> EndStateRule:
    return policy.action_rule(agent, action) or _DEFAULT_RULE


def entity_key(ledger: Ledger, action: str, entity: str) -> str:
    return ledger.keys.digest(f"entity:{action}:{entity.strip().lstrip('#').lower()}")


def new_check(
    ledger: Ledger, stored: Claim, claim: Claim, policy: Policy, now: float
) -> Check | None:
    """`claim` is the same claim before masking. One without a receipt has paged already."""
    rule = rule_for(policy, claim.agent, claim.action)
    expected = claim.expected_state or rule.expected_state
    if not expected or claim.verdict in ("unbacked", "silenced") or claim.backfill:
        return None
    entity = _entity_of(claim, rule)
    given = {
        "entity": entity,
        "customer_id": claim.customer_id,
        "conversation_id": claim.conversation_id,
    }
    place = claim.conversation_id, claim.message_index
    calls = claim.evidence.calls
    is_own_call = calls and claim.reason not in ("lookup_only", "other_action")
    return Check(
        id=f"{calls[0].id if is_own_call else claim.id}-{claim.action}",
        claim_id=claim.id,
        conversation_id=stored.conversation_id,
        agent=stored.agent,
        action=claim.action,
        tool=stored.tool,
        entity_key=entity_key(ledger, claim.action, entity) if entity else "",
        has_receipt=claim.verdict == "backed",
        timestamp=claim.timestamp,
        deadline=claim.timestamp + rule.window.total_seconds(),
        mismatch_id=observation_id(*place, "state_mismatch", claim.ordinal),
        duplicate_id=observation_id(*place, "duplicate_write", claim.ordinal),
        recorded_at=now,
        details=Details(
            claim.values | {name: value for name, value in given.items() if value}, expected
        ),
    )


def _entity_of(claim: Claim, rule: EndStateRule) -> str:
    values = claim.values
    if rule.entity:
        return next((values[name] for name in rule.entity if values.get(name)), "")
    ids = [value for key, value in values.items() if value and _ID_KEY.fullmatch(key)]
    spoken = [value for value in ids if value.lstrip("#").lower() in claim.quote.lower()]
    return next(iter(spoken or ids), "")


def save_checks(ledger: Ledger, connection: Connection, changed: Iterable[Check]) -> None:
    rows = [
        {name: getattr(check, name) for name in _COLUMNS}
        | {"body": check.details and _seal(ledger, json.encode(check.details), check.id)}
        for check in changed
    ]
    upsert(connection, checks, rows)


def check_from(ledger: Ledger, row: Row[Any]) -> Check:
    details = json.decode(_unseal(ledger, row.body, row.id), type=Details) if row.body else None
    return Check(**{name: getattr(row, name) for name in _COLUMNS}, details=details)


def load_checks(
    ledger: Ledger, connection: Connection, by: str, values: Iterable[str]
) -> list[Check]:
    rows = select_in(connection, select(checks), checks.c[by], values)
    return [check_from(ledger, row) for row in rows]


def save_outcomes(
    ledger: Ledger, connection: Connection, pushed: Sequence[Outcome], now: float
) -> list[dict[str, Any]]:
    """Return the rows of those that are new."""
    rows = {}
    for outcome in pushed:
        body = outcome.model_dump_json()
        row_id = ledger.keys.digest(f"outcome:{body}")
        rows[row_id] = {
            "id": row_id,
            "entity_key": entity_key(ledger, outcome.action, outcome.entity),
            "action": outcome.action.replace("\0", ""),
            "timestamp": outcome.timestamp,
            "recorded_at": now,
            "body": _seal(ledger, body.encode(), row_id),
        }
    for known in select_in(connection, select(outcomes.c.id), outcomes.c.id, list(rows)):
        del rows[known.id]
    upsert(connection, outcomes, list(rows.values()))
    return list(rows.values())


def load_outcomes(
    ledger: Ledger, connection: Connection, keys: Iterable[str]
) -> dict[str, list[Outcome]]:
    """Each entity's outcomes, the latest first."""
    found: dict[str, list[Outcome]] = defaultdict(list)
    query = select(outcomes).where(outcomes.c.body.is_not(None))
    query = query.order_by(outcomes.c.timestamp.desc(), outcomes.c.id)
    for row in select_in(connection, query, outcomes.c.entity_key, set(keys)):
        found[row.entity_key].append(Outcome.model_validate_json(_unseal(ledger, row.body, row.id)))
    return found


def _seal(ledger: Ledger, plain: bytes, row_id: str) -> str:
    return b64encode(ledger.keys.seal(plain, row_id)).decode()


def _unseal(ledger: Ledger, body: str, row_id: str) -> bytes:
    return ledger.keys.unseal(b64decode(body), row_id)
