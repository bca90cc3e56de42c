//! Asks the run's question of one target.

use std::collections::BTreeSet;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::coverage::Coverage;
use super::fixes::Fix;
use super::options::{CheckOptions, Cleanup, Question};
use super::prescription::prescribe;
use super::reporter::Reporter;
use super::result::{CheckResult, FindingKey};
use super::rollouts::{Detail, RolloutReport};
use super::sieve::Sieve;
use super::sighting::Sighting;
use super::suppress::SuppressionUsage;
use super::upgrades::UpgradeReport;
use super::{causes, changes, gaps, remedies};
use crate::finding::{Finding, Reach, RemedyHint};
use crate::model::Target;
use crate::phrase::{list, short_list};
use crate::prepared::{Prepared, Unusable};
use crate::problem::Problem;
use crate::progress::Progress;
use crate::remedy::{Prover, UpgradeProver};
use crate::rules::{Repository, TargetContext};
use crate::sim::{self, Replacement, UpgradePlan};
use crate::targets::{LoadedTarget, Locator, watches};
use crate::{limits, size};

pub(super) struct TargetCheck<'c> {
    loaded: &'c LoadedTarget,
    repository: Repository<'c>,
    sieve: &'c Sieve<'c>,
    options: CheckOptions<'c>,
    locator: Locator<'c>,
    /// For a sum of targets, what was found in those one by one.
    pub known: Option<&'c FxHashSet<FindingKey>>,
    /// Whether a sum has it, which is then sized in its place.
    pub is_summand: bool,
}

fn key_of(finding: &Finding) -> FindingKey {
    let (kind, name) = finding
        .object
        .map(|meta| (meta.kind, meta.name))
        .unwrap_or_default();
    [finding.rule, kind, name].map(String::from)
}

impl<'c> TargetCheck<'c> {
    pub fn new(
        loaded: &'c LoadedTarget,
        repository: Repository<'c>,
        sieve: &'c Sieve<'c>,
        options: CheckOptions<'c>,
    ) -> Self {
        Self {
            loaded,
            repository,
            sieve,
            options,
            locator: Locator::new(loaded, options.render),
            known: None,
            is_summand: false,
        }
    }

    pub fn run(self) -> (CheckResult, SuppressionUsage) {
        let mut result = CheckResult::default();

        let prepared = Prepared::of(self.loaded);
        tracing::debug!(
            name = self.loaded.name,
            objects = prepared.desired.objects.len(),
            "playing"
        );
        let unusable = prepared.unusable.iter();
        result
            .problems
            .extend(unusable.filter_map(|object| self.problem_of(object)));

        let mut reviews = None;
        let mut target = prepared.whole().target(&mut reviews);
        if let Err(excess) = limits::check_nodes(target.desired.nodes.len()) {
            result.problems.push(self.problem(excess.to_string()));
            return (result, SuppressionUsage::default());
        }

        let usage = match self.options.question {
            Question::Rollouts => self.play_rollouts(&target, &prepared, &mut result),
            // Beside clusters that run pods, a stray file is no cluster that lacks nodes.
            Question::Upgrade(_)
                if !self.loaded.runs_pods()
                    && !target.desired.has_nodes()
                    && self.repository.targets.iter().any(LoadedTarget::runs_pods) =>
            {
                SuppressionUsage::default()
            }
            Question::Upgrade(plan) => {
                let replacements = sim::add_replacements(&mut target.desired, plan);
                self.play_upgrade(&target, plan, &replacements, &mut result)
            }
            Question::Size => {
                result.gaps = gaps::among(&target.desired, self.loaded, None, &self.locator);
                if !self.is_summand && result.problems.is_empty() {
                    result
                        .sizes
                        .push(size::measure(&self.loaded.name, &prepared));
                }
                SuppressionUsage::default()
            }
        };

        if self.leaves_memory_to_exit() {
            std::mem::forget(target);
            std::mem::forget(reviews);
            std::mem::forget(prepared);
        }
        (result, usage)
    }

    /// With several targets, keeping each model would add up their memory.
    fn leaves_memory_to_exit(&self) -> bool {
        self.options.cleanup == Cleanup::LeaveToExit && self.repository.targets.len() == 1
    }

    fn problem(&self, message: impl Into<String>) -> Problem {
        Problem::new(self.loaded.name.as_ref(), message)
    }

    fn problem_of(&self, unusable: &Unusable) -> Option<Problem> {
        let (at, message) = match unusable {
            Unusable::TooManyReplicas { replicas, at } => {
                let limit = limits::REPLICAS;
                (
                    *at,
                    format!("{replicas} replicas are more than rolllint's limit of {limit}"),
                )
            }
            Unusable::InvalidFact(object) => {
                let error = object.errors.first()?;
                (
                    error.at,
                    format!("{} cannot be used: {}", object.meta, error.problem),
                )
            }
        };

        let location = self.locator.locate(at);
        Some(Problem::new(&location.file, message).on_line(location.line()))
    }

    fn reporter<'r, 'a>(&'r self, target: &'r Target<'a>) -> Reporter<'r, 'a> {
        Reporter::new(self.loaded, target, &self.locator, self.sieve, self.options)
    }

