//! A plain enumeration of every way in which one Deployment can roll on a tiny cluster.
//!
//! It shares no code with the simulator and takes no shortcut: it tries every first placement, and
//! from there every order of single events. The tests hold the search to it.

use std::collections::HashSet;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use crate::testing::{Example, Manifest, affinity};

/// All sizes are in CPUs.
#[derive(Debug, Clone)]
pub struct TinyCluster {
    pub nodes: Vec<u32>,
    pub neighbours: Vec<Neighbour>,
    pub replicas: u32,
    pub old_size: u32,
    pub new_size: u32,
    pub max_surge: u32,
    pub max_unavailable: u32,
    pub rule: Rule,
    /// Whether both revisions have a higher priority than the neighbours.
    pub outranks_neighbours: bool,
}

#[derive(Debug, Clone, Copy)]
pub struct Neighbour {
    pub replicas: u32,
    pub size: u32,
}

/// What the Deployment's pods ask of their nodes, besides room.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Rule {
    Anywhere,
    OnePerNode,
    AwayFromFirstNeighbour,
    /// The old pods may be anywhere.
    NewPodsAvoidFirstNode,
}

/// The ways in which the rollout can end.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Endings {
    pub finishes: bool,
    pub stalls: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Pod {
    Neighbour(usize),
    Old,
    Starting,
    New,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
struct State {
    /// Each pod with its node, sorted.
    placed: Vec<(Pod, usize)>,
    pending: u32,
}

impl State {
    fn count(&self, wanted: Pod) -> u32 {
        self.placed.iter().filter(|(pod, _)| *pod == wanted).count() as u32
    }

    fn with(&self, pod: Pod, node: usize) -> Self {
        let mut state = self.clone();
        state.placed.push((pod, node));
        state.placed.sort();
        state
    }

    fn without(&self, position: usize) -> Self {
        let mut state = self.clone();
        state.placed.remove(position);
        state
    }
}

impl TinyCluster {
    /// The same random clusters on every run.
    pub fn samples(count: usize) -> Vec<Self> {
        let mut runner = TestRunner::deterministic();
        let clusters = Self::any();
        (0..count)
            .map(|_| clusters.new_tree(&mut runner).unwrap().current())
            .collect()
    }

    /// Up to 3 nodes and 6 pods, of which there is at least one way to run them all.
    fn any() -> impl Strategy<Value = Self> {
        let neighbour =
            (1..=2_u32, 1..=4_u32).prop_map(|(replicas, size)| Neighbour { replicas, size });
        let rules = [
            Rule::Anywhere,
            Rule::Anywhere,
            Rule::OnePerNode,
            Rule::AwayFromFirstNeighbour,
            Rule::NewPodsAvoidFirstNode,
        ];
        let parts = (
            prop::collection::vec(2..=8_u32, 1..=3),
            prop::collection::vec(neighbour, 0..=2),
            1..=4_u32,
            (1..=3_u32, 1..=4_u32),
            prop::sample::select(vec![(1, 0), (1, 0), (2, 0), (0, 1), (1, 1), (0, 2)]),
            prop::sample::select(rules.to_vec()),
            prop::bool::weighted(0.25),
        );

        parts
            .prop_map(
                |(nodes, neighbours, replicas, sizes, strategy, rule, outranks_neighbours)| Self {
                    outranks_neighbours,
                    nodes,
                    neighbours,
                    replicas,
                    old_size: sizes.0,
                    new_size: sizes.1,
                    max_surge: strategy.0,
                    max_unavailable: strategy.1.min(replicas),
                    rule,
                },
            )
            .prop_filter("the running revision fits", |cluster| {
                cluster.running_pods().len() <= 6 && !cluster.first_placements().is_empty()
            })
    }

    /// The same cluster as rolllint's input. The Deployment that rolls is named `web`.
    pub fn example(&self) -> Example {
        let strategy = format!(
            "strategy: {{rollingUpdate: {{maxSurge: {}, maxUnavailable: {}}}}},",
            self.max_surge, self.max_unavailable
        );
        let class = if self.outranks_neighbours {
            "priorityClassName: system-cluster-critical,"
        } else {
            ""
        };
        let old_rule = match self.rule {
            Rule::Anywhere | Rule::NewPodsAvoidFirstNode => String::new(),
            Rule::OnePerNode => affinity("podAntiAffinity", "web"),
            Rule::AwayFromFirstNeighbour => affinity("podAntiAffinity", "neighbour-0"),
        };
        let new_rule = match self.rule {
            Rule::NewPodsAvoidFirstNode => "nodeSelector: {place: later},",
            _ => &old_rule,
        };
        let [old_rule, new_rule] = [&old_rule, new_rule].map(|rule| format!("{class}{rule}"));

        let old = Manifest {
            spec: &strategy,
            pod: &old_rule,
            ..Manifest::deployment("web", self.replicas, self.old_size * 1000)
        };
        let new = Manifest {
            cpu: self.new_size * 1000,
            pod: &new_rule,
            ..old.with_new_image()
        };

        let mut neighbours = String::new();
        for (number, neighbour) in self.neighbours.iter().enumerate() {
            let name = format!("neighbour-{number}");
            neighbours +=
                &Manifest::deployment(&name, neighbour.replicas, neighbour.size * 1000).text();
        }

        let mut example =
            Example::of(&[&new.text(), &neighbours]).from(&[&old.text(), &neighbours]);
        for (node, cpu) in self.nodes.iter().enumerate() {
            let place = if node == 0 { "first" } else { "later" };
            example = example.on(&format!("cpu={cpu},label=place={place}"));
        }
        example
    }

    pub fn endings(&self) -> Endings {
        let mut endings = Endings::default();
        let mut to_visit = self.first_placements();
        let mut seen = HashSet::new();

        while let Some(state) = to_visit.pop() {
            if !seen.insert(state.clone()) {
                continue;
            }
            let next = self.next_states(&state);
            if next.is_empty() && state.count(Pod::New) == self.replicas {
                endings.finishes = true;
            } else if next.is_empty() {
                endings.stalls = true;
            }
            to_visit.extend(next);
        }
        endings
    }

    fn running_pods(&self) -> Vec<Pod> {
        let mut pods = vec![Pod::Old; self.replicas as usize];
        for (number, neighbour) in self.neighbours.iter().enumerate() {
            pods.extend(vec![Pod::Neighbour(number); neighbour.replicas as usize]);
        }
        pods
    }

    fn first_placements(&self) -> Vec<State> {
        let mut states = vec![State {
            placed: Vec::new(),
            pending: 0,
        }];
        for pod in self.running_pods() {
            states = states
                .iter()
                .flat_map(|state| self.placements_of(pod, state))
                .collect();
        }
        states
    }

    /// The states after each event that can come next.
    fn next_states(&self, state: &State) -> Vec<State> {
        let old = state.count(Pod::Old);
        let new = state.pending + state.count(Pod::Starting) + state.count(Pod::New);
        let available = old + state.count(Pod::New);
        let mut next = Vec::new();

        if new < self.replicas && old + new < self.replicas + self.max_surge {
            next.push(State {
                pending: state.pending + 1,
                ..state.clone()
            });
        }
        if state.pending > 0 {
            let scheduled = State {
                pending: state.pending - 1,
                ..state.clone()
            };
            let placements = self.placements_of(Pod::Starting, &scheduled);
            if placements.is_empty() && self.outranks_neighbours {
                next.extend(self.preemptions(&scheduled));
            }
            next.extend(placements);
        }
        for (position, &(pod, node)) in state.placed.iter().enumerate() {
            if pod == Pod::Starting {
                next.push(state.without(position).with(Pod::New, node));
            }
            if pod == Pod::Old
                && available + self.max_unavailable > self.replicas
                && self.may_go_first(node, state)
            {
                next.push(state.without(position));
            }
        }
        next
    }

    /// In a rollout that moves one pod at a time, the ReplicaSet deletes from a node with the most
    /// of the Deployment's pods.
    fn may_go_first(&self, node: usize, state: &State) -> bool {
        let related = |node| {
            let own = state
                .placed
                .iter()
                .filter(|(pod, _)| !matches!(pod, Pod::Neighbour(_)));
            own.filter(|(_, at)| *at == node).count()
        };
        let mut old = state.placed.iter().filter(|(pod, _)| *pod == Pod::Old);

        self.max_surge + self.max_unavailable > 1
            || state.count(Pod::New) == 0
            || old.all(|&(_, other)| related(other) <= related(node))
    }

    /// The states in which a new pod has taken the room of the fewest neighbours. Their successors
    /// are left out, since they never keep room from a pod that outranks them.
    fn preemptions(&self, state: &State) -> Vec<State> {
        let mut emptied = vec![state.clone()];

        while !emptied.is_empty() {
            let mut smaller = Vec::new();
            for state in &emptied {
                for (position, (pod, _)) in state.placed.iter().enumerate() {
                    if matches!(pod, Pod::Neighbour(_)) {
                        smaller.push(state.without(position));
                    }
                }
            }

            let placed: Vec<_> = smaller
                .iter()
                .flat_map(|state| self.placements_of(Pod::Starting, state))
                .collect();
            if !placed.is_empty() {
                return placed;
            }
            emptied = smaller;
        }
        Vec::new()
    }

    fn placements_of(&self, pod: Pod, state: &State) -> Vec<State> {
        (0..self.nodes.len())
            .filter(|&node| self.fits(pod, node, state))
            .map(|node| state.with(pod, node))
            .collect()
    }

    fn fits(&self, pod: Pod, node: usize, state: &State) -> bool {
        if self.rule == Rule::NewPodsAvoidFirstNode && pod == Pod::Starting && node == 0 {
            return false;
        }

        let mut used = self.size(pod);
        for &(other, _) in state.placed.iter().filter(|(_, at)| *at == node) {
            if self.repels(pod, other) || self.repels(other, pod) {
                return false;
            }
            used += self.size(other);
        }
        used <= self.nodes[node]
    }

    fn repels(&self, pod: Pod, other: Pod) -> bool {
        match (self.rule, pod, other) {
            (_, Pod::Neighbour(_), _) => false,
            (Rule::OnePerNode, _, other) => !matches!(other, Pod::Neighbour(_)),
            (Rule::AwayFromFirstNeighbour, _, other) => other == Pod::Neighbour(0),
            _ => false,
        }
    }

    fn size(&self, pod: Pod) -> u32 {
        match pod {
            Pod::Neighbour(number) => self.neighbours[number].size,
            Pod::Old => self.old_size,
            Pod::Starting | Pod::New => self.new_size,
        }
    }
}
