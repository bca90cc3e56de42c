//! The values that the API server gives to fields which are left out, by the type that has them.

/// Fields with their defaults, as they are written.
pub type Defaults = &'static [(&'static str, &'static str)];

pub const POD: Defaults = &[
    ("terminationGracePeriodSeconds", "30"),
    ("dnsPolicy", "ClusterFirst"),
    ("schedulerName", "default-scheduler"),
];
pub const CONTAINER: Defaults = &[
    ("terminationMessagePath", "/dev/termination-log"),
    ("terminationMessagePolicy", "File"),
];
pub const PORT: Defaults = &[("protocol", "TCP")];
pub const FIELD_REF: Defaults = &[("apiVersion", "v1")];
pub const VOLUME_OF_FILES: Defaults = &[("defaultMode", "420")];
pub const HTTP_GET: Defaults = &[("scheme", "HTTP")];
pub const PROBE: Defaults = &[
    ("timeoutSeconds", "1"),
    ("periodSeconds", "10"),
    ("successThreshold", "1"),
    ("failureThreshold", "3"),
];

/// These fields are no pointers in Go, so the API server drops their zero values.
pub const NOT_STORED: Defaults = &[
    ("hostIPC", "false"),
    ("hostNetwork", "false"),
    ("hostPID", "false"),
    ("hostPort", "0"),
    ("initialDelaySeconds", "0"),
    ("minReadySeconds", "0"),
    ("paused", "false"),
    ("readOnly", "false"),
    ("stdin", "false"),
    ("stdinOnce", "false"),
    ("tty", "false"),
];

const OF_OTHER_TYPES: Defaults = &[
    ("apiGroup", "rbac.authorization.k8s.io"),
    ("divisor", "0"),
    ("expirationSeconds", "3600"),
    ("kind", "PersistentVolumeClaim"),
    ("phase", "Pending"),
    ("podManagementPolicy", "OrderedReady"),
    ("preemptionPolicy", "PreemptLowerPriority"),
    ("reclaimPolicy", "Delete"),
    ("volumeBindingMode", "Immediate"),
    ("volumeMode", "Filesystem"),
];

/// Whether a value of a field with this name is the same as leaving the field out.
pub(super) fn is_default(key: &str, text: &str) -> bool {
    [
        POD,
        CONTAINER,
        PORT,
        FIELD_REF,
        VOLUME_OF_FILES,
        HTTP_GET,
        PROBE,
        NOT_STORED,
        OF_OTHER_TYPES,
    ]
    .iter()
    .any(|defaults| defaults.contains(&(key, text)))
}
