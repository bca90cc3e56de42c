id: immutable-field-changed
severity: error
what: >
  A change alters a selector, a StatefulSet's claim template, a Job's template or immutable config. So it is for a
  binding's roleRef, the settings of a StorageClass or another class, and a Service's address. A claim cannot shrink, and
  grows only if its StorageClass allows that.
why: >
  The API server refuses the update. Hooks, Jobs with a time to live, and objects that Argo CD or Flux is told to
  force are recreated, and so are left alone.
cure: >
  Keep the old value, or deploy under a new name.
before: |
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
  apiVersion: apps/v1
  kind: Deployment
  metadata: {name: web}
  spec:
    replicas: 1
    selector: {matchLabels: {app: web, tier: front}}
    template:
      metadata: {labels: {app: web, tier: front}}
      spec: {containers: [{name: web, image: 'web:1.0'}]}
good: |
  apiVersion: apps/v1
  kind: Deployment
  metadata: {name: web}
  spec:
    replicas: 1
    selector: {matchLabels: {app: web}}
    template:
      metadata: {labels: {app: web, tier: front}}
      spec: {containers: [{name: web, image: 'web:1.0'}]}
