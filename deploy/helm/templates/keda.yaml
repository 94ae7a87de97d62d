{{- if .Values.keda.enabled }}
{{- $kafka := .Values.kafka }}
{{- if gt (int .Values.keda.minReplicas) (int $kafka.shards) }}
{{- fail "keda.minReplicas is above kafka.shards, and replicas beyond the shards own none. Lower it." }}
{{- end }}
{{- $secrets := list }}
{{- range list
  (list "username" (empty $kafka.sasl.username | ternary $kafka.sasl.existingSecret "") $kafka.sasl.usernameKey)
  (list "password" $kafka.sasl.existingSecret $kafka.sasl.passwordKey)
  (list "ca" $kafka.tls.caSecret $kafka.tls.caKey)
  (list "cert" $kafka.tls.clientSecret $kafka.tls.certKey)
  (list "key" $kafka.tls.clientSecret $kafka.tls.keyKey) }}
{{- if index . 1 }}
{{- $secrets = append $secrets (dict "parameter" (index . 0) "name" (index . 1) "key" (index . 2)) }}
{{- end }}
{{- end }}
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  {{- include "scorer.metadata" (dict "root" .) | nindent 2 }}
spec:
  scaleTargetRef: {name: {{ quote .Release.Name }}}
  minReplicaCount: {{ .Values.keda.minReplicas }}
  maxReplicaCount: {{ $kafka.shards }}
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        # Every change of size is a handover, so shrink late and one pod at a time.
        scaleDown:
          stabilizationWindowSeconds: 1800
          policies: [{type: Pods, value: 1, periodSeconds: 600}]
  triggers:
    - type: kafka
      # With no `topic`, the lag is that of every topic in the group: predictions and results.
      metadata:
        bootstrapServers: {{ quote $kafka.broker }}
        consumerGroup: {{ printf "%s-intake" $kafka.appId | quote }}
        lagThreshold: {{ int .Values.keda.lagThreshold | quote }}
        offsetResetPolicy: earliest
        # KEDA speaks the protocol of Kafka 1.0 unless told, and Kafka 4 accepts nothing before 2.1.
        version: 2.1.0
        # A replica with no source partition still scores a shard.
        allowIdleConsumers: "true"
        tls: {{ include "scorer.tls" . | eq "on" | ternary "enable" "disable" }}
        {{- if $kafka.sasl.existingSecret }}
        sasl: {{ get (dict "PLAIN" "plaintext" "SCRAM-SHA-256" "scram_sha256" "SCRAM-SHA-512" "scram_sha512") $kafka.sasl.mechanism }}
        {{- end }}
      {{- if $secrets }}
      authenticationRef: {name: {{ quote .Release.Name }}}
---
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  {{- include "scorer.metadata" (dict "root" .) | nindent 2 }}
spec:
  secretTargetRef:
    {{- toYaml $secrets | nindent 4 }}
  {{- if $kafka.sasl.username }}
  env:
    - {parameter: username, name: SCORER_KAFKA_USERNAME, containerName: worker}
  {{- end }}
      {{- end }}
{{- end }}
