"""Applies the paging rules inside a ledger transaction, and queues what they decide."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from sqlalchemy import Connection

from turnwatch.alerting.holds import active_holds, place_hold
from turnwatch.alerting.ledger_book import LedgerBook
from turnwatch.alerting.mutes import active_mutes
from turnwatch.alerting.notices import Notice
from turnwatch.alerting.outbox import enqueue, reported_findings
from turnwatch.alerting.triage import Triage
from turnwatch.model.errors import UserError
from turnwatch.model.observations import Finding
from turnwatch.model.policy.paging import PagingPolicy
from turnwatch.model.settings.paging import PagingSettings

# These are found when a window ends, which may be days after their event.
_FOUND_LATE = ("state_mismatch", "duplicate_write")


class Pager:
    """Keeps nothing in memory, so a rollback or a second process cannot confuse it."""

    def __init__(self, settings: PagingSettings) -> None:
        self._configured = settings.destinations - {"console"}
        self._digest_after = settings.digest_after.total_seconds()

    def route(
        self, connection: Connection, findings: Sequence[Finding], policy: PagingPolicy, now: float
    ) -> None:
        """Take findings that were just stored: new, revised or withdrawn."""
        # A backfill may still withdraw a finding that paged.
        live = [finding for finding in findings if finding.withdrawn or not finding.backfill]
        if not live:
            return
        mutes = active_mutes(connection, now)
        with self._triage(connection, now, [finding.id for finding in live]) as triage:
            # The gravest first, so that nothing is queued ahead of a P1.
            for finding in sorted(live, key=lambda finding: finding.severity):
                muted = any(mute.covers(finding) for mute in mutes)
                late = now - finding.timestamp > self._digest_after
                old = late and finding.kind not in _FOUND_LATE
                triage.take(finding, policy, now, muted=muted, old=old)
                if not (muted or old or finding.withdrawn):
                    _hold(connection, finding, policy, now)
        if "webhook" in self._configured:
            notices = _corrections(connection, live, policy, now)
            enqueue(connection, ((notice, "webhook") for notice in notices))

    def tick(self, connection: Connection, now: float) -> None:
        """Queue the updates, digests and resolves that are due. Call it about once a second."""
        with self._triage(connection, now) as triage:
            triage.tick(now)

    def close_incident(
        self, connection: Connection, incident_id: str, now: float, *, by: str = "", note: str = ""
    ) -> None:
        """Resolve it wherever it was announced. Closing it again does nothing."""
        with self._triage(connection, now) as triage:
            incident = triage.book.incident(incident_id)
            if not incident:
                raise UserError(f"no incident has the id {incident_id!r}")
            triage.close(incident, "closed", now, by, note)

    def confirm(
        self, connection: Connection, finding_id: str, now: float, *, by: str = "", note: str = ""
    ) -> None:
        """Tell the webhook, if there is one, that a reviewer has confirmed the finding."""
        if "webhook" in self._configured:
            notice = Notice("finding.confirmed", now, finding_id=finding_id, by=by, note=note)
            enqueue(connection, [(notice, "webhook")])

    @contextmanager
    def _triage(
        self, connection: Connection, now: float, finding_ids: Iterable[str] = ()
    ) -> Iterator[Triage]:
        book = LedgerBook(connection, finding_ids)
        triage = Triage(book)
        yield triage
        book.save(now)
        messages = [
            (notice, destination)
            for notice, targets in triage.outgoing
            for destination in sorted(self._destinations(notice, targets))
        ]
        enqueue(connection, messages)

    def _destinations(self, notice: Notice, targets: frozenset[str]) -> frozenset[str]:
        """A notice whose targets are not set up goes to another that can take it."""
        if (reached := targets & self._configured) or notice.cause == "superseded":
            return reached
        others = self._configured if "pagerduty" in targets else frozenset()
        return others or frozenset({"console"})


def _hold(connection: Connection, finding: Finding, policy: PagingPolicy, now: float) -> None:
    if not policy.hold_on_p1 or finding.severity != "P1" or policy.mode(finding.agent) == "shadow":
        return
    held = finding.agent, finding.action
    if held not in {(hold.agent, hold.action) for hold in active_holds(connection, now)}:
        place_hold(
            connection,
            now,
            policy.hold_on_p1,
            *held,
            reason=f"finding {finding.id}",
            by="hold_on_p1",
        )


def _corrections(
    connection: Connection, findings: Sequence[Finding], policy: PagingPolicy, now: float
) -> Iterator[Notice]:
    """Each mismatch is a customer to be told, so no grouping, route or mute holds it back."""
    relevant = [f for f in findings if f.withdrawn or f.kind == "state_mismatch"]
    reported = reported_findings(connection, [finding.id for finding in relevant])
    for finding in relevant:
        if finding.withdrawn:
            if finding.id in reported:
                yield Notice("finding.cleared", now, finding_id=finding.id)
        elif finding.id not in reported and policy.mode(finding.agent) != "shadow":
            yield Notice("finding.state_mismatch", now, finding_id=finding.id)
