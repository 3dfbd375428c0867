apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: logitserve
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: logitserve}
