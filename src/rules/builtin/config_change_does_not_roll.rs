use crate::finding::Findings;
use crate::guesses::VARYING;
use crate::model::{Meta, Workload, same_value};
use crate::readiness::{CONFIG_FIELDS, Need, references};
use crate::rules::context::NamespaceContext;
use crate::yaml::{Lookup, YamlNode};

/// Only a changed template restarts pods. A checksum annotation and a hashed name both change it.
pub(super) fn check<'a>(context: &NamespaceContext<'a>, findings: &mut Findings<'a>) {
    let Some(running) = context.running() else {
        return;
    };

    for (workload, pod) in context.unchanged_pods() {
        // A time or a random word in the template rolls the pods at each deploy.
        if pod
            .template
            .find(&|value| value.text().contains(VARYING))
            .is_some()
        {
            continue;
        }

        let mut reported = Vec::new();

        for reference in references(pod)
            .into_iter()
            .filter(|reference| matches!(reference.need, Need::Environment | Need::SubPath))
        {
            let kind = reference.kind;
            let name = reference.name.text();
            let (Some(old), Some(new)) = (
                running.objects.find(kind, name),
                context.namespace.objects.find(kind, name),
            ) else {
                continue;
            };
            if reported.contains(&(kind, name))
                || !is_changed(&old.meta, &new.meta, reference.key)
                || is_reloaded(workload, &new.meta)
            {
                continue;
            }

            reported.push((kind, name));
            findings
                .warning(
                    workload.meta,
                    format!(
                        "{} will keep the old contents of {kind} {name}",
                        workload.meta
                    ),
                )
                .at(reference.name, "the pods read this only when they start")
                .at(new.meta.at(), "this changes, and the pod template does not")
                .about(format!("{kind} {name}"))
                .note("No pod restarts now. Each picks the change up whenever it is next replaced.")
                .help(
                    "put a checksum of it in a pod annotation, give it a hashed name, or run \
                     `kubectl rollout restart`",
                );
        }
    }
}

/// `key` is the one key that the pods read, if they do not read all.
fn is_changed(old: &Meta, new: &Meta, key: Option<YamlNode>) -> bool {
    CONFIG_FIELDS.iter().any(|field| match key {
        Some(key) => old.yaml.get(field).str(key.text()) != new.yaml.get(field).str(key.text()),
        None => !same_value(field, old.yaml.get(field), new.yaml.get(field)),
    })
}

/// Whether Stakater's Reloader, or Wave, restarts the workload when the object changes.
fn is_reloaded(workload: &Workload, config: &Meta) -> bool {
    let kind = config.kind.to_lowercase();
    let is_on = |key: &str| annotation(workload, key) == Some("true");

    let reloads_all = is_on("reloader.stakater.com/auto")
        || is_on(&format!("{kind}.reloader.stakater.com/auto"))
        || is_on("wave.pusher.com/update-on-config-change");
    let is_matched = is_on("reloader.stakater.com/search")
        && config.annotations().str("reloader.stakater.com/match") == "true";
    let is_named = annotation(workload, &format!("{kind}.reloader.stakater.com/reload"))
        .is_some_and(|patterns| {
            patterns
                .split(',')
                .any(|pattern| matches(pattern, config.name))
        });

    reloads_all || is_matched || is_named
}

fn annotation<'a>(workload: &Workload<'a>, key: &str) -> Option<&'a str> {
    workload
        .meta
        .annotations()
        .get(key)
        .or(workload.pod?.annotation(key))
        .map(YamlNode::text)
}

fn matches(pattern: &str, name: &str) -> bool {
    regex::Regex::new(&format!("^(?:{})$", pattern.trim())).is_ok_and(|regex| regex.is_match(name))
}
