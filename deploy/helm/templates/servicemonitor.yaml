{{- if .Values.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "scorer.metadata" (dict "root" . "labels" .Values.serviceMonitor.labels) | nindent 2 }}
spec:
  # With no jobLabel, `job` is the Service's name, which the rules select.
  selector:
    matchLabels:
      {{- include "scorer.selectorLabels" . | nindent 6 }}
  endpoints:
    - port: http
      path: /metrics
      interval: {{ .Values.serviceMonitor.interval }}
      {{- if .Values.privateReads }}
      authorization:
        credentials: {name: {{ quote .Values.readToken.existingSecret }}, key: {{ quote .Values.readToken.key }}}
      {{- end }}
      {{- range $name, $value := pick .Values.serviceMonitor "relabelings" "metricRelabelings" }}
      {{- with $value }}
      {{ $name }}:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
{{- end }}
