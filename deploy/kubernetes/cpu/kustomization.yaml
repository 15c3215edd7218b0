# The service on CPUs. Its pods wait for a Secret named glyphfill: see docs/operations.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: glyphfill
resources:
  - namespace.yaml
  - styles.yaml
  - deployment.yaml
  - service.yaml
  - scaling.yaml
  - network-policy.yaml
images:
  - name: glyphfill
    newTag: 0.1.0
