//! Labels, selectors, and an index that spares matching every selector against every pod.

use std::fmt;

use rustc_hash::FxHashMap;

use crate::yaml::{Lookup, YamlNode};

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Labels<'a> {
    pairs: Vec<(&'a str, &'a str)>,
    /// The keys that a controller adds, with values that no manifest can foresee.
    generated: &'static [&'static str],
}

/// These differ for each pod of a StatefulSet.
pub const POD_NAME_LABEL: &str = "statefulset.kubernetes.io/pod-name";
pub const POD_INDEX_LABEL: &str = "apps.kubernetes.io/pod-index";

/// A null in a map of strings reaches the API server as an empty one.
fn label_value(value: YamlNode<'_>) -> &str {
    if value.is_null() { "" } else { value.text() }
}

impl<'a> Labels<'a> {
    pub fn read(mapping: Option<YamlNode<'a>>) -> Self {
        Self {
            pairs: mapping
                .entries()
                .map(|(key, value)| (key.text(), label_value(value)))
                .collect(),
            generated: &[],
        }
    }

    pub(super) fn with_generated(self, generated: &'static [&'static str]) -> Self {
        Self { generated, ..self }
    }

    pub fn get(&self, key: &str) -> Option<&'a str> {
        let written = self
            .iter()
            .find(|(name, _)| *name == key)
            .map(|(_, value)| value);
        written.or_else(|| self.generated.contains(&key).then_some("<generated>"))
    }

    pub fn iter(&self) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.pairs.iter().copied()
    }

    /// Has no effect on what `get` gives for a key that is there already.
    pub fn add(&mut self, key: &'a str, value: &'a str) {
        self.pairs.push((key, value));
    }
}

/// An operator with its values.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Operator<'a> {
    Equals(&'a str),
    In(Vec<&'a str>),
    NotIn(Vec<&'a str>),
    Exists,
    DoesNotExist,
    Gt(i64),
    Lt(i64),
}

impl<'a> Operator<'a> {
    pub fn read(expression: YamlNode<'a>) -> Self {
        let values = expression.get("values").items().map(YamlNode::text);
        Self::named(expression.str("operator"), values.collect())
    }

    pub fn named(name: &str, values: Vec<&'a str>) -> Self {
        let number = values.first().and_then(|value| value.parse().ok());

        match (name, number) {
            ("NotIn", _) => Self::NotIn(values),
            ("Exists", _) => Self::Exists,
            ("DoesNotExist", _) => Self::DoesNotExist,
            ("Gt", Some(number)) => Self::Gt(number),
            ("Lt", Some(number)) => Self::Lt(number),
            _ => Self::In(values),
        }
    }

    /// `value` is `None` where the label is absent.
    pub fn accepts(&self, value: Option<&str>) -> bool {
        let number = || value?.parse::<i64>().ok();

        match self {
            Self::Equals(wanted) => value == Some(wanted),
            Self::In(wanted) => value.is_some_and(|value| wanted.contains(&value)),
            Self::NotIn(unwanted) => value.is_none_or(|value| !unwanted.contains(&value)),
            Self::Exists => value.is_some(),
            Self::DoesNotExist => value.is_none(),
            Self::Gt(bound) => number().is_some_and(|number| number > *bound),
            Self::Lt(bound) => number().is_some_and(|number| number < *bound),
        }
    }

    /// The values that it accepts, if it lists them.
    pub fn values(&self) -> Option<&[&'a str]> {
        match self {
            Self::Equals(value) => Some(std::slice::from_ref(value)),
            Self::In(values) => Some(values),
            _ => None,
        }
    }

    /// The value that it demands, if it accepts just one.
    pub fn only_value(&self) -> Option<&'a str> {
        match self {
            Self::Equals(value) => Some(value),
            Self::In(values) if values.len() == 1 => Some(values[0]),
            _ => None,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Requirement<'a> {
    pub key: &'a str,
    pub operator: Operator<'a>,
}

impl Requirement<'_> {
    pub fn is_met_by(&self, labels: &Labels) -> bool {
        self.operator.accepts(labels.get(self.key))
    }
}

impl fmt::Display for Requirement<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let key = self.key;

        match &self.operator {
            Operator::Equals(value) => write!(out, "{key}={value}"),
            Operator::In(values) => write!(out, "{key} in ({})", values.join(",")),
            Operator::NotIn(values) => write!(out, "{key} notin ({})", values.join(",")),
            Operator::Exists => write!(out, "{key}"),
            Operator::DoesNotExist => write!(out, "!{key}"),
            Operator::Gt(bound) => write!(out, "{key}>{bound}"),
            Operator::Lt(bound) => write!(out, "{key}<{bound}"),
        }
    }
}

