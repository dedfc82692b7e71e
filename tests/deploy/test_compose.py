"""The Compose file's own commands and settings, run as plain processes on loopback."""

import json
import os
import re
import sys
from contextlib import ExitStack

import httpx
import pytest
import yaml

from monitoring.measures import recorded
from tests.support.destinations import SlackServer
from tests.support.kafka import Broker, unused_ports, why_unavailable
from tests.support.ports import is_up, wait_until
from tests.support.programs import ROOT, output_of, program, running
from tests.support.prometheus import Prometheus

DEPLOY = ROOT / "deploy"
TOKENS = {"INGEST_TOKEN": "i" * 24, "REVIEW_TOKEN": "r" * 24}
# From the rates in deploy/sample/traffic.py, over 120 shipments.
SHIPMENTS = 120
EXPECTED = {
    "completion_claims_without_tool_evidence": 1 / 20,
    "claimed_vs_actual_state_mismatch_rate": 1 / 19,
    "repeat_contact_after_completion_claim_rate": 1 / 20,
    "verification_call_coverage": 18 / 20,
    "tool_success_to_verified_outcome_match_rate": 18 / 19,
    "false_success_report_rate": 1 / 19,
    "user_reported_non_completion_rate": 2 / 20,
}


@pytest.fixture(scope="module")
def services():
    command = "docker-compose", "-f", DEPLOY / "compose.yaml", "config", "--format", "json"
    return json.loads(output_of(*command, env=os.environ | TOKENS))["services"]


def test_ports_are_on_loopback_and_mounts_exist(services):
    assert {
        port["host_ip"] for service in services.values() for port in service.get("ports", [])
    } == {"127.0.0.1"}
    mounts = [
        v["source"] for s in services.values() for v in s.get("volumes", []) if v["type"] == "bind"
    ]
    assert all(map(os.path.exists, mounts))


def start_alertmanager(stack, folder, port, slack):
    (folder / "slack-webhook-url").write_text(slack.webhook_settings["slack_webhook_url"])
    (folder / "pagerduty-routing-key").write_text("0" * 32)
    config = (
        (DEPLOY / "alertmanager/alertmanager.yml")
        .read_text()
        .replace("/etc/alertmanager/secrets", str(folder))
    )
    # PagerDuty's address is the default one, and a test must not reach it.
    (folder / "alertmanager.yml").write_text(
        f"global: {{pagerduty_url: 'http://127.0.0.1:1/'}}\n{config}"
    )
    options = [
        f"--config.file={folder}/alertmanager.yml",
        f"--storage.path={folder}/alerts",
        "--cluster.listen-address=",
    ]
    command = [
        program("prometheus-alertmanager"),
        *options,
        f"--web.listen-address=127.0.0.1:{port}",
    ]
    stack.enter_context(running(command, folder / "alertmanager.log"))


@pytest.fixture(scope="module")
def kafka(services, tmp_path_factory):
    """A broker with the Compose file's settings alone, read as Kafka's image reads them."""
    if reason := why_unavailable():
        pytest.skip(reason)
    properties = (
        "".join(
            f"{name.removeprefix('KAFKA_').lower().replace('_', '.')}={value}\n"
            for name, value in services["kafka"]["environment"].items()
        )
        .replace("kafka:9092", "{plain}")
        .replace("kafka:9093", "127.0.0.1:{controller}")
        .replace("/var/lib/kafka", "{folder}")
    )
    with Broker(tmp_path_factory.mktemp("kafka"), properties=properties) as broker:
        yield broker


@pytest.fixture(scope="module")
def stack(services, kafka, tmp_path_factory):
    folder = tmp_path_factory.mktemp("compose")
    serve, worker, alertmanager = map(str, unused_ports(3))
    here = {
        "kafka:9092": kafka.address,
        "/sample/": f"{DEPLOY}/sample/",
        "0.0.0.0": "127.0.0.1",
        "serve:8787": f"127.0.0.1:{serve}",
        "alertmanager:9093": f"127.0.0.1:{alertmanager}",
        "8787": serve,
        "9464": worker,
    }

    def localised(value):
        return json.loads(
            re.sub("|".join(map(re.escape, here)), lambda m: here[m[0]], json.dumps(value))
        )

    def start(name, *extra):
        service = localised(services[name])
        entry = service["entrypoint"][1:] if service.get("entrypoint") else ["-m", "turnwatch"]
        command = [sys.executable, *entry, *(service.get("command") or []), *extra]
        environment = (
            os.environ | service["environment"] | {"TURNWATCH_DATA_DIR": str(folder / name)}
        )
        return stack.enter_context(running(command, folder / f"{name}.log", env=environment))

    with ExitStack() as stack:
        slack = stack.enter_context(SlackServer())
        slack.rate_limit = None
        for name, port in (("serve", serve), ("worker", worker)):
            start(name)
            wait_until(lambda port=port: is_up(f"http://127.0.0.1:{port}/readyz"), 120)
        start_alertmanager(stack, folder, alertmanager, slack)
        shipped = localised(yaml.safe_load((DEPLOY / "prometheus/prometheus.yml").read_text()))
        shipped["scrape_configs"][1] = {
            "job_name": "worker",
            "static_configs": [{"targets": [f"127.0.0.1:{worker}"]}],
        }
        shipped |= {
            "rule_files": [DEPLOY / "prometheus/rules.yml"],
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
        }
        prometheus = stack.enter_context(Prometheus(folder / "prometheus", **shipped))
        wait_until(lambda: prometheus.query("turnwatch_active == 1"))
        assert start("traffic", str(SHIPMENTS)).wait() == 0
        wait_until(lambda: prometheus.query("sum(turnwatch:verifications:1d) == 114"), 120)
        yield prometheus, slack, f"http://127.0.0.1:{serve}"


def test_the_measures_are_those_of_the_traffic(stack):
    prometheus, _, _ = stack

    def measured(by):
        return {
            name: next((value for _, value in prometheus.query(recorded(name, by))), None)
            for name in EXPECTED
        }

    wait_until(lambda: measured("") == measured("action") == pytest.approx(EXPECTED))


def test_every_dashboard_query_returns_data(stack):
    prometheus, _, _ = stack
    boards = [json.loads(path.read_text()) for path in (ROOT / "dashboards").glob("*.json")]
    queries = [
        target["expr"]
        for board in boards
        for panel in board["panels"]
        for target in panel["targets"]
    ]
    filled = [
        re.sub(r"\$agent|\$action", ".*", query).replace("$__rate_interval", "1m")
        for query in queries
    ]
    assert len(boards) == 3
    assert [query for query in filled if not prometheus.query(query)] == []


def test_an_alert_reaches_slack(stack):
    _, slack, url = stack
    headers = {"Authorization": f"Bearer {TOKENS['INGEST_TOKEN']}"}
    assert (
        httpx.post(
            f"{url}/v1/events", content="not JSON", headers=headers, trust_env=False
        ).status_code
        == 400
    )
    wait_until(lambda: "TurnwatchDeadLetters is firing" in json.dumps(slack.received), 180)
