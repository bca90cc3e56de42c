//! What a pod asks of its node and of the pods around it. Preferences are left out, since they
//! never block a pod.

use super::labels::{Labels, Operator, POD_INDEX_LABEL, POD_NAME_LABEL, Selector};
use super::node::Taint;
use crate::yaml::{Lookup, YamlNode};

pub const HOSTNAME_LABEL: &str = "kubernetes.io/hostname";
/// In a node selector, this key stands for the node's name.
pub const NODE_NAME_FIELD: &str = "metadata.name";

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
/// Labels that controllers add, with a value of their own for each revision.
const REVISION_LABELS: &[&str] = &[
    "pod-template-hash",
    "controller-revision-hash",
    "rollouts-pod-template-hash",
    "pod-template-generation",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Toleration<'a> {
    key: &'a str,
    /// It is `None` for the operator `Exists`, which tolerates any value.
    value: Option<&'a str>,
    effect: &'a str,
}

impl<'a> Toleration<'a> {
    fn read(yaml: YamlNode<'a>) -> Self {
        let value = match yaml.str("operator") {
            "Exists" => None,
            _ => Some(yaml.str("value")),
        };
        Self {
            key: yaml.str("key"),
            value,
            effect: yaml.str("effect"),
        }
    }

    pub fn tolerates(&self, taint: &Taint) -> bool {
        (self.effect.is_empty() || self.effect == taint.effect)
            && (self.key.is_empty() || self.key == taint.key)
            && self.value.is_none_or(|value| value == taint.value)
    }
}

/// What decides which nodes a pod may use, whatever pods are on them.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct NodeRules<'a> {
    pub node_name: Option<&'a str>,
    pub selector: Selector<'a>,
    /// The terms of its node affinity. If there are any, one of them must match.
    pub terms: Vec<Selector<'a>>,
    pub tolerations: Vec<Toleration<'a>>,
    pub volumes: Vec<VolumeReach<'a>>,
}

impl<'a> NodeRules<'a> {
    /// Reads a pod's spec, or a RuntimeClass's `scheduling`.
    pub fn read(spec: Option<YamlNode<'a>>) -> Self {
        Self {
            node_name: spec.non_empty("nodeName").map(YamlNode::text),
            selector: Selector::of_labels(spec.get("nodeSelector")),
            terms: node_affinity(spec)
                .get("nodeSelectorTerms")
                .items()
                .map(node_selector_term)
                .collect(),
            tolerations: spec
                .get("tolerations")
                .items()
                .map(Toleration::read)
                .collect(),
            volumes: Vec::new(),
        }
    }

    /// Whether the rules name one node.
    pub fn name_one_node(&self) -> bool {
        let mut selectors = vec![&self.selector];
        if let [only_term] = &self.terms[..] {
            selectors.push(only_term);
        }

        let mut requirements = selectors
            .into_iter()
            .flat_map(|selector| &selector.requirements);
        self.node_name.is_some()
            || requirements.any(|requirement| {
                matches!(requirement.key, HOSTNAME_LABEL | NODE_NAME_FIELD)
                    && requirement.operator.only_value().is_some()
            })
    }
}

/// The nodes from which a bound volume can be used.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct VolumeReach<'a> {
    pub at: YamlNode<'a>,
    /// One of them must match.
    pub terms: Vec<Selector<'a>>,
}

impl<'a> VolumeReach<'a> {
    pub(super) fn of(volume: YamlNode<'a>) -> Option<Self> {
        let at = volume.get("spec").get("nodeAffinity").get("required")?;
        Some(Self {
            at,
            terms: at
                .get("nodeSelectorTerms")
                .items()
                .map(node_selector_term)
                .collect(),
        })
    }
}

/// The nodes for which a StorageClass makes volumes, unless that is any node.
pub fn allowed_topologies(class: YamlNode<'_>) -> Option<VolumeReach<'_>> {
    let at = class
        .get("allowedTopologies")
        .filter(|list| list.has_items())?;

    let mut terms = Vec::new();
    for term in at.items() {
        let mut selector = Selector::default();
        for label in term.get("matchLabelExpressions").items() {
            let values = label.get("values").items().map(YamlNode::text);
            selector.require(label.str("key"), Operator::In(values.collect()));
        }
        terms.push(selector);
    }
    Some(VolumeReach { at, terms })
}

fn node_selector_term(term: YamlNode) -> Selector {
    let mut selector = Selector::default();
    selector.add_expressions(term.get("matchExpressions"));
    selector.add_expressions(term.get("matchFields"));

    // Unlike an empty label selector, an empty term matches no node.
    if selector.is_empty() {
        selector.require(NODE_NAME_FIELD, Operator::DoesNotExist);
    }
    selector
}

pub(super) fn node_affinity(spec: Option<YamlNode>) -> Option<YamlNode> {
    spec.get("affinity").get("nodeAffinity").get(REQUIRED)
}

/// The first placeholder among the values that decide which nodes a pod may use.
pub(super) fn placeholder(spec: Option<YamlNode>) -> Option<YamlNode> {
    let parts = [
        spec.get("nodeName"),
        spec.get("nodeSelector"),
        spec.get("tolerations"),
        node_affinity(spec),
    ];
    parts
        .into_iter()
        .flatten()
        .find_map(|part| part.find(&YamlNode::is_placeholder))
}

/// The revisions whose pods a term selects, as seen from the pod that has the term.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Revisions {
    Any,
    Same,
    Others,
}

