{{- if .Values.dashboards.enabled }}
{{- $options := .Values.dashboards }}
{{- range $path, $_ := .Files.Glob "dashboards/*.json" }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- $name := base $path | trimSuffix ".json" }}
  {{- include "scorer.metadata" (dict "root" $ "name" $name "labels" $options.labels "annotations" $options.annotations) | nindent 2 }}
data:
  {{- /* The sidecar puts every chart's files in one folder, hence the prefix. */}}
  scorer-{{ base $path }}: |
    {{- $.Files.Get $path | trim | nindent 4 }}
{{- end }}
{{- end }}
