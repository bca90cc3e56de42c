//! Calls a function by its name.

use hcl_edit::expr::FuncCall;

use super::arguments::{Arguments, Needs};
use super::{collections, encoding, numbers, text};
use crate::terraform::fault::{HclFault, HclResult};
use crate::terraform::instances;
use crate::terraform::scope::Scope;
use crate::terraform::value::{HclData, Value};

impl Scope<'_, '_> {
    pub fn call(&self, call: &FuncCall) -> HclResult<Value> {
        let name = call.name.name.as_str();
        if let "try" | "can" = name {
            return self.attempt(call);
        }

        let mut all: Vec<Value> = call
            .args
            .iter()
            .map(|one| self.evaluate(one))
            .collect::<HclResult<_>>()?;
        if call.args.expand_final()
            && let Some(last) = all.pop()
        {
            match last.items() {
                Some(items) => all.extend_from_slice(items),
                None if last.is_unknown() => return Ok(self.derived_from(last, call)),
                None => return Err(HclFault::NotOfType("a list")),
            }
        }
        for argument in &all {
            self.evaluator.spend_on(argument)?;
        }

        if let ("sensitive", [secret]) = (name, all.as_slice()) {
            return Ok(instances::hidden(secret, "sensitive"));
        }
        if let Some(result) = self.file_function(name, &all) {
            return result;
        }

        let tables = [
            text::FUNCTIONS,
            collections::FUNCTIONS,
            numbers::FUNCTIONS,
            encoding::FUNCTIONS,
        ];
        let Some(&(function, needs, run)) = tables.into_iter().flatten().find(|row| row.0 == name)
        else {
            return Ok(Value::derived(name, &all));
        };

        let arguments = Arguments {
            function,
            all: &all,
        };
        let has_shape =
            |value: &Value| !value.is_unknown() && !matches!(value.data, HclData::Open(..));
        match needs {
            Needs::All if !all.iter().all(Value::is_known) => arguments.unknown(),
            Needs::Shapes if !all.iter().all(has_shape) => arguments.unknown(),
            _ => run(arguments),
        }
    }

    /// An unknown value may turn out to be a fault, so neither function knows its result then.
    fn attempt(&self, call: &FuncCall) -> HclResult<Value> {
        let is_try = call.name.name.as_str() == "try";

        for expression in call.args.iter() {
            match self.evaluate(expression) {
                Err(fault @ HclFault::Limit(_)) => return Err(fault),
                Err(_) => {}
                Ok(value) if is_try => return Ok(value),
                Ok(value) if value.is_unknown() => return Ok(self.derived_from(value, call)),
                Ok(_) => return Ok(true.into()),
            }
        }

        if is_try {
            return Err(HclFault::Arguments("try"));
        }
        Ok(false.into())
    }
}