/// The pods that an affinity, anti-affinity or spread rule is about, and the node label that groups
/// them.
#[derive(Debug, Clone)]
pub struct PodTerm<'a> {
    pub at: YamlNode<'a>,
    pub topology_key: &'a str,
    /// A term with no selector selects no pod.
    pub selector: Option<Selector<'a>>,
    pub revisions: Revisions,
    /// An affinity term as an API server stores it that drops its lists of label keys.
    pub without_label_keys: Option<Box<Self>>,
    pub namespaces: Vec<&'a str>,
    pub namespace_selector: Option<Selector<'a>>,
}

impl<'a> PodTerm<'a> {
    pub(super) fn required(affinity: Option<YamlNode<'a>>, labels: &Labels<'a>) -> Vec<Self> {
        affinity
            .get(REQUIRED)
            .items()
            .map(|term| {
                let mut read = Self::read(term, labels);
                if term.has("matchLabelKeys") || term.has("mismatchLabelKeys") {
                    read.without_label_keys = Some(Box::new(Self::read(term, &Labels::default())));
                }
                read
            })
            .collect()
    }

    fn read(at: YamlNode<'a>, labels: &Labels<'a>) -> Self {
        let mut term = Self {
            at,
            topology_key: at.str("topologyKey"),
            selector: at.get("labelSelector").map(Selector::read),
            revisions: Revisions::Any,
            without_label_keys: None,
            namespaces: at.get("namespaces").items().map(YamlNode::text).collect(),
            namespace_selector: at.get("namespaceSelector").map(Selector::read),
        };

        // The API server merges these lists into the selector when it creates a pod.
        for key in at.get("matchLabelKeys").items().map(YamlNode::text) {
            term.add_label_key(key, Revisions::Same, labels.get(key).map(Operator::Equals));
        }
        for key in at.get("mismatchLabelKeys").items().map(YamlNode::text) {
            let operator = labels.get(key).map(|value| Operator::NotIn(vec![value]));
            term.add_label_key(key, Revisions::Others, operator);
        }
        term
    }

    fn add_label_key(
        &mut self,
        key: &'a str,
        revisions: Revisions,
        operator: Option<Operator<'a>>,
    ) {
        // A key that the pod lacks is ignored.
        if operator.is_none() {
            return;
        }

        if REVISION_LABELS.contains(&key) {
            self.revisions = revisions;
        } else if matches!(key, POD_NAME_LABEL | POD_INDEX_LABEL) {
            // No two pods have the same value.
            self.selector.take_if(|_| revisions == Revisions::Same);
        } else if let (Some(selector), Some(operator)) = (&mut self.selector, operator) {
            selector.require(key, operator);
        }
    }

    /// Keeps a pod off each node that has another revision of its workload, as an Argo strategy's
    /// `antiAffinity` does.
    pub(super) fn against_other_revisions(
        at: YamlNode<'a>,
        selector: Option<Selector<'a>>,
    ) -> Self {
        Self {
            at,
            topology_key: HOSTNAME_LABEL,
            selector,
            revisions: Revisions::Others,
            without_label_keys: None,
            namespaces: Vec::new(),
            namespace_selector: None,
        }
    }

    pub fn crosses_namespaces(&self) -> bool {
        !self.namespaces.is_empty() || self.namespace_selector.is_some()
    }
}

/// Whether any term, required or preferred, reaches into other namespaces. One quota scope depends
/// on that.
pub(super) fn crosses_namespaces(affinity: Option<YamlNode>) -> bool {
    ["podAffinity", "podAntiAffinity"]
        .into_iter()
        .flat_map(|kind| affinity.get(kind).entries())
        .flat_map(|(_, terms)| terms.items())
        .map(|term| term.get("podAffinityTerm").unwrap_or(term))
        .any(|term| term.get("namespaces").has_items() || term.has("namespaceSelector"))
}

/// A topology spread constraint that says `DoNotSchedule`.
#[derive(Debug, Clone)]
pub struct Spread<'a> {
    pub term: PodTerm<'a>,
    pub max_skew: u32,
    pub min_domains: u32,
    pub honours_affinity: bool,
    pub honours_taints: bool,
}

impl<'a> Spread<'a> {
    pub(super) fn required(list: Option<YamlNode<'a>>, labels: &Labels<'a>) -> Vec<Self> {
        list.items()
            .filter(|constraint| constraint.str("whenUnsatisfiable") == "DoNotSchedule")
            .map(|constraint| Self::read(constraint, labels))
            .collect()
    }

    fn read(yaml: YamlNode<'a>, labels: &Labels<'a>) -> Self {
        let number = |key| u32::try_from(yaml.int(key)?).ok();

        // Unlike affinity, spread counts no pod for an empty selector.
        let mut term = PodTerm::read(yaml, labels);
        term.selector
            .take_if(|selector| selector.is_empty() && term.revisions == Revisions::Any);

        Self {
            term,
            max_skew: number("maxSkew").unwrap_or(u32::MAX),
            min_domains: number("minDomains").unwrap_or(1),
            honours_affinity: yaml.str("nodeAffinityPolicy") != "Ignore",
            honours_taints: yaml.str("nodeTaintsPolicy") == "Honor",
        }
    }
}
