apiVersion: v1
kind: Service
metadata:
  {{- include "scorer.metadata" (dict "root" .) | nindent 2 }}
spec:
  selector:
    {{- include "scorer.selectorLabels" . | nindent 4 }}
  ports:
    - {name: http, port: {{ .Values.service.port }}, targetPort: http}
