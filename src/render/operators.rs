//! The workload that stands for what an operator makes of a custom resource.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::filled;
use super::provenance::{Provenance, TraceQuery, Traced, Wanted};
use super::renderer::Rendering;
use crate::config::OperatorKind;
use crate::yaml;
use crate::yaml::{Excerpt, Lookup, Origin, PathStep, Source, YamlNode};

const LABEL: &str = "rolllint/made-for";

/// It is `None` for a resource that asks for no pods. `inherited` are the resources that it takes from
/// another, if it has none of its own.
pub fn pods_of(
    resource: &Excerpt,
    namespace: Option<&str>,
    row: &OperatorKind,
    inherited: Option<Excerpt>,
) -> Option<Rendering> {
    let at = |pointer: &Option<String>| {
        resource
            .value()
            .pointer(pointer.as_deref()?)
            .map(Excerpt::of)
    };
    let json_of = |place: &Option<Excerpt>| place.as_ref().map(|place| place.value().to_json());
    let [replicas, resources, storage, class] = [
        &row.replicas,
        &row.resources,
        &row.storage,
        &row.storage_class,
    ]
    .map(at);

    let resources = resources.or(inherited);

    let mut count = match &replicas {
        Some(written) => written
            .value()
            .text()
            .parse::<u32>()
            .map_or(written.value().to_json(), Value::from),
        None => row.default_replicas.unwrap_or(1).into(),
    };
    let shards = at(&row.shards).and_then(|shards| shards.value().text().parse::<u64>().ok());
    if let Some((each, shards)) = count.as_u64().zip(shards) {
        count = each.saturating_mul(shards).into();
    }

    let holds = |(place, text): (&String, &String)| {
        resource
            .value()
            .pointer(place)
            .is_some_and(|value| value.text() == text)
    };
    let is_stopped = !row.stopped_by.is_empty() && row.stopped_by.iter().all(holds);
    if count == 0 || is_stopped {
        return None;
    }

    let name = format!(
        "{}{}",
        row.prefix,
        resource.value().get("metadata").str("name")
    );
    let labels = json!({LABEL: name});
    let mut claims =
        Vec::from_iter(json_of(&storage).map(|size| claim("data", size, json_of(&class))));
    for place in row
        .further_storage
        .iter()
        .filter_map(|place| resource.value().pointer(place))
    {
        place.walk(&mut |volume| {
            if let Some(size) = volume.get("size") {
                let class = volume.get("storageClass").or(volume.get("class"));
                let name = format!("data-{}", claims.len());
                claims.push(claim(&name, size.to_json(), class.map(YamlNode::to_json)));
            }
        });
    }

    let container = json!({"name": "main", "image": "<image>", "resources": json_of(&resources)});
    let mut pod = json!({"containers": [container]});
    for (field, place) in &row.pod {
        if let Some(value) = resource.value().pointer(place) {
            let nested = field
                .rsplit('/')
                .fold(value.to_json(), |inner, key| json!({key: inner}));
            yaml::merge_json(&mut pod, &nested);
        }
    }

    let mut objects = vec![json!({
        "apiVersion": "apps/v1",
        "kind": "StatefulSet",
        "metadata": {"name": name, "namespace": namespace},
        "spec": {
            "replicas": count,
            "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": pod},
            "volumeClaimTemplates": claims,
        },
    })];
    if row.budget.is_some() && at(&row.budget).is_none_or(|switch| switch.value().text() != "false")
    {
        objects.push(json!({
            "apiVersion": "policy/v1",
            "kind": "PodDisruptionBudget",
            "metadata": {"name": format!("{name}-primary"), "namespace": namespace},
            "spec": {"minAvailable": 1, "selector": {"matchLabels": labels}},
        }));
    }

    let places = [
        ("spec.replicas", replicas),
        ("spec.template.spec.containers[0].resources", resources),
        (
            "spec.volumeClaimTemplates[0].spec.resources.requests.storage",
            storage,
        ),
    ];
    Some(rendering(
        &objects,
        resource,
        places
            .into_iter()
            .filter_map(|(field, place)| Some((field, place?)))
            .collect(),
    ))
}

