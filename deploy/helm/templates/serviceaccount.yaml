{{- if include "scorer.makesAccount" . }}
{{- $options := .Values.serviceAccount }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "scorer.metadata" (dict "root" . "fullName" $options.name "annotations" $options.annotations) | nindent 2 }}
automountServiceAccountToken: {{ $options.automount }}
{{- end }}
