"""How many pages some findings would have made, had they been seen live."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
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


def play(findings: Iterable[Finding], policy: PagingPolicy) -> Iterator[Outgoing]:
    """Run the paging rules with event time as the clock, on final findings in the order of time."""
    book = Book()
    triage = Triage(book)
    ticked = now = 0.0
    for finding in findings:
        now = finding.timestamp
        if now >= ticked + _TICK:
            # A rise is paged up to a minute after the findings that made it.
            triage.tick(min(now, ticked + _TICK + MINUTE))
            ticked = now
            book.incidents = {incident.id: incident for incident in book.open.values()}
        triage.take(finding, policy, now)
        book.placements.clear()  # only a revision would need them
        yield from triage.outgoing
        triage.outgoing.clear()
    triage.tick(now + MINUTE)
    yield from triage.outgoing


def estimate_pages(findings: Iterable[Finding], policy: PagingPolicy) -> PageCount:
    wakes = Counter(
        "pagerduty" in targets
        for notice, targets in play(findings, policy)
        if notice.type == "incident.paged"
    )
    return PageCount(wakes[True], wakes[False])
