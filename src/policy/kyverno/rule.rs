//! What one rule of a ClusterPolicy does with a request that it matches.

use serde_json::{Value, json};

use super::pattern::{self, Mismatch};
use super::variables::RuleContext;
use super::{conditions, functions, merge, selection};
use crate::admission;
use crate::admission::SecurityViolation;
use crate::expressions::{Data, Fault, budget};
use crate::model::PodSpec;
use crate::policy::engine::Denial;
use crate::policy::matching::has_wildcard_for;
use crate::policy::matching::{self, Match};
use crate::policy::request::{Request, items, printed, set, text};
use crate::policy::{cel, patch};
use crate::yaml::Lookup;
use crate::yaml::{self, Origin, Source};

type Found = Result<Option<Denial>, Fault>;

/// It is `None` if the preconditions do not hold. `body` is a rule or a `foreach`.
fn enter(
    body: &Value,
    mut context: RuleContext,
    request: &Request,
) -> Result<Option<RuleContext>, Fault> {
    context.load(&body["context"], request);
    Ok(conditions::hold(&body["preconditions"], &context)?.then_some(context))
}

/// The context for each element of a `foreach` whose preconditions hold.
fn elements(
    each: &Value,
    outer: &RuleContext,
    depth: usize,
    request: &Request,
) -> Result<Vec<(Value, RuleContext)>, Fault> {
    let list = match outer.search(text(&each["list"]))? {
        Value::Array(list) => list,
        Value::Null => Vec::new(),
        one => vec![one],
    };

    let mut entered = Vec::new();
    for (index, element) in list
        .into_iter()
        .enumerate()
        .filter(|(_, element)| !element.is_null())
    {
        let context = outer.with_element(&element, index, depth)?;
        let is_a_validation = ["deny", "pattern", "anyPattern"]
            .iter()
            .any(|key| !each[key].is_null());
        match enter(each, context, request) {
            // `validateElements` skips an element whose preconditions fail with an error.
            Err(Fault::Error(_)) if is_a_validation => {}
            context => entered.extend(context?.map(|context| (element, context))),
        }
    }

    if each["order"] == "Descending" {
        entered.reverse();
    }
    Ok(entered)
}

pub(super) fn validate(rule: &Value, request: &Request) -> Found {
    let Some(context) = enter(rule, RuleContext::new(request), request)? else {
        return Ok(None);
    };
    let body = &rule["validate"];

    let denial = if rule["verifyImages"].is_array() {
        return verify_images(rule, request);
    } else if body["cel"].is_object() {
        in_cel(rule, request)?
    } else if body["podSecurity"].is_object() {
        pod_security(&body["podSecurity"], request)?
    } else {
        check(body, request.object(), &context, 0, request)?
    };

    Ok(denial.map(|denial| {
        let own = context
            .substitute(&body["message"])
            .unwrap_or(body["message"].clone());
        Denial {
            message: if denial.message.is_empty() {
                text(&own).trim().into()
            } else {
                denial.message
            },
            ..denial
        }
    }))
}

fn check(
    body: &Value,
    subject: &Value,
    context: &RuleContext,
    depth: usize,
    request: &Request,
) -> Found {
    let denial = |pointer: String| {
        Some(Denial {
            pointer: if depth == 0 { pointer } else { String::new() },
            ..Denial::default()
        })
    };

    if let Some(deny) = body.get("deny") {
        return Ok(if conditions::hold(&deny["conditions"], context)? {
            denial(String::new())
        } else {
            None
        });
    }
    if let Some(list) = body["foreach"].as_array() {
        for each in list {
            for (element, context) in elements(each, context, depth, request)? {
                let scoped = if element.is_object() && each["elementScope"] != false {
                    &element
                } else {
                    subject
                };
                if let Some(found) = check(each, scoped, &context, depth + 1, request)? {
                    return Ok(Some(found));
                }
            }
        }
        return Ok(None);
    }

    let patterns = body
        .get("pattern")
        .map(std::slice::from_ref)
        .or(body["anyPattern"].as_array().map(Vec::as_slice));
    let mut failure = None;
    for pattern in patterns.ok_or_else(|| Fault::lacks("this kind of validation"))? {
        budget::spend_on(subject)?;
        match pattern::check(&context.substitute(pattern)?, subject, "") {
            Ok(()) => return Ok(None),
            Err(Mismatch::At(pointer)) => failure = failure.or(Some(pointer)),
            Err(Mismatch::Condition | Mismatch::Global) => {}
        }
    }
    Ok(failure.and_then(denial))
}

fn in_cel(rule: &Value, request: &Request) -> Found {
    let body = &rule["validate"]["cel"];

    let mut all: Vec<Data> = cel::params(&body["paramKind"], &body["paramRef"], request)?;
    while let Some(params) = all.pop() {
        let mut scope = cel::scope(body, request, params);
        if cel::conditions_hold(&rule["celPreconditions"], &mut scope)?
            && let Some(denial) = cel::validate(&body["expressions"], &mut scope)?
        {
            return Ok(Some(denial));
        }
    }
    Ok(None)
}

