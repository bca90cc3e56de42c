# How each field of the tools that rolllint imitates is read. `reading.rs` explains the form.
#
# Each list is from the definitions of the version that stands above it.

- tool: Flux
  version: "2.8.8"
  groups: toolkit.fluxcd.io extensions.fluxcd.io
  gap: application
  other-kinds: Alert Provider Receiver ImagePolicy ImageRepository ImageUpdateAutomation ExternalArtifact
  annotation-prefixes: kustomize.toolkit.fluxcd.io/ helm.toolkit.fluxcd.io/
  annotations: >-
    kustomize.toolkit.fluxcd.io/force kustomize.toolkit.fluxcd.io/substitute kustomize.toolkit.fluxcd.io/prune
    kustomize.toolkit.fluxcd.io/name kustomize.toolkit.fluxcd.io/namespace kustomize.toolkit.fluxcd.io/checksum
    kustomize.toolkit.fluxcd.io/ssa=Ignore kustomize.toolkit.fluxcd.io/ssa=IfNotPresent
    kustomize.toolkit.fluxcd.io/ssa=Merge kustomize.toolkit.fluxcd.io/ssa=Override
    kustomize.toolkit.fluxcd.io/reconcile=enabled helm.toolkit.fluxcd.io/driftDetection helm.toolkit.fluxcd.io/name
    helm.toolkit.fluxcd.io/namespace
  kinds:
    - names: Kustomization
      played: >-
        commonMetadata.annotations commonMetadata.labels components decryption dependsOn.name dependsOn.namespace
        force healthChecks ignoreMissingComponents images kubeConfig namePrefix nameSuffix patches patchesJson6902
        patchesStrategicMerge path postBuild.substitute postBuild.substituteFrom.kind postBuild.substituteFrom.name
        postBuild.substituteFrom.optional sourceRef suspend targetNamespace timeout wait interval
      inert: >-
        deletionPolicy dependsOn.readyExpr healthCheckExprs prune retryInterval serviceAccountName validation
    - names: HelmRelease
      played: >-
        chart.spec.chart chart.spec.ignoreMissingValuesFiles chart.spec.sourceRef chart.spec.valuesFile
        chart.spec.valuesFiles chart.spec.version chartRef commonMetadata.annotations commonMetadata.labels
        dependsOn.name dependsOn.namespace install.createNamespace install.disableSchemaValidation kubeConfig
        postRenderers.kustomize.images postRenderers.kustomize.patches postRenderers.kustomize.patchesJson6902
        postRenderers.kustomize.patchesStrategicMerge releaseName suspend targetNamespace timeout
        upgrade.disableSchemaValidation upgrade.disableWait upgrade.force upgrade.timeout values valuesFrom.kind
        valuesFrom.literal valuesFrom.name valuesFrom.optional valuesFrom.targetPath valuesFrom.valuesKey
      inert: >-
        chart.metadata chart.spec.interval chart.spec.reconcileStrategy chart.spec.verify dependsOn.readyExpr
        driftDetection healthCheckExprs install.crds install.disableOpenAPIValidation install.disableTakeOwnership
        install.disableWait install.disableWaitForJobs install.remediation install.replace install.serverSideApply
        install.skipCRDs install.strategy install.timeout interval maxHistory persistentClient rollback
        serviceAccountName storageNamespace test uninstall upgrade.cleanupOnFail upgrade.crds
        upgrade.disableOpenAPIValidation upgrade.disableTakeOwnership upgrade.disableWaitForJobs upgrade.remediation
        upgrade.serverSideApply upgrade.strategy waitStrategy
      unplayed: install.disableHooks upgrade.disableHooks upgrade.preserveValues
    - names: GitRepository
      played: ignore ref.branch ref.commit ref.name ref.semver ref.tag url
      inert: >-
        gitImplementation interval provider proxySecretRef recurseSubmodules secretRef serviceAccountName timeout
        verify
      unplayed: include sparseCheckout suspend
    - names: OCIRepository
      played: ignore ref.digest ref.semver ref.tag url
      inert: >-
        certSecretRef insecure interval layerSelector provider proxySecretRef secretRef serviceAccountName timeout
        verify
      unplayed: ref.semverFilter suspend
    - names: Bucket
      played: ignore
      inert: >-
        bucketName certSecretRef endpoint insecure interval provider proxySecretRef region secretRef
        serviceAccountName sts timeout
      unplayed: prefix suspend
    - names: HelmRepository
      played: type url
      inert: accessFrom certSecretRef insecure interval passCredentials provider secretRef suspend timeout
    - names: HelmChart
      played: chart ignoreMissingValuesFiles sourceRef valuesFile valuesFiles version
      inert: interval reconcileStrategy verify
      unplayed: suspend
    - names: ArtifactGenerator
      played: artifacts.name artifacts.copy.from artifacts.copy.to sources
      inert: artifacts.originRevision artifacts.revision
      unplayed: artifacts.copy.exclude artifacts.copy.strategy

