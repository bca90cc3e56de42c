//! Keeps a policy from refusing or changing a request for a reason that rolllint may have wrong.

use serde_json::Value;

use super::engine::{Answer, Engine, Stop};
use super::request::Request;
use crate::model::{Meta, reading};
use crate::yaml::{Lookup, YamlNode};

/// Each client fills in these options of a request in its own way.
const UNFILLED_FIELDS: &[&str] = &[
    "fieldManager",
    "fieldValidation",
    "request.uid",
    "review.uid",
];

/// A policy with one of these in it may be about a mesh's proxy.
const WORDS_FOR_A_PROXY: &[&str] = &["istio", "linkerd", "proxy", "sidecar"];

pub(super) struct Hedged {
    engine: Box<dyn Engine>,
    /// What it needs for any request, in words that can follow "it needs".
    need: Option<String>,
    reads_the_namespace: bool,
    may_read_a_proxy: bool,
}

impl Hedged {
    /// `parts` are the policy and the objects that have a say in what it does. `unknown_kinds` are
    /// the cluster's objects whose kinds are not read.
    pub fn new(
        engine: Box<dyn Engine>,
        policy: &Meta,
        parts: &[&Meta],
        unknown_kinds: &[&Meta],
    ) -> Self {
        let mentions = |word: &str| {
            let mut specs = parts.iter().filter_map(|part| part.spec());
            specs.any(|spec| spec.written().contains(word))
        };

        let unread = parts.iter().find_map(|part| {
            let field = reading::unread_fields(part.group, part.kind, part.spec())
                .into_iter()
                .next()?;
            Some(format!(
                "`{}` of {part}, which rolllint does not read",
                field.name
            ))
        });
        // A kind whose name ends in Policy acts by itself. Any other may exempt from policies.
        let stranger = unknown_kinds
            .iter()
            .find(|other| {
                reading::are_of_one_tool(other.group, policy.group)
                    && !other.kind.ends_with("Policy")
            })
            .map(|other| format!("{other}, whose kind rolllint does not read"));
        let variable = parts
            .iter()
            .find_map(|part| unfilled_variable(part.spec()?))
            .map(|name| format!("the value of {name}"));
        let option = UNFILLED_FIELDS
            .iter()
            .find(|field| mentions(field))
            .map(|field| format!("the {field} that the client sends"));

        Self {
            engine,
            need: unread.or(stranger).or(variable).or(option),
            reads_the_namespace: mentions("amespace") || policy.kind == "Policy",
            may_read_a_proxy: WORDS_FOR_A_PROXY.iter().copied().any(mentions),
        }
    }

    fn need_for(&self, request: &Request) -> Option<String> {
        if self.reads_the_namespace && request.around.is_namespace_guessed {
            return Some("the namespace of the workload, which you can give with -n".into());
        }
        if self.may_read_a_proxy && gets_a_proxy(request) {
            return Some("the pod as its mesh leaves it".into());
        }
        self.need.clone()
    }
}

/// The first `${NAME}` that a deploy has yet to fill in. One in a message changes no answer.
fn unfilled_variable(value: YamlNode<'_>) -> Option<&str> {
    if let Some(start) = value.text().find("${") {
        let rest = &value.text()[start..];
        let is_a_name =
            rest[2..].starts_with(|letter: char| letter.is_ascii_alphabetic() || letter == '_');
        return match rest.find('}') {
            Some(end) if is_a_name => Some(&rest[..=end]),
            _ => None,
        };
    }

    let entries = value.entries().filter(|(key, _)| key.text() != "message");
    let mut inner = entries.map(|(_, inner)| inner).chain(value.items());
    inner.find_map(unfilled_variable)
}

fn gets_a_proxy(request: &Request) -> bool {
    const SWITCHES: &[&str] = &[
        "istio-injection",
        "istio.io/rev",
        "sidecar.istio.io/inject",
        "linkerd.io/inject",
    ];
    if request.kind() != "Pod" {
        return false;
    }

    let of_namespace = request.around.namespace_metadata().unwrap_or_default();
    let owners = [&of_namespace, &request.object()["metadata"]];
    let mut mappings = owners
        .iter()
        .flat_map(|owner| [&owner["labels"], &owner["annotations"]]);
    mappings.any(|mapping| {
        let mut values = SWITCHES
            .iter()
            .filter_map(|switch| mapping[switch].as_str());
        values.any(|value| !matches!(value, "disabled" | "false"))
    })
}

impl Engine for Hedged {
    fn mutate(&self, request: &Request) -> Answer<Option<Value>> {
        let changed = self.engine.mutate(request);
        let has_an_effect = match &changed {
            Ok(object) => object
                .as_ref()
                .is_some_and(|object| object != request.object()),
            Err(stop) => matches!(stop, Stop::Denied(_)),
        };

        match has_an_effect.then(|| self.need_for(request)).flatten() {
            Some(need) => Err(Stop::Unknown(need)),
            None => changed,
        }
    }

    fn validate(&self, request: &Request) -> Vec<Stop> {
        let hedged = |stop| match stop {
            Stop::Denied(_) if let Some(need) = self.need_for(request) => Stop::Unknown(need),
            stop => stop,
        };
        self.engine
            .validate(request)
            .into_iter()
            .map(hedged)
            .collect()
    }
}
