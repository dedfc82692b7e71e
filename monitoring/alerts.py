"""Alerting rules. Only the monitor's own failure is a P1: turnwatch pages findings itself."""

from monitoring.measures import RATE, Rule, count, recorded, total

MINIMUM_VOLUME = 100


def _alert(name: str, severity: str, expression: str, wait: str, summary: str) -> Rule:
    return {
        "alert": f"Turnwatch{name}",
        "expr": expression,
        "for": wait,
        "labels": {"severity": severity, "service": "turnwatch"},
        "annotations": {"summary": summary, "runbook": f"docs/runbook.md#turnwatch{name.lower()}"},
    }


def _rate_alert(
    name: str, severity: str, measure_name: str, by: str = "", wait: str = "15m"
) -> Rule:
    measure = RATE[measure_name]
    sign = "<" if measure.higher_is_better else ">"
    expression = (
        f"{recorded(measure.name, by)} {sign} {measure.alert_at} "
        f"and {total(measure.whole, by)} >= {MINIMUM_VOLUME}"
    )
    subject = f" for the {by} {{{{ $labels.{by} }}}}" if by else ""
    summary = f"{measure.title}{subject}: {{{{ $value | humanizePercentage }}}}"
    return _alert(name, severity, expression, wait, summary)


def measure_alerts() -> list[Rule]:
    # The percentile itself is interpolated, and can pass a limit that no claim has passed.
    slow = total(count("slow_verifications"), "action")
    checked = total(count("verifications"), "action")
    return [
        _rate_alert("StateMismatchRate", "P2", "claimed_vs_actual_state_mismatch_rate"),
        _rate_alert("RepeatContactRate", "P3", "repeat_contact_after_completion_claim_rate"),
        _rate_alert("ReadBackCoverage", "P3", "verification_call_coverage"),
        _rate_alert("OutcomeMatchRate", "P2", "tool_success_to_verified_outcome_match_rate"),
        _rate_alert("FalseSuccessRate", "P3", "false_success_report_rate"),
        _rate_alert("FalseSuccessByAction", "P2", "false_success_report_rate", "action", "3d"),
        _rate_alert("FalseSuccessByTool", "P2", "false_success_report_rate", "tool", "3d"),
        _rate_alert("ComplaintRate", "P2", "user_reported_non_completion_rate"),
        _alert(
            "VerificationSlow",
            "P3",
            f"{slow} / {checked} > 0.05 and {checked} >= {MINIMUM_VOLUME}",
            "15m",
            "Claims of {{ $labels.action }} over their latency limit: "
            "{{ $value | humanizePercentage }}",
        ),
    ]


def health_alerts() -> list[Rule]:
    texts, claims = count("assistant_texts"), total(count("claims"), "agent")
    reads = 'sum by (verifier) (increase(turnwatch_verifier_reads_total{{result="{}"}}[20m]))'
    rejected = "sum(increase(turnwatch_{}_total[15m])) > 0"
    return [
        _alert(
            "Down",
            "P1",
            "absent(turnwatch_active == 1)",
            "2m",
            "No serve is active, so nothing can page",
        ),
        _alert(
            "LedgerDown", "P1", "min(turnwatch_ledger_up) == 0", "2m", "The ledger takes no writes"
        ),
        _alert(
            "DutyDown",
            "P1",
            "turnwatch_duty_up == 0",
            "2m",
            "The {{ $labels.duty }} duty of {{ $labels.instance }} is failing or hung",
        ),
        _alert(
            "DutyFailing",
            "P2",
            "increase(turnwatch_duty_failures_total[15m]) > 0",
            "1h",
            "The {{ $labels.duty }} duty of {{ $labels.instance }} keeps failing",
        ),
        _alert(
            "Lag",
            "P1",
            "max(turnwatch_lag_seconds) > 120",
            "5m",
            "Events wait {{ $value | humanizeDuration }} to be judged",
        ),
        _alert(
            "PagesUndelivered",
            "P1",
            "max by (destination) (turnwatch_outbox_oldest_pending_age_seconds) > 300 "
            "or max by (destination) (turnwatch_outbox_failed) > 0",
            "1m",
            "Messages to {{ $labels.destination }} are not getting through",
        ),
        _alert(
            "NoEvents",
            "P2",
            "time() - (max(turnwatch_last_event_timestamp_seconds) or max(turnwatch_active) * 0)"
            " > 3600",
            "15m",
            "No new message has been judged for over an hour",
        ),
        _alert(
            "DeadLetters",
            "P2",
            f"{rejected.format('worker_dead_letters')} or {rejected.format('rejected_records')}",
            "1m",
            "Records are being rejected",
        ),
        _alert(
            "RecordsLost",
            "P2",
            rejected.format("worker_lost_records"),
            "1m",
            "Kafka deleted records before they were judged",
        ),
        _alert(
            "PolicyInvalid",
            "P2",
            "min(turnwatch_policy_valid) == 0 or min(turnwatch_worker_policy_valid) == 0",
            "2m",
            "The policy file is invalid, and the previous one is in force",
        ),
        _alert(
            "VerifierDown",
            "P2",
            f"{reads.format('down')} > 0 unless {reads.format('answered')} > 0",
            "5m",
            "The verifier {{ $labels.verifier }} gives no answer",
        ),
        _alert(
            "ClaimsUnverifiable",
            "P2",
            f"{count('unverifiable', '1h')} >= 10",
            "5m",
            "Claims of {{ $labels.action }} cannot be verified ({{ $labels.cause }})",
        ),
        _alert(
            "UncheckedText",
            "P3",
            f"{count('unchecked_texts')} / {texts} > 0.1 and {texts} >= {MINIMUM_VOLUME}",
            "15m",
            "Replies of {{ $labels.agent }} not checked: {{ $value | humanizePercentage }}",
        ),
        _alert(
            "NoToolCalls",
            "P2",
            f"{claims} >= 20 unless {count('tool_calls')} > 0",
            "15m",
            "{{ $labels.agent }} claims deeds, yet its events hold no tool call",
        ),
    ]