/// Every requirement must hold, so an empty selector matches everything.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Selector<'a> {
    pub requirements: Vec<Requirement<'a>>,
}

impl<'a> Selector<'a> {
    /// Reads `matchLabels` and `matchExpressions`.
    pub fn read(yaml: YamlNode<'a>) -> Self {
        let mut selector = Self::of_labels(yaml.get("matchLabels"));
        selector.add_expressions(yaml.get("matchExpressions"));
        selector
    }

    /// Reads a plain mapping, as a Service or a `nodeSelector` has.
    pub fn of_labels(mapping: Option<YamlNode<'a>>) -> Self {
        let mut selector = Self::default();
        for (key, value) in mapping.entries() {
            selector.require(key.text(), Operator::Equals(label_value(value)));
        }
        selector
    }

    pub(super) fn add_expressions(&mut self, list: Option<YamlNode<'a>>) {
        for expression in list.items() {
            self.require(expression.str("key"), Operator::read(expression));
        }
    }

    pub(super) fn require(&mut self, key: &'a str, operator: Operator<'a>) {
        self.requirements.push(Requirement { key, operator });
    }

    pub(super) fn names_single_pods(&self) -> bool {
        self.requirements
            .iter()
            .any(|requirement| matches!(requirement.key, POD_NAME_LABEL | POD_INDEX_LABEL))
    }

    pub fn is_empty(&self) -> bool {
        self.requirements.is_empty()
    }

    pub fn matches(&self, labels: &Labels) -> bool {
        self.requirements
            .iter()
            .all(|requirement| requirement.is_met_by(labels))
    }
}

impl fmt::Display for Selector<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts: Vec<_> = self.requirements.iter().map(ToString::to_string).collect();
        out.write_str(&parts.join(","))
    }
}

/// Finds, among many sets of labels, the few that a selector could match. `I` identifies a set.
#[derive(Debug)]
pub struct LabelIndex<'a, I> {
    by_label: FxHashMap<(&'a str, &'a str), Vec<I>>,
    all: Vec<I>,
}

impl<I> Default for LabelIndex<'_, I> {
    fn default() -> Self {
        Self {
            by_label: FxHashMap::default(),
            all: Vec::new(),
        }
    }
}

impl<'a, I: Copy> LabelIndex<'a, I> {
    pub fn add(&mut self, id: I, labels: &Labels<'a>) {
        self.all.push(id);
        for label in labels.iter() {
            self.by_label.entry(label).or_default().push(id);
        }
    }

    /// Every set that matches is among these, which are in the order of adding.
    pub fn candidates<'s>(&'s self, selector: &Selector<'s>) -> &'s [I] {
        let by_label: &'s FxHashMap<(&'s str, &'s str), Vec<I>> = &self.by_label;

        let mut fewest = self.all.as_slice();
        for Requirement { key, operator } in &selector.requirements {
            let Some(value) = operator.only_value() else {
                continue;
            };
            let with_label = by_label.get(&(key, value)).map_or(&[][..], Vec::as_slice);
            if with_label.len() < fewest.len() {
                fewest = with_label;
            }
        }
        fewest
    }
}
