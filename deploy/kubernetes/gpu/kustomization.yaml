# The service with NVIDIA's Triton as its backend.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: glyphfill
resources:
  - ../cpu
  - triton.yaml
  - network-policy.yaml
patches:
  - path: use-triton.yaml
