//! One row of the table of built-in rules.

use super::context::{NamespaceContext, Repository, TargetContext};
use super::page::Page;
use crate::finding::Findings;
use crate::model::{ClusterObjects, Namespace, Target};
use crate::policy;
use crate::sim::Upgrade;

pub(super) struct Rule {
    pub id: &'static str,
    /// The text of its file in `rules/`.
    pub page: &'static str,
    pub checks: &'static [Check],
    /// Without these it finds nothing, so its silence says nothing.
    pub needs: &'static [RuleInput],
}

/// A rule's function, by what it looks at.
pub(super) enum Check {
    Namespace(for<'a> fn(&NamespaceContext<'a>, &mut Findings<'a>)),
    Target(for<'a> fn(&TargetContext<'a>, &mut Findings<'a>)),
    /// Only `rolllint drain` runs it.
    Upgrade(for<'a> fn(&Target<'a>, &Upgrade<'a>, &mut Findings<'a>)),
    Repository(for<'a> fn(&Repository<'a>, &mut Findings<'a>)),
}

/// Something that a run may or may not be given.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RuleInput {
    /// A change of a certain sort from the running revision. Most commits are of another sort.
    Change,
    /// An upgrade to play, which no check has.
    Drain,
    /// How long the pipeline waits.
    Timeout,
    /// The share that a peak should leave free.
    Headroom,
    Nodes,
    /// Some rules stand in for the nodes, and say nothing once those are described.
    NoNodes,
    Quota,
    LimitRange,
    /// A namespace that enforces a Pod Security level.
    PodSecurityLevel,
    /// An admission policy.
    Policy,
}

impl RuleInput {
    /// Those that a target's own objects supply. Any of them may come from `--cluster`, and so be
    /// missing from another run.
    pub fn in_cluster(cluster: &ClusterObjects) -> Vec<Self> {
        let mut inputs = vec![if cluster.has_nodes() {
            Self::Nodes
        } else {
            Self::NoNodes
        }];

        if cluster
            .objects()
            .any(|object| policy::is_policy(&object.meta))
        {
            inputs.push(Self::Policy);
        }
        for input in cluster.namespaces.iter().flat_map(Self::in_namespace) {
            if !inputs.contains(&input) {
                inputs.push(input);
            }
        }
        inputs
    }

    pub fn is_namespaced(self) -> bool {
        matches!(
            self,
            Self::Quota | Self::LimitRange | Self::PodSecurityLevel
        )
    }

    pub fn in_namespace(namespace: &Namespace) -> Vec<Self> {
        let mut inputs = Vec::new();
        if !namespace.quotas.is_empty() {
            inputs.push(Self::Quota);
        }
        if !namespace.limit_ranges.is_empty() {
            inputs.push(Self::LimitRange);
        }
        if namespace.pod_security_level().is_some() {
            inputs.push(Self::PodSecurityLevel);
        }
        inputs
    }
}

impl Rule {
    pub const fn needing(self, needs: &'static [RuleInput]) -> Self {
        Self { needs, ..self }
    }

    /// Pages are parsed on demand, so that a check pays nothing for them. A test reads every one.
    pub fn page(&self) -> Option<Page> {
        serde_yaml::from_str(self.page).ok()
    }
}
