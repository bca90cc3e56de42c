id: claim-blocks-wave
severity: warning
what: >
  A deploy waits for a claim that is bound only once a pod uses it. All such pods come later, or belong to a CronJob.
why: >
  Argo CD counts a Pending claim as progressing, and does not start the next wave. Helm and Flux time out on one if they
  wait. The first deploy never ends.
cure: >
  Put the claim in the same wave as its workload.
bad: |
  apiVersion: storage.k8s.io/v1
  kind: StorageClass
  metadata: {name: disk}
  provisioner: disk.csi.example
  volumeBindingMode: WaitForFirstConsumer
  ---
  apiVersion: v1
  kind: PersistentVolumeClaim
  metadata: {name: data, annotations: {argocd.argoproj.io/sync-wave: '-1'}}
  spec: {storageClassName: disk, accessModes: [ReadWriteMany], resources: {requests: {storage: 1Gi}}}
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
        volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
        containers: [{name: web, image: 'web:1.0'}]
good: |
  apiVersion: storage.k8s.io/v1
  kind: StorageClass
  metadata: {name: disk}
  provisioner: disk.csi.example
  volumeBindingMode: WaitForFirstConsumer
  ---
  apiVersion: v1
  kind: PersistentVolumeClaim
  metadata: {name: data}
  spec: {storageClassName: disk, accessModes: [ReadWriteMany], resources: {requests: {storage: 1Gi}}}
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
        volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
        containers: [{name: web, image: 'web:1.0'}]