fn claim(name: &str, size: Value, class: Option<Value>) -> Value {
    json!({
        "metadata": {"name": name},
        "spec": {
            "accessModes": ["ReadWriteOnce"],
            "storageClassName": class,
            "resources": {"requests": {"storage": size}},
        },
    })
}

/// Flagger keeps a copy of a Deployment serving, and runs the Deployment itself beside it while a
/// change is tried.
pub fn primary_of(canary: &Excerpt, deployment: &Excerpt, namespace: Option<&str>) -> Rendering {
    let name = format!("{}-primary", deployment.value().get("metadata").str("name"));
    let spec = deployment.value().get("spec");

    // Flagger changes the first of these labels that the selector has, and keeps the others.
    let mut labels = json!({LABEL: name});
    if let Some(own) = spec.get("template").get("metadata").get("labels") {
        yaml::merge_json(&mut labels, &own.to_json());
    }
    let selected = spec.get("selector").get("matchLabels");
    if let Some(key) = ["app", "name", "app.kubernetes.io/name"]
        .into_iter()
        .find(|key| selected.has(key))
    {
        labels[key] = format!("{}-primary", selected.str(key)).into();
    }

    let pod = spec.get("template").get("spec");
    let containers = pod.get("containers").items().map(|container| {
        json!({
            "name": container.str("name"),
            "image": "<image>",
            "resources": container.get("resources").map(YamlNode::to_json),
        })
    });
    let primary = json!({
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": name, "namespace": namespace},
        "spec": {
            "replicas": spec.get("replicas").map(YamlNode::to_json),
            "selector": {"matchLabels": labels},
            "template": {
                "metadata": {"labels": labels},
                "spec": {
                    "containers": Value::from_iter(containers),
                    "nodeSelector": pod.get("nodeSelector").map(YamlNode::to_json),
                    "priorityClassName": pod.get("priorityClassName").map(YamlNode::to_json),
                    "tolerations": pod.get("tolerations").map(YamlNode::to_json),
                },
            },
        },
    });
    rendering(
        &[primary],
        canary,
        Vec::from_iter(deployment.child("spec").map(|spec| ("spec", spec))),
    )
}

pub fn rendering(
    objects: &[Value],
    resource: &Excerpt,
    places: Vec<(&'static str, Excerpt)>,
) -> Rendering {
    let manifests = Source::new(
        &resource.value().source().path,
        filled::stream(objects),
        Origin::Rendered,
    );
    Rendering::new(
        manifests,
        Places {
            resource: resource.clone(),
            places,
        },
    )
}

struct Places {
    resource: Excerpt,
    /// Each field of the workload that is a copy, with what it is a copy of.
    places: Vec<(&'static str, Excerpt)>,
}

impl Provenance for Places {
    fn inputs(&self) -> &[PathBuf] {
        &[]
    }

    /// What is no copy is pointed at by the resource's name.
    fn trace(&self, query: &TraceQuery) -> Option<Traced> {
        let field = query.value.field_path();
        let path: Vec<PathStep> = query.value.path();

        let copied = self
            .places
            .iter()
            .filter(|(start, _)| field.starts_with(start) && query.position() == Some(0))
            .find_map(|(start, place)| {
                let steps = start.matches(['.', '[']).count() + 1;
                Some(Excerpt::of(
                    place.value().follow_by_position(path.get(steps..)?)?,
                ))
            });
        match copied {
            Some(at) if query.wanted != Wanted::Definition => Some(Traced::new(at)),
            _ => Some(Traced {
                is_literal: false,
                ..Traced::new(self.resource.child("metadata")?.child("name")?)
            }),
        }
    }
}
