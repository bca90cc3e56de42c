//! The clusters of EKS, GKE and AKS that a root makes, with their pools of nodes.
//!
//! Each becomes one object with eksctl's fields, which `model/node_groups.rs` reads.

use crate::machines::Provider;
use crate::model::STATED_CLUSTER;
use crate::terraform::{Resource, Role, Value};

const EKS_MODULE: &str = "terraform-aws-modules/eks/aws";
/// Each row has a provider's type for a cluster, its type for a pool, and the argument by which a
/// pool names its cluster.
const TYPES: &[(&str, &str, &str)] = &[
    ("aws_eks_cluster", "aws_eks_node_group", "cluster_name"),
    (
        "google_container_cluster",
        "google_container_node_pool",
        "cluster",
    ),
    (
        "azurerm_kubernetes_cluster",
        "azurerm_kubernetes_cluster_node_pool",
        "kubernetes_cluster_id",
    ),
    (EKS_MODULE, "aws_eks_node_group", "cluster_name"),
];

/// With one of these in a root, its EKS cluster may have nodes that are in no group.
fn brings_other_nodes(kind: &str) -> bool {
    matches!(kind, "aws_eks_fargate_profile" | "aws_autoscaling_group")
        || kind.starts_with(&format!("{EKS_MODULE}//"))
}

pub(super) fn is_about_nodes(kind: &str) -> bool {
    brings_other_nodes(kind) || TYPES.iter().any(|row| row.0 == kind || row.1 == kind)
}

pub(super) struct StatedCluster<'r> {
    pub resource: &'r Resource,
    /// It holds the name of an unknown value, if the number of nodes turns on one.
    pub manifest: Result<Value, String>,
    /// What a provider's `host` has in it, if it leads to this cluster.
    pub references: Vec<String>,
}

/// With the clusters comes whether some pool is of a cluster that another root makes.
pub(super) fn clusters<'r>(all: &[&'r Resource]) -> (Vec<StatedCluster<'r>>, bool) {
    let made = || {
        all.iter()
            .copied()
            .filter(|resource| resource.role != Role::Data)
    };
    let clusters: Vec<_> = made()
        .filter(|one| TYPES.iter().any(|row| row.0 == one.kind))
        .collect();

    let mut pools: Vec<Vec<&Resource>> = vec![Vec::new(); clusters.len()];
    let mut has_strays = false;
    for pool in made() {
        let Some(&(.., argument)) = TYPES.iter().find(|row| row.1 == pool.kind) else {
            continue;
        };
        match clusters
            .iter()
            .position(|cluster| is_named_by(cluster, pool.arguments.get(argument)))
        {
            Some(position) => pools[position].push(pool),
            None => has_strays = true,
        }
    }

    let other_nodes = all.iter().find(|one| {
        let chart = one.arguments.get("chart").and_then(|name| name.text().ok());
        brings_other_nodes(&one.kind) || chart.is_some_and(|name| name.contains("karpenter"))
    });
    let stated = clusters.iter().zip(pools).map(|(&resource, pools)| {
        let lookups = all.iter().filter(|one| {
            one.role == Role::Data && is_named_by(resource, one.arguments.get("name"))
        });
        StatedCluster {
            resource,
            manifest: manifest(resource, &pools, other_nodes.copied()),
            references: lookups
                .chain([&resource])
                .map(|one| reference_to(one))
                .collect(),
        }
    });
    (stated.collect(), has_strays)
}

/// How the placeholder for one of a resource's attributes starts.
fn reference_to(resource: &Resource) -> String {
    format!(
        "${{{}.",
        Value::unknown(&resource.address)
            .first_unknown()
            .unwrap_or_default()
    )
}

fn is_named_by(cluster: &Resource, reference: Option<&Value>) -> bool {
    let Some(reference) = reference.and_then(|value| value.shown().ok()) else {
        return false;
    };
    let mut names = ["name", "cluster_name"]
        .iter()
        .filter_map(|key| cluster.arguments.get(key));

    reference.contains(&reference_to(cluster))
        || names.any(|name| name.shown().is_ok_and(|name| name == reference))
}

/// It holds the name of the unknown value.
type Known<T> = Result<T, String>;

fn unknown_name(value: &Value) -> String {
    value.first_unknown().unwrap_or("a value").into()
}

