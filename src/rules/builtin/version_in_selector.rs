use crate::files::Files;
use crate::finding::Findings;
use crate::model::Meta;
use crate::paths;
use crate::render::helm::CHART_FILE;
use crate::rules::context::TargetContext;
use crate::yaml::{Lookup, YamlNode};

/// By convention, these labels get a new value with each release.
const VERSION_LABELS: &[&str] = &["app.kubernetes.io/version", "helm.sh/chart"];

pub(super) fn check<'a>(context: &TargetContext<'a>, findings: &mut Findings<'a>) {
    let objects = context.target.desired.objects().map(|object| &object.meta);

    for meta in objects.filter(|meta| meta.rolls() && !meta.is_live && context.target.judges(meta))
    {
        let mut labels = meta.spec().get("selector").get("matchLabels").entries();
        let Some((key, version)) = labels.find(|(key, value)| {
            VERSION_LABELS.contains(&key.text())
                || follows_the_chart(*value, meta, context.repository.files)
        }) else {
            continue;
        };

        // A workload that is named for its version is replaced by another, and never updated.
        if !meta.name.contains(&version.text().replace('.', "-"))
            && !meta.name.contains(version.text())
        {
            findings
                .warning(meta, format!("{meta} has a version in its selector"))
                .at(key, "this changes with each release")
                .note("A selector cannot be updated, so the next release will be refused.")
                .help(
                    "take it out of the selector; a workload that is running has to be deleted \
                     once for that",
                );
        }
    }
}

/// Whether a value ends in the version or the appVersion of its chart, and no template has it as text.
fn follows_the_chart(value: YamlNode, meta: &Meta, files: &Files) -> bool {
    let home = &meta.yaml.source().path;
    let text = value.text();
    if !text.contains('.') || meta.yaml.document().source_comment().is_none() {
        return false;
    }

    // A chart from elsewhere shows its versions only in the labels that it gives.
    if !home.ends_with(CHART_FILE) {
        let labels = meta.metadata().get("labels");
        return VERSION_LABELS.iter().any(|label| labels.str(label) == text);
    }

    let ends_in_a_version = files.first_document(home).is_some_and(|chart| {
        let versions =
            ["version", "appVersion"].map(|field| chart.root().str(field).replace('+', "_"));
        versions
            .iter()
            .any(|version| version.contains('.') && text.ends_with(version))
    });
    let has_it_as_text = || {
        let templates = files
            .files_below(&paths::folder_of(home).join("templates"))
            .unwrap_or_default();
        templates
            .iter()
            .flat_map(|path| files.read(path))
            .any(|source| source.text.contains(text))
    };
    ends_in_a_version && !has_it_as_text()
}
