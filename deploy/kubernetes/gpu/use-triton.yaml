apiVersion: apps/v1
kind: Deployment
metadata:
  name: glyphfill
spec:
  template:
    spec:
      containers:
        - name: glyphfill
          env:
            - { name: GLYPHFILL_TRITON, value: "triton:8001" }
            - { name: GLYPHFILL_BATCH_SIZE, value: "64" }
            # Or tensorrt.
            - { name: GLYPHFILL_GPU_PROVIDER, value: cuda }
            # Workers wait on Triton, so the backend's default count is better than one per core.
            - { name: GLYPHFILL_WORKERS, $patch: delete }
