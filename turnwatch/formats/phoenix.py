"""Phoenix exports, which nest a span's attributes, or spread them over a data frame's columns."""

from collections.abc import Iterator
from typing import Any

from turnwatch.formats.parts import Json, as_dict, as_list

_COLUMN = "attributes."
# What an application put here is its own, and no run of attributes.
_PAYLOADS = ("input.value", "output.value", "arguments", "json_schema", "parameters")


def is_export(record: Json) -> bool:
    return (
        "span_kind" in record and "status_code" in record and not as_list(record.get("attributes"))
    )


def as_span_record(row: Json) -> Json:
    columns = {key.removeprefix(_COLUMN): row[key] for key in row if key.startswith(_COLUMN)}
    attributes = dict(_flatten(as_dict(row.get("attributes")) | columns, ""))
    return {
        "trace_id": row.get("context.trace_id"),
        "span_id": row.get("context.span_id"),
        **row,
        "attributes": {"openinference.span.kind": row["span_kind"], **attributes},
    }


def _flatten(value: Any, name: str) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict | list) and not name.endswith(_PAYLOADS):
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _flatten(child, f"{name}.{key}" if name else str(key))
    elif value is not None:
        yield name, value
