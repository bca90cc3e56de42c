//! Keeps a policy from giving an answer that rests on what a snapshot left out.

use serde_json::Value;

use super::engine::{Answer, Engine, Stop};
use super::reach::Reach;
use super::request::Request;
use crate::model::Meta;
use crate::secrets::OMITTED;
use crate::yaml::{Lookup, YamlNode};

/// A snapshot sets this field on a policy that lost more than the data which it writes into pods.
pub const INCOMPLETE: &str = "incomplete";

/// A snapshot has `OMITTED` for what a policy writes into these fields.
const OMITTED_FIELDS: &[&str] = &["env", "args", "command", "httpHeaders"];

const NEED: &str = "a value that the snapshot leaves out, since it may be secret";

pub fn mentions_omitted_fields(code: &str) -> bool {
    code.split(|letter: char| !letter.is_ascii_alphanumeric())
        .any(|word| OMITTED_FIELDS.contains(&word))
}

pub(super) struct Guarded {
    engine: Box<dyn Engine>,
    is_incomplete: bool,
    mutates: bool,
    may_read_omitted_fields: bool,
}

impl Guarded {
    /// `parts` are the policy and the objects that have a say in what it does.
    pub fn new(engine: Box<dyn Engine>, policy: &Meta, parts: &[&Meta]) -> Self {
        let mut rules = policy.spec().get("rules").items();
        let only_mutates =
            policy.group == "mutations.gatekeeper.sh" || policy.kind.contains("Mutating");

        // A policy that writes a variable mentions `env`, and need not read it.
        let validations: Vec<_> = if only_mutates {
            Vec::new()
        } else if policy.spec().has("rules") {
            rules.clone().filter(|rule| rule.has("validate")).collect()
        } else {
            parts.iter().filter_map(|part| part.spec()).collect()
        };

        Self {
            engine,
            is_incomplete: parts.iter().any(|part| part.yaml.is_true(INCOMPLETE)),
            mutates: only_mutates || rules.any(|rule| rule.has("mutate")),
            may_read_omitted_fields: validations
                .iter()
                .any(|code| code.find(&is_about_omitted_fields).is_some()),
        }
    }
}

fn is_about_omitted_fields(code: YamlNode) -> bool {
    mentions_omitted_fields(code.text()) || code.keys().any(mentions_omitted_fields)
}

impl Engine for Guarded {
    fn reach(&self) -> Reach {
        if self.is_incomplete {
            Reach::everywhere()
        } else {
            self.engine.reach()
        }
    }

    fn mutate(&self, request: &Request) -> Answer<Option<Value>> {
        if self.is_incomplete && self.mutates {
            return Err(Stop::Unknown(NEED.into()));
        }
        self.engine.mutate(request)
    }

    fn validate(&self, request: &Request) -> Vec<Stop> {
        let reads_what_is_omitted = self.may_read_omitted_fields && has_omitted(request.object());

        if self.is_incomplete || reads_what_is_omitted {
            return vec![Stop::Unknown(NEED.into())];
        }
        self.engine.validate(request)
    }
}

fn has_omitted(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(has_omitted),
        Value::Object(entries) => entries.values().any(has_omitted),
        _ => value == OMITTED,
    }
}
