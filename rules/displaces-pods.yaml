id: displaces-pods
severity: warning
what: >
  A rollout gets its room by evicting pods of a lower priority, which then find no node.
why: >
  The scheduler evicts pods of a lower priority for a pod that fits nowhere, which is called preemption. The rollout
  succeeds, so nothing points at it when the other workload is short of a pod. A DaemonSet's pod can only go back to the
  node that it was evicted from. Pods with a priority below 0 are taken to be there for this purpose.
cure: >
  Add a node, ask for less, or give the other workload a priority that is at least as high.
bad: |
  apiVersion: v1
  kind: Node
  metadata: {name: node-1}
  status: {allocatable: {cpu: 2500m}}
  ---
  apiVersion: v1
  kind: Node
  metadata: {name: node-2}
  status: {allocatable: {cpu: 2200m}}
  ---
  apiVersion: scheduling.k8s.io/v1
  kind: PriorityClass
  metadata: {name: high}
  value: 1000
  ---
  apiVersion: apps/v1
  kind: DaemonSet
  metadata: {name: logs}
  spec:
    selector: {matchLabels: {app: logs}}
    template:
      metadata: {labels: {app: logs}}
      spec:
        containers: [{name: logs, image: 'logs:1.0', resources: {requests: {cpu: 500m}}}]
  ---
  apiVersion: apps/v1
  kind: Deployment
  metadata: {name: web}
  spec:
    selector: {matchLabels: {app: web}}
    template:
      metadata: {labels: {app: web}}
      spec:
        priorityClassName: high
        containers: [{name: web, image: 'web:1.0', resources: {requests: {cpu: '2'}}}]
good: |
  apiVersion: v1
  kind: Node
  metadata: {name: node-1}
  status: {allocatable: {cpu: 2500m}}
  ---
  apiVersion: v1
  kind: Node
  metadata: {name: node-2}
  status: {allocatable: {cpu: 2500m}}
  ---
  apiVersion: scheduling.k8s.io/v1
  kind: PriorityClass
  metadata: {name: high}
  value: 1000
  ---
  apiVersion: apps/v1
  kind: DaemonSet
  metadata: {name: logs}
  spec:
    selector: {matchLabels: {app: logs}}
    template:
      metadata: {labels: {app: logs}}
      spec:
        containers: [{name: logs, image: 'logs:1.0', resources: {requests: {cpu: 500m}}}]
  ---
  apiVersion: apps/v1
  kind: Deployment
  metadata: {name: web}
  spec:
    selector: {matchLabels: {app: web}}
    template:
      metadata: {labels: {app: web}}
      spec:
        priorityClassName: high
        containers: [{name: web, image: 'web:1.0', resources: {requests: {cpu: '2'}}}]
