"""Recording observations, with all that follows from them, in one transaction."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from sqlalchemy import Connection

from turnwatch.ledger.complaint_join import link_complaints
from turnwatch.ledger.ledger import Ledger
from turnwatch.ledger.store import Changes, store
from turnwatch.model.observations import Finding, Observed
from turnwatch.model.outcomes import Outcome
from turnwatch.model.policy import Policy
from turnwatch.verification.settling import open_checks, take_outcomes

Route = Callable[[Connection, Sequence[Finding], Policy, float], None]
Join = Callable[[Ledger, Connection, Changes, Policy, float], list[Finding]]

# Each sees what a batch changed, stores the findings that follow from it, and returns them.
JOINS: list[Join] = [
    link_complaints,
    open_checks,
]


class Recorder:
    """`route` hears of each new, revised and withdrawn finding, inside the transaction."""

    def __init__(
        self, ledger: Ledger, policy: Callable[[], Policy], route: Route | None = None
    ) -> None:
        self.ledger = ledger
        self.policy = policy
        self._route = route

    def record(self, observations: Iterable[Observed], now: float) -> Changes:
        """Durable on return. Raises `LedgerUnavailable`; recording a batch again is harmless."""
        with self.ledger.begin() as connection:
            return self.record_in(connection, observations, now)

    def record_in(
        self, connection: Connection, observations: Iterable[Observed], now: float
    ) -> Changes:
        """The same, as part of the caller's transaction."""
        policy = self.policy()
        changes = store(self.ledger, connection, observations, now)
        for join in JOINS:
            changes.findings += join(self.ledger, connection, changes, policy, now)
        self.route(connection, changes.findings, now)
        return changes

    def record_outcomes(self, pushed: Sequence[Outcome], now: float) -> None:
        """Durable on return. Raises `LedgerUnavailable`; recording them again is harmless."""
        with self.ledger.begin() as connection:
            found = take_outcomes(self.ledger, connection, pushed, self.policy(), now)
            self.route(connection, found, now)

    def route(self, connection: Connection, findings: Sequence[Finding], now: float) -> None:
        if self._route and findings:
            self._route(connection, findings, self.policy(), now)