fn pod_security(options: &Value, request: &Request) -> Found {
    let pod = request.on_template().unwrap_or(request);
    let Some(document) = yaml::parse_first(&Source::new(
        "pod".as_ref(),
        pod.object().to_string(),
        Origin::Rendered,
    )) else {
        return Ok(None);
    };

    let spec = PodSpec::of_pod(document.root());
    let (level, version) = (text(&options["level"]), text(&options["version"]));

    let mut first = None;
    for violation in admission::security_violations(&spec, level, version) {
        let exclusions = items(&options["exclude"]).iter();
        if !matching::any(exclusions.map(|exclusion| is_excluded(&violation, exclusion, &spec)))? {
            first = Some((violation.at, violation.demand));
            break;
        }
    }

    match first {
        Some((at, demand)) => {
            let pointer = format!(
                "/{}",
                at.field_path().replace(['.', '['], "/").replace(']', "")
            );
            Ok(Some(Denial {
                pointer,
                ..Denial::saying(format!(
                    "it violates PodSecurity \"{}\": {demand}",
                    text(&options["level"])
                ))
            }))
        }
        None => Ok(None),
    }
}

/// An exclusion with `images` is for the fields of containers, and one without is for the pod's own.
fn is_excluded(violation: &SecurityViolation, exclusion: &Value, pod: &PodSpec) -> Match {
    if exclusion["controlName"] != violation.control {
        return Ok(false);
    }
    if !exclusion["restrictedField"].is_null() {
        return Err(Fault::lacks(
            "the `restrictedField` of a `podSecurity` rule",
        ));
    }

    let mut containers = pod.containers.iter().map(|container| container.at);
    let owner =
        containers.find(|container| container.find(&|value| value == violation.at).is_some());
    match (owner, exclusion["images"].is_array()) {
        (Some(container), true) => Ok(has_wildcard_for(
            &exclusion["images"],
            container.str("image"),
        )),
        (None, false) => Ok(true),
        _ => Err(Fault::lacks(
            "this form of exclusion in a `podSecurity` rule",
        )),
    }
}

/// Whether an entry of `verifyImages` is about an image.
fn verifies(entry: &Value, image: &str) -> bool {
    let names = [image.to_owned(), format!("docker.io/{image}")];
    let is_among = |field: &str| {
        names
            .iter()
            .any(|name| has_wildcard_for(&entry[field], name))
    };

    (entry["imageReferences"].is_null() || is_among("imageReferences"))
        && !is_among("skipImageReferences")
}

fn verify_images(rule: &Value, request: &Request) -> Found {
    let spec = &request.on_template().unwrap_or(request).object()["spec"];
    let mut images = items(&spec["containers"])
        .iter()
        .chain(items(&spec["initContainers"]))
        .map(|container| text(&container["image"]));

    if images.any(|image| {
        items(&rule["verifyImages"])
            .iter()
            .any(|entry| verifies(entry, image))
    }) {
        Err(Fault::needs("the signatures in the registry"))
    } else {
        Ok(None)
    }
}

/// `mutateDigest`, which is on by default, pins each image before any policy validates it.
fn add_digests(entries: &[Value], pod: &mut Value) {
    for list in ["/spec/containers", "/spec/initContainers"] {
        for container in pod
            .pointer_mut(list)
            .and_then(Value::as_array_mut)
            .into_iter()
            .flatten()
        {
            let image = text(&container["image"]);
            let pins_it = |entry: &Value| entry["mutateDigest"] != false && verifies(entry, image);
            if !image.is_empty() && !image.contains('@') && entries.iter().any(pins_it) {
                container["image"] = format!("{image}@sha256:{}", "0".repeat(64)).into();
            }
        }
    }
}

pub(super) fn mutate(rule: &Value, request: &Request) -> Result<Value, Fault> {
    let mut object = request.object().clone();

    if let Some(context) = enter(rule, RuleContext::new(request), request)? {
        change(&rule["mutate"], &mut object, &context, 0, request)?;
        add_digests(items(&rule["verifyImages"]), &mut object);
    }
    Ok(object)
}

fn change(
    body: &Value,
    object: &mut Value,
    context: &RuleContext,
    depth: usize,
    request: &Request,
) -> Result<(), Fault> {
    if let Some(patch) = body.get("patchStrategicMerge") {
        budget::spend_on(object)?;
        merge::apply(object, &context.substitute(patch)?);
    }
    if let Some(written) = body["patchesJson6902"].as_str() {
        let operations =
            functions::parse_yaml(printed(&context.substitute_in(written)?)).unwrap_or_default();
        patch::json_patch(object, &operations, true)?;
    }

    for each in items(&body["foreach"]) {
        for (_, context) in elements(each, context, depth, request)? {
            change(each, object, &context, depth + 1, request)?;
        }
    }
    Ok(())
}

/// The object that a rule with `data` makes for a request.
pub fn generate(rule: &Value, request: &Request) -> Option<Value> {
    selection::selects(rule, request)
        .ok()
        .filter(|&is_selected| is_selected)?;
    let body = enter(rule, RuleContext::new(request), request)
        .ok()??
        .substitute(&rule["generate"])
        .ok()?;

    let mut object =
        json!({"apiVersion": "v1", "kind": body["kind"], "spec": body["data"].get("spec")?});
    set(
        &mut object,
        &["metadata"],
        json!({"name": body["name"], "namespace": body["namespace"]}),
    );
    Some(object)
}
