image:
  repository: turnwatch # built from deploy/Dockerfile
  tag: "" # the chart's appVersion
  pullSecrets: []

# A Secret of yours whose keys are variables. It needs TURNWATCH_INGEST_TOKEN,
# TURNWATCH_REVIEW_TOKEN and TURNWATCH_LEDGER_KEY, and may hold TURNWATCH_DATABASE_URL,
# the destinations' credentials and those of verifiers.
existingSecret: ""

# Any setting of docs/settings.md but a secret, which is refused. With kafka_brokers, workers are deployed too.
settings: {}

# The policy. A change is picked up without a restart.
policy: {}

serve:
  # More than one needs PostgreSQL, and `persistence.enabled: false`.
  replicas: 1
  persistence: {enabled: true, size: 20Gi, storageClass: ""}
  resources: {requests: {cpu: 500m, memory: 512Mi}, limits: {memory: 2Gi}}

worker:
  replicas: 2
  # A Secret with Kafka's credentials alone, such as TURNWATCH_KAFKA_PASSWORD. `serve` gets it too.
  existingSecret: ""
  persistence: {size: 20Gi, storageClass: ""}
  resources: {requests: {cpu: "1", memory: 512Mi}, limits: {memory: 2Gi}}

# A Secret of certificate files, mounted at /etc/turnwatch-tls.
tlsSecret: ""

monitoring:
  enabled: false # a PodMonitor and a PrometheusRule, for the Prometheus Operator
  labels: {}
  dashboards: false # a ConfigMap for Grafana's sidecar
