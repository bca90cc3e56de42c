id: version-in-selector
severity: warning
what: >
  A selector has the label app.kubernetes.io/version or helm.sh/chart, or any label whose value follows the chart's
  version or appVersion.
why: >
  A selector cannot be updated, and those labels change with each release. The first install works, and every upgrade
  is refused.
cure: >
  Keep the label on the pods, and take it out of the selector. A workload that is running has to be deleted once for
  that.
bad: |
  apiVersion: apps/v1
  kind: Deployment
  metadata: {name: web}
  spec:
    replicas: 2
    selector: {matchLabels: {app: web, app.kubernetes.io/version: 1.4.0}}
    template:
      metadata: {labels: {app: web, app.kubernetes.io/version: 1.4.0}}
      spec:
        containers: [{name: web, image: 'web:1.0'}]
good: |
  apiVersion: apps/v1
  kind: Deployment
  metadata: {name: web}
  spec:
    replicas: 2
    selector: {matchLabels: {app: web}}
    template:
      metadata: {labels: {app: web, app.kubernetes.io/version: 1.4.0}}
      spec:
        containers: [{name: web, image: 'web:1.0'}]