/// The first of some arguments that is set, as a number.
fn number(block: Option<&Value>, keys: &[&str]) -> Known<Option<usize>> {
    if let Some(unknown) = block.filter(|block| block.is_unknown()) {
        return Err(unknown_name(unknown));
    }
    let Some(value) = keys.iter().find_map(|key| block?.get(key)) else {
        return Ok(None);
    };
    let number = value.whole_number().map_err(|_| unknown_name(value))?;
    Ok(Some(usize::try_from(number).unwrap_or(0)))
}

/// The first of some arguments that is true, or that may be.
fn switched_on<'v>(block: Option<&'v Value>, keys: &[&str]) -> Option<&'v Value> {
    let mut values = keys.iter().filter_map(|key| block?.get(key));
    values.find(|value| value.flag() != Ok(false))
}

#[derive(Default)]
struct Group<'v> {
    name: Option<&'v Value>,
    /// A list of machine types, or one.
    types: Option<Value>,
    count: usize,
    most: usize,
    pod_slots: Option<&'v Value>,
    labels: Option<&'v Value>,
    taints: Vec<Value>,
    zones: Option<&'v Value>,
}

impl Group<'_> {
    /// What is not known is left out, which can only let more pods onto the nodes.
    fn to_value(&self, provider: Provider, written: &Value) -> Value {
        let text =
            |value: &Value| Some(Value::from(value.text().ok()?.as_ref()).at(value.place.clone()));
        let labels = self.labels.and_then(Value::entries).into_iter().flatten();
        let labels = labels.filter_map(|(key, value)| Some((&**key, text(value)?)));
        let own_label = self
            .name
            .and_then(text)
            .map(|name| (provider.pool_label(), name));

        let types = self.types.clone().map(|types| match types.items() {
            Some(_) => types,
            None => Value::from_iter([types]),
        });
        let pod_slots = self.pod_slots.and_then(|slots| slots.number().ok());
        let fields = [
            ("name", self.name.and_then(text)),
            ("instanceTypes", types),
            ("desiredCapacity", Some(self.count.into())),
            ("maxSize", Some(self.most.into())),
            ("maxPodsPerNode", pod_slots.map(Value::from)),
            ("labels", Some(Value::map(labels.chain(own_label)))),
            (
                "taints",
                Some(
                    self.taints
                        .iter()
                        .filter(|taint| taint.is_known())
                        .cloned()
                        .collect(),
                ),
            ),
            (
                "availabilityZones",
                self.zones.filter(|zones| zones.is_known()).cloned(),
            ),
        ];
        let fields = fields
            .into_iter()
            .filter_map(|(key, value)| Some((key, value?)));
        Value::map(fields).at(written.place.clone())
    }
}

/// The providers write `NO_SCHEDULE` for `NoSchedule`.
fn taints(written: Option<&Value>) -> Vec<Value> {
    let of_block = |block: &Value| {
        let effect = match block.get("effect")?.text().ok()?.as_ref() {
            "NO_SCHEDULE" => "NoSchedule",
            "NO_EXECUTE" => "NoExecute",
            _ => return None,
        };
        let value = block
            .get("value")
            .map_or(Some("".into()), |value| value.text().ok())?;
        Some(taint(&block.get("key")?.text().ok()?, &value, effect))
    };
    written
        .into_iter()
        .flat_map(Value::children)
        .filter_map(of_block)
        .collect()
}

fn taint(key: &str, value: &str, effect: &str) -> Value {
    Value::map([
        ("key", key.into()),
        ("value", value.into()),
        ("effect", effect.into()),
    ])
}

fn manifest(
    cluster: &Resource,
    pools: &[&Resource],
    other_nodes: Option<&Resource>,
) -> Known<Value> {
    let mut all = [&cluster].into_iter().chain(pools);
    if let Some(unknown) = all.find_map(|one| one.depends_on_unknown.clone()) {
        return Err(unknown);
    }

    let arguments = &cluster.arguments;
    let pools: Vec<_> = pools.iter().map(|pool| &pool.arguments).collect();
    let (groups, on_demand) = match cluster.kind.as_str() {
        "google_container_cluster" => of_gke(arguments, &pools)?,
        "azurerm_kubernetes_cluster" => of_aks(arguments, &pools)?,
        _ => {
            let (groups, on_demand) = of_eks(arguments, &pools)?;
            (
                groups,
                on_demand.or(other_nodes.map(|resource| &resource.arguments)),
            )
        }
    };

    let on_demand = on_demand.map_or(Value::null(), |sign| {
        Value::from(true).at(sign.place.as_ref().map(|at| at.as_expression()))
    });
    let manifest = Value::map([
        ("apiVersion", "terraform/v1".into()),
        ("kind", STATED_CLUSTER.into()),
        (
            "metadata",
            Value::map([("name", cluster.address.as_str().into())]),
        ),
        ("nodeGroups", groups.into_iter().collect()),
        ("onDemand", on_demand),
    ]);
    Ok(manifest.at(arguments.place.clone()))
}

