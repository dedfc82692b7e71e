"""What the engine hands to its runner."""

from __future__ import annotations

from dataclasses import dataclass, field

from turnwatch.model.counts import Counts
from turnwatch.model.errors import InvalidInput
from turnwatch.model.messages import Segment
from turnwatch.model.observations import Observation
from turnwatch.model.spans import Span


@dataclass(slots=True)
class Output:
    observations: list[Observation] = field(default_factory=list)
    # Assembled traces, to be routed to their conversations and applied there.
    forwarded: list[Span] = field(default_factory=list)
    # Items that were accepted to wait, and failed when their turn came.
    rejected: list[tuple[Segment | Span, InvalidInput]] = field(default_factory=list)
    counts: dict[str, Counts] = field(default_factory=dict)  # increments, by agent


def add_counts(total: Counts, more: Counts) -> None:
    for name in Counts.__struct_fields__:
        setattr(total, name, getattr(total, name) + getattr(more, name))