- tool: the Flux Operator
  version: "0.58.1"
  groups: fluxcd.controlplane.io
  gap: application
  other-kinds: FluxInstance FluxReport ResourceSetInputProvider
  kinds:
    - names: ResourceSet
      played: >-
        commonMetadata.annotations commonMetadata.labels inputs inputStrategy.name=Flatten resources resourcesTemplate
        wait
      inert: dependsOn serviceAccountName
      unplayed: inputsFrom inputStrategy.includeEmptyProviders steps

# An AppProject only says who may sync what. Helm has no kinds, so its annotations stand here.
- tool: Argo CD
  version: "3.6.0"
  groups: argoproj.io
  gap: application
  other-kinds: >-
    AppProject ArgoCD AnalysisRun AnalysisTemplate ClusterAnalysisTemplate ClusterWorkflowTemplate CronWorkflow
    EventBus EventSource Experiment ImageUpdater NotificationsConfiguration Rollout RolloutManager Sensor Workflow
    WorkflowEventBinding WorkflowTemplate
  annotation-prefixes: argocd.argoproj.io/ helm.sh/
  annotations: >-
    argocd.argoproj.io/application-set-refresh argocd.argoproj.io/compare-options argocd.argoproj.io/deletion-approved
    argocd.argoproj.io/hook argocd.argoproj.io/hook-delete-policy argocd.argoproj.io/hydrate
    argocd.argoproj.io/ignore-default-links argocd.argoproj.io/ignore-healthcheck
    argocd.argoproj.io/ignore-resource-updates argocd.argoproj.io/ignore-restart-policy
    argocd.argoproj.io/installation-id argocd.argoproj.io/instance argocd.argoproj.io/managed-by
    argocd.argoproj.io/managed-by-url argocd.argoproj.io/manifest-generate-paths argocd.argoproj.io/refresh
    argocd.argoproj.io/secret-type argocd.argoproj.io/sync-wave argocd.argoproj.io/tracking-id
    argocd.argoproj.io/sync-options=ApplyOutOfSyncOnly argocd.argoproj.io/sync-options=ClientSideApplyMigration
    argocd.argoproj.io/sync-options=CreateNamespace argocd.argoproj.io/sync-options=Delete
    argocd.argoproj.io/sync-options=Force argocd.argoproj.io/sync-options=Prune
    argocd.argoproj.io/sync-options=PruneLast argocd.argoproj.io/sync-options=PrunePropagationPolicy
    argocd.argoproj.io/sync-options=Replace argocd.argoproj.io/sync-options=RespectIgnoreDifferences
    argocd.argoproj.io/sync-options=ServerSideApply argocd.argoproj.io/sync-options=SkipDryRunOnMissingResource
    argocd.argoproj.io/sync-options=Validate helm.sh/chart helm.sh/hook helm.sh/hook-delete-policy
    helm.sh/hook-output-log-policy helm.sh/hook-weight helm.sh/resource-policy
  kinds:
    - names: Application
      played: >-
        destination.name destination.namespace destination.server ignoreDifferences.group
        ignoreDifferences.jqPathExpressions ignoreDifferences.jsonPointers ignoreDifferences.kind
        ignoreDifferences.managedFieldsManagers ignoreDifferences.name ignoreDifferences.namespace project
        source.chart source.path source.plugin source.ref source.repoURL source.targetRevision
        source.directory.exclude source.directory.include source.directory.jsonnet source.directory.recurse
        source.helm.apiVersions source.helm.fileParameters source.helm.ignoreMissingValueFiles source.helm.kubeVersion
        source.helm.namespace source.helm.parameters source.helm.releaseName source.helm.skipSchemaValidation
        source.helm.valueFiles source.helm.values source.helm.valuesObject source.kustomize.commonAnnotations
        source.kustomize.commonLabels source.kustomize.components source.kustomize.ignoreMissingComponents
        source.kustomize.images source.kustomize.labelIncludeTemplates source.kustomize.labelWithoutSelector
        source.kustomize.namePrefix source.kustomize.nameSuffix source.kustomize.namespace source.kustomize.patches
        source.kustomize.replicas syncPolicy.managedNamespaceMetadata.annotations
        syncPolicy.managedNamespaceMetadata.labels syncPolicy.syncOptions=CreateNamespace syncPolicy.syncOptions=Force
        syncPolicy.syncOptions=Replace syncPolicy.syncOptions=RespectIgnoreDifferences
        syncPolicy.syncOptions=ServerSideApply syncPolicy.syncOptions=SkipDryRunOnMissingResource
        syncPolicy.syncOptions=Validate
      inert: >-
        info revisionHistoryLimit source.name source.helm.passCredentials source.helm.skipCrds source.helm.skipTests
        source.helm.version source.kustomize.forceCommonAnnotations source.kustomize.forceCommonLabels
        source.kustomize.version syncPolicy.automated syncPolicy.retry syncPolicy.syncOptions=ApplyOutOfSyncOnly
        syncPolicy.syncOptions=ClientSideApplyMigration syncPolicy.syncOptions=Delete
        syncPolicy.syncOptions=FailOnSharedResource syncPolicy.syncOptions=Prune syncPolicy.syncOptions=PruneLast
        syncPolicy.syncOptions=PrunePropagationPolicy syncPolicy.syncOptions=ServerSideDiff
      unplayed: >-
        source.directory.disableExtensionFilter source.tagPrefix source.kustomize.apiVersions
        source.kustomize.commonAnnotationsEnvsubst source.kustomize.kubeVersion sourceHydrator
      repeats:
        sources: source
    - names: ApplicationSet
      played: >-
        generators.clusterDecisionResource generators.plugin generators.pullRequest generators.scmProvider
        generators.selector generators.clusters.selector generators.clusters.template generators.clusters.values
        generators.git.directories generators.git.files generators.git.pathParamPrefix generators.git.repoURL
        generators.git.revision generators.git.template generators.git.values generators.list.elements
        generators.list.elementsYaml generators.list.template generators.matrix.template generators.merge.mergeKeys
        generators.merge.template goTemplate goTemplateOptions template templatePatch
      inert: >-
        applyNestedSelectors generators.git.requeueAfterSeconds ignoreApplicationDifferences preservedFields strategy
        syncPolicy
      unplayed: generators.clusters.flatList
      repeats:
        generators.matrix.generators: generators
        generators.merge.generators: generators

