apiVersion: apps/v1
kind: Deployment
metadata:
  name: logitserve
spec:
  # The autoscaler sets the number of replicas.
  selector:
    matchLabels: {app: logitserve}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  template:
    metadata:
      labels: {app: logitserve}
    spec:
      automountServiceAccountToken: false
      # A Service called logitserve would otherwise set LOGITSERVE_PORT to tcp://...
      enableServiceLinks: false
      terminationGracePeriodSeconds: 35
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: logitserve}
      containers:
        - name: logitserve
          image: logitserve:0.1.0  # the name under which you pushed it
          args: [serve, /models]
          env:
            # Long enough for the pod to leave the Service's endpoints.
            - {name: LOGITSERVE_DRAIN_DELAY, value: "10"}
          ports:
            - {name: http, containerPort: 8000}
          readinessProbe:
            httpGet: {path: /health, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /v2/health/live, port: http}
            initialDelaySeconds: 10
            timeoutSeconds: 5
          resources:
            requests: {cpu: 500m, memory: 128Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: models, mountPath: /models, readOnly: true}
      volumes:
        - name: models
          configMap: {name: logitserve-models}
