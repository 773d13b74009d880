apiVersion: apps/v1
kind: Deployment
metadata:
  name: punctual-producer
  labels: &labels
    app.kubernetes.io/name: punctual
    app.kubernetes.io/component: producer
spec:
  replicas: 2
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
      # Time for the requests in progress, such as an import, to end.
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
        - name: producer
          image: punctual
          args: [producer]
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
          # Keeps answering until the Service has stopped routing to this pod.
          lifecycle:
            preStop:
              sleep: {seconds: 5}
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
  name: punctual-producer
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: punctual
      app.kubernetes.io/component: producer
---
apiVersion: v1
kind: Service
metadata:
  name: punctual
spec:
  selector:
    app.kubernetes.io/name: punctual
    app.kubernetes.io/component: producer
  ports:
    - {name: http, port: 80, targetPort: http}
