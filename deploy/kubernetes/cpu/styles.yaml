# The repository. Every pod reads it while training writes to it, so it needs shared storage such as NFS.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: styles
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests:
      storage: 10Gi
