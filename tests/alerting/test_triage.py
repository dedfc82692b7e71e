from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.ledgers import NOW, make_finding
from turnwatch.alerting.book import Book
from turnwatch.alerting.estimate import estimate_pages
from turnwatch.alerting.trend import DAY, HOUR, MINUTE
from turnwatch.alerting.triage import Triage
from turnwatch.model.policy import Policy


class Desk:
    """Triage with a clock that the test moves."""

    def __init__(self):
        self.triage, self.now, self.policy, self._numbers = Triage(Book()), NOW, Policy(), count()

    def find(self, times=1, old=False, **fields):
        for _ in range(times):
            finding = make_finding(f"c-{next(self._numbers)}", **fields)
            self.triage.take(finding, self.policy, self.now, old=old)
        return finding

    def revise(self, finding, **fields):
        revised = finding.model_copy(update=fields)
        self.triage.take(revised, self.policy, self.now)
        return revised

    def wait(self, seconds):
        end = self.now + seconds
        while self.now < end:
            self.now = min(end, self.now + 20)
            self.triage.tick(self.now)

    def trickle(self, hours, every):
        for _ in range(int(hours * HOUR / every)):
            self.find(reason="no_call")
            self.wait(every)

    def sent(self, target, what=""):
        return [n for n, to in self.triage.outgoing if target in to and n.type.endswith(what)]

    @property
    def pages(self):
        return self.sent("pagerduty", "paged")

    @property
    def open_alerts(self):
        last = {notice.dedup_key: notice.type for notice in self.sent("pagerduty")}
        return [key for key, what in last.items() if what == "incident.paged"]


@pytest.fixture
def desk():
    return Desk()


def test_the_first_finding_pages_and_the_rest_make_one_slack_update(desk):
    first = desk.find()
    desk.find(4)
    assert [page.finding_id for page in desk.pages] == [first.id]
    desk.wait(5 * MINUTE - 1)
    assert not desk.sent("slack", "updated")
    desk.wait(30 * MINUTE)
    [update] = desk.sent("slack", "updated")
    assert (update.incident.new_findings, update.incident.findings) == (4, 5)
    assert len(desk.sent("pagerduty")) == 1


@pytest.mark.parametrize("reason", ["call_failed", "no_call"])
def test_a_quiet_hour_resolves_and_a_later_finding_pages_under_a_new_key(desk, reason):
    desk.find(5, reason=reason)
    desk.wait(HOUR - 1)
    [first_key] = desk.open_alerts
    desk.wait(1)
    assert not desk.open_alerts
    desk.find(reason=reason)
    assert len(desk.open_alerts) == 1
    assert desk.open_alerts != [first_key]


def test_a_tenfold_rise_pages_anew_and_resolves_the_alert_that_it_supersedes(desk):
    desk.find(9)
    desk.wait(2 * MINUTE)
    assert len(desk.pages) == 1
    desk.find()
    first, second = desk.pages
    assert second.cause == "rise"
    assert desk.open_alerts == [second.dedup_key] != [first.dedup_key]
    assert not desk.sent("slack", "resolved")


@pytest.mark.parametrize("a_minute", [1, 8, 200])
def test_a_constant_outage_pages_at_most_twice(desk, a_minute):
    for _ in range(60):
        desk.find(a_minute)
        desk.wait(MINUTE)
    assert len(desk.pages) <= 2


def test_a_repeat_is_counted_but_never_delivered(desk):
    first = desk.find()
    desk.find(20, repeats=first.id)
    desk.wait(HOUR)
    desk.find(repeats=first.id)
    page, resolve = desk.sent("slack")
    assert (page.incident.findings, resolve.incident.findings) == (1, 21)


def test_an_incident_resolves_when_its_last_finding_is_withdrawn(desk):
    first, second = desk.find(), desk.find()
    desk.revise(first, withdrawn=True)
    assert desk.open_alerts
    desk.revise(second, withdrawn=True)
    assert not desk.open_alerts
    assert desk.sent("slack")[-1].cause == "withdrawn"


def test_a_revision_pages_or_resolves_only_when_the_severity_changes(desk):
    doubtful = desk.find(severity="P3")
    assert not desk.triage.outgoing
    grave = desk.revise(doubtful, severity="P1")
    desk.revise(grave, corrected=True)
    assert len(desk.triage.outgoing) == len(desk.open_alerts) == 1
    desk.revise(grave, severity="P3")
    assert not desk.open_alerts


