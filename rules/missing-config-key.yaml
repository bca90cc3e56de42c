id: missing-config-key
severity: error
what: >
  A ConfigMap or Secret in the target lacks a key that a pod needs.
why: >
  The container cannot start, so the new pods never get Ready. A SealedSecret, an ExternalSecret and a Certificate count
  as their Secrets where they state all the keys. Other objects that a controller fills, and empty Secrets, are left
  alone.
cure: >
  Correct the key, add it, or mark the reference `optional: true`.
bad: |
  apiVersion: v1
  kind: ConfigMap
  metadata: {name: settings}
  data: {level: info}
  ---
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
            env:
              - name: LEVEL
                valueFrom: {configMapKeyRef: {name: settings, key: levl}}
good: |
  apiVersion: v1
  kind: ConfigMap
  metadata: {name: settings}
  data: {level: info}
  ---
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
            env:
              - name: LEVEL
                valueFrom: {configMapKeyRef: {name: settings, key: level}}
