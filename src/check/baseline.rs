//! The findings that a team has accepted for now. They are known by object and rule, so moving them
//! changes nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::reported::{FindingId, Reported, Subject};
use super::result::CheckResult;
use crate::config::{ConfigError, Severity, from_yaml};
use crate::yaml::{Lookup, Source};

const VERSION: u32 = 1;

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
}

pub struct Baseline {
    targets: BTreeSet<String>,
    accepted: BTreeMap<FindingId, Vec<Accepted>>,
}

struct Accepted {
    severity: Severity,
    /// If it is empty, the finding is accepted in every target.
    targets: BTreeSet<String>,
}

impl Baseline {
    pub fn read(source: &Arc<Source>) -> Result<Self, ConfigError> {
        let (stored, document) = from_yaml::<Stored>(source)?;
        if stored.version != VERSION {
            let message = format!(
                "baseline version {} is not known to this release of rolllint, which reads \
                 version {VERSION}",
                stored.version
            );
            return Err(ConfigError::at(document.root().get("version"), message));
        }

        let mut accepted: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for StoredFinding {
            rule,
            severity,
            object,
            detail,
            targets,
        } in stored.findings
        {
            accepted
                .entry(FindingId {
                    rule,
                    object,
                    detail,
                })
                .or_default()
                .push(Accepted { severity, targets });
        }
        Ok(Self {
            targets: stored.targets,
            accepted,
        })
    }

    /// The text of a baseline that accepts every finding of a run.
    pub fn text(result: &CheckResult) -> Result<String, serde_yaml::Error> {
        // With one target, its name would only tie the baseline to how the path was spelt.
        let names_targets = result.targets.len() > 1;

        let mut grouped: BTreeMap<_, BTreeSet<String>> = BTreeMap::new();
        for finding in &result.findings {
            for (target, id) in finding.ids() {
                let targets = grouped
                    .entry((id.without_secrets(), finding.severity))
                    .or_default();
                if names_targets && !target.is_empty() {
                    targets.insert(target.into());
                }
            }
        }

        let mut stored = Stored {
            version: VERSION,
            targets: BTreeSet::new(),
            findings: Vec::new(),
        };
        if names_targets {
            stored.targets.extend(result.targets.iter().cloned());
        }
        for (
            (
                FindingId {
                    rule,
                    object,
                    detail,
                },
                severity,
            ),
            targets,
        ) in grouped
        {
            stored.findings.push(StoredFinding {
                rule,
                severity,
                object,
                detail,
                targets,
            });
        }

        Ok(format!(
            "# Findings that rolllint does not fail on. `rolllint check --update-baseline` writes \
             this file.\n{}",
            serde_yaml::to_string(&stored)?
        ))
    }

    /// A finding that has got worse, or has spread to a target that was clean, is new.
    pub(super) fn accepts(&self, finding: &Reported, current_targets: &[&str]) -> bool {
        let target = &finding.occurrences[0].target;

        // An entry may hold a secret that this release would not write.
        [&finding.id, &finding.id.without_secrets()]
            .into_iter()
            .filter_map(|id| self.accepted.get(id))
            .flatten()
            .any(|accepted| {
                accepted.severity >= finding.severity
                    && self.is_for(accepted, target, current_targets)
            })
    }

    fn is_for(&self, accepted: &Accepted, target: &str, current_targets: &[&str]) -> bool {
        // A target that is new may be one that has gone, under another name.
        let may_be_renamed = !self.targets.contains(target)
            && accepted
                .targets
                .iter()
                .any(|old| !current_targets.contains(&old.as_str()));

        accepted.targets.is_empty() || accepted.targets.contains(target) || may_be_renamed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_follows_a_renamed_target_and_does_not_spread() {
        let baseline = Baseline {
            targets: ["dev", "prod"].map(String::from).into(),
            accepted: BTreeMap::new(),
        };
        let accepted = Accepted {
            severity: Severity::Error,
            targets: ["dev".into()].into(),
        };

        for (target, current, expected) in [
            ("dev", ["dev", "prod"], true),
            ("prod", ["dev", "prod"], false),
            ("test", ["test", "prod"], true),
            ("prod", ["test", "prod"], false),
            ("test", ["dev", "test"], false),
        ] {
            assert_eq!(
                baseline.is_for(&accepted, target, &current),
                expected,
                "{target} in {current:?}"
            );
        }
    }
}
