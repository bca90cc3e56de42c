id: needs-later-object
severity: warning
what: >
  A deploy waits for an object that needs another, and the other is applied only afterwards. A pod may need a ConfigMap,
  a key, a Secret, a ServiceAccount, a claim, or a Service that it waits for. A custom resource needs its definition.
why: >
  Hooks, waves, `dependsOn` and `needs` put the other object later. It works wherever that is left from an earlier
  deploy, so it often shows first on a new cluster. With the running revision, it is reported only if that lacks the
  object or the key, and it is then an error for what a pod needs by name.
cure: >
  Make the object a hook of the same phase with a lower weight, or put it in an earlier wave or Kustomization.
bad: |
  apiVersion: batch/v1
  kind: Job
  metadata: {name: migrate, annotations: {helm.sh/hook: pre-install}}
  spec:
    template:
      spec:
        restartPolicy: Never
        containers: [{name: migrate, image: 'migrate:1.0', envFrom: [{configMapRef: {name: settings}}]}]
  ---
  apiVersion: v1
  kind: ConfigMap
  metadata: {name: settings}
good: |
  apiVersion: batch/v1
  kind: Job
  metadata: {name: migrate, annotations: {helm.sh/hook: pre-install}}
  spec:
    template:
      spec:
        restartPolicy: Never
        containers: [{name: migrate, image: 'migrate:1.0', envFrom: [{configMapRef: {name: settings}}]}]
  ---
  apiVersion: v1
  kind: ConfigMap
  metadata: {name: settings, annotations: {helm.sh/hook: pre-install, helm.sh/hook-weight: '-1'}}
