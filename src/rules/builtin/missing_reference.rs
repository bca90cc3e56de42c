use std::cell::RefCell;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::finding::{Cause, Findings};
use crate::model::Object;
use crate::model::hooks;
use crate::model::{ClusterObjects, Meta, Namespace, ObjectIndex, kinds};
use crate::paths;
use crate::readiness::is_mirrored;
use crate::readiness::{MAKERS, secrets_made_for};
use crate::readiness::{Need, Reference, Supplies, references};
use crate::rules::context::NamespaceContext;
use crate::rules::unlisted;
use crate::spelling::is_misspelt_name;
use crate::yaml::Lookup;
use crate::yaml::YamlNode;

/// Such objects are often made elsewhere, so absence alone is no finding.
pub(super) fn check<'a>(context: &NamespaceContext<'a>, findings: &mut Findings<'a>) {
    let supplies = Supplies::new(context.namespace);
    let running_supplies = context.running().map(Supplies::new);
    let mentions = Mentions::default();

    // Many workloads may use one object that is made elsewhere, and the search for evidence is
    // long.
    let mut without_evidence = FxHashSet::default();

    for (workload, pod) in context.pods() {
        let mut seen = Vec::new();

        for reference in references(pod)
            .into_iter()
            .filter(|reference| !reference.is_optional)
        {
            let wanted = WantedObject {
                context,
                supplies: &supplies,
                running_supplies: running_supplies.as_ref(),
                mentions: &mentions,
                user: workload.meta,
                reference,
                kind: reference.kind,
                name: reference.name.text(),
            };
            let WantedObject { kind, name, .. } = wanted;
            if wanted.is_there()
                || seen.contains(&(kind, name))
                || without_evidence.contains(&(kind, name))
            {
                continue;
            }

            seen.push((kind, name));
            let Some(evidence) = wanted.evidence() else {
                without_evidence.insert((kind, name));
                continue;
            };
            findings
                .warning(
                    workload.meta,
                    format!(
                        "{} needs {kind} {name}, which is not in the target",
                        workload.meta
                    ),
                )
                .at(reference.name, evidence.remark)
                .also(evidence.other.map(Meta::at), "this one")
                .about(format!("{kind} {name}"))
                .caused_by(Cause::Missing {
                    kind,
                    namespace: workload.meta.namespace,
                    name,
                })
                .note(format!(
                    "Unless it is made elsewhere, {}.",
                    symptom(&reference)
                ))
                .help(format!(
                    "{}; if it exists on the cluster, give it with --cluster",
                    evidence.cure
                ));
        }
    }
}

/// A reason to think that an object is missing by mistake.
struct Evidence<'a> {
    remark: String,
    cure: String,
    /// The object that was probably meant.
    other: Option<&'a Meta<'a>>,
}

struct WantedObject<'w, 'a> {
    context: &'w NamespaceContext<'a>,
    supplies: &'w Supplies<'a>,
    running_supplies: Option<&'w Supplies<'a>>,
    mentions: &'w Mentions<'a>,
    user: &'a Meta<'a>,
    reference: Reference<'a>,
    kind: &'static str,
    name: &'a str,
}

