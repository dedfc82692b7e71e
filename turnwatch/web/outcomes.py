"""`POST /v1/outcomes`."""

from __future__ import annotations

import json
import time

from fastapi import APIRouter, Depends, Response
from fastapi.responses import JSONResponse
from pydantic import Field
from starlette.concurrency import run_in_threadpool

from turnwatch.model.outcomes import MAX_OUTCOME_BYTES, read_outcome
from turnwatch.pipeline.service import Service
from turnwatch.verification.unknown_actions import describe_unknown_actions
from turnwatch.web.access import may_send
from turnwatch.web.batches import RESPONSES, Acknowledgement, acknowledge, read_batch, request_body
from turnwatch.web.submission import Body, Serving

router = APIRouter(dependencies=[Depends(may_send)], tags=["ingest"])

_RECORDED_AT_ONCE = 1000


class OutcomeAcknowledgement(Acknowledgement):
    warnings: list[str] = Field([], description="About outcomes that were kept but match nothing.")


@router.post(
    "/v1/outcomes",
    response_model=OutcomeAcknowledgement,
    responses=RESPONSES,
    openapi_extra=request_body("Outcome"),
)
async def send_outcomes(body: Body, service: Serving) -> Response:
    """One outcome, an array of them, or JSON Lines. The answer comes once they are durable."""
    return await run_in_threadpool(_record, service, body)


def _record(service: Service, body: bytes) -> Response:
    pushed, _, errors = read_batch(read_outcome, MAX_OUTCOME_BYTES, "an outcome", body)
    for start in range(0, len(pushed), _RECORDED_AT_ONCE):
        service.recorder.record_outcomes(pushed[start : start + _RECORDED_AT_ONCE], time.time())
    answer = acknowledge(service, len(pushed), errors)
    warnings = describe_unknown_actions(pushed, service.policy.current)
    return JSONResponse(json.loads(bytes(answer.body)) | {"warnings": warnings}, answer.status_code)
