"""The review API. The pages call the same functions."""

from __future__ import annotations

import time
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Path, Query, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field, StringConstraints, WithJsonSchema

from turnwatch.alerting import holds, mutes
from turnwatch.ledger.erasure import Erased, erase_customer
from turnwatch.ledger.reviews import precision_by_severity, save_review
from turnwatch.model.actions import ACTIONS
from turnwatch.model.configuration import Duration
from turnwatch.model.errors import UserError, did_you_mean
from turnwatch.pipeline.nightly import latest_reports
from turnwatch.web.access import may_review
from turnwatch.web.review import exports, queries
from turnwatch.web.review.remedies import remedies
from turnwatch.web.submission import Serving

router = APIRouter(prefix="/v1", dependencies=[Depends(may_review)], tags=["review"])

Id = Annotated[str, Path(pattern=r"^[\w-]{1,64}$")]
Days = Annotated[int, Query(ge=1, le=90)]
_Text = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=2000, pattern=r"^[^\x00]*$")
]
_Name = Annotated[_Text, Field(min_length=1, max_length=256)]
_Length = Annotated[Duration, WithJsonSchema({"type": "string", "examples": ["2h"]})]


class Signed(BaseModel):
    by: _Name = Field(description="The reviewer's name.")
    note: _Text = ""


class NewReview(Signed):
    decision: queries.Decision


class NewMute(BaseModel):
    by: _Name
    reason: _Text
    duration: _Length
    agent: _Text = Field("", description="A glob, as are `action` and `tool`.")
    action: _Text = ""
    tool: _Text = ""


class Held(BaseModel):
    agent: _Name
    action: _Name


class NewHold(Held, Signed):
    duration: _Length


class Customer(BaseModel):
    customer_id: _Name


@router.get("/overview")
def overview(service: Serving, days: Days = 1) -> dict[str, Any]:
    """Claims by verdict, the open incidents, the mutes and holds, and the nightly reports."""
    now = time.time()
    with service.ledger.read() as connection:
        return queries.claim_counts(connection, now - days * 86_400, now) | {
            "incidents": queries.open_incidents(connection),
            "reviewed": precision_by_severity(connection),
            "mutes": [mute._asdict() for mute in mutes.active_mutes(connection, now)],
            "holds": [hold._asdict() for hold in holds.active_holds(connection, now)],
            "nightly": latest_reports(connection),
        }


@router.get("/findings")
def list_findings(service: Serving, filters: Annotated[queries.Filters, Query()]) -> queries.Queue:
    """The newest first."""
    with service.ledger.read() as connection:
        return queries.queue(service.ledger, connection, filters)


@router.get("/findings/{finding_id}")
def get_finding(service: Serving, finding_id: Id) -> queries.Dossier:
    with service.ledger.read() as connection:
        return queries.dossier(service.ledger, connection, finding_id)


@router.post("/findings/{finding_id}/review")
def review_finding(service: Serving, finding_id: Id, review: NewReview) -> dict[str, Any]:
    """Confirming sends the `finding.confirmed` webhook. A dismissal returns policy lines."""
    now, note = time.time(), service.ledger.masker.text(review.note)
    with service.ledger.begin() as connection:
        found = queries.dossier(service.ledger, connection, finding_id)
        save_review(connection, found.finding, review.decision, review.by, note, now)
        was_confirmed = found.review is not None and found.review.decision == "confirmed"
        if review.decision == "confirmed" and not was_confirmed:
            service.pager.confirm(connection, finding_id, now, by=review.by, note=note)
    return {"remedies": remedies(found.finding) if review.decision == "dismissed" else []}


@router.get("/reviews.jsonl", response_class=StreamingResponse)
def export_reviews(service: Serving) -> Response:
    """Each reviewed finding as a labelled case."""
    cases = exports.labelled_cases(service.ledger)
    return StreamingResponse(
        cases, media_type="application/x-ndjson", headers=_saved_as("reviews.jsonl")
    )


@router.get("/incidents/{incident_id}")
def get_incident(service: Serving, incident_id: Id) -> dict[str, Any]:
    with service.ledger.read() as connection:
        return queries.incident(connection, incident_id)


@router.post("/incidents/{incident_id}/close")
def close_incident(service: Serving, incident_id: Id, closing: Signed) -> dict[str, Any]:
    """Resolve it in PagerDuty, and say so in its Slack thread."""
    note = service.ledger.masker.text(closing.note)
    with service.ledger.begin() as connection:
        queries.incident(connection, incident_id)
        service.pager.close_incident(connection, incident_id, time.time(), by=closing.by, note=note)
        return queries.incident(connection, incident_id)


@router.get("/incidents/{incident_id}/customers.csv", response_class=Response)
def export_customers(service: Serving, incident_id: Id) -> Response:
    get_incident(service, incident_id)
    table = exports.affected_customers(service.ledger, incident_id)
    return Response(table, media_type="text/csv", headers=_saved_as("customers.csv"))


@router.post("/mutes")
def add_mute(service: Serving, mute: NewMute) -> dict[str, Any]:
    with service.ledger.begin() as connection:
        details = mute.model_dump(exclude={"duration"})
        return mutes.add_mute(connection, time.time(), mute.duration, **details)._asdict()


@router.delete("/mutes/{mute_id}", status_code=204)
def lift_mute(service: Serving, mute_id: Id) -> None:
    with service.ledger.begin() as connection:
        mutes.lift_mute(connection, mute_id, time.time())


@router.post("/holds")
def place_hold(service: Serving, hold: NewHold) -> dict[str, Any]:
    """Until it ends, `/v1/check` allows no claim of this action unless its outcome is verified."""
    with service.ledger.begin() as connection:
        if hold.action not in service.policy.current.known_actions:
            raise UserError(f"unknown action {hold.action!r}{did_you_mean(hold.action, ACTIONS)}")
        if hold.agent not in (agents := queries.known_agents(connection)):
            raise UserError(f"no claim is from {hold.agent!r}{did_you_mean(hold.agent, agents)}")
        placed = holds.place_hold(
            connection,
            time.time(),
            hold.duration,
            hold.agent,
            hold.action,
            reason=hold.note,
            by=hold.by,
        )
    return placed._asdict()


@router.delete("/holds", status_code=204)
def lift_hold(service: Serving, held: Annotated[Held, Query()]) -> None:
    with service.ledger.begin() as connection:
        holds.lift_hold(connection, held.agent, held.action)


@router.post("/erasures")
def erase(service: Serving, customer: Customer) -> Erased:
    """Erase one customer for good."""
    return erase_customer(service.ledger, customer.customer_id, time.time())


def _saved_as(name: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="{name}"'}
