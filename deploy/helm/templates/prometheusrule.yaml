{{- if .Values.prometheusRule.enabled }}
{{- $options := .Values.prometheusRule }}
{{- $groups := list }}
{{- range $options.market | ternary (list "alerts" "market") (list "alerts") }}
{{- $rules := printf "rules/%s.yaml" . | $.Files.Get
  | replace "job=\"settlement-scorer\"" (printf "job=%q, namespace=%q" $.Release.Name $.Release.Namespace)
  | replace "http://127.0.0.1:6066" (trimSuffix "/" $options.pageUrl)
  | replace "docs/runbook.md" $options.runbookUrl
  | fromYaml }}
{{- $groups = concat $groups $rules.groups }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "scorer.metadata" (dict "root" . "labels" $options.labels) | nindent 2 }}
spec:
  groups:
    {{- toYaml $groups | nindent 4 }}
{{- end }}
