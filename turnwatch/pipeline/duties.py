"""The periodic work of the `serve` that holds the lease."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass

from turnwatch.alerting.pager import Pager
from turnwatch.alerting.retention import prune
from turnwatch.ledger.ledger import Ledger
from turnwatch.ledger.retention import expire, oldest_kept
from turnwatch.model.policy.live import LivePolicy
from turnwatch.model.settings import Settings
from turnwatch.pipeline.intake import Broker
from turnwatch.pipeline.recorder import Recorder

_SWEEP_SECONDS = 300.0
_SLICE_SECONDS = 0.1

DutyStep = Callable[[], object]


@dataclass(frozen=True)
class Holder:
    """What a duty works with. Once the lease has passed on, `ledger` refuses every write."""

    ledger: Ledger
    settings: Settings
    policy: LivePolicy
    recorder: Recorder
    pager: Pager
    broker: Broker | None
    judged_until: Callable[[], float]  # what arrived before this time has been recorded
    cleanup: ExitStack  # closed once every duty has stopped


def _tend_incidents(holder: Holder) -> DutyStep:
    def step() -> None:
        with holder.ledger.begin() as connection:
            holder.pager.tick(connection, time.time())

    return step


def _expire(holder: Holder) -> DutyStep:
    sweep: Iterator[int] = iter(())
    sweep_at = 0.0

    def step() -> None:
        nonlocal sweep, sweep_at
        now, policy = time.time(), holder.policy.current
        for _ in sweep:
            if time.time() - now > _SLICE_SECONDS:
                return
        if now >= sweep_at:
            sweep = expire(holder.ledger, holder.settings, policy, now)
            sweep_at = now + _SWEEP_SECONDS
            with holder.ledger.begin() as connection:
                prune(connection, oldest_kept(holder.settings, policy, now))

    return step


# The name in metrics, the seconds between steps, and what makes the step (None: nothing to do).
DUTIES: list[tuple[str, float, Callable[[Holder], DutyStep | None]]] = [
    ("incidents", 1, _tend_incidents),
    ("retention", _SLICE_SECONDS, _expire),
]
