"""Tables for a terminal and for a spreadsheet, in which transcript text stays text."""

from __future__ import annotations

import time
from collections.abc import Iterable, Sequence

from turnwatch.cli.terminal import printable
from turnwatch.model.errors import UserError


def aligned(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    cells = [header, *([printable(" ".join(str(cell).split())) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def period(since: str) -> tuple[float, float]:
    """The start and end of the trailing window that `--since` names."""
    from turnwatch.model.configuration import parse_duration

    now = time.time()
    try:
        return now - parse_duration(since).total_seconds(), now
    except (ValueError, OverflowError) as error:
        raise UserError(f"--since: {error}") from error