/// The groups, and what shows that nodes come in other ways too.
type Groups<'v> = Known<(Vec<Value>, Option<&'v Value>)>;

fn of_eks<'v>(cluster: &'v Value, pools: &[&Value]) -> Groups<'v> {
    let mut groups = Vec::new();

    for pool in pools {
        let scaling = pool.block("scaling_config");
        let count = number(scaling, &["desired_size"])?.unwrap_or(1);
        // A launch template may give the type instead.
        let default = pool
            .block("launch_template")
            .is_none()
            .then(|| "t3.medium".into());
        let group = Group {
            name: pool.get("node_group_name"),
            types: pool.get("instance_types").cloned().or(default),
            count,
            most: number(scaling, &["max_size"])?.unwrap_or(count),
            labels: pool.get("labels"),
            taints: taints(pool.get("taint")),
            ..Group::default()
        };
        groups.push(group.to_value(Provider::Eks, pool));
    }

    for (argument, defaults) in [
        ("eks_managed_node_groups", "eks_managed_node_group_defaults"),
        (
            "self_managed_node_groups",
            "self_managed_node_group_defaults",
        ),
    ] {
        let (own, defaults) = (cluster.get(argument), cluster.get(defaults));
        if let Some(unknown) = own
            .into_iter()
            .chain(defaults)
            .find(|value| value.is_unknown())
        {
            return Err(unknown_name(unknown));
        }
        for group in own.into_iter().flat_map(Value::children) {
            groups.extend(of_eks_module(group, defaults, argument.starts_with("eks"))?);
        }
    }

    let older = [
        "node_groups",
        "worker_groups",
        "worker_groups_launch_template",
        "fargate_profiles",
    ];
    let automatic = ["compute_config", "cluster_compute_config"]
        .iter()
        .find_map(|key| switched_on(cluster.block(key), &["enabled"]));
    Ok((
        groups,
        automatic.or(older.iter().find_map(|key| cluster.get(key))),
    ))
}

/// The module adds a suffix to each group's name, so that is not known.
fn of_eks_module(own: &Value, defaults: Option<&Value>, is_managed: bool) -> Known<Option<Value>> {
    if own.is_unknown() {
        return Err(unknown_name(own));
    }
    let mut merged = defaults
        .and_then(Value::entries)
        .cloned()
        .unwrap_or_default();
    merged.extend(own.entries().cloned().unwrap_or_default());
    let merged = Value::from(merged);

    if merged
        .get("create")
        .is_some_and(|flag| flag.flag() == Ok(false))
    {
        return Ok(None);
    }
    let types = match merged.get("instance_types") {
        None if is_managed => Some("t3.medium".into()),
        None if merged.get("mixed_instances_policy").is_none() => {
            merged.get("instance_type").cloned()
        }
        types => types.cloned(),
    };
    let group = Group {
        types,
        count: number(Some(&merged), &["desired_size"])?.unwrap_or(1),
        most: number(Some(&merged), &["max_size"])?.unwrap_or(3),
        labels: merged.get("labels"),
        taints: taints(merged.get("taints")),
        ..Group::default()
    };
    Ok(Some(group.to_value(Provider::Eks, own)))
}

