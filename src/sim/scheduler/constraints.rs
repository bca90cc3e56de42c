//! What one set of pods asks of a node, with its rules resolved to the other sets that they are
//! about.

use rustc_hash::{FxHashMap, FxHashSet};

use super::conflicts::{self, Conflict, RevisionMatch};
use super::topology::{Extent, Topologies, TopologyId};
use super::units::Units;
use super::volumes::Tie;
use crate::admission::AdmittedPod;
use crate::ids::{IdVec, id};
use crate::model::{LabelIndex, PodTerm, Spread};
use crate::sim::ids::{PodSetId, ResourceId};
use crate::yaml::YamlNode;

id! {
    /// The position of a list of the nodes that some pods may use. Many sets share one.
    AccessId
}

/// A rule that keeps a set's pods out of the domains that hold pods of another set.
pub(super) struct Repulsion<'a> {
    pub from: PodSetId,
    pub topology: TopologyId,
    pub conflict: Conflict<'a>,
}

/// An affinity term or a spread constraint, with the sets whose pods it counts.
pub(super) struct CountingTerm<'a> {
    pub sets: Vec<PodSetId>,
    pub topology: TopologyId,
    pub at: YamlNode<'a>,
}

pub(super) struct SpreadTerm<'a> {
    pub term: CountingTerm<'a>,
    pub spread: &'a Spread<'a>,
}

pub struct Constraints<'a> {
    /// It is empty for a workload that has no pod.
    pub request: IdVec<ResourceId, Units>,
    pub access: AccessId,
    /// It is `None` for a class that the target does not define.
    pub priority: Option<i64>,
    pub(super) preempts: bool,
    pub(super) has_budget: bool,
    pub is_daemon: bool,
    pub(super) tie: Option<Tie<'a>>,
    pub(super) repulsions: Vec<Repulsion<'a>>,
    pub(super) affinities: Vec<CountingTerm<'a>>,
    pub(super) spreads: Vec<SpreadTerm<'a>>,
}

impl Constraints<'_> {
    pub(super) fn new(request: IdVec<ResourceId, Units>, access: AccessId) -> Self {
        Self {
            request,
            access,
            priority: None,
            preempts: false,
            has_budget: false,
            is_daemon: false,
            tie: None,
            repulsions: Vec::new(),
            affinities: Vec::new(),
            spreads: Vec::new(),
        }
    }

    /// The resources that it asks for some of.
    pub fn requested(&self) -> impl Iterator<Item = ResourceId> {
        self.request
            .ids()
            .filter(|&resource| self.request[resource] > 0)
    }

    /// Whether only resources and node rules decide where its pods go.
    pub fn is_plain(&self) -> bool {
        self.repulsions.is_empty() && !self.counts_pods()
    }

    pub fn has_volumes_of_its_own(&self) -> bool {
        self.tie.is_some()
    }

    pub fn counts_pods(&self) -> bool {
        !self.affinities.is_empty() || !self.spreads.is_empty()
    }

    /// Whether its affinity or its spread counts the pods of a set.
    pub fn counts(&self, set: PodSetId) -> bool {
        let spreads = self.spreads.iter().map(|spread| &spread.term);
        let mut terms = self.affinities.iter().chain(spreads);
        terms.any(|term| term.sets.contains(&set))
    }

    /// Whether the placement of a set bears on this one's other than by taking room.
    pub fn is_related_to(&self, set: PodSetId) -> bool {
        let mut repulsions = self.repulsions.iter();
        repulsions.any(|repulsion| repulsion.from == set) || self.counts(set)
    }

    pub fn is_drawn_to(&self, set: PodSetId) -> bool {
        self.affinities.iter().any(|term| term.sets.contains(&set))
    }

    /// Whether every pod that it could join is in one of these sets, or in the new revision of one.
    pub fn is_drawn_only_to(&self, sets: &[PodSetId]) -> bool {
        let is_among =
            |wanted: &PodSetId| sets.iter().any(|set| set.workload() == wanted.workload());
        self.affinities
            .iter()
            .any(|term| !term.sets.is_empty() && term.sets.iter().all(is_among))
    }

    /// Whether it must join pods that nothing in the target provides.
    pub fn needs_unknown_pods(&self) -> bool {
        self.affinities.iter().any(|term| term.sets.is_empty())
    }

    /// The topologies in which it keeps away from a set.
    pub fn repelled_in(&self, from: PodSetId) -> FxHashSet<TopologyId> {
        self.repulsions
            .iter()
            .filter(|repulsion| repulsion.from == from)
            .map(|repulsion| repulsion.topology)
            .collect()
    }
}

