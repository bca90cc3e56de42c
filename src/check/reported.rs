//! A finding as reports see it. It owns all that it holds, so that it can outlive the model.

use std::sync::Arc;

use super::fixes::Fix;
use super::subject::Subject;
use crate::config::Severity;
use crate::finding::{Finding, RemedyHint, Safety};
use crate::secrets;
use crate::sim::Scenario;
use crate::targets::Location;
use crate::yaml::YamlNode;

#[derive(Debug, Clone)]
pub struct Reported {
    pub id: FindingId,
    pub severity: Severity,
    pub title: String,
    /// The first is the place to change.
    pub marks: Vec<Mark>,
    pub notes: Vec<String>,
    pub help: Option<String>,
    pub fixes: Vec<Fix>,
    pub goal: Goal,
    pub common_cause: Option<Arc<CommonCause>>,
    /// The rollout that it is about, if it is about how one goes.
    pub scenario: Option<Scenario>,
    /// There is one for each target that has the finding.
    pub occurrences: Vec<Occurrence>,
    /// It is false where only changed files are checked, and none of them has a part in it.
    pub is_involved: bool,
    /// Whether a change to its own object is known to be its cause.
    pub is_changed_itself: bool,
}

/// What makes a finding the same one from run to run. It says nothing of files or lines.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FindingId {
    pub rule: String,
    pub object: Option<Subject>,
    pub detail: String,
}

#[derive(Debug, Clone)]
pub struct Occurrence {
    /// It is empty for a finding that belongs to no target.
    pub target: String,
    /// An overlay may give the object another namespace or name.
    pub object: Option<Subject>,
}

#[derive(Debug, Clone)]
pub struct Mark {
    pub location: Location,
    pub text: String,
}

/// What some findings of one target have in common.
#[derive(Debug)]
pub struct CommonCause {
    pub target: String,
    pub name: String,
    /// It is `None` if they all have the same help.
    pub remedy: Option<Fix>,
}

/// What a finding stands in the way of.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Goal {
    Rollout,
    Drain,
}

impl Reported {
    pub(super) fn new(
        finding: &Finding,
        target: &str,
        locate: impl Fn(YamlNode) -> Location,
    ) -> Self {
        let object = finding.object.map(Subject::of);

        let mut marks = Vec::new();
        for label in &finding.labels {
            let mut location = locate(label.at);
            location.span = label.span.clone().unwrap_or(location.span);
            marks.push(Mark {
                location,
                text: label.text.clone(),
            });
        }

        Self {
            id: FindingId {
                rule: finding.rule.into(),
                object: object.clone(),
                detail: finding.detail.clone(),
            },
            severity: finding.severity,
            title: finding.title.clone(),
            marks,
            notes: finding.notes.clone(),
            help: finding.help.clone(),
            fixes: Vec::new(),
            common_cause: None,
            goal: if let Some(RemedyHint::Budget(_) | RemedyHint::Hang) = finding.remedy_hint {
                Goal::Drain
            } else {
                Goal::Rollout
            },
            scenario: match finding.remedy_hint {
                Some(RemedyHint::Room(rollout)) => Some(rollout.scenario),
                _ => None,
            },
            occurrences: vec![Occurrence {
                target: target.into(),
                object,
            }],
            is_involved: true,
            is_changed_itself: false,
        }
    }

    pub fn location(&self) -> Option<&Location> {
        self.marks.first().map(|mark| &mark.location)
    }

    pub fn targets(&self) -> impl Iterator<Item = &str> {
        self.occurrences
            .iter()
            .map(|occurrence| occurrence.target.as_str())
            .filter(|target| !target.is_empty())
    }

    /// Each target that has it, with its identity there.
    pub fn ids(&self) -> impl Iterator<Item = (&str, FindingId)> {
        self.occurrences
            .iter()
            .map(|Occurrence { target, object }| {
                (
                    target.as_str(),
                    FindingId {
                        object: object.clone(),
                        ..self.id.clone()
                    },
                )
            })
    }

    /// The least that must be allowed for `--fix` to mend it.
    pub fn fixable_with(&self) -> Option<Safety> {
        self.fixes
            .iter()
            .filter(|fix| fix.is_automatic())
            .map(|fix| fix.safety)
            .min()
    }
}

impl FindingId {
    /// The form that is stored. A pipeline's finding is known by its command, token and all.
    pub(super) fn without_secrets(&self) -> Self {
        Self {
            rule: self.rule.clone(),
            object: self.object.as_ref().map(Subject::without_secrets),
            detail: secrets::hide(&self.detail).into_owned(),
        }
    }
}
