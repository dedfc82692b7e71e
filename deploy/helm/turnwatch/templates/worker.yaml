{{- if .Values.settings.kafka_brokers }}
{{- $worker := .Values.worker }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ include "turnwatch.name" . }}-worker
  labels: {{- include "turnwatch.labels" . | nindent 4 }}
spec:
  serviceName: {{ include "turnwatch.name" . }}-worker
  replicas: {{ $worker.replicas }}
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      {{- include "turnwatch.labels" . | nindent 6 }}
      app.kubernetes.io/component: worker
  template:
    {{- include "turnwatch.pod" (dict "root" . "component" "worker" "port" 9464 "args" (list "worker") "secrets" (list $worker.existingSecret) "resources" $worker.resources "scratch" false) | nindent 4 }}
  volumeClaimTemplates: {{- include "turnwatch.claim" $worker.persistence | nindent 4 }}
{{- end }}
