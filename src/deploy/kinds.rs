//! The kinds of object that deploy something.

use memchr::memmem;

use super::declaration::{Declaration, DeployContext};
use super::deployable::Deployed;
use super::{argo, flux};
use crate::applier::ApplierName;
use crate::deploy::deployable::DeployableContent;
use crate::deploy::deployable::UnreadField;
use crate::model::{Header, live};
use crate::yaml::{Lookup, YamlNode};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Deployer {
    Kustomization,
    HelmRelease,
    /// The Flux Operator's.
    ResourceSet,
    Application,
    ApplicationSet,
}

impl Deployer {
    /// What a dumped declaration deploys is in the dump too.
    pub fn of(header: &Header) -> Option<Self> {
        let deployer = Self::named(header.group(), header.kind)?;
        if live::is_live(header.yaml) {
            None
        } else {
            Some(deployer)
        }
    }

    pub fn named(group: &str, kind: &str) -> Option<Self> {
        match (group, kind) {
            ("kustomize.toolkit.fluxcd.io", "Kustomization") => Some(Self::Kustomization),
            ("helm.toolkit.fluxcd.io", "HelmRelease") => Some(Self::HelmRelease),
            ("fluxcd.controlplane.io", "ResourceSet") => Some(Self::ResourceSet),
            ("argoproj.io", "Application") => Some(Self::Application),
            ("argoproj.io", "ApplicationSet") => Some(Self::ApplicationSet),
            _ => None,
        }
    }

    /// Whether the cluster is known to have all that a declaration refers to. If not, another may
    /// yet bring it.
    pub fn has_its_inputs(self, declaration: &Declaration, context: DeployContext) -> bool {
        match self {
            Self::Kustomization | Self::HelmRelease => {
                flux::has_its_inputs(declaration, context.catalog)
            }
            Self::Application | Self::ResourceSet => true,
            Self::ApplicationSet => declaration
                .object
                .value()
                .find(&|value| value.entry("clusters").is_some())
                .is_none(),
        }
    }

    /// The declarations that must have finished first.
    pub fn dependencies(self, declaration: &Declaration) -> Vec<ApplierName> {
        let entries = declaration.spec().get("dependsOn").items();
        entries
            .map(|entry| {
                ApplierName::object(
                    entry
                        .non_empty("kind")
                        .map_or(declaration.kind(), YamlNode::text),
                    declaration.namespace_in(Some(entry)),
                    entry.str("name"),
                )
            })
            .collect()
    }

    /// Each unit is in doubt if the declaration or one of its sources has a field that is not read.
    pub fn deploys(self, declaration: &Declaration, context: DeployContext) -> Deployed {
        let mut deployed = self.as_read(declaration, context);
        let name = declaration.applier_name();
        let own = UnreadField::of_object(declaration.object.value(), &name);
        deployed.unread.extend(own);

        let of_sources = flux::unread_in_sources(declaration, context);
        if let Some(field) = deployed.unread.first().or(of_sources.first()) {
            for fault in &mut deployed.faults {
                fault.is_certain = false;
            }
            for unit in &mut deployed.units {
                unit.doubt.get_or_insert_with(|| field.doubt());
                // The field may be what lets it build, so it is not also played bare.
                if let DeployableContent::Rendered(renderer) = &unit.content {
                    deployed.claims.extend(renderer.inputs(context.render));
                }
            }
        }
        deployed
    }

    fn as_read(self, declaration: &Declaration, context: DeployContext) -> Deployed {
        match self {
            Self::Kustomization => flux::kustomization(declaration, context),
            Self::HelmRelease => flux::release(declaration, context),
            Self::ResourceSet => flux::resource_set(declaration, context),
            Self::Application => argo::application(declaration, context),
            Self::ApplicationSet => argo::application_set(declaration, context),
        }
    }
}

/// A cheap test that saves looking further at most text.
pub fn may_declare(text: &[u8]) -> bool {
    let has = |part: &str| memmem::find(text, part.as_bytes()).is_some();
    has("toolkit.fluxcd.io/")
        || has("fluxcd.controlplane.io/v")
        || (has("argoproj.io/v1alpha1") && has("Application"))
}

/// Whether a text may hold a declaration, or a cluster Secret, which names an Application's
/// destination.
pub fn may_steer_deploys(text: &[u8]) -> bool {
    may_declare(text) || memmem::find(text, argo::CLUSTER_LABEL.as_bytes()).is_some()
}

/// The folders that an object deploys, as far as they can be told from it alone.
pub fn named_paths<'a>(header: &Header<'a>) -> Vec<&'a str> {
    let spec = header.yaml.get("spec");

    let paths: Vec<_> = match Deployer::of(header) {
        Some(Deployer::Kustomization) => vec![spec.get("path")],
        Some(Deployer::HelmRelease) => vec![spec.get("chart").get("spec").get("chart")],
        Some(Deployer::Application) => spec
            .get("sources")
            .items()
            .chain(spec.get("source"))
            .map(|source| source.get("path"))
            .collect(),
        Some(Deployer::ApplicationSet | Deployer::ResourceSet) | None => Vec::new(),
    };
    paths.into_iter().flatten().map(YamlNode::text).collect()
}

/// Each path of a source that a declaration names at any depth, templates and patterns included.
pub fn paths_in(declaration: YamlNode<'_>) -> Vec<&str> {
    let mut of_sources = Vec::new();
    let mut of_generators = Vec::new();

    declaration.walk(&mut |value| {
        if value.has("sourceRef") || value.has("repoURL") {
            of_sources.extend(value.get("path").map(YamlNode::text));
            let patterns = value
                .get("directories")
                .items()
                .chain(value.get("files").items());
            of_generators.extend(patterns.map(|pattern| pattern.str("path")));
        }
    });

    // `{{ path }}` in a template is what a git generator has found.
    if !of_generators.is_empty() {
        of_sources.retain(|path| !path.starts_with("{{"));
    }
    [of_sources, of_generators].concat()
}
