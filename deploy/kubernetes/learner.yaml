# Every new pod resumes the run. Evictions do not count as failures, and bad input is not tried again.
apiVersion: batch/v1
kind: Job
metadata:
  name: fac-learner
spec:
  backoffLimit: 10
  podFailurePolicy:
    rules:
      - action: Ignore
        onPodConditions: [{type: DisruptionTarget}]
      - action: FailJob
        onExitCodes: {operator: In, values: [2]}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: fac
        app.kubernetes.io/component: learner
    spec:
      restartPolicy: Never
      terminationGracePeriodSeconds: 60
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: learner
          image: fac
          args: [learner, --config, /settings/settings.yaml, --resume, /runs/run, --keys, /keys, --listen, "0.0.0.0:5555"]
          ports: [{name: fac, containerPort: 5555}]
          readinessProbe:
            exec:
              command: [fac, status, /keys/ticket, --connect, "127.0.0.1:5555"]
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests: {cpu: "2", memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: run, mountPath: /runs}
            - {name: settings, mountPath: /settings}
            - {name: keys, mountPath: /keys}
      volumes:
        - name: run
          persistentVolumeClaim: {claimName: fac-run}
        - name: settings
          configMap: {name: fac-settings}
        - name: keys
          secret: {secretName: fac-keys, defaultMode: 0440}
