//! One object of any kind, read into the view that its kind has.

use super::autoscaler::Autoscaler;
use super::claim::ClaimTemplate;
use super::header::Meta;
use super::kinds::{View, WorkloadKind};
use super::limit_range::LimitRange;
use super::node::Node;
use super::pdb::DisruptionBudget;
use super::pod::PodSpec;
use super::quota::{self, ResourceQuota};
use super::reader::{Reader, ValidationError};
use super::resources::Amounts;
use super::validate;
use super::workload_spec::WorkloadSpec;
use crate::quantity::Quantity;
use crate::yaml::{Lookup, YamlNode};

#[derive(Debug)]
pub enum Body<'a> {
    Workload(Box<WorkloadSpec<'a>>),
    Quota(Box<ResourceQuota<'a>>),
    LimitRange(Box<LimitRange<'a>>),
    Budget(Box<DisruptionBudget<'a>>),
    Autoscaler(Box<Autoscaler<'a>>),
    Node(Box<Node<'a>>),
    /// It holds `None` if the claim's size is not known.
    Claim(Option<Box<ClaimTemplate<'a>>>),
    RuntimeClass {
        overhead: Amounts<'a>,
    },
    PodTemplate(Option<Box<PodSpec<'a>>>),
    /// Rules read what they need of it from its tree.
    Other,
}

impl<'a> Body<'a> {
    fn read(view: View, meta: Meta<'a>, reader: &mut Reader<'a>) -> Self {
        match view {
            View::Workload(kind) => {
                Self::Workload(Box::new(WorkloadSpec::read(kind, &meta, reader)))
            }
            View::Quota => Self::Quota(Box::new(ResourceQuota::read(meta, reader))),
            View::LimitRange => Self::LimitRange(Box::new(LimitRange::read(meta, reader))),
            View::Budget => Self::Budget(Box::new(DisruptionBudget::read(meta, reader))),
            View::Autoscaler => Self::Autoscaler(Box::new(Autoscaler::read(meta, reader))),
            View::Node => Self::Node(Box::new(Node::read(&meta, reader))),
            View::Claim => Self::Claim(ClaimTemplate::read(meta.yaml, reader).map(Box::new)),
            View::PodTemplate => Self::PodTemplate(meta.yaml.get("template").map(|template| {
                Box::new(PodSpec::read(
                    template,
                    WorkloadKind::Rollout.pod_labels(),
                    reader,
                ))
            })),
            View::RuntimeClass => Self::RuntimeClass {
                overhead: Amounts::read(meta.yaml.get("overhead").get("podFixed"), reader),
            },
        }
    }
}

#[derive(Debug)]
pub struct Object<'a> {
    pub meta: Meta<'a>,
    pub body: Body<'a>,
    /// The API server's reasons to refuse it.
    pub errors: Vec<ValidationError<'a>>,
    /// The first placeholder among the values that the simulation needs.
    pub placeholder: Option<YamlNode<'a>>,
    /// For a dumped pod or claim, the kind and name of the workload that it belongs to, if the
    /// target has that.
    pub owner: Option<(&'a str, &'a str)>,
    /// For a manifest, the dumped object that it replaces.
    pub replaces: Option<YamlNode<'a>>,
}

impl<'a> Object<'a> {
    pub fn read(meta: Meta<'a>) -> Self {
        let mut reader = Reader {
            drops_nulls: meta.applier.is_some(),
            ..Reader::default()
        };
        let body = match meta.facts().and_then(|facts| facts.view) {
            Some(view) => Body::read(view, meta, &mut reader),
            None => Body::Other,
        };

        if let Body::Workload(workload) = &body
            && meta.is_linted
            && !meta.is_live
            && workload.kind != WorkloadKind::DeploymentConfig
        {
            validate::workload(&meta, workload, &mut reader);
        }
        if meta.is_linted && !meta.is_live {
            validate::types(&meta, &mut reader);
            if (meta.group, meta.kind) == ("", "Secret") {
                validate::secret_keys(&meta, &mut reader);
            }
            if let Body::Quota(quota) = &body {
                validate::quota_scopes(quota, &mut reader);
            }
        }
        match body {
            Body::Other => validate::unread_kind(&meta, &mut reader),
            _ => validate::namespace(&meta, &mut reader),
        }

        Self {
            meta,
            body,
            errors: reader.errors,
            placeholder: reader.placeholder,
            owner: None,
            replaces: None,
        }
    }

    /// What is in use of a quota may have come from a dump, which a copy of its manifest lacks.
    pub fn keep_usage_of(&mut self, original: &Self) {
        if let (Body::Quota(copy), Body::Quota(original)) = (&mut self.body, &original.body) {
            copy.used = original.used.clone();
        }
    }

    pub fn is_valid(&self) -> bool {
        self.errors.is_empty()
    }

    pub fn workload(&self) -> Option<&WorkloadSpec<'a>> {
        match &self.body {
            Body::Workload(workload) => Some(workload),
            _ => None,
        }
    }

    /// What the object itself uses of a quota resource. Its pods are charged apart from it.
    pub fn quota_usage(&self, resource: &str) -> Quantity {
        match &self.body {
            Body::Claim(Some(claim)) => claim.quota_usage(resource),
            Body::Claim(None) => Quantity::ZERO,
            _ => quota::object_usage(&self.meta, resource),
        }
    }
}
