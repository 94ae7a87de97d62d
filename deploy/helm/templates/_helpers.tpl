{{- define "scorer.selectorLabels" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* Takes the root context, and optionally a `name` suffix and more `labels`. */}}
{{- define "scorer.metadata" -}}
name: {{ list .root.Release.Name .name | compact | join "-" | quote }}
namespace: {{ .root.Release.Namespace | quote }}
labels:
  {{- include "scorer.selectorLabels" .root | nindent 2 }}
  app.kubernetes.io/version: {{ .root.Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ .root.Release.Service }}
  helm.sh/chart: {{ printf "%s-%s" .root.Chart.Name .root.Chart.Version | replace "+" "_" }}
  {{- with .labels }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end }}

{{/* Takes a list: the variable, the Secret and its key. Renders nothing if no Secret is named. */}}
{{- define "scorer.secretVariable" -}}
{{- if index . 1 }}
- name: {{ index . 0 }}
  valueFrom:
    secretKeyRef: {name: {{ index . 1 | quote }}, key: {{ index . 2 | quote }}}
{{- end }}
{{- end }}

{{/* Not empty if Kafka is reached over TLS. */}}
{{- define "scorer.tls" -}}
{{- with .Values.kafka }}
{{- if kindIs "bool" .tls.enabled | ternary .tls.enabled (or .sasl.existingSecret .tls.caSecret .tls.clientSecret) }}on{{ end }}
{{- end }}
{{- end }}

{{- define "scorer.environment" -}}
{{- $encrypted := include "scorer.tls" . | eq "on" }}
{{- $sasl := .Values.kafka.sasl }}
{{- $tls := .Values.kafka.tls }}
{{- $plain := dict
  "SCORER_HOST" "0.0.0.0"
  "SCORER_BROKER" (required "Set kafka.broker to the HOST:PORT of your Kafka cluster." .Values.kafka.broker)
  "SCORER_APP_ID" .Values.kafka.appId
  "SCORER_PREDICTIONS_TOPIC" .Values.kafka.predictionsTopic
  "SCORER_RESULTS_TOPIC" .Values.kafka.resultsTopic
  "SCORER_SHARDS" .Values.kafka.shards
  "SCORER_KAFKA_PROTOCOL" (print (empty $sasl.existingSecret | ternary "" "SASL_") ($encrypted | ternary "SSL" "PLAINTEXT"))
}}
{{- if $sasl.existingSecret }}
{{- $_ := set $plain "SCORER_KAFKA_MECHANISM" $sasl.mechanism }}
{{- end }}
{{- if and (or $tls.caSecret $tls.clientSecret) (not $encrypted) }}
{{- fail "kafka.tls names a Secret, but kafka.tls.enabled is false. Set it to true." }}
{{- end }}
{{- if $tls.caSecret }}
{{- $_ := set $plain "SCORER_KAFKA_CA_FILE" "/etc/scorer/kafka/ca.crt" }}
{{- end }}
{{- if $tls.clientSecret }}
{{- $_ := set $plain "SCORER_KAFKA_CERT_FILE" "/etc/scorer/kafka/tls.crt" }}
{{- $_ := set $plain "SCORER_KAFKA_KEY_FILE" "/etc/scorer/kafka/tls.key" }}
{{- end }}
{{- range $name, $value := mergeOverwrite $plain .Values.settings }}
- name: {{ $name }}
  {{- /* Through JSON, or a large number would be printed with an exponent. */}}
  value: {{ kindIs "string" $value | ternary $value (toJson $value) | quote }}
{{- end }}
- name: SCORER_ADVERTISED_HOST
  valueFrom:
    fieldRef: {fieldPath: status.podIP}
{{- include "scorer.secretVariable" (list "SCORER_KAFKA_USERNAME" $sasl.existingSecret $sasl.usernameKey) }}
{{- include "scorer.secretVariable" (list "SCORER_KAFKA_PASSWORD" $sasl.existingSecret $sasl.passwordKey) }}
{{- include "scorer.secretVariable" (list "SCORER_LEDGER" .Values.ledger.existingSecret .Values.ledger.key) }}
{{- include "scorer.secretVariable" (list "SCORER_TOKEN" .Values.writeToken.existingSecret .Values.writeToken.key) }}
{{- end }}
