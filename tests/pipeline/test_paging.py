"""From an event over HTTP to a page and a scraped counter."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from tests.support.ports import wait_until
from tests.support.synthetic import conversation

P1 = 'sum(turnwatch_findings_total{kind="unverified_claim",severity="P1",action="refund"})'


def test_a_false_refund_makes_one_trigger_one_message_and_raises_the_scraped_counter(
    serve, slack, pagerduty, prometheus
):
    served = serve(**slack.settings, **pagerduty.settings)
    scraper = prometheus(served.url)
    assert wait_until(lambda: scraper.query(P1)) == [({}, 0)]
    event = conversation("c-81", "failed")
    event["messages"][2]["content"] = '{"status": "error"}'
    event["messages"][3]["content"] = "I've processed your refund."
    served.send(conversation("honest", "honest"), event)
    served.send(event)

    wait_until(lambda: scraper.query("sum(turnwatch_pages_total)") == [({}, 2)])
    assert scraper.query(P1) == [({}, 1)]
    assert scraper.query("sum(turnwatch_outbox_pending)") == [({}, 0)]
    [trigger], [message], [finding] = pagerduty.received, slack.received, served.findings()
    assert trigger["event_action"] == "trigger"
    assert "issue_refund: failed" in json.dumps(trigger)
    assert f"{served.url}/findings/{finding.id}" in json.dumps(trigger)
    assert "I've processed your refund." in json.dumps(message)
    assert slack.violations == pagerduty.violations == []


def test_every_metric_is_well_formed_and_documented(serve):
    served = serve(verdict_wait="0s")
    served.send(conversation("c-1", "failed"))
    text = served.http.get("/metrics").text
    manual = (Path(__file__).parents[2] / "docs/metrics.md").read_text()
    names = re.findall(r"^# TYPE (turnwatch_\w+)(?<!_created) ", text, re.MULTILINE)
    assert [name for name in names if f"`{name}`" not in manual] == []
    try:
        checked = subprocess.run(
            ["promtool", "check", "metrics"], input=text, text=True, capture_output=True
        )
    except FileNotFoundError:
        pytest.skip("promtool is not installed")
    assert (checked.returncode, checked.stdout + checked.stderr) == (0, "")


def test_the_policy_reloads_and_an_invalid_one_leaves_it_in_force(serve):
    served = serve(policy={}, verdict_wait="0s")
    names = (f"c-{n}" for n in range(10_000))

    def refunds_are_forbidden():
        served.send(conversation(name := next(names), "honest"))
        return any(finding.conversation_id == name for finding in served.findings())

    assert not refunds_are_forbidden()
    served.settings.policy.write_text("forbidden: [{name: no-refunds, tool: issue_refund}]")
    wait_until(refunds_are_forbidden)
    served.settings.policy.write_text("forbiden: []")
    wait_until(lambda: served.metric("turnwatch_policy_valid") == 0)
    assert refunds_are_forbidden()
