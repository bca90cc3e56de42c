//! Holds a policy of any kind to the limit on its steps.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::Value;

use super::engine::{Answer, Engine, Stop};
use super::request::Request;
use crate::expressions::{Memo, budget};
use crate::limits;
use crate::model::Meta;

pub(super) struct Limited {
    engine: Box<dyn Engine>,
    /// Every copy of the policy shares it, in whichever target or trial it is.
    has_overrun: Arc<AtomicBool>,
}

impl Limited {
    pub fn new(engine: Box<dyn Engine>, policy: &Meta) -> Self {
        static OVERRUNS: Memo<AtomicBool> = Memo::new();

        let key = format!("{policy}\n{}", policy.yaml.written());
        Self {
            engine,
            has_overrun: OVERRUNS.get(&key, AtomicBool::default),
        }
    }

    /// A policy that has run out once would most likely do so for each workload. It keeps enough
    /// steps for the requests that it has no trouble with.
    fn ask<T>(&self, question: impl FnOnce() -> T) -> Answer<T> {
        let steps = if self.has_overrun.load(Ordering::Relaxed) {
            limits::POLICY_STEPS_AFTER_OVERRUN
        } else {
            limits::POLICY_STEPS
        };

        budget::within(steps, question).map_err(|_| {
            self.has_overrun.store(true, Ordering::Relaxed);
            Stop::Unknown(format!(
                "more than {} steps, which is rolllint's limit",
                limits::POLICY_STEPS
            ))
        })
    }
}

impl Engine for Limited {
    fn mutate(&self, request: &Request) -> Answer<Option<Value>> {
        self.ask(|| self.engine.mutate(request))?
    }

    fn validate(&self, request: &Request) -> Vec<Stop> {
        self.ask(|| self.engine.validate(request))
            .unwrap_or_else(|stop| vec![stop])
    }
}
