"""Cutting a stream into records without holding it: JSON Lines, or JSON laid out in any way."""

import io
import json
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from functools import partial
from itertools import chain, pairwise
from typing import NamedTuple

from turnwatch.formats.payloads import (
    MAX_CONTAINERS,
    TOO_DEEP,
    TOO_MANY_VALUES,
    decode_json,
    too_large,
)
from turnwatch.model.errors import InvalidInput

_CHUNK = 2**20
_OPENING_LINES = 8
_MAX_DEPTH = 1000
_UP_TO_A_BRACKET = re.compile(rb'(?:[^"\[\]{}]++|"(?:[^"\\]++|\\.)*+")*+[\[\]{}]', re.DOTALL)
_BINARY = re.compile(rb"[\x00\x12]")  # in UTF-16 and OTLP protobuf, and never in JSON
_BETWEEN_RECORDS = b", \t\r\n" + BOM_UTF8


class Piece(NamedTuple):
    line: int
    payload: bytes
    array_line: int = 0  # where the array starts of which this is an element
    element: int = 0  # its number in that array, from 1
    fault: str = ""  # why there is no payload


class Splitter:
    """`opening` is the stream's start, which stays the same when lines are appended."""

    def __init__(self, stream: io.BufferedIOBase, limit: int) -> None:
        self._stream = stream
        self._limit = limit
        self._lines = iter(partial(stream.readline, limit + 2), b"")
        self._head: list[bytes] = []
        filled: list[bytes] = []
        size = 0
        for line in self._lines:
            self._head.append(line if self._head else line.removeprefix(BOM_UTF8))
            size += len(line)
            filled += filter(None, [self._head[-1].rstrip()])
            if len(filled) == _OPENING_LINES or size > _CHUNK:
                break
        self._is_by_line = _is_json_lines(filled)
        if not self._is_by_line:
            self._head.append(stream.read(_CHUNK))
        self.opening = b"".join(self._head)

    def __iter__(self) -> Iterator[Piece]:
        if self._is_by_line:
            return self._split_lines()
        if json.detect_encoding(self.opening).startswith("utf-16"):
            return iter([Piece(1, b"", fault="this looks like UTF-16 text; save it as UTF-8")])
        if self.opening.lstrip()[:1] in b"{[" and not _BINARY.search(self.opening, 0, 1024):
            return split_values(self.opening, self._stream, self._limit)
        # Not JSON text. As one record, it is read as OTLP or refused once, by name.
        whole = self.opening + self._stream.read(self._limit)
        if len(whole) > self._limit:
            return iter([Piece(1, b"", fault=f"not JSON in UTF-8, and {too_large(self._limit)}")])
        return iter([Piece(1, whole)])

    def _split_lines(self) -> Iterator[Piece]:
        lines = chain(self._head, self._lines)
        for number, line in enumerate(lines, 1):
            if len(line) > self._limit and len(line.rstrip(b"\r\n")) > self._limit:
                yield Piece(number, b"", fault=too_large(self._limit))
                while line and not line.endswith(b"\n"):
                    line = next(lines, b"")
            elif payload := line.removeprefix(BOM_UTF8).strip():
                yield Piece(number, payload)


def _is_json_lines(lines: list[bytes]) -> bool:
    """Whether some line is a record by itself. The first may well be a broken one."""
    if len(lines) == 1:
        (line,) = lines
        return line.startswith(b"{") and (len(line) > _CHUNK or _is_json(line))
    for number, (line, following) in enumerate(pairwise([*lines, b""])):
        is_enclosed = following.lstrip().startswith((b"]", b"}", b","))
        is_last_seen = number == _OPENING_LINES - 1
        if not is_enclosed and not is_last_seen and _is_json(line if number else line.lstrip()):
            return True
    # Every line is broken alike, such as by curly quotes or an encoding.
    return bool(lines) and all(line.startswith(b"{") and line.endswith(b"}") for line in lines)


def _is_json(line: bytes) -> bool:
    try:
        return line.startswith((b"{", b"[")) and decode_json(line) is not None
    except InvalidInput:
        return False


def split_values(
    buffer: bytes, rest: io.BufferedIOBase, limit: int, line: int = 1
) -> Iterator[Piece]:
    """Yield each object at the top level, and each element of an array at the top level.

    Only brackets are followed, and the reader of a record checks the rest. Where they stop making
    sense, no later record can be found, so the last piece is a fault.
    """
    start = position = depth = brackets = array_line = element = 0
    while True:
        match = _UP_TO_A_BRACKET.match(buffer, position)
        if match is None:
            pending = len(buffer) - start
            if pending > limit:
                fault = too_large(limit)
                break
            if more := rest.read(max(_CHUNK, min(pending, limit + 1 - pending))):
                buffer, position, start = buffer[start:] + more, position - start, 0
                continue
            if depth:
                yield Piece(line, buffer[start:], array_line, element + bool(array_line))
            elif array_line or buffer[start:].strip(_BETWEEN_RECORDS):
                yield Piece(line, b"", fault="not JSON: the file is cut short, or text follows it")
            return
        position = match.end()
        bracket = buffer[position - 1]
        if depth == 0:
            gap = buffer[start : position - 1]
            stray = gap.strip(_BETWEEN_RECORDS)
            line += gap.count(b"\n", 0, gap.find(stray) if stray else None)
            if stray or bracket == ord("}") or (bracket == ord("]") and not array_line):
                fault = "expected a JSON object here: a message, a conversation or a span"
                break
            start, brackets = position - 1, 0
            if bracket == ord("]") or (bracket == ord("[") and not array_line):
                start, array_line, element = position, line * (bracket == ord("[")), 0
                continue
        depth += 1 if bracket in b"[{" else -1
        brackets += 1
        if depth == 0:
            element += bool(array_line)
            yield Piece(line, buffer[start:position], array_line, element)
            line += buffer.count(b"\n", start, position)
            start = position
        elif depth > _MAX_DEPTH or brackets > 2 * MAX_CONTAINERS:
            fault = TOO_DEEP if depth > _MAX_DEPTH else TOO_MANY_VALUES
            break
    yield Piece(line, b"", fault=f"{fault}; the rest was not read")
