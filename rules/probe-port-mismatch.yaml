id: probe-port-mismatch
severity: error
what: >
  A readiness or startup probe names a port that its own container lacks.
why: >
  The probe can never run, so the pod never gets Ready. On a liveness probe, or for a number that is a near miss of
  the declared port or is the port of its Service, it is a warning.
cure: >
  Use a name from the same container's ports, or the number.
bad: |
  apiVersion: apps/v1
  kind: Deployment
  metadata: {name: web}
  spec:
    replicas: 2
    selector: {matchLabels: {app: web}}
    template:
      metadata: {labels: {app: web}}
      spec:
        containers:
          - name: web
            image: web:1.0
            ports: [{name: http, containerPort: 8080}]
            readinessProbe: {httpGet: {port: web}}
good: |
  apiVersion: apps/v1
  kind: Deployment
  metadata: {name: web}
  spec:
    replicas: 2
    selector: {matchLabels: {app: web}}
    template:
      metadata: {labels: {app: web}}
      spec:
        containers:
          - name: web
            image: web:1.0
            ports: [{name: http, containerPort: 8080}]
            readinessProbe: {httpGet: {port: http}}
