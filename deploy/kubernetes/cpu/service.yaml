# Headless, because a cluster IP balances connections and a gRPC client keeps just one. The name resolves to every
# ready pod, and the client balances calls across them. Pods close old connections, so it resolves the name again.
apiVersion: v1
kind: Service
metadata:
  name: glyphfill
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: glyphfill
  ports:
    - { name: grpc, port: 50051, targetPort: grpc }
