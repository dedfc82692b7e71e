"""Reads spans from OTLP, from plain lists such as exporters dump, and from Langfuse."""

from __future__ import annotations

import logging
from collections.abc import Iterable
from functools import lru_cache
from hashlib import blake2b
from typing import Any

from turnwatch.formats import langfuse, openinference, otel_genai, otlp, phoenix, vercel_spans
from turnwatch.formats.parts import Json, as_dict, as_list, as_text, first_of
from turnwatch.formats.span_payloads import (
    Recorded,
    chat_message,
    label,
    read_execution,
    read_payload,
)
from turnwatch.formats.tools import read_tools
from turnwatch.model.errors import InvalidInput
from turnwatch.model.events import MAX_ID_LENGTH
from turnwatch.model.messages import Message, Role
from turnwatch.model.spans import Span
from turnwatch.model.times import parse_time

NO_CONTENT = (
    "these AI spans hold no messages, so nothing can be checked. Turn content capture on in the "
    "agent: for OpenTelemetry, set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY "
    "and OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental; for OpenInference, unset "
    "OPENINFERENCE_HIDE_*; from Langfuse, export observations with their input and output"
)
_CONVERSATION_KEYS = (
    "gen_ai.conversation.id",
    "session.id",
    "langfuse.session.id",
    "traceloop.association.properties.session_id",
    "traceloop.association.properties.thread_id",
    "ai.telemetry.metadata.sessionId",
    "gcp.vertex.agent.session_id",
)
_CUSTOMER_KEYS = (
    "user.id",
    "enduser.id",
    "langfuse.user.id",
    "traceloop.association.properties.user_id",
    "ai.telemetry.metadata.userId",
)
_START_KEYS = ("start_time", "startTime", "startTimeUnixNano", "start_time_unix_nano")
_ERROR_CODES = ("2", "ERROR", "STATUS_CODE_ERROR", "STATUSCODE.ERROR")
# What a span of an unforeseen shape raises while its fields are looked up.
_MALFORMED = (AttributeError, KeyError, TypeError, ValueError, OverflowError, RecursionError)

logger = logging.getLogger(__name__)


def read_otlp(payload: bytes) -> list[Span]:
    """Read an OTLP export in protobuf, as `read_spans` reads JSON."""
    return _read_records(otlp.decode_protobuf(payload))


def read_spans(document: Any) -> list[Span] | None:
    """None where this holds no spans, and an empty list where none of them matters.

    A span that cannot be read, or has no content, raises `InvalidInput` unless another AI span
    beside it can be used. It is then logged, since a collector mixes many services in one batch.
    """
    try:
        records = _find_records(document)
    except _MALFORMED:
        raise InvalidInput(
            "malformed spans: expected objects, in OTLP under resourceSpans[].scopeSpans[].spans[]"
        ) from None
    return None if records is None else _read_records(records)


def is_span(item: object) -> bool:
    if not isinstance(item, dict) or "messages" in item or "role" in item:
        return False
    ids = as_dict(item.get("context")) or item
    has_ids = ("span_id" in ids or "spanId" in ids) and ("trace_id" in ids or "traceId" in ids)
    # A log line may well carry the ids of the span in which it was written.
    if has_ids and not item.keys().isdisjoint(("attributes", *_START_KEYS)):
        return True
    return "context.span_id" in item or langfuse.is_observation(item)


def _find_records(document: Any) -> list[Json] | None:
    if isinstance(document, list):
        if not document or not isinstance(document[0], dict) or not _find_records(document[0]):
            return None
        return [record for item in document for record in _find_records(item) or [item]]
    if not isinstance(document, dict) or "messages" in document:
        return None
    if "resourceSpans" in document or "resource_spans" in document:
        return list(otlp.flatten_json(document))
    if is_span(document):
        return [document]
    return langfuse.observations(document) or _find_records(first_of(document, "spans", "data"))


def _read_records(records: Iterable[Json]) -> list[Span]:
    spans, faults = [], []
    for number, record in enumerate(records, 1):
        problems: list[str] = []
        try:
            span = _read_span(record, problems)
        except InvalidInput as error:
            span, problems = None, [str(error)]
        except _MALFORMED:
            span, problems = None, ["a field has the wrong type"]
        spans += [span] if span else []
        faults += [(number, problem) for problem in problems]
    if faults and not any(map(_has_content, spans)):
        number, problem = faults[0]
        raise InvalidInput(problem if problem == NO_CONTENT else f"span {number}: {problem}")
    for _, problem in faults:
        _warn_once(problem)
    return spans


@lru_cache(maxsize=100)
def _warn_once(problem: str) -> None:
    logger.warning("Some spans were not read: %s", problem)