fn of_gke<'v>(cluster: &'v Value, pools: &[&Value]) -> Groups<'v> {
    // Autopilot makes a node for whatever pod comes.
    if switched_on(Some(cluster), &["enable_autopilot"]).is_some() {
        return Ok((Vec::new(), None));
    }

    let inline = cluster
        .get("node_pool")
        .into_iter()
        .flat_map(Value::children);
    let mut all: Vec<&Value> = pools.iter().copied().chain(inline).collect();
    let is_removed = cluster.get("remove_default_node_pool").map(Value::flag) == Some(Ok(true));
    if !is_removed && cluster.block("node_pool").is_none() {
        all.push(cluster);
    }

    let mut groups = Vec::new();
    for pool in all {
        // A pool's counts are for each of its zones.
        let zones = gke_zones(pool, cluster)?;
        let scaling = pool.block("autoscaling");
        let scaled = |each: &str, total: &str| -> Known<Option<usize>> {
            Ok(number(scaling, &[total])?
                .or(number(scaling, &[each])?.map(|count| count.saturating_mul(zones))))
        };
        let written = number(Some(pool), &["node_count", "initial_node_count"])?.unwrap_or(0);
        let count = written
            .saturating_mul(zones)
            .max(scaled("min_node_count", "total_min_node_count")?.unwrap_or(0));

        let config = pool.block("node_config");
        let setting = |name| config?.get(name);
        let has_own_size = config.is_some_and(|config| config.is_unknown());

        // The default pool is written in the cluster itself, whose name and zones are not its own.
        let own = |key| {
            if std::ptr::eq(pool, cluster) {
                None
            } else {
                pool.get(key)
            }
        };
        let group = Group {
            name: own("name"),
            types: setting("machine_type")
                .cloned()
                .or((!has_own_size).then(|| "e2-medium".into())),
            count,
            most: scaled("max_node_count", "total_max_node_count")?.unwrap_or(count),
            pod_slots: pool
                .get("max_pods_per_node")
                .or(cluster.get("default_max_pods_per_node")),
            labels: setting("labels"),
            taints: taints(setting("taint")),
            zones: own("node_locations"),
        };
        groups.push(group.to_value(Provider::Gke, pool));
    }
    Ok((
        groups,
        switched_on(cluster.block("cluster_autoscaling"), &["enabled"]),
    ))
}

/// A region, such as `europe-west1`, has three zones for a pool that names none.
fn gke_zones(pool: &Value, cluster: &Value) -> Known<usize> {
    const ZONES_OF_A_REGION: usize = 3;

    let location = cluster.get("location").ok_or("the provider's location")?;
    let is_zonal = location
        .text()
        .map_err(|_| unknown_name(location))?
        .matches('-')
        .count()
        > 1;
    let listed = |block: &Value| match block.get("node_locations") {
        Some(zones) if zones.is_unknown() => Err(unknown_name(zones)),
        zones => Ok(zones.map_or(0, |zones| zones.children().count())),
    };

    Ok(match (listed(pool)?, listed(cluster)?) {
        (own @ 1.., _) if !std::ptr::eq(pool, cluster) => own,
        (_, further) if is_zonal => further + 1,
        (_, 0) => ZONES_OF_A_REGION,
        (_, zones) => zones,
    })
}

fn of_aks<'v>(cluster: &'v Value, pools: &[&Value]) -> Groups<'v> {
    let mut groups = Vec::new();

    for pool in cluster
        .block("default_node_pool")
        .into_iter()
        .chain(pools.iter().copied())
    {
        let is_scaled =
            switched_on(Some(pool), &["auto_scaling_enabled", "enable_auto_scaling"]).is_some();
        let count = number(Some(pool), &["node_count", "min_count"])?.unwrap_or(1);

        let written = pool
            .get("node_taints")
            .into_iter()
            .flat_map(Value::children);
        let mut taints = Vec::from_iter(written.filter_map(|text| {
            let text = text.text().ok()?;
            let (pair, effect) = text.rsplit_once(':')?;
            let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
            Some(taint(key, value, effect))
        }));
        if pool.get("only_critical_addons_enabled").map(Value::flag) == Some(Ok(true)) {
            taints.push(taint("CriticalAddonsOnly", "true", "NoSchedule"));
        }

        let group = Group {
            name: pool.get("name"),
            types: pool.get("vm_size").cloned(),
            count,
            most: if is_scaled {
                number(Some(pool), &["max_count"])?.unwrap_or(count)
            } else {
                count
            },
            pod_slots: pool.get("max_pods"),
            labels: pool.get("node_labels"),
            taints,
            zones: None,
        };
        groups.push(group.to_value(Provider::Aks, pool));
    }

    let mode = cluster
        .block("node_provisioning_profile")
        .and_then(|profile| profile.get("mode"));
    let automatic = mode.filter(|mode| mode.text().as_deref() != Ok("Manual"));
    Ok((groups, automatic.or(cluster.block("aci_connector_linux"))))
}
