//! The Pod Security Standards, as `pod-security-admission/policy` checks them.

use super::pod::AdmittedPod;
use super::refusal::{Refusal, SecurityViolation};
use super::request::AdmissionRequest;
use crate::model::{Container, PodSpec, schema, versions};
use crate::yaml::{Lookup, YamlNode};

const BASELINE_CAPABILITIES: &[&str] = &[
    "AUDIT_WRITE",
    "CHOWN",
    "DAC_OVERRIDE",
    "FOWNER",
    "FSETID",
    "KILL",
    "MKNOD",
    "NET_BIND_SERVICE",
    "SETFCAP",
    "SETGID",
    "SETPCAP",
    "SETUID",
    "SYS_CHROOT",
];
const RESTRICTED_CAPABILITIES: &[&str] = &["NET_BIND_SERVICE"];
const RESTRICTED_VOLUME_TYPES: &[&str] = &[
    "configMap",
    "csi",
    "downwardAPI",
    "emptyDir",
    "ephemeral",
    "image",
    "persistentVolumeClaim",
    "projected",
    "secret",
];
/// Each comes with the minor version from which it is allowed.
const SAFE_SYSCTLS: &[(&str, u32)] = &[
    ("kernel.shm_rmid_forced", 0),
    ("net.ipv4.ip_local_port_range", 0),
    ("net.ipv4.tcp_syncookies", 0),
    ("net.ipv4.ping_group_range", 0),
    ("net.ipv4.ip_unprivileged_port_start", 0),
    ("net.ipv4.ip_local_reserved_ports", 27),
    ("net.ipv4.tcp_keepalive_time", 29),
    ("net.ipv4.tcp_fin_timeout", 29),
    ("net.ipv4.tcp_keepalive_intvl", 29),
    ("net.ipv4.tcp_keepalive_probes", 29),
    ("net.ipv4.tcp_rmem", 32),
    ("net.ipv4.tcp_wmem", 32),
    ("net.ipv4.tcp_slow_start_after_idle", 37),
    ("net.ipv4.tcp_notsent_lowat", 37),
];
const APP_ARMOR_ANNOTATION: &str = "container.apparmor.security.beta.kubernetes.io/";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Level {
    Baseline,
    Restricted,
}

pub(super) fn check<'a>(
    pod: &AdmittedPod<'a>,
    request: &AdmissionRequest<'a>,
) -> Option<Refusal<'a>> {
    // An operator gives its pods security settings of its own, which their stand-in lacks.
    if request.workload.is_assumed() {
        return None;
    }

    let defaults = cluster_defaults(request);
    let level = request
        .namespace
        .pod_security_level()
        .or(defaults.get("enforce"))?;
    let version = request
        .namespace
        .label("pod-security.kubernetes.io/enforce-version")
        .or(defaults.get("enforce-version"))
        .map_or("", YamlNode::text);
    // `latest` means the cluster's own version.
    let own_version = request.cluster.version.map(|minor| format!("v1.{minor}"));
    let version = match &own_version {
        Some(own) if !version.starts_with("v1.") => own,
        _ => version,
    };
    let mut violations = security_violations(pod.spec, level.text(), version);

    // The mutated pod is the one that is judged, but only the manifest and the policy can be
    // pointed at.
    if let (Some(mutated), Some(policy)) = (
        request.workload.mutated_pod.as_deref(),
        request.workload.mutating_policy(),
    ) {
        let left = security_violations(mutated, level.text(), version);
        violations.retain(|own| left.iter().any(|other| other.demand == own.demand));
        for other in left {
            if violations.iter().all(|own| own.demand != other.demand) {
                violations.push(SecurityViolation {
                    at: policy.at(),
                    ..other
                });
            }
        }
    }

    (!violations.is_empty()).then_some(Refusal::PodSecurity { level, violations })
}

/// The API server's defaults, unless it exempts the pod. A namespace whose own labels are not known
/// may have any level.
fn cluster_defaults<'a>(request: &AdmissionRequest<'a>) -> Option<YamlNode<'a>> {
    let configuration = request.settings.pod_security.as_ref()?.value();
    let exempt = |list| {
        configuration
            .get("exemptions")
            .get(list)
            .items()
            .map(YamlNode::text)
    };
    let runtime_class = request
        .workload
        .pod
        .and_then(|pod| pod.spec.get("runtimeClassName"));

    let is_exempt = exempt("namespaces").any(|name| name == request.namespace.name)
        || exempt("runtimeClasses").any(|name| Some(name) == runtime_class.map(YamlNode::text))
        || exempt("usernames").any(|name| name.ends_with("-controller"));
    if is_exempt || !request.namespace.has_known_labels() {
        return None;
    }
    configuration.get("defaults")
}