# helmfile has no API, so its group and its kinds are names for the parts of a file.
- tool: helmfile
  version: "1.7.4"
  groups: helmfile
  gap: release
  kinds:
    - names: State
      played: >-
        apiVersions bases commonLabels defaultInherit environments helmDefaults.atomic helmDefaults.kubeContext
        helmDefaults.rollbackOnFailure helmDefaults.skipSchemaValidation helmDefaults.timeout helmDefaults.wait
        helmfiles kubeContext kubeVersion missingFileHandler namespace releases repositories templates values
      inert: >-
        helmBinary hooks kustomizeBinary llm lockFilePath missingFileHandlerConfig helmDefaults.diffArgs
        helmDefaults.skipCRDs helmDefaults.tillerless helmDefaults.cascade helmDefaults.cleanupOnFail
        helmDefaults.createNamespace helmDefaults.deleteTimeout helmDefaults.deleteWait helmDefaults.devel
        helmDefaults.disableAutoDetectedKubeVersionForDiff helmDefaults.disableOpenAPIValidation
        helmDefaults.disableValidation helmDefaults.enableDNS helmDefaults.force helmDefaults.forceConflicts
        helmDefaults.helmStuckGrace helmDefaults.historyMax helmDefaults.insecureSkipTLSVerify helmDefaults.keyring
        helmDefaults.plainHttp helmDefaults.postRendererArgs helmDefaults.serverSide helmDefaults.skipDeps
        helmDefaults.skipRefresh helmDefaults.suppressOutputLineRegex helmDefaults.syncReleaseLabels
        helmDefaults.takeOwnership helmDefaults.trackMode helmDefaults.verify helmDefaults.waitForJobs
        helmDefaults.waitRetries
      unplayed: >-
        chart helmDefaults.args helmDefaults.postRenderer helmDefaults.recreatePods helmDefaults.reuseValues
        helmDefaults.syncArgs helmDefaults.templateArgs
    - names: Environment
      played: kubeContext mergeStrategy=override missingFileHandler secrets values
      inert: missingFileHandlerConfig
    - names: NestedHelmfile
      played: path values
      inert: selectorsInherited
      unplayed: inherits selectors
    - names: Release
      played: >-
        apiVersions atomic chart condition inherit.except inherit.template installed installedTemplate kubeContext
        kubeVersion labels missingFileHandler name namespace needs rollbackOnFailure secrets set.file set.name
        set.value set.values skipSchemaValidation timeout updateStrategy=reinstallIfForbidden values valuesPathPrefix
        valuesTemplate version wait
      inert: >-
        cascade cleanupOnFail createNamespace deleteTimeout deleteWait devel disableAutoDetectedKubeVersionForDiff
        disableOpenAPIValidation disableValidation enableDNS force forceConflicts helmStuckGrace historyMax
        insecureSkipTLSVerify keyring plainHttp postRendererArgs serverSide skipDeps skipRefresh
        suppressOutputLineRegex syncReleaseLabels takeOwnership trackMode verify waitForJobs waitRetries adopt
        description disableValidationOnInstall env forceGoGetter hooks kubedogBurst kubedogQPS
        missingFileHandlerConfig skipKinds suppressDiff trackFailOnError trackFailedLogs trackKinds trackLogs
        trackResources trackTimeout unitTests verifyTemplate
      unplayed: >-
        chartPath conditionTemplate dependencies directory forceNamespace jsonPatches postRenderer recreatePods
        reuseValues strategicMergePatches transformers waitTemplate
      repeats:
        setString: set
        setTemplate: set

