//! Text that a later step is taken to fill in.

use super::words::contains_any;

/// YAML that breaks at one of these is taken to be a template, and not a mistake.
pub const TEMPLATE_OPENERS: &[&str] = &["{{", "{%", "<%", "%{", "{#"];

/// This placeholder stands for text that differs between two renderings of one chart.
pub const VARYING: &str = "<varying>";

/// Whether text holds something that a later step fills in: `${VAR}`, `$VAR`, `$(VAR)`, `{{ x }}`,
/// `{x}`, `<x>`, `%X%` or `__X__`.
pub fn has_placeholder(text: &str) -> bool {
    let bytes = text.as_bytes();

    // A pass with no early exit vectorises, and most text has none of these.
    let has_a_mark = bytes.iter().fold(false, |any, byte| {
        any | matches!(byte, b'$' | b'{' | b'%' | b'<' | b'_')
    });
    // helmfile has vals look such a reference up.
    if text.starts_with("ref+") && text.contains("://") {
        return true;
    }
    has_a_mark
        && bytes
            .iter()
            .enumerate()
            .any(|(at, byte)| match (byte, bytes.get(at + 1)) {
                (b'$', Some(next)) => {
                    matches!(next, b'{' | b'(' | b'_') || next.is_ascii_alphabetic()
                }
                (b'{' | b'#' | b'%', Some(b'{')) => true,
                (b'{', _) => starts_with_a_braced_name(&text[at..]),
                (b'<', _) => bytes[at..].contains(&b'>'),
                (b'_', Some(b'_')) => text[at + 2..].contains("__"),
                (b'%', Some(next)) => next.is_ascii_alphabetic() && bytes[at + 1..].contains(&b'%'),
                _ => false,
            })
}

fn starts_with_a_braced_name(text: &str) -> bool {
    let Some(inside) = text.strip_prefix('{') else {
        return false;
    };
    let rest =
        inside.trim_start_matches(|letter: char| letter.is_ascii_alphanumeric() || letter == '_');
    inside.starts_with(|letter: char| letter.is_ascii_alphabetic()) && rest.starts_with('}')
}

/// Whether text holds a token such as `%HOST%`, `@VERSION@` or `{PREFIX}`, which breaks YAML at the
/// start of a value.
pub fn has_sed_token(text: &str) -> bool {
    let is_name = |name: &str| {
        !name.is_empty()
            && name
                .chars()
                .all(|letter| letter.is_ascii_alphanumeric() || "_.-".contains(letter))
    };
    let has_name_between = |mark: char| {
        let parts: Vec<_> = text.split(mark).collect();
        parts.len() > 2 && parts[1..parts.len() - 1].iter().any(|name| is_name(name))
    };

    let mut braces = text.match_indices('{');
    has_name_between('%')
        || has_name_between('@')
        || braces.any(|(at, _)| starts_with_a_braced_name(&text[at..]))
}

/// Whether a name has a word in capitals that is there for `sed` to replace, as `shell-HOSTNAME` has.
/// Other capitals, as in `my-API`, are a slip.
pub fn has_word_to_replace(name: &str) -> bool {
    const MARKERS: &[&str] = &[
        "NAME",
        "PLACEHOLDER",
        "REPLACE",
        "CHANGE",
        "VERSION",
        "BRANCH",
        "ENV",
        "PREFIX",
        "SUFFIX",
    ];

    let mut words = name.split(['-', '.']);
    words.any(|word| !word.contains(char::is_lowercase) && contains_any(word, MARKERS))
}

/// Whether a namespace is still to be filled in. A name all in capitals, such as `NAMESPACE`, is
/// there for `sed` to replace.
pub fn is_unfilled_namespace(name: &str) -> bool {
    let is_all_capitals = name.contains(char::is_uppercase) && !name.contains(char::is_lowercase);
    is_all_capitals || has_placeholder(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn placeholders_are_told_from_ordinary_values() {
        for text in [
            "${N}",
            "$N",
            "$(N)",
            "{{ n }}",
            "#{n}",
            "{IMAGE}",
            "app:{tag}",
            "<n>",
            "%N%",
            "__N__",
            "web-${ENV}",
        ] {
            assert!(has_placeholder(text), "{text}");
        }
        for text in [
            "",
            "25%",
            "$1",
            "a < b",
            "snake__case",
            "{}",
            "a{2}",
            "{a: b}",
        ] {
            assert!(!has_placeholder(text), "{text}");
        }
    }
}
