//! One view over every kind of object that runs pods, as the object alone gives it.

use super::claim::ClaimTemplate;
use super::header::Meta;
use super::hooks::{Hook, Occasion, Phase};
use super::kinds::WorkloadKind;
use super::labels::Selector;
use super::placement::PodTerm;
use super::pod::PodSpec;
use super::reader::{Reader, Spanned};
use super::strategy::Strategy;
use crate::yaml::{Lookup, YamlNode};

const DEFAULT_PROGRESS_DEADLINE: u32 = 600;

/// When a workload's pods hold room.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Presence {
    Always,
    /// It is a hook that must finish before the new revision is applied.
    BeforeRollout,
    AfterRollout,
    /// It is a plain Job or a CronJob.
    Sometimes,
    /// It is a hook of the first install, a failure or a deletion, or it has finished.
    NotInRollout,
}

impl Presence {
    fn of(kind: WorkloadKind, meta: &Meta) -> Self {
        if !matches!(
            kind,
            WorkloadKind::Job | WorkloadKind::CronJob | WorkloadKind::Pod
        ) {
            return Self::Always;
        }

        let status = meta.yaml.get("status");
        let has_finished =
            matches!(status.str("phase"), "Succeeded" | "Failed") || status.has("completionTime");
        if has_finished || meta.spec().is_true("suspend") {
            return Self::NotInRollout;
        }

        match Hook::of(meta).map(|hook| hook.phase(Occasion::Upgrade)) {
            Some(Some(Phase::Before)) => Self::BeforeRollout,
            Some(Some(Phase::After)) => Self::AfterRollout,
            Some(Some(Phase::Main)) => Self::Sometimes,
            Some(None) => Self::NotInRollout,
            None if kind == WorkloadKind::Pod => Self::Always,
            None => Self::Sometimes,
        }
    }
}

#[derive(Debug)]
pub struct WorkloadSpec<'a> {
    pub kind: WorkloadKind,
    pub presence: Presence,
    /// For a Job, this is how many pods run at once.
    pub replicas: Option<Spanned<'a, u32>>,
    pub selector: Option<Selector<'a>>,
    /// It is `None` for a Rollout that borrows a Deployment's, and for an object too broken to
    /// have one.
    pub pod: Option<PodSpec<'a>>,
    /// The name of the Deployment that a Rollout borrows its template from.
    pub workload_ref: Option<YamlNode<'a>>,
    pub strategy: Strategy<'a>,
    pub paused: Option<YamlNode<'a>>,
    pub min_ready_seconds: u32,
    pub progress_deadline_seconds: Option<u32>,
    pub claim_templates: Vec<ClaimTemplate<'a>>,
    pub claim_names: Vec<&'a str>,
    pub first_ordinal: u32,
    /// The pod that runs each rollout of a DeploymentConfig.
    pub deployer: Option<Box<PodSpec<'a>>>,
}

