{{- define "turnwatch.name" -}}
{{ ternary .Release.Name (printf "%s-turnwatch" .Release.Name) (contains "turnwatch" .Release.Name) | trunc 44 | trimSuffix "-" }}
{{- end }}

{{- define "turnwatch.labels" -}}
app.kubernetes.io/name: turnwatch
app.kubernetes.io/instance: {{ .Release.Name }}
{{- end }}

{{/* Takes root, component, port, args, secrets, resources and scratch. */}}
{{- define "turnwatch.pod" -}}
{{- $values := .root.Values -}}
metadata:
  labels:
    {{- include "turnwatch.labels" .root | nindent 4 }}
    app.kubernetes.io/component: {{ .component }}
  annotations:
    checksum/settings: {{ toJson $values.settings | sha256sum }}
spec:
  # A Service named turnwatch would set TURNWATCH_* variables.
  enableServiceLinks: false
  automountServiceAccountToken: false
  terminationGracePeriodSeconds: 60
  imagePullSecrets: {{ toJson $values.image.pullSecrets }}
  securityContext: {runAsNonRoot: true, runAsUser: 10001, fsGroup: 10001, fsGroupChangePolicy: OnRootMismatch, seccompProfile: {type: RuntimeDefault}}
  containers:
    - name: {{ .component }}
      image: "{{ $values.image.repository }}:{{ $values.image.tag | default .root.Chart.AppVersion }}"
      args: {{ toJson .args }}
      env:
        - {name: TURNWATCH_CONFIG, value: /etc/turnwatch/settings.yaml}
        - {name: TURNWATCH_POLICY, value: /etc/turnwatch/policy.yaml}
        - {name: TURNWATCH_WORKER_HOST, value: 0.0.0.0}
        - {name: TURNWATCH_WORKER_PORT, value: "9464"}
      envFrom:
        {{- range compact .secrets }}
        - secretRef: {name: {{ . | quote }}}
        {{- end }}
      ports:
        - {name: http, containerPort: {{ .port }}}
      startupProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 5, failureThreshold: 60}
      livenessProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 20, timeoutSeconds: 10}
      readinessProbe: {httpGet: {path: /readyz, port: http}, periodSeconds: 5, timeoutSeconds: 5}
      resources: {{ toJson .resources }}
      securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
      volumeMounts:
        - {name: data, mountPath: /data}
        - {name: tmp, mountPath: /tmp}
        - {name: config, mountPath: /etc/turnwatch, readOnly: true}
        {{- if $values.tlsSecret }}
        - {name: tls, mountPath: /etc/turnwatch-tls, readOnly: true}
        {{- end }}
  volumes:
    - {name: tmp, emptyDir: {}}
    - {name: config, configMap: {name: {{ include "turnwatch.name" .root }}}}
    {{- if $values.tlsSecret }}
    - {name: tls, secret: {secretName: {{ $values.tlsSecret | quote }}}}
    {{- end }}
    {{- if .scratch }}
    - {name: data, emptyDir: {}}
    {{- end }}
{{- end }}

{{- define "turnwatch.claim" -}}
- metadata: {name: data}
  spec:
    accessModes: [ReadWriteOnce]
    {{- with .storageClass }}
    storageClassName: {{ . | quote }}
    {{- end }}
    resources: {requests: {storage: {{ .size }}}}
{{- end }}