/// `level` and `version` are spelt as in a namespace's labels.
pub fn security_violations<'a>(
    pod: &'a PodSpec<'a>,
    level: &str,
    version: &str,
) -> Vec<SecurityViolation<'a>> {
    let level = match level {
        "baseline" => Level::Baseline,
        "restricted" => Level::Restricted,
        _ => return Vec::new(),
    };
    let minor = version
        .strip_prefix("v1.")
        .and_then(|minor| minor.parse().ok());

    let mut audit = Audit {
        pod,
        level,
        minor: minor.unwrap_or(u32::MAX),
        violations: Vec::new(),
    };
    audit.baseline();
    if level == Level::Restricted {
        audit.restricted();
    }
    audit.violations
}

struct Audit<'a> {
    pod: &'a PodSpec<'a>,
    level: Level,
    /// The minor version of Kubernetes whose rules apply.
    minor: u32,
    violations: Vec<SecurityViolation<'a>>,
}

impl<'a> Audit<'a> {
    /// Notes a violation at a value, if the value is there and filled in.
    fn forbid(&mut self, value: impl Lookup<'a>, control: &'static str, demand: &'static str) {
        if let Some(at) = value.present()
            && !at.is_placeholder()
        {
            self.violations.push(SecurityViolation {
                at,
                control,
                demand,
            });
        }
    }

    fn baseline(&mut self) {
        let pod = self.pod;

        for key in ["hostNetwork", "hostPID", "hostIPC"] {
            self.forbid(
                pod.spec.if_true(key),
                "Host Namespaces",
                "sharing the host's namespaces is not allowed",
            );
        }
        for volume in pod.spec.get("volumes").items() {
            self.forbid(
                volume.get("hostPath"),
                "HostPath Volumes",
                "hostPath volumes are not allowed",
            );
        }
        for sysctl in pod.spec.get("securityContext").get("sysctls").items() {
            if !self.is_safe_sysctl(sysctl.str("name")) {
                self.forbid(
                    sysctl.get("name"),
                    "Sysctls",
                    "this sysctl is not on the safe list",
                );
            }
        }

        for (key, value) in pod.template.get("metadata").get("annotations").entries() {
            let is_confined = matches!(value.text(), "" | "runtime/default")
                || value.text().starts_with("localhost/");
            if key.text().starts_with(APP_ARMOR_ANNOTATION) && !is_confined {
                self.forbid(value, "AppArmor", "AppArmor cannot be turned off");
            }
        }

        for context in security_contexts(pod) {
            self.baseline_context(context);
        }
        for container in &pod.containers {
            if let Some(context) = container.at.get("securityContext") {
                self.baseline_container_context(context);
            }
        }
        for container in &pod.containers {
            self.baseline_container(container);
        }
    }

    fn has_own_users(&self) -> bool {
        self.minor >= versions::RELAXED_USER_NAMESPACES && self.pod.spec.is_false("hostUsers")
    }

    fn is_safe_sysctl(&self, name: &str) -> bool {
        SAFE_SYSCTLS
            .iter()
            .any(|&(safe, since)| safe == name && self.minor >= since)
    }

    fn baseline_context(&mut self, context: YamlNode<'a>) {
        self.forbid(
            context.get("windowsOptions").if_true("hostProcess"),
            "HostProcess",
            "host processes are not allowed",
        );

        if self.minor >= 19 {
            self.forbid(
                unconfined(context.get("seccompProfile")),
                "Seccomp",
                "seccomp cannot be turned off",
            );
        }
        self.forbid(
            unconfined(context.get("appArmorProfile")),
            "AppArmor",
            "AppArmor cannot be turned off",
        );
        self.forbid(
            self.custom_selinux(context.get("seLinuxOptions")),
            "SELinux",
            "this SELinux setting is not allowed",
        );
    }

    /// A pod's own `securityContext` has none of these fields, so the API server drops them there.
    fn baseline_container_context(&mut self, context: YamlNode<'a>) {
        self.forbid(
            context.if_true("privileged"),
            "Privileged Containers",
            "privileged containers are not allowed",
        );

        let may_unmask = self.level == Level::Baseline && self.has_own_users();
        if !may_unmask && context.str("procMount") != "Default" {
            self.forbid(
                context.get("procMount"),
                "/proc Mount Type",
                "procMount must be Default",
            );
        }

        let allowed = if self.level == Level::Restricted && self.minor >= 22 {
            RESTRICTED_CAPABILITIES
        } else {
            BASELINE_CAPABILITIES
        };
        for added in context.get("capabilities").get("add").items() {
            if !allowed.contains(&added.text()) {
                self.forbid(added, "Capabilities", "this capability cannot be added");
            }
        }
    }

