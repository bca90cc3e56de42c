//! Kyverno's ValidatingPolicy and MutatingPolicy, which are Kubernetes' own with autogen and no
//! binding.

use serde_json::Value;

use super::selection;
use crate::expressions::{Data, Fault};
use crate::policy::engine::{self, Answer, Denial, Engine, Stop};
use crate::policy::reach::Reach;
use crate::policy::request::{Request, items};
use crate::policy::{cel, matching};

pub(super) struct CelPolicy {
    pub name: String,
    pub spec: Value,
    pub namespace: Option<String>,
    pub exceptions: Vec<Value>,
}

impl CelPolicy {
    /// Autogen needs the policy to be about all pods and nothing else.
    fn is_copied_to(&self, request: &Request) -> bool {
        let constraints = &self.spec["matchConstraints"];
        let is_about_pods = matches!(items(&constraints["resourceRules"]), [rule] if rule["resources"] == serde_json::json!(["pods"]) && rule["resourceNames"].is_null());
        let is_listed = self.spec["autogen"]["podControllers"]["controllers"]
            .as_array()
            .is_none_or(|kinds| kinds.iter().any(|kind| *kind == request.resource()));

        is_about_pods
            && is_listed
            && constraints["objectSelector"].is_null()
            && constraints["excludeResourceRules"].is_null()
            && !matches!(request.kind(), "Pod" | "Rollout")
    }

    fn view<'r, 's, 'a>(
        &self,
        request: &'r Request<'s, 'a>,
    ) -> Result<Option<&'r Request<'s, 'a>>, Fault> {
        let is_elsewhere = self
            .namespace
            .as_ref()
            .is_some_and(|own| own != request.around.namespace);
        if is_elsewhere
            || selection::is_filtered_out(request)
            || self.spec["evaluation"]["admission"]["enabled"] == false
            || self.spec["matchConstraints"].is_null()
        {
            return Ok(None);
        }

        let view = if self.is_copied_to(request) {
            request.on_template().unwrap_or(request)
        } else {
            request
        };
        if !matching::matches_resources(&self.spec["matchConstraints"], view)? {
            return Ok(None);
        }

        let mut scope = cel::scope(&self.spec, view, Data::Null);
        for exception in self.exceptions.iter().filter(|exception| {
            items(&exception["policyRefs"])
                .iter()
                .any(|policy| policy["name"] == *self.name)
        }) {
            if cel::conditions_hold(
                &exception["matchConditions"],
                &mut cel::scope(exception, request, Data::Null),
            )
            .unwrap_or(true)
            {
                return Ok(None);
            }
        }
        Ok(cel::conditions_hold(&self.spec["matchConditions"], &mut scope)?.then_some(view))
    }

    fn denial(&self, request: &Request) -> Result<Option<Denial>, Fault> {
        match self.view(request)? {
            Some(view) => cel::validate(
                &self.spec["validations"],
                &mut cel::scope(&self.spec, view, Data::Null),
            ),
            None => Ok(None),
        }
    }

    fn mutation(&self, request: &Request) -> Result<Option<Value>, Fault> {
        let Some(view) = self.view(request)? else {
            return Ok(None);
        };

        // Kyverno is more lenient than the API server about what a mutation may touch, so no
        // failure here is taken for its own.
        let object = cel::mutate(&self.spec, view, &Data::Null).map_err(|fault| match fault {
            Fault::Error(error) => Fault::needs(format!("a mutation that fails here: {error}")),
            unknown => unknown,
        })?;
        Ok(Some(if view.kind() == request.kind() {
            object
        } else {
            request.with_template(&object)
        }))
    }
}

impl Engine for CelPolicy {
    fn reach(&self) -> Reach {
        match &self.namespace {
            Some(own) => Reach::only(own),
            None => Reach::selected_by(&self.spec["matchConstraints"]["namespaceSelector"]),
        }
    }

    fn mutate(&self, request: &Request) -> Answer<Option<Value>> {
        if self.spec["mutations"].is_null() || self.spec["targetMatchConstraints"].is_object() {
            return Ok(None);
        }
        self.mutation(request)
            .or_else(|fault| engine::answer(Err(fault), &self.spec["failurePolicy"]).map(|()| None))
    }

    fn validate(&self, request: &Request) -> Vec<Stop> {
        let is_enforced = self.spec["validationActions"]
            .as_array()
            .is_none_or(|actions| actions.iter().any(|action| action == "Deny"));
        if !is_enforced || self.spec["validations"].is_null() {
            return Vec::new();
        }
        Vec::from_iter(engine::answer(self.denial(request), &self.spec["failurePolicy"]).err())
    }
}
