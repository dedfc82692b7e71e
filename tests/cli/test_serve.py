import json
import logging
import signal
import socket

import pytest

from tests.support.ports import wait_until
from tests.support.serving import ServeProcess
from tests.support.synthetic import conversation
from turnwatch.cli.logs import configure_logging
from turnwatch.model.errors import UserError
from turnwatch.model.settings import Settings


def test_sigterm_answers_the_request_in_progress_and_sends_its_page(tmp_path, pagerduty):
    body = json.dumps(conversation("c-1", "failed")).encode()
    with ServeProcess(tmp_path, verdict_wait="0s", **pagerduty.settings) as served:

        def interrupted_body():
            yield body[:10]
            assert served.http.get("/healthz").is_success
            served.process.send_signal(signal.SIGTERM)
            wait_until(lambda: "finishing the requests" in served.log)
            yield body[10:]

        assert served.http.post("/v1/events", content=interrupted_body()).status_code == 200
        assert served.process.wait(60) == 0
        assert len(served.findings()) == len(pagerduty.triggers) == 1


def test_logs_are_json_and_hold_no_transcript_or_secret(tmp_path, slack, webhook, postgres_url):
    secrets = {
        "ingest_token": "ingest-SECRET-0123456789",
        "ledger_key": "SECRET" * 6,
        "database_url": postgres_url.replace("turnwatch@", "turnwatch:SECRET@"),
    }
    event = conversation("c-1", "failed") | {"customer_id": "PRIVATE"}
    event["messages"][3]["content"] = "I've refunded order 48213 for PRIVATE."
    slack.fail_next(500)
    webhook.fail_next("hang")
    settings = slack.webhook_settings | webhook.settings | secrets
    with ServeProcess(tmp_path, log_level="debug", delivery_timeout="1s", **settings) as served:
        served.send(event)
        served.http.post("/v1/events", content='{"messages": PRIVATE')
        served.reviewer.post("/v1/events?PRIVATE", headers={"Authorization": "Bearer SECRET"})
        assert "PRIVATE" in json.dumps([slack.wait_for(1), webhook.wait_for(1)])
        served.stop()
    lines = [json.loads(line) for line in served.log.splitlines()]
    assert {line["level"] for line in lines} >= {"info", "warning"}
    assert [
        word for word in ("PRIVATE", "48213", "SECRET", "loopback-") if word in served.log
    ] == []


def test_a_logged_exception_shows_its_place_and_not_its_text(capsys, monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [])
    monkeypatch.setattr(logging, "captureWarnings", lambda _: None)
    configure_logging(Settings(log_format="json"))
    said = "PRIVATE"
    try:
        int(said)
    except ValueError:
        logging.getLogger("turnwatch.test").exception("it failed")
    line = json.loads(capsys.readouterr().err)
    assert (line["error"], "test_serve.py" in line["traceback"]) == ("ValueError", True)
    assert said not in str(line)


def test_a_port_in_use_is_a_clear_error(serve):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(UserError, match="in use"):
        serve(port=taken.getsockname()[1])
