{{- if .Values.networkPolicy.enabled }}
{{- $replicas := dict "podSelector" (dict "matchLabels" (include "scorer.selectorLabels" . | fromYaml)) }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "scorer.metadata" (dict "root" .) | nindent 2 }}
spec:
  {{- toYaml $replicas | nindent 2 }}
  policyTypes: [Ingress{{ if .Values.networkPolicy.egress }}, Egress{{ end }}]
  # Replicas ask each other for their shards' figures, on the HTTP port.
  ingress:
    - ports: [{port: http}]
      from:
        {{- prepend .Values.networkPolicy.from $replicas | toYaml | nindent 8 }}
  {{- with .Values.networkPolicy.egress }}
  egress:
    - ports: [{port: http}]
      to:
        {{- list $replicas | toYaml | nindent 8 }}
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
