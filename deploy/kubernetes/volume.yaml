apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: fac-run
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 10Gi
