from datetime import timedelta

import pytest
from sqlalchemy import func, select

from tests.support.ledgers import NOW, make_finding
from tests.support.paging import Paging
from turnwatch.alerting.mutes import add_mute
from turnwatch.alerting.retention import prune
from turnwatch.ledger.tables.alerting import incident_findings, incidents, outbox
from turnwatch.model.errors import UserError
from turnwatch.model.observations import Evidence

MISMATCH = {
    "kind": "state_mismatch",
    "reason": "state_contradicts",
    "customer_id": "kim@example.com",
    "evidence": Evidence(
        details={"entities": ["48213"], "expected": {"paid": True}, "actual": {"paid": False}}
    ),
}


def read(ledger, query):
    with ledger.read() as connection:
        return connection.scalars(query).all()


def test_an_incident_pages_updates_its_thread_and_resolves(ledger, slack, pagerduty, webhook):
    paging = Paging(ledger, slack, pagerduty, webhook)
    paging.record(make_finding("c-1"))
    paging.record(make_finding("c-1"), make_finding("c-2"))
    paging.run(3900, step=300)
    page, update, resolve = slack.received
    assert "thread_ts" not in page
    assert update["thread_ts"] == resolve["thread_ts"] == page["ts"]
    assert "1 new. 2 in all" in str(update)
    assert [event["event_action"] for event in pagerduty.received] == ["trigger", "resolve"]
    assert not pagerduty.open_alerts
    types = [event["type"] for event in webhook.received]
    assert types == ["incident.paged", "incident.updated", "incident.resolved"]


@pytest.mark.parametrize("agents", [1, 500])
def test_ten_thousand_findings_in_a_minute_make_a_handful_of_messages(
    sqlite_ledger, slack, pagerduty, agents
):
    paging = Paging(sqlite_ledger, slack, pagerduty)
    for batch in range(10):
        numbers = range(batch * 1000, batch * 1000 + 1000)
        paging.record(*(make_finding(f"c-{n}", agent=f"agent-{n % agents}") for n in numbers))
        paging.run(6)
    paging.run(4200, step=60)
    assert len(pagerduty.triggers) <= 8
    assert len([message for message in slack.received if "thread_ts" not in message]) <= 8
    assert not pagerduty.open_alerts
    assert read(sqlite_ledger, select(func.count()).select_from(incident_findings)) == [10_000]
    announced = select(incidents.c.findings).where(incidents.c.id.in_(select(outbox.c.incident_id)))
    assert sum(read(sqlite_ledger, announced)) == 10_000


@pytest.mark.parametrize(
    ("policy", "fields", "expected"),
    [
        ({}, {}, {"pagerduty", "slack", "webhook"}),
        ({}, {"severity": "P2"}, {"slack", "webhook"}),
        ({}, {"severity": "P3"}, set()),
        ({}, {"backfill": True}, set()),
        ({}, {"backfill": True, **MISMATCH}, set()),
        ({"agents": [{"agent": "sup*", "mode": "notify"}]}, {}, {"slack"}),
        ({"agents": [{"agent": "sales", "mode": "notify"}, {"mode": "shadow"}]}, MISMATCH, set()),
        ({"routes": [{"reason": "call_failed", "to": "Webhook"}]}, {}, {"webhook"}),
        ({"routes": [{"severity": ["p3"], "to": ["slack"]}]}, {"severity": "P3"}, {"slack"}),
        ({"routes": [{"action": "send", "to": "slack"}, {"to": []}]}, {}, set()),
    ],
)
def test_routes_and_modes(sqlite_ledger, slack, pagerduty, webhook, policy, fields, expected):
    Paging(sqlite_ledger, slack, pagerduty, webhook, policy=policy).record(make_finding(**fields))
    assert set(read(sqlite_ledger, select(outbox.c.destination))) == expected


def test_a_page_whose_route_is_not_set_up_goes_elsewhere(sqlite_ledger, slack):
    policy = {"routes": [{"to": "pagerduty"}]}
    Paging(sqlite_ledger, slack, policy=policy).record(make_finding())
    assert read(sqlite_ledger, select(outbox.c.destination)) == ["slack"]


