"""Finding which conversation a record is from, where possible without reading its messages."""

from __future__ import annotations

from contextlib import suppress

import msgspec

from turnwatch.engine.engine import routing_key
from turnwatch.formats.envelopes import FieldMapping
from turnwatch.formats.files import FileRecord
from turnwatch.formats.records import RecordReader
from turnwatch.model.errors import InvalidInput
from turnwatch.model.settings.input import InputSettings

_skim = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode
_NO_MESSAGES = msgspec.Raw(b'[{"role":"user","content":""}]')


class KeyFinder:
    def __init__(self, settings: InputSettings) -> None:
        self._reader = RecordReader(settings.model_copy(update={"input_format": "auto"}))
        self._is_mapped = bool(FieldMapping(settings).paths)

    def find(self, record: FileRecord, arrival: float) -> str | None:
        """The routing key that reading the record will give, or None if only reading can tell."""
        if self._is_mapped:
            return None
        with suppress(ValueError, RecursionError, InvalidInput):
            fields = _skim(record.payload)
            if bytes(memoryview(fields.get("messages", b""))[:1]) != b"[":
                return None
            key = msgspec.json.decode(fields.get("conversation_id", b"null"))
            if isinstance(key, str) and key and key.isprintable() and key == key.strip():
                return key
            fields["messages"] = _NO_MESSAGES
            fields.pop("tools", None)
            envelope = msgspec.json.encode(fields)
            items = self._reader.read(envelope, arrival=arrival, fallback_id=record.fallback_id)
            return routing_key(items[0])
        return None