- tool: Kubernetes
  version: "1.34"
  groups: admissionregistration.k8s.io
  gap: admission-policy
  other-kinds: MutatingWebhookConfiguration ValidatingWebhookConfiguration
  kinds:
    - names: ValidatingAdmissionPolicy MutatingAdmissionPolicy
      played: >-
        failurePolicy matchConditions matchConstraints.excludeResourceRules matchConstraints.matchPolicy
        matchConstraints.namespaceSelector matchConstraints.objectSelector matchConstraints.resourceRules mutations
        paramKind validations.expression validations.message validations.messageExpression variables
      inert: auditAnnotations reinvocationPolicy validations.reason
    - names: ValidatingAdmissionPolicyBinding MutatingAdmissionPolicyBinding
      played: >-
        matchResources.excludeResourceRules matchResources.matchPolicy matchResources.namespaceSelector
        matchResources.objectSelector matchResources.resourceRules paramRef.name paramRef.namespace
        paramRef.parameterNotFoundAction paramRef.selector policyName validationActions

- tool: Kyverno
  version: "main of August 2026"
  groups: kyverno.io
  gap: admission-policy
  other-kinds: >-
    CleanupPolicy ClusterCleanupPolicy ClusterEphemeralReport DeletingPolicy EphemeralReport GlobalContextEntry
    NamespacedDeletingPolicy UpdateRequest
  annotation-prefixes: pod-policies.kyverno.io/
  annotations: pod-policies.kyverno.io/autogen-controllers
  kinds:
    - names: ClusterPolicy Policy
      played: >-
        admission applyRules failurePolicy generateExisting rules.celPreconditions rules.context rules.generate
        rules.name rules.preconditions rules.verifyImages rules.match.clusterRoles rules.match.roles
        rules.match.subjects rules.match.resources.annotations rules.match.resources.kinds rules.match.resources.name
        rules.match.resources.names rules.match.resources.namespaceSelector rules.match.resources.namespaces
        rules.match.resources.operations rules.match.resources.selector rules.mutate.patchStrategicMerge
        rules.mutate.patchesJson6902 rules.mutate.foreach.context rules.mutate.foreach.list rules.mutate.foreach.order
        rules.mutate.foreach.patchStrategicMerge rules.mutate.foreach.patchesJson6902
        rules.mutate.foreach.preconditions rules.validate.allowExistingViolations rules.validate.anyPattern
        rules.validate.assert rules.validate.cel rules.validate.deny rules.validate.failureAction
        rules.validate.failureActionOverrides rules.validate.manifests rules.validate.message rules.validate.pattern
        rules.validate.podSecurity rules.validate.foreach.anyPattern rules.validate.foreach.context
        rules.validate.foreach.deny rules.validate.foreach.elementScope rules.validate.foreach.list
        rules.validate.foreach.pattern rules.validate.foreach.preconditions validationFailureAction
        validationFailureActionOverrides webhookConfiguration.failurePolicy webhookConfiguration.matchConditions
      inert: >-
        background emitWarning generateExistingOnPolicyUpdate mutateExistingOnPolicyUpdate
        rules.mutate.mutateExistingOnPolicyUpdate rules.reportProperties rules.skipBackgroundRequests schemaValidation
        useServerSideApply webhookConfiguration.timeoutSeconds webhookTimeoutSeconds
      unplayed: rules.imageExtractors rules.mutate.targets
      repeats:
        rules.exclude: rules.match
        rules.match.all: rules.match
        rules.match.any: rules.match
        rules.mutate.foreach.foreach: rules.mutate.foreach
        rules.validate.foreach.foreach: rules.validate.foreach
    - names: PolicyException
      played: >-
        conditions exceptions match.clusterRoles match.roles match.subjects match.resources.annotations
        match.resources.kinds match.resources.name match.resources.names match.resources.namespaceSelector
        match.resources.namespaces match.resources.operations match.resources.selector matchConditions policyRefs
      inert: background properties reportResult
      unplayed: allowedValues evaluationMode expiresAt images podSecurity
      repeats:
        match.all: match
        match.any: match
    - names: ValidatingPolicy MutatingPolicy NamespacedValidatingPolicy NamespacedMutatingPolicy
      played: >-
        autogen.podControllers evaluation.admission evaluation.mode=Kubernetes failurePolicy matchConditions
        matchConstraints.excludeResourceRules matchConstraints.matchPolicy matchConstraints.namespaceSelector
        matchConstraints.objectSelector matchConstraints.resourceRules mutations validationActions validations
        variables
      inert: >-
        auditAnnotations autogen.mutatingAdmissionPolicy autogen.validatingAdmissionPolicy evaluation.background
        evaluation.skipBackgroundRequests evaluation.useServerSideApply reinvocationPolicy
        webhookConfiguration.timeoutSeconds
      unplayed: evaluation.mutateExisting.enabled targetMatchConditions targetMatchConstraints

