//! Checks again whatever a proposal could affect, with its edits made.

use rustc_hash::FxHashSet;

use super::edited::EditedObjects;
use super::proposal::{Means, Proposal};
use crate::config::Severity;
use crate::finding::{Cause, Finding, RemedyHint};
use crate::limits;
use crate::model::Body;
use crate::model::{ClusterObjects, Meta, Object, WorkloadKind};
use crate::policy;
use crate::prepared::Play;
use crate::rules::{RuleSet, TargetContext};
use crate::sim;
use crate::sim::{Blocker, Uncertainty};

/// About this many proposals are tried for a finding.
const TRIALS_PER_FINDING: usize = 4;

/// Passing over this many objects costs about as much as checking one.
const PASSED_OVER_PER_CHECKED: usize = 100;

/// What makes a finding in a trial the same as one in the check.
#[derive(PartialEq, Eq, Hash)]
struct FindingKey<'a> {
    rule: &'a str,
    kind: &'a str,
    namespace: &'a str,
    name: &'a str,
}

impl<'a> FindingKey<'a> {
    fn of(finding: &Finding<'a>) -> Self {
        match finding.object {
            Some(&Meta {
                kind,
                namespace,
                name,
                ..
            }) => Self {
                rule: finding.rule,
                kind,
                namespace,
                name,
            },
            None => Self {
                rule: finding.rule,
                kind: "",
                namespace: "",
                name: "",
            },
        }
    }
}

/// Which objects a trial has findings for.
#[derive(PartialEq, Eq)]
enum Judged {
    Affected,
    All,
}

pub(super) struct Passed {
    /// It is `None` if no pod is replaced.
    pub serving: Option<Serving>,
    /// How many warnings are left of what was an error.
    pub warnings_left: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Serving {
    pub fewest: u32,
    pub replicas: u32,
}

impl Serving {
    pub fn pods_lost(self) -> u32 {
        self.replicas.saturating_sub(self.fewest)
    }
}

pub struct Prover<'a> {
    pub context: &'a TargetContext<'a>,
    rules: &'a RuleSet,
    /// The errors that are there already, and so are not a proposal's fault.
    known_errors: FxHashSet<FindingKey<'a>>,
    /// The cluster-wide objects that admission reads.
    classes: Vec<&'a Object<'a>>,
    has_daemon_sets: bool,
    /// How many objects and nodes the target has.
    size: usize,
    /// The policies, with whatever they may read outside of a workload's own namespace.
    policies: Vec<&'a Object<'a>>,
}

