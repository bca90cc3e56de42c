//! Checks of a workload's own fields.

use super::{names, pod, rollout};
use crate::model::header::Meta;
use crate::model::kinds::WorkloadKind;
use crate::model::labels::{Labels, Selector};
use crate::model::reader::Reader;
use crate::model::workload_spec::WorkloadSpec;
use crate::yaml::{EditValue, Lookup, YamlNode};

pub fn check<'a>(meta: &Meta<'a>, workload: &WorkloadSpec<'a>, reader: &mut Reader<'a>) {
    // A placeholder may stand for whatever seems to be missing.
    let is_filled_in = reader.placeholder.is_none();

    reader.inessential(|reader| {
        header(meta, reader);

        if let Some(template) = &workload.pod {
            names::metadata(template.template.get("metadata"), reader);
            if is_filled_in {
                pod::has_a_container(template, reader);
            }
            pod::check(template, workload, reader);
            if workload.kind.rolls() {
                selector(meta, workload.selector.as_ref(), &template.labels, reader);
            }
        } else if is_filled_in && workload.workload_ref.is_none() {
            let problem = format!("a {} needs a pod template", meta.kind);
            reader.refuse(meta.at(), problem, "add spec.template");
        }

        progress_deadline(meta, workload, reader);
        if workload.kind == WorkloadKind::Rollout {
            rollout::check(meta, reader);
        }
    });
}

fn header<'a>(meta: &Meta<'a>, reader: &mut Reader<'a>) {
    match meta.yaml.get("apiVersion") {
        None => reader.refuse(
            meta.at(),
            "apiVersion is missing",
            "add `apiVersion: apps/v1`",
        ),
        Some(at) if meta.group == "apps" && !at.text().contains('/') && !at.is_placeholder() => {
            let problem = format!("{} has no kind {}", at.text(), meta.kind);
            reader.refuse_spelling(
                at,
                problem,
                "write apps/v1",
                EditValue::Text("apps/v1".into()),
            );
        }
        Some(_) => {}
    }

    if meta.name.is_empty() {
        reader.refuse(meta.at(), "the object has no name", "add metadata.name");
    }

    // A StatefulSet's name becomes the host name of its pods.
    let form = match meta.kind {
        "StatefulSet" => &names::DNS_LABEL,
        _ => &names::DNS_SUBDOMAIN,
    };
    names::check(meta.metadata().get("name"), form, reader);
    names::metadata(meta.metadata(), reader);
}

fn selector<'a>(
    meta: &Meta<'a>,
    selector: Option<&Selector>,
    labels: &Labels,
    reader: &mut Reader<'a>,
) {
    let written = meta.spec().get("selector");
    for (_, value) in written.get("matchLabels").entries() {
        reader.text(Some(value));
    }

    let written_labels = meta.spec().get("template").get("metadata").get("labels");
    let mut parts = [written, written_labels].into_iter().flatten();
    if parts.any(|part| part.find(&YamlNode::is_placeholder).is_some()) {
        return;
    }

    let Some((at, selector)) = written.zip(selector) else {
        // The retired API versions took the selector from the template.
        if !meta.api_version().ends_with("v1beta1") {
            reader.refuse(
                meta.at(),
                "spec.selector is missing",
                "add selector.matchLabels with the pods' labels",
            );
        }
        return;
    };

    if selector.is_empty() {
        reader.refuse(
            at,
            "the selector is empty",
            "put the pods' labels under matchLabels",
        );
    } else if !selector.matches(labels) {
        let unmatched = at
            .get("matchLabels")
            .entries()
            .find(|(key, value)| labels.get(key.text()) != Some(value.text()));
        reader.refuse(
            unmatched.map_or(at, |(_, value)| value),
            format!(
                "the selector {selector} does not match the template's labels ({})",
                describe(labels)
            ),
            "give the template every label that the selector names",
        );
    }
}

fn describe(labels: &Labels) -> String {
    let pairs: Vec<_> = labels
        .iter()
        .map(|(key, value)| format!("{key}={value}"))
        .collect();
    if pairs.is_empty() {
        "none".into()
    } else {
        pairs.join(",")
    }
}

fn progress_deadline<'a>(meta: &Meta<'a>, workload: &WorkloadSpec<'a>, reader: &mut Reader<'a>) {
    let written = meta.spec().get("progressDeadlineSeconds");
    if workload.kind != WorkloadKind::Deployment || written.is_some_and(YamlNode::is_placeholder) {
        return;
    }

    let min_ready = workload.min_ready_seconds;
    if let Some(deadline) = workload.progress_deadline_seconds
        && deadline <= min_ready
    {
        reader.refuse(
            written
                .or(meta.spec().get("minReadySeconds"))
                .unwrap_or(meta.at()),
            format!(
                "progressDeadlineSeconds ({deadline}) must be above minReadySeconds ({min_ready})"
            ),
            "raise progressDeadlineSeconds; it is 600 when left out",
        );
    }
}
