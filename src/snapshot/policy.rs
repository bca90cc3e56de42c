//! What a snapshot keeps of an admission policy: the code that rolllint evaluates, without the data
//! that the policy hands out.

use serde_json::{Value, json};

use super::json::pick;
use crate::guesses::names_a_credential;
use crate::policy::{INCOMPLETE, mentions_omitted_fields};
use crate::secrets::{self, Notation, OMITTED, STARS};
use crate::yaml::{self, Origin, Source};

const OF_RULE: &[&str] = &[
    "name",
    "match",
    "exclude",
    "context",
    "preconditions",
    "celPreconditions",
    "validate",
    "mutate",
    "generate",
    "verifyImages",
];

/// rolllint neither makes these calls nor checks signatures, so it is enough that they are there.
const NEVER_READ: &[&str] = &[
    "apiCall",
    "attestations",
    "attestors",
    "globalReference",
    "imageRegistry",
    "imageRegistryCredentials",
    "manifests",
];

/// The fields to keep beside an object's metadata. It is `None` for an object of no policy engine.
pub(super) fn body(object: &Value) -> Option<Value> {
    let group = object["apiVersion"].as_str()?.split('/').next()?;
    let kind = object["kind"].as_str()?;
    let is_of_an_engine = group.ends_with("kyverno.io")
        || group.ends_with("gatekeeper.sh")
        || kind.contains("AdmissionPolicy");
    if !is_of_an_engine || !object["spec"].is_object() {
        return None;
    }
    if !is_evaluated(group, kind) {
        return Some(json!({"spec": {}}));
    }

    let mut spec = object["spec"].clone();
    if let Some(rules) = spec.get_mut("rules").and_then(Value::as_array_mut) {
        rules.iter_mut().for_each(|rule| *rule = kyverno_rule(rule));
    }

    let mut scrubber = Scrubber::default();
    if group == "mutations.gatekeeper.sh" {
        scrubber.gatekeeper_mutator(&mut spec);
    } else {
        scrubber.field("spec", &mut spec, Role::Code);
    }

    let mut body = json!({"spec": spec});
    if scrubber.has_changed_code {
        body[INCOMPLETE] = true.into();
    }
    Some(body)
}

fn is_evaluated(group: &str, kind: &str) -> bool {
    match group {
        "admissionregistration.k8s.io" => true,
        "kyverno.io" => matches!(kind, "ClusterPolicy" | "Policy" | "PolicyException"),
        "policies.kyverno.io" => !kind.ends_with("GeneratingPolicy"),
        _ => matches!(
            group.strip_suffix(".gatekeeper.sh"),
            Some("constraints" | "templates" | "mutations" | "expansion")
        ),
    }
}

/// A rule that makes or changes other objects keeps only what decides whether Kyverno copies the
/// policy's rules to controllers. Quotas and limit ranges are the exception, since they are played.
fn kyverno_rule(rule: &Value) -> Value {
    let mut kept = pick(rule, &["name", "match", "exclude"]);
    let (generate, mutate) = (&rule["generate"], &rule["mutate"]);

    let makes_limits = generate["kind"] == "ResourceQuota" || generate["kind"] == "LimitRange";
    if generate.is_object() && !makes_limits {
        kept["generate"] = pick(generate, &["apiVersion", "kind"]);
    } else if !mutate["targets"].is_null() {
        kept["mutate"] = json!({"targets": []});

        let mut mutations = mutate["foreach"]
            .as_array()
            .into_iter()
            .flatten()
            .chain([mutate]);
        if mutations.any(|mutation| mutation["patchesJson6902"].is_string()) {
            kept["mutate"]["patchesJson6902"] = "[]".into();
        }
    } else {
        kept = pick(rule, OF_RULE);
    }
    kept
}

/// What a part of a policy is to its engine.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// It decides the answer.
    Code,
    /// It is a secret that decides the answer.
    Credential,
    /// It is written into the object.
    Patch,
    /// It is written into a variable's value, a header or a command line, which no snapshot has.
    Data,
}

#[derive(Default)]
struct Scrubber {
    /// Whether something was omitted without which the policy may give another answer.
    has_changed_code: bool,
}

impl Scrubber {
    fn gatekeeper_mutator(&mut self, spec: &mut Value) {
        // `spec.containers[name: *].env[name: A].value` sets the field `value`.
        let location = spec["location"].as_str().unwrap_or_default().to_owned();
        let path = match location.rsplit_once('[') {
            Some((list, _)) if location.ends_with(']') => list,
            _ => &location,
        };
        let field = path.rsplit('.').next().unwrap_or_default();

        for pointer in ["/parameters/assign/value", "/parameters/values/fromList"] {
            if let Some(value) = spec.pointer_mut(pointer) {
                let is_variable = mentions_omitted_fields(&location);
                self.field(field, value, role_of(field, is_variable, Role::Patch));
            }
        }
    }

    fn field(&mut self, name: &str, value: &mut Value, role: Role) {
        match value {
            Value::Array(items) => items
                .iter_mut()
                .for_each(|item| self.field(name, item, role)),
            Value::Object(_) if role == Role::Code && NEVER_READ.contains(&name) => {
                *value = json!({})
            }
            Value::Object(entries) => {
                let own_name = entries.get("name").or(entries.get("(name)"));
                let is_named = own_name.is_some();
                let holds_a_secret = own_name
                    .and_then(Value::as_str)
                    .is_some_and(names_a_credential);

                for (key, member) in entries {
                    // Kyverno's `+(value)` is set where it is absent.
                    let key = key.trim_start_matches("+(").trim_end_matches(')');
                    let inner = match role {
                        Role::Credential if name == "variable" && key != "jmesPath" => role,
                        Role::Code if holds_a_secret && matches!(key, "value" | "variable") => {
                            Role::Credential
                        }
                        Role::Credential => role_of(key, is_named, Role::Code),
                        _ => role_of(key, is_named, role),
                    };
                    self.field(key, member, inner);
                }
            }
            Value::String(text) => self.text(name, text, role),
            Value::Number(_) if role == Role::Data => *value = OMITTED.into(),
            Value::Number(_) if role == Role::Credential => {
                *value = OMITTED.into();
                self.has_changed_code = true;
            }
            _ => {}
        }
    }

