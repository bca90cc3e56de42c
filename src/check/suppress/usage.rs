//! Which suppressions hid something in any target, and the findings for those that did not.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use crate::check::options::CheckOptions;
use crate::check::reported::{FindingId, Goal, Mark, Occurrence, Reported};
use crate::check::subject::Subject;
use crate::config::Severity;
use crate::paths;
use crate::rules::{RuleInput, UNUSED_SUPPRESSION};
use crate::targets::Location;
use crate::yaml::Origin;

/// One rule that an annotation or a comment names.
pub(super) struct Inline {
    pub rule: String,
    pub location: Location,
    pub object: Option<Subject>,
    pub is_used: bool,
    /// What some rules need, as far as every target that sees the suppression has it.
    pub given: Vec<RuleInput>,
}

/// It is the same for a suppression in a shared base, whichever target sees it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct InlineKey {
    file: PathBuf,
    line: Option<usize>,
    /// In a rendering, which has no lines, the object tells suppressions apart.
    object_name: Option<String>,
    rule: String,
}

#[derive(Default)]
pub struct SuppressionUsage {
    inline: BTreeMap<InlineKey, Inline>,
    used_entries: BTreeSet<usize>,
    /// What every target has. It is `None` until there is one.
    given: Option<Vec<RuleInput>>,
}

impl SuppressionUsage {
    pub(super) fn new(
        inline: impl Iterator<Item = Inline>,
        used_entries: BTreeSet<usize>,
        given: Option<Vec<RuleInput>>,
    ) -> Self {
        let mut usage = Self {
            inline: BTreeMap::new(),
            used_entries,
            given,
        };
        for inline in inline {
            usage.add(inline);
        }
        usage
    }

    pub fn absorb(&mut self, other: Self) {
        self.used_entries.extend(other.used_entries);
        if let Some(theirs) = other.given {
            self.given
                .get_or_insert_with(|| theirs.clone())
                .retain(|input| theirs.contains(input));
        }

        for inline in other.inline.into_values() {
            self.add(inline);
        }
    }

    fn add(&mut self, inline: Inline) {
        let Inline {
            location,
            object,
            rule,
            ..
        } = &inline;
        let key = InlineKey {
            file: location.file.clone(),
            line: location.line(),
            object_name: if location.is_rendered {
                object.as_ref().map(|object| object.name.clone())
            } else {
                None
            },
            rule: rule.clone(),
        };

        match self.inline.entry(key) {
            Entry::Vacant(entry) => _ = entry.insert(inline),
            Entry::Occupied(entry) => {
                let known = entry.into_mut();
                known.is_used |= inline.is_used;
                known.given.retain(|input| inline.given.contains(input));
            }
        }
    }

    pub fn unused(self, options: CheckOptions) -> Vec<Reported> {
        let settings = options.settings;
        let mut findings: Vec<_> = self
            .inline
            .into_values()
            .filter(|inline| !inline.is_used)
            .filter_map(|inline| unused_inline(inline, options))
            .collect();

        // An entry may be for a part of the repository that this run did not look at.
        let saw_everything = options.changed.is_none()
            && settings
                .paths
                .iter()
                .any(|path| paths::is_within(&settings.config_folder, path));
        if !saw_everything {
            return findings;
        }

        let given = self.given.unwrap_or_default();
        for (position, entry) in settings.suppress.iter().enumerate() {
            let rules = &entry.suppression.rule;
            if !self.used_entries.contains(&position)
                && rules.iter().all(|rule| settings.could_fire(rule, &given))
            {
                findings.push(finding(
                    "an entry under `suppress` hides nothing".into(),
                    rules.join(","),
                    None,
                    entry.location.clone(),
                ));
            }
        }
        findings
    }
}

fn unused_inline(
    Inline {
        rule,
        location,
        object,
        given,
        ..
    }: Inline,
    options: CheckOptions,
) -> Option<Reported> {
    let settings = options.settings;

    // A comment in a base may be for an overlay that this run did not look at.
    if location.source.origin == Origin::File && !settings.covers(&location.file, options.files) {
        return None;
    }

    let title = match settings.rules.check_id(&rule) {
        Ok(()) if settings.could_fire(&rule, &given) => {
            format!("the suppression of {rule} hides nothing")
        }
        Ok(()) => return None,
        Err(unknown) => format!("the suppression hides nothing: {unknown}"),
    };
    let is_involved = options
        .changed
        .is_none_or(|changed| changed.holds(&location.file));
    Some(Reported {
        is_involved,
        ..finding(title, rule, object, location)
    })
}

fn finding(title: String, detail: String, object: Option<Subject>, location: Location) -> Reported {
    Reported {
        id: FindingId {
            rule: UNUSED_SUPPRESSION.into(),
            object: object.clone(),
            detail,
        },
        severity: Severity::Warning,
        title,
        marks: vec![Mark {
            location,
            text: "no finding matches this".into(),
        }],
        notes: vec!["Left in place, it would hide the problem if that came back.".into()],
        help: Some("remove it".into()),
        fixes: Vec::new(),
        common_cause: None,
        goal: Goal::Rollout,
        scenario: None,
        occurrences: vec![Occurrence {
            target: String::new(),
            object,
        }],
        is_involved: true,
        is_changed_itself: false,
    }
}
