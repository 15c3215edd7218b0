# Triton checks no credentials, so only the service may reach it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: triton-from-glyphfill
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: triton
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: glyphfill
      ports:
        - port: 8001
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: glyphfill-to-triton
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: glyphfill
  policyTypes: [Egress]
  egress:
    - to:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: triton
      ports:
        - port: 8001
    # To any address, since a node-local DNS cache is not a pod.
    - ports:
        - { port: 53, protocol: UDP }
        - { port: 53, protocol: TCP }
