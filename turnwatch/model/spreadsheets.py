"""CSV that a spreadsheet will not run."""

import csv
import io
from collections.abc import Iterable, Sequence

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "＝", "＋", "－", "＠")


def csv_line(cells: Sequence[object]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(
        f"'{cell}"
        if isinstance(cell, str) and cell.lstrip(" \n").startswith(_FORMULA_STARTS)
        else cell
        for cell in cells
    )
    return line.getvalue()


def csv_text(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return csv_line(header) + "".join(map(csv_line, rows))
