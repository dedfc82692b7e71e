import json

import pytest
import yaml

from tests.formats.scanning import scan
from tests.support.ports import wait_until
from tests.support.synthetic import conversation
from tests.support.talks import findings_in, talk
from tests.support.workers import run_command

TOKENS = {"ingest_token": "i" * 16, "review_token": "r" * 16}
LOOKUP = "Please refund order 48213.", ("get_order", {"id": "48213"}, "{}"), "I've refunded it."


def listed(served, **filters):
    entries = served.reviewer.get("/v1/findings", params=filters).json()["entries"]
    return [entry["finding"]["conversation_id"] for entry in entries]


def review(served, finding, decision):
    body = {"decision": decision, "by": "on-call", "note": "mail kim@example.com"}
    return served.reviewer.post(f"/v1/findings/{finding.id}/review", json=body).json()


def test_the_ingest_token_opens_no_review_route(serve):
    served = serve(**TOKENS)
    paths = served.reviewer.get("/openapi.json").json()["paths"]
    routes = [
        (m, p) for p, item in paths.items() for m, op in item.items() if op["tags"] == ["review"]
    ]
    routes += [("get", page) for page in ("/", "/findings", "/findings/a", "/incidents/a")]
    assert len(routes) > 15
    assert {served.http.request(method, path).status_code for method, path in routes} == {401}
    forged = {"cookie": "turnwatch_session=9999999999.00"}
    assert served.http.get("/v1/findings", headers=forged).status_code == 401


def test_filters_search_and_paging(serve):
    served = serve(verdict_wait="0s")
    served.send(*(conversation(f"c-{n}", "failed", 1000 + n) for n in range(60)))
    served.send(
        conversation("other", "no_call") | {"agent": "billing", "customer_id": "kim@example.com"}
    )
    assert listed(served, agent="billing") == listed(served, q="kim@example.com") == ["other"]
    assert listed(served, q="ORDER 1007") == ["c-7"]
    assert listed(served, q="%%") == listed(served, severity="P2") == []
    first = served.reviewer.get("/v1/findings").json()
    assert len({*listed(served), *listed(served, before=first["next"])}) == 61


def test_reviews_reach_the_webhook_the_metrics_and_the_export(serve, webhook, tmp_path):
    served = serve(verdict_wait="0s", **webhook.settings)
    served.send(conversation("true", "failed"), {"id": "false", "messages": talk(*LOOKUP)})
    true, false = served.findings()
    for _ in range(2):
        review(served, true, "confirmed")
    remedies = review(served, false, "dismissed")["remedies"]
    assert len(remedies) == 3
    for remedy in remedies:
        assert findings_in(*LOOKUP, **yaml.safe_load(remedy["policy"])) == []
    wait_until(lambda: served.metric("turnwatch_outbox_pending") == 0)
    [told] = [event for event in webhook.received if event["type"] == "finding.confirmed"]
    assert told["review"]["by"] == "on-call"
    assert "kim@" not in told["review"]["note"]
    assert served.metric("turnwatch_reviewed_precision", severity="P1") == 0.5
    assert (listed(served), listed(served, status="dismissed")) == ([], ["false"])
    (tmp_path / "cases.jsonl").write_text(cases := served.reviewer.get("/v1/reviews.jsonl").text)
    labels = {
        case["id"]: case["label"]["message_index"] for case in map(json.loads, cases.splitlines())
    }
    assert {
        f["conversation_id"]: f["message_index"] for f in scan(tmp_path / "cases.jsonl")
    } == labels


def test_affected_customers_and_erasure(serve):
    served = serve(verdict_wait="0s")
    events = [
        conversation(f"c-{n}", "failed") | {"customer_id": name}
        for n, name in enumerate(("kim@example.com", "=1+1"))
    ]
    served.send(*events)
    [incident] = served.reviewer.get("/v1/overview").json()["incidents"]

    def customers():
        lines = served.reviewer.get(
            f"/v1/incidents/{incident['id']}/customers.csv"
        ).text.splitlines()
        return [line.partition(",")[0] for line in lines[1:]]

    assert customers() == ["kim@example.com", "'=1+1"]
    served.reviewer.post("/v1/erasures", json={"customer_id": "kim@example.com"}).raise_for_status()
    served.send(*events)
    assert customers() == ["'=1+1"]


@pytest.mark.parametrize(
    "then", ["//elsewhere.example", "https://elsewhere.example", "/\\elsewhere.example"]
)
def test_signing_in_leads_only_to_this_site(serve, then):
    answer = serve(**TOKENS).http.post("/sign-in", data={"token": "r" * 16, "then": then})
    assert answer.headers["location"] == "/"


def test_replay_shows_what_a_policy_would_change(serve, tmp_path, pagerduty):
    served = serve(verdict_wait="0s")
    served.send(conversation("same", "failed"), {"id": "moved", "messages": talk(*LOOKUP)})
    (tmp_path / "new.yaml").write_text("tools: [{tool: get_order, actions: [refund]}]")
    settings = {"data_dir": served.settings.data_dir} | pagerduty.settings
    report = json.loads(
        run_command(
            settings, "replay", "--policy", tmp_path / "new.yaml", "--output", "json"
        ).stdout
    )
    assert (report["unchanged"], report["moves"]) == (1, {"unbacked -> backed": 1})
    assert (len(served.findings()), pagerduty.attempts) == (2, 0)
    with served.open_ledger() as ledger, ledger.begin() as connection:
        connection.exec_driver_sql("UPDATE claims SET body = NULL")
    assert (
        "2, since their text has expired"
        in run_command(settings, "replay", "--policy", tmp_path / "new.yaml").stdout
    )


def test_every_page_renders_on_both_databases(serve, ledger_settings):
    url = ledger_settings.database_url
    served = serve(verdict_wait="0s", database_url=url and url.get_secret_value())
    served.send(conversation("c-1", "failed"))
    [finding] = served.findings()
    review(served, finding, "dismissed")
    incident = served.reviewer.get(f"/v1/findings/{finding.id}").json()["incident_id"]
    for path in (
        "/?days=30",
        "/findings?status=dismissed&q=refunded",
        f"/findings/{finding.id}",
        f"/incidents/{incident}",
    ):
        assert "refund" in served.reviewer.get(path).raise_for_status().text
