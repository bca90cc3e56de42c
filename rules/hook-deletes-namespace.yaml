id: hook-deletes-namespace
severity: warning
what: >
  A Namespace is a Helm or Argo CD hook that runs on upgrades.
why: >
  By default the tool deletes a hook's earlier object before it makes the new one. Deleting a Namespace deletes all that is
  in it, and the new one cannot be made until that has finished.
cure: >
  Make the Namespace an ordinary object, or have the tool create it with `--create-namespace` or `CreateNamespace=true`.
bad: |
  apiVersion: v1
  kind: Namespace
  metadata: {name: shop, annotations: {helm.sh/hook: 'pre-install,pre-upgrade'}}
good: |
  apiVersion: v1
  kind: Namespace
  metadata: {name: shop}
