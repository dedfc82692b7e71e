"""Background work that outlives its own failures, and shows them."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable
from threading import Event, Thread

from turnwatch.ledger.ledger import LedgerUnavailable
from turnwatch.model.errors import UserError
from turnwatch.pipeline.health import HealthMetrics

logger = logging.getLogger(__name__)

_PATIENCE_SECONDS = 60.0
_RETRY_SECONDS = 1.0


class Duty:
    """Calls `step` again and again on its own thread, `pause` seconds apart."""

    def __init__(
        self, name: str, step: Callable[[], object], pause: float, health: HealthMetrics
    ) -> None:
        self.name = name
        self._step = step
        self._pause = pause
        self._failures = health.duty_failures.labels(name)
        self._up = health.duty_up.labels(name)
        self._stopping = Event()
        self._responded_at = time.monotonic()
        self._logged: tuple[type[Exception], float] = Exception, 0
        self._thread = Thread(target=self._run, name=name, daemon=True)

    def start(self) -> None:
        self._up.set_function(lambda: self.is_up)
        self._responded_at = time.monotonic()
        self._thread.start()

    def stop(self) -> None:
        """Wait for the step in progress."""
        self._stopping.set()
        self._thread.join()

    @property
    def is_up(self) -> bool:
        """Waiting for the database counts as up, since a restart would not help."""
        silence = time.monotonic() - self._responded_at
        return self._stopping.is_set() or silence < _PATIENCE_SECONDS + self._pause

    def _run(self) -> None:
        pause = 0.0
        while not self._stopping.wait(pause):
            pause = self._pause
            try:
                self._step()
            except Exception as error:
                self._report(error)
                pause = _RETRY_SECONDS
                if not isinstance(error, LedgerUnavailable):
                    continue
            self._responded_at = time.monotonic()

    def _report(self, error: Exception) -> None:
        self._failures.inc()
        kind, logged_at = self._logged
        if type(error) is not kind or time.monotonic() - logged_at > _PATIENCE_SECONDS:
            self._logged = type(error), time.monotonic()
            if isinstance(error, UserError):
                logger.error("the %s duty will try again: %s", self.name, error)
            else:
                logger.error("the %s duty failed and will try again", self.name, exc_info=error)
