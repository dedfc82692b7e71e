"""Holding back a verdict that the next message could overturn."""

from __future__ import annotations

from collections.abc import Callable
from typing import cast

from msgspec import Struct

from turnwatch.model.observations import Finding, Observation, Observed


class Held(Struct, array_like=True):
    observation: Observed
    due: float
    unheard: bool  # no earlier revision has been released


def hold(held: dict[str, Held], observations: list[Observation], due: float) -> list[Observation]:
    """Keep the provisional ones in `held`, and return those that can go out now."""
    ready: list[Observation] = []
    for observation in observations:
        earlier = held.pop(observation.id, None)
        if isinstance(observation, Finding) and observation.withdrawn:
            if not (earlier and earlier.unheard):
                ready.append(observation)
        elif not observation.provisional:
            ready.append(observation)
        else:
            observation.provisional = False
            first = earlier or Held(observation, due, unheard=observation.revision == 0)
            held[observation.id] = Held(observation, first.due, first.unheard)
    return ready


def release(held: dict[str, Held], is_ready: Callable[[Held], bool]) -> list[Observation]:
    ready = [id for id, entry in held.items() if is_ready(entry)]
    return [cast("Observation", held.pop(id).observation) for id in ready]
