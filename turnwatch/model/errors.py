"""Errors that are the user's to mend, and how a failed validation is worded."""

from __future__ import annotations

from collections.abc import Iterable
from difflib import get_close_matches
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class UserError(Exception):
    """Something that the user can mend. The command prints the message and exits with 2."""


class InvalidInput(UserError):
    """One record cannot be read. Reject or dead-letter it and go on with its neighbours."""


def did_you_mean(word: str, known: Iterable[str]) -> str:
    closest = get_close_matches(word, list(known), n=1)
    return f" (did you mean {closest[0]}?)" if closest else ""


def describe_validation_error(error: ValidationError) -> str:
    """Name each bad key and its cause. Values are left out: they may be secrets or transcripts."""
    problems = []
    for problem in error.errors(include_input=False, include_url=False)[:10]:
        place = "".join(f"[{s}]" if isinstance(s, int) else f".{s}" for s in problem["loc"])
        cause = problem["msg"].removeprefix("Value error, ")
        problems.append(f"{place.removeprefix('.')}: {cause}" if place else cause)
    return "; ".join(problems)
