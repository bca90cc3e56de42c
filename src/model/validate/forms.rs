//! The names and ranges that validation asks of single fields, which the OpenAPI does not give.

use std::net::IpAddr;

use super::names::{self, DNS_LABEL, DNS_SUBDOMAIN, Form, LABEL_VALUE};
use crate::model::reader::Reader;
use crate::yaml::{Scalar, YamlNode};

const MOST: i64 = i32::MAX as i64;
const POD_FIELDS: &[&str] = &[
    "metadata.name",
    "metadata.namespace",
    "metadata.uid",
    "metadata.labels",
    "metadata.annotations",
    "spec.nodeName",
    "spec.host",
    "spec.serviceAccountName",
    "status.hostIP",
    "status.hostIPs",
    "status.podIP",
    "status.podIPs",
];

enum Demand {
    Name(&'static Form),
    /// A name with an optional domain, as a label's key is.
    QualifiedName,
    Range(i64, i64),
    OneOf(&'static [&'static str]),
    /// A number, or a port's name.
    Port,
    RelativePath,
    /// The function says whether a text has the form that the words describe.
    Text(&'static str, fn(&str) -> bool),
}

fn demand(owner: &str, field: &str) -> Option<Demand> {
    use Demand::{Name, OneOf, Port, QualifiedName, Range, RelativePath, Text};

    Some(match (owner, field) {
        (
            "PodSpec",
            "serviceAccountName" | "priorityClassName" | "runtimeClassName" | "nodeName",
        )
        | ("ConfigMapKeySelector" | "SecretKeySelector", "name")
        | ("PersistentVolumeClaimSpec", "storageClassName")
        | ("HostAlias", "hostnames") => Name(&DNS_SUBDOMAIN),
        ("ConfigMapEnvSource" | "SecretEnvSource", "name") => {
            Text("a name in lower case", |name| {
                DNS_SUBDOMAIN.allows(name.trim_end_matches('-'))
            })
        }
        ("PodSpec", "hostname" | "subdomain") => Name(&DNS_LABEL),
        ("ConfigMapKeySelector" | "SecretKeySelector", "key") => {
            Text("a key of letters, digits and `-_.`", |key| {
                key.bytes()
                    .all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
            })
        }
        ("LabelSelector", "matchLabels")
        | ("LabelSelectorRequirement", "values")
        | ("PodSpec", "nodeSelector")
        | ("Toleration", "value") => Name(&LABEL_VALUE),
        ("LabelSelectorRequirement" | "NodeSelectorRequirement" | "Toleration", "key")
        | ("PodAffinityTerm", "topologyKey")
        | ("PodReadinessGate", "conditionType")
        | (_, "matchLabelKeys" | "mismatchLabelKeys") => QualifiedName,

        (_, "defaultMode") | ("KeyToPath" | "DownwardAPIVolumeFile", "mode") => Range(0, 0o777),
        (_, "runAsUser" | "runAsGroup" | "fsGroup" | "supplementalGroups") => Range(0, MOST),
        ("Probe", "terminationGracePeriodSeconds")
        | ("PodSpec", "activeDeadlineSeconds")
        | (
            _,
            "maxReplicas"
            | "averageUtilization"
            | "targetCPUUtilizationPercentage"
            | "minDomains"
            | "maxSkew",
        )
        | ("HPAScalingPolicy", "value") => Range(1, MOST),
        (
            "Probe"
            | "JobSpec"
            | "CronJobSpec"
            | "StatefulSetOrdinals"
            | "DeploymentSpec"
            | "DaemonSetSpec",
            _,
        ) => Range(0, i64::MAX),
        ("HPAScalingPolicy", "periodSeconds") => Range(1, 1800),
        (_, "stabilizationWindowSeconds") => Range(0, 3600),
        (_, "weight") => Range(1, 100),
        ("ServiceAccountTokenProjection", "expirationSeconds") => Range(600, 1 << 32),
        ("HTTPGetAction" | "TCPSocketAction" | "GRPCAction", "port") => Port,

        ("LabelSelectorRequirement", "operator") => {
            OneOf(&["In", "NotIn", "Exists", "DoesNotExist"])
        }
        ("MetricSpec", "type") => OneOf(&[
            "Object",
            "Pods",
            "Resource",
            "ContainerResource",
            "External",
        ]),
        ("MetricTarget", "type") => OneOf(&["Utilization", "Value", "AverageValue"]),
        ("HPAScalingPolicy", "type") => OneOf(&["Pods", "Percent"]),
        (_, "selectPolicy") => OneOf(&["Max", "Min", "Disabled"]),
        (_, "whenDeleted" | "whenScaled") => OneOf(&["Retain", "Delete"]),
        ("PodOS", "name") => OneOf(&["linux", "windows"]),
        ("ObjectFieldSelector", "apiVersion") => OneOf(&["v1"]),
        ("Container", "restartPolicy") => OneOf(&["Always", "Never", "OnFailure"]),

        ("VolumeMount", "subPath" | "subPathExpr")
        | ("KeyToPath" | "DownwardAPIVolumeFile" | "ServiceAccountTokenProjection", "path") => {
            RelativePath
        }
        ("ObjectFieldSelector", "fieldPath") => {
            Text("a field that a pod can read of itself", |path| {
                POD_FIELDS.contains(&path.split('[').next().unwrap_or_default())
            })
        }
        ("ResourceFieldSelector", "resource") => Text(
            "a request or a limit, such as limits.cpu",
            is_readable_resource,
        ),
        ("LimitRangeItem", "type") => Text("Container, Pod or PersistentVolumeClaim", |name| {
            name.contains('/') || matches!(name, "Container" | "Pod" | "PersistentVolumeClaim")
        }),
        ("HTTPHeader", "name") => Text("a header's name", |name| {
            name.bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
        }),
        ("NFSVolumeSource", "path") => Text("an absolute path", |path| path.starts_with('/')),
        ("HostAlias", "ip") | ("PodDNSConfig", "nameservers") => Text("an IP address", |address| {
            address.parse::<IpAddr>().is_ok()
                || address
                    .bytes()
                    .all(|byte| byte.is_ascii_digit() || byte == b'.')
        }),
        ("Sysctl", "name") => Text("a sysctl's name", |name| {
            !name.contains(|letter: char| letter.is_uppercase() || letter == ' ')
        }),
        _ => return None,
    })
}

pub(super) fn check<'a>(owner: &str, field: &str, value: YamlNode<'a>, reader: &mut Reader<'a>) {
    let text = value.text();
    if (owner, field) == ("CronJobSpec", "schedule") && !is_schedule(text) {
        reader.refuse(
            value,
            format!("`{text}` is not a schedule"),
            "write five fields, such as \"0 3 * * *\"",
        );
    }
    if text.is_empty() {
        return;
    }
    let Some(demand) = demand(owner, field) else {
        return;
    };

