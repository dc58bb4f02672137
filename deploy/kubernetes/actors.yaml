# A Job, so that the actors end with the run. Change its parallelism at any time.
apiVersion: batch/v1
kind: Job
metadata:
  name: fac-actors
spec:
  parallelism: 8
  backoffLimit: 100000
  podFailurePolicy:
    rules:
      - action: Ignore
        onPodConditions: [{type: DisruptionTarget}]
  template:
    metadata:
      labels:
        app.kubernetes.io/name: fac
        app.kubernetes.io/component: actor
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: actor
          image: fac
          args: [actor, --ticket, /keys/ticket, --connect, "fac-learner:5555", --wait, "21600"]
          resources:
            requests: {cpu: "1", memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: keys, mountPath: /keys}
      volumes:
        - name: keys
          secret:
            secretName: fac-keys
            defaultMode: 0440
            items: [{key: ticket, path: ticket}]
