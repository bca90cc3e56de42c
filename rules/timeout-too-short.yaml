id: timeout-too-short
severity: warning
what: >
  The pipeline's timeout is below the rollout's worst case.
why: >
  The release works and the pipeline goes red, or rolls it back. The timeout comes from --timeout, or from a CI file
  or Terraform plan where it is clear which workload it is for. The timeout of a HelmRelease, of a Kustomization that
  waits, or of a helmfile's release counts too, with its default, if even the quickest rollout takes longer.
cure: >
  Raise the timeout to the figure given, or shorten the waves.
flags: --timeout 2m
bad: |
  apiVersion: apps/v1
  kind: Deployment
  metadata: {name: web}
  spec:
    replicas: 3
    minReadySeconds: 60
    selector: {matchLabels: {app: web}}
    template:
      metadata: {labels: {app: web}}
      spec: {containers: [{name: web, image: 'web:1.0'}]}
good: |
  apiVersion: apps/v1
  kind: Deployment
  metadata: {name: web}
  spec:
    replicas: 3
    minReadySeconds: 20
    selector: {matchLabels: {app: web}}
    template:
      metadata: {labels: {app: web}}
      spec: {containers: [{name: web, image: 'web:1.0'}]}
