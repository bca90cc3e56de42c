//! Takes each workload through admission: the workload itself, then its ReplicaSet or Job, and then
//! one of its pods.

use rayon::prelude::*;
use serde_json::Value;
use serde_json::json;

use super::engine::{Denial, Stop};
use super::exemptions::{self, Vendor};
use super::policies::{self, Policy};
use super::request::{Request, Surroundings, set, template_pointer};
use super::{defaults, pod};
use crate::applier::ApplyOptions;
use crate::applier::TRACKING_ID;
use crate::config::TargetSettings;
use crate::model::Header;
use crate::model::{
    ClusterObjects, Meta, PolicyRefusal, Review, Target, Unevaluated, Workload, live,
};
use crate::yaml::{self, Lookup, YamlNode};

/// One for each workload of each namespace. It is empty for a cluster with no policies.
type ByNamespace<'a> = Vec<Vec<Review<'a>>>;

pub struct Reviews<'a> {
    desired: ByNamespace<'a>,
    running: ByNamespace<'a>,
}

impl<'a> Reviews<'a> {
    pub fn of(target: &Target<'a>) -> Self {
        // Pods that are running are never judged again, so of those only what the policies changed
        // counts.
        let mut running = target
            .running
            .as_ref()
            .map(|running| review_all(running, None, target.settings))
            .unwrap_or_default();
        running
            .iter_mut()
            .flatten()
            .for_each(|review| review.refusal = None);

        Self {
            desired: review_all(&target.desired, target.running.as_ref(), target.settings),
            running,
        }
    }

    pub fn attach_to<'t>(&'t self, target: &mut Target<'t>)
    where
        'a: 't,
    {
        for (cluster, reviews) in [
            (Some(&mut target.desired), &self.desired),
            (target.running.as_mut(), &self.running),
        ] {
            for (namespace, reviews) in cluster
                .into_iter()
                .flat_map(|cluster| cluster.namespaces.iter_mut())
                .zip(reviews)
            {
                namespace
                    .workloads
                    .iter_mut()
                    .zip(reviews)
                    .for_each(|(workload, review)| workload.take_review(review));
            }
        }
    }
}

/// `running` shows which workloads exist already, if that is known.
fn review_all<'a>(
    cluster: &ClusterObjects<'a>,
    running: Option<&ClusterObjects>,
    settings: &TargetSettings,
) -> ByNamespace<'a> {
    let policies = policies::policies(cluster);
    if policies.is_empty() {
        return Vec::new();
    }

    let configurations = cluster
        .cluster_scoped
        .of_kind("MutatingWebhookConfiguration");
    let webhooks = Vec::from_iter(
        configurations
            .flat_map(|configuration| configuration.meta.yaml.get("webhooks").items())
            .filter(|webhook| Vendor::of_webhook(*webhook).is_none() && webhook.has("rules"))
            .map(YamlNode::to_json),
    );

    let review = |namespace: &str, workload: &Workload<'a>, policies: &[&Policy<'a>]| {
        let earlier =
            running.and_then(|running| running.namespace(namespace)?.workload(workload.meta));
        let Meta {
            yaml,
            kind,
            applier,
            ..
        } = *workload.meta;
        let is_namespace_guessed = namespace == "default"
            && settings.namespace.is_none()
            && Header::namespace_of(yaml, kind, applier).is_none();
        let reviewer = Reviewer {
            policies,
            webhooks: &webhooks,
            around: Surroundings {
                cluster,
                namespace,
                is_namespace_guessed,
            },
            workload,
            review: Review::default(),
        };
        reviewer.run(earlier.map(|earlier| earlier.meta))
    };
    cluster
        .namespaces
        .par_iter()
        .map(|namespace| {
            let metadata = namespace.metadata_as_json();
            let labels = metadata.as_ref().map(|metadata| &metadata["labels"]);
            let within_reach = Vec::from_iter(
                policies
                    .iter()
                    .filter(|policy| policy.reach.includes(namespace.name, labels)),
            );

            namespace
                .workloads
                .par_iter()
                .map(|workload| review(namespace.name, workload, &within_reach))
                .collect()
        })
        .collect()
}

