apiVersion: apps/v1
kind: Deployment
metadata:
  name: glyphfill
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: glyphfill
  strategy:
    rollingUpdate:
      maxUnavailable: 0
  template:
    metadata:
      labels:
        app.kubernetes.io/name: glyphfill
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9464"
    spec:
      automountServiceAccountToken: false
      # A Service named glyphfill would set GLYPHFILL_PORT to a URL.
      enableServiceLinks: false
      # The preStop sleep, plus --drain-s, plus a margin.
      terminationGracePeriodSeconds: 75
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: glyphfill
      containers:
        - name: glyphfill
          image: glyphfill
          env:
            - { name: GLYPHFILL_TOKEN_FILE, value: /secrets/tokens }
            - { name: GLYPHFILL_TLS_CERT, value: /secrets/tls.crt }
            - { name: GLYPHFILL_TLS_KEY, value: /secrets/tls.key }
            # The default would count the node's cores, not the pod's.
            - name: GLYPHFILL_WORKERS
              valueFrom:
                resourceFieldRef: { resource: limits.cpu }
          ports:
            - { name: grpc, containerPort: 50051 }
            - { name: health, containerPort: 50052 }
            - { name: metrics, containerPort: 9464 }
          startupProbe:
            grpc: { port: 50052, service: liveness }
            periodSeconds: 1
            failureThreshold: 60
          livenessProbe:
            grpc: { port: 50052, service: liveness }
            timeoutSeconds: 5
          readinessProbe:
            grpc: { port: 50052 }
            periodSeconds: 3
            timeoutSeconds: 3
          lifecycle:
            # Calls still arrive until the pod's address is removed from DNS.
            preStop:
              sleep: { seconds: 5 }
          resources:
            requests: { cpu: "2", memory: 512Mi }
            limits: { cpu: "2", memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: styles, mountPath: /styles, readOnly: true }
            - { name: secrets, mountPath: /secrets, readOnly: true }
      volumes:
        - name: styles
          persistentVolumeClaim: { claimName: styles, readOnly: true }
        - name: secrets
          secret: { secretName: glyphfill }
