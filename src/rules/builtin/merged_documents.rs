use crate::config::Severity;
use crate::finding::Findings;
use crate::model::{Header, Meta};
use crate::rules::context::TargetContext;
use crate::yaml::{self, YamlNode};

/// With no `---` between them, two objects are one mapping that has its keys twice. kubectl keeps the
/// later value of each, so the first object is never sent.
pub(super) fn check<'a>(context: &TargetContext<'a>, findings: &mut Findings<'a>) {
    for meta in context.target.desired.objects().map(|object| &object.meta) {
        // Flux refuses a repeated key, which `sync-refused` reports.
        let is_of_flux = meta.applier.is_some_and(|applier| {
            applier.name.is_of_kind("Kustomization") || applier.name.is_of_kind("HelmRelease")
        });
        if meta.yaml.document().repeated_key().is_some()
            && context.target.judges(meta)
            && !is_of_flux
        {
            report(meta, findings);
        }
    }
}

fn report<'a>(meta: &'a Meta<'a>, findings: &mut Findings<'a>) {
    let Some(start) = first_key_that_won(meta) else {
        return;
    };
    let document = meta.yaml.document();
    let before = &document.source.text[document.range.start..start.span().start];
    let Some(earlier) = yaml::parse_first(&document.source.with_text(before.into())) else {
        return;
    };
    let headers = Header::all_in(&earlier);
    let Some(lost) = headers.into_iter().find(|header| !header.name.is_empty()) else {
        return;
    };

    let is_another_object = (lost.kind, lost.name) != (meta.kind, meta.name);
    let severity = if is_another_object && lost.workload_kind().is_some() {
        Severity::Error
    } else {
        Severity::Warning
    };
    findings
        .add(severity, Some(meta), format!("{} {} is never applied, since {meta} is in the same document", lost.kind, lost.name))
        .at(start, "a second object starts here")
        .note("Of a key that is written twice, kubectl keeps the later value. The apply may succeed, and what is on the cluster stays as it is.")
        .help("put a line with only `---` before this one");
}

/// The first of the keys that make the later object. It is `None` for an item of a List.
fn first_key_that_won<'a>(meta: &Meta<'a>) -> Option<YamlNode<'a>> {
    if meta.yaml != meta.yaml.document().root() {
        return None;
    }

    let keys = ["apiVersion", "kind", "metadata"].map(|key| meta.yaml.entry(key));
    let keys = keys.into_iter().flatten().map(|(key, _)| key);
    keys.min_by_key(|key| key.span().start)
}
