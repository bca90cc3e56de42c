use crate::config::Severity;
use crate::finding::Findings;
use crate::model::hooks::{self, Occasion, Turn};
use crate::model::{ClusterObjects, Meta, Object};
use crate::readiness::config_keys;
use crate::rules::context::TargetContext;
use crate::rules::waiting::{Hang, WaitGraph, Want};

/// The deploy waits for one object, and that for another which the deploy has not come to yet.
pub(super) fn check<'a>(context: &TargetContext<'a>, findings: &mut Findings<'a>) {
    let shows_a_deploy =
        |object: &Object| object.meta.is_linted || (object.meta.is_live && object.meta.rolls());
    let running = context
        .target
        .running
        .as_ref()
        .filter(|running| running.objects().any(shows_a_deploy));
    let occasion = match running {
        Some(_) => Occasion::Upgrade,
        None => Occasion::Install,
    };

    let graph = WaitGraph::new(context, occasion, |hang| {
        is_there_already(hang, context, running)
    });
    let mut told = Vec::new();
    for hang in graph
        .hangs()
        .filter(|hang| context.target.judges(hang.waiter))
    {
        let is_about_an_object = matches!(
            hang.want,
            Want::Object(_) | Want::Service | Want::Definition
        );
        // Many objects may be of one kind that comes too late.
        let waiter = if matches!(hang.want, Want::Definition) {
            hang.awaited
        } else {
            hang.waiter
        };
        if is_about_an_object && !told.contains(&(waiter.yaml, hang.awaited.yaml)) {
            told.push((waiter.yaml, hang.awaited.yaml));
            report(hang, running, findings);
        }
    }
}

fn earlier_self<'a>(meta: &Meta, revision: &ClusterObjects<'a>) -> Option<&'a Object<'a>> {
    match meta.namespace {
        "" => revision.cluster_scoped.find(meta.kind, meta.name),
        name => revision.namespace(name)?.objects.find(meta.kind, meta.name),
    }
}

fn is_there_already(
    hang: &Hang,
    context: &TargetContext,
    running: Option<&ClusterObjects>,
) -> bool {
    let Some(running) = running else {
        let own = earlier_self(hang.awaited, &context.target.desired);
        return own.is_some_and(|object| object.replaces.is_some());
    };

    match (hang.want, earlier_self(hang.awaited, running)) {
        (Want::Dependency | Want::Job, _) | (_, None) => false,
        (Want::Object(reference), Some(earlier)) if earlier.meta.kind == reference.kind => {
            reference
                .key
                .is_none_or(|key| config_keys(earlier).any(|known| known == key.text()))
        }
        _ => true,
    }
}

fn report<'a>(hang: &Hang<'a>, running: Option<&ClusterObjects>, findings: &mut Findings<'a>) {
    let Hang {
        waiter, awaited, ..
    } = *hang;
    let mut what = format!("{} {}", awaited.kind, awaited.name);
    let (mut at, mut severity) = (hang.at, Severity::Warning);

    let label = match hang.want {
        Want::Object(reference) => {
            let is_running =
                running.is_some_and(|running| earlier_self(awaited, running).is_some());
            if let Some(key) = reference.key
                && is_running
            {
                what = format!("the key {} of {what}", key.text());
                at = key;
            }
            // Only a running revision shows that the object is not there from an earlier deploy.
            if running.is_some_and(|running| running.namespace(waiter.namespace).is_some()) {
                severity = Severity::Error;
            }
            "its pod cannot start without this"
        }
        Want::Definition => "the dry run fails while this kind is not defined",
        _ => "this goes on until the Service answers",
    };

    let consequence = match running {
        None => {
            "A first install hangs until it times out, and so does any deploy that adds what is needed."
        }
        Some(_) => "The running revision lacks it, so this deploy hangs until it times out.",
    };
    let finding = findings.add(
        severity,
        Some(waiter),
        format!("{waiter} needs {what}, which is applied after it"),
    );
    finding
        .at(at, label)
        .also(Turn::written(waiter), "the deploy waits for it here")
        .at(
            Turn::written(awaited).unwrap_or(awaited.at()),
            "this comes later",
        )
        .about(format!("{} {}", awaited.kind, awaited.name))
        .note(consequence);

    match awaited.applier.zip(waiter.applier) {
        Some((later, own)) if !hooks::is_same_deploy(waiter, awaited) => finding
            .note(format!("It is deployed by {}, which waits for {}.", later.name, own.name))
            .help(format!("deploy the {} first, in a unit that {} depends on", awaited.kind, own.name)),
        _ => finding.help(format!(
            "make the {} a hook of the same phase with a lower weight, or put it in an earlier wave",
            awaited.kind
        )),
    };
}
