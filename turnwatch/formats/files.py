"""Files, folders and standard input, as records that stand alone.

A record and its fallback id say all that its file did, so it reads the same after a trip through
Kafka with its conversation's id as the key.
"""

import heapq
import io
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple, cast

from xxhash import xxh3_64_hexdigest

from turnwatch.formats.file_bytes import FileBytes
from turnwatch.formats.file_records import FileRecord, RecordMaker, Rejection
from turnwatch.formats.parts import as_dict, as_text
from turnwatch.formats.payloads import decode_json
from turnwatch.formats.splitting import Splitter
from turnwatch.model.errors import InvalidInput, UserError
from turnwatch.model.settings.input import InputSettings

__all__ = ["FileRecord", "Rejection", "read_files", "total_bytes"]

STDIN = Path("-")
_SUFFIXES = (".json", ".jsonl", ".ndjson")


class _Found(NamedTuple):
    path: Path
    is_named: bool  # as opposed to met in a folder


def read_files(
    paths: Iterable[Path | str],
    settings: InputSettings,
    on_read: Callable[[int], object] = lambda size: None,
) -> Iterator[FileRecord | Rejection]:
    """Yield every record in order. `on_read` is told of each run of bytes, as stored on disk.

    Raises `UserError`, before any record, for a path that does not exist or has nothing to read.
    """
    for session in _find_sessions(paths):
        streams = [_read_file(found, settings, on_read) for found in session]
        yield from streams[0] if len(streams) == 1 else heapq.merge(*streams, key=_logged_at)


def total_bytes(paths: Iterable[Path | str]) -> int | None:
    """What `on_read` will add up to, or None where a pipe is among the paths."""
    files = [found.path for session in _find_sessions(paths) for found in session]
    if STDIN in files or not all(path.is_file() for path in files):
        return None
    return sum(path.stat().st_size for path in files)


def _find_sessions(paths: Iterable[Path | str]) -> list[list[_Found]]:
    """Each file once, with the files in which Claude Code keeps that session's sub-agents."""
    sessions, seen = [], set()
    for path in map(Path, paths):
        try:
            for found in _expand(path):
                session = []
                for each in _with_subagents(found):
                    if (real := os.path.realpath(each.path)) not in seen:
                        seen.add(real)
                        session.append(each)
                sessions += [session] if session else []
        except OSError as error:
            raise UserError(f"{error.filename or path}: {error.strerror}") from error
    return sessions


def _with_subagents(found: _Found) -> list[_Found]:
    if found.path.suffix != ".jsonl":
        return [found]
    folder = found.path.with_suffix("") / "subagents"
    return [found, *(_Found(path, is_named=False) for path in sorted(folder.glob("*.jsonl")))]


def _expand(path: Path) -> list[_Found]:
    if path != STDIN:
        path.stat()
    if path == STDIN or not path.is_dir():
        return [_Found(path, is_named=True)]
    files = []
    for folder, subfolders, names in os.walk(path, onerror=_raise):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        for name in sorted(names):
            if name.lower().removesuffix(".gz").endswith(_SUFFIXES) and not name.startswith("."):
                files.append(_Found(Path(folder, name), is_named=False))
    if not files:
        raise UserError(f"{path}: no .json, .jsonl or .ndjson file, plain or .gz, in this folder")
    return files


def _raise(error: OSError) -> None:
    raise error


def _read_file(
    found: _Found, settings: InputSettings, on_read: Callable[[int], object]
) -> Iterator[FileRecord | Rejection]:
    is_stdin = found.path == STDIN
    name = "stdin" if is_stdin else os.fsencode(found.path).decode(errors="replace")
    is_empty = True
    try:
        with nullcontext(sys.stdin.buffer) if is_stdin else found.path.open("rb") as source:
            content = FileBytes(cast(io.BufferedIOBase, source), on_read)
            splitter = Splitter(content.buffered(), settings.max_event_bytes)
            maker = RecordMaker(name, _fingerprint(found.path, splitter.opening), settings)
            for record in maker.make_records(splitter):
                is_empty = False
                yield record
    except OSError as error:
        yield Rejection(name, error.strerror or str(error))
        return
    if content.fault:
        yield Rejection(name, content.fault)
    elif is_empty and found.is_named:
        yield Rejection(name, "it holds no messages; expected JSON or JSON Lines of conversations")


def _fingerprint(path: Path, opening: bytes) -> str:
    """Tells apart files of one name from other folders or days, however the path is typed."""
    place = os.fsencode(path.resolve()) if path != STDIN and path.is_file() else b""
    return xxh3_64_hexdigest(place + opening.translate(None, b" \t\r\n"))[:12]


def _logged_at(record: FileRecord | Rejection) -> str:
    try:
        document = decode_json(record.payload) if isinstance(record, FileRecord) else None
    except InvalidInput:
        return ""
    return as_text(as_dict(document).get("timestamp"))
