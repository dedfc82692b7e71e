"""`POST /v1/check`."""

from __future__ import annotations

import time

from fastapi import APIRouter, Depends, Request

from turnwatch.alerting.holds import active_holds
from turnwatch.engine.gate import CheckResult, check_segment, only_segment
from turnwatch.model.observations import Claim
from turnwatch.model.policy import Policy
from turnwatch.pipeline.service import Service
from turnwatch.verification.checks import load_outcomes, new_check, rule_for
from turnwatch.verification.decision import decide
from turnwatch.web.access import may_send
from turnwatch.web.submission import Body, Serving

router = APIRouter(dependencies=[Depends(may_send)], tags=["gate"])

_EVENT = {"content": {"application/json": {"schema": {"$ref": "#/components/schemas/Event"}}}}


@router.post("/v1/check", openapi_extra={"requestBody": {"required": True, **_EVENT}})
def check_draft(request: Request, body: Body, service: Serving) -> CheckResult:
    """Judge the event's last message, a draft, with the holds in force. Nothing is recorded."""
    now, policy = time.time(), service.policy.current
    segment = only_segment(request.app.state.reader.read(body, arrival=now, fallback_id="draft"))
    with service.ledger.read() as connection:
        held = {
            hold.action for hold in active_holds(connection, now) if hold.agent == segment.agent
        }
    return check_segment(
        segment,
        policy,
        lambda claim: claim.action in held and not _is_verified(service, claim, policy, now),
    )


def _is_verified(service: Service, claim: Claim, policy: Policy, now: float) -> bool:
    check = new_check(service.ledger, claim, claim, policy, now)
    if check is None or check.details is None:
        return False
    with service.ledger.read() as connection:
        pushed = load_outcomes(service.ledger, connection, [check.entity_key])[check.entity_key]
    _, reading = service.verifiers.read([check], policy).get(check.id, ("", None))
    rule = rule_for(policy, claim.agent, claim.action)
    decision = decide(check, check.details, rule, pushed, reading, now, 0)
    return decision is not None and decision.status == "verified"