/// Something that two pods cannot both have in one place.
#[derive(PartialEq, Eq, Hash)]
enum Exclusive<'a> {
    HostPort(i64),
    Claim(&'a str),
    Disk(&'a str),
}

/// Finds the sets that a rule is about, without trying every pair of sets.
pub(super) struct Resolver<'s, 'a> {
    pods: IdVec<PodSetId, Option<&'s AdmittedPod<'a>>>,
    by_label: LabelIndex<'a, PodSetId>,
}

impl<'s, 'a> Resolver<'s, 'a> {
    pub fn new(pods: IdVec<PodSetId, Option<&'s AdmittedPod<'a>>>) -> Self {
        let mut resolver = Self {
            pods,
            by_label: LabelIndex::default(),
        };

        if resolver
            .present()
            .any(|(_, pod)| pod.spec.pod_terms().next().is_some())
        {
            let mut by_label = LabelIndex::default();
            for (set, pod) in resolver.present() {
                by_label.add(set, &pod.spec.labels);
            }
            resolver.by_label = by_label;
        }
        resolver
    }

    fn present(&self) -> impl Iterator<Item = (PodSetId, &'s AdmittedPod<'a>)> {
        self.pods
            .with_ids()
            .filter_map(|(set, pod)| Some((set, (*pod)?)))
    }

    /// Gives every set its affinity terms, spread constraints and repulsions.
    pub fn resolve(
        &self,
        constraints: &mut IdVec<PodSetId, Constraints<'a>>,
        topologies: &mut Topologies<'a>,
    ) {
        for (set, pod) in self.present() {
            let attracting = self.selected_by_all(&pod.spec.affinity, set);
            for term in &pod.spec.affinity {
                constraints[set].affinities.extend(counting_term(
                    term,
                    attracting.clone(),
                    topologies,
                ));
            }

            for spread in &pod.spec.spreads {
                if let Some(term) =
                    counting_term(&spread.term, self.selected(&spread.term, set), topologies)
                {
                    constraints[set].spreads.push(SpreadTerm { term, spread });
                }
            }
        }

        for (set, from) in self.pairs_that_may_conflict() {
            let (Some(pod), Some(other)) = (self.pods[set], self.pods[from]) else {
                continue;
            };
            for conflict in conflicts::conflicts(pod, other, revision_match(set, from)) {
                let topology = topologies.id_of(conflict.extent);
                constraints[set].repulsions.push(Repulsion {
                    from,
                    topology,
                    conflict,
                });
            }
        }
    }

    /// The sets that a term of the set `owner` selects.
    fn selected(&self, term: &PodTerm<'a>, owner: PodSetId) -> Vec<PodSetId> {
        let (Some(selector), Some(pod)) = (&term.selector, self.pods[owner]) else {
            return Vec::new();
        };

        let mut sets = self.by_label.candidates(selector).to_vec();
        sets.retain(|&set| {
            self.pods[set].is_some_and(|other| {
                conflicts::selects(term, pod, other, revision_match(owner, set))
            })
        });
        sets
    }

    /// A pod counts for affinity only if it matches every term.
    fn selected_by_all(&self, terms: &[PodTerm<'a>], owner: PodSetId) -> Vec<PodSetId> {
        let Some((first, others)) = terms.split_first() else {
            return Vec::new();
        };

        let mut sets = self.selected(first, owner);
        for term in others {
            let selected = self.selected(term, owner);
            sets.retain(|set| selected.contains(set));
        }
        sets
    }

    /// Each pair is given in both orders.
    fn pairs_that_may_conflict(&self) -> Vec<(PodSetId, PodSetId)> {
        let mut pairs = Vec::new();
        let mut holders: FxHashMap<Exclusive, Vec<PodSetId>> = FxHashMap::default();

        for (set, pod) in self.present() {
            let mut others = Vec::new();
            let ports = pod
                .spec
                .host_ports
                .iter()
                .map(|port| Exclusive::HostPort(port.port));
            let claims =
                conflicts::exclusive_claims(pod).map(|claim| Exclusive::Claim(claim.text()));
            let disks = pod
                .spec
                .disks
                .iter()
                .map(|disk| Exclusive::Disk(disk.id.text()));
            for exclusive in ports.chain(claims).chain(disks) {
                let holders = holders.entry(exclusive).or_default();
                holders.push(set);
                others.extend_from_slice(holders);
            }
            for term in &pod.spec.anti_affinity {
                others.extend(self.selected(term, set));
            }

            pairs.extend(
                others
                    .into_iter()
                    .flat_map(|other| [(set, other), (other, set)]),
            );
        }

        pairs.sort_unstable();
        pairs.dedup();
        pairs
    }
}

fn revision_match(set: PodSetId, other: PodSetId) -> RevisionMatch {
    if set == other {
        RevisionMatch::Same
    } else {
        RevisionMatch::Different
    }
}

/// A rule over domains that are only guessed proves nothing, so it is dropped as if it were met.
fn counting_term<'a>(
    term: &PodTerm<'a>,
    sets: Vec<PodSetId>,
    topologies: &mut Topologies<'a>,
) -> Option<CountingTerm<'a>> {
    let topology = topologies.id_of(Extent::Label(term.topology_key));
    if topologies.all[topology].is_guessed {
        return None;
    }
    Some(CountingTerm {
        sets,
        topology,
        at: term.at,
    })
}
