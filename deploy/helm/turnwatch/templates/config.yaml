{{- range list "ingest_token" "review_token" "ledger_key" "database_url" "kafka_password" "slack_token" "slack_webhook_url" "pagerduty_routing_key" "webhook_url" "webhook_secret" }}
{{- if get ($.Values.settings | default dict) . }}
{{- fail (printf "settings.%s would be readable in a ConfigMap: put TURNWATCH_%s in the Secret that %s names" . (upper .) (ternary "worker.existingSecret" "existingSecret" (hasPrefix "kafka_" .))) }}
{{- end }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "turnwatch.name" . }}
  labels: {{- include "turnwatch.labels" . | nindent 4 }}
data:
  settings.yaml: {{ toJson .Values.settings | quote }}
  policy.yaml: {{ toJson .Values.policy | quote }}
