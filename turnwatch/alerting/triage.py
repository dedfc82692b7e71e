"""The paging rules: from findings to incidents and notices. No I/O and no clock."""

from __future__ import annotations

from hashlib import blake2b
from secrets import token_hex
from typing import NamedTuple

from turnwatch.alerting.book import Book, Placement
from turnwatch.alerting.incident import QUIET, Incident
from turnwatch.alerting.notices import Cause, Notice, NoticeType, Scope
from turnwatch.alerting.trend import MINUTE, RISE, WINDOW, Trend
from turnwatch.model.observations import Finding
from turnwatch.model.policy.paging import PagingPolicy

_PAGES_A_MINUTE = 3
_FAILURES_IN_A_RISE = 3
_KEPT_TOOLS = 100
_FAILED = ("call_failed", "call_denied")
_WAKES = frozenset({"pagerduty"})


class Outgoing(NamedTuple):
    notice: Notice
    targets: frozenset[str]


class Triage:
    """Changes the book, and appends what must be sent to `outgoing`."""

    def __init__(self, book: Book) -> None:
        self.book = book
        self.outgoing: list[Outgoing] = []

    def take(
        self,
        finding: Finding,
        policy: PagingPolicy,
        now: float,
        *,
        muted: bool = False,
        old: bool = False,
    ) -> None:
        """Take a new or revised finding. `old` sends it to the digest."""
        if placement := self.book.placements.get(finding.id):
            if not finding.withdrawn and finding.severity == placement.severity:
                return
            self._remove(finding, placement, now)
        if finding.withdrawn:
            return
        scope: Scope = "digest" if old else "findings"
        key = _key(scope) if old else _key(scope, _group(finding))
        targets = policy.targets(finding)
        if muted or not targets:
            # What shadow mode learns of a trickle spares the first day of paging.
            if finding.severity == "P1" and _is_weak(finding) and not (old or finding.repeats):
                self.book.trend(key).add(now)
            return
        incident = self._current(key, now)
        if finding.repeats:
            if incident:
                self._count(incident, finding)
                incident.reported += 1
            return
        incident = incident or self._open(key, scope, finding, now)
        if old:
            self._gather(incident, finding, targets, now)
        else:
            self._add(incident, finding, policy, now)

    def tick(self, now: float) -> None:
        for incident in self.book.due(now):
            if (announce_at := incident.announce_at) is not None and announce_at <= now:
                self._announce_digest(incident, now)
            if incident.resolve_at <= now:
                self.close(incident, "quiet", now)
                continue
            if incident.rise_check_at is not None and incident.rise_check_at <= now:
                self._page_if_risen(incident, frozenset(incident.targets), now)
            if (update_at := incident.update_at) is not None and update_at <= now:
                self._tell(incident, "incident.updated", incident.told - _WAKES, now)

    def close(
        self, incident: Incident, cause: Cause, now: float, by: str = "", note: str = ""
    ) -> None:
        if incident.closed_at is not None:
            return
        incident.closed_at, incident.closed_because, incident.closed_by = now, cause, by
        del self.book.open[incident.key]
        incident.example_id = ""
        self._tell(incident, "incident.resolved", incident.told, now, cause, by, note)
        if incident.scope in ("flood", "trickle"):
            for covered in self.book.covered_by(incident):
                covered.covered_by, covered.targets = "", set(covered.told)
                if not covered.told and cause != "withdrawn":
                    self.close(covered, cause, now, by)

    def _current(self, key: str, now: float) -> Incident | None:
        incident = self.book.open_incident(key)
        if incident and incident.resolve_at <= now and not incident.waiting:
            self.close(incident, "quiet", now)
            return None
        return incident

    def _open(self, key: str, scope: Scope, like: Finding | Incident, now: float) -> Incident:
        names = (like.agent, like.kind, like.action) if scope == "findings" else ("", "", "")
        incident = Incident(token_hex(8), key, scope, like.severity, *names, now, now)
        self.book.add(incident)
        return incident

    def _count(self, incident: Incident, finding: Finding) -> None:
        incident.count(_group(finding), 1)
        self.book.placements[finding.id] = Placement(incident.id, "", finding.severity)

    def _remove(self, finding: Finding, placement: Placement, now: float) -> None:
        del self.book.placements[finding.id]
        for incident_id in filter(None, (placement.incident_id, placement.cover_id)):
            if incident := self.book.incident(incident_id):
                incident.count(_group(finding, placement.severity), -1)
                if incident.example_id == finding.id:
                    incident.example_id = ""
                if not incident.findings:
                    self.close(incident, "withdrawn", now)

    def _gather(
        self, digest: Incident, finding: Finding, targets: frozenset[str], now: float
    ) -> None:
        self._count(digest, finding)
        digest.last_finding_at = now
        if finding.severity <= digest.severity:
            digest.severity, digest.example_id = finding.severity, finding.id
        if not digest.waiting:
            digest.waiting_since = now
        digest.waiting |= targets - digest.told

    def _announce_digest(self, digest: Incident, now: float) -> None:
        self._page(digest, frozenset(digest.waiting), "first", now)
        digest.waiting, digest.last_finding_at = set(), now

    def _add(self, incident: Incident, finding: Finding, policy: PagingPolicy, now: float) -> None:
        self._count(incident, finding)
        incident.last_finding_at = now
        failed, targets = finding.reason in _FAILED, policy.targets(finding)
        # During an outage, a page should show a failed call and not a passing false alarm.
        if failed or max(incident.failing_tools.values(), default=0) < now - WINDOW:
            incident.example_id = finding.id
        self._trend(incident, failed).add(now)

        if failed and self._starts_failing(incident, finding.tool, now):
            self._demand(incident, targets, "failed_call" if incident.targets else "first", now)
        elif targets <= incident.targets:
            self._page_if_risen(incident, targets, now)
        elif _is_weak(finding):
            self._page_weak(incident, targets, policy.weak_pages_a_day, now)
        else:
            self._demand(incident, targets, "first", now)

        if cover := self.book.incident(incident.covered_by) if incident.covered_by else None:
            self._add_to_cover(cover, finding, now)

    def _page_weak(
        self, incident: Incident, targets: frozenset[str], allowed: int, now: float
    ) -> None:
        """Weak reasons are where false alarms are, so they wake someone only as news."""
        trickles = self._trend(incident, failed=False).is_trickle(now)
        spent = self.book.trend("weak_pages")
        if not trickles and (not targets & _WAKES or spent.count_over_day(now) < allowed):
            self._demand(incident, targets, "first", now)
            if targets & _WAKES and not incident.covered_by:
                spent.add(now)
        elif incident.targets or self._has_risen(incident, now):
            self._page_if_risen(incident, targets, now)
        elif trickles:
            self._cover(incident, "trickle", _without_waking(targets), now)
        else:
            self._demand(incident, _without_waking(targets), "daily_limit", now)

    def _starts_failing(self, incident: Incident, tool: str, now: float) -> bool:
        failing = incident.failing_tools
        starts = tool not in failing or failing.pop(tool) <= now - QUIET
        failing[tool] = now
        if len(failing) > _KEPT_TOOLS:
            del failing[next(iter(failing))]
        return starts

    def _add_to_cover(self, cover: Incident, finding: Finding, now: float) -> None:
        placements = self.book.placements
        placements[finding.id] = placements[finding.id]._replace(cover_id=cover.id)
        cover.count(_group(finding), 1)
        cover.last_finding_at, cover.example_id = now, finding.id
        self._trend(cover, failed=False).add(now)
        self._page_if_risen(cover, frozenset(cover.targets), now)

    def _trend(self, incident: Incident, failed: bool) -> Trend:
        """Failed calls have their own trend, so that a noisy trickle cannot hide an outage."""
        return self.book.trend(f"{incident.key}:failed" if failed else incident.key)

    def _has_risen(self, incident: Incident, now: float) -> bool:
        # Soon after a page, a few failures are the ones that it was about.
        few = _FAILURES_IN_A_RISE if now - incident.paged_at >= 2 * WINDOW else RISE
        return self._trend(incident, failed=False).has_risen(now, RISE) or (
            bool(incident.failing_tools) and self._trend(incident, failed=True).has_risen(now, few)
        )

    def _page_if_risen(self, incident: Incident, targets: frozenset[str], now: float) -> None:
        earliest = incident.paged_at + (2 * WINDOW if incident.covered_by else MINUTE)
        if incident.targets and now < earliest and targets <= incident.targets:
            incident.rise_check_at = earliest
            return
        incident.rise_check_at = None
        if not self._has_risen(incident, now):
            return
        for failed in {False, bool(incident.failing_tools)}:
            trend = self._trend(incident, failed)
            trend.level = max(trend.level, trend.count(now))
        if incident.scope == "findings":
            self._demand(incident, targets, "rise", now)
        else:
            self._page(incident, targets, "rise", now)

    def _demand(
        self, incident: Incident, targets: frozenset[str], cause: Cause, now: float
    ) -> None:
        """Page, or leave it to a flood if these readers have just had several pages."""
        demands = self.book.trend(_key("pages", incident.severity, *sorted(targets)))
        demands.add(now)
        if demands.count(now, MINUTE) <= _PAGES_A_MINUTE:
            incident.covered_by = ""
            self._page(incident, targets, cause, now)
        else:
            self._cover(incident, "flood", targets, now)

    def _cover(self, incident: Incident, scope: Scope, targets: frozenset[str], now: float) -> None:
        key = _key(scope, incident.severity, *sorted(targets))
        cover = self._current(key, now) or self._open(key, scope, incident, now)
        if not cover.pages:
            cover.example_id = incident.example_id
            self._page(cover, targets, "first", now)
        cover.last_finding_at = now
        incident.covered_by, incident.paged_at = cover.id, now
        incident.targets |= targets

    def _page(self, incident: Incident, targets: frozenset[str], cause: Cause, now: float) -> None:
        superseded = incident.dedup_key if incident.told & targets & _WAKES else ""
        # The key must stay that of the open alert when PagerDuty is not among the targets.
        if targets & _WAKES or not incident.pages:
            incident.pages += 1
        incident.paged_at = now
        incident.targets |= targets
        incident.told |= targets
        self._tell(incident, "incident.paged", targets, now, cause)
        if superseded:
            summary = incident.summary()
            notice = Notice("incident.resolved", now, summary, "", "superseded", superseded)
            self.outgoing.append(Outgoing(notice, _WAKES))

    def _tell(
        self,
        incident: Incident,
        notice_type: NoticeType,
        targets: set[str] | frozenset[str],
        now: float,
        cause: Cause | None = None,
        by: str = "",
        note: str = "",
    ) -> None:
        summary, example = incident.summary(), incident.example_id
        notice = Notice(notice_type, now, summary, example, cause, incident.dedup_key, by, note)
        incident.reported, incident.reported_at = incident.findings, now
        if targets:
            self.outgoing.append(Outgoing(notice, frozenset(targets)))


def _is_weak(finding: Finding) -> bool:
    return finding.kind == "unverified_claim" and finding.reason not in _FAILED


def _without_waking(targets: frozenset[str]) -> frozenset[str]:
    return targets - _WAKES or frozenset({"slack"})


def _group(finding: Finding, severity: str = "") -> str:
    return f"{severity or finding.severity} {finding.kind}, {finding.agent}, {finding.action}"


def _key(prefix: str, *parts: str) -> str:
    return f"{prefix}:{blake2b(repr(parts).encode(), digest_size=12).hexdigest()}"
