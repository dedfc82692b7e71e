apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "turnwatch.name" . }}
  labels: {{- include "turnwatch.labels" . | nindent 4 }}
data:
  settings.yaml: {{ toJson .Values.settings | quote }}
  policy.yaml: {{ toJson .Values.policy | quote }}
