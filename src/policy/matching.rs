//! The ways in which policies say what they are about. Each gives a fault where the input cannot
//! tell.

use serde_json::Value;

use super::request::{Request, entries, items, text};
use crate::expressions::{Fault, budget};
use crate::model::Operator;

const NAME_LABEL: &str = "kubernetes.io/metadata.name";

pub(super) type Match = Result<bool, Fault>;

/// One that does not hold settles it, whatever is unknown.
pub(super) fn all(conditions: impl IntoIterator<Item = Match>) -> Match {
    let mut result = Ok(true);
    for condition in conditions {
        match condition {
            Ok(false) => return Ok(false),
            Err(fault) if !matches!(result, Err(Fault::Unknown(_))) => result = Err(fault),
            _ => {}
        }
    }
    result
}

pub(super) fn any(conditions: impl IntoIterator<Item = Match>) -> Match {
    not(all(conditions.into_iter().map(not)))
}

pub(super) fn not(condition: Match) -> Match {
    condition.map(|holds| !holds)
}

/// `*` stands for any text, and `?` for any one character.
pub(super) fn wildcard(pattern: &str, subject: &str) -> bool {
    let [pattern, subject] = [pattern, subject].map(str::as_bytes);
    let (mut at, mut seen) = (0, 0);
    let mut last_star = None;

    while seen < subject.len() {
        match (pattern.get(at), last_star) {
            (Some(b'*'), _) => {
                at += 1;
                last_star = Some((at, seen));
            }
            (Some(&byte), _) if byte == b'?' || byte == subject[seen] => {
                (at, seen) = (at + 1, seen + 1)
            }
            (_, Some((after_star, taken))) => {
                // Going back can take as long as the product of the two lengths.
                if budget::spend_on_bytes(seen - taken).is_err() {
                    return false;
                }
                (at, seen) = (after_star, taken + 1);
                last_star = Some((at, seen));
            }
            _ => return false,
        }
    }
    pattern[at..].iter().all(|&byte| byte == b'*')
}

pub(super) fn has_wildcard_for(patterns: &Value, subject: &str) -> bool {
    items(patterns)
        .iter()
        .any(|pattern| wildcard(text(pattern), subject))
}

/// Kyverno allows wildcards in `matchLabels`, which no real label has.
fn has_label(labels: &Value, key: &str, value: &Value) -> bool {
    entries(labels).any(|(own, found)| wildcard(key, own) && wildcard(text(value), text(found)))
}

pub(super) fn selects(selector: &Value, labels: &Value) -> bool {
    entries(&selector["matchLabels"]).all(|(key, value)| has_label(labels, key, value))
        && items(&selector["matchExpressions"])
            .iter()
            .all(|expression| meets(expression, labels))
}

fn meets(expression: &Value, labels: &Value) -> bool {
    let values = items(&expression["values"]).iter().map(text);
    let found = labels.get(text(&expression["key"])).map(text);
    Operator::named(text(&expression["operator"]), values.collect()).accepts(found)
}

pub(super) fn selects_namespace(selector: &Value, request: &Request) -> Match {
    if entries(selector).next().is_none() {
        return Ok(true);
    }

    let metadata = request.around.namespace_metadata();
    let labels = metadata.as_ref().map(|metadata| &metadata["labels"]);
    selects_labels_of(selector, request.around.namespace, labels)
}

/// Of a namespace that is not in the input, only the label with its name is known.
pub(super) fn selects_labels_of(selector: &Value, namespace: &str, known: Option<&Value>) -> Match {
    if entries(selector).next().is_none() {
        return Ok(true);
    }

    let name_alone;
    let labels = match known {
        Some(labels) => labels,
        None => {
            name_alone = serde_json::json!({NAME_LABEL: namespace});
            &name_alone
        }
    };

    let by_label = entries(&selector["matchLabels"])
        .map(|(key, value)| (key.as_str(), has_label(labels, key, value)));
    let by_expression = items(&selector["matchExpressions"])
        .iter()
        .map(|expression| (text(&expression["key"]), meets(expression, labels)));
    all(by_label
        .chain(by_expression)
        .map(|(key, holds)| match known {
            None if key != NAME_LABEL => Err(Fault::needs(format!(
                "the labels of the Namespace {namespace}, which is not in the input"
            ))),
            _ => Ok(holds),
        }))
}

/// Kubernetes' `matchConstraints` and `matchResources`.
pub(super) fn matches_resources(constraints: &Value, request: &Request) -> Match {
    let rules = items(&constraints["resourceRules"]);
    let is_about = |rule: &Value| is_rule_about(rule, request);
    if (!rules.is_empty() && !rules.iter().any(is_about))
        || items(&constraints["excludeResourceRules"])
            .iter()
            .any(is_about)
    {
        return Ok(false);
    }

    let mut objects = [request.object()].into_iter().chain(&request.old);
    let is_selected = objects.any(|object| {
        selects(
            &constraints["objectSelector"],
            &object["metadata"]["labels"],
        )
    });
    all([
        Ok(is_selected),
        selects_namespace(&constraints["namespaceSelector"], request),
    ])
}

fn is_rule_about(rule: &Value, request: &Request) -> bool {
    let (group, version) = request.group_and_version();
    let lists = |field: &str, wanted: &str| {
        items(&rule[field])
            .iter()
            .any(|entry| entry == wanted || entry == "*" || entry == "*/*")
    };

    lists("apiGroups", group)
        && lists("apiVersions", version)
        && lists("operations", request.operation())
        && lists("resources", &request.resource())
        && rule["scope"] != "Cluster"
        && (items(&rule["resourceNames"]).is_empty() || lists("resourceNames", request.name()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_takes_as_much_as_it_must() {
        for (pattern, subject, expected) in [
            ("*:*", "a:b:c", true),
            ("?*", "", false),
            ("a*bc", "abbc", true),
            ("*", "", true),
            ("a*b", "abc", false),
        ] {
            assert_eq!(wildcard(pattern, subject), expected, "{pattern} {subject}");
        }
    }
}