impl<'a> WantedObject<'_, 'a> {
    /// Where such an object would be in one revision.
    fn index_in(&self, revision: &'a ClusterObjects<'a>) -> Option<&'a ObjectIndex<'a>> {
        if kinds::is_namespaced(self.kind) {
            Some(&revision.namespace(self.context.namespace.name)?.objects)
        } else {
            Some(&revision.cluster_scoped)
        }
    }

    fn is_in(&self, revision: &'a ClusterObjects<'a>) -> bool {
        self.index_in(revision)
            .is_some_and(|objects| objects.find(self.kind, self.name).is_some())
    }

    fn is_there(&self) -> bool {
        self.is_in(&self.context.target.desired)
            || self.is_made_by_kubernetes()
            || self.supplies.is_produced(&self.reference)
            || self.reference.name.is_placeholder()
    }

    fn is_made_by_kubernetes(&self) -> bool {
        match self.kind {
            "ServiceAccount" => self.name == "default",
            "ConfigMap" => self.name == "kube-root-ca.crt",
            "PriorityClass" => self.name.starts_with("system-"),
            "PersistentVolumeClaim" => self.context.namespace.workloads.iter().any(|set| {
                set.claim_names.iter().any(|template| {
                    self.name
                        .starts_with(&format!("{template}-{}-", set.meta.name))
                })
            }),
            _ => false,
        }
    }

    fn evidence(&self) -> Option<Evidence<'a>> {
        let kind = self.kind;

        if self.was_removed() {
            return Some(Evidence {
                remark: "this change removes it".into(),
                cure: format!("keep the {kind}, or stop using it"),
                other: None,
            });
        }
        if let Some(evidence) = self
            .hashed_name()
            .or_else(|| self.similar_name())
            .or_else(|| self.in_another_namespace())
            .or_else(|| self.in_an_unlisted_file())
            .or_else(|| self.unused_of_a_like_name())
        {
            return Some(evidence);
        }
        if self.context.target.settings.is_complete {
            return Some(Evidence {
                remark: "rolllint.yaml says that the target is complete".into(),
                cure: format!("add the {kind}"),
                other: None,
            });
        }
        None
    }

    fn was_removed(&self) -> bool {
        self.context
            .target
            .running
            .as_ref()
            .is_some_and(|running| self.is_in(running))
            || self
                .running_supplies
                .is_some_and(|running| running.is_produced(&self.reference))
    }

    /// kustomize writes a generator's hashed name only into the kinds that it knows.
    fn hashed_name(&self) -> Option<Evidence<'a>> {
        const HASH_LETTERS: &str = "245679bcdfghkmt8";
        let is_hash = |text: &str| {
            text.len() == 10 && text.chars().all(|letter| HASH_LETTERS.contains(letter))
        };

        let mut objects = self
            .index_in(&self.context.target.desired)?
            .of_kind(self.kind);
        let generated = objects.find(|object| {
            object
                .meta
                .name
                .rsplit_once('-')
                .is_some_and(|(stem, hash)| stem == self.name && is_hash(hash))
        })?;
        Some(Evidence {
            remark: format!(
                "kustomize named it {}, and did not change this reference",
                generated.meta.name
            ),
            cure: "teach kustomize this kind's references under `configurations`, or set \
                   `disableNameSuffixHash`"
                .into(),
            other: Some(&generated.meta),
        })
    }

    fn similar_name(&self) -> Option<Evidence<'a>> {
        let written = self
            .index_in(&self.context.target.desired)?
            .of_kind(self.kind);
        let mut candidates: Vec<_> = written.map(|object| (object.meta.name, object)).collect();
        if self.kind == "Secret" {
            candidates.extend(
                self.supplies
                    .produced_secrets
                    .iter()
                    .map(|(&name, &producer)| (name, producer)),
            );
        }

        let (similar, object) = candidates
            .into_iter()
            .filter(|(name, _)| is_misspelt_name(self.name, name))
            .min_by_key(|&(name, _)| name)?;
        Some(Evidence {
            remark: format!("did you mean {similar}?"),
            cure: format!("use the name {similar}"),
            other: Some(&object.meta),
        })
    }

    fn in_another_namespace(&self) -> Option<Evidence<'a>> {
        let here = self.context.namespace;
        if here
            .workloads
            .iter()
            .all(|workload| workload.meta.is_namespace_inferred)
        {
            return None;
        }

        // One that names no namespace, or is used where it is, says nothing about this one.
        let stray = self
            .context
            .target
            .desired
            .namespaces
            .iter()
            .find_map(|there| {
                let meta = self.definition_in(there)?;
                if meta.is_namespace_inferred
                    || is_mirrored(meta.yaml)
                    || self.mentions.has(there, self.name, meta)
                {
                    None
                } else {
                    Some(meta)
                }
            })?;

        Some(Evidence {
            remark: format!(
                "it is in the namespace {}, and a pod sees only its own",
                stray.namespace
            ),
            cure: format!("create it in {}", here.name),
            other: Some(stray),
        })
    }

    /// The object itself, or the one that has it made.
    fn definition_in(&self, namespace: &Namespace<'a>) -> Option<&'a Meta<'a>> {
        let makes_it = |object: &&Object| {
            let Meta { kind, yaml, .. } = object.meta;
            // An Ingress uses the Secret that it asks for.
            kind != "Ingress"
                && yaml.written().contains(self.name)
                && secrets_made_for(kind, yaml)
                    .iter()
                    .any(|secret| secret.name.text() == self.name)
        };

        let mut found = namespace.objects.find(self.kind, self.name);
        if self.kind == "Secret" {
            let mut makers = MAKERS
                .iter()
                .flat_map(|kind| namespace.objects.of_kind(kind));
            found = found.or_else(|| makers.find(makes_it));
        }
        found.map(|object| &object.meta)
    }

    fn in_an_unlisted_file(&self) -> Option<Evidence<'a>> {
        let file = unlisted::file_with(self.kind, self.name, self.user, self.context.repository)?;

        Some(Evidence {
            remark: format!(
                "it is in {}, which the kustomization does not list",
                paths::text(&file)
            ),
            cure: "add that file to `resources`".into(),
            other: None,
        })
    }

    /// This is the weakest evidence, and says nothing where a pod may make the missing object.
    fn unused_of_a_like_name(&self) -> Option<Evidence<'a>> {
        if self.supplies.may_be_created_by_a_pod(&self.reference) {
            return None;
        }
        self.unused_with_a_prefix()
            .or_else(|| self.unused_secret_of_a_like_name())
    }

    /// A namespace whose Secrets are kept in the repository has one that nothing uses, and whose name
    /// or file is much like this one.
    fn unused_secret_of_a_like_name(&self) -> Option<Evidence<'a>> {
        if self.kind != "Secret" || self.reference.need == Need::Pull {
            return None;
        }
        let namespace = self.context.namespace;
        let misnamed =
            unlisted::secrets_in_files_named(self.name, self.user, self.context.repository);
        let written = namespace
            .objects
            .of_kind("Secret")
            .map(|one| (one.meta.name, one));
        let made = self
            .supplies
            .produced_secrets
            .iter()
            .map(|(&name, &maker)| (name, maker));
        let (name, other) = written
            .chain(made.filter(|(_, maker)| !matches!(maker.meta.kind, "Certificate" | "Ingress")))
            .filter(|(name, object)| {
                let is_alike =
                    has_the_same_words(name, self.name) || misnamed.contains(&(*name).to_owned());
                is_alike && !self.mentions.has(namespace, name, &object.meta)
            })
            .min_by_key(|&(name, _)| name)?;

        // A release that was not rendered may make the one, or use the other.
        let mut all = namespace.objects.iter();
        if all.any(|object| object.meta.kind == "HelmRelease") {
            return None;
        }
        Some(Evidence {
            remark: format!("nothing uses {name}; did you mean that?"),
            cure: format!("use the name {name}"),
            other: Some(&other.meta),
        })
    }

    /// A chart or an overlay may put a prefix on an object and not on the reference, or the reverse.
    fn unused_with_a_prefix(&self) -> Option<Evidence<'a>> {
        let is_prefixed = |long: &str, short: &str| {
            long.strip_suffix(short)
                .is_some_and(|start| start.ends_with('-'))
        };
        let namespace = self.context.namespace;

        let mut others = namespace
            .objects
            .of_kind(self.kind)
            .map(|object| &object.meta);
        let other = others.find(|other| {
            (is_prefixed(other.name, self.name) || is_prefixed(self.name, other.name))
                && hooks::is_same_deploy(other, self.user)
                && !self.mentions.has(namespace, other.name, other)
        })?;

        Some(Evidence {
            remark: format!("nothing uses {}; did you mean that?", other.name),
            cure: format!("use the name {}", other.name),
            other: Some(other),
        })
    }
}

