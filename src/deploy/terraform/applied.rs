//! What one root applies to one cluster, for one environment.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::{manifests, release};
use crate::applier::{Applier, ApplierName, ApplyOptions, DeployTool};
use crate::deploy::declaration::DeployContext;
use crate::deploy::deployable::{Deployable, Deployed};
use crate::doubt::Doubt;
use crate::gap::GapCause;
use crate::render::terraform::{
    self as provider, HELM_RELEASE, Objects, Origins, PlannedResource, ResourceObject,
};
use crate::terraform::{Resource, Value};
use crate::yaml::Excerpt;
use rayon::prelude::*;

pub struct Applied {
    pub origins: Arc<Origins>,
    /// It names the environment and the cluster, as far as there are several.
    pub variant: Option<String>,
    pub(super) resources: Vec<PlannedResource>,
    /// The pools of its cluster, with the doubt that it is that cluster.
    pub nodes: Option<(Objects, Option<Doubt>)>,
    /// All of it has this doubt.
    pub doubt: Option<Doubt>,
}

/// Something that is deployed as one, with where it is written.
pub struct ApplyStep {
    pub name: ApplierName,
    pub file: PathBuf,
    pub line: Option<usize>,
    pub deployed: Deployed,
}

impl Applied {
    /// The file that stands for it.
    pub fn main_file(&self) -> PathBuf {
        self.origins
            .inputs
            .first()
            .unwrap_or(&self.origins.path)
            .clone()
    }

    pub fn steps(&self, context: DeployContext) -> Vec<ApplyStep> {
        let all: Vec<_> = self.resources.iter().collect();
        let objects: Vec<_> = all
            .par_iter()
            .map(|planned| {
                manifests::makes_an_object(&planned.resource.kind).then(|| object_of(planned, &all))
            })
            .collect();
        let mut steps = Vec::new();

        // The objects that are certain are rendered together. The provider replaces a typed resource
        // whose update would be refused, so those are apart from the manifests.
        let mut certain: BTreeMap<bool, Vec<ResourceObject>> = BTreeMap::new();
        for (planned, object) in self.resources.iter().zip(objects) {
            let resource = &planned.resource;
            let is_typed = provider::kind_of(&resource.kind).is_some();
            let mut step = self.step_of(resource);

            if resource.kind == HELM_RELEASE {
                self.add_release(planned, &mut step.deployed, context);
                certain
                    .entry(false)
                    .or_default()
                    .extend(unawaited_release(resource));
            } else if let Some(object) = object {
                match object {
                    Err(cause) => step.deployed.add(Err(cause)),
                    Ok(object) => match self.doubt_on(&object, resource) {
                        None => {
                            step.deployed
                                .unplayed
                                .extend(unknown_limit(&object).map(Into::into));
                            certain.entry(is_typed).or_default().push(object);
                        }
                        doubt => {
                            step.deployed
                                .units
                                .push(self.deployable(vec![object], is_typed, doubt))
                        }
                    },
                }
            } else if !manifests::KEY_WRITERS
                .iter()
                .any(|(writer, _)| *writer == resource.kind)
            {
                step.deployed.add(Err(GapCause::UnplayedKind));
            }

            if !step.deployed.units.is_empty() || !step.deployed.unplayed.is_empty() {
                steps.push(step);
            }
        }

        let mut deployed = Deployed {
            claims: self.origins.inputs.clone(),
            ..Deployed::default()
        };
        for (is_typed, objects) in certain
            .into_iter()
            .rev()
            .filter(|(_, objects)| !objects.is_empty())
        {
            deployed
                .units
                .push(self.deployable(objects, is_typed, None));
        }
        if let Some((nodes, doubt)) = &self.nodes {
            deployed.units.push(Deployable {
                doubt: doubt.clone(),
                ..Deployable::rendered(nodes.clone(), self.applier())
            });
        }

        let whole = ApplyStep {
            name: self.applier().name,
            file: self.main_file(),
            line: None,
            deployed,
        };
        steps.insert(0, whole);
        steps
    }

    fn step_of(&self, resource: &Resource) -> ApplyStep {
        ApplyStep {
            name: ApplierName::Terraform(resource.address.clone()),
            file: resource.place.source().path.clone(),
            line: (!self.origins.is_plan).then(|| resource.place.line()),
            deployed: Deployed::default(),
        }
    }

