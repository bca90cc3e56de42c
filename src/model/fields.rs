//! The fields that the API has around those that the simulation reads. It is no schema: other parts
//! are not listed.

/// The fields of one mapping.
pub struct Fields {
    /// Where these fields stand, in words that complete "it belongs ...".
    home: &'static str,
    /// Fields that the simulation reads, and whose insides are listed too.
    children: &'static [(&'static str, &'static Fields)],
    /// Other fields that it reads.
    leaves: &'static [&'static str],
    /// Valid fields that could be taken for a slip of one of those, or for one at the wrong depth.
    others: &'static [&'static str],
}

const fn fields(
    home: &'static str,
    children: &'static [(&'static str, &'static Fields)],
    leaves: &'static [&'static str],
) -> Fields {
    Fields {
        home,
        children,
        leaves,
        others: &[],
    }
}

static AMOUNTS: Fields = fields("under requests or limits", &[], &["cpu", "memory"]);
static RESOURCES: Fields = fields(
    "under a container's resources",
    &[],
    &["requests", "limits"],
);
static PROBE: Fields = Fields {
    others: &["terminationGracePeriodSeconds"],
    ..fields(
        "under a probe",
        &[],
        &[
            "httpGet",
            "tcpSocket",
            "initialDelaySeconds",
            "periodSeconds",
            "failureThreshold",
            "successThreshold",
            "timeoutSeconds",
        ],
    )
};
static PORT: Fields = fields(
    "under an item of ports",
    &[],
    &["containerPort", "hostPort", "hostIP", "protocol"],
);
static CONTAINER: Fields = Fields {
    others: &["name", "restartPolicy", "securityContext"],
    ..fields(
        "under a container",
        &[
            ("resources", &RESOURCES),
            ("ports", &PORT),
            ("readinessProbe", &PROBE),
            ("livenessProbe", &PROBE),
            ("startupProbe", &PROBE),
        ],
        &["image", "env", "envFrom", "volumeMounts", "lifecycle"],
    )
};
static SELECTOR: Fields = fields(
    "under a selector",
    &[],
    &["matchLabels", "matchExpressions"],
);
static TERM: Fields = fields(
    "under an affinity term",
    &[("labelSelector", &SELECTOR)],
    &[
        "topologyKey",
        "matchLabelKeys",
        "namespaces",
        "namespaceSelector",
    ],
);
static POD_AFFINITY: Fields = fields(
    "under podAffinity or podAntiAffinity",
    &[("requiredDuringSchedulingIgnoredDuringExecution", &TERM)],
    &[],
);
static NODE_AFFINITY: Fields = fields(
    "under nodeAffinity",
    &[],
    &["requiredDuringSchedulingIgnoredDuringExecution"],
);
static AFFINITY: Fields = fields(
    "under the pod's affinity",
    &[
        ("podAffinity", &POD_AFFINITY),
        ("podAntiAffinity", &POD_AFFINITY),
        ("nodeAffinity", &NODE_AFFINITY),
    ],
    &[],
);
static SPREAD: Fields = fields(
    "under a topology spread constraint",
    &[("labelSelector", &SELECTOR)],
    &[
        "maxSkew",
        "topologyKey",
        "whenUnsatisfiable",
        "minDomains",
        "matchLabelKeys",
        "nodeAffinityPolicy",
        "nodeTaintsPolicy",
    ],
);
static POD_SPEC: Fields = Fields {
    others: &["resources", "hostPID", "hostIPC"],
    ..fields(
        "under the pod template's spec",
        &[
            ("containers", &CONTAINER),
            ("initContainers", &CONTAINER),
            ("affinity", &AFFINITY),
            ("topologySpreadConstraints", &SPREAD),
        ],
        &[
            "volumes",
            "nodeSelector",
            "nodeName",
            "tolerations",
            "priorityClassName",
            "runtimeClassName",
            "serviceAccountName",
            "hostNetwork",
            "terminationGracePeriodSeconds",
            "imagePullSecrets",
            "securityContext",
        ],
    )
};
static METADATA: Fields = fields(
    "under metadata",
    &[],
    &["namespace", "labels", "annotations"],
);
static TEMPLATE: Fields = fields(
    "under spec.template",
    &[("spec", &POD_SPEC), ("metadata", &METADATA)],
    &[],
);
static FENCEPOSTS: Fields = fields(
    "under the strategy's rollingUpdate",
    &[],
    &["maxSurge", "maxUnavailable"],
);
static STRATEGY: Fields = fields(
    "under the strategy",
    &[("rollingUpdate", &FENCEPOSTS)],
    &["type"],
);
static PARTITION: Fields = Fields {
    others: &["maxUnavailable"],
    ..fields("under updateStrategy.rollingUpdate", &[], &["partition"])
};
static ORDERED: Fields = fields(
    "under updateStrategy",
    &[("rollingUpdate", &PARTITION)],
    &["type"],
);
static DEPLOYMENT_SPEC: Fields = fields(
    "under the Deployment's own spec",
    &[
        ("template", &TEMPLATE),
        ("selector", &SELECTOR),
        ("strategy", &STRATEGY),
    ],
    &[
        "replicas",
        "minReadySeconds",
        "progressDeadlineSeconds",
        "paused",
    ],
);
static STATEFUL_SET_SPEC: Fields = fields(
    "under the StatefulSet's own spec",
    &[
        ("template", &TEMPLATE),
        ("selector", &SELECTOR),
        ("updateStrategy", &ORDERED),
    ],
    &[
        "replicas",
        "minReadySeconds",
        "volumeClaimTemplates",
        "podManagementPolicy",
    ],
);
static DAEMON_SET_SPEC: Fields = fields(
    "under the DaemonSet's own spec",
    &[
        ("template", &TEMPLATE),
        ("selector", &SELECTOR),
        ("updateStrategy", &STRATEGY),
    ],
    &["minReadySeconds"],
);
static CANARY: Fields = fields(
    "under strategy.canary",
    &[],
    &[
        "maxSurge",
        "maxUnavailable",
        "steps",
        "trafficRouting",
        "dynamicStableScale",
    ],
);
static ARGO_STRATEGY: Fields = fields("under the strategy", &[("canary", &CANARY)], &["blueGreen"]);
static ROLLOUT_SPEC: Fields = fields(
    "under the Rollout's own spec",
    &[
        ("template", &TEMPLATE),
        ("selector", &SELECTOR),
        ("strategy", &ARGO_STRATEGY),
    ],
    &[
        "replicas",
        "minReadySeconds",
        "progressDeadlineSeconds",
        "paused",
        "workloadRef",
    ],
);
static JOB_SPEC: Fields = Fields {
    others: &["selector"],
    ..fields(
        "under the Job's own spec",
        &[("template", &TEMPLATE)],
        &["parallelism"],
    )
};
static JOB_TEMPLATE: Fields = fields(
    "under jobTemplate",
    &[("spec", &JOB_SPEC), ("metadata", &METADATA)],
    &[],
);
static CRON_JOB_SPEC: Fields = fields(
    "under the CronJob's own spec",
    &[("jobTemplate", &JOB_TEMPLATE)],
    &["suspend"],
);
static QUOTA_SPEC: Fields = fields("under spec", &[], &["hard", "scopes", "scopeSelector"]);
static LIMIT_ITEM: Fields = fields(
    "under an item of spec.limits",
    &[],
    &[
        "default",
        "defaultRequest",
        "max",
        "min",
        "maxLimitRequestRatio",
    ],
);
static LIMIT_RANGE_SPEC: Fields = fields("under spec", &[("limits", &LIMIT_ITEM)], &[]);
static BUDGET_SPEC: Fields = fields(
    "under spec",
    &[("selector", &SELECTOR)],
    &["minAvailable", "maxUnavailable"],
);
static AUTOSCALER_SPEC: Fields = fields(
    "under spec",
    &[],
    &["minReplicas", "maxReplicas", "scaleTargetRef"],
);