/// Whether two names differ only by a word in front, and by words that any Secret may have.
/// `db-credentials` is like `shop-db-token`.
fn has_the_same_words(one: &str, other: &str) -> bool {
    const GENERIC: &[&str] = &[
        "auth",
        "config",
        "credentials",
        "creds",
        "env",
        "keys",
        "password",
        "secret",
        "secrets",
        "token",
    ];

    let [one, other] = [one, other]
        .map(|name| Vec::from_iter(name.split('-').filter(|word| !GENERIC.contains(word))));
    let (short, long) = if one.len() <= other.len() {
        (one, other)
    } else {
        (other, one)
    };
    !short.is_empty() && long.len() <= short.len() + 1 && long.ends_with(&short)
}

/// The names that the objects of each namespace refer to: those of pods, Ingresses and custom
/// resources. A namespace is searched once, when it is first asked about.
#[derive(Default)]
struct Mentions<'a>(RefCell<FxHashMap<&'a str, Users<'a>>>);

/// For each name, the objects that refer to it.
type Users<'a> = FxHashMap<&'a str, Vec<YamlNode<'a>>>;

impl<'a> Mentions<'a> {
    /// Whether any object but `definition` refers to a name.
    fn has(&self, namespace: &Namespace<'a>, name: &str, definition: &Meta) -> bool {
        let mut searched = self.0.borrow_mut();
        let users = searched
            .entry(namespace.name)
            .or_insert_with(|| users_in(namespace));
        users
            .get(name)
            .is_some_and(|users| users.iter().any(|&user| user != definition.yaml))
    }
}

fn users_in<'a>(namespace: &Namespace<'a>) -> Users<'a> {
    let mut users = Users::default();

    for Object { meta, .. } in namespace.objects.iter() {
        let Some(spec) = meta.spec() else {
            continue;
        };
        spec.walk(&mut |value| {
            for (key, inner) in value.entries() {
                if key.text().to_lowercase().contains("name") {
                    users.entry(inner.text()).or_default().push(meta.yaml);
                }
            }
        });
    }
    users
}

fn symptom(reference: &Reference) -> &'static str {
    match reference.need {
        Need::Environment => "the new pods stay in CreateContainerConfigError",
        Need::Volume | Need::SubPath => "the new pods stay in ContainerCreating",
        Need::Pull => "a private image ends in ImagePullBackOff",
        Need::Admission if reference.kind == "PersistentVolumeClaim" => "the new pods stay Pending",
        Need::Admission => "no new pod is created",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_shared_word_does_not_make_names_alike() {
        for (one, other, expected) in [
            ("db-secret", "shop-db", true),
            ("db-auth", "db-credentials", true),
            ("shop-canary", "labs-shop-alert-bot", false),
            ("secret", "db-secrets", false),
            ("ha-secrets", "ha-long-token", false),
            ("trino-db-secret", "trino-oauth", false),
            ("grafana-secrets", "grafana-alert-secrets", false),
            ("db", "cache", false),
        ] {
            assert_eq!(has_the_same_words(one, other), expected, "{one}");
            assert_eq!(has_the_same_words(other, one), expected, "{other}");
        }
    }
}
