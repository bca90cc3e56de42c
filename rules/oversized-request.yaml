id: oversized-request
severity: error
what: >
  No nodes are described, and a pod asks for more than 32 CPUs or 256Gi.
why: >
  Such a request is most often a value pasted into the wrong field, and the pod stays Pending. It is an error from 64 CPUs
  or 512Gi, above a bound that the settings state, or where the change itself at least doubles the request to get there.
  That error rests on the assumption that no node is so large. Otherwise it is a warning.
cure: >
  Correct the value. If it is meant, describe the nodes with --node, or raise `oversized` in rolllint.yaml.
bad: |
  apiVersion: apps/v1
  kind: Deployment
  metadata: {name: web}
  spec:
    replicas: 1
    selector: {matchLabels: {app: web}}
    template:
      metadata: {labels: {app: web}}
      spec:
        containers:
          - name: web
            image: web:1.0
            resources: {requests: {cpu: 64}}
good: |
  apiVersion: apps/v1
  kind: Deployment
  metadata: {name: web}
  spec:
    replicas: 1
    selector: {matchLabels: {app: web}}
    template:
      metadata: {labels: {app: web}}
      spec:
        containers:
          - name: web
            image: web:1.0
            resources: {requests: {cpu: 64m}}
