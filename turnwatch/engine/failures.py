"""An input that trips a fault must cost that input alone, or it would stop every restart too."""

from __future__ import annotations

from pathlib import Path
from traceback import extract_tb

from turnwatch.model.errors import InvalidInput


def as_invalid_input(error: Exception) -> InvalidInput:
    """The cause names the place in the code: the error's own text may quote the transcript."""
    if isinstance(error, InvalidInput):
        return error
    frame = extract_tb(error.__traceback__)[-1]
    place = f"{Path(frame.filename).name}:{frame.lineno}"
    return InvalidInput(f"judging failed with {type(error).__name__} at {place}")
