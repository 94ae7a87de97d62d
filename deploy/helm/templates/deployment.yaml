{{- $tls := .Values.kafka.tls -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "scorer.metadata" (dict "root" .) | nindent 2 }}
spec:
  {{- if not .Values.keda.enabled }}
  replicas: {{ .Values.replicas }}
  {{- end }}
  progressDeadlineSeconds: {{ add .Values.startupSeconds 60 }}
  strategy:
    type: RollingUpdate
    # A new pod is ready once it has recovered, even if it owns no shard, so the rollout never waits on itself.
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels:
      {{- include "scorer.selectorLabels" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "scorer.selectorLabels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      {{- with .Values.serviceAccount.name | default (include "scorer.makesAccount" . | empty | ternary "" .Release.Name) }}
      serviceAccountName: {{ quote . }}
      {{- end }}
      automountServiceAccountToken: {{ .Values.serviceAccount.automount }}
      # A Service named "scorer" would otherwise inject SCORER_PORT=tcp://..., which is one of our settings.
      enableServiceLinks: false
      securityContext:
        {{- toYaml .Values.podSecurityContext | nindent 8 }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      {{- with .Values.extraInitContainers }}
      initContainers:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      containers:
        - name: worker
          {{- $repository := required "Set image.repository to where you pushed the image of deploy/Dockerfile." .Values.image.repository }}
          {{- if .Values.image.digest }}
          image: {{ printf "%s@%s" $repository .Values.image.digest | quote }}
          {{- else }}
          image: {{ printf "%s:%s" $repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
          {{- end }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            {{- include "scorer.arguments" . | nindent 12 }}
          env:
            {{- include "scorer.environment" . | trim | nindent 12 }}
          ports:
            - {name: http, containerPort: 6066}
          startupProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: {{ div .Values.startupSeconds 5 }}
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 20
            timeoutSeconds: 10
            failureThreshold: 6
          {{- if semverCompare ">=1.30.0-0" .Capabilities.KubeVersion.Version }}
          # The Service goes on sending requests for a moment after a pod is told to stop.
          lifecycle:
            preStop:
              sleep: {seconds: 5}
          {{- end }}
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            {{- if or $tls.caSecret $tls.clientSecret }}
            - {name: kafka-tls, mountPath: /etc/scorer/kafka, readOnly: true}
            {{- end }}
            {{- if .Values.schemaRegistry.caSecret }}
            - {name: registry-tls, mountPath: /etc/scorer/registry, readOnly: true}
            {{- end }}
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
        {{- with .Values.extraContainers }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      volumes:
        # All state is in Kafka. The worker writes only a temporary folder.
        - name: tmp
          emptyDir: {sizeLimit: 256Mi}
        {{- if or $tls.caSecret $tls.clientSecret }}
        - name: kafka-tls
          projected:
            sources:
              {{- with $tls.caSecret }}
              - secret:
                  name: {{ quote . }}
                  items:
                    - {key: {{ quote $tls.caKey }}, path: ca.crt}
              {{- end }}
              {{- with $tls.clientSecret }}
              - secret:
                  name: {{ quote . }}
                  items:
                    - {key: {{ quote $tls.certKey }}, path: tls.crt}
                    - {key: {{ quote $tls.keyKey }}, path: tls.key}
              {{- end }}
        {{- end }}
        {{- with .Values.schemaRegistry.caSecret }}
        - name: registry-tls
          secret:
            secretName: {{ quote . }}
            items:
              - {key: {{ quote $.Values.schemaRegistry.caKey }}, path: ca.crt}
        {{- end }}
        {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "scorer.selectorLabels" . | nindent 14 }}
      {{- range $name, $value := pick .Values "nodeSelector" "tolerations" "affinity" }}
      {{- with $value }}
      {{ $name }}:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
