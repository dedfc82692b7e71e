"""`POST /v1/events`."""

from __future__ import annotations

import io
import re
import time
from collections.abc import Iterable
from functools import partial

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from pydantic import BaseModel, Field

from turnwatch.formats.records import RecordReader
from turnwatch.formats.splitting import Piece, Splitter, split_values
from turnwatch.model.errors import InvalidInput
from turnwatch.pipeline.intake import Record
from turnwatch.web.access import may_send
from turnwatch.web.submission import Body, Serving, make_durable, parse

router = APIRouter(dependencies=[Depends(may_send)], tags=["ingest"])

MAX_RECORDS = 100_000
_ERRORS_LISTED = 100
_OBJECTS_TOUCH = re.compile(rb"\}\s*\{")
_EVENT = {"$ref": "#/components/schemas/Event"}
_REQUEST_BODY = {
    "required": True,
    "content": {
        "application/json": {"schema": {"oneOf": [_EVENT, {"type": "array", "items": _EVENT}]}},
        "application/x-ndjson": {"schema": _EVENT},
    },
}


class RecordError(BaseModel):
    record: int = Field(description="Its number in the body, from 1.")
    line: int
    error: str


class Acknowledgement(BaseModel):
    accepted: int = Field(description="Records that are now durable.")
    rejected: int = Field(description="Records that sending again would not help.")
    errors: list[RecordError] = Field(description=f"The first {_ERRORS_LISTED} rejections.")


@router.post(
    "/v1/events",
    response_model=Acknowledgement,
    responses={
        207: {"model": Acknowledgement, "description": "Some records were rejected."},
        400: {"model": Acknowledgement, "description": "Every record was rejected."},
        413: {"description": "The body is too large."},
        503: {"description": "Send the request again after `Retry-After` seconds."},
    },
    openapi_extra={"requestBody": _REQUEST_BODY},
)
async def send_events(request: Request, body: Body, service: Serving) -> Response:
    """One event, an array of them, or JSON Lines. The answer comes once they are durable."""
    read = partial(_read, request.app.state.reader, service.settings.max_event_bytes)
    records, places, errors = await parse(read, body)
    refused = dict(reversed(await make_durable(service, records)))
    errors += [(*places[position], cause) for position, cause in refused.items()]
    accepted = len(records) - len(refused)
    service.health.accepted.inc(accepted)
    service.health.rejected.inc(len(errors))
    listed = [
        RecordError(record=n, line=at, error=e) for n, at, e in sorted(errors)[:_ERRORS_LISTED]
    ]
    answer = Acknowledgement(accepted=accepted, rejected=len(errors), errors=listed)
    status = 200 if not errors else 207 if accepted else 400
    return Response(answer.model_dump_json(), status, media_type="application/json")


def _read(
    reader: RecordReader, limit: int, body: bytes
) -> tuple[list[Record], list[tuple[int, int]], list[tuple[int, int, str]]]:
    if not body.strip():
        return [], [], [(1, 1, "the body is empty; expected an event, an array or JSON Lines")]
    records, places, errors, arrival = [], [], [], time.time()
    for number, piece in enumerate(_split(body, limit), 1):
        if number > MAX_RECORDS:
            raise HTTPException(413, f"the body holds more than {MAX_RECORDS:,} records")
        try:
            if piece.fault:
                raise InvalidInput(piece.fault)
            # Records with no time of their own still follow one another.
            items = reader.read(piece.payload, arrival=arrival + number * 1e-6)
        except InvalidInput as error:
            errors.append((number, piece.line, str(error)))
        else:
            records.append(Record(piece.payload, items))
            places.append((number, piece.line))
    return records, places, errors


def _split(body: bytes, limit: int) -> Iterable[Piece]:
    # `curl -d @file` takes the line breaks out of JSON Lines.
    if body.startswith(b"{") and b"\n" not in body.rstrip() and _OBJECTS_TOUCH.search(body):
        return split_values(body, io.BytesIO(), limit)
    return Splitter(io.BytesIO(body), limit)
