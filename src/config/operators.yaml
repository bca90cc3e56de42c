- group: monitoring.coreos.com
  kind: Prometheus
  prefix: prometheus-
  shards: /spec/shards
  pod:
    affinity/nodeAffinity: /spec/affinity/nodeAffinity
    nodeSelector: /spec/nodeSelector
    priorityClassName: /spec/priorityClassName
    tolerations: /spec/tolerations
  replicas: /spec/replicas
  resources: /spec/resources
  storage: /spec/storage/volumeClaimTemplate/spec/resources/requests/storage
  storage-class: /spec/storage/volumeClaimTemplate/spec/storageClassName
- group: monitoring.coreos.com
  kind: Alertmanager
  prefix: alertmanager-
  pod:
    affinity/nodeAffinity: /spec/affinity/nodeAffinity
    nodeSelector: /spec/nodeSelector
    priorityClassName: /spec/priorityClassName
    tolerations: /spec/tolerations
  replicas: /spec/replicas
  resources: /spec/resources
  storage: /spec/storage/volumeClaimTemplate/spec/resources/requests/storage
  storage-class: /spec/storage/volumeClaimTemplate/spec/storageClassName
- group: postgresql.cnpg.io
  kind: Cluster
  replicas: /spec/instances
  resources: /spec/resources
  storage: /spec/storage/size
  storage-class: /spec/storage/storageClass
  further-storage: [/spec/walStorage, /spec/tablespaces]
  budget: /spec/enablePDB
  stopped-by: {/metadata/annotations/cnpg.io~1hibernation: "on"}
  pod:
    affinity/nodeAffinity: /spec/affinity/nodeAffinity
    nodeSelector: /spec/affinity/nodeSelector
    priorityClassName: /spec/priorityClassName
    tolerations: /spec/affinity/tolerations
- group: kafka.strimzi.io
  kind: KafkaNodePool
  replicas: /spec/replicas
  default-replicas: 0
  resources: /spec/resources
  storage: /spec/storage/size
  storage-class: /spec/storage/class
  further-storage: [/spec/storage/volumes]
  resources-from: {kind: Kafka, label: strimzi.io/cluster, place: /spec/kafka/resources}
  pod:
    affinity/nodeAffinity: /spec/template/pod/affinity/nodeAffinity
    priorityClassName: /spec/template/pod/priorityClassName
    tolerations: /spec/template/pod/tolerations
# With node pools, a Kafka gives no replicas of its own.
- group: kafka.strimzi.io
  kind: Kafka
  replicas: /spec/kafka/replicas
  default-replicas: 0
  resources: /spec/kafka/resources
  storage: /spec/kafka/storage/size
  storage-class: /spec/kafka/storage/class
  further-storage: [/spec/kafka/storage/volumes]
  pod:
    affinity/nodeAffinity: /spec/kafka/template/pod/affinity/nodeAffinity
    priorityClassName: /spec/kafka/template/pod/priorityClassName
    tolerations: /spec/kafka/template/pod/tolerations
- group: serving.knative.dev
  kind: Service
  replicas: /spec/template/metadata/annotations/autoscaling.knative.dev~1min-scale
  resources: /spec/template/spec/containers/0/resources
  pod:
    affinity/nodeAffinity: /spec/template/spec/affinity/nodeAffinity
    nodeSelector: /spec/template/spec/nodeSelector
    priorityClassName: /spec/template/spec/priorityClassName
    tolerations: /spec/template/spec/tolerations