struct Reviewer<'r, 'a> {
    policies: &'r [&'r Policy<'a>],
    /// The mutating webhooks whose work is not known.
    webhooks: &'r [Value],
    around: Surroundings<'r, 'a>,
    workload: &'r Workload<'a>,
    review: Review<'a>,
}

impl<'r, 'a> Reviewer<'r, 'a> {
    fn run(mut self, earlier: Option<&Meta>) -> Review<'a> {
        let meta = self.workload.meta;
        let is_dumped_pod = meta.is_live && !self.workload.rolls();
        if !self.workload.is_valid()
            || self.workload.is_assumed()
            || self.workload.workload_ref.is_some()
            || is_dumped_pod
        {
            return self.review;
        }

        self.ask_about_the_namespace();
        self.ask_about_claims();

        let written = as_read(meta);
        let old = earlier
            .map(as_read)
            .or_else(|| meta.is_live.then(|| written.clone()));
        let mut request = Request::new(self.around, written.clone(), old, None);
        let mut last_mutator = None;

        loop {
            // An apply that changes nothing sends no request, but its next pods do.
            let is_sent = request.old.as_ref() != Some(request.object());
            request = self.mutate(request, &mut last_mutator);
            if request.controller.is_none()
                && request.object()["spec"]["replicas"] != written["spec"]["replicas"]
            {
                self.review.replicas = request.object()["spec"]["replicas"]
                    .as_u64()
                    .and_then(|count| count.try_into().ok());
            }
            if is_sent && meta.is_linted && !live::is_from_a_snapshot(meta.yaml) {
                self.validate(&request);
            }

            match pod::made_from(request.object()) {
                Some((made, controller)) => {
                    request = Request::new(self.around, made, None, Some(controller))
                }
                None => break,
            }
        }

