//! What every kind of policy can be asked.

use serde_json::Value;

use super::reach::Reach;
use super::request::Request;
use crate::expressions::Fault;

#[derive(Default)]
pub(super) struct Denial {
    pub rule: String,
    pub message: String,
    /// A JSON pointer to the field at fault. It is empty if that is not known.
    pub pointer: String,
}

impl Denial {
    pub fn saying(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            ..Self::default()
        }
    }
}

pub(super) enum Stop {
    Denied(Denial),
    /// It holds words that can follow "it needs".
    Unknown(String),
}

/// `Ok` lets a request through.
pub(super) type Answer<T = ()> = Result<T, Stop>;

impl Stop {
    /// It is `None` for an error that the failure policy forgives.
    pub fn of(fault: Fault, failure_policy: &Value) -> Option<Self> {
        match fault {
            Fault::Unknown(need) => Some(Self::Unknown(need)),
            Fault::Error(_) if failure_policy == "Ignore" => None,
            Fault::Error(error) => Some(Self::Denied(Denial::saying(format!(
                "it fails with an error, and so refuses: {error}"
            )))),
        }
    }
}

/// Turns what a rule found into an answer.
pub(super) fn answer(found: Result<Option<Denial>, Fault>, failure_policy: &Value) -> Answer {
    match found {
        Ok(denial) => denial.map_or(Ok(()), |denial| Err(Stop::Denied(denial))),
        Err(fault) => Stop::of(fault, failure_policy).map_or(Ok(()), Err),
    }
}

pub(super) trait Engine: Send + Sync {
    /// It may be wider than the truth, and never narrower.
    fn reach(&self) -> Reach {
        Reach::everywhere()
    }

    /// Gives the changed object, if it changes it.
    fn mutate(&self, _request: &Request) -> Answer<Option<Value>> {
        Ok(None)
    }

    /// Gives what stops the request, for each of its rules that does.
    fn validate(&self, _request: &Request) -> Vec<Stop> {
        Vec::new()
    }
}
