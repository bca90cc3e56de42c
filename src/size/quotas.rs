//! The least quota with which every rollout finishes, and the least with which none is throttled.

use std::path::Path;

use rustc_hash::FxHashMap;
use serde::Serialize;
use serde_json::Value;

use super::quota_draft::QuotaDraft;

use crate::config::TargetSettings;
use crate::model::{Body, Meta, Object, Target, WorkloadKind};
use crate::prepared::Play;
use crate::quantity::{Millis, Quantity};
use crate::sim::{self, Blocker, NamespaceResult, RolloutResult};
use crate::yaml::{self, Document, Lookup, Origin, Source};

/// No namespace reaches this, in any resource.
const BOUNDLESS: Millis = 10_i128.pow(21);

/// A cluster keeps objects of these kinds that no manifest shows: earlier revisions, finished Jobs,
/// Helm's release records and its own certificates. A ceiling that counted only the input would
/// stop a later deploy.
const ACCUMULATING: [&str; 7] = [
    "replicasets.apps",
    "controllerrevisions.apps",
    "replicationcontrollers",
    "jobs.batch",
    "secrets",
    "configmaps",
    "events",
];

#[derive(Serialize)]
pub struct QuotaSize {
    pub kind: String,
    pub namespace: String,
    pub name: String,
    pub resources: Vec<ResourceSize>,
    /// Whether the rollouts were played against both figures, and went as those promise.
    #[serde(rename = "proved")]
    pub is_proved: bool,
    /// The quota to commit.
    pub object: Value,
}

#[derive(Clone, Serialize)]
pub struct ResourceSize {
    pub resource: String,
    /// Today's ceiling.
    pub hard: Option<Quantity>,
    pub steady: Quantity,
    pub required: Quantity,
    pub peak: Quantity,
    /// It is the peak with the headroom on top.
    pub recommended: Quantity,
    /// Whether the cluster has more such objects than the input, so that today's ceiling is not
    /// lowered.
    pub accumulates: bool,
}

#[derive(Default)]
pub(super) struct MeasuredQuotas {
    pub quotas: Vec<QuotaSize>,
    pub not_counted: Vec<String>,
    pub has_unsized_daemon_sets: bool,
}

/// A target whose quotas can be given other ceilings.
struct Sizer<'s, 'a> {
    objects: &'s [&'a Object<'a>],
    settings: &'s TargetSettings,
    drafts: Vec<QuotaDraft>,
}

pub(super) fn measure<'a>(objects: &[&'a Object<'a>], settings: &TargetSettings) -> MeasuredQuotas {
    let sizer = Sizer {
        objects,
        settings,
        drafts: drafts(&Play::next_rollouts(objects.iter().copied(), settings).target(&mut None)),
    };

    let boundless = sizer
        .drafts
        .iter()
        .map(|draft| draft.with(std::iter::repeat(Quantity::from_millis(BOUNDLESS))));
    let mut measured = sizer.play(boundless, |target, results| {
        sizer.read_figures(target, results)
    });

    let with = |figure: fn(&ResourceSize) -> Quantity| {
        sizer
            .drafts
            .iter()
            .zip(&measured.quotas)
            .map(move |(draft, quota)| draft.with(quota.resources.iter().map(figure)))
    };
    let mut hindered = sizer.play(with(|size| size.required), |_, results| {
        hindered_by_quota(results, |rollout| rollout.trace.stall.as_ref())
    });
    hindered.extend(sizer.play(with(|size| size.peak), |_, results| {
        hindered_by_quota(results, |rollout| rollout.trace.blocker())
    }));

    for quota in &mut measured.quotas {
        quota.is_proved = hindered
            .iter()
            .all(|namespace| *namespace != quota.namespace && !quota.namespace.is_empty());
    }
    measured
}

/// A namespace that is only a fact about the cluster is left alone.
fn drafts(target: &Target) -> Vec<QuotaDraft> {
    let mut drafts: Vec<QuotaDraft> = Vec::new();

    for result in sim::simulate(target).iter() {
        let namespace = result.namespace;
        if !namespace.objects.iter().any(|object| object.meta.is_linted) {
            continue;
        }

        let pods: Vec<_> = result
            .next_rollouts()
            .filter_map(|rollout| rollout.pod.as_deref())
            .collect();
        if namespace.quotas.is_empty() && !pods.is_empty() {
            drafts.push(QuotaDraft::for_pods(namespace, &pods));
        }

        for quota in &namespace.quotas {
            let is_known = quota.meta.namespace.is_empty()
                && drafts.iter().any(|draft| draft.stands_for(&quota.meta));
            if !is_known {
                drafts.push(QuotaDraft::of_today(quota));
            }
        }
    }
    drafts
}

