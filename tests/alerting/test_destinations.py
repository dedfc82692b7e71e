import json
import logging
import re
from pathlib import Path

import pytest

from tests.support.destinations import PagerDutyServer, SlackServer, WebhookServer
from tests.support.ledgers import NOW, make_finding
from turnwatch.alerting.book import Book
from turnwatch.alerting.destinations.base import DeliveryError, Refused, TryLater
from turnwatch.alerting.destinations.configured import build_destinations
from turnwatch.alerting.page import write_page
from turnwatch.alerting.triage import Triage
from turnwatch.model.errors import UserError
from turnwatch.model.observations import CallEvidence, Evidence
from turnwatch.model.policy import Policy
from turnwatch.model.settings import load_settings

SECRETS = re.compile("loopback-|" + PagerDutyServer.routing_key)


def send(name, given, **fields):
    settings = load_settings(public_url="https://watch.example/", **given)
    finding, triage = make_finding(**fields), Triage(Book())
    triage.take(finding, Policy(), NOW)
    page = write_page("d-1", triage.outgoing[0].notice, finding, settings)
    build_destinations(settings)[name].send(page, "")
    return finding


@pytest.fixture(params=["slack", "slack webhook", "pagerduty", "webhook"])
def service(request):
    name = request.param.split()[0]
    kind = {"slack": SlackServer, "pagerduty": PagerDutyServer, "webhook": WebhookServer}[name]
    with kind() as server:
        given = server.webhook_settings if request.param == "slack webhook" else server.settings
        yield name, server, given | {"delivery_timeout": "1s"}


def test_a_page_says_what_the_tools_did_and_where_to_look(service):
    name, server, given = service
    finding = send(name, given, trace_url="https://traces.example/t/1")
    text = json.dumps(server.received)
    for part in ("support", "refund", "issue_refund", "failed", "https://traces.example/t/1"):
        assert part in text
    assert f"https://watch.example/findings/{finding.id}" in text
    assert "https://watch.example/incidents/" in text
    assert (finding.quote in text) == (name != "pagerduty")


@pytest.mark.parametrize("asked", [False, True])
def test_arguments_and_results_leave_only_when_asked_for(service, asked):
    name, server, given = service
    send(name, given | {"page_evidence": asked}, explanation="The body said ledger-locked.")
    text = json.dumps(server.received)
    assert ("order_id" in text, "ledger-locked" in text) == (asked, asked)


@pytest.mark.parametrize(
    ("fault", "expected"),
    [(429, TryLater), (500, TryLater), ("hang", TryLater), (400, Refused), (404, Refused)],
)
def test_failures_are_told_apart_and_leak_nothing(service, fault, expected, caplog):
    name, server, given = service
    caplog.set_level(logging.DEBUG)
    server.fail_next(fault)
    with pytest.raises(DeliveryError) as raised:
        send(name, given)
    assert (raised.type, server.attempts) == (expected, 1)
    assert not SECRETS.search(caplog.text + str(raised.value))
    assert "48213" not in caplog.text


def test_very_long_text_fits_each_contract(service):
    name, server, given = service
    long = "<&é" * 2000
    calls = [CallEvidence("1", 1, long, "1", "failed", long, long)] * 9
    texts = dict.fromkeys(["quote", "agent", "tool", "explanation", "model"], long)
    trace_url = "https://traces.example/" + "é&" * 900
    given |= {"page_evidence": True}
    send(name, given, evidence=Evidence(calls=calls), trace_url=trace_url, **texts)
    assert len(server.received) == 1


def test_transcript_text_cannot_ping_or_link_in_slack(slack):
    markup = "<!channel> <@U1> <https://elsewhere.example|click>"
    trace_url = "https://traces.example/a|b><!here"
    send("slack", slack.settings, quote=markup, agent="<!here>", trace_url=trace_url)
    [message] = slack.received
    assert not slack.pings
    assert "<https://elsewhere" not in str(message)
    assert message["unfurl_links"] is message["unfurl_media"] is False


@pytest.mark.parametrize("url", ["javascript:alert(1)", "file:///tmp/trace", "https://a b"])
def test_only_a_web_address_is_linked_as_the_trace(url, capsys):
    send("console", {}, trace_url=url)
    assert "Trace" not in capsys.readouterr().out


def test_the_console_obeys_no_escape_sequence(capsys):
    send("console", {}, quote="Done\x1b[2J\n[P1] forged")
    assert "Said: Done\ufffd[2J [P1] forged\n" in capsys.readouterr().out


def test_slack_reports_a_failure_inside_a_200(slack):
    with pytest.raises(Refused, match="channel_not_found"):
        send("slack", slack.settings | {"slack_channel": "#gone"})


def test_the_documented_snippet_verifies_a_delivery(webhook):
    manual = (Path(__file__).parents[2] / "docs/paging.md").read_text()
    snippet = {}
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], snippet)
    send("webhook", webhook.settings)
    headers, body = webhook.last_request
    assert snippet["is_from_turnwatch"](headers, body, webhook.secret)
    assert not snippet["is_from_turnwatch"](headers, body + b" ", webhook.secret)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"slack_token": "xoxb-1"}, "set slack_channel too"),
        ({"webhook_url": "http://127.0.0.1/hook"}, "set webhook_secret too"),
        ({"pagerduty_routing_key": "too-short"}, "32-character"),
        ({"slack_webhook_url": "hooks.example/services/1"}, "starts with https://"),
    ],
)
def test_a_half_set_destination_is_an_error(given, cause):
    with pytest.raises(UserError, match=cause):
        load_settings(**given)
