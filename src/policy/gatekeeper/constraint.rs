//! A constraint with its template.

use serde_json::{Value, json};

use super::mutator::Mutator;
use super::rego::Rego;
use super::selection;
use crate::expressions::{Data, Fault};
use crate::model::Meta;
use crate::policy::cel;
use crate::policy::engine::{self, Denial, Engine, Stop};
use crate::policy::reach::Reach;
use crate::policy::request::entries;
use crate::policy::request::place;
use crate::policy::request::{Request, items, set, text};
use crate::yaml::{Lookup, YamlNode};

enum Code {
    Cel(Value),
    Rego(Rego),
    Missing,
}

pub struct Constraint {
    spec: Value,
    code: Code,
    expansions: Vec<Value>,
    /// A pod that an expansion makes gets Gatekeeper's own mutations.
    mutators: Vec<Mutator>,
}

impl Constraint {
    /// `all` are the cluster's policy objects.
    pub fn new(meta: &Meta, all: &[&Meta]) -> Self {
        let spec_of = |meta: &Meta| meta.spec().map(YamlNode::to_json).unwrap_or_default();
        let template = all.iter().find(|other| {
            other.kind == "ConstraintTemplate"
                && other.spec().get("crd").get("spec").get("names").str("kind") == meta.kind
        });

        let mut spec = spec_of(meta);
        if let Some(template) = template {
            let schema = &spec_of(template)["crd"]["spec"]["validation"]["openAPIV3Schema"];
            let parameters = place(&mut spec, &["parameters"]);
            if parameters.is_null()
                && entries(&schema["properties"]).any(|(_, field)| field.get("default").is_some())
            {
                *parameters = json!({});
            }
            apply_defaults(parameters, schema);
        }

        Self {
            spec,
            code: template.map_or(Code::Missing, |template| {
                code(&spec_of(template)["targets"][0])
            }),
            expansions: all
                .iter()
                .filter(|other| other.kind == "ExpansionTemplate")
                .map(|other| spec_of(other))
                .collect(),
            mutators: all
                .iter()
                .filter(|other| other.group == "mutations.gatekeeper.sh")
                .map(|other| Mutator::new(other))
                .collect(),
        }
    }

    fn denies(&self) -> bool {
        let at_webhook = |entry: &Value| {
            items(&entry["enforcementPoints"])
                .iter()
                .any(|point| point["name"] == "validation.gatekeeper.sh" || point["name"] == "*")
        };

        match self.spec["enforcementAction"].as_str().unwrap_or("deny") {
            "scoped" => items(&self.spec["scopedEnforcementActions"])
                .iter()
                .any(|entry| entry["action"] == "deny" && at_webhook(entry)),
            action => action == "deny",
        }
    }

    fn denial(&self, request: &Request, is_generated: bool) -> Result<Option<Denial>, Fault> {
        if !selection::selects(&self.spec["match"], request, is_generated)? {
            return Ok(None);
        }

        match &self.code {
            Code::Missing => Err(Fault::needs(
                "its ConstraintTemplate, which is not in the input",
            )),
            Code::Rego(rego) => rego.violation(request, &self.spec["parameters"]),
            Code::Cel(source) => {
                let mut scope = cel::scope(source, request, Data::of(&self.spec["parameters"]));
                scope.add_variable("params", "params");
                scope.add_variable("anyObject", "object");
                if cel::conditions_hold(&source["matchConditions"], &mut scope)? {
                    cel::validate(&source["validations"], &mut scope)
                } else {
                    Ok(None)
                }
            }
        }
    }

    fn denial_of_mock(
        &self,
        expansion: &Value,
        request: &Request,
    ) -> Result<Option<Denial>, Fault> {
        let pointer = format!("/{}", text(&expansion["templateSource"]).replace('.', "/"));
        if expansion["generatedGVK"]["kind"] != "Pod" {
            return Ok(None);
        }
        let Some(mut object) = request.object().pointer(&pointer).cloned() else {
            return Ok(None);
        };
        set(
            &mut object,
            &["metadata", "name"],
            format!("{}-pod", request.name()).into(),
        );
        set(
            &mut object,
            &["metadata", "namespace"],
            request.around.namespace.into(),
        );
        (object["apiVersion"], object["kind"]) = (json!("v1"), json!("Pod"));
        object["metadata"]["ownerReferences"] = json!([{
            "apiVersion": request.object()["apiVersion"],
            "kind": request.kind(),
            "name": request.name(),
            "uid": "",
        }]);

        let mut mock = Request::new(request.around, object, None, request.controller);
        for mutator in &self.mutators {
            if let Some(object) = mutator.apply(&mock, true)? {
                mock = mock.with_object(object);
            }
        }
        self.denial(&mock, true)
    }
}

/// Fills in the defaults of a template's schema, as `ApplyDefaultParams` does.
fn apply_defaults(value: &mut Value, schema: &Value) {
    match value {
        Value::Array(all) => all
            .iter_mut()
            .for_each(|item| apply_defaults(item, &schema["items"])),
        Value::Object(fields) => {
            for (name, field) in entries(&schema["properties"]) {
                if let Some(default) = field.get("default") {
                    fields.entry(name).or_insert(default.clone());
                }
                if let Some(inner) = fields.get_mut(name) {
                    apply_defaults(inner, field);
                }
            }
        }
        _ => {}
    }
}

/// CEL wins where a template has both.
fn code(target: &Value) -> Code {
    let source_for = |engine: &str| {
        items(&target["code"])
            .iter()
            .find(|code| code["engine"] == engine)
            .map(|code| &code["source"])
    };
    if let Some(source) = source_for("K8sNativeValidation") {
        return Code::Cel(source.clone());
    }

    let source = source_for("Rego").unwrap_or(target);
    let modules = [&source["rego"]]
        .into_iter()
        .chain(items(&source["libs"]))
        .map(|module| text(module).to_owned());
    Code::Rego(Rego {
        modules: modules.collect(),
        is_v1: source["version"] == "v1",
    })
}

impl Engine for Constraint {
    fn reach(&self) -> Reach {
        selection::reach(&self.spec["match"])
    }

    fn validate(&self, request: &Request) -> Vec<Stop> {
        let mut found = Vec::new();
        if self.denies() {
            found.push(self.denial(request, false));
        }

        // An expansion's own action covers the mock alone.
        for expansion in self
            .expansions
            .iter()
            .filter(|expansion| selection::applies_to(&expansion["applyTo"], request))
        {
            if expansion["enforcementAction"]
                .as_str()
                .map_or(self.denies(), |action| action == "deny")
            {
                found.push(self.denial_of_mock(expansion, request));
            }
        }

        let failure_policy = match &self.code {
            Code::Cel(source) => &source["failurePolicy"],
            _ => &Value::Null,
        };
        found
            .into_iter()
            .filter_map(|found| engine::answer(found, failure_policy).err())
            .collect()
    }
}