    fn custom_selinux(&self, options: Option<YamlNode<'a>>) -> Option<YamlNode<'a>> {
        let has_standard_type = match options.str("type") {
            "" | "container_t" | "container_init_t" | "container_kvm_t" => true,
            "container_engine_t" => self.minor >= 31,
            _ => false,
        };
        if !has_standard_type {
            return options.get("type");
        }

        options
            .get("user")
            .or(options.get("role"))
            .filter(|value| !value.text().is_empty())
    }

    fn baseline_container(&mut self, container: &Container<'a>) {
        for port in container.ports() {
            if port.int("hostPort").is_some_and(|number| number != 0) {
                self.forbid(
                    port.get("hostPort"),
                    "Host Ports",
                    "host ports are not allowed",
                );
            }
        }

        if self.minor >= 34 {
            let hooks = container
                .at
                .get("lifecycle")
                .entries()
                .map(|(_, hook)| hook);
            for action in container.probes().map(|probe| probe.at).chain(hooks) {
                let handler = action.get("httpGet").or(action.get("tcpSocket"));
                self.forbid(
                    handler.non_empty("host"),
                    "Host Probes / Lifecycle Hooks",
                    "probes and hooks cannot name a host",
                );
            }
        }
    }

    fn restricted(&mut self) {
        let pod = self.pod;

        for (key, value) in pod.spec.get("volumes").items().flat_map(Lookup::entries) {
            // The baseline has reported hostPath already.
            let is_allowed = matches!(key.text(), "name" | "hostPath")
                || RESTRICTED_VOLUME_TYPES.contains(&key.text());
            let is_a_type = schema::fields_of("Volume")
                .iter()
                .any(|field| field.name == key.text());
            if is_a_type && !is_allowed && !value.is_null() {
                self.forbid(key, "Volume Types", "this type of volume is not allowed");
            }
        }

        let may_be_root = self.has_own_users();
        for context in security_contexts(pod) {
            if !may_be_root && self.minor >= 23 && context.int("runAsUser") == Some(0) {
                self.forbid(
                    context.get("runAsUser"),
                    "Running as Non-root user",
                    "runAsUser cannot be 0",
                );
            }
            self.forbid(
                context.if_false("runAsNonRoot"),
                "Running as Non-root",
                "runAsNonRoot cannot be false",
            );
        }

        for container in &pod.containers {
            self.restricted_container(container);
        }
    }

    /// Checks for the settings that a container must have.
    fn restricted_container(&mut self, container: &Container<'a>) {
        let own = container.at.get("securityContext");
        let shared = self.pod.spec.get("securityContext");
        // Istio lays a container with `image: auto` over its proxy, which has these settings.
        let is_an_override = container.at.str("image") == "auto";
        if is_an_override || own.into_iter().chain(shared).any(YamlNode::is_placeholder) {
            return;
        }
        let name = container.at.get("name");

        if !self.has_own_users() && !own.has("runAsNonRoot") && !shared.has("runAsNonRoot") {
            self.forbid(
                name,
                "Running as Non-root",
                "needs securityContext.runAsNonRoot: true",
            );
        }

        // The rest are settings of Linux.
        if self.minor >= 25 && self.pod.spec.get("os").str("name") == "windows" {
            return;
        }

        let may_escalate =
            !own.has("allowPrivilegeEscalation") || own.is_true("allowPrivilegeEscalation");
        if self.minor >= 8 && may_escalate {
            self.forbid(
                name,
                "Privilege Escalation",
                "needs securityContext.allowPrivilegeEscalation: false",
            );
        }
        if self.minor >= 19 && !own.has("seccompProfile") && !shared.has("seccompProfile") {
            self.forbid(
                name,
                "Seccomp",
                "needs securityContext.seccompProfile.type: RuntimeDefault",
            );
        }

        let mut dropped = own.get("capabilities").get("drop").items();
        if self.minor >= 22 && !dropped.any(|capability| capability.text() == "ALL") {
            self.forbid(
                name,
                "Capabilities",
                "needs securityContext.capabilities.drop: [ALL]",
            );
        }
    }
}

/// The pod's security context, and then each container's.
fn security_contexts<'a>(pod: &PodSpec<'a>) -> impl Iterator<Item = YamlNode<'a>> {
    let containers = pod.containers.iter().map(|container| container.at);
    pod.spec
        .into_iter()
        .chain(containers)
        .filter_map(|owner| owner.get("securityContext"))
}

fn unconfined(profile: Option<YamlNode>) -> Option<YamlNode> {
    profile
        .get("type")
        .filter(|kind| kind.text() == "Unconfined")
}
