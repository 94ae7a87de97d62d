image:
  # Build deploy/Dockerfile and push it to your registry. Required, so that no stranger's image is pulled.
  repository: ""
  # The chart's appVersion if empty.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# Replicas beyond the number of shards own none. Ignored when keda.enabled.
replicas: 2

kafka:
  # HOST:PORT, or several with commas between. Required. With KEDA, name a Service in full: it dials from its own namespace.
  broker: ""
  # Prefix of the scorer's own topics and groups. Two releases on one cluster need different ids.
  appId: settlement-scorer
  predictionsTopic: predictions
  resultsTopic: match-results
  # Fixed once the topics exist.
  shards: 4
  sasl:
    # A Secret with the credentials. Naming one turns SASL on.
    existingSecret: ""
    usernameKey: username
    passwordKey: password
    # PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512.
    mechanism: SCRAM-SHA-512
  tls:
    # If null, TLS is on once any Kafka Secret is named, so that no password travels in the clear by default.
    enabled: null
    # A Secret with the broker's CA. The system's CAs are trusted if empty.
    caSecret: ""
    caKey: ca.crt
    # A Secret with a client certificate, for mutual TLS.
    clientSecret: ""
    certKey: tls.crt
    keyKey: tls.key

ledger:
  # A Secret with a postgresql:// URL. Naming one turns the ledger on.
  existingSecret: ""
  key: url

writeToken:
  # A Secret with the bearer token for POST requests. Without one, they are refused.
  existingSecret: ""
  key: token

# Any other setting of the worker, such as SCORER_WINDOWS: "7d,last500,all". Never a password.
settings: {}

service:
  port: 6066

# Every event is held in memory, and one replica must be able to hold them all. See docs/performance.md.
resources:
  requests: {cpu: 500m, memory: 1Gi}
  limits: {memory: 2Gi}

# How long the first recovery may take. The pod is restarted after that, also if Kafka is still down.
startupSeconds: 1800

podDisruptionBudget:
  enabled: true
  maxUnavailable: 1

podAnnotations: {}
podLabels: {}
# Set runAsUser and runAsGroup to null where the platform assigns them.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  seccompProfile: {type: RuntimeDefault}
nodeSelector: {}
tolerations: []
affinity: {}

# kube-prometheus-stack selects only monitors and rules that carry its own `release` label.
serviceMonitor:
  enabled: false
  labels: {}
  interval: 30s

prometheusRule:
  enabled: false
  labels: {}
  # Also open a ticket for a probability model that is clearly worse than the market.
  market: false
  # Where people reach the scorer's page. The default suits `kubectl port-forward`.
  pageUrl: http://127.0.0.1:6066
  # Where your copy of the runbook is published.
  runbookUrl: docs/runbook.md

dashboards:
  enabled: false
  labels: {grafana_dashboard: "1"}
  annotations: {}

networkPolicy:
  enabled: false
  # NetworkPolicy peers that may reach the HTTP port, besides the replicas. List Prometheus here.
  from: []
  # NetworkPolicy egress rules for Kafka and Postgres. If empty, egress is left open.
  egress: []

keda:
  enabled: false
  minReplicas: 2
  # Unread source records per replica. KEDA adds replicas up to kafka.shards.
  lagThreshold: 50000
