"""OTLP trace exports, in protobuf and in JSON, as plain span records."""

from __future__ import annotations

from base64 import b64decode
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from turnwatch.formats.parts import first_of
from turnwatch.model.errors import InvalidInput

if TYPE_CHECKING:
    from opentelemetry.proto.common.v1.common_pb2 import AnyValue

_BASE64_ID_LENGTHS = (12, 24)  # of 8 and 16 bytes; in hex they are 16 and 32


def decode_protobuf(payload: bytes) -> list[dict[str, Any]]:
    """Decode an `ExportTraceServiceRequest`, or raise `InvalidInput`."""
    from google.protobuf.message import DecodeError  # type: ignore[import-untyped]
    from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

    try:
        export = TracesData.FromString(payload)
    except DecodeError as error:
        raise InvalidInput(
            "not an OTLP trace export in protobuf; a collector must use the encoding "
            "otlp_proto or otlp_json"
        ) from error
    records = []
    for source in export.resource_spans:
        resource = _protobuf_attributes(source.resource.attributes)
        records += [
            {
                "trace_id": span.trace_id.hex(),
                "span_id": span.span_id.hex(),
                "parent_span_id": span.parent_span_id.hex(),
                "name": span.name,
                "start_time": span.start_time_unix_nano,
                "end_time": span.end_time_unix_nano,
                "attributes": _protobuf_attributes(span.attributes),
                "status": {"code": span.status.code, "message": span.status.message},
                "events": [
                    {"name": event.name, "attributes": _protobuf_attributes(event.attributes)}
                    for event in span.events
                ],
                "resource": resource,
            }
            for scope in source.scope_spans
            for span in scope.spans
        ]
    return records


def _protobuf_attributes(pairs: Any) -> dict[str, Any]:
    return {pair.key: _protobuf_value(pair.value) for pair in pairs}


def _protobuf_value(value: AnyValue) -> Any:
    match value.WhichOneof("value"):
        case "array_value":
            return [_protobuf_value(item) for item in value.array_value.values]
        case "kvlist_value":
            return _protobuf_attributes(value.kvlist_value.values)
        case None | "bytes_value":
            return None
        case scalar:
            return getattr(value, scalar)


def flatten_json(export: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Protobuf's own JSON parser is no use here: it reads OTLP's hex ids as base64."""
    for source in first_of(export, "resourceSpans", "resource_spans") or ():
        resource = json_attributes((source.get("resource") or {}).get("attributes"))
        for scope in first_of(source, "scopeSpans", "scope_spans") or ():
            for span in scope.get("spans") or ():
                yield {**span, "resource": resource}


def json_attributes(pairs: Any) -> dict[str, Any]:
    """Read OTLP's list of keys and typed values. A plain mapping is returned as it is."""
    if isinstance(pairs, dict):
        return pairs
    return {pair["key"]: _json_value(pair.get("value") or {}) for pair in pairs or ()}


def _json_value(value: dict[str, Any]) -> Any:
    if not value:
        return None
    kind, content = next(iter(value.items()))
    if kind.startswith("array"):
        return [_json_value(item) for item in content.get("values") or ()]
    if kind.startswith("kvlist"):
        return json_attributes(content.get("values"))
    return int(content) if kind.startswith("int") else content


def hex_id(value: Any) -> str:
    """One spelling for a trace or span id, so that it matches across exporters."""
    text = str(value or "")
    if text.endswith("=") and len(text) in _BASE64_ID_LENGTHS:
        text = b64decode(text).hex()
    text = text.lower().removeprefix("0x")
    return text if text.strip("0") else ""
