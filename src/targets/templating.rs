//! Which parts of a file are for a template engine, and are no manifests as they stand.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::guesses::{self, TEMPLATE_OPENERS};
use crate::yaml::{Document, Source, SyntaxError};

/// It matches what opens a block in Go's templates, Jinja, ERB or Terraform's, or else what closes
/// one.
static BLOCK_WORD: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let opening =
        r"(?:\{[{%]|<%|%\{)[-~]?\s*(?:(if|unless|range|with|define|block|for|macro)\b|end)";
    Regex::new(&format!(r"{opening}|(\sdo\b[^%\n]*%>)")).ok()
});

/// ytt's directives are comments, so its templates parse with values missing.
const YTT_SIGN: &str = "#@ load(";

type Parsed = Result<Document, SyntaxError>;

/// Whether a file cannot be applied as it is, because an engine has to fill it in first.
pub(super) fn is_template(source: &Source, parsed: &[Parsed]) -> bool {
    let mut errors = parsed.iter().filter_map(|parsed| parsed.as_ref().err());
    let mut documents = parsed.iter().flatten();

    // `{{ $a := 1 }}` at the start of a document parses as a mapping, and hides all that follows.
    let opens_with_an_action = |document: &Document| {
        let written = document.root().written();
        TEMPLATE_OPENERS
            .iter()
            .any(|opener| written.starts_with(opener))
    };
    errors.any(|error| breaks_at_template_syntax(source, error.offset))
        || documents.any(opens_with_an_action)
        || source.text.contains(YTT_SIGN)
}

/// The documents of a template that come out of it unchanged, apart from placeholders: those that
/// parse, hold no directive, and lie in no condition or loop.
pub(super) fn plain_documents(source: &Source, parsed: Vec<Parsed>) -> Vec<Document> {
    let text = &source.text;
    if text.contains(YTT_SIGN) {
        return Vec::new();
    }
    let Some(block_word) = BLOCK_WORD.as_ref() else {
        return Vec::new();
    };

    let mut open_blocks = 0_isize;
    let mut counted = 0;
    let mut is_plain = |range: Range<usize>| {
        for word in block_word.captures_iter(&text[counted..range.start]) {
            open_blocks += if word.get(1).or(word.get(2)).is_some() {
                1
            } else {
                -1
            };
        }
        counted = range.start;

        let own = &text[range];
        open_blocks == 0
            && !block_word.is_match(own)
            && !own.lines().any(|line| is_directive(line.trim()))
    };

    let documents = parsed.into_iter().flatten();
    documents
        .filter(|document| is_plain(document.range.clone()))
        .collect()
}

/// A template's text without some of its documents.
pub(super) fn text_without(source: &Source, documents: &[Document]) -> String {
    let mut rest = String::new();
    let mut start = 0;
    for document in documents {
        rest += &source.text[start..document.range.start];
        start = document.range.end;
    }
    rest + &source.text[start..]
}

/// Whether YAML broke at `offset` because of template syntax, and not merely near some inside a
/// string.
fn breaks_at_template_syntax(source: &Source, offset: usize) -> bool {
    let broken_line = source.line(offset);
    let mut block_scalar_indent = None;

    for (number, line) in (1..).zip(source.text.lines()) {
        let content = line.trim();
        let indent = line.len() - line.trim_start().len();
        if content.is_empty()
            || content.starts_with('#')
            || block_scalar_indent.is_some_and(|outer| indent > outer)
        {
            continue;
        }

        let opens_block_scalar = content.trim_end_matches(['-', '+']).ends_with(['|', '>']);
        block_scalar_indent = if opens_block_scalar {
            Some(indent)
        } else {
            None
        };

        let has_template_syntax = guesses::contains_any(content, TEMPLATE_OPENERS)
            || content.contains("${")
            || guesses::has_sed_token(content);
        if is_directive(content) || (number == broken_line && has_template_syntax) {
            return true;
        }
    }

    false
}

/// Whether a line starts with template syntax, as a loop or an include does.
fn is_directive(line: &str) -> bool {
    let item = line.trim_start_matches(['-', ' ']);
    let is_lone_variable = line.starts_with("${") && !line.contains(": ");

    is_lone_variable
        || TEMPLATE_OPENERS
            .iter()
            .any(|opener| item.starts_with(opener))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::{self, Lookup, Origin};

    #[test]
    fn only_documents_that_no_directive_bears_on_are_plain() {
        for (text, expected) in [
            (
                "kind: A\n---\nkind: B\nlist: {{ a|join(',') }}\n---\nkind: C\n",
                "AC",
            ),
            (
                "kind: A\n---\n{% if a %}\n---\nkind: B\n---\n{% endif %}\n---\nkind: C\n",
                "AC",
            ),
            (
                "{{- range .a }}\n---\nkind: A\n---\nkind: B\n{{ end }}\n",
                "",
            ),
            ("<% a.each do |b| %>\n---\nkind: A\n---\n<% end %>\n", ""),
            ("{{ $a := 1 }}\nkind: A\n---\nkind: B\n", "B"),
            ("#@ load(\"a\")\n---\nkind: A\n", ""),
        ] {
            let source = Source::new("app.yaml".as_ref(), text.into(), Origin::File);
            let parsed = yaml::parse(&source);
            assert!(is_template(&source, &parsed), "{text}");

            let plain = plain_documents(&source, parsed);
            let kinds = plain.iter().map(|document| document.root().str("kind"));
            assert_eq!(String::from_iter(kinds), expected, "{text}");
        }
    }

    #[test]
    fn template_syntax_excuses_broken_yaml_only_outside_strings() {
        for (text, expected) in [
            ("a: 1\n{{- if .x }}\nb: 2\n", true),
            ("a: 1\n${EXTRA}\nb: 2\n", true),
            ("a:\n  - %HOST%\n", true),
            ("a: @VERSION@\n", true),
            ("a: {PREFIX}.16\n", true),
            ("a: |\n  {{ .x }}\nb: [\n", false),
            ("# {{ .x }}\nb: [\n", false),
        ] {
            let source = crate::testing::source(text);
            let error = yaml::parse(&source).remove(0).unwrap_err();
            assert_eq!(
                breaks_at_template_syntax(&source, error.offset),
                expected,
                "{text}"
            );
        }
    }
}
