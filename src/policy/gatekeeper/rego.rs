//! Runs a template's Rego. regorus is built without the built-ins that use the network or the
//! clock.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use regorus::utils::limits::ExecutionTimerConfig;
use regorus::{Engine, LimitError, Value};

use super::timing::{Late, ModuleClock, Overtime};
use super::{built_ins, negation, print, worker};
use crate::expressions::{Fault, Memo, budget};
use crate::limits;
use crate::policy::engine::Denial;
use crate::policy::request::{Request, UNKNOWN_USER};

/// Words that show a module to need the cluster, each with what it needs. Left empty, those would
/// give false answers.
const NEEDS: [(&str, &str); 4] = [
    ("data.inventory", "the objects in `data.inventory`"),
    ("external_data", "external data"),
    ("time.now", "the clock"),
    ("rand.", "chance"),
];

/// regorus looks at its clock once in this many of its steps. One step can copy a large value.
const CLOCK_INTERVAL: NonZeroU32 = NonZeroU32::new(8).unwrap();

/// How long after its time a module is given to stop. A busy machine can hold up any thread.
const GRACE: Duration = Duration::from_secs(2);

static RUN_OVERTIME: Overtime = Overtime::new(limits::REGO_RUN_OVERTIME);

pub(super) struct Rego {
    /// The template's own module, and then its libraries.
    pub modules: Vec<String>,
    pub is_v1: bool,
}

struct Compiled {
    /// An engine prepares itself when it is first used, so each thread takes one that has been,
    /// and gives it back.
    idle: Mutex<Vec<Engine>>,
    fresh: Engine,
    rule: String,
    /// Whether it is known to mean to regorus what it means to OPA.
    is_exact: bool,
    clock: ModuleClock,
}

impl Rego {
    pub fn violation(
        &self,
        request: &Request,
        parameters: &serde_json::Value,
    ) -> Result<Option<Denial>, Fault> {
        static COMPILED: Memo<Option<Compiled>> = Memo::new();

        let source = self.modules.concat();
        let user = request
            .controller
            .is_none()
            .then_some(("userInfo", UNKNOWN_USER));
        if let Some((_, need)) = NEEDS
            .into_iter()
            .chain(user)
            .find(|(word, _)| source.contains(word))
        {
            return Err(Fault::needs(need));
        }

        let compiled = COMPILED.get(&source, || self.compile());
        let compiled = compiled
            .as_ref()
            .as_ref()
            .ok_or_else(|| Fault::needs("Rego that rolllint cannot compile"))?;
        let review = request
            .rego_review
            .get_or_init(|| request.whole().into())
            .clone();
        let parameters = if parameters.is_null() {
            Value::new_object()
        } else {
            parameters.clone().into()
        };

        let input = Value::from(BTreeMap::from([
            (Value::from("review"), review),
            (Value::from("parameters"), parameters),
        ]));
        let violations = compiled
            .clock
            .run(&RUN_OVERTIME, |time| compiled.evaluate(&input, time))
            .ok_or_else(|| Fault::needs("more time than rolllint's limit for Rego"))??;

        let first = match &violations {
            Value::Set(all) => all.iter_sorted().next(),
            Value::Array(all) => all.iter().next(),
            _ => None,
        };
        match first {
            _ if !compiled.is_exact => Err(Fault::lacks("a form of negation")),
            None => Ok(None),
            Some(violation) => {
                let message = violation["msg"].as_string().map_or("", |message| message);
                Ok(Some(Denial::saying(message)))
            }
        }
    }

    fn compile(&self) -> Option<Compiled> {
        let mut engine = Engine::new();
        engine.set_rego_v0(!self.is_v1);
        engine.set_strict_builtin_errors(false);
        engine.set_gather_prints(true);
        built_ins::add_to(&mut engine)?;

        let mut is_exact = true;
        let mut packages = Vec::new();
        for (number, module) in self.modules.iter().enumerate() {
            let module = print::erase(module)?;
            let hoisted = negation::hoist(&module);
            is_exact &= hoisted.is_some();
            packages.push(
                engine
                    .add_policy(format!("{number}.rego"), hoisted.unwrap_or(module))
                    .ok()?,
            );
        }
        Some(Compiled {
            idle: Mutex::default(),
            fresh: engine,
            rule: format!("{}.violation", packages.first()?),
            is_exact,
            clock: ModuleClock::new(),
        })
    }
}

impl Compiled {
    fn idle(&self) -> MutexGuard<'_, Vec<Engine>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Gives the module's violations.
    fn evaluate(&self, input: &Value, time: Duration) -> Result<Result<Value, Fault>, Late> {
        let taken = self.idle().pop();
        let mut engine = taken.unwrap_or_else(|| self.fresh.clone());
        engine.set_input(input.clone());
        engine.set_execution_timer_config(ExecutionTimerConfig {
            limit: time,
            check_interval: CLOCK_INTERVAL,
        });

        let rule = self.rule.clone();
        let steps = budget::steps_left();
        let job = move || {
            budget::within(steps, || Attempt {
                violations: engine
                    .eval_rule(rule)
                    .map_err(|error| error.downcast().ok()),
                steps: steps - budget::steps_left(),
                engine,
            })
        };
        let Ok(attempt) = worker::run(time + GRACE, job).ok_or(Late::Abandoned)? else {
            return Ok(Err(budget::exhaust().into()));
        };

        match attempt.violations {
            Ok(violations) => {
                self.idle().push(attempt.engine);
                Ok(budget::spend(attempt.steps)
                    .map(|()| violations)
                    .map_err(Fault::from))
            }
            Err(Some(LimitError::TimeLimitExceeded { .. })) => Err(Late::Stopped),
            Err(_) => Ok(Err(Fault::needs("Rego that rolllint cannot evaluate"))),
        }
    }
}

/// What a worker hands back.
struct Attempt {
    /// An error is `None` unless it is one of regorus' limits.
    violations: Result<Value, Option<LimitError>>,
    steps: usize,
    engine: Engine,
}
