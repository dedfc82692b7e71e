"""A body of one record, an array or JSON Lines, and the answer that says what became of each."""

from __future__ import annotations

import io
import re
import time
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from fastapi import HTTPException, Response
from pydantic import BaseModel, Field

from turnwatch.formats.splitting import Piece, Splitter, split_values
from turnwatch.model.errors import InvalidInput
from turnwatch.pipeline.service import Service

T = TypeVar("T")
Place = tuple[int, int]  # a record's number and line
Errors = list[tuple[int, int, str]]

MAX_RECORDS = 100_000
_ERRORS_LISTED = 100
_OBJECTS_TOUCH = re.compile(rb"\}\s*\{")


class RecordError(BaseModel):
    record: int = Field(description="Its number in the body, from 1.")
    line: int
    error: str


class Acknowledgement(BaseModel):
    accepted: int = Field(description="Records that are now durable.")
    rejected: int = Field(description="Records that sending again would not help.")
    errors: list[RecordError] = Field(description=f"The first {_ERRORS_LISTED} rejections.")


RESPONSES: dict[int | str, dict[str, Any]] = {
    207: {"model": Acknowledgement, "description": "Some records were rejected."},
    400: {"model": Acknowledgement, "description": "Every record was rejected."},
    413: {"description": "The body is too large."},
    503: {"description": "Send the request again after `Retry-After` seconds."},
}


def request_body(model: str) -> dict[str, Any]:
    one = {"$ref": f"#/components/schemas/{model}"}
    content = {
        "application/json": {"schema": {"oneOf": [one, {"type": "array", "items": one}]}},
        "application/x-ndjson": {"schema": one},
    }
    return {"requestBody": {"required": True, "content": content}}


def read_batch(
    read: Callable[[bytes, float], T], limit: int, what: str, body: bytes
) -> tuple[list[T], list[Place], Errors]:
    if not body.strip():
        return [], [], [(1, 1, f"the body is empty; expected {what}, an array or JSON Lines")]
    records, places, errors, arrival = [], [], [], time.time()
    for number, piece in enumerate(_split(body, limit), 1):
        if number > MAX_RECORDS:
            raise HTTPException(413, f"the body holds more than {MAX_RECORDS:,} records")
        try:
            if piece.fault:
                raise InvalidInput(piece.fault)
            # Records with no time of their own still follow one another.
            records.append(read(piece.payload, arrival + number * 1e-6))
            places.append((number, piece.line))
        except InvalidInput as error:
            errors.append((number, piece.line, str(error)))
    return records, places, errors


def acknowledge(service: Service, accepted: int, errors: Errors) -> Response:
    service.health.accepted.inc(accepted)
    service.health.rejected.inc(len(errors))
    listed = [
        RecordError(record=n, line=at, error=e) for n, at, e in sorted(errors)[:_ERRORS_LISTED]
    ]
    answer = Acknowledgement(accepted=accepted, rejected=len(errors), errors=listed)
    status = 200 if not errors else 207 if accepted else 400
    return Response(answer.model_dump_json(), status, media_type="application/json")


def _split(body: bytes, limit: int) -> Iterable[Piece]:
    # `curl -d @file` takes the line breaks out of JSON Lines.
    if body.startswith(b"{") and b"\n" not in body.rstrip() and _OBJECTS_TOUCH.search(body):
        return split_values(body, io.BytesIO(), limit)
    return Splitter(io.BytesIO(body), limit)
