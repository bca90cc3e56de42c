//! Every finding about a target passes through here, whichever command made it.

use super::changed::Touched;
use super::options::CheckOptions;
use super::reported::Reported;
use super::result::CheckResult;
use super::sieve::Sieve;
use super::suppress::{SuppressionUsage, Suppressions};
use crate::applier::DeployTool;
use crate::config::Severity;
use crate::doubt::Doubt;
use crate::finding::{Finding, RemedyHint};
use crate::guesses;
use crate::model::Target;
use crate::rules::explain;
use crate::targets::{LoadedTarget, Locator};

pub(super) struct Reporter<'r, 'a> {
    loaded: &'r LoadedTarget,
    target: &'r Target<'a>,
    locator: &'r Locator<'r>,
    sieve: &'r Sieve<'r>,
    suppressions: Suppressions,
    /// It is given where only changed files are checked.
    pub touched: Option<Touched<'r, 'a>>,
}

impl<'r, 'a> Reporter<'r, 'a> {
    pub fn new(
        loaded: &'r LoadedTarget,
        target: &'r Target<'a>,
        locator: &'r Locator<'r>,
        sieve: &'r Sieve<'r>,
        options: CheckOptions<'r>,
    ) -> Self {
        let CheckOptions { files, changed, .. } = options;
        let desired = &target.desired;

        Self {
            loaded,
            target,
            locator,
            sieve,
            suppressions: Suppressions::in_target(loaded, desired, locator, files),
            touched: changed.map(|changed| Touched::new(changed, loaded, desired, locator, files)),
        }
    }

    /// Adds a finding to the result unless it is turned off, suppressed or known, and says whether
    /// it did.
    pub fn report(&mut self, finding: &Finding<'a>, result: &mut CheckResult) -> bool {
        if !self.sieve.settings.rules.is_enabled(finding.rule) || is_about_a_stand_in(finding) {
            return false;
        }

        let locator = self.locator;
        let mut reported = Reported::new(finding, &self.loaded.name, |value| locator.locate(value));

        // A lowered quota in the checked files may strand a Deployment that only a dump shows. That
        // finding leads with the quota's line, since the dump is not the user's to edit. One that
        // points at no checked line has nothing to do with the change.
        if finding.object.is_some_and(|meta| meta.is_reached) {
            let mut labels = finding.labels.iter();
            let Some(position) = labels.position(|label| locator.is_checked(label.at)) else {
                return false;
            };
            reported.marks[..=position].rotate_right(1);
        }

        if let Some((severity, doubt)) = self.lowered(finding) {
            reported.severity = severity;
            reported.notes.push(explain::doubt::note(doubt));
        }
        if let Some(touched) = &self.touched {
            reported.is_involved = touched.has_part_in(finding, &reported);
        }

        self.sieve.add_unless_suppressed(
            finding,
            reported,
            &mut self.suppressions,
            Some(locator),
            result,
        )
    }

    /// An error in doubt is a warning. Two doubts leave nothing to act on, and so make a note: an
    /// object that only lacks the values which were not given, and a warning about one that is not
    /// deployed. What is named for production may well be deployed by hand.
    fn lowered(&self, finding: &Finding<'a>) -> Option<(Severity, &'a Doubt)> {
        let is_about_room = matches!(
            finding.remedy_hint,
            Some(RemedyHint::Room(_) | RemedyHint::Hang)
        );

        let is_for_production =
            guesses::parts_of(&self.loaded.name).any(guesses::is_production_word);
        match (finding.severity, self.target.doubt_on(finding.object, [])) {
            (Severity::Error, Some(doubt @ Doubt::StandInValues(_))) if !is_about_room => {
                Some((Severity::Note, doubt))
            }
            (Severity::Warning, Some(doubt @ Doubt::NotDeployed)) if !is_for_production => {
                Some((Severity::Note, doubt))
            }
            _ => Some((Severity::Warning, self.doubt_on(finding)?)),
        }
    }

    /// An error rests on its object and on all that it points at. One about a stall or a hang has
    /// been weighed already, together with its verdict.
    fn doubt_on(&self, finding: &Finding<'a>) -> Option<&'a Doubt> {
        if finding.severity != Severity::Error {
            return None;
        }

        match finding.remedy_hint {
            Some(RemedyHint::Room(rollout)) => rollout.doubt,
            Some(RemedyHint::Hang) => None,
            _ => {
                let grounds = finding.labels.iter().map(|label| label.at);
                self.target.doubt_on(finding.object, grounds)
            }
        }
    }

    pub fn into_usage(self) -> SuppressionUsage {
        self.suppressions.into_usage()
    }
}

/// What stands for an operator's pods has only their size and number, so nothing else can be said
/// of it.
fn is_about_a_stand_in(finding: &Finding) -> bool {
    finding
        .object
        .is_some_and(|meta| meta.is_applied_by(DeployTool::Operator))
        && finding.remedy_hint.is_none()
}
