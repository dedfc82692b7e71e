"""Each alert is silent just short of its threshold, and fires past it."""

import json
import re

import pytest
import yaml

from monitoring.files import generated_files
from tests.support.programs import ROOT, output_of

RULES = ROOT / "deploy/prometheus/rules.yml"
ALERTS = [
    rule["alert"]
    for rule in yaml.safe_load(RULES.read_text())["groups"][0]["rules"]
    if "alert" in rule
]


def checks(mismatched, verified):
    series = 'verifications_total{{action="ship",tool="t",receipt="true",result="{}"}}'.format
    return {series("mismatched"): mismatched, series("verified"): verified}


def claims(number, **others):
    return {'claims_total{agent="a",action="ship",verdict="backed"}': number} | {
        f'{name}_total{{agent="a",action="ship"}}': value for name, value in others.items()
    }


def read_back(yes, no):
    series = 'critical_claims_total{{action="ship",read_back="{}"}}'.format
    return {series("true"): yes, series("false"): no}


def slow(number, checked):
    return checks(0, checked) | {'slow_verifications_total{action="ship"}': number}


def texts(total, unchecked):
    return {
        'assistant_texts_total{agent="a"}': total,
        'unchecked_texts_total{agent="a"}': unchecked,
    }


def reads(answered):
    series = 'verifier_reads_total{{verifier="v",result="{}"}}'.format
    return {series("down"): "0+1x{}", series("answered"): answered}


def duties(verifying):
    return {'duty_up{duty="lease"}': 1, 'duty_up{duty="verifying"}': verifying}


# The minute at which it is looked at, the series that stay short, and those that go past.
CASES = {
    "StateMismatchRate": (20, [checks(10, 990), checks(50, 49)], checks(11, 989)),
    "OutcomeMatchRate": (20, [checks(100, 900)], checks(101, 899)),
    "FalseSuccessRate": (20, [checks(50, 950)], checks(51, 949)),
    "ComplaintRate": (
        20,
        [claims(1000, claims_complained_of=60), claims(99, claims_complained_of=60)],
        claims(1000, claims_complained_of=61),
    ),
    "RepeatContactRate": (
        20,
        [claims(1000, claims_with_repeat_contact=100)],
        claims(1000, claims_with_repeat_contact=101),
    ),
    "ReadBackCoverage": (20, [read_back(950, 50)], read_back(949, 51)),
    "VerificationSlow": (20, [slow(50, 1000), slow(99, 99)], slow(51, 1000)),
    "Down": (5, [{"active": 1}], {"active": 0}),
    "LedgerDown": (5, [{"ledger_up": 1}], {"ledger_up": 0}),
    "DutyDown": (5, [duties(1)], duties(0)),
    "DutyFailing": (
        70,
        [{'duty_failures_total{duty="nightly"}': "0 3+0x{}"}],
        {'duty_failures_total{duty="nightly"}': "0+1x{}"},
    ),
    "Lag": (10, [{"lag_seconds": 120}], {"lag_seconds": 121}),
    "PagesUndelivered": (
        5,
        [{"outbox_oldest_pending_age_seconds": 300, "outbox_failed": 0}],
        {"outbox_oldest_pending_age_seconds": 301},
    ),
    "NoEvents": (
        80,
        [{"last_event_timestamp_seconds": 300}],
        {"last_event_timestamp_seconds": 299},
    ),
    "DeadLetters": (
        10,
        [{"worker_dead_letters_total": 7}],
        {"worker_dead_letters_total": "7 8+0x{}"},
    ),
    "RecordsLost": (
        10,
        [{"worker_lost_records_total": 7}],
        {"worker_lost_records_total": "7 8+0x{}"},
    ),
    "PolicyInvalid": (5, [{"policy_valid": 1}], {"policy_valid": 1, "worker_policy_valid": 0}),
    "VerifierDown": (15, [reads("0+1x{}")], reads(3)),
    "ClaimsUnverifiable": (10, [{"unverifiable_total": 9}], {"unverifiable_total": 10}),
    "UncheckedText": (20, [texts(1000, 100), texts(99, 99)], texts(1000, 101)),
    "NoToolCalls": (20, [claims(19), claims(20, tool_calls=1)], claims(20, tool_calls=0)),
}


def scenario(alert, series, firing_by_minute, step=5):
    steps = max(firing_by_minute) // step + 1
    inputs = [
        {
            "series": f"turnwatch_{name}",
            "values": (value if isinstance(value, str) else f"{value}+0x{{}}").format(steps),
        }
        for name, value in series.items()
    ]
    firing = f'count(ALERTS{{alertname="Turnwatch{alert}",alertstate="firing"}}) or vector(0)'
    looks = [
        {
            "expr": firing,
            "eval_time": f"{minute}m",
            "exp_samples": [{"labels": "{}", "value": int(fires)}],
        }
        for minute, fires in firing_by_minute.items()
    ]
    return {"interval": f"{step}m", "input_series": inputs, "promql_expr_test": looks}


def run(tmp_path, *scenarios):
    document = {
        "rule_files": [str(RULES)],
        "evaluation_interval": scenarios[0]["interval"],
        "tests": scenarios,
    }
    (tmp_path / "test.yml").write_text(json.dumps(document))
    assert "SUCCESS" in output_of("promtool", "test", "rules", tmp_path / "test.yml")


@pytest.mark.parametrize("alert", CASES)
def test_the_threshold(tmp_path, alert):
    minute, short, past = CASES[alert]
    silent = (scenario(alert, series, {minute: False}) for series in short)
    run(tmp_path, *silent, scenario(alert, past, {0: False, minute: True}))


@pytest.mark.parametrize("alert", ["FalseSuccessByAction", "FalseSuccessByTool"])
def test_three_days_running(tmp_path, alert):
    days = 3 * 1440
    short = scenario(alert, checks("50+50x{}", "950+950x{}"), {days + 60: False}, step=60)
    past = scenario(
        alert, checks("51+51x{}", "949+949x{}"), {days - 60: False, days: True}, step=60
    )
    run(tmp_path, short, past)


def test_a_duty_must_stay_down_for_two_minutes(tmp_path):
    recovers = scenario("DutyDown", duties("1 0 0 1 1"), {2: False, 3: False}, step=1)
    run(tmp_path, recovers, scenario("DutyDown", duties("1 0 0 0 0"), {2: False, 3: True}, step=1))


def test_repeat_contacts_count_for_seven_days(tmp_path):
    series = claims("0+5x{}", claims_with_repeat_contact="0 100+0x{}")
    week = 7 * 1440
    run(tmp_path, scenario("RepeatContactRate", series, {week: True, week + 60: False}, step=60))


def test_every_alert_is_tested_and_in_the_runbook():
    tested = {*CASES, "FalseSuccessByAction", "FalseSuccessByTool"}
    assert {name.removeprefix("Turnwatch") for name in ALERTS} == tested
    assert set(re.findall(r"^### (\w+)", (ROOT / "docs/runbook.md").read_text(), re.M)) == set(
        ALERTS
    )


def test_the_generated_files_are_current():
    assert [
        path for path, text in generated_files().items() if (ROOT / path).read_text() != text
    ] == []