    fn text(&mut self, name: &str, text: &mut String, role: Role) {
        if role == Role::Code && matches!(name, "message" | "description") {
            *text = secrets::without_secrets(text, Notation::Code, STARS).into_owned();
            return;
        }
        if name == "patchesJson6902" && self.json_patch(text) {
            return;
        }

        let is_secret = match role {
            Role::Data | Role::Credential => !secrets::is_no_value(text),
            Role::Code | Role::Patch => {
                let is_patch = name == "patchesJson6902"
                    || (name == "expression" && text.contains("Object{"))
                    || (name == "expression" && text.contains("JSONPatch{"));
                (is_patch && mentions_omitted_fields(text))
                    || secrets::has_secret(text, Notation::Code)
            }
        };
        if is_secret {
            *text = OMITTED.into();
            self.has_changed_code |= role != Role::Data;
        }
    }

    /// Says whether the text could be read as a list of operations. One with variables is YAML only
    /// once they are filled in.
    fn json_patch(&mut self, text: &mut String) -> bool {
        let source = Source::new("".as_ref(), text.clone(), Origin::Rendered);
        let operations = yaml::parse_first(&source).map(|document| document.root().to_json());
        let (Some(Value::Array(mut operations)), false) = (operations, text.contains("{{")) else {
            return false;
        };

        for operation in &mut operations {
            let path = operation["path"].as_str().unwrap_or_default().to_owned();
            let mut steps = path.rsplit('/');
            let field = steps.find(|step| step.contains(char::is_alphabetic));
            let field = field.unwrap_or_default();

            let outer = if operation["op"] == "test" {
                Role::Code
            } else {
                Role::Patch
            };
            if let Some(value) = operation.get_mut("value") {
                self.field(
                    field,
                    value,
                    role_of(field, mentions_omitted_fields(&path), outer),
                );
            }
        }
        *text = Value::from(operations).to_string();
        true
    }
}

/// `is_named` says whether the field is in a variable or a header, which have a `name`.
fn role_of(field: &str, is_named: bool, outer: Role) -> Role {
    match (outer, field) {
        (Role::Code, "patchStrategicMerge") => Role::Patch,
        (Role::Patch, "args" | "command") => Role::Data,
        (Role::Patch, "value") if is_named => Role::Data,
        (Role::Code | Role::Patch, _) if names_a_credential(field) => Role::Credential,
        _ => outer,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kept(api_version: &str, kind: &str, spec: &str) -> Value {
        let spec: Value = serde_yaml::from_str(spec).unwrap();
        let body = body(&json!({"apiVersion": api_version, "kind": kind, "spec": spec})).unwrap();

        assert!(!body.to_string().contains("hunter2"), "{body}");
        body
    }

    fn kept_rule(rule: &str) -> Value {
        kept(
            "kyverno.io/v1",
            "ClusterPolicy",
            &format!("rules: [{rule}]"),
        )
    }

    #[test]
    fn data_goes_and_leaves_the_policy_whole() {
        for rule in [
            "{generate: {kind: ConfigMap, data: {data: {a: hunter2}}}}",
            "{mutate: {targets: [{kind: Secret}], patchStrategicMerge: {data: {a: hunter2}}}}",
            "{mutate: {patchStrategicMerge: {env: [{name: A, +(value): hunter2}], args: [hunter2]}}}",
            "{mutate: {patchesJson6902: '[{op: add, path: /spec/containers/0/args/-, value: hunter2}]'}}",
            "{context: [{name: a, apiCall: {service: {headers: [{key: A, value: hunter2}]}}}]}",
            "{validate: {message: 'see https://a:hunter2@b', pattern: {name: '*TOKEN', value: '?*'}}}",
        ] {
            assert!(kept_rule(rule)[INCOMPLETE].is_null(), "{rule}");
        }

        for spec in [
            "{location: 'spec.containers[name: *].env[name: A].value', parameters: {assign: {value: hunter2}}}",
            "{location: 'spec.containers[name: *].env[name: A]', parameters: {assign: {value: {name: A, value: hunter2}}}}",
            "{location: 'spec.containers[name: *].args', parameters: {values: {fromList: [hunter2]}}}",
        ] {
            assert!(kept("mutations.gatekeeper.sh/v1", "Assign", spec)[INCOMPLETE].is_null());
        }
        kept("kyverno.io/v2", "UpdateRequest", "{context: hunter2}");
    }

    #[test]
    fn a_secret_in_code_goes_and_leaves_the_policy_incomplete() {
        for rule in [
            "{context: [{name: apiToken, variable: {value: hunter2}}]}",
            "{validate: {pattern: {env: [{name: TOKEN, value: hunter2}]}}}",
            "{validate: {cel: {expressions: [{expression: 'object.token == \"hunter2\"'}]}}}",
            "{mutate: {patchStrategicMerge: {annotations: {api-key: hunter2}}}}",
        ] {
            assert_eq!(kept_rule(rule)[INCOMPLETE], true, "{rule}");
        }
    }
}
