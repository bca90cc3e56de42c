id: sync-refused
severity: error
what: >
  Flux or Argo CD refuses a whole Kustomization, release or Application for one fault in it.
why: >
  Both tools build and dry-run everything before they apply anything, so the old pods keep running. Flux stops at a
  `${...}` that it cannot parse, an illegal name for a variable, a key that a chart renders twice, `helmCharts`, and a
  folder with a repeated object or a file that is no manifest. Argo CD stops at options for kustomize with no
  kustomization, a generator that lacks a field or a key, and an object that is too large for a client-side apply. Both
  stop at an object with no namespace, and at a kind that no API server serves. It is a warning where something that
  rolllint cannot see may get round the fault. That is so for a variable that nothing sets: Flux stops at one from 2.9
  on, and earlier versions put nothing in its place, which breaks a script that meant it for its shell.
cure: >
  Mend the line that the finding points at. Nothing else in the unit needs to change.
bad: |
  apiVersion: kustomize.toolkit.fluxcd.io/v1
  kind: Kustomization
  metadata: {name: apps, namespace: flux-system}
  spec:
    path: ./
    sourceRef: {kind: GitRepository, name: flux-system}
  ---
  apiVersion: v1
  kind: ConfigMap
  metadata: {name: settings}
good: |
  apiVersion: kustomize.toolkit.fluxcd.io/v1
  kind: Kustomization
  metadata: {name: apps, namespace: flux-system}
  spec:
    path: ./
    sourceRef: {kind: GitRepository, name: flux-system}
  ---
  apiVersion: v1
  kind: ConfigMap
  metadata: {name: settings, namespace: shop}
