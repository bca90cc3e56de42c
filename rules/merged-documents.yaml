id: merged-documents
severity: error
what: >
  Two objects are in one YAML document, because the `---` between them is missing.
why: >
  They are then one mapping with its keys written twice. kubectl and Helm keep the later value of each key, so the first
  object is never sent, and its old version stays on the cluster. This is an error where the lost object is a workload,
  and a warning for any other.
cure: >
  Put a line with only `---` between them.
bad: |
  apiVersion: apps/v1
  kind: Deployment
  metadata: {name: web}
  spec:
    selector: {matchLabels: {app: web}}
    template:
      metadata: {labels: {app: web}}
      spec:
        containers: [{name: web, image: "web:1.0"}]
  apiVersion: v1
  kind: Service
  metadata: {name: web}
  spec:
    ports: [{port: 80}]
good: |
  apiVersion: apps/v1
  kind: Deployment
  metadata: {name: web}
  spec:
    selector: {matchLabels: {app: web}}
    template:
      metadata: {labels: {app: web}}
      spec:
        containers: [{name: web, image: "web:1.0"}]
  ---
  apiVersion: v1
  kind: Service
  metadata: {name: web}
  spec:
    ports: [{port: 80}]
