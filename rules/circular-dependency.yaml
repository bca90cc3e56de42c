id: circular-dependency
severity: error
what: >
  Flux Kustomizations or HelmReleases depend on each other in a circle.
why: >
  Each waits until its dependencies are ready at their present revision, so none of them is applied. It is a warning if
  the circle goes through a Kustomization's `wait`. It is one too for a workload that stops all its pods to roll, and
  serves a webhook that must admit its new pod.
cure: >
  Take one of the entries out of `dependsOn`.
bad: |
  apiVersion: helm.toolkit.fluxcd.io/v2
  kind: HelmRelease
  metadata: {name: web, namespace: shop}
  spec: {chartRef: {kind: OCIRepository, name: web}, dependsOn: [{name: db}]}
  ---
  apiVersion: helm.toolkit.fluxcd.io/v2
  kind: HelmRelease
  metadata: {name: db, namespace: shop}
  spec: {chartRef: {kind: OCIRepository, name: db}, dependsOn: [{name: web}]}
good: |
  apiVersion: helm.toolkit.fluxcd.io/v2
  kind: HelmRelease
  metadata: {name: web, namespace: shop}
  spec: {chartRef: {kind: OCIRepository, name: web}, dependsOn: [{name: db}]}
  ---
  apiVersion: helm.toolkit.fluxcd.io/v2
  kind: HelmRelease
  metadata: {name: db, namespace: shop}
  spec: {chartRef: {kind: OCIRepository, name: db}}
