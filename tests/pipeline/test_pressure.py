"""A ledger that cannot take more makes senders wait, and loses nothing."""

import resource
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.ledgers import PostgresCluster
from tests.support.ports import wait_until
from tests.support.serving import ServeProcess
from tests.support.splits import one_message_an_event
from tests.support.synthetic import conversation
from turnwatch.ledger import database

# They have no index or id, so a refused one that left a trace would move the claim.
ASKED, CALLED, FAILED, CLAIMED = one_message_an_event(conversation("c-1", "failed"))


def assert_pushes_back(served, event):
    response = served.http.post("/v1/events", json=event)
    assert (response.status_code, response.headers["Retry-After"]) == (503, "2")
    assert "the ledger is unavailable" in response.text
    wait_until(lambda: served.http.get("/readyz").status_code == 503)
    assert served.http.get("/healthz").status_code == 200
    assert served.metric("turnwatch_ledger_up") == 0


def assert_nothing_was_lost(served):
    wait_until(lambda: served.http.get("/readyz").is_success)
    served.send(FAILED, CLAIMED)
    [finding] = served.findings()
    assert (finding.reason, finding.message_index) == ("call_failed", 3)
    assert served.metric("turnwatch_messages_total") == 4


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits a running process")
def test_a_disk_that_takes_no_more(tmp_path):
    with ServeProcess(tmp_path, verdict_wait="0s") as served:
        served.send(ASKED, CALLED)
        size = (served.settings.data_dir / "ledger.db-wal").stat().st_size
        unlimited = resource.prlimit(served.process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(served.process.pid, resource.RLIMIT_FSIZE, (size, unlimited[1]))
        assert_pushes_back(served, FAILED)
        resource.prlimit(served.process.pid, resource.RLIMIT_FSIZE, unlimited)
        assert_nothing_was_lost(served)


def test_a_database_that_is_too_slow(serve, ledger_settings, monkeypatch):
    monkeypatch.setattr(database, "WAIT_SECONDS", 1)
    served = serve(database_url=ledger_settings.database_url, verdict_wait="0s")
    served.send(ASKED, CALLED)
    with served.open_ledger() as ledger, ledger.begin() as connection:
        if ledger_settings.database_url:
            connection.exec_driver_sql("SET idle_in_transaction_session_timeout = 0")
        assert_pushes_back(served, FAILED)
    assert_nothing_was_lost(served)


def test_a_database_that_restarts(serve):
    with PostgresCluster() as cluster:
        served = serve(database_url=cluster.create_database(), verdict_wait="0s")
        served.send(ASKED, CALLED)
        cluster.stop()
        assert_pushes_back(served, FAILED)
        cluster.start()
        assert_nothing_was_lost(served)


def test_what_waits_in_memory_is_bounded(serve):
    served = serve(max_request_bytes=2000)
    events = [conversation(f"c-{n}", "failed") | {"padding": "x" * 1000} for n in range(12)]
    with ThreadPoolExecutor(len(events)) as senders:
        with served.open_ledger() as ledger, ledger.begin():
            posts = [senders.submit(served.http.post, "/v1/events", json=e) for e in events]
            wait_until(lambda: sum(post.done() for post in posts) >= 7)
        statuses = [post.result().status_code for post in posts]
    assert set(statuses) == {200, 503}
    assert served.metric("turnwatch_conversations_total") == statuses.count(200)
