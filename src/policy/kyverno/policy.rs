//! ClusterPolicy and Policy.

use serde_json::Value;

use super::cel_policy::CelPolicy;
use super::variables::RuleContext;
use super::{conditions, rule, selection};
use crate::expressions::Fault;
use crate::model::Meta;
use crate::policy::engine::{self, Answer, Denial, Engine, Stop};
use crate::policy::exemptions;
use crate::policy::matching::{self, Match, has_wildcard_for};
use crate::policy::reach::Reach;
use crate::policy::request::{Request, items, template_pointer, text};
use crate::yaml::{Lookup, YamlNode};

/// `all` are the cluster's policy objects, among which are the exceptions.
pub fn engine(meta: &Meta, all: &[&Meta]) -> Box<dyn Engine> {
    let spec = meta.spec().map(YamlNode::to_json).unwrap_or_default();
    let exceptions = all
        .iter()
        .filter(|other| other.kind == "PolicyException" && other.group == meta.group)
        .filter_map(|other| other.spec())
        .map(YamlNode::to_json)
        .collect();
    let is_namespaced = meta.kind == "Policy" || meta.kind.starts_with("Namespaced");
    let namespace = is_namespaced.then(|| meta.namespace.to_owned());

    if meta.group == "policies.kyverno.io" {
        return Box::new(CelPolicy {
            name: meta.name.into(),
            spec,
            namespace,
            exceptions,
        });
    }

    let annotation = meta
        .annotations()
        .get("pod-policies.kyverno.io/autogen-controllers")
        .map(YamlNode::text);
    let autogen = selection::autogen_kinds(items(&spec["rules"]), annotation)
        .split(',')
        .map(|kind| kind.trim().into())
        .collect();
    Box::new(RulePolicy {
        name: meta.name.into(),
        spec,
        namespace,
        autogen,
        exceptions,
    })
}

struct RulePolicy {
    name: String,
    spec: Value,
    /// A Policy acts only in its own.
    namespace: Option<String>,
    autogen: Vec<String>,
    exceptions: Vec<Value>,
}

impl RulePolicy {
    fn rules(&self, request: &Request) -> &[Value] {
        let is_elsewhere = self
            .namespace
            .as_ref()
            .is_some_and(|own| own != request.around.namespace);
        if is_elsewhere || self.spec["admission"] == false || selection::is_filtered_out(request) {
            &[]
        } else {
            items(&self.spec["rules"])
        }
    }

    fn failure_policy(&self) -> &Value {
        self.spec["webhookConfiguration"]
            .get("failurePolicy")
            .unwrap_or(&self.spec["failurePolicy"])
    }

