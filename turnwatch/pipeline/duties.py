"""The periodic upkeep of the `serve` that holds the lease."""

from __future__ import annotations

import time
from collections.abc import Iterator

from turnwatch.alerting.pager import Pager
from turnwatch.alerting.retention import prune
from turnwatch.ledger.ledger import Ledger
from turnwatch.ledger.retention import expire, oldest_kept
from turnwatch.model.policy.live import LivePolicy
from turnwatch.model.settings import Settings

_SWEEP_SECONDS = 300.0
_SLICE_SECONDS = 0.1


def tend_incidents(ledger: Ledger, pager: Pager) -> None:
    with ledger.begin() as connection:
        pager.tick(connection, time.time())


class Expiring:
    """`step` does a slice of the sweep."""

    def __init__(self, ledger: Ledger, settings: Settings, policy: LivePolicy) -> None:
        self._ledger, self._settings, self._policy = ledger, settings, policy
        self._sweep: Iterator[int] = iter(())
        self._sweep_at = 0.0

    def step(self) -> None:
        now, policy = time.time(), self._policy.current
        for _ in self._sweep:
            if time.time() - now > _SLICE_SECONDS:
                return
        if now >= self._sweep_at:
            self._sweep = expire(self._ledger, self._settings, policy, now)
            self._sweep_at = now + _SWEEP_SECONDS
            with self._ledger.begin() as connection:
                prune(connection, oldest_kept(self._settings, policy, now))
