apiVersion: apps/v1
kind: Deployment
metadata:
  name: punctual-consumer
  labels: &labels
    app.kubernetes.io/name: punctual
    app.kubernetes.io/component: consumer
spec:
  # The autoscaler below sets the number of replicas.
  selector:
    matchLabels: *labels
  strategy:
    rollingUpdate:
      maxUnavailable: 0
  template:
    metadata:
      labels: *labels
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8080"
    spec:
      # Service links would add variables such as PUNCTUAL_PORT, which are not settings.
      enableServiceLinks: false
      automountServiceAccountToken: false
      # Longer than a lease, so that every send in flight ends and is recorded.
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: *labels
      containers:
        - name: consumer
          image: punctual
          args: [consumer]
          env:
            - {name: PUNCTUAL_CONFIG, value: /etc/punctual/punctual.toml}
          envFrom:
            - secretRef: {name: punctual}
          ports:
            - {name: http, containerPort: 8080}
          # Five minutes, for migrations.
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          # No CPU limit: a throttled process is a late one.
          resources:
            requests: {cpu: 250m, memory: 128Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/punctual, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: config
          configMap: {name: punctual}
        - name: tmp
          emptyDir: {}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: punctual-consumer
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: punctual
      app.kubernetes.io/component: consumer
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: punctual-consumer
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: punctual-consumer}
  minReplicas: 2
  maxReplicas: 8
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
  behavior:
    # Sends gather at round times: keep the pods until the next quarter of an hour.
    scaleDown:
      stabilizationWindowSeconds: 1200
