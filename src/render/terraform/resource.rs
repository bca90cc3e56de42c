//! The arguments of one resource of a plan, before and after the apply.

use serde_json::{Value as Json, json};

use super::values::{self, Configured, UNKNOWN};
use crate::terraform::{self, HclData, Value};
use crate::yaml::{self, Origin, Source};

pub(super) struct ResourceChange<'p> {
    pub address: &'p str,
    pub resource_type: &'p str,
    /// The key of its provider's configuration.
    pub provider: &'p str,
    change: &'p Json,
    /// The values after the apply, with a placeholder for each that is not known yet.
    after: Json,
}

impl<'p> ResourceChange<'p> {
    pub fn all_in(plan: &'p Json, is_wanted: fn(&str) -> bool) -> impl Iterator<Item = Self> {
        plan["resource_changes"]
            .as_array()
            .into_iter()
            .flatten()
            .filter(move |resource| {
                resource["mode"] == "managed" && resource["type"].as_str().is_some_and(is_wanted)
            })
            .map(|resource| Self::new(resource, plan))
    }

    fn new(resource: &'p Json, plan: &'p Json) -> Self {
        let resource_type = resource["type"].as_str().unwrap_or_default();
        let change = &resource["change"];
        let declaration = declaration(resource, plan);

        let mut after = change["after"].clone();
        let configured = Configured {
            expressions: declaration.map(|declared| &declared["expressions"]),
            is_free_form: resource_type.ends_with("_manifest"),
        };
        values::mark_unknown(&mut after, &change["after_unknown"], configured, "");

        // The provider never sends a StatefulSet's claim templates in an update.
        const CLAIMS: &str = "/spec/0/volume_claim_template";
        if change["actions"] == json!(["update"])
            && let (Some(claims), Some(running)) =
                (after.pointer_mut(CLAIMS), change["before"].pointer(CLAIMS))
        {
            *claims = running.clone();
        }

        let provider = declaration.and_then(|declared| declared["provider_config_key"].as_str());
        Self {
            address: resource["address"].as_str().unwrap_or_default(),
            resource_type,
            provider: provider.unwrap_or_default(),
            change,
            after,
        }
    }

    /// What is deleted before it is made again has no running revision.
    pub fn running(&self) -> Option<Value> {
        let actions = self.change["actions"].as_array();
        if actions.is_some_and(|actions| actions.contains(&json!("delete"))) {
            return None;
        }
        self.arguments(
            self.change["before"].clone(),
            &self.change["before_sensitive"],
            None,
        )
    }

    /// Gives `None` for a resource that is deleted.
    pub fn planned(&self) -> Option<Value> {
        let earlier = Some(&self.change["before"]).filter(|before| !before.is_null());
        self.arguments(self.after.clone(), &self.change["after_sensitive"], earlier)
    }

    /// This hides whatever is sensitive too.
    fn arguments(
        &self,
        mut attributes: Json,
        sensitive: &Json,
        earlier: Option<&Json>,
    ) -> Option<Value> {
        if !attributes.is_object() {
            return None;
        }
        if self.resource_type == "kubectl_manifest" {
            return Some(of_kubectl_manifest(&attributes, earlier));
        }

        values::hide(&mut attributes, sensitive, earlier);
        Some(with_unknowns(&attributes))
    }
}

fn with_unknowns(json: &Json) -> Value {
    match json {
        Json::String(text) if values::is_stand_in(text) => {
            HclData::Partial(text.as_str().into(), None).into()
        }
        Json::Array(items) => items.iter().map(with_unknowns).collect(),
        Json::Object(fields) => Value::map(
            fields
                .iter()
                .map(|(key, field)| (key.as_str(), with_unknowns(field))),
        ),
        _ => Value::from_json(json),
    }
}

/// What the configuration says of a resource, which may be inside nested modules.
fn declaration<'p>(resource: &Json, plan: &'p Json) -> Option<&'p Json> {
    let mut module = &plan["configuration"]["root_module"];

    // An address looks like `module.a["key"].module.b`.
    let address = resource["module_address"].as_str().unwrap_or_default();
    for call in address.split("module.").skip(1) {
        let name = call.split(['.', '[']).next()?;
        module = &module["module_calls"][name]["module"];
    }

    module["resources"].as_array()?.iter().find(|declared| {
        declared["type"] == resource["type"] && declared["name"] == resource["name"]
    })
}

/// That provider marks the whole body as sensitive, so only the fields that can hold a secret are
/// hidden.
fn of_kubectl_manifest(attributes: &Json, earlier: Option<&Json>) -> Value {
    let mut body = Value::unknown("yaml_body");
    if let Some(mut object) = yaml_body(attributes) {
        let secrets = values::secret_fields(&object);
        values::hide(&mut object, &secrets, earlier.and_then(yaml_body).as_ref());
        body = terraform::encoded(&with_unknowns(&object));
    }

    let settings = ["override_namespace", "wait_for_rollout", "timeouts"];
    let settings = settings.map(|key| (key, with_unknowns(&attributes[key])));
    Value::map(settings.into_iter().chain([("yaml_body", body)]))
}

fn yaml_body(attributes: &Json) -> Option<Json> {
    let text = ["yaml_body_parsed", "yaml_body"]
        .iter()
        .filter_map(|key| attributes[key].as_str())
        .find(|text| *text != UNKNOWN)?;

    let document = yaml::parse_first(&Source::new("".as_ref(), text.to_owned(), Origin::Rendered))?;
    Some(document.root().to_json())
}
