apiVersion: v1
kind: Namespace
metadata:
  name: glyphfill
  labels:
    pod-security.kubernetes.io/enforce: restricted