def test_notify_mode_without_slack_prints_and_wakes_nobody(sqlite_ledger, pagerduty, capsys):
    paging = Paging(sqlite_ledger, pagerduty, policy={"agents": [{"mode": "notify"}]})
    paging.record(make_finding())
    paging.run()
    assert "Said: I've refunded order 48213." in capsys.readouterr().out
    assert not pagerduty.received


def test_old_events_page_once(sqlite_ledger, pagerduty):
    paging = Paging(sqlite_ledger, pagerduty)
    paging.record(*(make_finding(f"c-{n}", agent=f"a{n}", timestamp=NOW - 7200) for n in range(40)))
    paging.run()
    [trigger] = pagerduty.received
    assert "Digest" in trigger["payload"]["summary"]
    assert "30 × others" in trigger["payload"]["custom_details"]["Largest"]


def test_a_mute_holds_until_it_expires(ledger, pagerduty):
    paging = Paging(ledger, pagerduty)
    with ledger.begin() as connection:
        add_mute(connection, NOW, timedelta(seconds=5), tool="issue_*", reason="migration")
    paging.record(make_finding("c-1"), make_finding("c-2", action="send", tool="send_email"))
    paging.run()
    paging.record(make_finding("c-3"))
    paging.run()
    assert [event["payload"]["group"] for event in pagerduty.received] == ["send", "refund"]


def test_closing_an_incident_resolves_it_and_says_so_in_its_thread(ledger, slack, pagerduty):
    paging = Paging(ledger, slack, pagerduty)
    paging.record(make_finding())
    [incident_id] = read(ledger, select(incidents.c.id))
    with ledger.begin() as connection:
        for _ in range(2):
            paging.pager.close_incident(connection, incident_id, NOW, by="oncall", note="fixed")
        with pytest.raises(UserError, match="no incident"):
            paging.pager.close_incident(connection, "missing", NOW)
    paging.run()
    page, closed = slack.received
    assert closed["thread_ts"] == page["ts"]
    assert "Closed by oncall: fixed" in str(closed)
    assert len(pagerduty.received) == 2
    assert not pagerduty.open_alerts


def test_every_mismatch_reaches_the_webhook_and_a_withdrawal_clears_it(ledger, webhook):
    paging = Paging(ledger, webhook)
    found = [make_finding(f"c-{n}", timestamp=NOW - 86400, **MISMATCH) for n in range(3)]
    paging.record(*found)
    paging.record(found[0].model_copy(update={"revision": 1}))
    paging.run()
    paging.record(found[1].model_copy(update={"revision": 1, "withdrawn": True}))
    paging.run()
    page, *mismatches, cleared = webhook.received
    assert page["incident"]["scope"] == "findings"
    assert [event["finding"]["conversation_id"] for event in mismatches] == ["c-0", "c-1", "c-2"]
    wanted = MISMATCH["evidence"].details | {"customer_id": "kim@example.com", "action": "refund"}
    assert wanted.items() <= mismatches[0]["finding"].items()
    assert "kim@example.com" not in str(page)
    assert (cleared["type"], cleared["finding"]["id"]) == ("finding.cleared", found[1].id)


def test_a_confirmation_reaches_the_webhook(sqlite_ledger, webhook):
    paging, finding = Paging(sqlite_ledger, webhook), make_finding(severity="P3")
    paging.record(finding)
    with sqlite_ledger.begin() as connection:
        paging.pager.confirm(connection, finding.id, NOW, by="oncall", note="no refund exists")
    paging.run()
    [event] = webhook.received
    assert (event["type"], event["finding"]["id"]) == ("finding.confirmed", finding.id)
    assert event["review"] == {"by": "oncall", "note": "no refund exists"}


def test_pruning_keeps_what_is_open_or_undelivered(ledger, pagerduty):
    paging = Paging(ledger, pagerduty)
    paging.record(make_finding("c-1"))
    paging.run(7200, step=3600)
    paging.record(make_finding("c-2", timestamp=paging.now))
    with ledger.begin() as connection:
        prune(connection, paging.now + 1)
    assert read(ledger, select(incidents.c.closed_at)) == [None]
    assert read(ledger, select(outbox.c.status)) == ["pending"]
