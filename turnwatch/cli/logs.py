"""Log lines for the long-running commands: JSON for programs, plain text in a terminal."""

from __future__ import annotations

import json
import logging
import sys
import traceback
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from turnwatch.cli.terminal import printable

if TYPE_CHECKING:
    from turnwatch.model.settings import Settings


class _Formatter(logging.Formatter):
    def __init__(self, *, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        level, message = record.levelname.lower(), record.getMessage().strip()
        line = {"time": time, "level": level, "logger": record.name, "message": message}
        if record.exc_info and (error := record.exc_info[1]):
            # An exception's own message can quote a transcript or a secret URL.
            line["error"] = type(error).__qualname__
            line["traceback"] = "".join(traceback.format_tb(error.__traceback__))
        if self._as_json:
            return json.dumps(line)
        failure = f"\n{line['traceback']}{line['error']}" if "error" in line else ""
        return printable(f"{time} {level:7} {message}{failure}")


def configure_logging(settings: Settings) -> None:
    """Libraries log warnings at most: below that, they write out URLs and bodies."""
    as_json = settings.log_format == "json" or (
        settings.log_format == "auto" and not sys.stderr.isatty()
    )
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(as_json=as_json))
    level = logging.getLevelNamesMapping()[settings.log_level.upper()]
    logging.basicConfig(level=max(level, logging.WARNING), handlers=[handler], force=True)
    logging.getLogger("turnwatch").setLevel(level)
    logging.captureWarnings(True)