        if let Some(policy) = last_mutator {
            let source = meta.yaml.source().with_text(request.object().to_string());
            self.review.mutated_pod = yaml::parse_first(&source).map(|pod| (pod, policy));
        }
        self.review
    }

    /// The labels of a namespace turn on Pod Security, meshes and other policies.
    fn ask_about_the_namespace(&mut self) {
        let namespace = self
            .around
            .cluster
            .cluster_scoped
            .find("Namespace", self.around.namespace);
        if namespace.is_some_and(|object| object.meta.is_live) {
            return;
        }

        let unlabelled = || json!({"name": self.around.namespace});
        let metadata = self.around.namespace_metadata().unwrap_or_else(unlabelled);
        let object = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata});
        let request = Request::new(self.around, object, None, None);
        for policy in self
            .policies
            .iter()
            .filter(|policy| policy.names_namespaces)
        {
            if matches!(policy.engine.mutate(&request), Ok(Some(changed)) if changed != *request.object())
            {
                let need = format!(
                    "to be played on the Namespace {}, which it changes",
                    self.around.namespace
                );
                self.note(Stop::Unknown(need), policy, &request, true);
            }
        }
    }

    /// A claim that is refused keeps its pod from starting, unless it was made before the policy.
    fn ask_about_claims(&mut self) {
        const KIND: &str = "PersistentVolumeClaim";
        let templates = self
            .workload
            .meta
            .spec()
            .get("volumeClaimTemplates")
            .items();
        let names = self.workload.pod.iter().flat_map(|pod| &pod.claims);
        let namespace = self.around.cluster.namespace(self.around.namespace);
        let named = names
            .filter_map(|name| namespace?.objects.find(KIND, name.text()))
            .filter(|claim| !claim.meta.is_live && claim.replaces.is_none())
            .map(|claim| as_read(&claim.meta));

        for mut claim in Vec::from_iter(templates.map(YamlNode::to_json).chain(named)) {
            if !claim.is_object() {
                continue;
            }
            (claim["apiVersion"], claim["kind"]) = ("v1".into(), KIND.into());
            let request = Request::new(self.around, claim, None, None);

            for policy in self.policies.iter().filter(|policy| policy.names_claims) {
                if !policy.engine.validate(&request).is_empty() {
                    let need = format!(
                        "to know that the claim {} exists, since it may refuse to create it",
                        request.name()
                    );
                    self.note(Stop::Unknown(need), policy, &request, false);
                }
            }
        }
    }

    fn mutate(
        &mut self,
        request: Request<'r, 'a>,
        last_mutator: &mut Option<&'a Meta<'a>>,
    ) -> Request<'r, 'a> {
        let with_defaults = |mut object: Value| {
            if object["kind"] == "Pod" {
                pod::run_built_in_plugins(&mut object, request.around)
            } else {
                defaults::apply(&mut object)
            }
            request.with_object(object)
        };
        let mut current = with_defaults(request.object().clone());

        // A webhook is called again once another has changed the object, and Gatekeeper goes on
        // until nothing changes.
        for round in 0..2 {
            let mut has_changed = false;
            for policy in self
                .policies
                .iter()
                .filter(|policy| round == 0 || policy.meta.group == "mutations.gatekeeper.sh")
            {
                match policy.engine.mutate(&current) {
                    Ok(Some(object)) if object != *current.object() => {
                        current = request.with_object(object);
                        *last_mutator = Some(policy.meta);
                        has_changed = true;
                    }
                    Ok(_) => {}
                    Err(stop) => self.note(stop, policy, &current, true),
                }
            }
            if !has_changed {
                break;
            }
            current = with_defaults(current.object().clone());
        }

        let mut object = current.object().clone();
        pod::prepare_for_storage(&mut object);
        request.with_object(object)
    }

    fn validate(&mut self, request: &Request) {
        for policy in self.policies {
            if self.review.refusal.is_none() {
                policy
                    .engine
                    .validate(request)
                    .into_iter()
                    .for_each(|stop| self.note(stop, policy, request, false));
            }
        }
    }

    fn note(&mut self, stop: Stop, policy: &Policy<'a>, request: &Request, mutates: bool) {
        let need = match stop {
            Stop::Unknown(need) => need,
            Stop::Denied(_) if self.review.unevaluated.iter().any(|other| other.mutates) => {
                "the object as another policy leaves it".into()
            }
            Stop::Denied(_) if let Some(webhook) = self.earlier_webhook(request) => {
                format!("the object as the webhook {webhook} leaves it")
            }
            Stop::Denied(ref denial)
                if let Some(placeholder) = self.placeholder(denial, request) =>
            {
                format!("the value of {}", placeholder.text())
            }
            Stop::Denied(denial) => {
                let made_kind = ["Pod", "ReplicaSet", "Job"]
                    .into_iter()
                    .find(|kind| request.controller.is_some() && *kind == request.kind());
                let field = self.field(&denial.pointer, request);
                self.review.refusal.get_or_insert(PolicyRefusal {
                    policy: policy.meta,
                    rule: denial.rule,
                    message: denial.message,
                    made_kind,
                    field,
                });
                return;
            }
        };

        if self
            .review
            .unevaluated
            .iter()
            .all(|other| other.policy.yaml != policy.meta.yaml)
        {
            self.review.unevaluated.push(Unevaluated {
                policy: policy.meta,
                need,
                mutates,
            });
        }
    }

    fn earlier_webhook(&self, request: &Request) -> Option<&'r str> {
        let mut webhooks = self.webhooks.iter();
        let called =
            webhooks.find(|webhook| exemptions::is_called(webhook, request) == Ok(true))?;
        called["name"].as_str()
    }

    /// A value that is not filled in yet, and that a refusal may be about.
    fn placeholder(&self, denial: &Denial, request: &Request) -> Option<YamlNode<'a>> {
        if let Some(field) = self.field(&denial.pointer, request) {
            return (field.is_scalar() && field.is_placeholder()).then_some(field);
        }

        let pod = self.workload.pod?;
        let mut values = pod
            .containers
            .iter()
            .flat_map(|container| [container.at.get("image"), container.at.get("resources")])
            .chain([pod.template.get("metadata").get("labels")])
            .flatten();
        values.find_map(|value| value.find(&YamlNode::is_placeholder))
    }

    /// The nearest thing in the manifest to a place in a request's object.
    fn field(&self, pointer: &str, request: &Request) -> Option<YamlNode<'a>> {
        let root = match request.controller {
            None => self.workload.meta.yaml,
            Some(_) if request.kind() == "Pod" => self
                .workload
                .meta
                .yaml
                .pointer(template_pointer(self.workload.meta.kind))?,
            Some(_) => return None,
        };

        let ends = pointer
            .match_indices('/')
            .map(|(at, _)| at)
            .skip(1)
            .chain([pointer.len()])
            .collect::<Vec<_>>();
        ends.into_iter()
            .rev()
            .filter(|&end| end > 0)
            .find_map(|end| root.pointer(&pointer[..end]))
    }
}

