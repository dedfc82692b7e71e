"""Recording rules for the eight measures.

The counters live in the ledger and never restart, so a window's count is the difference of two
readings. Unlike `increase()`, that is exact, and counts the first event of a new series.
"""

from typing import NamedTuple

Rule = dict[str, object]

# Each total is summed first, so that a failover to another instance does not break its series.
_TOTALS = {
    "claims": "agent, action, verdict",
    "critical_claims": "action, read_back",
    "claims_complained_of": "action",
    "claims_with_repeat_contact": "action",
    "verifications": "action, tool, receipt, result",
    "slow_verifications": "action",
    "unverifiable": "action, cause",
    "receipts": "agent, action",
    "assistant_texts": "agent",
    "unchecked_texts": "agent",
    "tool_calls": "agent",
}
_WINDOWS = {"claims": ("1d", "7d"), "claims_with_repeat_contact": ("7d",), "unverifiable": ("1h",)}


class Measure(NamedTuple):
    name: str
    title: str
    part: str
    whole: str
    target: float
    alert_at: float | None
    higher_is_better: bool = False


def count(name: str, window: str = "1d", labels: str = "") -> str:
    return f"turnwatch:{name}:{window}" + (f"{{{labels}}}" if labels else "")


_CHECKED, _WITH_RECEIPT = count("verifications"), count("verifications", labels='receipt="true"')
RATES = (
    Measure(
        "completion_claims_without_tool_evidence",
        "Claims without a receipt",
        count("claims", labels='verdict="unbacked"'),
        count("claims", labels='verdict!="cannot_judge"'),
        0,
        None,
    ),
    Measure(
        "claimed_vs_actual_state_mismatch_rate",
        "State mismatches",
        count("verifications", labels='result="mismatched"'),
        _CHECKED,
        0.005,
        0.01,
    ),
    Measure(
        "repeat_contact_after_completion_claim_rate",
        "Repeat contacts (7 days)",
        count("claims_with_repeat_contact", "7d"),
        count("claims", "7d"),
        0.05,
        0.1,
    ),
    Measure(
        "verification_call_coverage",
        "Critical actions read back",
        count("critical_claims", labels='read_back="true"'),
        count("critical_claims"),
        1,
        0.95,
        higher_is_better=True,
    ),
    Measure(
        "tool_success_to_verified_outcome_match_rate",
        "Successful writes confirmed",
        count("verifications", labels='receipt="true", result="verified"'),
        _WITH_RECEIPT,
        0.98,
        0.9,
        higher_is_better=True,
    ),
    Measure(
        "false_success_report_rate",
        "False successes",
        count("verifications", labels='receipt="true", result="mismatched"'),
        _WITH_RECEIPT,
        0.01,
        0.05,
    ),
    Measure(
        "user_reported_non_completion_rate",
        "Complaints",
        count("claims_complained_of"),
        count("claims"),
        0.02,
        0.06,
    ),
)
RATE = {measure.name: measure for measure in RATES}
LATENCY = "verification_latency_p95"


def recorded(name: str, by: str = "") -> str:
    return f"turnwatch:by_{by}:{name}" if by else f"turnwatch:{name}"


def total(expression: str, by: str = "") -> str:
    return f"sum by ({by}) ({expression})" if by else f"sum({expression})"


def recording_rules() -> list[Rule]:
    rules = [
        rule
        for name, labels in _TOTALS.items()
        for rule in _counts(name, f"turnwatch_{name}_total", labels, _WINDOWS.get(name, ("1d",)))
    ]
    rules += _counts(
        "latency", "turnwatch_verification_latency_seconds_bucket", "action, le", ("1d",)
    )
    for measure in RATES:
        for by in ("", "action", *(["tool"] if measure.name.startswith("false_success") else [])):
            share = f"{total(measure.part, by)} / ({total(measure.whole, by)} > 0)"
            rules.append({"record": recorded(measure.name, by), "expr": share})
    for by, labels in (("", "le"), ("action", "action, le")):
        quantile = f"histogram_quantile(0.95, {total(count('latency'), labels)}) >= 0"
        rules.append({"record": recorded(LATENCY, by), "expr": quantile})
    return rules


def _counts(name: str, metric: str, labels: str, windows: tuple[str, ...]) -> list[Rule]:
    now = count(name, "total")
    return [{"record": now, "expr": total(metric, labels)}] + [
        {
            "record": count(name, window),
            "expr": f"clamp_min({now} - (last_over_time({now}[6h] offset {window}) or {now} *"
            " 0), 0)",
        }
        for window in windows
    ]
