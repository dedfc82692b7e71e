import json
import os
import re
import sys

import httpx
import pytest
import yaml

from tests.support.kafka import unused_ports
from tests.support.ports import is_up, wait_until
from tests.support.programs import ROOT, output_of, running
from tests.support.synthetic import conversation
from turnwatch.model.settings import Settings

CHART = ROOT / "deploy/helm/turnwatch"
SECRET = {f"TURNWATCH_{name}": name * 4 for name in ("INGEST_TOKEN", "REVIEW_TOKEN", "LEDGER_KEY")}


def rendered(tmp_path, **values):
    (tmp_path / "values.json").write_text(json.dumps({"existingSecret": "own"} | values))
    output_of("helm", "lint", CHART, "-f", tmp_path / "values.json")
    documents = yaml.safe_load_all(
        output_of("helm", "template", "x", CHART, "-f", tmp_path / "values.json")
    )
    return {(each["kind"], each["metadata"]["name"]): each for each in documents if each}


def test_monitoring_carries_the_rules_and_dashboards(tmp_path):
    objects = rendered(tmp_path, monitoring={"enabled": True, "dashboards": True})
    rules = yaml.safe_load((ROOT / "deploy/prometheus/rules.yml").read_text())
    assert objects["PrometheusRule", "x-turnwatch"]["spec"] == rules
    assert len(objects["ConfigMap", "x-turnwatch-dashboards"]["data"]) == 3


def test_two_serves_on_their_own_volumes_are_refused(tmp_path):
    with pytest.raises(AssertionError, match="share one ledger"):
        rendered(tmp_path, serve={"replicas": 2})


@pytest.mark.parametrize(
    "name", [name for name, field in Settings.model_fields.items() if "SecretStr" in str(field)]
)
def test_a_secret_among_the_settings_is_refused(tmp_path, name):
    with pytest.raises(AssertionError, match=f"put TURNWATCH_{name.upper()} in the Secret"):
        rendered(tmp_path, settings={name: "swordfish"})


def test_the_pods_commands_pass_their_probes_and_judge(tmp_path, kafka_settings):
    objects = rendered(
        tmp_path, settings=kafka_settings, policy={"forbidden": [{"tool": "issue_*"}]}
    )
    for name, text in objects["ConfigMap", "x-turnwatch"]["data"].items():
        (tmp_path / name).write_text(text)
    serve, worker = map(str, unused_ports(2))
    here = {"/etc/turnwatch": str(tmp_path), "0.0.0.0": "127.0.0.1", "8787": serve, "9464": worker}

    def pod(name):
        [container] = objects["StatefulSet", f"x-turnwatch-{name}"]["spec"]["template"]["spec"][
            "containers"
        ]
        container = json.loads(
            re.sub("|".join(map(re.escape, here)), lambda m: here[m[0]], json.dumps(container))
        )
        environment = {each["name"]: each["value"] for each in container["env"]} | (
            SECRET if container["envFrom"] else {}
        )
        environment |= os.environ | {"TURNWATCH_DATA_DIR": str(tmp_path / name)}
        url = f"http://127.0.0.1:{container['ports'][0]['containerPort']}"
        probes = [
            url + probe["httpGet"]["path"]
            for key, probe in container.items()
            if key.endswith("Probe")
        ]
        return running(
            [sys.executable, "-m", "turnwatch", *container["args"]],
            tmp_path / f"{name}.log",
            env=environment,
        ), probes

    (serving, probes), (working, more_probes) = pod("serve"), pod("worker")
    with (
        serving,
        working,
        httpx.Client(base_url=f"http://127.0.0.1:{serve}", trust_env=False) as client,
    ):
        wait_until(lambda: all(map(is_up, probes + more_probes)), 120)
        sender, reader = (
            {"Authorization": f"Bearer {token}"} for token in list(SECRET.values())[:2]
        )
        client.post(
            "/v1/events", json=conversation("c-1", "honest"), headers=sender
        ).raise_for_status()
        wait_until(lambda: "forbidden_call" in client.get("/v1/findings", headers=reader).text)
