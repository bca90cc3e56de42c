//! Puts together the findings that people should read as one.

use std::cmp::Reverse;
use std::path::Path;

use rustc_hash::FxHashMap;

use super::content::Report;
use super::gaps::Listing;
use super::remedies::{self, Offer};
use super::table::Table;
use crate::check::{Fix, Reported};
use crate::config::Severity;
use crate::phrase::count;

/// From this many findings on, a run is a large one.
const LARGE_RUN: usize = 10;

/// A group names this many of its further findings.
const MOST_NAMED: usize = 6;

pub(super) struct Group<'r> {
    /// It is the most severe, and is told in full.
    pub lead: &'r Reported,
    others: Vec<&'r Reported>,
}

#[derive(PartialEq, Eq, Hash)]
enum Key<'r> {
    Cause {
        target: &'r str,
        name: &'r str,
    },
    /// One line of a base or a values file gives several objects the same finding and remedies.
    Line {
        rule: &'r str,
        file: &'r Path,
        offset: usize,
        help: Option<&'r str>,
        fixes: Vec<&'r str>,
    },
}

impl<'r> Key<'r> {
    fn of(finding: &'r Reported) -> Option<Self> {
        if let Some(cause) = &finding.common_cause {
            return Some(Self::Cause {
                target: &cause.target,
                name: &cause.name,
            });
        }

        let at = finding.location().filter(|at| !at.is_rendered)?;
        if finding.scenario.is_some() {
            return None;
        }
        Some(Self::Line {
            rule: &finding.id.rule,
            file: &at.file,
            offset: at.span.start,
            help: finding.help.as_deref(),
            fixes: finding
                .fixes
                .iter()
                .map(|fix| fix.description.as_str())
                .collect(),
        })
    }
}

/// They are in the order of their first findings. With `--verbose`, each finding stands alone.
pub(super) fn groups<'r>(report: &Report<'r>) -> Vec<Group<'r>> {
    let mut members: Vec<Vec<&Reported>> = Vec::new();
    let mut positions = FxHashMap::default();

    for finding in &report.result.findings {
        let position = match Key::of(finding) {
            Some(key) if report.listing == Listing::Brief => {
                *positions.entry(key).or_insert(members.len())
            }
            _ => members.len(),
        };
        match members.get_mut(position) {
            Some(group) => group.push(finding),
            None => members.push(vec![finding]),
        }
    }

    members
        .into_iter()
        .map(|mut others| {
            others.sort_by_key(|finding| {
                Reverse((
                    finding.severity,
                    finding.is_changed_itself,
                    finding.scenario.is_some(),
                ))
            });
            Group {
                lead: others.remove(0),
                others,
            }
        })
        .collect()
}

impl<'r> Group<'r> {
    pub fn size(&self) -> usize {
        self.others.len() + 1
    }

    /// The sentence that leads from the first finding to the others, without its last mark.
    pub fn link(&self) -> Option<String> {
        if self.others.is_empty() {
            return None;
        }

        let cause = self
            .lead
            .common_cause
            .as_ref()
            .map_or("this line", |cause| &cause.name);
        Some(format!(
            "The same cause, {cause}, is behind {}",
            count(self.others.len(), "more finding")
        ))
    }

    /// One sentence for each further finding, as far as they are named. `place` says where one is.
    pub fn further(&self, place: impl Fn(&Reported) -> String) -> Vec<String> {
        let named = self.others.iter().take(MOST_NAMED);
        let mut lines: Vec<_> = named
            .map(|finding| {
                format!(
                    "{}[{}]: {} ({})",
                    finding.severity.name(),
                    finding.id.rule,
                    finding.title,
                    place(finding)
                )
            })
            .collect();

        if self.others.len() > MOST_NAMED {
            lines.push(format!(
                "and {} more, which --verbose tells",
                self.others.len() - MOST_NAMED
            ));
        }
        lines
    }

    /// A group with a remedy for all offers only that, and to undo the change.
    pub fn offers(&self) -> Vec<Offer<'r>> {
        let Some(common) = self.common_remedy() else {
            return remedies::offers(&self.lead.fixes);
        };

        let undo = self.lead.fixes.iter().find(|fix| fix.is_undo);
        let mut offers = remedies::offers([common].into_iter().chain(undo));
        let all = match self.size() {
            2 => "both".into(),
            size => format!("all {size}"),
        };
        offers[0].sentence += &format!("; that cures {all}, and --verbose has other ways for each");
        offers
    }

    fn common_remedy(&self) -> Option<&'r Fix> {
        if self.others.is_empty() {
            return None;
        }
        self.lead.common_cause.as_ref()?.remedy.as_ref()
    }
}

pub(super) fn is_large_run(report: &Report) -> bool {
    report.result.findings.len() >= LARGE_RUN
}

/// How often each rule fired. It is `None` for a run that can be taken in without it.
pub(super) fn by_rule(report: &Report) -> Option<Table> {
    if !is_large_run(report) {
        return None;
    }

    let mut counts: FxHashMap<(Severity, &str), usize> = FxHashMap::default();
    for finding in &report.result.findings {
        *counts
            .entry((finding.severity, &finding.id.rule))
            .or_default() += 1;
    }
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|&((severity, rule), number)| (Reverse((severity, number)), rule));

    let mut table = Table::new(&["rule", "severity", "findings"]);
    for ((severity, rule), number) in counts {
        table.push(vec![
            rule.into(),
            severity.name().into(),
            number.to_string(),
        ]);
    }
    Some(table)
}
