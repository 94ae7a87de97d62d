{{- if .Values.ingress.enabled }}
{{- $options := .Values.ingress }}
{{- if not $options.hosts }}
{{- fail "Set ingress.hosts to the names that people will use, such as [{host: scorer.example}]." }}
{{- end }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "scorer.metadata" (dict "root" . "annotations" $options.annotations) | nindent 2 }}
spec:
  {{- with $options.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with $options.tls }}
  tls:
    {{- toYaml . | nindent 4 }}
  {{- end }}
  rules:
    {{- range $options.hosts }}
    - host: {{ quote .host }}
      http:
        paths:
          {{- range .paths | default (list (dict "path" "/")) }}
          - path: {{ quote .path }}
            pathType: {{ .pathType | default "Prefix" }}
            backend:
              service: {name: {{ quote $.Release.Name }}, port: {name: http}}
          {{- end }}
    {{- end }}
{{- end }}
