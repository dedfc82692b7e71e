"""How a metric is declared, and the cap on its labels."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from turnwatch.model.actions import ACTIONS

OVERFLOW = "other"
LABEL_CAPS = {"agent": 100, "action": 100, "tool": 300}
_LONGEST_LABEL = 100


@dataclass(frozen=True, eq=False)
class Metric:
    """`zeros` lists the label sets that are exported before their first increment.

    The labels `agent` and `action` are left out of it: each set is exported for every known agent
    and action. A metric with `buckets` is a histogram.
    """

    name: str
    help: str
    labels: tuple[str, ...] = ()
    kind: Literal["counter", "gauge", "histogram"] = "counter"
    zeros: Sequence[Mapping[str, str]] = field(default_factory=lambda: [{}])
    buckets: tuple[float, ...] = ()


class LabelCaps:
    """Admits the first values of each open-ended label, and calls the rest `other`."""

    def __init__(self) -> None:
        self._admitted: dict[str, set[str]] = {label: set() for label in LABEL_CAPS}
        self._admitted["action"].update(ACTIONS)

    def admit(self, label: str, value: str) -> str:
        admitted = self._admitted.get(label)
        if admitted is None or value in admitted or value == OVERFLOW:
            return value
        if len(admitted) >= LABEL_CAPS[label] or len(value) > _LONGEST_LABEL:
            return OVERFLOW
        admitted.add(value)
        return value
