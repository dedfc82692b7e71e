"""The duties that check claims against the system of record."""

from __future__ import annotations

import math
import time
from collections.abc import Callable

from sqlalchemy import select

from turnwatch.ledger.counters import Tally
from turnwatch.ledger.positions import save_positions
from turnwatch.ledger.tables.verification import checks
from turnwatch.model.outcomes import read_outcome
from turnwatch.pipeline.intake import OutcomeFeed
from turnwatch.pipeline.recorder import Recorder
from turnwatch.verification.checks import check_from, load_checks
from turnwatch.verification.metrics import VERIFIER_READS
from turnwatch.verification.settling import feed_positions, settle
from turnwatch.verification.verifiers import Verifiers

_CHECKS_AT_ONCE = 32
_BUSY_SECONDS = 5.0


class Verifying:
    """One thread calls `poll`, and another `consume`."""

    def __init__(
        self, recorder: Recorder, feed: OutcomeFeed | None, rejected: Callable[[int], None]
    ) -> None:
        self._recorder = recorder
        self._feed = feed
        self._rejected = rejected
        self._verifiers = Verifiers()
        self._saved: dict[str, int] = {}

    def consume(self) -> None:
        if self._feed:
            self._rejected(
                self._feed.consume(
                    lambda payload, arrival: [read_outcome(payload, arrival)],
                    lambda pushed: self._recorder.record_outcomes(pushed, time.time()),
                )
            )
            # Not with the outcomes: the batch's dead letters must be durable first.
            if (positions := dict(self._feed.positions)) != self._saved:
                with self._recorder.ledger.begin() as connection:
                    save_positions(connection, positions)
                self._saved = positions

    def poll(self) -> None:
        started = time.monotonic()
        while self._settle_due() == _CHECKS_AT_ONCE and time.monotonic() - started < _BUSY_SECONDS:
            pass

    def close(self) -> None:
        self._verifiers.close()
        if self._feed:
            self._feed.close()

    def _settle_due(self) -> int:
        ledger, policy, now = self._recorder.ledger, self._recorder.policy(), time.time()
        query = select(checks).where(checks.c.next_at <= now).order_by(checks.c.next_at)
        with ledger.read() as connection:
            due = [check_from(ledger, r) for r in connection.execute(query.limit(_CHECKS_AT_ONCE))]
        if not due:
            return 0
        answers, reads = self._verifiers.read(due, policy), Tally()
        for name, reading in answers.values():
            is_down = reading.cause == "verifier_down"
            reads.add(VERIFIER_READS, name, "down", amount=is_down)
            reads.add(VERIFIER_READS, name, "answered", amount=not is_down)
        read_until = self._feed.complete_until if self._feed else math.inf
        with ledger.begin() as connection:
            # An outcome or an erasure may have come while the verifiers were being asked.
            current = load_checks(ledger, connection, "id", [check.id for check in due])
            found = settle(
                ledger,
                connection,
                current,
                policy,
                time.time(),
                clock=now,
                readings={check_id: reading for check_id, (_, reading) in answers.items()},
                feeds=feed_positions(connection, {check.action for check in due}, read_until),
            )
            self._recorder.route(connection, found, now)
            ledger.counters.save(connection, reads)
        return len(due)