- tool: Gatekeeper
  version: "3.24"
  groups: >-
    config.gatekeeper.sh connection.gatekeeper.sh expansion.gatekeeper.sh externaldata.gatekeeper.sh
    mutations.gatekeeper.sh status.gatekeeper.sh syncset.gatekeeper.sh templates.gatekeeper.sh
  gap: admission-policy
  other-kinds: >-
    ConfigPodStatus Connection ConnectionPodStatus ConstraintPodStatus ConstraintTemplatePodStatus
    ExpansionTemplatePodStatus MutatorPodStatus Provider ProviderPodStatus SyncSet
  kinds:
    - names: Config
      played: match.excludedNamespaces match.processes
      inert: readiness sync validation
    - names: ConstraintTemplate
      played: crd targets.code targets.libs targets.rego targets.target
      unplayed: targets.operations
    - names: ExpansionTemplate
      played: applyTo.groups applyTo.kinds applyTo.versions enforcementAction generatedGVK templateSource
    - names: Assign AssignImage AssignMetadata ModifySet
      played: >-
        applyTo.groups applyTo.kinds applyTo.operations applyTo.versions location match.excludedNamespaces match.kinds
        match.labelSelector match.name match.namespaceSelector match.namespaces match.scope match.source
        parameters.assign parameters.assignDomain parameters.assignPath parameters.assignTag parameters.operation
        parameters.pathTests parameters.values

# Each ConstraintTemplate defines a kind of constraint.
- tool: Gatekeeper
  version: "3.24"
  groups: constraints.gatekeeper.sh
  gap: admission-policy
  kinds:
    - names: "*"
      played: >-
        enforcementAction match.excludedNamespaces match.kinds match.labelSelector match.name match.namespaceSelector
        match.namespaces match.scope match.source parameters scopedEnforcementActions

