image:
  # Build deploy/Dockerfile and push it to your registry. Required, so that no stranger's image is pulled.
  repository: ""
  # The chart's appVersion if empty.
  tag: ""
  # sha256:... Used in place of the tag.
  digest: ""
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
    # The user's name, if the Secret holds only the password, as a Strimzi KafkaUser's does.
    username: ""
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

# For Avro, Protobuf and JSON Schema records in Confluent's wire format.
schemaRegistry:
  url: ""
  # A Secret with the credentials for basic auth.
  existingSecret: ""
  # The user's name, if the Secret holds only the password.
  username: ""
  usernameKey: username
  passwordKey: password
  # A Secret with the registry's CA. The system's CAs are trusted if empty.
  caSecret: ""
  caKey: ca.crt

# Where your records hold each field: a path, or a list of paths to try, such as match_id: [fixture.id, id].
# `map` is for both topics, and the other two go over it.
map: {}
predictionsMap: {}
resultsMap: {}

ledger:
  # A Secret with a postgresql:// URL. Naming one turns the ledger on.
  existingSecret: ""
  key: url

writeToken:
  # A Secret with the bearer token that posts events and actions. Without one, they are refused.
  existingSecret: ""
  key: token

readToken:
  # A Secret with a token that only reads. Matches, rejects and exports need it, or the write token.
  existingSecret: ""
  key: token

# Ask for a token for the scores and /metrics too. The ServiceMonitor then sends the read token.
privateReads: false

# Any other setting of the worker, such as SCORER_WINDOWS: "7d,last500,all". Never a password.
settings: {}

service:
  port: 6066

# The scores are open to whoever reaches it, unless privateReads is on.
ingress:
  enabled: false
  className: ""
  annotations: {}
  # Such as [{host: scorer.example}]. Each may list `paths`, with a `path` and a `pathType`; the default is all.
  hosts: []
  # Such as [{secretName: scorer-tls, hosts: [scorer.example]}]. Without TLS, tokens travel in the clear.
  tls: []

serviceAccount:
  # If null, one is made when there are annotations to put on it.
  create: null
  # The release's name if one is made, and otherwise the namespace's default.
  name: ""
  annotations: {}
  # The worker never calls the Kubernetes API, but an extra container may.
  automount: false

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
# Added to the pod as they are. The mounts go to the worker.
extraVolumes: []
extraVolumeMounts: []
extraContainers: []
extraInitContainers: []

# kube-prometheus-stack selects only monitors and rules that carry its own `release` label.
serviceMonitor:
  enabled: false
  labels: {}
  interval: 30s
  relabelings: []
  metricRelabelings: []

prometheusRule:
  enabled: false
  labels: {}
  # Labels for every alert, such as {team: platform}.
  alertLabels: {}
  # Labels for the alerts of the models whose whole name fits a regular expression, over alertLabels.
  # For each label, the first entry that fits decides. Such as [{match: "elo.*", labels: {team: ratings}}].
  modelLabels: []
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
  # NetworkPolicy peers that may reach the HTTP port, besides the replicas. List Prometheus and any ingress controller.
  from: []
  # NetworkPolicy egress rules for Kafka, Postgres and the schema registry. If empty, egress is left open.
  egress: []

keda:
  enabled: false
  minReplicas: 2
  # Unread source records per replica. KEDA adds replicas up to kafka.shards.
  lagThreshold: 50000
