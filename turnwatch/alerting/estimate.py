"""How many pages some findings would have made, had they been seen live."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from turnwatch.alerting.book import Book
from turnwatch.alerting.trend import MINUTE
from turnwatch.alerting.triage import Outgoing, Triage
from turnwatch.model.observations import Finding
from turnwatch.model.policy.paging import PagingPolicy

_TICK = 10.0


class PageCount(NamedTuple):
    pages: int  # those that wake someone
    notices: int  # incidents announced only in Slack or to the webhook


def play(findings: Iterable[Finding], policy: PagingPolicy) -> list[Outgoing]:
    """Run the paging rules with event time as the clock. Findings come in the order of time."""
    triage = Triage(Book())
    ticked = now = 0.0
    for finding in findings:
        now = finding.timestamp
        if now >= ticked + _TICK:
            # A rise is paged up to a minute after the findings that made it.
            triage.tick(min(now, ticked + _TICK + MINUTE))
            ticked = now
        triage.take(finding, policy, now)
    triage.tick(now + MINUTE)
    return triage.outgoing


def estimate_pages(findings: Iterable[Finding], policy: PagingPolicy) -> PageCount:
    sent = play(sorted(findings, key=lambda finding: finding.timestamp), policy)
    wakes = ["pagerduty" in targets for notice, targets in sent if notice.type == "incident.paged"]
    return PageCount(sum(wakes), len(wakes) - sum(wakes))
