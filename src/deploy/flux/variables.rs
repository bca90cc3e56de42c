//! The variables of Flux's `postBuild`, which are filled into a text as bash would.
//!
//! It must agree with `SubstituteVariables` in
//! <https://github.com/fluxcd/pkg/blob/main/kustomize/kustomize_varsub.go>.

use std::collections::BTreeMap;

use globset::Glob;

use crate::yaml::Excerpt;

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
}
