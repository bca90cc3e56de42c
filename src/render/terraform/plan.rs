//! A plan of `terraform show -json` or `tofu show -json`, read as the resources of a source are.

use std::sync::Arc;

use serde_json::Value as Json;

use super::resource::ResourceChange;
use crate::problem::Problem;
use crate::terraform::{HclData, HclPlace, ProviderConfiguration, Resource, Role, Value};
use crate::yaml::Source;

pub struct Plan {
    pub resources: Vec<PlannedResource>,
    pub providers: Vec<ProviderConfiguration>,
}

pub struct PlannedResource {
    pub resource: Resource,
    /// Its arguments before the apply, if it is there and stays.
    pub before: Option<Value>,
}

impl Plan {
    pub fn is_one(text: &str) -> bool {
        // Both tools write this key first.
        let start = &text[..text.floor_char_boundary(200)];
        text.trim_start().starts_with('{')
            && start.contains("\"format_version\"")
            && text.contains("\"planned_values\"")
    }

    pub fn read(source: &Arc<Source>, is_wanted: fn(&str) -> bool) -> Result<Self, Problem> {
        let plan: Json = serde_json::from_str(&source.text).map_err(|error| {
            Problem::new(&source.path, format!("broken plan: {error}")).on_line(Some(error.line()))
        })?;
        let configurations = plan["configuration"]["provider_config"].as_object();
        let configurations = configurations.into_iter().flatten();

        let mut resources = Vec::new();
        for change in ResourceChange::all_in(&plan, is_wanted) {
            let Some(arguments) = change.planned() else {
                continue;
            };
            let resource = Resource {
                role: Role::Resource,
                kind: change.resource_type.into(),
                address: change.address.into(),
                arguments,
                place: HclPlace::Expression(Arc::clone(source), 0..0),
                provider: configurations
                    .clone()
                    .position(|(key, _)| key == change.provider),
                depends_on_unknown: None,
                ignored_changes: String::new(),
            };
            resources.push(PlannedResource {
                resource,
                before: change.running(),
            });
        }

        let providers = configurations.map(|(key, provider)| ProviderConfiguration {
            name: key.rsplit(':').next().unwrap_or_default().into(),
            module: provider["module_address"]
                .as_str()
                .unwrap_or_default()
                .into(),
            arguments: configured(&provider["expressions"]),
        });
        Ok(Self {
            resources,
            providers: providers.collect(),
        })
    }
}

/// A plan gives each argument of a provider as a constant, or as what it refers to.
fn configured(expression: &Json) -> Value {
    if let Some(constant) = expression.get("constant_value") {
        return Value::from_json(constant);
    }
    if let Some(reference) = expression["references"][0].as_str() {
        return Value::unknown(reference);
    }

    match expression {
        Json::Array(blocks) => blocks.iter().map(configured).collect(),
        Json::Object(block) => Value::map(
            block
                .iter()
                .map(|(key, one)| (key.as_str(), configured(one))),
        ),
        _ => HclData::Null.into(),
    }
}
