"""Delivers one destination's messages, in order and at least once."""

from __future__ import annotations

import logging
from collections import deque
from collections.abc import Callable
from typing import Any

from msgspec import json
from sqlalchemy import Connection, Row

from turnwatch.alerting import outbox
from turnwatch.alerting.destinations.base import DeliveryError, Destination, Refused, TryLater
from turnwatch.alerting.metrics import DELIVERIES, PAGES
from turnwatch.alerting.notices import Notice
from turnwatch.alerting.page import write_page
from turnwatch.alerting.trend import DAY, HOUR
from turnwatch.ledger.identities import reveal
from turnwatch.ledger.ledger import Ledger
from turnwatch.ledger.rows import load
from turnwatch.model.observations import Finding
from turnwatch.model.settings.paging import PagingSettings

logger = logging.getLogger(__name__)

POLL = 0.2
_LONGEST_BACKOFF = 30
_PATIENCE = DAY
# So that a message that merely waited through an outage of turnwatch itself gets its tries.
_FEWEST_ATTEMPTS = 10


class Courier:
    """`destination` is None for one that is not set up, but may have messages from before."""

    def __init__(
        self,
        ledger: Ledger,
        settings: PagingSettings,
        name: str,
        destination: Destination | None,
        clock: Callable[[], float],
    ) -> None:
        self._ledger = ledger
        self._settings = settings
        self._name = name
        self._destination = destination
        self._clock = clock
        self._limit = destination.rate_limit if destination else None
        self._sent_at: deque[float] = deque(maxlen=self._limit.messages if self._limit else 0)
        self._unsaved: tuple[Row[Any], Notice, str | DeliveryError] | None = None

    def step(self) -> float:
        """Try the first message if it is due, and return the seconds until the next step.

        After `LedgerUnavailable`, the next step saves the attempt's result without sending again.
        """
        if not self._unsaved:
            with self._ledger.read() as connection:
                message = outbox.first_pending(connection, self._name)
                if not message:
                    return POLL
                if (wait := max(message.next_attempt_at, self._free_at()) - self._clock()) > 0:
                    return wait
                notice = json.decode(message.notice, type=Notice)
                finding = self._finding(connection, notice)
                thread = outbox.thread_of(connection, message)
                self._ledger.pass_fence(connection)
            self._unsaved = message, notice, self._send(message.id, notice, finding, thread)
            self._sent_at.append(self._clock())
        with self._ledger.begin() as connection:
            self._save(connection, *self._unsaved)
        self._unsaved = None
        return 0

    def _free_at(self) -> float:
        if self._limit and len(self._sent_at) == self._limit.messages:
            return self._sent_at[0] + self._limit.seconds
        return 0

    def _finding(self, connection: Connection, notice: Notice) -> Finding | None:
        finding = load(connection, Finding, [notice.finding_id]).get(notice.finding_id)
        if finding and not notice.incident:
            # A correction workflow cannot reach a customer by a masking token.
            ids = reveal(self._ledger, connection, [finding.customer_id, finding.conversation_id])
            finding.customer_id = ids[finding.customer_id]
            finding.conversation_id = ids[finding.conversation_id]
        return finding

    def _send(
        self, delivery_id: str, notice: Notice, finding: Finding | None, thread: str
    ) -> str | DeliveryError:
        if not self._destination:
            return Refused("this destination is no longer set up")
        try:
            page = write_page(delivery_id, notice, finding, self._settings)
            return self._destination.send(page, thread)
        except DeliveryError as error:
            return error
        except Exception as error:
            # One message that cannot be sent must not hold up all those behind it.
            return Refused(f"unexpected {type(error).__name__}")

    def _save(
        self, connection: Connection, message: Row[Any], notice: Notice, result: str | DeliveryError
    ) -> None:
        now, name, counters = self._clock(), self._name, self._ledger.counters
        is_page = notice.type == "incident.paged"
        exhausted = message.attempts >= _FEWEST_ATTEMPTS and now - message.queued_at > _PATIENCE
        if isinstance(result, str):
            outbox.record_attempt(
                connection, message, status="delivered", delivered_at=now, error="", thread=result
            )
            counters.add(connection, DELIVERIES, name, "delivered")
            if is_page:
                counters.add(connection, PAGES, name)
        elif isinstance(result, TryLater) and not exhausted:
            wait = max(min(2**message.attempts, _LONGEST_BACKOFF), min(result.wait, HOUR))
            outbox.record_attempt(
                connection, message, next_attempt_at=now + wait, error=str(result)
            )
            counters.add(connection, DELIVERIES, name, "retried")
            logger.warning("%s did not take a message: %s; next try in %d s", name, result, wait)
        else:
            outbox.record_attempt(connection, message, status="failed", error=str(result))
            counters.add(connection, DELIVERIES, name, "failed")
            logger.error("gave up a message to %s: %s; see `turnwatch alerts status`", name, result)
            if is_page and name != "console":
                outbox.enqueue(connection, [(notice, "console")])
