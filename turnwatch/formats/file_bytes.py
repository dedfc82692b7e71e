"""A file's bytes, unpacked where it is gzip, with the reading counted."""

import gzip
import io
import zlib
from collections.abc import Callable
from typing import Any

from turnwatch.formats.payloads import GZIP_MAGIC

MAX_GZIP_RATIO = 500
_RATIO_APPLIES_FROM = 64 * 2**20
_BUFFER = 256 * 1024


class _Counted(io.RawIOBase):
    def __init__(self, source: io.BufferedIOBase, on_read: Callable[[int], object]) -> None:
        self._source = source
        self._on_read = on_read
        self.count = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size = self._source.readinto1(buffer)
        self.count += size
        self._on_read(size)
        return size


class FileBytes(io.RawIOBase):
    """Ends early where the file is damaged, with the cause in `fault`, so the rest is kept."""

    def __init__(self, source: io.BufferedIOBase, on_read: Callable[[int], object]) -> None:
        self.fault = ""
        self._packed = _Counted(source, on_read)
        self._unpacked = 0
        stream = io.BufferedReader(self._packed, _BUFFER)
        is_gzip = stream.peek(2).startswith(GZIP_MAGIC)
        self._source: io.BufferedIOBase = gzip.GzipFile(fileobj=stream) if is_gzip else stream

    def buffered(self) -> io.BufferedReader:
        return io.BufferedReader(self, _BUFFER)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if self._unpacked > max(_RATIO_APPLIES_FROM, self._packed.count * MAX_GZIP_RATIO):
            self.fault = f"it unpacks to over {MAX_GZIP_RATIO} times its size; unpack it first"
        if self.fault:
            return 0
        try:
            size = self._source.readinto1(buffer)
        except EOFError:
            self.fault = "the gzip data is cut short"
            return 0
        except (zlib.error, gzip.BadGzipFile) as error:
            self.fault = f"the gzip data is damaged ({error})"
            return 0
        self._unpacked += size
        return size