    fn play_rollouts<'a>(
        &'a self,
        target: &'a Target<'a>,
        prepared: &'a Prepared<'a>,
        result: &mut CheckResult,
    ) -> SuppressionUsage {
        let simulation = sim::simulate(target);
        let watches = watches(
            self.repository.pipelines,
            self.loaded,
            self.repository.targets,
        );
        let context = TargetContext {
            target,
            simulation: &simulation,
            duplicates: &prepared.desired.duplicates,
            faults: &self.loaded.faults,
            watches: &watches,
            repository: self.repository,
        };

        self.add_figures(&context, result);
        let usage = self.add_findings(&context, result);

        if self.leaves_memory_to_exit() {
            std::mem::forget(simulation);
        }
        usage
    }

    fn add_figures(&self, context: &TargetContext, result: &mut CheckResult) {
        let detail = self.options.detail;
        result.coverage = Coverage::of(context, self.loaded);
        if self.options.settings.lists_objects {
            result.sightings = Sighting::all_in(&context.target.desired, self.loaded);
        }

        if matches!(detail, Detail::Review | Detail::Figures)
            && self.known.is_none()
            && self.loaded.running.is_some()
        {
            result.changes =
                changes::between_revisions(context.target, context.simulation, &self.loaded.name);
        }
        if detail >= Detail::Figures {
            result.rollouts = context
                .simulation
                .par_iter()
                .flat_map_iter(|namespace| &namespace.workloads)
                .filter_map(|workload| RolloutReport::of(workload, self.loaded, detail))
                .collect();
        }
    }

    fn add_findings<'a>(
        &'a self,
        context: &'a TargetContext<'a>,
        result: &mut CheckResult,
    ) -> SuppressionUsage {
        let CheckOptions {
            settings, detail, ..
        } = self.options;

        let found = settings.rules.check_target(context);
        result.problems.extend(found.problems);
        let about_room = |finding: &&Finding| finding.reach != Reach::Labelled;
        result.raised = found
            .findings
            .iter()
            .filter(about_room)
            .map(key_of)
            .collect();

        let mut reporter = self.reporter(context.target);
        let touched = reporter.touched.as_ref();
        result.gaps = gaps::among(&context.target.desired, self.loaded, touched, &self.locator);

        let mut shown = Vec::new();
        for finding in &found.findings {
            // A sum only adds what comes of sharing room.
            let is_news = self
                .known
                .is_none_or(|known| about_room(&finding) && !known.contains(&key_of(finding)));
            if is_news && reporter.report(finding, result) {
                shown.push(finding);
            }
        }

        // `simulate` shows no remedies, and none can be proved for only a part of what is deployed.
        if !shown.is_empty() && detail != Detail::Steps && !self.loaded.may_be_changed_above() {
            let name = &self.loaded.name;
            let prover = Prover::new(context, &settings.rules, &found.findings);

            remedies::attach(result, &shown, &prover, &self.locator, name, self.options);
            if detail >= Detail::Review {
                causes::link(&mut result.findings, &shown, &prover, &self.locator, name);
            }
        }
        reporter.into_usage()
    }

    fn play_upgrade<'a>(
        &'a self,
        target: &'a Target<'a>,
        plan: &UpgradePlan,
        replacements: &[Replacement],
        result: &mut CheckResult,
    ) -> SuppressionUsage {
        let progress = Progress::start("Draining", replacements.len());
        let upgrade = sim::play_upgrade(target, plan, replacements, &|| progress.advance());
        drop(progress);

        let upgrade = match upgrade {
            Some(upgrade) if !replacements.is_empty() => upgrade,
            _ => {
                let cause = why_nothing_drains(target, plan, replacements);
                result.problems.push(self.problem(cause));
                return SuppressionUsage::default();
            }
        };
        let name = &self.loaded.name;
        result
            .upgrades
            .push(UpgradeReport::of(&upgrade, plan, target, name));
        result.gaps = gaps::among(&target.desired, self.loaded, None, &self.locator);

        let prover = UpgradeProver {
            target,
            plan,
            replacements,
            upgrade: &upgrade,
        };
        let mut findings = self.options.settings.rules.check_upgrade(target, &upgrade);
        findings.sort_by_key(|finding| !matches!(finding.remedy_hint, Some(RemedyHint::Hang)));

        // Each trial plays the whole upgrade. While that hangs, only the hang can be cured.
        let most_tried = match upgrade.ending.hang {
            Some(_) => 1,
            None => limits::UPGRADE_REMEDIES,
        };
        let mut reporter = self.reporter(target);
        for (position, finding) in findings.iter().enumerate() {
            if reporter.report(finding, result)
                && position < most_tried
                && let Some(reported) = result.findings.last_mut()
            {
                for remedy in prover.remedies(finding) {
                    let prescriptions =
                        prescribe(&remedy.edits, finding, &target.desired, &self.locator);
                    reported.fixes.push(Fix::advice(remedy, prescriptions));
                }
            }
        }
        reporter.into_usage()
    }
}

fn why_nothing_drains(target: &Target, plan: &UpgradePlan, replacements: &[Replacement]) -> String {
    if !target.desired.has_nodes() {
        return "no nodes are described; give a dump with --cluster, or a pool with --node \
                cpu=4,memory=16Gi,count=3"
            .into();
    }
    if !replacements.is_empty() || plan.selector.is_empty() {
        return "the pods do not fit the nodes even before any is drained; `rolllint check` says which"
            .into();
    }

    let asked = plan
        .selector
        .iter()
        .map(|(key, value)| format!("{key}={value}"));
    let mut known = BTreeSet::new();
    for node in target.desired.nodes.iter() {
        for (key, _) in &plan.selector {
            known.extend(node.labels.get(key).map(|value| format!("{key}={value}")));
        }
    }

    let known: Vec<_> = known.iter().map(String::as_str).collect();
    let hint = match known[..] {
        [] => "give the nodes that label, as with --node ...,label=KEY=VALUE, or choose another"
            .into(),
        _ => format!("the nodes have {}", short_list(&known)),
    };
    format!("no node is labelled {}; {hint}", list(asked))
}
