"""`POST /v1/events`."""

from __future__ import annotations

from functools import partial

from fastapi import APIRouter, Depends, Request, Response

from turnwatch.pipeline.intake import Record
from turnwatch.web.access import may_send
from turnwatch.web.batches import RESPONSES, Acknowledgement, acknowledge, read_batch, request_body
from turnwatch.web.submission import Body, Serving, make_durable, parse

router = APIRouter(dependencies=[Depends(may_send)], tags=["ingest"])


@router.post(
    "/v1/events",
    response_model=Acknowledgement,
    responses=RESPONSES,
    openapi_extra=request_body("Event"),
)
async def send_events(request: Request, body: Body, service: Serving) -> Response:
    """One event, an array of them, or JSON Lines. The answer comes once they are durable."""

    def read(payload: bytes, arrival: float) -> Record:
        return Record(payload, request.app.state.reader.read(payload, arrival=arrival))

    limit = service.settings.max_event_bytes
    records, places, errors = await parse(partial(read_batch, read, limit, "an event"), body)
    refused = dict(reversed(await make_durable(service, records)))
    errors += [(*places[position], cause) for position, cause in refused.items()]
    return acknowledge(service, len(records) - len(refused), errors)
