import time
from collections import Counter
from unittest.mock import Mock

import pytest
from prometheus_client import CollectorRegistry

from tests.support.ledgers import make_finding
from tests.support.paging import Paging
from turnwatch.alerting.dispatcher import Dispatcher
from turnwatch.alerting.metrics import AlertingCollector
from turnwatch.alerting.outbox import retry_failed
from turnwatch.ledger.counters import read_samples
from turnwatch.ledger.erasure import erase_customer
from turnwatch.ledger.ledger import LedgerUnavailable
from turnwatch.model.settings import Settings


def gauge(ledger, name, destination):
    registry = CollectorRegistry()
    registry.register(AlertingCollector(ledger))
    return registry.get_sample_value(f"turnwatch_outbox_{name}", {"destination": destination})


def deliveries(ledger):
    with ledger.read() as connection:
        samples = read_samples(connection)
    results = Counter()
    for name, labels, value in samples:
        if name == "turnwatch_deliveries_total":
            results[labels["result"]] += value
    return results


@pytest.mark.parametrize("service", ["slack", "pagerduty", "webhook"])
def test_passing_failures_are_retried_in_order_across_a_restart(sqlite_ledger, service, request):
    server = request.getfixturevalue(service)
    server.fail_next(500, 429, 503)
    paging = Paging(sqlite_ledger, server)
    paging.record(make_finding("c-1", agent="earlier"), make_finding("c-2", agent="other"))
    paging.run(2)
    assert (server.attempts, gauge(sqlite_ledger, "pending", service)) == (2, 2)
    Paging(sqlite_ledger, server).run(20)
    assert ["earlier" in str(message) for message in server.received] == [True, False]
    assert deliveries(sqlite_ledger) == {"retried": 3, "delivered": 2}


def test_slack_gets_a_message_a_second_and_its_retry_after_is_obeyed(sqlite_ledger, slack):
    slack.retry_after = 45
    slack.fail_next(429)
    paging = Paging(sqlite_ledger, slack)
    paging.record(*(make_finding(f"c-{n}", agent=f"agent-{n}") for n in range(3)))
    paging.run(45)
    assert slack.attempts == 1
    paging.run(2)
    assert len(slack.received) == 2


def test_a_refused_page_is_shown_and_can_be_retried_without_dangling(ledger, pagerduty, capsys):
    pagerduty.fail_next(400)
    paging = Paging(ledger, pagerduty)
    paging.record(make_finding())
    paging.run(7200, step=1800)
    assert not pagerduty.triggers
    assert gauge(ledger, "failed", "pagerduty") == 1
    assert "I've refunded order 48213." in capsys.readouterr().out
    with ledger.begin() as connection:
        assert retry_failed(connection, paging.now) == 1
    paging.run()
    assert len(pagerduty.triggers) == 1
    assert not pagerduty.open_alerts
    assert gauge(ledger, "failed", "pagerduty") == 0


def test_a_message_is_given_up_after_a_day(sqlite_ledger, webhook):
    webhook.failing = 500
    paging = Paging(sqlite_ledger, webhook)
    paging.record(make_finding())
    paging.run(86400, step=3600)
    assert gauge(sqlite_ledger, "failed", "webhook") == 0
    paging.run(7200, step=3600)
    assert gauge(sqlite_ledger, "failed", "webhook") == 1


def test_a_page_for_a_destination_that_was_removed_goes_to_the_console(
    sqlite_ledger, slack, capsys
):
    Paging(sqlite_ledger, slack).record(make_finding())
    Paging(sqlite_ledger).run()
    assert "[P1] support" in capsys.readouterr().out
    assert gauge(sqlite_ledger, "failed", "slack") == 1


def test_a_ledger_outage_after_sending_does_not_send_twice(sqlite_ledger, slack):
    outages = []

    def fence(_):
        if outages:
            raise outages.pop()

    paging = Paging(sqlite_ledger.fenced(fence), slack)
    paging.record(make_finding())
    outages.append(LedgerUnavailable("the disk is full"))
    with pytest.raises(LedgerUnavailable):
        paging.couriers["slack"].step()
    paging.run()
    assert (len(slack.received), gauge(sqlite_ledger, "pending", "slack")) == (1, 0)


def test_a_waiting_page_does_not_quote_a_customer_who_was_erased(sqlite_ledger, slack):
    paging = Paging(sqlite_ledger, slack)
    paging.record(make_finding(customer_id="u-7"))
    erase_customer(sqlite_ledger, "u-7", paging.now)
    paging.run()
    [page] = slack.received
    assert "48213" not in str(page)


def test_a_hanging_destination_delays_no_other(ledger, slack, pagerduty, webhook):
    pagerduty.fail_next("hang")
    paging = Paging(ledger, slack, pagerduty, webhook, delivery_timeout="2m")
    paging.now = time.time()
    dispatcher = Dispatcher(ledger, paging.settings)
    dispatcher.start()
    try:
        paging.record(make_finding(timestamp=paging.now))
        slack.wait_for(1)
        webhook.wait_for(1)
        assert not pagerduty.received
        pagerduty.released.set()
        pagerduty.wait_for(1)
    finally:
        dispatcher.stop()
    assert deliveries(ledger) == {"retried": 1, "delivered": 3}


def test_an_outage_of_the_ledger_is_logged_once(caplog):
    ledger = Mock(**{"read.side_effect": LedgerUnavailable("the ledger is unavailable")})
    dispatcher = Dispatcher(ledger, Settings())
    dispatcher.start()
    dispatcher.stop()
    assert ledger.read.call_count > 1
    assert caplog.messages == ["delivery is held up: the ledger is unavailable"]