def _has_content(span: Span) -> bool:
    if span.kind == "tool":
        return any(getattr(part, "body", "") for part in span.outputs[0].parts)
    return span.kind != "other" and bool(span.inputs or span.outputs)


def _read_span(record: Json, problems: list[str]) -> Span | None:
    from_langfuse = langfuse.is_observation(record)
    if from_langfuse:
        record = langfuse.as_span_record(record)
    elif phoenix.is_export(record):
        record = phoenix.as_span_record(record)
    attributes = otlp.json_attributes(record.get("attributes"))
    name = label(record, "name")
    recorded = (
        langfuse.read(record)
        if from_langfuse
        else openinference.read(attributes, name)
        or vercel_spans.read(attributes)
        or otel_genai.read(attributes, _events(record))
        or langfuse.read_attributes(attributes, name)
    )
    span = _read_envelope(record, attributes)
    if recorded is None:
        names_something = span.conversation_id or span.customer_id
        return span if names_something or not span.parent_id else None
    span.kind, span.model, span.tools = recorded.kind, recorded.model, read_tools(recorded.tools)
    error = _error(record, attributes)
    if recorded.kind in ("tool", "other"):
        tool = recorded.name or name.removeprefix("execute_tool ")
        span.inputs, span.outputs = read_execution(tool, recorded, error)
        return span
    span.agent = recorded.name or span.agent
    _read_messages(span, recorded, problems if recorded.kind == "chat" else [])
    if span.kind == "chat" and not (span.outputs or span.inputs or problems) and error is None:
        problems.append(NO_CONTENT)
    return span


def _read_messages(span: Span, recorded: Recorded, problems: list[str]) -> None:
    def read(payload: object, speaker: Role) -> list[Message]:
        try:
            return read_payload(payload, speaker)
        except InvalidInput as error:
            problems.append(str(error))
            return []

    span.inputs, span.outputs = read(recorded.sent, "user"), read(recorded.answer, "assistant")
    span.history_omitted = recorded.continues or bool(problems and not span.inputs)
    if recorded.instructions and (span.inputs or span.outputs):
        span.inputs[:0] = read([chat_message("system", recorded.instructions)], "system")


def _read_envelope(record: Json, attributes: Json) -> Span:
    ids = as_dict(record.get("context")) or record
    trace_id = otlp.hex_id(first_of(ids, "trace_id", "traceId"))
    if not trace_id or len(trace_id) > MAX_ID_LENGTH:
        raise InvalidInput(f"it needs a trace id, of at most {MAX_ID_LENGTH} characters")
    resource = as_dict(record.get("resource"))
    known = otlp.json_attributes(resource.get("attributes") or resource) | {
        key: value for key, value in attributes.items() if value is not None
    }
    start = _time(record, *_START_KEYS)
    end = _time(record, "end_time", "endTime", "endTimeUnixNano", "end_time_unix_nano")
    service = label(known, "service.name")
    parent = first_of(record, "parent_span_id", "parentSpanId", "parent_id", "parentId")
    return Span(
        trace_id=trace_id,
        span_id=otlp.hex_id(first_of(ids, "span_id", "spanId"))[:MAX_ID_LENGTH]
        or blake2b(as_text(record).encode(), digest_size=8).hexdigest(),
        parent_id=otlp.hex_id(parent)[:MAX_ID_LENGTH],
        kind="other",
        start=start or end,
        end=max(start, end),
        conversation_id=label(known, *_CONVERSATION_KEYS),
        customer_id=label(known, *_CUSTOMER_KEYS),
        agent=label(known, "gen_ai.agent.name"),
        service="" if service.startswith("unknown_service") else service,
        agent_version=label(known, "gen_ai.agent.version", "service.version"),
    )


def _time(record: Json, *keys: str) -> float:
    value = first_of(record, *keys)
    try:
        return 0.0 if value in (None, "", "0") else parse_time(value)
    except ValueError as error:
        raise InvalidInput(f"{keys[0]}: {error}") from None


def _events(record: Json) -> list[tuple[str, Json]]:
    return [
        (label(event, "name", "event_name"), otlp.json_attributes(event.get("attributes")))
        for event in as_list(first_of(record, "events", "span_events"))
    ]


def _error(record: Json, attributes: Json) -> str | None:
    """What the span says of its failure, which may be nothing. None if it did not fail."""
    status = record.get("status")
    status = status if isinstance(status, dict) else {"code": status, **record}
    code = as_text(first_of(status, "code", "status_code", "statusCode")).upper()
    if code not in _ERROR_CODES and not attributes.get("error.type"):
        return None
    message = first_of(status, "message", "description", "status_message")
    return as_text(message or attributes.get("error.type"))