impl<'a> WorkloadSpec<'a> {
    pub(super) fn read(kind: WorkloadKind, meta: &Meta<'a>, reader: &mut Reader<'a>) -> Self {
        let mut spec = reader.mapping(meta.spec());
        if kind == WorkloadKind::CronJob {
            spec = spec.get("jobTemplate").get("spec");
        }
        let field_of = |kinds: &[WorkloadKind], key| {
            if kinds.contains(&kind) {
                spec.get(key)
            } else {
                None
            }
        };

        let template = match kind {
            WorkloadKind::Pod => Some(meta.yaml),
            _ => reader.mapping(spec.get("template")),
        };
        let replicas = read_replicas(kind, spec, reader);
        let claims = reader.records(field_of(
            &[WorkloadKind::StatefulSet],
            "volumeClaimTemplates",
        ));
        let claim_names: Vec<_> = claims
            .clone()
            .map(|claim| claim.get("metadata").str("name"))
            .collect();
        let mut pod = template.map(|template| PodSpec::read(template, kind.pod_labels(), reader));
        if let Some(pod) = &mut pod {
            apply_controller(pod, kind, spec, &claim_names);
        }

        let strategy = read_strategy(kind, meta, spec, reader);

        let paused = reader.flag(field_of(
            &[
                WorkloadKind::Deployment,
                WorkloadKind::Rollout,
                WorkloadKind::DeploymentConfig,
            ],
            "paused",
        ));
        let min_ready_seconds = reader.seconds(spec.get("minReadySeconds"), 0);
        let progress_deadline_seconds = match kind {
            WorkloadKind::Deployment | WorkloadKind::Rollout => Some(reader.seconds(
                spec.get("progressDeadlineSeconds"),
                DEFAULT_PROGRESS_DEADLINE,
            )),
            _ => None,
        };

        Self {
            kind,
            presence: Presence::of(kind, meta),
            replicas,
            selector: if kind == WorkloadKind::DeploymentConfig {
                None
            } else if kind.rolls() {
                spec.get("selector").map(Selector::read)
            } else {
                None
            },
            pod,
            workload_ref: field_of(&[WorkloadKind::Rollout], "workloadRef").get("name"),
            strategy,
            paused,
            min_ready_seconds,
            progress_deadline_seconds,
            claim_names,
            first_ordinal: spec
                .get("ordinals")
                .int("start")
                .and_then(|start| start.try_into().ok())
                .unwrap_or(0),
            deployer: (kind == WorkloadKind::DeploymentConfig).then(|| {
                Box::new(PodSpec::of_deployer(
                    spec.get("strategy").unwrap_or(meta.at()),
                    reader,
                ))
            }),
            claim_templates: claims
                .filter_map(|claim| ClaimTemplate::read(claim, reader))
                .collect(),
        }
    }
}

/// Makes the changes that a controller makes to each pod, where they bear on its placement.
fn apply_controller<'a>(
    pod: &mut PodSpec<'a>,
    kind: WorkloadKind,
    spec: Option<YamlNode<'a>>,
    claim_names: &[&str],
) {
    match kind {
        // A claim template takes the place of a volume with its name.
        WorkloadKind::StatefulSet => {
            for volume in pod
                .spec
                .get("volumes")
                .items()
                .filter(|volume| claim_names.contains(&volume.str("name")))
            {
                pod.claims.retain(|&claim| {
                    Some(claim) != volume.get("persistentVolumeClaim").get("claimName")
                });
            }
        }
        // The pod's affinity names one node, which leaves one domain and so no skew.
        WorkloadKind::DaemonSet => {
            for spread in pod
                .spreads
                .iter_mut()
                .filter(|spread| spread.honours_affinity && spread.min_domains <= 1)
            {
                spread.term.selector = None;
            }
        }
        WorkloadKind::Rollout => {
            let rule = spec.get("strategy").entries().find_map(|(_, block)| {
                block
                    .get("antiAffinity")
                    .get("requiredDuringSchedulingIgnoredDuringExecution")
            });
            pod.anti_affinity.extend(rule.map(|at| {
                PodTerm::against_other_revisions(at, spec.get("selector").map(Selector::read))
            }));
        }
        _ => {}
    }
}

fn read_replicas<'a>(
    kind: WorkloadKind,
    spec: Option<YamlNode<'a>>,
    reader: &mut Reader<'a>,
) -> Option<Spanned<'a, u32>> {
    match kind {
        WorkloadKind::DaemonSet | WorkloadKind::Pod => None,
        WorkloadKind::Job | WorkloadKind::CronJob => {
            let mut parallelism = reader.count(spec.get("parallelism"))?;
            if let Some(completions) = reader.count(spec.get("completions")) {
                parallelism.value = parallelism.value.min(completions.value);
            }
            Some(parallelism)
        }
        _ => reader.count(spec.get("replicas")),
    }
}

fn read_strategy<'a>(
    kind: WorkloadKind,
    meta: &Meta,
    spec: Option<YamlNode<'a>>,
    reader: &mut Reader<'a>,
) -> Strategy<'a> {
    match kind {
        WorkloadKind::Deployment => Strategy::of_deployment(spec, meta.api_version(), reader),
        WorkloadKind::StatefulSet => Strategy::of_stateful_set(spec, reader),
        WorkloadKind::DaemonSet => Strategy::of_daemon_set(spec, reader),
        WorkloadKind::Rollout => Strategy::of_argo_rollout(spec, reader),
        WorkloadKind::DeploymentConfig => Strategy::of_deployment_config(spec, reader),
        _ => Strategy::None,
    }
}
