//! Flux's `postBuild`, which fills variables into a build as bash would.
//!
//! It must agree with `SubstituteVariables` in
//! <https://github.com/fluxcd/pkg/blob/main/kustomize/kustomize_varsub.go>.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use globset::Glob;

use crate::problem::Problem;
use crate::render::filled::{self, Variable};
use crate::render::kustomize::Overlay;
use crate::render::{RenderContext, Renderer, RendererKind, Rendering, Traced};
use crate::sync_fault::{SyncFaultCause, VariableFault};
use crate::yaml::{self, Document, Excerpt, Lookup, YamlNode};
use crate::{files, guesses, paths};

const SWITCH: &str = "kustomize.toolkit.fluxcd.io/substitute";

/// A default may hold a further variable, down to this depth.
const DEEPEST: usize = 8;

#[derive(Default)]
pub struct Variables {
    /// A value is `None` where it is encrypted.
    pub known: BTreeMap<String, Option<Excerpt>>,
    /// Whether a source is missing that must be on the cluster, so that even a default may not be
    /// used.
    pub has_more: bool,
    /// Whether any source is missing, so that a variable with no value may have one.
    pub may_have_more: bool,
}

impl Variables {
    /// What cannot be known stays as it is written, and so is a placeholder.
    pub fn fill(&self, text: &str) -> String {
        self.fill_to_depth(text, DEEPEST)
    }

    /// The name of the first plain `${name}` that no source gives. kustomize-controller refuses it from
    /// 1.9 on, under `StrictPostBuildSubstitutions`. Earlier versions fill in nothing.
    fn first_unset<'t>(&self, text: &'t str) -> Option<&'t str> {
        // A source that was not seen may set any variable, but hardly one that is a script's own.
        let own = self.may_have_more.then(|| guesses::shell_variables(text));
        let is_unset = |name: &str| {
            !self.known.contains_key(name) && own.as_ref().is_none_or(|own| own.contains(name))
        };

        // `$$` is a literal `$`, so no variable starts inside one.
        let starts = text.split("$$").flat_map(|part| part.split("${").skip(1));
        let mut names = starts.filter_map(|rest| Some(rest.split_once('}')?.0));
        names.find(|name| !name.is_empty() && name.chars().all(is_of_a_name) && is_unset(name))
    }

    /// What Flux stops at in a text. It parses all of it before it looks a variable up.
    fn fault_in(&self, text: &str) -> Option<SyncFaultCause> {
        if !text.contains("${") {
            return None;
        }

        match first_unparsable(text) {
            Some(start) => Some(SyncFaultCause::BadSubstitution(start.into())),
            None => Some(SyncFaultCause::UnsetVariable(
                self.first_unset(text)?.into(),
            )),
        }
    }

    fn fill_to_depth(&self, text: &str, depth: usize) -> String {
        let mut result = String::with_capacity(text.len());
        let mut rest = text;

        while let Some(dollar) = rest.find('$') {
            result += &rest[..dollar];
            rest = &rest[dollar..];

            let length = if rest.starts_with("$$") {
                result.push('$');
                2
            } else if let Some(inside) = braced(rest) {
                let written = &rest[..inside.len() + 3];
                result += &self.expand(inside, depth).unwrap_or(written.into());
                written.len()
            } else {
                result.push('$');
                1
            };
            rest = &rest[length..];
        }
        result + rest
    }

    fn expand(&self, expression: &str, depth: usize) -> Option<String> {
        let name_end = expression
            .find(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_')
            .unwrap_or(expression.len());
        let (name, operation) = expression.split_at(name_end);
        let default = [":=", ":-", "="]
            .iter()
            .find_map(|operator| operation.strip_prefix(operator));

        let value = match self.known.get(name) {
            Some(value) => value.as_ref()?.value().text().replace('\n', ""),
            None if name.is_empty()
                || self.has_more
                || (self.may_have_more && default.is_none()) =>
            {
                return None;
            }
            None => String::new(),
        };

        match default {
            Some(default) if value.is_empty() => {
                Some(self.fill_to_depth(default, depth.checked_sub(1)?))
            }
            Some(_) => Some(value),
            None => operate(value, operation),
        }
    }
}

