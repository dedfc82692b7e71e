"""The signs of success and failure found in one result, and what they add up to."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from turnwatch.detectors.memory import Deed
from turnwatch.model.messages import Status

# `doubt` is a failure that may be about something other than the call's own deed.
Sign = Literal["succeeded", "failed", "denied", "unfinished", "partial", "doubt", "some", "none"]


@dataclass(slots=True)
class Signals:
    deed: Deed
    asked: str  # the tool's name and arguments in lower case: a result that echoes them is no news
    found: dict[Sign, str] = field(default_factory=dict)

    def add(self, sign: Sign, cause: str) -> None:
        self.found.setdefault(sign, cause[:160])

    def weigh(self) -> tuple[Status, str]:
        """A failure outranks the success of the envelope around it."""
        found = self.found
        if "partial" in found:
            return "partial", found["partial"]
        for sign in ("denied", "failed"):
            if sign in found:
                return ("partial" if "some" in found else sign), found[sign]
        if "none" in found and "some" not in found and "unfinished" not in found:
            return "failed", found["none"]
        if "unfinished" in found:
            return "unfinished", found["unfinished"]
        if "doubt" in found:
            return "unknown", found["doubt"]
        return "succeeded", found.get("succeeded", "")
