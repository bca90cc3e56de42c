//! Checks one target.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::changed::Touched;
use super::coverage::Coverage;
use super::fixes::Fix;
use super::options::{CheckOptions, Cleanup};
use super::reported::Reported;
use super::result::{CheckResult, FindingKey};
use super::rollouts::{Detail, RolloutReport};
use super::sieve::Sieve;
use super::sighting::Sighting;
use super::suppress::{SuppressionUsage, Suppressions};
use super::upgrades::UpgradeReport;
use super::{causes, changes, gaps, remedies};
use crate::applier::DeployTool;
use crate::finding::{Finding, Reach, RemedyHint};
use crate::model::{Body, ClusterObjects, Inventory, Object, ReplayScope, Target};
use crate::policy::Reviews;
use crate::problem::Problem;
use crate::progress::Progress;
use crate::remedy::{Prover, UpgradeProver};
use crate::rules::{Repository, TargetContext};
use crate::sim::{Replacement, UpgradePlan};
use crate::targets::{LoadedTarget, Locator, manifests, watches};
use crate::yaml::YamlNode;
use crate::{limits, sim};

pub(super) struct TargetCheck<'c> {
    loaded: &'c LoadedTarget,
    repository: Repository<'c>,
    sieve: &'c Sieve<'c>,
    options: CheckOptions<'c>,
    locator: Locator<'c>,
    result: CheckResult,
    /// For a sum of targets, what was found in those one by one.
    pub known: Option<&'c FxHashSet<FindingKey>>,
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
            result: CheckResult::default(),
            known: None,
        }
    }

    pub fn run(mut self) -> (CheckResult, SuppressionUsage) {
        let loaded = self.loaded;
        let settings = &loaded.settings;

        let known = manifests(&loaded.cluster);
        let read =
            |manifests: Vec<_>| Inventory::read(&manifests, &known, settings.namespace.as_deref());
        let mut desired = read(manifests(&loaded.files));
        let running = loaded
            .running_manifests()
            .or(desired
                .replaces_live_workloads()
                .then(Vec::new)
                .filter(|_| !known.is_empty()))
            .map(read);
        desired.reach_governed_workloads();
        desired.objects.retain(|object| self.is_usable(object));

        let mut target = Target {
            settings,
            scope: ReplayScope::default(),
            desired: ClusterObjects::new(&desired.objects, settings),
            running: running
                .as_ref()
                .map(|running| ClusterObjects::new(&running.objects, settings)),
        };
        let reviews = Reviews::of(&target);
        reviews.attach_to(&mut target);

        if let Err(excess) = limits::check_nodes(target.desired.nodes.len()) {
            self.result
                .problems
                .push(Problem::new(loaded.name.as_ref(), excess.to_string()));
            return (self.result, SuppressionUsage::default());
        }

        if let Some(plan) = &self.options.settings.upgrade {
            let replacements = sim::add_replacements(&mut target.desired, plan);
            let usage = self.drain(&target, plan, &replacements);
            return (self.result, usage);
        }

        let simulation = sim::simulate(&target);
        let watches = watches(self.repository.pipelines, loaded, self.repository.targets);
        let usage = self.report(&TargetContext {
            target: &target,
            simulation: &simulation,
            duplicates: &desired.duplicates,
            watches: &watches,
            repository: self.repository,
        });

        // With several targets, keeping each model would add up their memory.
        if self.options.cleanup == Cleanup::LeaveToExit && self.repository.targets.len() == 1 {
            std::mem::forget(simulation);
            std::mem::forget(target);

            std::mem::forget(desired);
        }
        (self.result, usage)
    }

    fn drain<'a>(
        &mut self,
        target: &'a Target<'a>,
        plan: &UpgradePlan,
        replacements: &[Replacement],
    ) -> SuppressionUsage
    where
        'c: 'a,
    {
        let has_nodes = target.desired.has_nodes();

        let progress = Progress::start("Draining", replacements.len());
        let upgrade = sim::play_upgrade(target, plan, replacements, &|| progress.advance());
        drop(progress);

        let Some(upgrade) = upgrade.filter(|_| !replacements.is_empty()) else {
            let message = if has_nodes {
                "no node has those labels, or the pods do not fit the nodes"
            } else {
                "no nodes are described; give a dump with --cluster, or a pool with --node \
                 cpu=4,memory=16Gi,count=3"
            };
            self.result
                .problems
                .push(Problem::new(self.loaded.name.as_ref(), message));
            return SuppressionUsage::default();
        };
        self.result
            .upgrades
            .push(UpgradeReport::of(&upgrade, plan, target, &self.loaded.name));
        self.result.gaps = gaps::among(&target.desired, self.loaded, None, &self.locator);

        let mut suppressions = Suppressions::in_target(
            self.loaded,
            &target.desired,
            &self.locator,
            self.options.files,
        );
        let prover = UpgradeProver {
            target,
            plan,
            replacements,
            upgrade: &upgrade,
        };
        let mut findings = self.options.settings.rules.check_upgrade(target, &upgrade);
        findings.sort_by_key(|finding| !matches!(finding.remedy_hint, Some(RemedyHint::Hang)));

        for (position, finding) in findings.iter().enumerate() {
            let mut reported = Reported::new(finding, &self.loaded.name, |value| {
                self.locator.locate(value)
            });
            // Each trial plays the whole upgrade. While that hangs, only the hang can be cured.
            let is_tried = match upgrade.ending.hang {
                Some(_) => position == 0,
                None => position < limits::UPGRADE_REMEDIES,
            };
            if is_tried {
                reported.fixes = prover
                    .remedies(finding)
                    .into_iter()
                    .map(Fix::advice)
                    .collect();
            }

            self.sieve.add_unless_suppressed(
                finding,
                reported,
                &mut suppressions,
                Some(&self.locator),
                &mut self.result,
            );
        }
        suppressions.into_usage()
    }

    /// Notes the problem of an object that is past a limit, or of a dumped one that the API server
    /// could never have held.
    fn is_usable(&mut self, object: &Object) -> bool {
        let (at, message) = if let Some((replicas, at)) = least_replicas(object)
            && replicas > limits::REPLICAS
        {
            (
                at,
                format!(
                    "{replicas} replicas are more than rolllint's limit of {}",
                    limits::REPLICAS
                ),
            )
        } else if let Some(error) = object.errors.first()
            && !object.meta.is_linted
            && !object.meta.is_live
        {
            (
                error.at,
                format!("{} cannot be used: {}", object.meta, error.problem),
            )
        } else {
            return true;
        };

        let location = self.locator.locate(at);
        self.result
            .problems
            .push(Problem::new(&location.file, message).on_line(location.line()));
        false
    }

    fn report<'a>(&mut self, context: &'a TargetContext<'a>) -> SuppressionUsage
    where
        'c: 'a,
    {
        let CheckOptions {
            settings,
            files,
            detail,
            changed,
            ..
        } = self.options;
        let desired = &context.target.desired;

        self.result.coverage = Coverage::of(context, self.loaded);
        if settings.lists_objects {
            self.result.sightings = Sighting::all_in(desired, self.loaded);
        }
        if matches!(detail, Detail::Review | Detail::Figures)
            && self.known.is_none()
            && self.loaded.running.is_some()
        {
            self.result.changes =
                changes::between_revisions(context.target, context.simulation, &self.loaded.name);
        }
        if detail >= Detail::Figures {
            let workloads = context
                .simulation
                .par_iter()
                .flat_map_iter(|namespace| &namespace.workloads);
            self.result.rollouts = workloads
                .filter_map(|workload| RolloutReport::of(workload, self.loaded, detail))
                .collect();
        }

        let found = settings.rules.check_target(context);
        self.result.problems.extend(found.problems);
        self.result.raised = found
            .findings
            .iter()
            .filter(|finding| finding.reach != Reach::Labelled)
            .map(key_of)
            .collect();

        let mut suppressions = Suppressions::in_target(self.loaded, desired, &self.locator, files);
        let touched = changed
            .map(|changed| Touched::new(changed, self.loaded, desired, &self.locator, files));
        self.result.gaps = gaps::among(desired, self.loaded, touched.as_ref(), &self.locator);

        // A sum only adds what comes of sharing room.
        let known = self.known;
        let is_news = |finding: &Finding| {
            known.is_none_or(|known| {
                finding.reach != Reach::Labelled && !known.contains(&key_of(finding))
            })
        };

        let mut shown = Vec::new();
        for finding in found.findings.iter().filter(|finding| {
            settings.rules.is_enabled(finding.rule)
                && is_news(finding)
                && !is_about_a_stand_in(finding)
        }) {
            let mut reported = Reported::new(finding, &self.loaded.name, |value| {
                self.locator.locate(value)
            });
            if finding.object.is_some_and(|meta| meta.is_reached) {
                // A dumped workload is told of only at the checked line that strands it.
                let Some(position) = finding
                    .labels
                    .iter()
                    .position(|label| self.locator.is_checked(label.at))
                else {
                    continue;
                };
                reported.marks[..=position].rotate_right(1);
            }
            if let Some(overlay) = &self.loaded.changed_by {
                reported.doubt_for_want_of(overlay);
            }
            if let Some(doubt) = finding
                .object
                .and_then(|meta| context.target.doubt_about(meta))
            {
                reported.doubt(doubt);
            }
            reported.is_involved = touched
                .as_ref()
                .is_none_or(|touched| touched.has_part_in(finding, &reported));

            if self.sieve.add_unless_suppressed(
                finding,
                reported,
                &mut suppressions,
                Some(&self.locator),
                &mut self.result,
            ) {
                shown.push(finding);
            }
        }

        // `simulate` shows no remedies, and none can be proved for only a part of what is deployed.
        if !shown.is_empty() && detail != Detail::Steps && self.loaded.changed_by.is_none() {
            let prover = Prover::new(context, &settings.rules, &found.findings);
            remedies::attach(
                &mut self.result,
                &shown,
                &prover,
                &self.locator,
                &self.loaded.name,
                self.options,
            );
            if detail >= Detail::Review {
                causes::link(
                    &mut self.result.findings,
                    &shown,
                    &prover,
                    &self.loaded.name,
                );
            }
        }
        suppressions.into_usage()
    }
}

fn least_replicas<'a>(object: &Object<'a>) -> Option<(u32, YamlNode<'a>)> {
    match &object.body {
        Body::Workload(workload) => workload
            .replicas
            .map(|replicas| (replicas.value, replicas.at)),
        Body::Autoscaler(autoscaler) => Some((autoscaler.min, autoscaler.min_at?)),
        _ => None,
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
