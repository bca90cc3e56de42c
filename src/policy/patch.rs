//! The ways in which policies change an object.

use serde_json::Value;

use super::request::{entries, place};
use crate::expressions::{Fault, budget};
use crate::limits;

/// The field by which the items of a list are told apart. Any other list is replaced whole.
pub(super) fn merge_key(list: &str) -> Option<&'static str> {
    match list {
        "containers"
        | "initContainers"
        | "ephemeralContainers"
        | "volumes"
        | "env"
        | "imagePullSecrets"
        | "schedulingGates"
        | "resourceClaims" => Some("name"),
        "volumeMounts" => Some("mountPath"),
        "ports" => Some("containerPort"),
        "hostAliases" => Some("ip"),
        "topologySpreadConstraints" => Some("topologyKey"),
        _ => None,
    }
}

/// Merges as server-side apply does. `name` is that of the field which both are values of.
pub(super) fn apply_configuration(
    name: &str,
    object: &mut Value,
    patch: &Value,
) -> Result<(), Fault> {
    match (object, patch) {
        (_, Value::Object(_)) if name == "nodeSelector" => Err(atomic(name)),
        (object, Value::Object(_)) => entries(patch)
            .try_for_each(|(key, value)| apply_configuration(key, place(object, &[key]), value)),
        (object, Value::Array(added)) => {
            let key = merge_key(name).ok_or_else(|| atomic(name))?;
            let mut own = object.as_array().cloned().unwrap_or_default();

            for item in added {
                budget::spend(own.len())?;
                let position = own
                    .iter()
                    .position(|other| other[key] == item[key])
                    .unwrap_or_else(|| {
                        own.push(Value::Null);
                        own.len() - 1
                    });
                apply_configuration("", &mut own[position], item)?;
            }
            *object = own.into();
            Ok(())
        }
        (object, scalar) => {
            *object = scalar.clone();
            Ok(())
        }
    }
}

fn atomic(name: &str) -> Fault {
    match name {
        "nodeSelector" | "tolerations" | "args" | "command" => Fault::Error(format!(
            "an ApplyConfiguration may not change the atomic field {name}"
        )),
        _ => Fault::needs(format!("the way in which the list {name} is merged")),
    }
}

/// Kyverno makes the parents that an `add` lacks, and forgives the removal of what is not there.
pub(super) fn json_patch(
    object: &mut Value,
    operations: &Value,
    is_lenient: bool,
) -> Result<(), Fault> {
    let patch: json_patch::Patch = serde_json::from_value(operations.clone())
        .map_err(|_| Fault::needs("a JSON patch that rolllint cannot read"))?;
    let mut patched = object.clone();

    for mut operation in patch.0 {
        // One `copy` can double the object, and one `add` makes a level for each part of its path.
        budget::spend_on(&patched)?;
        if operation.path().count() > limits::NESTING {
            return Err(budget::exhaust().into());
        }

        if is_lenient
            && let json_patch::PatchOperation::Add(add) = &mut operation
            && let Ok(path) = make_parents(&mut patched, add.path.as_str()).parse()
        {
            add.path = path;
        }
        match (
            json_patch::patch(&mut patched, std::slice::from_ref(&operation)),
            operation,
        ) {
            (Ok(()), _) => {}
            (Err(_), json_patch::PatchOperation::Remove(_)) if is_lenient => {}
            // A failed test leaves the object as it was.
            (Err(_), json_patch::PatchOperation::Test(_)) => return Ok(()),
            (Err(error), _) => {
                return Err(Fault::Error(format!(
                    "its JSON patch does not apply: {error}"
                )));
            }
        }
    }

    budget::spend_on(&patched)?;
    *object = patched;
    Ok(())
}

/// Gives the same place as a standard pointer. In Kyverno's, -1 stands for the end of a list.
fn make_parents(mut parent: &mut Value, pointer: &str) -> String {
    let mut resolved = String::new();
    let mut steps = pointer.split('/').skip(1).peekable();
    while let Some(step) = steps.next() {
        let Some(&next) = steps.peek() else {
            return format!(
                "{resolved}/{}",
                if step == "-1" && parent.is_array() {
                    "-"
                } else {
                    step
                }
            );
        };
        let empty = if next == "-" || next.parse::<i64>().is_ok() {
            Value::Array(Vec::new())
        } else {
            serde_json::json!({})
        };

        parent = match parent {
            Value::Object(fields) => {
                resolved += &format!("/{step}");
                fields
                    .entry(step.replace("~1", "/").replace("~0", "~"))
                    .or_insert(empty)
            }
            Value::Array(items) => {
                let index = if step == "-1" {
                    items.len().saturating_sub(1)
                } else {
                    step.parse().unwrap_or(usize::MAX)
                };
                if index == items.len() {
                    items.push(empty);
                }
                resolved += &format!("/{index}");
                let Some(item) = items.get_mut(index) else {
                    break;
                };
                item
            }
            _ => break,
        };
    }
    pointer.to_owned()
}
