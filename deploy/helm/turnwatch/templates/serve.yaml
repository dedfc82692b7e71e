{{- $serve := .Values.serve }}
{{- if and (gt (int $serve.replicas) 1) $serve.persistence.enabled }}
{{- fail "several serves share one ledger: set TURNWATCH_DATABASE_URL in the Secret, and serve.persistence.enabled to false" }}
{{- end }}
{{- if and (gt (int $serve.replicas) 1) (not .Values.settings.kafka_brokers) }}
{{- fail "without Kafka a standby is never ready, which blocks every rollout: set settings.kafka_brokers, or keep one serve" }}
{{- end }}
{{- $secrets := list (required "set existingSecret; values.yaml says what it holds" .Values.existingSecret) .Values.worker.existingSecret }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ include "turnwatch.name" . }}-serve
  labels: {{- include "turnwatch.labels" . | nindent 4 }}
spec:
  serviceName: {{ include "turnwatch.name" . }}
  replicas: {{ $serve.replicas }}
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      {{- include "turnwatch.labels" . | nindent 6 }}
      app.kubernetes.io/component: serve
  template:
    {{- include "turnwatch.pod" (dict "root" . "component" "serve" "port" 8787 "args" (list "serve" "--host" "0.0.0.0" "--port" "8787") "secrets" $secrets "resources" $serve.resources "scratch" (not $serve.persistence.enabled)) | nindent 4 }}
  {{- if $serve.persistence.enabled }}
  volumeClaimTemplates: {{- include "turnwatch.claim" $serve.persistence | nindent 4 }}
  {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ include "turnwatch.name" . }}
  labels: {{- include "turnwatch.labels" . | nindent 4 }}
spec:
  selector:
    {{- include "turnwatch.labels" . | nindent 4 }}
    app.kubernetes.io/component: serve
  ports:
    - {name: http, port: 8787, targetPort: http}