# Its policies are WebAssembly, so no kind of it is read.
- tool: Kubewarden
  version: "any"
  groups: policies.kubewarden.io
  gap: admission-policy
  kinds: []

- tool: the Prometheus operator
  version: "0.93.0"
  groups: monitoring.coreos.com
  gap: custom-resource
  other-kinds: AlertmanagerConfig PodMonitor Probe PrometheusRule ScrapeConfig ServiceMonitor
  kinds:
    - names: Prometheus
      played: >-
        affinity.nodeAffinity nodeSelector priorityClassName replicas resources storage tolerations shards
      inert: >-
        additionalAlertManagerConfigs additionalAlertRelabelConfigs additionalArgs additionalScrapeConfigs alerting
        allowOverlappingBlocks apiserverConfig arbitraryFSAccessThroughSMs automountServiceAccountToken baseImage
        bodySizeLimit configMaps convertClassicHistogramsToNHCB disableCompaction dnsConfig dnsPolicy enableAdminAPI
        enableFeatures enableOTLPReceiver enableRemoteWriteReceiver enableServiceLinks enforcedBodySizeLimit
        enforcedKeepDroppedTargets enforcedLabelLimit enforcedLabelNameLengthLimit enforcedLabelValueLengthLimit
        enforcedNamespaceLabel enforcedSampleLimit enforcedTargetLimit evaluationInterval excludedFromEnforcement
        exemplars externalLabels externalUrl hostAliases hostUsers ignoreNamespaceSelectors image imagePullPolicy
        imagePullSecrets keepDroppedTargets labelLimit labelNameLengthLimit labelValueLengthLimit listenLocal
        logFormat logLevel maximumStartupDurationSeconds minReadySeconds nameEscapingScheme nameValidationScheme otlp
        overrideHonorLabels overrideHonorTimestamps persistentVolumeClaimRetentionPolicy podManagementPolicy
        podMetadata podMonitorNamespaceSelector podMonitorSelector podTargetLabels portName probeNamespaceSelector
        probeSelector prometheusExternalLabelName prometheusRulesExcludedFromEnforce query queryLogFile reloadStrategy
        remoteRead remoteWrite remoteWriteReceiverMessageVersions replicaExternalLabelName retention retentionSize
        routePrefix ruleNamespaceSelector ruleQueryOffset ruleSelector rules runtime sampleLimit scrapeClasses
        scrapeClassicHistograms scrapeConfigNamespaceSelector scrapeConfigSelector scrapeFailureLogFile scrapeInterval
        scrapeNativeHistograms scrapeProtocols scrapeTimeout secrets securityContext serviceAccountName
        serviceDiscoveryRole serviceMonitorNamespaceSelector serviceMonitorSelector serviceName sha
        shardRetentionPolicy shardingStrategy tag targetLimit terminationGracePeriodSeconds tracingConfig tsdb
        updateStrategy version volumeMounts volumes walCompression web
      unplayed: >-
        affinity.podAffinity affinity.podAntiAffinity containers hostNetwork initContainers paused schedulerName
        topologySpreadConstraints thanos
    - names: Alertmanager
      played: affinity.nodeAffinity nodeSelector priorityClassName replicas resources storage tolerations
      inert: >-
        additionalArgs additionalPeers alertmanagerConfigMatcherStrategy alertmanagerConfigNamespaceSelector
        alertmanagerConfigSelector alertmanagerConfiguration automountServiceAccountToken baseImage
        clusterAdvertiseAddress clusterGossipInterval clusterLabel clusterPeerTimeout clusterPushpullInterval
        clusterTLS configMaps configSecret dnsConfig dnsPolicy enableFeatures enableServiceLinks externalUrl
        forceEnableClusterMode hostAliases hostUsers image imagePullPolicy imagePullSecrets limits listenLocal
        logFormat logLevel minReadySeconds persistentVolumeClaimRetentionPolicy podManagementPolicy podMetadata
        portName retention routePrefix secrets securityContext serviceAccountName serviceName sha tag
        terminationGracePeriodSeconds updateStrategy version volumeMounts volumes web
      unplayed: >-
        affinity.podAffinity affinity.podAntiAffinity containers hostNetwork initContainers paused schedulerName
        topologySpreadConstraints