fn is_of_a_name(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// The first variable on which `parseFunc` is certain to fail, as far as its first wrong letter. Flux
/// knows fewer operations than bash: it has no arrays, no `${!name}` and no `${name-default}`.
pub fn first_unparsable(text: &str) -> Option<&str> {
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

/// What stands between `${` and its `}`, on one line.
fn braced(text: &str) -> Option<&str> {
    const LONGEST: usize = 1000;
    let inside = text.strip_prefix("${")?;

    let mut open = 0;
    for (at, letter) in inside.char_indices().take(LONGEST) {
        match letter {
            '\n' => return None,
            '}' if open == 0 => return Some(&inside[..at]),
            '}' => open -= 1,
            '{' if inside[..at].ends_with('$') => open += 1,
            _ => {}
        }
    }
    None
}

/// Gives `None` for an operation that is not known here.
fn operate(value: String, operation: &str) -> Option<String> {
    let cuts = || value.char_indices().map(|(at, _)| at).chain([value.len()]);
    let matcher = |pattern: &str| Some(Glob::new(pattern).ok()?.compile_matcher());

    if let Some(rest) = operation.strip_prefix('#') {
        let glob = matcher(rest.trim_start_matches('#'))?;
        let mut ends = cuts().filter(|&at| glob.is_match(&value[..at]));
        let end = if rest.starts_with('#') {
            ends.next_back()
        } else {
            ends.next()
        };
        return Some(value[end.unwrap_or(0)..].into());
    }
    if let Some(rest) = operation.strip_prefix('%') {
        let glob = matcher(rest.trim_start_matches('%'))?;
        let mut starts = cuts().filter(|&at| glob.is_match(&value[at..]));
        let start = if rest.starts_with('%') {
            starts.next()
        } else {
            starts.next_back()
        };
        return Some(value[..start.unwrap_or(value.len())].into());
    }
    if let Some(rest) = operation.strip_prefix("/#") {
        let (old, new) = rest.split_once('/')?;
        return Some(
            value
                .strip_prefix(old)
                .map_or(value.clone(), |end| format!("{new}{end}")),
        );
    }
    if let Some(rest) = operation.strip_prefix("/%") {
        let (old, new) = rest.split_once('/')?;
        return Some(
            value
                .strip_suffix(old)
                .map_or(value.clone(), |start| format!("{start}{new}")),
        );
    }
    if let Some(rest) = operation.strip_prefix('/') {
        let (old, new) = rest
            .trim_start_matches('/')
            .split_once('/')
            .filter(|(old, _)| !old.is_empty())?;
        return Some(value.replacen(old, new, if rest.starts_with('/') { usize::MAX } else { 1 }));
    }
    if let Some(rest) = operation.strip_prefix(':') {
        let (start, length) = match rest.split_once(':') {
            Some((start, length)) => (start, length.parse().ok()?),
            None => (rest, usize::MAX),
        };
        return Some(
            value
                .chars()
                .skip(start.parse().ok()?)
                .take(length)
                .collect(),
        );
    }

    let (first, rest) = value.split_at(value.ceil_char_boundary(1));
    match operation {
        "^" => Some(first.to_uppercase() + rest),
        "," => Some(first.to_lowercase() + rest),
        "" => Some(value),
        "^^" => Some(value.to_uppercase()),
        ",," => Some(value.to_lowercase()),
        _ => None,
    }
}

pub(super) struct Substitution {
    pub overlay: Overlay,
    pub variables: Variables,
}

impl Substitution {
    /// The first variable of a build that Flux stops at.
    fn fault(&self, built: &[Document], context: RenderContext) -> Option<VariableFault> {
        if self.variables.known.is_empty() && !self.variables.has_more {
            return None;
        }

        let mut faults = Vec::new();
        for (position, document) in built.iter().enumerate() {
            if is_switched_off(document) {
                continue;
            }
            document.root().walk(&mut |value| {
                if let Some(cause) = self.variables.fault_in(value.text()) {
                    faults.push((cause, value, position));
                }
            });
        }

        // An unset variable is the lesser fault, since not every Flux stops at it.
        let (cause, value, position) = faults
            .into_iter()
            .min_by_key(|(cause, ..)| matches!(cause, SyncFaultCause::UnsetVariable(_)))?;
        Some(VariableFault {
            written: self.written_with(&cause, context),
            built: Excerpt::of(value),
            cause,
            position,
        })
    }

    /// Variables often stand in a generator's file or in a patch for many objects, which a trace does
    /// not reach. They come through a build unchanged, so a search of its files finds them.
    fn written_with(&self, cause: &SyncFaultCause, context: RenderContext) -> Option<Excerpt> {
        let has_it =
            |value: YamlNode| self.variables.fault_in(value.text()).as_ref() == Some(cause);

        let inputs = self.overlay.inputs(context);
        let manifests = inputs
            .iter()
            .filter(|path| paths::is_yaml_or_json(path) && !files::is_cached(path));
        manifests
            .flat_map(|path| context.files.documents(path))
            .filter(|document| !is_switched_off(document))
            .find_map(|document| document.root().find(&has_it).map(Excerpt::of))
    }
}

fn is_switched_off(document: &Document) -> bool {
    let metadata = document.root().get("metadata");
    ["labels", "annotations"]
        .iter()
        .any(|field| metadata.get(field).str(SWITCH) == "disabled")
}

impl Renderer for Substitution {
    fn kind(&self) -> RendererKind {
        self.overlay.kind()
    }

    fn path(&self) -> &Path {
        self.overlay.path()
    }

    fn render(&self, context: RenderContext) -> Result<Rendering, Problem> {
        let built = self.overlay.render(context)?;
        let text = &built.manifests.text;

        // With no variables, Flux leaves the text alone.
        if (self.variables.known.is_empty() && !self.variables.may_have_more) || !text.contains('$')
        {
            return Ok(built);
        }

        let documents = yaml::parse_valid(&built.manifests);
        let mut filled = String::new();
        for document in &documents {
            let written = text[document.range.clone()]
                .trim_start_matches("---")
                .trim_start_matches(['\r', '\n']);

            filled += "---\n";
            if is_switched_off(document) {
                filled += written;
            } else {
                filled += &self.variables.fill(written);
            }
        }

        let known = self.variables.known.iter();
        let variables: Vec<_> = known
            .filter_map(|(name, at)| {
                Some(Variable {
                    name: name.clone(),
                    at: at.clone()?,
                })
            })
            .collect();
        let built = Rendering {
            variable_fault: self.fault(&documents, context),
            ..built
        };
        Ok(built.reworked(filled, move |query, earlier| {
            let document = earlier.get(query.position()?)?;
            let twin = document.root().follow_by_position(&query.value.path())?;

            filled::variable_behind(twin, query, &variables).or_else(|| {
                let is_literal = twin.text() == query.value.text() || query.value.is_key();
                Some(Traced {
                    is_literal,
                    ..Traced::new(Excerpt::of(twin))
                })
            })
        }))
    }

    fn inputs(&self, context: RenderContext) -> Vec<PathBuf> {
        self.overlay.inputs(context)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::source;

    fn variables() -> Variables {
        let value = Excerpt::all_in(&source("a.b.c")).pop();
        Variables {
            known: [("X".into(), value), ("SEALED".into(), None)].into(),
            ..Variables::default()
        }
    }

    #[test]
    fn variables_are_filled_as_bash_does() {
        for (text, expected) in [
            ("${X} $X $${X} ${NONE}.", "a.b.c $X ${X} ."),
            ("${NONE:=1} ${X:-1} ${NONE:=${X}}", "1 a.b.c a.b.c"),
            ("${X#*.} ${X##*.} ${X%.*} ${X%%.*}", "b.c c a.b a"),
            ("${X/./-} ${X//./-} ${X:2:1} ${X^^}", "a-b.c a-b-c b A.B.C"),
            ("${SEALED:=1} ${X", "${SEALED:=1} ${X"),
        ] {
            assert_eq!(variables().fill(text), expected);
        }
    }

    #[test]
    fn a_variable_is_unset_if_it_has_no_source_and_no_default() {
        for (text, expected) in [
            ("${X} ${SEALED} $NONE ${NONE:=1}", None),
            ("$${NONE} $$$${NONE}", None),
            ("$$${NONE}", Some("NONE")),
            ("${X:=${NONE}}", Some("NONE")),
            ("echo $${A} ${B}", Some("B")),
        ] {
            assert_eq!(variables().first_unset(text), expected, "{text}");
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
            assert_eq!(incomplete.first_unset(text), expected, "{text}");
        }
    }

    #[test]
    fn what_a_missing_source_may_give_stays_a_placeholder() {
        let optional = Variables {
            may_have_more: true,
            ..variables()
        };
        assert_eq!(optional.fill("${A} ${B:=1}"), "${A} 1");
        assert_eq!(
            Variables {
                has_more: true,
                ..optional
            }
            .fill("${X} ${B:=1}"),
            "a.b.c ${B:=1}"
        );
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