impl<'a> Prover<'a> {
    /// `findings` are all of the target's, shown or not.
    pub fn new(
        context: &'a TargetContext<'a>,
        rules: &'a RuleSet,
        findings: &[Finding<'a>],
    ) -> Self {
        let cluster_scoped = context.target.desired.cluster_scoped.iter();

        Self {
            context,
            rules,
            size: context.target.desired.objects().count() + context.target.desired.nodes.len(),
            policies: policy::inputs(&context.target.desired),
            has_daemon_sets: context
                .target
                .desired
                .namespaces
                .iter()
                .flat_map(|namespace| &namespace.workloads)
                .any(|workload| workload.kind == WorkloadKind::DaemonSet),
            known_errors: findings
                .iter()
                .filter(|finding| finding.severity == Severity::Error)
                .map(FindingKey::of)
                .collect(),
            classes: cluster_scoped
                .filter(|object| {
                    matches!(
                        object.meta.kind,
                        "PriorityClass" | "RuntimeClass" | "StorageClass" | "NodePool"
                    )
                })
                .collect(),
        }
    }

    /// Says of each finding in turn whether the limit on trials leaves room for its own.
    pub fn allowance(&self) -> impl FnMut(&Finding) -> bool {
        let limit =
            limits::REMEDY_OBJECTS.max(self.size.saturating_mul(limits::REMEDY_TRIALS_PER_OBJECT));
        let mut spent: usize = 0;

        move |finding| {
            let work = self.work_for(finding);
            let has_room = work == 0 || spent < limit;
            spent = spent.saturating_add(work);
            has_room
        }
    }

    /// About how many objects the trials for a finding check.
    fn work_for(&self, finding: &Finding) -> usize {
        if !matches!(
            finding.remedy_hint,
            Some(RemedyHint::Room(_) | RemedyHint::Budget(_))
        ) {
            return 0;
        }

        let desired = &self.context.target.desired;
        let objects = if desired.has_nodes() {
            self.size
        } else {
            finding
                .object
                .and_then(|meta| desired.namespace(meta.namespace))
                .map_or(0, |namespace| namespace.all_objects().count())
        };
        match self.all_that_a_budget_bears_on(finding) {
            Some(own) => TRIALS_PER_FINDING * (own.len() + objects / PASSED_OVER_PER_CHECKED),
            None => TRIALS_PER_FINDING * objects,
        }
    }

    pub(super) fn try_out(&self, finding: &Finding<'a>, proposal: &Proposal<'a>) -> Option<Passed> {
        self.replay(finding, proposal, Judged::Affected, |trial| {
            self.judge(finding, trial)
        })
    }

    /// Whether a proposal leaves no finding with a cause. `lead` is one that has it.
    pub(super) fn removes(
        &self,
        cause: Cause,
        lead: &Finding<'a>,
        proposal: &Proposal<'a>,
    ) -> bool {
        let removes = self.replay(lead, proposal, Judged::All, |trial| {
            let found = self.rules.check_target(trial).findings;
            Some(
                !self.has_a_new_error(&found)
                    && found.iter().all(|finding| finding.cause != Some(cause)),
            )
        });
        removes == Some(true)
    }

    fn replay<T>(
        &self,
        finding: &Finding<'a>,
        proposal: &Proposal<'a>,
        judged: Judged,
        judge: impl FnOnce(&TargetContext) -> Option<T>,
    ) -> Option<T> {
        let settings = self.context.target.settings;
        let mut originals =
            self.objects_around(&self.context.target.desired, finding.object?.namespace);
        let own = match judged {
            Judged::Affected => self.all_that_a_budget_bears_on(finding),
            Judged::All => None,
        };
        if let Some(own) = &own {
            originals.retain(|object| {
                !matches!(object.body, Body::Workload(_) | Body::Budget(_))
                    || object.owner.is_some()
                    || own.iter().any(|meta| meta.yaml == object.meta.yaml)
            });
        }

        let documents = EditedObjects::new(&proposal.edits, finding, &self.context.target.desired)?;
        let edited: Vec<_> = originals
            .iter()
            .map(|object| documents.reread(object))
            .collect();
        let objects = originals
            .iter()
            .zip(&edited)
            .map(|(&original, edited)| edited.as_ref().unwrap_or(original));

        let mut play = Play::next_rollouts(objects, settings);
        play.running = self.running_objects(finding, proposal);
        if judged == Judged::Affected {
            play.scope.focus = own.or_else(|| self.focus(finding, proposal, &documents));
        }

        let mut reviews = None;
        let mut target = play.target(&mut reviews);
        proposal.add_nodes_to(&mut target.desired);

        let simulation = sim::simulate(&target);
        judge(&TargetContext {
            target: &target,
            simulation: &simulation,
            duplicates: &[],
            faults: &[],
            watches: &[],
            repository: self.context.repository,
        })
    }

    /// Where workloads share neither quotas nor nodes, a budget's remedy bears only on the budget and
    /// on what it selects. It is `None` elsewhere, and for a workload that has other budgets too.
    fn all_that_a_budget_bears_on(&self, finding: &Finding<'a>) -> Option<Vec<&'a Meta<'a>>> {
        let Some(RemedyHint::Budget(status)) = finding.remedy_hint else {
            return None;
        };
        let result = self.context.namespace_of(&status.budget.meta)?;
        let target = self.context.target;
        if target.desired.has_nodes()
            || target.running.is_some()
            || !result.namespace.quotas.is_empty()
        {
            return None;
        }

        let mut own = vec![&status.budget.meta];
        for &index in &status.selected {
            let workload = &result.namespace.workloads[index];
            let mut budgets = result
                .budgets
                .iter()
                .filter(|other| other.selected.contains(&index));
            if workload.workload_ref.is_some() || budgets.nth(1).is_some() {
                return None;
            }
            own.push(workload.meta);
            own.extend(workload.autoscaler.map(|autoscaler| &autoscaler.meta));
        }
        Some(own)
    }

    /// The objects whose findings a proposal can change, or `None` if that may be any of them.
    fn focus(
        &self,
        finding: &Finding<'a>,
        proposal: &Proposal,
        edited: &EditedObjects<'a>,
    ) -> Option<Vec<&'a Meta<'a>>> {
        // More pods take room from every neighbour, and the rollouts of a change compete.
        let adds_pods = proposal.means == Means::Replica
            || (proposal.added_nodes.is_some() && self.has_daemon_sets);
        if adds_pods || self.context.target.running.is_some() {
            return None;
        }

        Some(
            finding
                .object
                .into_iter()
                .chain(edited.originals())
                .collect(),
        )
    }

    /// Without nodes or a cluster-wide quota, namespaces share nothing, so one is checked by
    /// itself.
    fn objects_around(
        &self,
        revision: &'a ClusterObjects<'a>,
        namespace: &str,
    ) -> Vec<&'a Object<'a>> {
        let shares_a_quota = revision
            .cluster_scoped
            .of_kind("ClusterResourceQuota")
            .next()
            .is_some();
        if self.context.target.desired.has_nodes() || shares_a_quota {
            return revision.objects().collect();
        }

        let mut objects = self.classes.clone();
        objects.extend(
            self.policies
                .iter()
                .filter(|object| object.meta.namespace != namespace),
        );
        objects.extend(revision.cluster_scoped.find("Namespace", namespace));
        if let Some(namespace) = revision.namespace(namespace) {
            objects.extend(namespace.all_objects());
        }
        objects
    }

    /// The revision that the edited one has to replace.
    fn running_objects(
        &self,
        finding: &Finding<'a>,
        proposal: &Proposal,
    ) -> Option<Vec<&'a Object<'a>>> {
        let target = self.context.target;

        let revision = match (proposal.means, &target.running, &finding.remedy_hint) {
            (Means::LaterRollouts, ..) => return None,
            (_, Some(running), _) => running,
            // A smaller pod has to get past the pods that are running now, unless those never came
            // up.
            (Means::Size, None, Some(RemedyHint::Room(rollout)))
                if !rollout
                    .trace
                    .stall
                    .as_ref()
                    .is_some_and(Blocker::is_at_install) =>
            {
                &target.desired
            }
            _ => return None,
        };
        Some(self.objects_around(revision, finding.object?.namespace))
    }

    fn has_a_new_error(&self, found: &[Finding]) -> bool {
        let known_errors: &FxHashSet<FindingKey> = &self.known_errors;
        found.iter().any(|other| {
            other.severity == Severity::Error && !known_errors.contains(&FindingKey::of(other))
        })
    }

    fn judge(&self, finding: &Finding<'a>, trial: &TargetContext) -> Option<Passed> {
        let found = self.rules.check_target(trial).findings;

        let left: Vec<_> = found
            .iter()
            .filter(|other| FindingKey::of(other) == FindingKey::of(finding))
            .collect();
        if self.has_a_new_error(&found)
            || left.iter().any(|other| other.severity >= finding.severity)
        {
            return None;
        }

        let mut passed = Passed {
            serving: None,
            warnings_left: left.len(),
        };
        if let Some(RemedyHint::Room(rollout)) = finding.remedy_hint
            && let Some(next) = trial
                .result_of(rollout.workload.meta)
                .and_then(|result| result.next.as_ref())
        {
            // Stalling on something else instead, even if only perhaps, is no way out.
            if !next.trace.finished() && left.is_empty() {
                return None;
            }
            // A trial's search is brief, so one that was cut short shows no gain.
            if matches!(next.uncertainty, Some(Uncertainty::SearchLimit)) {
                return None;
            }

            if next.replaces_pods() {
                passed.serving = Some(Serving {
                    fewest: next.trace.fewest_serving,
                    replicas: next.replicas,
                });
            }
        }
        Some(passed)
    }
}