fn as_read(meta: &Meta) -> Value {
    let mut object = meta.yaml.to_json();
    set(
        &mut object,
        &["metadata", "namespace"],
        meta.namespace.into(),
    );
    object["kind"] = meta.kind.into();
    add_applier_s_metadata(&mut object["metadata"], meta);
    defaults::apply(&mut object);
    object
}

fn add_applier_s_metadata(metadata: &mut Value, meta: &Meta) {
    let of_bare_chart;
    let options = match meta.applier {
        Some(applier) => &applier.options,
        None if meta.yaml.document().source_comment().is_some() => {
            of_bare_chart = ApplyOptions::of_helm("release", meta.namespace);
            &of_bare_chart
        }
        None => return,
    };

    if let Some(common) = meta.common_metadata() {
        yaml::merge_json(metadata, &common.to_json());
    }
    for (key, value) in &options.owner_labels {
        set(metadata, &["labels", key], value.as_str().into());
    }
    for (key, value) in &options.owner_annotations {
        let value = match *key {
            TRACKING_ID => format!(
                "{value}:{}/{}:{}/{}",
                meta.group, meta.kind, meta.namespace, meta.name
            ),
            _ => value.clone(),
        };
        set(metadata, &["annotations", key], value.into());
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::TargetSettings;

    /// Puts rolllint's stand-ins in place of what the cluster generated.
    fn without_generated(object: &Value) -> Value {
        let mut text = object.to_string();
        for (pattern, stand_in) in [
            ("[0-9a-f]{8}-[0-9a-f-]{27}", pod::UID),
            (
                r"(web-|hash.:.)[0-9a-f]{10}",
                &format!("${{1}}{}", pod::HASH),
            ),
            (
                r#"(kube-api-access-|"name":"web-([0-9a-f]{10}-)?)[a-z0-9]{5}""#,
                "${1}x2k4p\"",
            ),
            (r"20[0-9-]{8}T[0-9:]{8}Z", "2026-01-01T00:00:00Z"),
        ] {
            text = regex::Regex::new(pattern)
                .unwrap()
                .replace_all(&text, stand_in)
                .into_owned();
        }
        serde_json::from_str(&text).unwrap()
    }

    #[test]
    fn the_pod_is_the_one_that_a_real_controller_asked_for() {
        let settings = TargetSettings::layered(&[]);
        let cluster = ClusterObjects::new([], &settings);

        for kind in ["deployment", "statefulset", "daemonset", "job"] {
            let read = |name| {
                let path = format!(
                    "{}/fixtures/requests/{kind}/{name}",
                    env!("CARGO_MANIFEST_DIR")
                );
                crate::files::Files::default()
                    .first_document(path.as_ref())
                    .unwrap()
                    .root()
                    .to_json()
            };

            let mut object = read("manifests.yaml");
            defaults::apply(&mut object);
            while let Some((made, _)) = pod::made_from(&object) {
                object = made;
            }
            pod::run_built_in_plugins(
                &mut object,
                Surroundings {
                    is_namespace_guessed: false,
                    cluster: &cluster,
                    namespace: "shop",
                },
            );
            pod::prepare_for_storage(&mut object);

            assert_eq!(
                object,
                without_generated(&read("requests.json")["Pod-validating"]["object"]),
                "{kind}"
            );
        }
    }
}