/// The namespaces in which a quota holds some rollout back.
fn hindered_by_quota(
    results: &[NamespaceResult],
    blocker: for<'r> fn(&'r RolloutResult<'r>) -> Option<&'r Blocker<'r>>,
) -> Vec<String> {
    let is_hindered = |result: &&NamespaceResult| {
        result.next_rollouts().any(|rollout| {
            matches!(
                blocker(rollout),
                Some(Blocker::Quota(_) | Blocker::Overdrawn(_))
            )
        })
    };
    results
        .iter()
        .filter(is_hindered)
        .map(|result| result.namespace.name.into())
        .collect()
}

impl Sizer<'_, '_> {
    /// `quotas` has one object for each draft, which takes the place of today's.
    fn play<T>(
        &self,
        quotas: impl Iterator<Item = Value>,
        look: impl FnOnce(&Target, &[NamespaceResult]) -> T,
    ) -> T {
        let parse = |quota: Value| {
            yaml::parse_first(&Source::new(
                Path::new("<size>"),
                quota.to_string(),
                Origin::File,
            ))
        };
        let documents: Vec<_> = quotas.map(parse).collect();

        let (todays, others): (Vec<&Object>, Vec<_>) = self
            .objects
            .iter()
            .partition(|object| matches!(object.body, Body::Quota(_)));
        let mut todays: FxHashMap<_, _> = todays
            .into_iter()
            .map(|quota| ((quota.meta.namespace, quota.meta.name), quota))
            .collect();

        let mut drafted = Vec::new();
        for (draft, document) in self.drafts.iter().zip(&documents) {
            let today = todays.remove(&(&*draft.namespace, &*draft.name));
            drafted.extend(
                document
                    .as_ref()
                    .map(|document| read_quota(draft, document, today)),
            );
        }

        let mut reviews = None;
        let target = Play::next_rollouts(others.into_iter().chain(&drafted), self.settings)
            .target(&mut reviews);
        look(&target, &sim::simulate(&target))
    }

    fn read_figures(&self, target: &Target, results: &[NamespaceResult]) -> MeasuredQuotas {
        // A quota that namespaces share needs the most that any of them asks for.
        let mut figures: FxHashMap<_, [Millis; 3]> = FxHashMap::default();
        for demand in results.iter().flat_map(sim::quota_demands) {
            let quota = &demand.row.quota.meta;
            let known = figures
                .entry((quota.namespace, quota.name, demand.row.hard.resource))
                .or_default();
            for (known, own) in known
                .iter_mut()
                .zip([demand.steady, demand.required, demand.peak])
            {
                *known = own.millis().max(*known);
            }
        }

        let mut measured = MeasuredQuotas::default();
        for draft in &self.drafts {
            let resources: Vec<_> = draft
                .resources
                .iter()
                .map(|(resource, hard)| {
                    let amounts =
                        figures.get(&(&*draft.namespace, &*draft.name, resource.as_str()));
                    self.resource_size(resource, *hard, amounts.copied().unwrap_or_default())
                })
                .collect();

            measured.quotas.push(QuotaSize {
                kind: draft.kind.clone(),
                namespace: draft.namespace.clone(),
                name: draft.name.clone(),
                object: draft.with(resources.iter().map(|size| size.recommended)),
                resources,
                is_proved: false,
            });
        }

        for rollout in results.iter().flat_map(NamespaceResult::next_rollouts) {
            let is_admitted = rollout
                .pod
                .as_ref()
                .is_some_and(|pod| pod.refusal.is_none());
            if !is_admitted || rollout.unknown.is_some() {
                measured.not_counted.push(rollout.workload.meta.to_string());
            }
            measured.has_unsized_daemon_sets |=
                rollout.workload.kind == WorkloadKind::DaemonSet && !target.desired.has_nodes();
        }
        measured
    }

    fn resource_size(
        &self,
        resource: &str,
        hard: Option<Quantity>,
        amounts: [Millis; 3],
    ) -> ResourceSize {
        let family = hard.unwrap_or(Quantity::step_of(resource));
        let [steady, required, peak] = amounts.map(|millis| family.with_millis(millis));

        let mut recommended = self
            .settings
            .headroom
            .map_or(peak, |headroom| headroom.on_top_of(peak, resource));
        let accumulates = ACCUMULATING.contains(&resource.trim_start_matches("count/"));
        if accumulates {
            recommended = recommended.max(hard.unwrap_or_default());
        }

        ResourceSize {
            resource: resource.into(),
            hard,
            steady,
            required,
            peak,
            recommended,
            accumulates,
        }
    }
}

fn read_quota<'a>(
    draft: &'a QuotaDraft,
    document: &'a Document,
    today: Option<&'a Object<'a>>,
) -> Object<'a> {
    let yaml = document.root();
    let mut object = Object::read(Meta {
        yaml,
        group: yaml
            .str("apiVersion")
            .split_once('/')
            .map_or("", |(group, _)| group),
        kind: &draft.kind,
        name: &draft.name,
        namespace: &draft.namespace,
        is_namespace_inferred: false,
        is_linted: false,
        is_live: false,
        is_reached: false,
        applier: None,
        doubt: None,
    });

    if let Some(today) = today {
        object.keep_usage_of(today);
    }
    object
}
