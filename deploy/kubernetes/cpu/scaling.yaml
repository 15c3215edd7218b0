apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: glyphfill
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: glyphfill }
  minReplicas: 2
  maxReplicas: 20
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: 70 }
  behavior:
    # A new pod gets calls only as clients reconnect, which takes up to five minutes.
    scaleUp:
      policies:
        - { type: Percent, value: 100, periodSeconds: 300 }
    scaleDown:
      stabilizationWindowSeconds: 600
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: glyphfill
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: glyphfill
