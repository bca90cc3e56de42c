use crate::config::Severity;
use crate::finding::Findings;
use crate::model::{Header, Meta};
use crate::phrase;
use crate::rules::context::TargetContext;
use crate::yaml::{self, YamlNode};

/// Every object has these, so one that comes a second time starts another object.
const HEADER_KEYS: [&str; 3] = ["apiVersion", "kind", "metadata"];

/// With no `---` between them, objects are one mapping that has its keys several times. kubectl keeps
/// the last value of each, so only the last object is sent.
pub(super) fn check<'a>(context: &TargetContext<'a>, findings: &mut Findings<'a>) {
    for meta in context.target.desired.objects().map(|object| &object.meta) {
        if meta.yaml.document().repeated_key().is_none() || !context.target.judges(meta) {
            continue;
        }

        // Flux refuses a repeated key, which `sync-refused` reports.
        let is_of_flux = meta.applier.is_some_and(|applier| {
            applier.name.is_of_kind("Kustomization") || applier.name.is_of_kind("HelmRelease")
        });
        if !is_of_flux {
            report(meta, findings);
        }
    }
}

fn report<'a>(meta: &'a Meta<'a>, findings: &mut Findings<'a>) {
    let Some(start) = first_key_that_won(meta) else {
        return;
    };
    let source = &meta.yaml.document().source;
    let before = &source.text[meta.yaml.document().range.start..start.span().start];
    let indentation = before.rsplit('\n').next().unwrap_or_default();

    let earlier: Vec<_> = split_into_objects(before, indentation)
        .into_iter()
        .filter_map(|text| yaml::parse_first(&source.with_text(text.into())))
        .collect();
    let headers = earlier.iter().flat_map(Header::all_in);
    let lost: Vec<_> = headers.filter(|header| !header.name.is_empty()).collect();

    let lost_workload = lost.iter().find(|header| {
        header.workload_kind().is_some() && (header.kind, header.name) != (meta.kind, meta.name)
    });
    let (severity, named) = match (lost_workload, lost.first()) {
        (Some(workload), _) => (Severity::Error, workload),
        (None, Some(first)) => (Severity::Warning, first),
        (None, None) => return,
    };

    let (label, help) = match lost.len() {
        1 => (
            "a second object starts here".to_owned(),
            "put a line with only `---` before this one",
        ),
        many => (
            format!(
                "this replaces the {} before it",
                phrase::count(many, "object")
            ),
            "put a line with only `---` before each object",
        ),
    };
    findings
        .add(severity, Some(meta), format!("{} {} is never applied, since {meta} is in the same document", named.kind, named.name))
        .at(start, label)
        .note("Of a key that is written twice, kubectl keeps the later value. The apply may succeed, and what is on the cluster stays as it is.")
        .help(help);
}

/// The first of the keys that make the last object. It is `None` for an item of a List.
fn first_key_that_won<'a>(meta: &Meta<'a>) -> Option<YamlNode<'a>> {
    if meta.yaml != meta.yaml.document().root() {
        return None;
    }

    let keys = HEADER_KEYS.map(|key| meta.yaml.entry(key));
    let keys = keys.into_iter().flatten().map(|(key, _)| key);
    keys.min_by_key(|key| key.span().start)
}

/// Cuts the text of one mapping wherever a `---` is missing. Its keys stand after `indentation`.
fn split_into_objects<'t>(text: &'t str, indentation: &str) -> Vec<&'t str> {
    let mut objects = Vec::new();
    let mut seen = Vec::new();
    let (mut start, mut offset) = (0, 0);

    for line in text.split_inclusive('\n') {
        let entry = line.strip_prefix(indentation).unwrap_or_default();
        if let Some((key, _)) = entry.split_once(':')
            && HEADER_KEYS.contains(&key)
        {
            if seen.contains(&key) {
                objects.push(&text[start..offset]);
                start = offset;
                seen.clear();
            }
            seen.push(key);
        }
        offset += line.len();
    }

    objects.push(&text[start..]);
    objects
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_object_starts_where_a_key_of_the_header_comes_again() {
        let objects = [
            "apiVersion: v1\nkind: A\ndata:\n  kind: inner\n",
            "kind: B\r\napiVersion: v1\r\n",
            "apiVersion: v1\nkind: C\n",
        ];
        assert_eq!(split_into_objects(&objects.concat(), ""), objects);

        let indented = ["  kind: A\n", "  kind: B\n  "];
        assert_eq!(split_into_objects(&indented.concat(), "  "), indented);
    }
}