- tool: CloudNativePG
  version: "1.30.0"
  groups: postgresql.cnpg.io
  gap: custom-resource
  other-kinds: >-
    Backup ClusterImageCatalog Database DatabaseRole FailoverQuorum ImageCatalog Publication ScheduledBackup
    Subscription
  kinds:
    - names: Cluster
      played: >-
        affinity.nodeAffinity affinity.nodeSelector affinity.tolerations enablePDB instances priorityClassName
        resources storage tablespaces walStorage
      inert: >-
        affinity.enablePodAntiAffinity affinity.podAntiAffinityType=preferred affinity.topologyKey backup bootstrap
        certificates description enableSuperuserAccess env envFrom ephemeralVolumesSizeLimit externalClusters
        failoverDelay imageCatalogRef imageName imagePullPolicy imagePullSecrets inheritedMetadata
        livenessProbeTimeout logLevel managed maxSyncReplicas minSyncReplicas monitoring nodeMaintenanceWindow plugins
        podSecurityContext podSelectorRefs postgresGID postgresUID postgresql primaryLease primaryUpdateMethod
        primaryUpdateStrategy probes projectedVolumeTemplate replica replicationSlots seccompProfile securityContext
        serviceAccountName serviceAccountTemplate smartShutdownTimeout startDelay stopDelay superuserSecret
        switchoverDelay
      unplayed: >-
        affinity.additionalPodAffinity affinity.additionalPodAntiAffinity ephemeralVolumeSource schedulerName
        topologySpreadConstraints

- tool: Strimzi
  version: "1.2"
  groups: kafka.strimzi.io
  gap: custom-resource
  other-kinds: KafkaConnector KafkaRebalance KafkaTopic KafkaUser
  kinds:
    - names: Kafka
      played: >-
        kafka.replicas kafka.resources kafka.storage kafka.template.pod.affinity.nodeAffinity
        kafka.template.pod.priorityClassName kafka.template.pod.tolerations
      inert: >-
        clientsCa clusterCa entityOperator.topicOperator.reconciliationIntervalMs
        entityOperator.userOperator.reconciliationIntervalMs kafka.authorization kafka.brokerRackInitImage
        kafka.config kafka.image kafka.jmxOptions kafka.jvmOptions kafka.listeners kafka.livenessProbe kafka.logging
        kafka.metadataVersion kafka.metricsConfig kafka.quotas kafka.rack kafka.readinessProbe kafka.tieredStorage
        kafka.version maintenanceTimeWindows
      unplayed: cruiseControl kafkaExporter zookeeper
    - names: KafkaNodePool
      played: >-
        replicas resources storage template.pod.affinity.nodeAffinity template.pod.priorityClassName
        template.pod.tolerations
      inert: jvmOptions roles

- tool: Knative Serving
  version: "1.23"
  groups: serving.knative.dev
  gap: custom-resource
  other-kinds: DomainMapping Route
  kinds:
    - names: Service
      played: >-
        template.metadata template.spec.affinity.nodeAffinity template.spec.containers template.spec.nodeSelector
        template.spec.priorityClassName template.spec.tolerations
      inert: >-
        template.spec.automountServiceAccountToken template.spec.containerConcurrency template.spec.dnsConfig
        template.spec.dnsPolicy template.spec.enableServiceLinks template.spec.hostAliases template.spec.hostIPC
        template.spec.hostPID template.spec.idleTimeoutSeconds template.spec.imagePullSecrets
        template.spec.responseStartTimeoutSeconds template.spec.securityContext template.spec.serviceAccountName
        template.spec.shareProcessNamespace template.spec.timeoutSeconds template.spec.volumes traffic
      unplayed: >-
        template.spec.hostNetwork template.spec.initContainers template.spec.runtimeClassName
        template.spec.schedulerName template.spec.topologySpreadConstraints

- tool: Flagger
  version: "1.44.0"
  groups: flagger.app
  gap: custom-resource
  other-kinds: AlertProvider MetricTemplate
  kinds:
    - names: Canary
      played: targetRef
      inert: >-
        analysis ingressRef metricsServer progressDeadlineSeconds provider revertOnDeletion routeRef service
        skipAnalysis upstreamRef
      unplayed: autoscalerRef suspend
