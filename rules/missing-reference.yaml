id: missing-reference
severity: warning
what: >
  An object that a pod needs is absent, and there is evidence of a slip.
why: >
  The evidence is a near-miss name, an unused object whose name differs by a prefix, the same name in another namespace,
  a file beside a kustomization that does not list it, or removal since `--from`. With none the rule is silent, since
  such objects are often made elsewhere, unless rolllint.yaml says `complete: true`. An ExternalSecret, a SealedSecret
  and a Certificate count as the Secrets that they produce.
cure: >
  Correct the name or the namespace, or give the object with --cluster.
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
                valueFrom: {configMapKeyRef: {name: setings, key: level}}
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
