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
{{- range $groups }}
{{- range .rules }}
{{- if .alert }}
{{- $labels := mergeOverwrite .labels $options.alertLabels }}
{{- if .annotations.model_url }}
{{- /* Prometheus fills these in for each alert. Each entry wraps those after it, so the first that fits decides. */}}
{{- range reverse $options.modelLabels }}
{{- $pattern := printf "^(?s:%s)$" .match }}
{{- $_ := mustRegexMatch $pattern "" }}
{{- range $name, $value := .labels }}
{{- $_ := set $labels $name (printf "{{ if match %q $labels.model }}%s{{ else }}%s{{ end }}" $pattern $value (get $labels $name)) }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "scorer.metadata" (dict "root" . "labels" $options.labels) | nindent 2 }}
spec:
  groups:
    {{- toYaml $groups | nindent 4 }}
{{- end }}