const TOP: &str = "at the top of the object";

pub(super) static DEPLOYMENT: Fields = fields(
    TOP,
    &[("spec", &DEPLOYMENT_SPEC), ("metadata", &METADATA)],
    &[],
);
pub(super) static STATEFUL_SET: Fields = fields(
    TOP,
    &[("spec", &STATEFUL_SET_SPEC), ("metadata", &METADATA)],
    &[],
);
pub(super) static DAEMON_SET: Fields = fields(
    TOP,
    &[("spec", &DAEMON_SET_SPEC), ("metadata", &METADATA)],
    &[],
);
pub(super) static ROLLOUT: Fields = fields(
    TOP,
    &[("spec", &ROLLOUT_SPEC), ("metadata", &METADATA)],
    &[],
);
pub(super) static JOB: Fields = fields(TOP, &[("spec", &JOB_SPEC), ("metadata", &METADATA)], &[]);
pub(super) static CRON_JOB: Fields = fields(
    TOP,
    &[("spec", &CRON_JOB_SPEC), ("metadata", &METADATA)],
    &[],
);
pub(super) static POD: Fields = fields(TOP, &[("spec", &POD_SPEC), ("metadata", &METADATA)], &[]);
pub(super) static QUOTA: Fields =
    fields(TOP, &[("spec", &QUOTA_SPEC), ("metadata", &METADATA)], &[]);
pub(super) static LIMIT_RANGE: Fields = fields(
    TOP,
    &[("spec", &LIMIT_RANGE_SPEC), ("metadata", &METADATA)],
    &[],
);
pub(super) static BUDGET: Fields =
    fields(TOP, &[("spec", &BUDGET_SPEC), ("metadata", &METADATA)], &[]);
pub(super) static AUTOSCALER: Fields = fields(
    TOP,
    &[("spec", &AUTOSCALER_SPEC), ("metadata", &METADATA)],
    &[],
);

impl Fields {
    pub fn child(&self, key: &str) -> Option<&'static Self> {
        self.children
            .iter()
            .find(|(name, _)| *name == key)
            .map(|(_, child)| *child)
    }

    /// Whether a field is known to be valid here.
    pub fn has(&self, key: &str) -> bool {
        const EVERYWHERE: [&str; 4] = ["name", "kind", "apiVersion", "status"];
        EVERYWHERE.contains(&key) || self.leaves.contains(&key) || self.others.contains(&key)
    }

    /// The fields here that the simulation reads.
    pub fn simulated(&self) -> impl Iterator<Item = &'static str> {
        self.children
            .iter()
            .map(|(name, _)| *name)
            .chain(self.leaves.iter().copied())
    }

    /// Where a field belongs, if that is here or below.
    pub fn home_of(&self, key: &str) -> Option<&'static str> {
        // These are valid in so many places that no one of them can be named.
        if matches!(key, "type" | "metadata" | "spec") {
            return None;
        }

        if self.simulated().any(|name| name == key) {
            return Some(self.home);
        }
        if self.leaves == RESOURCES.leaves && AMOUNTS.has(key) {
            return Some(AMOUNTS.home);
        }

        match key {
            "strategy" if self.child("updateStrategy").is_some() => {
                Some("to Deployments; here it is called updateStrategy")
            }
            "updateStrategy" if self.child("strategy").is_some() => {
                Some("to StatefulSets and DaemonSets; here it is called strategy")
            }
            _ => self
                .children
                .iter()
                .find_map(|(_, child)| child.home_of(key)),
        }
    }
}
