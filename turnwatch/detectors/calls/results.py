"""How a call ended, read from its body as well as the provider's flag."""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Iterator
from typing import Any

import msgspec

from turnwatch.detectors.calls.result_fields import FieldReader
from turnwatch.detectors.calls.result_text import read_text
from turnwatch.detectors.calls.signals import Signals
from turnwatch.detectors.memory import Deed
from turnwatch.model.messages import Status

_MAX_LITERAL = 20_000
_PAIRS = re.compile(
    r"""^[ \t-]{0,12}([A-Za-z_][\w-]{0,40}):[ \t]+(.{1,200})$"""  # YAML and headers
    r"""|\b([A-Za-z_]\w{0,40})=('[^'\n]{0,200}'|"[^"\n]{0,200}"|[^\s,;&)]{1,80})"""  # reprs, logs
    r"""|<(?:\w+:)?(\w{1,40})>([^<]{1,200})</""",  # XML
    re.MULTILINE,
)
_REPR = re.compile(r"<?[\w.]+[( ]\w+=|\w+=\S+[ &;,]+\w+=|<[\w?]|[\w-]+:[ \n].*\n[ -]*[\w-]+:")
_SCALARS = {"true": True, "false": False, "null": None, "none": None, "[]": None, "{}": None}
_decode = msgspec.json.Decoder().decode


def parse_document(text: str) -> Any:
    """The JSON or Python literal in the text, or the text itself."""
    try:
        return _decode(text)
    except (ValueError, RecursionError):
        if text[:1] not in ("{", "[", "(") or len(text) > _MAX_LITERAL:
            return text
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return text


def scalars(value: Any, key: str = "", depth: int = 0) -> Iterator[tuple[str, Any]]:
    """Each plain value in a document, with the nearest key above it."""
    if isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else ((key, item) for item in value[:50])
        for inner_key, item in items if depth < 4 else ():
            yield from scalars(item, str(inner_key), depth + 1)
    else:
        yield key, value


def read_result(body: str, flag: Status | None, deed: Deed, asked: str) -> Signals:
    """An empty body gives no sign, and so is a success."""
    signals = Signals(deed, asked)
    if flag and flag != "succeeded" and flag != "unknown":
        signals.add(flag, body)
    else:
        _read_body(body, signals, 0)
    return signals


def _read_body(body: str, signals: Signals, depth: int) -> None:
    body = body.strip()
    if not body or (depth and len(body) < 400 and body.lower() in signals.asked):
        return
    reader = FieldReader(signals, _read_body)
    document = parse_document(body)
    if document is not body:
        reader.read(document, depth)
    elif body == "False":
        reader.read(False, depth)
    elif (start := body.find("{", 1, 600)) > 0 and isinstance(
        embedded := parse_document(body[start : body.rfind("}") + 1]), dict
    ):
        read_text(body[:start] + body[body.rfind("}") + 1 :], signals)
        reader.read(embedded, depth)
    elif body[0] == "{" and (
        fields := _loose_fields(re.sub(r"""['"](\w+)['"]: """, r"\1=", body[:4000]))
    ):
        reader.read(fields, depth)
    else:
        is_record = _REPR.match(body) is not None
        if is_record and signals.deed.writes is not False:
            reader.read(_loose_fields(body[:4000]), depth)
        if not is_record or re.search(
            r"(?i)\A\W*\w*(?:error|exception|fatal)|fault\b|^\w+error|\n(?:error|fatal):|exit.code|rpcerror",
            body[:4000],
        ):
            read_text(body, signals)
        elif "\n" in body and body[0] != "<":
            read_text(_PAIRS.sub("", body[:4000]), signals)


def _loose_fields(text: str) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for pair in _PAIRS.finditer(text):
        key, value = (group for group in pair.groups() if group is not None)
        value = value.strip("\"' \r")
        fields.setdefault(
            key, int(value) if value.isdecimal() else _SCALARS.get(value.lower(), value)
        )
    return fields
