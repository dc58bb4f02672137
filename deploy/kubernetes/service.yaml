apiVersion: v1
kind: Service
metadata:
  name: fac-learner
spec:
  selector:
    app.kubernetes.io/name: fac
    app.kubernetes.io/component: learner
  ports:
    - name: fac
      port: 5555
