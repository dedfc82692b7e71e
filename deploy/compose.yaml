# The whole product on one machine, with sample traffic. docs/deployment.md says how to start it.
name: turnwatch

x-turnwatch: &turnwatch
  build: {context: .., dockerfile: deploy/Dockerfile}
  restart: unless-stopped
  stop_grace_period: 60s
  depends_on:
    kafka: {condition: service_healthy}

x-settings: &settings
  TURNWATCH_KAFKA_BROKERS: kafka:9092
  TURNWATCH_POLICY: /sample/policy.yaml

services:
  kafka:
    image: apache/kafka:4.1.1
    restart: unless-stopped
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://kafka:9092,CONTROLLER://kafka:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: "0"
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: [kafka:/var/lib/kafka/data]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, kafka:9092, --list]
      interval: 10s
      timeout: 15s
      retries: 12

  worker:
    <<: *turnwatch
    command: [worker]
    deploy: {replicas: 2}
    environment:
      <<: *settings
      TURNWATCH_WORKER_HOST: 0.0.0.0
      TURNWATCH_WORKER_PORT: "9464"
    volumes: [./sample:/sample:ro]

  serve:
    <<: *turnwatch
    command: [serve, --host, 0.0.0.0, --port, "8787"]
    environment:
      <<: *settings
      TURNWATCH_PUBLIC_URL: http://localhost:8787
      TURNWATCH_INGEST_TOKEN: ${INGEST_TOKEN:?set it to `openssl rand -hex 24`}
      TURNWATCH_REVIEW_TOKEN: ${REVIEW_TOKEN:?set it to `openssl rand -hex 24`}
    ports: ["127.0.0.1:8787:8787"]
    volumes: [./sample:/sample:ro, ledger:/data]

  traffic:
    <<: *turnwatch
    entrypoint: [python, /sample/traffic.py, "http://serve:8787"]
    command: []
    stop_grace_period: 1s
    environment:
      INGEST_TOKEN: ${INGEST_TOKEN:?}
    volumes: [./sample:/sample:ro]

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes: [./prometheus:/etc/prometheus:ro, prometheus:/prometheus]

  alertmanager:
    image: prom/alertmanager:v0.28.1
    restart: unless-stopped
    ports: ["127.0.0.1:9093:9093"]
    volumes: [./alertmanager:/etc/alertmanager:ro]

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${REVIEW_TOKEN:?}
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./grafana/datasources:/etc/grafana/provisioning/datasources:ro
      - ./grafana/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ../dashboards:/var/lib/turnwatch-dashboards:ro

volumes: {kafka: {}, ledger: {}, prometheus: {}}
