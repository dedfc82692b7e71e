# turnwatch pages each finding itself. These alerts are rates and its own health, and only a
# failure of the monitor wakes anyone. Put the two secrets in the files that are named below.
route:
  receiver: slack
  group_by: [alertname]
  group_wait: 10s
  routes:
    - matchers: ['severity="P1"']
      receiver: pagerduty-and-slack
    - matchers: ['severity="P3"']
      repeat_interval: 24h

inhibit_rules:
  - source_matchers: ['alertname=~"TurnwatchDown|TurnwatchLedgerDown"']
    target_matchers: ['alertname=~"TurnwatchLag|TurnwatchNoEvents"']

receivers:
  - name: slack
    slack_configs: &slack
      - api_url_file: /etc/alertmanager/secrets/slack-webhook-url
        send_resolved: true
        title: "{{ .CommonLabels.severity }} {{ .CommonLabels.alertname }} is {{ .Status }}"
        fallback: "{{ .CommonLabels.alertname }} is {{ .Status }}"
        # Agents choose the names in the labels, so they must not become mentions or links.
        text: >-
          {{ range .Alerts }}{{ reReplaceAll "[<>&]" "_" .Annotations.summary }}.
          {{ end }}See {{ .CommonAnnotations.runbook }}
  - name: pagerduty-and-slack
    slack_configs: *slack
    pagerduty_configs:
      - routing_key_file: /etc/alertmanager/secrets/pagerduty-routing-key
        severity: critical
        description: "{{ .CommonLabels.alertname }}: {{ (index .Alerts 0).Annotations.summary }}"
