"""Runs a thread for each destination, so that one that hangs delays no other."""

from __future__ import annotations

import logging
import time
from threading import Event, Lock, Thread

from turnwatch.alerting.courier import POLL, Courier
from turnwatch.alerting.destinations.configured import build_destinations
from turnwatch.alerting.notices import DESTINATIONS
from turnwatch.ledger.ledger import Ledger
from turnwatch.model.errors import UserError
from turnwatch.model.settings.paging import PagingSettings

logger = logging.getLogger(__name__)

_STOP_WAIT = 8.0
_LOG_SECONDS = 60.0


class Dispatcher:
    """Only one may run on a ledger at a time."""

    def __init__(self, ledger: Ledger, settings: PagingSettings) -> None:
        self._ledger = ledger
        self._settings = settings
        self._destinations = build_destinations(settings)
        self._stopping = Event()
        self._stopped = Event()
        self._threads: dict[Thread, Event] = {}
        self._holdups = _Holdups()

    def start(self) -> None:
        self._stopping, self._stopped, self._threads = Event(), Event(), {}
        for name in DESTINATIONS:
            destination, woken = self._destinations.get(name), Event()
            courier = Courier(self._ledger, self._settings, name, destination, time.time)
            arguments = (courier, woken, self._stopping, self._stopped, self._holdups)
            thread = Thread(target=_deliver, args=arguments, name=f"deliver-{name}", daemon=True)
            self._threads[thread] = woken
            thread.start()

    def wake(self) -> None:
        """Look for new messages now, without waiting for the next poll."""
        for woken in list(self._threads.values()):
            woken.set()

    def stop(self) -> None:
        """Deliver, for a few seconds, what can go at once. The rest stays in the outbox."""
        self._stopping.set()
        self.wake()
        deadline = time.monotonic() + _STOP_WAIT
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))
        self._stopped.set()


class _Holdups:
    """Every thread meets the same outage each second, and one line a minute tells of it."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._quiet_until: dict[type[Exception], float] = {}

    def log(self, error: Exception) -> None:
        with self._lock:
            now = time.monotonic()
            if now < self._quiet_until.get(type(error), now):
                return
            self._quiet_until[type(error)] = now + _LOG_SECONDS
        cause = error if isinstance(error, UserError) else type(error).__name__
        logger.error("delivery is held up: %s", cause)


def _deliver(
    courier: Courier, woken: Event, stopping: Event, stopped: Event, holdups: _Holdups
) -> None:
    while not stopped.is_set():
        is_last_look = stopping.is_set()
        try:
            wait = min(courier.step(), POLL)
        except Exception as error:
            holdups.log(error)
            wait = 1
        if wait and is_last_look:
            return
        if not stopping.is_set() and woken.wait(wait):
            woken.clear()