    fn applier(&self) -> Applier {
        let name = ApplierName::Terraform("Terraform".into());
        Applier::new(DeployTool::Terraform, name, Some("default".into()))
    }

    fn deployable(
        &self,
        objects: Vec<ResourceObject>,
        is_typed: bool,
        doubt: Option<Doubt>,
    ) -> Deployable {
        let objects = Objects {
            origins: Arc::clone(&self.origins),
            all: objects.into(),
        };
        let applier = Applier {
            options: ApplyOptions {
                recreates: is_typed,
                ..ApplyOptions::default()
            },
            ..self.applier()
        };

        Deployable {
            doubt,
            ..Deployable::rendered(objects, applier)
        }
    }

    fn add_release(
        &self,
        planned: &PlannedResource,
        deployed: &mut Deployed,
        context: DeployContext,
    ) {
        let mut release = release::deployable(planned, &self.origins, deployed, context);

        if let Ok(release) = &mut release {
            let unknown = planned.resource.depends_on_unknown.clone();
            release.doubt = unknown.map(Doubt::UnknownValue).or(release.doubt.take());
            let inputs = self.origins.inputs.iter();
            release.fed_by = inputs
                .filter_map(|path| Excerpt::standing_for(path))
                .collect();
        }
        deployed.add(release);
    }

    fn doubt_on(&self, object: &ResourceObject, resource: &Resource) -> Option<Doubt> {
        let manifest = &object.manifest;
        let unknown = resource.depends_on_unknown.as_deref();
        let unknown = unknown.or_else(|| provider::unknown_structure(manifest));

        // Objects that all have one unknown namespace are together, whatever it is.
        let namespace = manifest
            .get("metadata")
            .and_then(|metadata| metadata.get("namespace"));
        let unknown = unknown.or_else(|| {
            let own = namespace.filter(|own| own.is_unknown())?;
            self.names_another_namespace(own)
                .then(|| own.first_unknown())?
        });
        Some(Doubt::UnknownValue(unknown?.into()))
    }

    fn names_another_namespace(&self, own: &Value) -> bool {
        self.resources.iter().any(|other| {
            let metadata = other.resource.arguments.block("metadata");
            let namespace = metadata.and_then(|metadata| metadata.get("namespace"));
            namespace.is_some_and(|namespace| namespace.shown() != own.shown())
        })
    }
}

/// A quota that is not known cannot be played against, even by another target's workloads.
fn unknown_limit(object: &ResourceObject) -> Option<GapCause> {
    let kind = object.manifest.get("kind")?.text().ok()?;
    if !matches!(&*kind, "ResourceQuota" | "LimitRange") {
        return None;
    }
    Some(GapCause::UnknownValue(
        object.manifest.get("spec")?.first_unknown()?.into(),
    ))
}

fn object_of(
    planned: &PlannedResource,
    all: &[&PlannedResource],
) -> Result<ResourceObject, GapCause> {
    let resource = &planned.resource;
    let manifest = manifests::manifest(&resource.kind, &resource.arguments)
        .map_err(|value| GapCause::unknown(value.first_unknown()))?;
    let manifest = manifests::among(manifest, resource, all);

    let before = planned.before.as_ref();
    Ok(ResourceObject {
        before: before.and_then(|before| manifests::manifest(&resource.kind, before).ok()),
        ..object(resource, manifest)
    })
}

fn object(resource: &Resource, manifest: Value) -> ResourceObject {
    ResourceObject {
        address: resource.address.clone(),
        manifest: provider::with_wait(manifest, &resource.kind, &resource.arguments),
        before: None,
        file: resource.place.source().path.clone(),
    }
}

/// It stands for a release that nothing waits for, so that the finding about that has an object.
fn unawaited_release(resource: &Resource) -> Option<ResourceObject> {
    if release::waits(&resource.arguments) {
        return None;
    }

    let manifest = Value::map([
        ("apiVersion", "terraform/v1".into()),
        ("kind", HELM_RELEASE.into()),
        (
            "metadata",
            Value::map(
                ["name", "namespace"]
                    .into_iter()
                    .filter_map(|key| Some((key, resource.arguments.get(key)?.clone()))),
            ),
        ),
    ]);
    Some(object(resource, manifest.at(Some(resource.place.clone()))))
}
