use crate::config::Severity;
use crate::finding::Findings;
use crate::model::hooks::{self, Hook, Occasion, Turn};
use crate::model::{Namespace, Object, Workload};
use crate::readiness::{Need, Reference, config_keys, references};
use crate::rules::context::NamespaceContext;

/// The deploy waits for the pod, and the pod for something that the deploy has not come to yet.
pub(super) fn check<'a>(context: &NamespaceContext<'a>, findings: &mut Findings<'a>) {
    let running = context.running().filter(|running| {
        running
            .objects
            .iter()
            .any(|object| object.meta.is_linted || (object.meta.is_live && object.meta.rolls()))
    });
    let occasion = if running.is_some() {
        Occasion::Upgrade
    } else {
        Occasion::Install
    };

    for (workload, pod) in context.pods() {
        let mut seen = Vec::new();

        for reference in references(pod)
            .into_iter()
            .filter(|reference| !reference.is_optional && reference.need != Need::Pull)
        {
            let Some(needed) = context
                .namespace
                .objects
                .find(reference.kind, reference.name.text())
            else {
                continue;
            };
            if !comes_later(needed, workload, occasion)
                || (running.is_none() && needed.replaces.is_some())
                || is_there_already(&reference, running)
                || seen.contains(&needed.meta.yaml)
            {
                continue;
            }
            seen.push(needed.meta.yaml);

            let mut what = format!("{} {}", reference.kind, needed.meta.name);
            let key = reference.key.filter(|_| {
                running.is_some_and(|running| {
                    running
                        .objects
                        .find(reference.kind, needed.meta.name)
                        .is_some()
                })
            });
            if let Some(key) = key {
                what = format!("the key {} of {what}", key.text());
            }

            // Only a running revision shows that the object is not there from an earlier deploy.
            let severity = match occasion {
                Occasion::Upgrade => Severity::Error,
                Occasion::Install => Severity::Warning,
            };
            findings
                .add(
                    severity,
                    Some(workload.meta),
                    format!("{} needs {what}, which is applied after it", workload.meta),
                )
                .at(
                    key.unwrap_or(reference.name),
                    "its pod cannot start without this",
                )
                .also(Turn::written(workload.meta), "the deploy waits for it here")
                .at(
                    Turn::written(&needed.meta).unwrap_or(needed.meta.at()),
                    "this comes later",
                )
                .about(format!("{} {}", reference.kind, needed.meta.name))
                .note(match occasion {
                    Occasion::Install => {
                        "A first install hangs until it times out, and so does any deploy that \
                         adds what the pod needs."
                    }
                    Occasion::Upgrade => {
                        "The running revision lacks it, so this deploy hangs until it times out."
                    }
                })
                .help(format!(
                    "make the {} a hook of the same phase with a lower weight, or put it in an \
                     earlier wave",
                    reference.kind
                ));
        }
    }
}

fn comes_later(needed: &Object, workload: &Workload, occasion: Occasion) -> bool {
    let [own, other] = [workload.meta, &needed.meta];
    if Turn::written(own).is_none() && Turn::written(other).is_none() {
        return false;
    }

    // Helm waits only for the hooks that run to an end, and Argo CD for everything.
    let is_awaited = hooks::is_synced(own)
        || hooks::is_synced(other)
        || (Hook::of(own).is_some() && !workload.rolls());
    let is_later =
        Turn::of(own, occasion).is_some_and(|turn| Some(turn) < Turn::of(other, occasion));
    is_awaited && is_later && needed.meta.is_linted && hooks::is_same_deploy(own, other)
}

fn is_there_already(reference: &Reference, running: Option<&Namespace>) -> bool {
    let earlier =
        running.and_then(|running| running.objects.find(reference.kind, reference.name.text()));
    earlier.is_some_and(|earlier| {
        reference
            .key
            .is_none_or(|key| config_keys(earlier).any(|known| known == key.text()))
    })
}
