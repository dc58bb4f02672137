# Not part of the base: a pod that holds the run's volume for an hour, for `kubectl cp`.
apiVersion: v1
kind: Pod
metadata:
  name: fac-reader
spec:
  restartPolicy: Never
  securityContext: {runAsUser: 10001}
  containers:
    - name: reader
      image: debian:12-slim
      command: [sleep, "3600"]
      volumeMounts: [{name: run, mountPath: /runs, readOnly: true}]
  volumes:
    - name: run
      persistentVolumeClaim: {claimName: fac-run}