def test_old_events_make_one_digest_that_pages_once_it_holds_a_p1(desk):
    desk.find(50, old=True, severity="P2")
    desk.wait(MINUTE)
    assert (len(desk.pages), len(desk.sent("slack"))) == (0, 1)
    for agent in range(30):
        desk.find(old=True, agent=f"agent-{agent}")
        desk.wait(10)
    desk.wait(2 * HOUR)
    [page] = desk.pages
    assert (page.incident.scope, page.incident.severity) == ("digest", "P1")
    assert sum(desk.sent("slack")[-1].incident.groups.values()) == 80


def test_a_flood_of_p2_findings_does_not_swallow_a_p1(desk):
    for agent in range(50):
        desk.find(severity="P2", agent=f"agent-{agent}")
    grave = desk.find()
    assert [page.finding_id for page in desk.pages] == [grave.id]


def test_a_new_incident_has_its_own_page_once_a_flood_has_passed(desk):
    for agent in range(50):
        desk.find(agent=f"agent-{agent}")
    desk.wait(2 * MINUTE)
    desk.find(agent="billing")
    assert desk.pages[-1].incident.agent == "billing"


@pytest.mark.parametrize("every", [MINUTE, 10 * MINUTE, 90 * MINUTE])
def test_a_steady_trickle_stops_paging_until_it_rises(desk, every):
    desk.trickle(hours=15, every=every)
    learnt = len(desk.pages)
    desk.trickle(hours=12, every=every)
    assert len(desk.pages) == learnt <= 3
    desk.find(60, reason="no_call")
    assert desk.pages[learnt].cause == "rise"


def test_a_failed_call_pages_at_once_in_the_midst_of_a_trickle(desk):
    desk.trickle(hours=5, every=10 * MINUTE)
    failed = desk.find()
    assert desk.pages[-1].finding_id == failed.id
    assert len(desk.open_alerts) == 1


def test_an_outage_pages_although_one_failure_paged_earlier_in_the_hour(desk):
    desk.find()
    desk.wait(20 * MINUTE)
    desk.find(3)
    assert [page.cause for page in desk.pages] == ["first", "rise"]


def test_a_trickle_is_learnt_in_shadow_mode_and_forgotten_after_a_day(desk):
    desk.policy = Policy(agents=[{"mode": "shadow"}])
    desk.trickle(hours=4, every=HOUR)
    assert not desk.triage.outgoing
    desk.policy = Policy()
    desk.find(reason="no_call")
    assert not desk.pages
    assert [notice.incident.scope for notice in desk.sent("slack")] == ["trickle"]
    desk.wait(DAY)
    desk.find(reason="no_call")
    assert len(desk.pages) == 1


def test_past_the_daily_limit_a_weak_reason_goes_to_slack_and_a_failed_call_still_pages(desk):
    for agent in range(10):
        desk.find(2, agent=f"agent-{agent}", reason="no_call")
        desk.wait(2 * MINUTE)
    assert (len(desk.pages), len(desk.sent("slack", "paged"))) == (8, 10)
    desk.find(agent="agent-9")
    desk.find(10, agent="agent-8", reason="no_call")
    desk.wait(DAY)
    desk.find(reason="no_call")
    assert [page.cause for page in desk.pages[8:]] == ["failed_call", "rise", "first"]


def test_the_estimate_runs_on_event_time():
    times = [0, 60, 3 * HOUR, 6 * HOUR]
    findings = [make_finding(f"c-{at}", timestamp=NOW + at) for at in times]
    findings[:0] = [make_finding("c-p2", severity="P2"), make_finding("c-p3", severity="P3")]
    assert estimate_pages(findings, Policy()) == (3, 1)


STEPS = st.tuples(
    st.sampled_from(["find", "find", "old", "withdraw", "regrade", "close"]),
    st.integers(0, 7),
    st.sampled_from(["call_failed", "no_call"]),
    st.sampled_from([1, 1, 12]),
    st.sampled_from([0, 0, 0, 30, 400, 4000]),
)


@given(st.lists(STEPS, min_size=10, max_size=40))
def test_whatever_happens_every_finding_is_counted_and_every_alert_resolved(steps):
    desk, found = Desk(), []
    book = desk.triage.book
    for step, number, reason, times, pause in steps:
        if step in ("find", "old"):
            found.append(desk.find(times, step == "old", agent=f"a{number}", reason=reason))
        elif step == "close" and book.open:
            desk.triage.close([*book.open.values()][number % len(book.open)], "closed", desk.now)
        elif found:
            change = {"withdrawn": True} if step == "withdraw" else {"severity": "P2"}
            desk.revise(found[number % len(found)], **change)
        desk.wait(pause)
    desk.wait(HOUR + MINUTE)
    own = [i for i in book.incidents.values() if i.scope in ("findings", "digest")]
    assert sum(incident.findings for incident in own) == len(book.placements)
    assert not book.open
    assert not desk.open_alerts
    assert len({page.dedup_key for page in desk.pages}) == len(desk.pages)
