apiVersion: apps/v1
kind: Deployment
metadata:
  name: triton
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: triton
  strategy:
    # There may be no spare GPU for a new pod while the old one runs.
    rollingUpdate: { maxSurge: 0, maxUnavailable: 1 }
  template:
    metadata:
      labels:
        app.kubernetes.io/name: triton
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      tolerations:
        - { key: nvidia.com/gpu, operator: Exists, effect: NoSchedule }
      containers:
        - name: triton
          image: nvcr.io/nvidia/tritonserver:26.12-py3
          args:
            - tritonserver
            - --model-repository=/styles
            # The service uploads each version when it is first requested.
            - --model-control-mode=explicit
            - --allow-http=false
            - --allow-metrics=false
            # Each replica of the service keeps one connection. Closing old ones rebalances them to new Triton pods.
            - --grpc-max-connection-age=1800000
          env:
            - { name: ORT_DISABLE_TELEMETRY, value: "1" }
          ports:
            - { name: grpc, containerPort: 8001 }
          # Triton's readiness fails while any style is damaged or loading, so these probes check only its port.
          startupProbe:
            tcpSocket: { port: grpc }
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            tcpSocket: { port: grpc }
          resources:
            requests: { cpu: "2", memory: 8Gi }
            limits: { cpu: "4", memory: 16Gi, nvidia.com/gpu: 1 }
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: styles, mountPath: /styles, readOnly: true }
            # Uploaded graphs and TensorRT's engine cache.
            - { name: engines, mountPath: /tmp }
      volumes:
        - name: styles
          persistentVolumeClaim: { claimName: styles, readOnly: true }
        - name: engines
          emptyDir: {}
---
# Not headless: a style is loaded on one Triton at a time, so each replica of the service must use only one.
apiVersion: v1
kind: Service
metadata:
  name: triton
spec:
  selector:
    app.kubernetes.io/name: triton
  ports:
    - { name: grpc, port: 8001, targetPort: grpc }