    let wanted = match (demand, value.scalar()) {
        (Demand::Name(form), _) => return names::check(Some(value), form, reader),
        (Demand::QualifiedName, _) => return names::qualified(value, reader),
        (Demand::Port, Some(Scalar::Text)) => return names::port(Some(value), reader),
        (Demand::Port, Some(Scalar::Int(number))) if !(1..=65535).contains(&number) => {
            "a port from 1 to 65535".into()
        }
        (Demand::Range(0, 0o777), Some(Scalar::Int(number))) if !(0..=0o777).contains(&number) => {
            "a mode up to 0777, with the 0 that makes it octal".into()
        }
        (Demand::Range(least, _), Some(Scalar::Int(number))) if number < least => {
            format!("at least {least}")
        }
        (Demand::Range(_, most), Some(Scalar::Int(number))) if number > most => {
            format!("at most {most}")
        }
        (Demand::OneOf(values), _) if !values.contains(&text) => {
            format!("one of {}", values.join(", "))
        }
        (Demand::RelativePath, _)
            if text.starts_with('/') || text.split('/').any(|part| part == "..") =>
        {
            "a relative path with no `..`".into()
        }
        (Demand::Text(words, holds), _) if !holds(text) => words.into(),
        _ => return,
    };
    reader.refuse(
        value,
        format!("{field} cannot be `{text}`"),
        format!("write {wanted}"),
    );
}

/// Checks a key of the map in a field.
pub(super) fn check_key<'a>(field: &str, key: YamlNode<'a>, reader: &mut Reader<'a>) {
    match field {
        _ if key.is_placeholder() => {}
        "labels" | "matchLabels" | "nodeSelector" => names::qualified(key, reader),
        "hard" if !is_quota_resource(key.text()) => reader.refuse(
            key,
            format!("`{}` is not a resource that a quota counts", key.text()),
            "write one such as requests.cpu, limits.memory, pods or count/jobs.batch",
        ),
        _ => {}
    }
}

fn is_readable_resource(name: &str) -> bool {
    name.strip_prefix("requests.")
        .or(name.strip_prefix("limits."))
        .is_some_and(is_compute_resource)
}

fn is_compute_resource(name: &str) -> bool {
    matches!(name, "cpu" | "memory" | "ephemeral-storage") || name.starts_with("hugepages-")
}

fn is_quota_resource(name: &str) -> bool {
    const OTHERS: &[&str] = &[
        "pods",
        "services",
        "services.nodeports",
        "services.loadbalancers",
        "replicationcontrollers",
        "resourcequotas",
        "secrets",
        "configmaps",
        "persistentvolumeclaims",
        "requests.storage",
    ];
    name.contains('/')
        || is_compute_resource(name)
        || is_readable_resource(name)
        || OTHERS.contains(&name)
}

/// It looks only at the number of fields.
fn is_schedule(text: &str) -> bool {
    text.is_empty()
        || text.starts_with('@')
        || text.contains("TZ=")
        || text.split_whitespace().count() == 5
}
