"""From a record's bytes to its JSON document, within the limits."""

import json
import zlib
from typing import Any

import msgspec

from turnwatch.model.errors import InvalidInput

GZIP_MAGIC = b"\x1f\x8b"
MAX_CONTAINERS = 1_000_000
MAX_VALUES = 4_000_000
TOO_DEEP = "the JSON is nested too deeply (the limit is about 1,000 levels)"
TOO_MANY_VALUES = (
    f"the record holds over {MAX_CONTAINERS:,} objects and arrays, or over {MAX_VALUES:,} values"
)

_OTHER_KINDS = {
    b"\xff\xfe": "UTF-16 or UTF-32 text; save it as UTF-8",
    b"\xfe\xff": "UTF-16 text; save it as UTF-8",
    b"Obj\x01": "Avro, which is not supported; send JSON",
    b"\xc3\x01": "Avro, which is not supported; send JSON",
    b"PAR1": "Parquet; export it as JSON Lines",
    b"PK\x03\x04": "a zip archive; unpack it first",
    b"\x28\xb5\x2f\xfd": "compressed with zstd; unpack it, or use gzip",
    b"\xfd7zXZ": "compressed with xz; unpack it, or use gzip",
    b"BZh": "compressed with bzip2; unpack it, or use gzip",
}
_decode = msgspec.json.Decoder().decode


def too_large(limit: int) -> str:
    return f"the record is larger than max_event_bytes ({limit:,})"


def unpack(payload: bytes, limit: int) -> bytes:
    """Take off gzip and Schema Registry framing, and enforce the size limit."""
    if payload.startswith(GZIP_MAGIC):
        inflater = zlib.decompressobj(wbits=31)
        try:
            payload = inflater.decompress(payload, limit + 1)
        except zlib.error as error:
            raise InvalidInput(f"the gzip data is damaged ({error})") from None
        if len(payload) <= limit and (not inflater.eof or inflater.unused_data):
            raise InvalidInput("the gzip data is cut short, or other data follows it")
    if len(payload) > limit:
        raise InvalidInput(too_large(limit))
    # The frame is a zero and a schema id, which is never as large as UTF-16 text would make it.
    if payload.startswith(b"\0\0") and len(payload) > 5:
        if not payload[5:].lstrip().startswith((b"{", b"[")):
            raise InvalidInput(
                f"the value is Avro or Protobuf (Schema Registry id {int.from_bytes(payload[1:5])})"
                ", which is not supported; send JSON"
            )
        return payload[5:]
    return payload


def decode_json(payload: bytes) -> Any:
    """Decode to values that msgpack and PostgreSQL can store, or raise `InvalidInput`."""
    if len(payload) > MAX_CONTAINERS and (
        payload.count(b"{") + payload.count(b"[") > MAX_CONTAINERS
        or payload.count(b",") > MAX_VALUES
    ):
        raise InvalidInput(TOO_MANY_VALUES)
    try:
        try:
            return _decode(payload.replace(b"\\u0000", b"\\ufffd"))
        except (msgspec.DecodeError, UnicodeDecodeError):
            return _decode_as_loggers_write(payload)
    except RecursionError:
        raise InvalidInput(TOO_DEEP) from None


def _decode_as_loggers_write(payload: bytes) -> Any:
    """Allow a BOM, NaN, raw tabs, and the half of an emoji that cutting a string leaves."""
    for magic, kind in _OTHER_KINDS.items():
        if payload.startswith(magic):
            raise InvalidInput(f"this is {kind}")
    if b"\0" in payload[:2] and b"\0" in payload[2:4]:
        raise InvalidInput("this is UTF-16 text or binary data; expected JSON in UTF-8")
    try:
        text = payload.decode("utf-8-sig")
        document = json.loads(text, strict=False, parse_constant=lambda _: None)
    except UnicodeDecodeError as error:
        raise InvalidInput(
            f"not UTF-8 (byte {error.start + 1}): expected JSON, not Avro, Protobuf or text in"
            " another encoding"
        ) from None
    except json.JSONDecodeError as error:
        raise InvalidInput(_describe(error)) from None
    except ValueError:
        raise InvalidInput("not JSON: a number has thousands of digits") from None
    storable = json.dumps(document, ensure_ascii=False).encode(errors="replace")
    return json.loads(storable.replace(b"\\u0000", b"\\ufffd"))


def _describe(error: json.JSONDecodeError) -> str:
    text = error.doc.rstrip()
    if not text:
        return "the record is empty; expected a JSON event"
    if error.pos >= len(text) or error.msg.startswith("Unterminated"):
        return "not JSON: the record is cut short"
    if text[error.pos] in "“”‘’'":
        cause = "JSON needs straight double quotes, not curly or single ones"
    elif text.lstrip().startswith(("data:", "event:")):
        return "these are server-sent events; expected the finished messages, as JSON"
    elif not text.lstrip().startswith(("{", "[")):
        return "not JSON; expected an object or an array of messages, conversations or spans"
    else:
        cause = error.msg.removesuffix(" at")
    line = f"line {error.lineno} of the record, " if "\n" in text else ""
    return f"not JSON: {cause} ({line}column {error.colno})"
