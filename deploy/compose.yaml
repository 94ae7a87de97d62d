# A whole stack to try out: docker compose -f deploy/compose.yaml up --build
# Nothing here has a secret password, so every port is published on loopback only.
name: settlement-scorer

x-scorer: &scorer
  build: {context: .., dockerfile: deploy/Dockerfile}
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  depends_on:
    topics: {condition: service_completed_successfully}

services:
  kafka:
    image: &kafka apache/kafka:4.4.0
    ports: ["127.0.0.1:9092:9092"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:29093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_LISTENERS: INSIDE://:29092,OUTSIDE://:9092,CONTROLLER://:29093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:29092,OUTSIDE://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,OUTSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0

  # The worker never creates its source topics. This waits for the broker by itself, and retries.
  topics:
    image: *kafka
    depends_on: [kafka]
    entrypoint: [bash, -c]
    command:
      - |
        for topic in predictions match-results; do
          until /opt/kafka/bin/kafka-topics.sh --bootstrap-server kafka:29092 \
            --create --if-not-exists --topic $$topic --partitions 3; do sleep 2; done
        done

  scorer:
    <<: *scorer
    ports: ["127.0.0.1:6066:6066"]
    restart: unless-stopped
    environment:
      SCORER_BROKER: kafka:29092
      SCORER_ADVERTISED_HOST: scorer
      # Log in to the page with this, under any name, to see single matches.
      SCORER_READ_TOKEN: ${SCORER_READ_TOKEN:-demo}
      SCORER_TOKEN: ${SCORER_TOKEN:-}

  demo:
    <<: *scorer
    command: [demo, --to, "kafka:29092"]

  prometheus:
    image: prom/prometheus:v3.16.0
    ports: ["127.0.0.1:9090:9090"]
    command:
      - --config.file=/deploy/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --web.external-url=http://127.0.0.1:9090
    volumes:
      - ./prometheus:/deploy/prometheus:ro
      - ./helm/rules:/deploy/helm/rules:ro

  alertmanager:
    image: prom/alertmanager:v0.34.2
    ports: ["127.0.0.1:9093:9093"]
    command:
      - --config.file=/deploy/prometheus/alertmanager.yml
      - --storage.path=/alertmanager
      - --web.external-url=http://127.0.0.1:9093
      - --cluster.listen-address=
    volumes:
      - ./prometheus:/deploy/prometheus:ro

  grafana:
    image: grafana/grafana:13.3.0
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /dashboards/models.json
    volumes:
      - ./grafana/datasource.yaml:/etc/grafana/provisioning/datasources/scorer.yaml:ro
      - ./grafana/provider.yaml:/etc/grafana/provisioning/dashboards/scorer.yaml:ro
      - ./helm/dashboards:/dashboards:ro
