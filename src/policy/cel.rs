//! The parts that every policy in CEL has: variables, match conditions, validations and mutations.

use serde_json::Value;

use super::engine::Denial;
use super::matching::{self, Match};
use super::patch;
use super::request::{Request, items, text};
use crate::expressions::{CelScope, Data, Dialect, Fault, budget};

/// `body` is the mapping that has the `variables`.
pub(super) fn scope<'s>(body: &'s Value, request: &Request, params: Data) -> CelScope<'s> {
    let mut scope = CelScope::new(
        Dialect::Policy,
        request
            .cel_names()
            .chain([("params", params)])
            .map(|(name, data)| (name as &'s str, data)),
    );
    for variable in items(&body["variables"]) {
        scope.add_variable(text(&variable["name"]), text(&variable["expression"]));
    }
    scope
}

pub(super) fn conditions_hold(conditions: &Value, scope: &mut CelScope) -> Match {
    matching::all(
        items(conditions)
            .iter()
            .map(|condition| scope.holds(text(&condition["expression"]))),
    )
}

/// One that is false refuses, even if another fails.
pub(super) fn validate(validations: &Value, scope: &mut CelScope) -> Result<Option<Denial>, Fault> {
    let mut failed = None;
    let holds = matching::all(items(validations).iter().map(|validation| {
        failed = Some(validation);
        scope.holds(text(&validation["expression"]))
    }))?;
    let (false, Some(validation)) = (holds, failed) else {
        return Ok(None);
    };

    let message = match (
        validation["messageExpression"]
            .as_str()
            .map(|expression| scope.evaluate(expression)),
        validation["message"].as_str(),
    ) {
        (Some(Ok(Data::Text(message))), _) => message.to_string(),
        (_, Some(message)) => message.into(),
        _ => format!(
            "failed expression: {}",
            text(&validation["expression"]).trim()
        ),
    };
    Ok(Some(Denial::saying(message)))
}

/// Each mutation sees what the one before it did.
pub(super) fn mutate(body: &Value, request: &Request, params: &Data) -> Result<Value, Fault> {
    let mut current = request.with_object(request.object().clone());

    for mutation in items(&body["mutations"]) {
        budget::spend_on(current.object())?;
        let mut object = current.object().clone();
        let mut scope = scope(body, &current, params.clone());

        if let Some(expression) = mutation["jsonPatch"]["expression"].as_str() {
            patch::json_patch(&mut object, &scope.evaluate(expression)?.to_json()?, false)?;
        } else {
            patch::apply_configuration(
                "",
                &mut object,
                &scope
                    .evaluate(text(&mutation["applyConfiguration"]["expression"]))?
                    .to_json()?,
            )?;
        }
        current = request.with_object(object);
    }
    Ok(current.object().clone())
}

/// The objects that a `paramRef` selects. A policy with none is run once, with null.
pub(super) fn params(
    kind: &Value,
    reference: &Value,
    request: &Request,
) -> Result<Vec<Data>, Fault> {
    if kind.is_null() || reference.is_null() {
        return Ok(vec![Data::Null]);
    }

    let kind = text(&kind["kind"]);
    let namespace = reference["namespace"]
        .as_str()
        .unwrap_or(request.around.namespace);
    let candidates = request
        .around
        .objects(kind, namespace)
        .into_iter()
        .map(|object| object.meta.yaml.to_json());
    let found: Vec<_> = candidates
        .filter(|object| match reference["name"].as_str() {
            Some(name) => object["metadata"]["name"] == name,
            None => matching::selects(&reference["selector"], &object["metadata"]["labels"]),
        })
        .map(|object| Data::of(&object))
        .collect();

    // Manifests that define a namespace are taken to define the ConfigMaps in it too.
    let is_all_known = kind == "ConfigMap"
        && request
            .around
            .cluster
            .cluster_scoped
            .find("Namespace", namespace)
            .is_some_and(|object| object.meta.is_linted && !object.meta.is_live);
    if found.is_empty() && !is_all_known {
        return Err(Fault::needs(format!(
            "its params, a {kind} that is not in the input"
        )));
    }
    Ok(found)
}
