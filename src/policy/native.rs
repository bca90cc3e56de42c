//! ValidatingAdmissionPolicy and MutatingAdmissionPolicy.

use serde_json::Value;

use super::engine::{self, Answer, Denial, Engine, Stop};
use super::reach::Reach;
use super::request::{Request, items};
use super::{cel, matching};
use crate::expressions::{Data, Fault};

/// A policy with one of its bindings.
pub(super) struct Bound {
    pub policy: Value,
    pub binding: Value,
}

impl Bound {
    /// The params to run it with, which are none if it is not about the request.
    fn runs(&self, request: &Request, is_enforced: bool) -> Answer<Vec<Data>> {
        let unless_forgiven = |fault| match Stop::of(fault, &self.policy["failurePolicy"]) {
            Some(stop) if is_enforced => Err(stop),
            _ => Ok(Vec::new()),
        };

        let constraints = [
            &self.policy["matchConstraints"],
            &self.binding["matchResources"],
        ];
        match matching::all(
            constraints
                .into_iter()
                .map(|constraints| matching::matches_resources(constraints, request)),
        ) {
            Ok(true) => {}
            Ok(false) => return Ok(Vec::new()),
            Err(fault) => return unless_forgiven(fault),
        }

        let reference = &self.binding["paramRef"];
        match cel::params(&self.policy["paramKind"], reference, request) {
            // This is a fault of the binding, and so refuses whatever its actions are.
            Ok(found)
                if found.is_empty()
                    && reference["parameterNotFoundAction"] == "Deny"
                    && self.policy["failurePolicy"] != "Ignore" =>
            {
                Err(Stop::Denied(Denial::saying(
                    "no params found for policy binding with `Deny` parameterNotFoundAction",
                )))
            }
            Ok(found) => Ok(if is_enforced { found } else { Vec::new() }),
            Err(fault) => unless_forgiven(fault),
        }
    }

    fn denial(&self, request: &Request, params: Data) -> Result<Option<Denial>, Fault> {
        let mut scope = cel::scope(&self.policy, request, params);
        if !cel::conditions_hold(&self.policy["matchConditions"], &mut scope)? {
            return Ok(None);
        }
        cel::validate(&self.policy["validations"], &mut scope)
    }

    fn mutation(&self, request: &Request, params: &Data) -> Result<Option<Value>, Fault> {
        if !cel::conditions_hold(
            &self.policy["matchConditions"],
            &mut cel::scope(&self.policy, request, params.clone()),
        )? {
            return Ok(None);
        }
        cel::mutate(&self.policy, request, params).map(Some)
    }
}

impl Engine for Bound {
    /// Both selectors must hold, and teams are mostly told apart by the binding's.
    fn reach(&self) -> Reach {
        Reach::selected_by(&self.binding["matchResources"]["namespaceSelector"])
    }

    fn mutate(&self, request: &Request) -> Answer<Option<Value>> {
        if self.policy["mutations"].is_null() {
            return Ok(None);
        }

        let mut changed: Option<Request> = None;
        for params in self.runs(request, true)? {
            match self.mutation(changed.as_ref().unwrap_or(request), &params) {
                Ok(object) => {
                    changed = object.map(|object| request.with_object(object)).or(changed)
                }
                Err(fault) => engine::answer(Err(fault), &self.policy["failurePolicy"])?,
            }
        }
        Ok(changed.map(|changed| changed.object().clone()))
    }

    fn validate(&self, request: &Request) -> Vec<Stop> {
        if self.policy["validations"].is_null() {
            return Vec::new();
        }

        match self.runs(
            request,
            items(&self.binding["validationActions"])
                .iter()
                .any(|action| action == "Deny"),
        ) {
            Ok(all) => all
                .into_iter()
                .filter_map(|params| {
                    engine::answer(self.denial(request, params), &self.policy["failurePolicy"])
                        .err()
                })
                .collect(),
            Err(stop) => vec![stop],
        }
    }
}
