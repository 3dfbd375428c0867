apiVersion: serving.kserve.io/v1beta1
kind: InferenceService
metadata:
  name: admissions
spec:
  predictor:
    minReplicas: 1
    enableServiceLinks: false
    containers:
      - name: kserve-container
        image: logitserve:0.1.0  # the name under which you pushed it
        args: [serve, /mnt/models]
        env:
          # KServe puts what this names at /mnt/models.
          - {name: STORAGE_URI, value: "pvc://logitserve-models/"}
          - {name: PROTOCOL, value: v2}
          - {name: LOGITSERVE_PORT, value: "8080"}
        ports:
          - {containerPort: 8080, protocol: TCP}
        readinessProbe:
          httpGet: {path: /v2/health/ready, port: 8080}
        resources:
          requests: {cpu: 500m, memory: 128Mi}
          limits: {cpu: "1", memory: 1Gi}
        securityContext:
          runAsNonRoot: true
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
