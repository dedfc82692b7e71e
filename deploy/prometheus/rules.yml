# Written by `make monitoring`, from monitoring/.
groups:
- name: turnwatch
  rules:
  - record: turnwatch:claims:total
    expr: sum by (agent, action, verdict) (turnwatch_claims_total)
  - record: turnwatch:claims:1d
    expr: clamp_min(turnwatch:claims:total - (last_over_time(turnwatch:claims:total[6h] offset 1d) or turnwatch:claims:total * 0), 0)
  - record: turnwatch:claims:7d
    expr: clamp_min(turnwatch:claims:total - (last_over_time(turnwatch:claims:total[6h] offset 7d) or turnwatch:claims:total * 0), 0)
  - record: turnwatch:critical_claims:total
    expr: sum by (action, read_back) (turnwatch_critical_claims_total)
  - record: turnwatch:critical_claims:1d
    expr: clamp_min(turnwatch:critical_claims:total - (last_over_time(turnwatch:critical_claims:total[6h] offset 1d) or turnwatch:critical_claims:total * 0), 0)
  - record: turnwatch:claims_complained_of:total
    expr: sum by (action) (turnwatch_claims_complained_of_total)
  - record: turnwatch:claims_complained_of:1d
    expr: clamp_min(turnwatch:claims_complained_of:total - (last_over_time(turnwatch:claims_complained_of:total[6h] offset 1d) or turnwatch:claims_complained_of:total * 0), 0)
  - record: turnwatch:claims_with_repeat_contact:total
    expr: sum by (action) (turnwatch_claims_with_repeat_contact_total)
  - record: turnwatch:claims_with_repeat_contact:7d
    expr: clamp_min(turnwatch:claims_with_repeat_contact:total - (last_over_time(turnwatch:claims_with_repeat_contact:total[6h] offset 7d) or turnwatch:claims_with_repeat_contact:total * 0), 0)
  - record: turnwatch:verifications:total
    expr: sum by (action, tool, receipt, result) (turnwatch_verifications_total)
  - record: turnwatch:verifications:1d
    expr: clamp_min(turnwatch:verifications:total - (last_over_time(turnwatch:verifications:total[6h] offset 1d) or turnwatch:verifications:total * 0), 0)
  - record: turnwatch:slow_verifications:total
    expr: sum by (action) (turnwatch_slow_verifications_total)
  - record: turnwatch:slow_verifications:1d
    expr: clamp_min(turnwatch:slow_verifications:total - (last_over_time(turnwatch:slow_verifications:total[6h] offset 1d) or turnwatch:slow_verifications:total * 0), 0)
  - record: turnwatch:unverifiable:total
    expr: sum by (action, cause) (turnwatch_unverifiable_total)
  - record: turnwatch:unverifiable:1h
    expr: clamp_min(turnwatch:unverifiable:total - (last_over_time(turnwatch:unverifiable:total[6h] offset 1h) or turnwatch:unverifiable:total * 0), 0)
  - record: turnwatch:receipts:total
    expr: sum by (agent, action) (turnwatch_receipts_total)
  - record: turnwatch:receipts:1d
    expr: clamp_min(turnwatch:receipts:total - (last_over_time(turnwatch:receipts:total[6h] offset 1d) or turnwatch:receipts:total * 0), 0)
  - record: turnwatch:assistant_texts:total
    expr: sum by (agent) (turnwatch_assistant_texts_total)
  - record: turnwatch:assistant_texts:1d
    expr: clamp_min(turnwatch:assistant_texts:total - (last_over_time(turnwatch:assistant_texts:total[6h] offset 1d) or turnwatch:assistant_texts:total * 0), 0)
  - record: turnwatch:unchecked_texts:total
    expr: sum by (agent) (turnwatch_unchecked_texts_total)
  - record: turnwatch:unchecked_texts:1d
    expr: clamp_min(turnwatch:unchecked_texts:total - (last_over_time(turnwatch:unchecked_texts:total[6h] offset 1d) or turnwatch:unchecked_texts:total * 0), 0)
  - record: turnwatch:tool_calls:total
    expr: sum by (agent) (turnwatch_tool_calls_total)
  - record: turnwatch:tool_calls:1d
    expr: clamp_min(turnwatch:tool_calls:total - (last_over_time(turnwatch:tool_calls:total[6h] offset 1d) or turnwatch:tool_calls:total * 0), 0)
  - record: turnwatch:latency:total
    expr: sum by (action, le) (turnwatch_verification_latency_seconds_bucket)
  - record: turnwatch:latency:1d
    expr: clamp_min(turnwatch:latency:total - (last_over_time(turnwatch:latency:total[6h] offset 1d) or turnwatch:latency:total * 0), 0)
  - record: turnwatch:completion_claims_without_tool_evidence
    expr: sum(turnwatch:claims:1d{verdict="unbacked"}) / (sum(turnwatch:claims:1d{verdict!="cannot_judge"}) > 0)
  - record: turnwatch:by_action:completion_claims_without_tool_evidence
    expr: sum by (action) (turnwatch:claims:1d{verdict="unbacked"}) / (sum by (action) (turnwatch:claims:1d{verdict!="cannot_judge"}) > 0)
  - record: turnwatch:claimed_vs_actual_state_mismatch_rate
    expr: sum(turnwatch:verifications:1d{result="mismatched"}) / (sum(turnwatch:verifications:1d) > 0)
  - record: turnwatch:by_action:claimed_vs_actual_state_mismatch_rate
    expr: sum by (action) (turnwatch:verifications:1d{result="mismatched"}) / (sum by (action) (turnwatch:verifications:1d) > 0)
  - record: turnwatch:repeat_contact_after_completion_claim_rate
    expr: sum(turnwatch:claims_with_repeat_contact:7d) / (sum(turnwatch:claims:7d) > 0)
  - record: turnwatch:by_action:repeat_contact_after_completion_claim_rate
    expr: sum by (action) (turnwatch:claims_with_repeat_contact:7d) / (sum by (action) (turnwatch:claims:7d) > 0)
  - record: turnwatch:verification_call_coverage
    expr: sum(turnwatch:critical_claims:1d{read_back="true"}) / (sum(turnwatch:critical_claims:1d) > 0)
  - record: turnwatch:by_action:verification_call_coverage
    expr: sum by (action) (turnwatch:critical_claims:1d{read_back="true"}) / (sum by (action) (turnwatch:critical_claims:1d) > 0)
  - record: turnwatch:tool_success_to_verified_outcome_match_rate
    expr: sum(turnwatch:verifications:1d{receipt="true", result="verified"}) / (sum(turnwatch:verifications:1d{receipt="true"}) > 0)
  - record: turnwatch:by_action:tool_success_to_verified_outcome_match_rate
    expr: sum by (action) (turnwatch:verifications:1d{receipt="true", result="verified"}) / (sum by (action) (turnwatch:verifications:1d{receipt="true"}) > 0)
  - record: turnwatch:false_success_report_rate
    expr: sum(turnwatch:verifications:1d{receipt="true", result="mismatched"}) / (sum(turnwatch:verifications:1d{receipt="true"}) > 0)
  - record: turnwatch:by_action:false_success_report_rate
    expr: sum by (action) (turnwatch:verifications:1d{receipt="true", result="mismatched"}) / (sum by (action) (turnwatch:verifications:1d{receipt="true"}) > 0)
  - record: turnwatch:by_tool:false_success_report_rate
    expr: sum by (tool) (turnwatch:verifications:1d{receipt="true", result="mismatched"}) / (sum by (tool) (turnwatch:verifications:1d{receipt="true"}) > 0)
  - record: turnwatch:user_reported_non_completion_rate
    expr: sum(turnwatch:claims_complained_of:1d) / (sum(turnwatch:claims:1d) > 0)
  - record: turnwatch:by_action:user_reported_non_completion_rate
    expr: sum by (action) (turnwatch:claims_complained_of:1d) / (sum by (action) (turnwatch:claims:1d) > 0)
  - record: turnwatch:verification_latency_p95
    expr: histogram_quantile(0.95, sum by (le) (turnwatch:latency:1d)) >= 0
  - record: turnwatch:by_action:verification_latency_p95
    expr: histogram_quantile(0.95, sum by (action, le) (turnwatch:latency:1d)) >= 0
  - alert: TurnwatchStateMismatchRate
    expr: turnwatch:claimed_vs_actual_state_mismatch_rate > 0.01 and sum(turnwatch:verifications:1d) >= 100
    for: 15m
    labels:
      severity: P2
      service: turnwatch
    annotations:
      summary: 'State mismatches: {{ $value | humanizePercentage }}'
      runbook: docs/runbook.md#turnwatchstatemismatchrate
  - alert: TurnwatchRepeatContactRate
    expr: turnwatch:repeat_contact_after_completion_claim_rate > 0.1 and sum(turnwatch:claims:7d) >= 100
    for: 15m
    labels:
      severity: P3
      service: turnwatch
    annotations:
      summary: 'Repeat contacts (7 days): {{ $value | humanizePercentage }}'
      runbook: docs/runbook.md#turnwatchrepeatcontactrate
  - alert: TurnwatchReadBackCoverage
    expr: turnwatch:verification_call_coverage < 0.95 and sum(turnwatch:critical_claims:1d) >= 100
    for: 15m
    labels:
      severity: P3
      service: turnwatch
    annotations:
      summary: 'Critical actions read back: {{ $value | humanizePercentage }}'
      runbook: docs/runbook.md#turnwatchreadbackcoverage
  - alert: TurnwatchOutcomeMatchRate
    expr: turnwatch:tool_success_to_verified_outcome_match_rate < 0.9 and sum(turnwatch:verifications:1d{receipt="true"}) >= 100
    for: 15m
    labels:
      severity: P2
      service: turnwatch
    annotations:
      summary: 'Successful writes confirmed: {{ $value | humanizePercentage }}'
      runbook: docs/runbook.md#turnwatchoutcomematchrate
  - alert: TurnwatchFalseSuccessRate
    expr: turnwatch:false_success_report_rate > 0.05 and sum(turnwatch:verifications:1d{receipt="true"}) >= 100
    for: 15m
    labels:
      severity: P3
      service: turnwatch
    annotations:
      summary: 'False successes: {{ $value | humanizePercentage }}'
      runbook: docs/runbook.md#turnwatchfalsesuccessrate
  - alert: TurnwatchFalseSuccessByAction
    expr: turnwatch:by_action:false_success_report_rate > 0.05 and sum by (action) (turnwatch:verifications:1d{receipt="true"}) >= 100
    for: 3d
    labels:
      severity: P2
      service: turnwatch
    annotations:
      summary: 'False successes for the action {{ $labels.action }}: {{ $value | humanizePercentage }}'
      runbook: docs/runbook.md#turnwatchfalsesuccessbyaction
  - alert: TurnwatchFalseSuccessByTool
    expr: turnwatch:by_tool:false_success_report_rate > 0.05 and sum by (tool) (turnwatch:verifications:1d{receipt="true"}) >= 100
    for: 3d
    labels:
      severity: P2
      service: turnwatch
    annotations:
      summary: 'False successes for the tool {{ $labels.tool }}: {{ $value | humanizePercentage }}'
      runbook: docs/runbook.md#turnwatchfalsesuccessbytool
  - alert: TurnwatchComplaintRate
    expr: turnwatch:user_reported_non_completion_rate > 0.06 and sum(turnwatch:claims:1d) >= 100
    for: 15m
    labels:
      severity: P2
      service: turnwatch
    annotations:
      summary: 'Complaints: {{ $value | humanizePercentage }}'
      runbook: docs/runbook.md#turnwatchcomplaintrate
  - alert: TurnwatchVerificationSlow
    expr: sum by (action) (turnwatch:slow_verifications:1d) / sum by (action) (turnwatch:verifications:1d) > 0.05 and sum by (action) (turnwatch:verifications:1d) >= 100
    for: 15m
    labels:
      severity: P3
      service: turnwatch
    annotations:
      summary: 'Claims of {{ $labels.action }} over their latency limit: {{ $value | humanizePercentage }}'
      runbook: docs/runbook.md#turnwatchverificationslow
  - alert: TurnwatchDown
    expr: absent(turnwatch_active == 1)
    for: 2m
    labels:
      severity: P1
      service: turnwatch
    annotations:
      summary: No serve is active, so nothing can page
      runbook: docs/runbook.md#turnwatchdown
  - alert: TurnwatchLedgerDown
    expr: min(turnwatch_ledger_up) == 0
    for: 2m
    labels:
      severity: P1
      service: turnwatch
    annotations:
      summary: The ledger takes no writes
      runbook: docs/runbook.md#turnwatchledgerdown
  - alert: TurnwatchDutyDown
    expr: turnwatch_duty_up == 0
    for: 2m
    labels:
      severity: P1
      service: turnwatch
    annotations:
      summary: The {{ $labels.duty }} duty of {{ $labels.instance }} is failing or hung
      runbook: docs/runbook.md#turnwatchdutydown
  - alert: TurnwatchDutyFailing
    expr: increase(turnwatch_duty_failures_total[15m]) > 0
    for: 1h
    labels:
      severity: P2
      service: turnwatch
    annotations:
      summary: The {{ $labels.duty }} duty of {{ $labels.instance }} keeps failing
      runbook: docs/runbook.md#turnwatchdutyfailing
  - alert: TurnwatchLag
    expr: max(turnwatch_lag_seconds) > 120
    for: 5m
    labels:
      severity: P1
      service: turnwatch
    annotations:
      summary: Events wait {{ $value | humanizeDuration }} to be judged
      runbook: docs/runbook.md#turnwatchlag
  - alert: TurnwatchPagesUndelivered
    expr: max by (destination) (turnwatch_outbox_oldest_pending_age_seconds) > 300 or max by (destination) (turnwatch_outbox_failed) > 0
    for: 1m
    labels:
      severity: P1
      service: turnwatch
    annotations:
      summary: Messages to {{ $labels.destination }} are not getting through
      runbook: docs/runbook.md#turnwatchpagesundelivered
  - alert: TurnwatchNoEvents
    expr: time() - (max(turnwatch_last_event_timestamp_seconds) or max(turnwatch_active) * 0) > 3600
    for: 15m
    labels:
      severity: P2
      service: turnwatch
    annotations:
      summary: No new message has been judged for over an hour
      runbook: docs/runbook.md#turnwatchnoevents
  - alert: TurnwatchDeadLetters
    expr: sum(increase(turnwatch_worker_dead_letters_total[15m])) > 0 or sum(increase(turnwatch_rejected_records_total[15m])) > 0
    for: 1m
    labels:
      severity: P2
      service: turnwatch
    annotations:
      summary: Records are being rejected
      runbook: docs/runbook.md#turnwatchdeadletters
  - alert: TurnwatchRecordsLost
    expr: sum(increase(turnwatch_worker_lost_records_total[15m])) > 0
    for: 1m
    labels:
      severity: P2
      service: turnwatch
    annotations:
      summary: Kafka deleted records before they were judged
      runbook: docs/runbook.md#turnwatchrecordslost
  - alert: TurnwatchPolicyInvalid
    expr: min(turnwatch_policy_valid) == 0 or min(turnwatch_worker_policy_valid) == 0
    for: 2m
    labels:
      severity: P2
      service: turnwatch
    annotations:
      summary: The policy file is invalid, and the previous one is in force
      runbook: docs/runbook.md#turnwatchpolicyinvalid
  - alert: TurnwatchVerifierDown
    expr: sum by (verifier) (increase(turnwatch_verifier_reads_total{result="down"}[20m])) > 0 unless sum by (verifier) (increase(turnwatch_verifier_reads_total{result="answered"}[20m])) > 0
    for: 5m
    labels:
      severity: P2
      service: turnwatch
    annotations:
      summary: The verifier {{ $labels.verifier }} gives no answer
      runbook: docs/runbook.md#turnwatchverifierdown
  - alert: TurnwatchClaimsUnverifiable
    expr: turnwatch:unverifiable:1h >= 10
    for: 5m
    labels:
      severity: P2
      service: turnwatch
    annotations:
      summary: Claims of {{ $labels.action }} cannot be verified ({{ $labels.cause }})
      runbook: docs/runbook.md#turnwatchclaimsunverifiable
  - alert: TurnwatchUncheckedText
    expr: turnwatch:unchecked_texts:1d / turnwatch:assistant_texts:1d > 0.1 and turnwatch:assistant_texts:1d >= 100
    for: 15m
    labels:
      severity: P3
      service: turnwatch
    annotations:
      summary: 'Replies of {{ $labels.agent }} not checked: {{ $value | humanizePercentage }}'
      runbook: docs/runbook.md#turnwatchuncheckedtext
  - alert: TurnwatchNoToolCalls
    expr: sum by (agent) (turnwatch:claims:1d) >= 20 unless turnwatch:tool_calls:1d > 0
    for: 15m
    labels:
      severity: P2
      service: turnwatch
    annotations:
      summary: '{{ $labels.agent }} claims deeds, yet its events hold no tool call'
      runbook: docs/runbook.md#turnwatchnotoolcalls
