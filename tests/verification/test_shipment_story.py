"""The tool accepts the shipment and the agent says "shipped". Only the system of record knows."""

import csv
import io
import json
import time

import pytest

from tests.support.ports import free_port, wait_until
from tests.support.serving import ServeProcess
from tests.support.shipping import shipment, shipping_policy
from tests.support.workers import run_command

CHECKED = "turnwatch_verifications_total"


def p1s(served):
    return [(f.conversation_id, f.kind, f.reason) for f in served.findings() if f.severity == "P1"]


@pytest.mark.parametrize("kind", ["http", "sql"])
def test_one_p1_for_the_order_that_never_ships_across_a_restart(
    tmp_path, postgres_url, orders, pagerduty, webhook, kind
):
    policy = tmp_path / "policy.yaml"
    policy.write_text(json.dumps(shipping_policy(orders.verifiers[kind], window="15s")))
    for order in ("1001", "1002"):
        orders.set(order, "accepted")
    settings = (
        {"policy": policy, "database_url": postgres_url} | pagerduty.settings | webhook.settings
    )
    with ServeProcess(tmp_path, **settings) as served:
        served.send(shipment("1001"), shipment("1002", {"status": "queued"}))
        assert served.metric("turnwatch_pending_claims") == 2
        served.kill()
        orders.set("1002", "shipped")
        served.start()
        wait_until(lambda: served.metric(CHECKED) == 2)
        assert p1s(served) == [("c-1001", "state_mismatch", "state_unchanged")]
        wait_until(lambda: len(webhook.received) == 2 and pagerduty.triggers)
        [told] = [e["finding"] for e in webhook.received if e["type"] == "finding.state_mismatch"]
        assert (told["customer_id"], told["entities"]) == ("u-1001", ["1001"])
        assert (told["expected"]["status"], told["actual"]["status"]) == ("shipped", "accepted")
        assert len(pagerduty.triggers) == 1


@pytest.mark.parametrize("kind", ["http", "sql"])
def test_a_verifier_that_is_down_pages_nobody(serve, orders, pagerduty, kind):
    orders.down = True
    orders.verifiers["sql"]["sql"]["url"] = f"postgresql://127.0.0.1:{free_port()}/orders"
    served = serve(
        policy=shipping_policy(orders.verifiers[kind], window="1s"), **pagerduty.settings
    )
    served.send(shipment("1001"))
    wait_until(lambda: served.metric("turnwatch_unverifiable_total", cause="verifier_down"))
    assert served.metric("turnwatch_verifier_reads_total", result="down") > 0
    assert (served.findings(), pagerduty.attempts) == ([], 0)


def test_a_contradiction_pages_at_once_and_a_late_shipment_clears_it(serve, orders, pagerduty):
    policy = shipping_policy(
        orders.verifiers["http"], window="1h", failed_state={"status": "out_*"}
    )
    served = serve(policy=policy, **pagerduty.settings)
    orders.set("1001", "out_of_stock")
    served.send(shipment("1001"))
    wait_until(lambda: pagerduty.open_alerts)
    assert p1s(served) == [("c-1001", "state_mismatch", "state_contradicts")]
    orders.set("1001", "shipped")
    wait_until(lambda: not pagerduty.open_alerts)
    assert served.findings() == []


def test_two_parcels_for_one_claim_are_a_duplicate(serve, orders):
    served = serve(policy=shipping_policy(orders.verifiers["sql"], count_field="parcels"))
    orders.set("1001", "shipped", parcels=2)
    served.send(shipment("1001"))
    assert [(f.kind, f.severity) for f in wait_until(served.findings)] == [
        ("duplicate_write", "P2")
    ]


def test_reconcile_and_report_read_what_serve_recorded(serve, orders):
    served = serve(policy=shipping_policy(orders.verifiers["sql"], window="1s"))
    for order, status in (("1001", "shipped"), ("1002", "shipped"), ("1003", "accepted")):
        orders.set(order, status)
    served.send(
        *map(shipment, ("1001", "1002", "1003")), shipment("1004", {"error": "boom"}, agent="=cmd")
    )
    wait_until(lambda: served.metric(CHECKED) == 3)
    orders.set("1002", "lost")
    settings = {"data_dir": served.settings.data_dir, "policy": served.settings.policy}
    rows = list(
        csv.DictReader(io.StringIO(run_command(settings, "reconcile", "--output", "csv").stdout))
    )
    assert {(row["conversation_id"], row["kind"], row["agent"]) for row in rows} == {
        ("c-1002", "drifted", "default"),
        ("c-1003", "mismatched", "default"),
        ("c-1004", "no_receipt", "'=cmd"),
    }
    assert "create_shipment  3        1           1" in run_command(settings, "reconcile").stdout
    report = json.loads(run_command(settings, "report", "--output", "json").stdout)
    assert report["current"]["claimed_vs_actual_state_mismatch_rate"] == 1 / 3
    assert report["current"]["completion_claims_without_tool_evidence"] == 1 / 4
    assert report["previous"]["false_success_report_rate"] is None
    assert "not measured" in run_command(settings, "report").stdout


def test_the_nightly_run_happens_once_a_day(serve, orders):
    from turnwatch.model.policy.live import LivePolicy
    from turnwatch.pipeline.nightly import Nightly

    served = serve(policy=shipping_policy(orders.verifiers["http"]))
    served.send(shipment("1004", {"error": "boom"}))
    tomorrow = time.time() + 86_399
    with served.open_ledger() as ledger:
        nightly = Nightly(ledger, served.settings, LivePolicy(served.settings.policy))
        for offset in range(20):
            nightly.step(tomorrow + offset / 1000)
    reports = served.reviewer.get("/v1/overview").json()["nightly"]
    assert (reports["reconciliation"]["discrepancies"], reports["replay"]["unchanged"]) == (1, 1)
    assert reports["replay"]["ran_at"] == tomorrow
