//! How one run of the check is to go.

use super::rollouts::Detail;
use super::settings::LintSettings;
use crate::files::Files;
use crate::paths::PathSet;
use crate::render::RenderContext;
use crate::sim::UpgradePlan;

#[derive(Clone, Copy)]
pub struct CheckOptions<'o> {
    pub settings: &'o LintSettings,
    pub question: Question<'o>,
    pub files: &'o Files,
    pub render: RenderContext<'o>,
    pub detail: Detail,
    /// If these are given, only the findings that they have a part in count.
    pub changed: Option<&'o PathSet>,
    pub cleanup: Cleanup,
}

/// What is asked of each prepared target.
#[derive(Clone, Copy)]
pub enum Question<'q> {
    /// Will each rollout finish? `check` and `simulate` ask this.
    Rollouts,
    /// Will this upgrade of the nodes finish?
    Upgrade(&'q UpgradePlan),
    /// How much quota, and how many nodes, do the rollouts need?
    Size,
}

/// What becomes of a run's memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cleanup {
    Free,
    /// The process ends after this run, and freeing a large model would only delay that.
    LeaveToExit,
}
