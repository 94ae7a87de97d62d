{{- define "scorer.selectorLabels" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* Takes the root context, and optionally a `name` suffix or a `fullName`, more `labels`, and `annotations`. */}}
{{- define "scorer.metadata" -}}
name: {{ .fullName | default (list .root.Release.Name .name | compact | join "-") | quote }}
namespace: {{ .root.Release.Namespace | quote }}
labels:
  {{- include "scorer.selectorLabels" .root | nindent 2 }}
  app.kubernetes.io/version: {{ .root.Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ .root.Release.Service }}
  helm.sh/chart: {{ printf "%s-%s" .root.Chart.Name .root.Chart.Version | replace "+" "_" }}
  {{- with .labels }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- with .annotations }}
annotations:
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

{{/* Takes a list: the variables' prefix, and values with an existingSecret, its keys and perhaps a username. */}}
{{- define "scorer.login" -}}
{{- $prefix := index . 0 }}
{{- with index . 1 }}
{{- if and .username (not .existingSecret) }}
{{- fail (printf "The username %q has no password. Name its Secret in the existingSecret beside it." .username) }}
{{- else if .username }}
- name: {{ $prefix }}_USERNAME
  value: {{ quote .username }}
{{- else }}
{{- include "scorer.secretVariable" (list (print $prefix "_USERNAME") .existingSecret .usernameKey) }}
{{- end }}
{{- include "scorer.secretVariable" (list (print $prefix "_PASSWORD") .existingSecret .passwordKey) }}
{{- end }}
{{- end }}

{{/* Not empty if the chart makes a service account. */}}
{{- define "scorer.makesAccount" -}}
{{- with .Values.serviceAccount }}
{{- if kindIs "bool" .create | ternary .create .annotations }}yes{{ end }}
{{- end }}
{{- end }}

{{/* The maps are flags, since a variable could not hold a path with a space in it. */}}
{{- define "scorer.arguments" -}}
- worker
{{- range $flag, $map := dict "map" .Values.map "predictions-map" .Values.predictionsMap "results-map" .Values.resultsMap }}
{{- range $field, $paths := $map }}
{{- range kindIs "string" $paths | ternary (list $paths) $paths }}
- {{ printf "--%s=%s=%s" $flag $field . | quote }}
{{- end }}
{{- end }}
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
{{- $registry := .Values.schemaRegistry }}
{{- if $registry.url }}
{{- $_ := set $plain "SCORER_SCHEMA_REGISTRY" $registry.url }}
{{- else if or $registry.existingSecret $registry.caSecret }}
{{- fail "schemaRegistry names a Secret, but no registry. Set schemaRegistry.url." }}
{{- end }}
{{- if $registry.caSecret }}
{{- $_ := set $plain "SCORER_SCHEMA_REGISTRY_CA_FILE" "/etc/scorer/registry/ca.crt" }}
{{- end }}
{{- if .Values.privateReads }}
{{- $_ := required "privateReads needs a token to read with. Set readToken.existingSecret." .Values.readToken.existingSecret }}
{{- $_ := set $plain "SCORER_PRIVATE_READS" "true" }}
{{- end }}
{{- range $name, $value := mergeOverwrite $plain .Values.settings }}
- name: {{ $name }}
  {{- /* Through JSON, or a large number would be printed with an exponent. */}}
  value: {{ kindIs "string" $value | ternary $value (toJson $value) | quote }}
{{- end }}
- name: SCORER_ADVERTISED_HOST
  valueFrom:
    fieldRef: {fieldPath: status.podIP}
{{- include "scorer.login" (list "SCORER_KAFKA" $sasl) }}
{{- include "scorer.login" (list "SCORER_SCHEMA_REGISTRY" $registry) }}
{{- include "scorer.secretVariable" (list "SCORER_LEDGER" .Values.ledger.existingSecret .Values.ledger.key) }}
{{- include "scorer.secretVariable" (list "SCORER_TOKEN" .Values.writeToken.existingSecret .Values.writeToken.key) }}
{{- include "scorer.secretVariable" (list "SCORER_READ_TOKEN" .Values.readToken.existingSecret .Values.readToken.key) }}
{{- end }}
