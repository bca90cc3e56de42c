//! Lets the test suites of policy libraries reach the evaluators.

use serde_json::{Value, json};

use super::engine::Stop;
use super::policies::policies;
use super::request::{Request, Surroundings};
use crate::config::TargetSettings;
use crate::model::{ClusterObjects, Inventory, Manifest};
use crate::yaml::{self, Lookup, Origin, Source};

/// Asks about one object just as it is written, as the engines' own command lines do. It is for
/// their test suites. `list` is a List of what the cluster has, with the object under `object`.
pub fn judge_as_written(list: String) -> Option<Value> {
    let document = yaml::parse_first(&Source::new("list".as_ref(), list, Origin::Rendered))?;
    let object = document.root().get("object")?.to_json();
    let (inventory, settings) = (
        Inventory::read(&[Manifest::plain(&document)], &[], None),
        TargetSettings::layered(&[]),
    );
    let cluster = &ClusterObjects::new(&inventory.objects, &settings);

    let namespace = object["metadata"]["namespace"]
        .as_str()
        .unwrap_or("default")
        .to_owned();
    let mut request = Request::new(
        Surroundings {
            cluster,
            namespace: &namespace,
            is_namespace_guessed: false,
        },
        object,
        None,
        None,
    );
    let policies = policies(cluster);

    let mut stops = Vec::new();
    for policy in &policies {
        match policy.engine.mutate(&request) {
            Ok(Some(object)) => request = request.with_object(object),
            Ok(None) => {}
            Err(stop) => stops.push(stop),
        }
    }
    stops.extend(
        policies
            .iter()
            .flat_map(|policy| policy.engine.validate(&request)),
    );

    let stops = stops.into_iter().map(|stop| match stop {
        Stop::Denied(denial) => json!({"rule": denial.rule, "refusal": denial.message}),
        Stop::Unknown(need) => json!({"needs": need}),
    });
    Some(json!({"object": request.object(), "stops": Value::from_iter(stops)}))
}
