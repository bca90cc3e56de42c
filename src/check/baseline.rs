//! The findings that a team has accepted for now. They are known by object and rule, so moving them
//! changes nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::reported::{FindingId, Reported};
use super::subject::Subject;
use crate::config::{ConfigError, Severity, from_yaml};
use crate::yaml::{Lookup, Source};

/// Version 1 is the same without `run`.
const VERSION: u32 = 2;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    version: u32,
    /// Every target at the time, if there were several. It tells a renamed one from one that was
    /// clean.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    targets: BTreeSet<String>,
    findings: Vec<StoredFinding>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredFinding {
    rule: String,
    severity: Severity,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    object: Option<Subject>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    detail: String,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    targets: BTreeSet<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    run: Option<RunScope>,
}

/// What a run was given beyond the settings. It decides which later runs may drop the entries that
/// this one wrote, and has no part in what those entries hide.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct RunScope {
    /// They start from the baseline's folder.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub paths: BTreeSet<String>,
    /// The flags that make the objects or the cluster other ones, such as `--values prod.yaml`. A
    /// later run must have just these.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub variant: BTreeSet<String>,
    /// The flags that add to what is known, such as `--cluster quotas`. A later run may have more.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub facts: BTreeSet<String>,
}

#[derive(Default)]
pub struct Baseline {
    pub(super) targets: BTreeSet<String>,
    entries: BTreeMap<FindingId, Vec<Entry>>,
}

/// One accepted finding in one target.
#[derive(Clone)]
pub(super) struct Entry {
    pub id: FindingId,
    pub severity: Severity,
    /// With none, the finding is accepted in every target.
    pub target: Option<String>,
    /// The run that found it. It is not known for an entry from version 1.
    pub run: Option<RunScope>,
}

impl Baseline {
    pub fn read(source: &Arc<Source>) -> Result<Self, ConfigError> {
        let (stored, document) = from_yaml::<Stored>(source)?;
        if !(1..=VERSION).contains(&stored.version) {
            let message = format!(
                "baseline version {} is not known to this release of rolllint, which reads \
                 versions 1 and {VERSION}",
                stored.version
            );
            return Err(ConfigError::at(document.root().get("version"), message));
        }

        let mut baseline = Self {
            targets: stored.targets,
            entries: BTreeMap::new(),
        };
        for finding in stored.findings {
            let entry = Entry {
                id: FindingId {
                    rule: finding.rule,
                    object: finding.object,
                    detail: finding.detail,
                },
                severity: finding.severity,
                target: None,
                run: finding.run,
            };

            if finding.targets.is_empty() {
                baseline.add(entry.clone());
            }
            for target in finding.targets {
                baseline.add(Entry {
                    target: Some(target),
                    ..entry.clone()
                });
            }
        }
        Ok(baseline)
    }

    pub fn text(&self) -> Result<String, serde_yaml::Error> {
        // An entry for every target is written apart from those for some.
        let mut grouped: BTreeMap<_, BTreeSet<String>> = BTreeMap::new();
        for entry in self.entries() {
            grouped
                .entry((
                    &entry.id,
                    entry.severity,
                    &entry.run,
                    entry.target.is_some(),
                ))
                .or_default()
                .extend(entry.target.clone());
        }

        let mut stored = Stored {
            version: VERSION,
            targets: self.targets.clone(),
            findings: Vec::new(),
        };
        for ((id, severity, run, _), targets) in grouped {
            stored.findings.push(StoredFinding {
                rule: id.rule.clone(),
                severity,
                object: id.object.clone(),
                detail: id.detail.clone(),
                targets,
                run: run.clone(),
            });
        }

        Ok(format!(
            "# Findings that rolllint does not fail on. `rolllint check --update-baseline` writes \
             this file.\n{}",
            serde_yaml::to_string(&stored)?
        ))
    }

    pub(super) fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.entries.values().flatten()
    }

    pub(super) fn add(&mut self, entry: Entry) {
        self.entries
            .entry(entry.id.clone())
            .or_default()
            .push(entry);
    }

    pub(super) fn accepts(&self, finding: &Reported, current_targets: &[&str]) -> bool {
        let target = &finding.occurrences[0].target;
        self.accepting(&finding.id, finding.severity, target, current_targets)
            .next()
            .is_some()
    }

    /// The entries that hide a finding. One that has got worse, or has spread to a target that was
    /// clean, is new.
    pub(super) fn accepting(
        &self,
        id: &FindingId,
        severity: Severity,
        target: &str,
        current_targets: &[&str],
    ) -> impl Iterator<Item = &Entry> {
        // An entry may hold a secret that this release would not write.
        [
            self.entries.get(id),
            self.entries.get(&id.without_secrets()),
        ]
        .into_iter()
        .flatten()
        .flatten()
        .filter(move |entry| {
            entry.severity >= severity
                && self.is_for(entry.target.as_deref(), target, current_targets)
        })
    }

    fn is_for(&self, accepted_in: Option<&str>, target: &str, current_targets: &[&str]) -> bool {
        let Some(accepted_in) = accepted_in else {
            return true;
        };

        // A target that is new may be one that has gone, under another name. It may also be one
        // release of a chart that was known only as a whole, as `web (prod)` is of `web`.
        let may_be_renamed = !current_targets.contains(&accepted_in);
        let is_a_variant = target
            .strip_prefix(accepted_in)
            .is_some_and(|rest| rest.starts_with(" ("));
        accepted_in == target
            || (!self.targets.contains(target) && (may_be_renamed || is_a_variant))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_follows_a_renamed_target_and_does_not_spread() {
        let baseline = Baseline {
            targets: ["dev", "prod"].map(String::from).into(),
            ..Baseline::default()
        };

        for (target, current, expected) in [
            ("dev", ["dev", "prod"], true),
            ("prod", ["dev", "prod"], false),
            ("test", ["test", "prod"], true),
            ("prod", ["test", "prod"], false),
            ("test", ["dev", "test"], false),
        ] {
            assert_eq!(
                baseline.is_for(Some("dev"), target, &current),
                expected,
                "{target} in {current:?}"
            );
        }
    }
}
