//! Helm's and Argo CD's hooks, and the order in which one deploy applies its objects.

use super::header::{Header, Meta};
use crate::applier::{Applier, DeployTool};
use crate::yaml::{Lookup, Origin, YamlNode};

const ARGO_WAVE: &str = "argocd.argoproj.io/sync-wave";

/// The events that an object is a hook for.
#[derive(Clone, Copy)]
pub struct Hook<'a> {
    pub at: YamlNode<'a>,
    /// Argo CD runs Helm's hooks for installs and for upgrades on every sync.
    is_synced: bool,
}

/// An annotation, unless the object is known to be deployed by a tool that ignores it.
fn annotation<'a>(
    object: YamlNode<'a>,
    applier: Option<&Applier>,
    key: &str,
) -> Option<YamlNode<'a>> {
    let value = object.get("metadata").get("annotations").get(key)?;

    match applier.map(|applier| applier.tool) {
        Some(DeployTool::Flux | DeployTool::Terraform) => None,
        Some(DeployTool::Helm) if !key.starts_with("helm.sh/") => None,
        _ => Some(value),
    }
}

impl<'a> Hook<'a> {
    pub fn of(object: &Meta<'a>) -> Option<Self> {
        Self::read(object.yaml, object.applier)
    }

    /// Argo CD ignores Helm's annotation on an object that has its own.
    fn read(object: YamlNode<'a>, applier: Option<&Applier>) -> Option<Self> {
        let at = annotation(object, applier, "argocd.argoproj.io/hook").or(annotation(
            object,
            applier,
            "helm.sh/hook",
        ))?;
        Some(Self {
            at,
            is_synced: applier.is_some_and(|applier| applier.tool == DeployTool::ArgoCd),
        })
    }

    fn events(self) -> impl Iterator<Item = &'a str> {
        self.at.text().split(',').map(str::trim)
    }

    /// Helm reads an event's name in any letter case.
    fn runs_on(self, wanted: &str) -> bool {
        self.events()
            .any(|event| event.eq_ignore_ascii_case(wanted))
    }

    pub fn phase(self, occasion: Occasion) -> Option<Phase> {
        let runs = |prefix: &str| {
            let on = |event: &str| self.runs_on(&format!("{prefix}{event}"));
            on("sync")
                || (on("-install") && (self.is_synced || occasion == Occasion::Install))
                || (on("-upgrade") && (self.is_synced || occasion == Occasion::Upgrade))
        };

        [
            ("pre", Phase::Before),
            ("post", Phase::After),
            ("", Phase::Main),
        ]
        .into_iter()
        .find(|(prefix, _)| runs(prefix))
        .map(|(_, phase)| phase)
    }
}

/// Whether no deploy applies an object, because it is a test or is skipped.
pub(super) fn is_never_deployed(object: &Header) -> bool {
    Hook::read(object.yaml, object.applier).is_some_and(|hook| {
        hook.events()
            .all(|event| event.to_ascii_lowercase().starts_with("test") || event == "Skip")
    })
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Occasion {
    Install,
    Upgrade,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    Before,
    Main,
    After,
}

/// When in its deploy an object is applied.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Turn {
    pub phase: Phase,
    /// It is Argo CD's wave, or the weight of a Helm hook.
    pub wave: i64,
}

impl Turn {
    /// Gives `None` for a hook of some other event.
    pub fn of(object: &Meta, occasion: Occasion) -> Option<Self> {
        let phase = match Hook::of(object) {
            Some(hook) => hook.phase(occasion)?,
            None => Phase::Main,
        };
        Some(Self {
            phase,
            wave: wave_at(object)
                .and_then(|wave| wave.text().trim().parse().ok())
                .unwrap_or(0),
        })
    }

    /// The annotation that gives an object its turn, if any does.
    pub fn written<'a>(object: &Meta<'a>) -> Option<YamlNode<'a>> {
        Hook::of(object).map(|hook| hook.at).or(wave_at(object))
    }
}

fn wave_at<'a>(object: &Meta<'a>) -> Option<YamlNode<'a>> {
    let annotation = |key| annotation(object.yaml, object.applier, key);
    annotation(ARGO_WAVE).or_else(|| Hook::of(object).and(annotation("helm.sh/hook-weight")))
}

/// Whether Argo CD deploys an object, as far as that is known or its annotations show it.
pub fn is_synced(object: &Meta) -> bool {
    match object.applier {
        Some(applier) => applier.tool == DeployTool::ArgoCd,
        None => object
            .annotations()
            .keys()
            .any(|key| key.starts_with("argocd.argoproj.io/")),
    }
}

/// Plain files that no tool was followed to are taken to be deployed together.
pub fn is_same_deploy(one: &Meta, other: &Meta) -> bool {
    match (one.applier, other.applier) {
        (Some(one), Some(other)) => one.name == other.name,
        (None, None) => {
            let [one, other] = [one.yaml.source(), other.yaml.source()];
            one.id == other.id || (one.origin == Origin::File && other.origin == Origin::File)
        }
        _ => false,
    }
}

/// Whether an object is applied only after a workload has finished its rollout.
pub fn is_applied_after(later: &Meta, workload: &Meta) -> bool {
    if is_same_deploy(later, workload) {
        return Turn::of(workload, Occasion::Upgrade) < Turn::of(later, Occasion::Upgrade);
    }

    let (Some(later), Some(earlier)) = (later.applier, workload.applier) else {
        return false;
    };
    earlier
        .awaited_by
        .iter()
        .any(|name| later.after.contains(name))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::applier::ApplierName;
    use crate::model::{Inventory, Manifest};
    use crate::testing::documents;

    #[test]
    fn a_hook_s_turn_depends_on_the_tool_and_the_occasion() {
        let parsed = documents(
            "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, annotations: {helm.sh/hook: \
             Pre-Install, helm.sh/hook-weight: '-2'}}}",
        );
        let early = Some(Turn {
            phase: Phase::Before,
            wave: -2,
        });

        for (tool, occasion, expected) in [
            (DeployTool::Helm, Occasion::Install, early),
            (DeployTool::Helm, Occasion::Upgrade, None),
            (DeployTool::ArgoCd, Occasion::Upgrade, early),
            (
                DeployTool::Flux,
                Occasion::Install,
                Some(Turn {
                    phase: Phase::Main,
                    wave: 0,
                }),
            ),
        ] {
            let applier = Applier::new(tool, ApplierName::HelmfileRelease("web".into()), None);
            let manifest = Manifest {
                document: &parsed[0],
                applier: Some(&applier),
                doubt: None,
            };
            let inventory = Inventory::read(&[manifest], &[], None);
            assert_eq!(Turn::of(&inventory.objects[0].meta, occasion), expected);
        }
    }
}
