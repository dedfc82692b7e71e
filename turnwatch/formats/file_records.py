"""Making one file's pieces into records, and saying which conversation an unnamed one is from."""

import io
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import PurePath
from typing import NamedTuple

import msgspec

from turnwatch.formats.bodies import response_messages
from turnwatch.formats.call_logs import CallChains
from turnwatch.formats.chunks import chunk_id
from turnwatch.formats.messages import is_bookkeeping
from turnwatch.formats.parts import Json, as_dict
from turnwatch.formats.payloads import decode_json
from turnwatch.formats.records import RecordReader
from turnwatch.formats.spans import is_span
from turnwatch.formats.splitting import Piece, split_values
from turnwatch.model.errors import InvalidInput
from turnwatch.model.messages import Segment
from turnwatch.model.settings.input import InputSettings

_SPAN_BATCH_BYTES = 512 * 1024
_SPANS = object()


class FileRecord(NamedTuple):
    place: str  # `file:line`, and `#element` within an array
    payload: bytes
    fallback_id: str


class Rejection(NamedTuple):
    place: str
    cause: str


class _HasMessages(msgspec.Struct):
    messages: msgspec.Raw
    response: msgspec.Raw = msgspec.Raw()


_skim_event = msgspec.json.Decoder(_HasMessages).decode


class RecordMaker:
    """Loose messages make one conversation: the file's, or that of the array that holds them."""

    def __init__(self, name: str, fingerprint: str, settings: InputSettings) -> None:
        self._name = name
        self._short_name = PurePath(name).name[:150]
        self._fingerprint = fingerprint
        self._limit = int(settings.max_event_bytes)
        self._reader = RecordReader(settings)
        self._chains = CallChains()
        self._array_line = 0
        self._next_index = 0
        self._files_next_index = 0  # kept here while an array has a conversation of its own
        self._run: list[Piece] = []  # neighbours that must be read together
        self._run_key: object = None
        self._run_bytes = 0

    def make_records(self, pieces: Iterable[Piece]) -> Iterator[FileRecord | Rejection]:
        for piece in pieces:
            yield from self._add(piece)
        yield from self._end_run()

    def _add(self, piece: Piece) -> Iterator[FileRecord | Rejection]:
        document = None if piece.fault else self._decode_unless_event(piece.payload)
        key = self._key(document)
        room = _SPAN_BATCH_BYTES if key is _SPANS else self._limit // 2
        is_same_array = piece.array_line == self._array_line
        if key != self._run_key or not is_same_array or self._run_bytes + len(piece.payload) > room:
            yield from self._end_run()
        if not is_same_array:
            self._enter_array(piece.array_line)
        if key is not None:
            self._run.append(piece)
            self._run_key, self._run_bytes = key, self._run_bytes + len(piece.payload)
        elif isinstance(document, list) and not piece.array_line and self._is_batch(document):
            for element in split_values(piece.payload, io.BytesIO(), self._limit, piece.line):
                yield from self._add(element)
        elif isinstance(document, dict) and is_bookkeeping(document):
            return
        elif isinstance(document, dict) and self._reader.is_loose_message(document):
            # The message is its own envelope, and may say when it was sent, and by which agent.
            yield self._loose([piece], b'{"first_index":%d,%b', piece.payload[1:])
        elif self._next_index and "type" in as_dict(document):
            yield self._loose([piece], b'{"first_index":%d,"messages":[%b]}', piece.payload)
        else:
            yield self._whole(piece, as_dict(document))

    def _decode_unless_event(self, payload: bytes) -> object:
        """An event, the common case, needs nothing from its file but a place. Nor does bad JSON."""
        with suppress(msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            if not _skim_event(payload).response:
                return None
        with suppress(InvalidInput):
            document = decode_json(payload)
            is_event = isinstance(document, dict) and self._reader.is_event(document)
            return None if is_event and "response" not in document else document
        return None

    def _enter_array(self, line: int) -> None:
        if self._array_line <= 1:
            self._files_next_index = self._next_index
        self._array_line = line
        self._next_index = self._files_next_index if line <= 1 else 0

    def _key(self, document: object) -> object:
        if not isinstance(document, dict):
            return None
        if is_span(document):
            return _SPANS
        shared_id = chunk_id(document)
        return shared_id if shared_id and self._reader.is_loose_message(document) else None

    def _is_batch(self, array: list[object]) -> bool:
        return bool(array) and not self._reader.is_loose_message(array[0])

    def _end_run(self) -> Iterator[FileRecord]:
        if not self._run:
            return
        run, key = self._run, self._run_key
        self._run, self._run_key, self._run_bytes = [], None, 0
        joined = b",".join(piece.payload for piece in run)
        if key is _SPANS:
            yield FileRecord(self._name + _place(run[0]), b"[%b]" % joined, "")
        else:
            yield self._loose(run, b'{"first_index":%d,"messages":[%b]}', joined)

    def _loose(self, pieces: list[Piece], template: bytes, body: bytes) -> FileRecord:
        payload = template % (self._next_index, body)
        self._next_index += len(pieces)
        scope = f":{self._array_line}" if self._array_line > 1 else ""
        return FileRecord(self._name + _place(pieces[0]), payload, self._id(scope))

    def _whole(self, piece: Piece, document: Json) -> FileRecord | Rejection:
        place = _place(piece)
        # A broken message keeps its position, so that the gap is known: it may be the receipt.
        if self._next_index and (piece.fault or piece.payload.startswith(b"{")):
            self._next_index += b'"messages"' not in piece.payload
        if piece.fault:
            return Rejection(self._name + place, piece.fault)
        return FileRecord(self._name + place, piece.payload, self._chain(piece, document))

    def _chain(self, piece: Piece, call: Json) -> str:
        own_id = self._id(_place(piece))
        with suppress(InvalidInput, RecursionError):
            if call and response_messages(call) and not self._reader.names_conversation(call):
                for item in self._reader.read(piece.payload, arrival=0, fallback_id=own_id):
                    if isinstance(item, Segment):
                        return self._chains.conversation_of(call, item.messages, own_id)
        return own_id

    def _id(self, place: str) -> str:
        return f"{self._short_name}{place}@{self._fingerprint}"


def _place(piece: Piece) -> str:
    return f":{piece.line}#{piece.element}" if piece.element else f":{piece.line}"
