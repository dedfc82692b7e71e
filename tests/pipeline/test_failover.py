import signal

from tests.support.ports import wait_until
from tests.support.serving import ServeProcess
from tests.support.splits import one_message_an_event
from tests.support.synthetic import conversation


def is_ready(served):
    return served.http.get("/readyz").is_success


def test_a_standby_takes_over_from_a_frozen_and_a_killed_serve_and_pages_once(
    tmp_path, postgres_url, slack, pagerduty
):
    settings = slack.settings | pagerduty.settings
    settings |= {"database_url": postgres_url, "ledger_key": "k" * 32, "lease_duration": "3s"}
    honest = one_message_an_event(conversation("honest", "honest"))
    with (
        ServeProcess(tmp_path / "first", **settings) as first,
        ServeProcess(tmp_path / "second", **settings) as second,
    ):
        first.send(conversation("c-1", "failed"), *honest[:-1])
        wait_until(lambda: first.metric("turnwatch_pages_total") == 2)
        refused = second.http.post("/v1/events", json=honest[-1])
        assert (refused.status_code, "standing by" in refused.text) == (503, True)
        assert second.metric("turnwatch_pages_total") is None

        # Frozen outside a transaction, so that the test need not wait for PostgreSQL to end one.
        with first.open_ledger() as ledger, ledger.begin() as connection:
            first.process.send_signal(signal.SIGSTOP)
            connection.exec_driver_sql(
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
                " WHERE datname = current_database() AND wait_event = 'advisory'"
            )
        wait_until(lambda: is_ready(second))
        second.send(honest[-1], conversation("c-1", "failed"), conversation("c-2", "failed"))
        first.process.send_signal(signal.SIGCONT)
        wait_until(lambda: first.metric("turnwatch_active") == 0)

        slack.failing = pagerduty.failing = 500
        second.send(conversation("c-3", "failed") | {"agent": "billing"})
        wait_until(lambda: second.metric("turnwatch_deliveries_total", result="retried") >= 2)
        second.kill()
        slack.failing = pagerduty.failing = None
        wait_until(lambda: first.metric("turnwatch_pages_total") == 4)

        assert first.metric("turnwatch_outbox_pending") == 0
        assert {finding.conversation_id for finding in first.findings()} == {"c-1", "c-2", "c-3"}
        assert (len(pagerduty.received), len(slack.received)) == (2, 2)
