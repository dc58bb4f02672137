# docs/clusters.md says how to use this base. It needs the Secret fac-keys, made from `fac keygen`.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [volume.yaml, learner.yaml, service.yaml, actors.yaml]
configMapGenerator:
  - name: fac-settings
    files: [settings.yaml]
