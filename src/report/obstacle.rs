//! Says why `--fix` does not write a remedy.

use std::collections::BTreeSet;

use crate::check::{Fix, ObjectField, Obstacle};
use crate::paths;
use crate::phrase::short_list;

/// What a remedy costs, with the reason if `--fix` cannot make it.
pub(super) fn cost(fix: &Fix) -> String {
    match (fix.cost.as_str(), obstacle(fix)) {
        (cost, None) => cost.into(),
        ("", Some(reason)) => reason,
        (cost, Some(reason)) => format!("{cost}; {reason}"),
    }
}

pub fn obstacle(fix: &Fix) -> Option<String> {
    Some(match fix.obstacle.as_ref()? {
        Obstacle::OutsideCheckedPaths(file) => format!(
            "--fix leaves {} alone, since the file is outside the checked paths",
            paths::text(file)
        ),
        Obstacle::InCache => "--fix never edits a fetched copy, so change it at its source".into(),
        Obstacle::Encrypted(file) => format!(
            "SOPS protects {}, so make the change with `sops edit`",
            paths::text(file)
        ),
        Obstacle::Unwritable { file, cause } => {
            format!("--fix cannot write {}: {cause}", paths::text(file))
        }
        Obstacle::UnseenUser(user) => format!(
            "the line to change may be shared with {}, which this run did not play in full",
            paths::text(user)
        ),
        Obstacle::RepositoryTooLarge => {
            "the repository has too many files to tell what else uses the line to change".into()
        }
        Obstacle::Shared(fields) => {
            let users: BTreeSet<_> = fields.iter().map(|field| user(field, fix)).collect();
            let users: Vec<_> = users.iter().map(String::as_str).collect();
            format!("the line to change is shared with {}", short_list(&users))
        }
        Obstacle::Breaks => "with the edit, the manifests would no longer render".into(),
        Obstacle::DoesNotHelp => "the edit was tried on the files, and did not help".into(),
    })
}

/// Names another user of a line by what sets it apart from the object that is to be cured.
fn user(field: &ObjectField, fix: &Fix) -> String {
    let ObjectField {
        target,
        kind,
        namespace,
        name,
        pointer,
    } = field;
    if fix.fields.iter().all(|own| own.target != *target) {
        return target.clone();
    }

    let path = pointer.trim_start_matches('/').replace('/', ".");
    let path = path.replace("~1", "/").replace("~0", "~");
    if fix.fields.iter().any(|own| own.namespace == *namespace) {
        format!("{path} of {kind} {name}")
    } else {
        format!("{kind} {namespace}/{name}")
    }
}
