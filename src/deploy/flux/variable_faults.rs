//! The `${...}` at which Flux's substitution stops, and with it the whole Kustomization.

use super::variables::Variables;
use crate::render::kustomize::Overlay;
use crate::render::{RenderContext, Renderer};
use crate::sync_fault::{SyncFaultCause, VariableFault};
use crate::yaml::{Document, Excerpt, Lookup, YamlNode};
use crate::{files, guesses, paths};

const SWITCH: &str = "kustomize.toolkit.fluxcd.io/substitute";

pub(super) fn is_switched_off(document: &Document) -> bool {
    let metadata = document.root().get("metadata");
    ["labels", "annotations"]
        .iter()
        .any(|field| metadata.get(field).str(SWITCH) == "disabled")
}

/// The first variable of a build that Flux stops at.
pub(super) fn first(
    built: &[Document],
    overlay: &Overlay,
    variables: &Variables,
    context: RenderContext,
) -> Option<VariableFault> {
    if variables.known.is_empty() && !variables.has_more {
        return None;
    }

    let mut faults = Vec::new();
    for (position, document) in built.iter().enumerate() {
        if is_switched_off(document) {
            continue;
        }
        document.root().walk(&mut |value| {
            if let Some(cause) = fault_in(value.text(), variables) {
                faults.push((cause, value, position));
            }
        });
    }

    // An unset variable is the lesser fault, since not every Flux stops at it.
    let (cause, value, position) = faults
        .into_iter()
        .min_by_key(|(cause, ..)| matches!(cause, SyncFaultCause::UnsetVariable(_)))?;
    Some(VariableFault {
        written: written_with(&cause, overlay, variables, context),
        built: Excerpt::of(value),
        cause,
        position,
    })
}

/// Variables often stand in a generator's file or in a patch for many objects, which a trace does
/// not reach. They come through a build unchanged, so a search of its files finds them.
fn written_with(
    cause: &SyncFaultCause,
    overlay: &Overlay,
    variables: &Variables,
    context: RenderContext,
) -> Option<Excerpt> {
    let has_it = |value: YamlNode| fault_in(value.text(), variables).as_ref() == Some(cause);

    let inputs = overlay.inputs(context);
    let manifests = inputs
        .iter()
        .filter(|path| paths::is_yaml_or_json(path) && !files::is_cached(path));
    manifests
        .flat_map(|path| context.files.documents(path))
        .filter(|document| !is_switched_off(document))
        .find_map(|document| document.root().find(&has_it).map(Excerpt::of))
}

/// What Flux stops at in a text. It parses all of it before it looks a variable up.
pub fn fault_in(text: &str, variables: &Variables) -> Option<SyncFaultCause> {
    if !text.contains("${") {
        return None;
    }

    match first_unparsable(text) {
        Some(start) => Some(SyncFaultCause::BadSubstitution(start.into())),
        None => Some(SyncFaultCause::UnsetVariable(
            first_unset(text, variables)?.into(),
        )),
    }
}

/// The name of the first plain `${name}` that no source gives. kustomize-controller refuses it from
/// 1.9 on, under `StrictPostBuildSubstitutions`. Earlier versions fill in nothing.
fn first_unset<'t>(text: &'t str, variables: &Variables) -> Option<&'t str> {
    // A source that was not seen may set any variable, but hardly one that is a script's own.
    let own = variables
        .may_have_more
        .then(|| guesses::shell_variables(text));
    let is_unset = |name: &str| {
        !variables.known.contains_key(name) && own.as_ref().is_none_or(|own| own.contains(name))
    };

    // `$$` is a literal `$`, so no variable starts inside one.
    let starts = text.split("$$").flat_map(|part| part.split("${").skip(1));
    let mut names = starts.filter_map(|rest| Some(rest.split_once('}')?.0));
    names.find(|name| !name.is_empty() && name.chars().all(is_of_a_name) && is_unset(name))
}

fn is_of_a_name(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// The first variable on which `parseFunc` is certain to fail, as far as its first wrong letter. Flux
/// knows fewer operations than bash: it has no arrays, no `${!name}` and no `${name-default}`.
fn first_unparsable(text: &str) -> Option<&str> {
    let mut rest = text;

    loop {
        rest = &rest[rest.find('$')?..];
        let Some(inside) = rest.strip_prefix("${") else {
            rest = rest.strip_prefix("$$").unwrap_or(&rest[1..]);
            continue;
        };

        let name = inside.strip_prefix('#').unwrap_or(inside);
        let operation = name.trim_start_matches(is_of_a_name);
        let is_a_length = name.len() < inside.len();
        let after_casing = operation.trim_start_matches([',', '^']);
        let is_known = after_casing.starts_with('}')
            || (!is_a_length && operation.starts_with([':', '=', '/', '#', '%']));
        if operation.len() == name.len() || !is_known {
            let wrong = rest.len() - after_casing.len();
            return Some(rest[..rest.ceil_char_boundary(wrong + 1)].trim_end());
        }
        rest = operation;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn variables() -> Variables {
        Variables {
            known: [("X".into(), None)].into(),
            ..Variables::default()
        }
    }

    #[test]
    fn a_variable_is_unset_if_it_has_no_source_and_no_default() {
        for (text, expected) in [
            ("${X} $NONE ${NONE:=1}", None),
            ("$${NONE} $$$${NONE}", None),
            ("$$${NONE}", Some("NONE")),
            ("${X:=${NONE}}", Some("NONE")),
            ("echo $${A} ${B}", Some("B")),
        ] {
            assert_eq!(first_unset(text, &variables()), expected, "{text}");
        }

        let incomplete = Variables {
            may_have_more: true,
            ..variables()
        };
        for (text, expected) in [
            ("${NONE}", None),
            ("export HOST=${HOST}\nping ${HOST}", None),
            ("HOST=db\nping ${HOST}", Some("HOST")),
            ("  for host in a b; do\n ping ${host}; done", Some("host")),
        ] {
            assert_eq!(first_unset(text, &incomplete), expected, "{text}");
        }
    }

    #[test]
    fn only_what_flux_cannot_parse_is_unparsable() {
        for (text, start) in [
            ("for h in ${hosts[@]}", Some("${hosts[")),
            ("${A} ${A:-${B.c}}", Some("${B.")),
            ("${{ github.sha }}", Some("${{")),
            ("${A-b}", Some("${A-")),
            ("$${a[0]} $a[0] ${#A} ${A,,} ${A:1:2} ${A##*/} ${1}", None),
        ] {
            assert_eq!(first_unparsable(text), start, "{text}");
        }
    }
}