    /// The request as a rule sees it, if the rule is about it. That is its template if autogen has
    /// copied the rule.
    fn view<'r, 's, 'a>(
        &self,
        rule: &Value,
        request: &'r Request<'s, 'a>,
    ) -> Result<Option<&'r Request<'s, 'a>>, Fault> {
        let is_copied = self.autogen.iter().any(|kind| kind == request.kind())
            && selection::is_about_pods(rule);
        let view = if is_copied {
            request.on_template().unwrap_or(request)
        } else {
            request
        };

        let is_selected = selection::selects(rule, view);
        if is_selected == Ok(false) {
            return Ok(None);
        }
        let is_about_it = matching::all([
            is_selected,
            exemptions::is_called(&self.spec["webhookConfiguration"], request),
            matching::not(self.is_excepted(rule, request, is_copied)),
        ])?;
        Ok(is_about_it.then_some(view))
    }

    /// Exceptions can be turned off, but one that is in the input is taken to be in force.
    fn is_excepted(&self, rule: &Value, request: &Request, is_copied: bool) -> Match {
        let prefix = match request.kind() {
            "CronJob" if is_copied => "autogen-cronjob-",
            _ if is_copied => "autogen-",
            _ => "",
        };
        let names_it = |entry: &Value| {
            text(&entry["policyName"]).rsplit('/').next() == Some(&self.name)
                && has_wildcard_for(
                    &entry["ruleNames"],
                    &format!("{prefix}{}", text(&rule["name"])),
                )
        };

        matching::any(
            self.exceptions
                .iter()
                .filter(|exception| items(&exception["exceptions"]).iter().any(names_it))
                .map(|exception| {
                    matching::all([
                        selection::matches(&exception["match"], request),
                        conditions::hold(&exception["conditions"], &RuleContext::new(request)),
                    ])
                }),
        )
    }

    /// A rule's own action beats the policy's, and an override for the namespace beats either.
    fn is_enforced(&self, rule: &Value, request: &Request) -> Match {
        let own = items(&rule["verifyImages"])
            .first()
            .unwrap_or(&rule["validate"]);
        let is_enforce = |action: &Value| text(action).eq_ignore_ascii_case("enforce");

        for (action, overrides) in [
            (&own["failureAction"], &own["failureActionOverrides"]),
            (
                &self.spec["validationFailureAction"],
                &self.spec["validationFailureActionOverrides"],
            ),
        ] {
            for entry in items(overrides) {
                let is_named = entry["namespaces"].is_null()
                    || has_wildcard_for(&entry["namespaces"], request.around.namespace);
                if is_named && matching::selects_namespace(&entry["namespaceSelector"], request)? {
                    return Ok(is_enforce(&entry["action"]));
                }
            }
            if action.is_string() {
                return Ok(is_enforce(action));
            }
        }
        Ok(false)
    }

    fn denial(&self, rule: &Value, request: &Request) -> Result<Option<Denial>, Fault> {
        let is_enforced = self.is_enforced(rule, request);
        let Some(view) = (if is_enforced == Ok(false) {
            None
        } else {
            self.view(rule, request)?
        }) else {
            return Ok(None);
        };
        let Some(mut denial) = rule::validate(rule, view)? else {
            return Ok(None);
        };
        is_enforced?;

        // An update of an object that broke the rule already is let through.
        if rule["validate"]["allowExistingViolations"] != false
            && rule["validate"]["cel"].is_null()
            && let Some(old) = view.old.clone()
            && rule::validate(rule, &view.with_object(old))?.is_some()
        {
            return Ok(None);
        }

        if view.kind() != request.kind() && !denial.pointer.is_empty() {
            denial
                .pointer
                .insert_str(0, template_pointer(request.kind()));
        }
        Ok(Some(denial))
    }

    fn mutation(&self, rule: &Value, request: &Request) -> Result<Option<Value>, Fault> {
        let Some(view) = self.view(rule, request)? else {
            return Ok(None);
        };
        let object = rule::mutate(rule, view)?;

        Ok(Some(if view.kind() == request.kind() {
            object
        } else {
            request.with_template(&object)
        }))
    }
}

impl Engine for RulePolicy {
    fn reach(&self) -> Reach {
        match &self.namespace {
            Some(own) => Reach::only(own),
            None => Reach::any_of(
                items(&self.spec["rules"])
                    .iter()
                    .flat_map(selection::namespace_filters),
            ),
        }
    }

    fn mutate(&self, request: &Request) -> Answer<Option<Value>> {
        let mut changed: Option<Request> = None;

        // A rule with targets changes other objects, later.
        for rule in self
            .rules(request)
            .iter()
            .filter(|rule| rule["mutate"].is_object() || rule["verifyImages"].is_array())
            .filter(|rule| rule["mutate"]["targets"].is_null())
        {
            match self.mutation(rule, changed.as_ref().unwrap_or(request)) {
                Ok(Some(object)) => changed = Some(request.with_object(object)),
                Ok(None) => continue,
                Err(fault) => engine::answer(Err(fault), self.failure_policy())?,
            }
            if self.spec["applyRules"] == "One"
                && changed
                    .as_ref()
                    .is_some_and(|changed| changed.object() != request.object())
            {
                break;
            }
        }
        Ok(changed.map(|changed| changed.object().clone()))
    }

    fn validate(&self, request: &Request) -> Vec<Stop> {
        let rules = self
            .rules(request)
            .iter()
            .filter(|rule| rule["validate"].is_object() || rule["verifyImages"].is_array());
        let mut stops = Vec::new();

        for rule in rules {
            if let Err(mut stop) = engine::answer(self.denial(rule, request), self.failure_policy())
            {
                if let Stop::Denied(denial) = &mut stop {
                    denial.rule = text(&rule["name"]).into();
                }
                stops.push(stop);
            }
            if self.spec["applyRules"] == "One" && matches!(self.view(rule, request), Ok(Some(_))) {
                break;
            }
        }
        stops
    }
}
