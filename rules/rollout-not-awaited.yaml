id: rollout-not-awaited
severity: warning
what: >
  A pipeline applies and never waits.
why: >
  kubectl apply, helm upgrade and some Terraform settings succeed as soon as the API server accepts the objects, so a
  stuck rollout goes unseen. Dry runs, applies of files with no workload, jobs that make their own cluster, and jobs that
  go on to a program or action that cannot be seen into are left alone. So is Flux, which no pipeline waits for.
cure: >
  Add `kubectl rollout status`, `--wait`, or the wait setting that the finding names.
beside: |
  apiVersion: apps/v1
  kind: Deployment
  metadata: {name: web}
  spec:
    replicas: 1
    selector: {matchLabels: {app: web}}
    template:
      metadata: {labels: {app: web}}
      spec: {containers: [{name: web, image: 'web:1.0'}]}
bad: |
  on: push
  jobs:
    deploy:
      runs-on: ubuntu-latest
      steps:
        - run: kubectl apply -f app.yaml
good: |
  on: push
  jobs:
    deploy:
      runs-on: ubuntu-latest
      steps:
        - run: kubectl apply -f app.yaml
        - run: kubectl rollout status deployment/web --timeout=10m
