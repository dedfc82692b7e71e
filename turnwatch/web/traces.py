"""`POST /v1/traces`: OTLP over HTTP."""

from __future__ import annotations

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.responses import JSONResponse
from google.protobuf.json_format import MessageToDict  # type: ignore[import-untyped]
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTracePartialSuccess,
    ExportTraceServiceResponse,
)

from turnwatch.formats.payloads import decode_json, too_large
from turnwatch.formats.spans import read_otlp, read_spans
from turnwatch.model.errors import InvalidInput
from turnwatch.model.spans import Span
from turnwatch.pipeline.intake import Record
from turnwatch.web.access import may_send
from turnwatch.web.submission import Body, Serving, make_durable, parse

router = APIRouter(dependencies=[Depends(may_send)], tags=["ingest"])

TRACES_PATH = "/v1/traces"
_PROTOBUF, _JSON = "application/x-protobuf", "application/json"
_INVALID_ARGUMENT, _UNAVAILABLE = 3, 14


@router.post(
    TRACES_PATH,
    openapi_extra={"requestBody": {"required": True, "content": {_PROTOBUF: {}, _JSON: {}}}},
)
async def send_traces(request: Request, body: Body, service: Serving) -> Response:
    """An OTLP `ExportTraceServiceRequest`. Spans that are not an agent's are ignored."""
    if len(body) > service.settings.max_event_bytes:
        raise HTTPException(413, too_large(service.settings.max_event_bytes))
    try:
        spans = await parse(read_otlp if _is_protobuf(request) else _read_json, body)
    except InvalidInput as error:
        service.health.rejected.inc()
        raise HTTPException(400, str(error)) from error
    rejections = await make_durable(service, [Record(body, spans)] if spans else [])
    (service.health.rejected if rejections else service.health.accepted).inc()
    answer = ExportTraceServiceResponse()
    if rejections:
        answer.partial_success.rejected_spans = len(rejections)
        answer.partial_success.error_message = rejections[0][1]
    if _is_protobuf(request):
        return Response(answer.SerializeToString(), media_type=_PROTOBUF)
    return JSONResponse(MessageToDict(answer))


def otlp_failure(request: Request, status: int, message: str) -> Response:
    """A `google.rpc.Status` in the request's encoding, which exporters log."""
    code = _UNAVAILABLE if status == 503 else _INVALID_ARGUMENT
    if not _is_protobuf(request):
        return JSONResponse({"code": code, "message": message}, status)
    # It has the same two fields on the wire, which spares a dependency for one message.
    failure = ExportTracePartialSuccess(rejected_spans=code, error_message=message)
    return Response(failure.SerializeToString(), status, media_type=_PROTOBUF)


def _is_protobuf(request: Request) -> bool:
    return "protobuf" in request.headers.get("content-type", "").lower()


def _read_json(body: bytes) -> list[Span]:
    document = decode_json(body)
    spans = read_spans(document) if document != {} else []
    if spans is None:
        raise InvalidInput("expected an OTLP export with `resourceSpans`; events go to /v1/events")
    return spans
