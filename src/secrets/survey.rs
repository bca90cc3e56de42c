//! What is secret in one source. The parsed objects decide, so the layout of the text makes no
//! difference.

use std::ops::Range;
use std::sync::Arc;

use super::patterns::{self, Notation, is_no_value};
use super::values::SecretValues;
use crate::guesses::{self, names_a_credential};
use crate::yaml::{self, Document, Lookup, Origin, Scalar, Source, YamlNode};

/// It repeats the whole object, data and all.
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// How far manifests that are written as text inside others are followed.
const DEEPEST_EMBEDDING: usize = 3;

/// Each item of these lists is one argument or variable, whatever spaces it has.
const ASSIGNMENT_LISTS: &[&str] = &["args", "command", "env", "environment", "literals", "set"];

#[derive(Default)]
pub struct Survey {
    /// The bytes of the source that are secret because of where they stand.
    pub spans: Vec<Range<usize>>,
    pub values: SecretValues,
    /// How many manifests hold the one that is being read as text.
    depth: usize,
}

impl Survey {
    pub fn of(source: &Arc<Source>) -> Self {
        let mut survey = Self::default();
        survey.add_parsed(source, &yaml::parse_valid(source));
        survey
    }

    pub(super) fn of_documents<'d>(documents: impl IntoIterator<Item = &'d Document>) -> Self {
        let mut survey = Self::default();
        for document in documents {
            survey.add_document(document);
        }
        survey
    }

    pub(super) fn below(value: YamlNode) -> Self {
        let mut survey = Self::default();
        survey.add_value(value);
        survey
    }

    /// The secrets in one word of a command line, such as `--set=db.password=x`.
    pub fn of_argument(argument: &str) -> Self {
        let mut survey = Self::default();
        survey.add_text(argument, 0);

        let after_flag = argument.split_once('=').map(|(_, rest)| rest);
        for text in after_flag.into_iter().chain([argument]) {
            // helm takes a backslash before a comma.
            if let Some(value) = patterns::assigned_secret(text) {
                survey.values.add(value);
                survey.values.add(&value.replace('\\', ""));
            }
        }
        survey
    }

    /// `documents` are all of the source that parse.
    pub(super) fn add_parsed(&mut self, source: &Source, documents: &[Document]) {
        let mut done = 0;

        for document in documents {
            self.add_unparsed(source, done..document.range.start);
            self.add_document(document);
            done = document.range.end;
        }
        self.add_unparsed(source, done..source.text.len());
    }

    /// A tool may still repeat what is broken, and a patch may have it as context.
    fn add_unparsed(&mut self, source: &Source, bytes: Range<usize>) {
        let text = source.text.get(bytes.clone()).unwrap_or_default();
        self.add_text(text, bytes.start);

        if text.contains("kind: Secret")
            && let Some((_, data)) = text
                .split_once("\nstringData:")
                .or(text.split_once("\ndata:"))
        {
            let indented = data
                .split_inclusive('\n')
                .take_while(|line| line.starts_with(char::is_whitespace));
            let length: usize = indented.map(str::len).sum();
            let start = bytes.end - data.len();

            self.spans.push(start..start + length);
            self.values.add(&data[..length]);
        }
    }

    fn add_document(&mut self, document: &Document) {
        let root = document.root();

        // A schema names its fields, and gives none of them a value.
        if root.str("kind") != "CustomResourceDefinition" {
            self.add_value(root);
        }

        let start = document.range.start;
        let text = &document.source.text[document.range.clone()];
        let mut done = 0;
        for at in memchr::memchr_iter(b'#', text.as_bytes()) {
            if at >= done {
                let comment = text[at..].lines().next().unwrap_or_default();
                self.add_text(comment, start + at);
                done = at + comment.len();
            }
        }
    }

    fn add_value(&mut self, value: YamlNode) {
        if value.is_mapping() {
            self.add_mapping(value);
        } else if value.is_list() {
            self.add_list("", value);
        } else {
            self.add_scalar(value);
        }
    }

    fn add_mapping(&mut self, mapping: YamlNode) {
        match mapping.str("kind") {
            "Secret" => return self.add_secret_object(mapping),
            "SecretList" => {
                let items = mapping.get("items").items();
                return items.for_each(|item| self.add_secret_object(item));
            }
            _ => {}
        }

        for (key, value) in mapping.entries() {
            self.add_entry(mapping, key.text(), value);
        }
    }

    fn add_entry(&mut self, mapping: YamlNode, key: &str, value: YamlNode) {
        if self.depth == 0 {
            self.values.add_in_the_clear(key);
        }

        self.add_object_names(key, value);

        match key {
            "secretGenerator" => value.items().for_each(|one| self.add_generator(one)),
            "httpHeaders" => value.items().for_each(|header| self.add_header(header)),
            "patch" if mapping.get("target").str("kind") == "Secret" => self.add_patch(value),
            "value" if is_named_as_a_credential(mapping) => self.add_secrets_below(value),
            "secrets" if value.is_mapping() => self.add_credential(value),
            _ if names_a_credential(key) => self.add_credential(value),
            _ if value.is_list() => self.add_list(key, value),
            _ => {
                if self.is_as_written(value) && guesses::holds_a_name(key) {
                    self.values.add_name(value.text());
                }
                self.add_member(value);
            }
        }
    }

    /// What a rendering holds may have been copied from a secret.
    fn is_as_written(&self, value: YamlNode) -> bool {
        self.depth == 0 && value.source().origin == Origin::File
    }

    /// An entry's value or a list's item. A whole file of one word may well be a password.
    fn add_member(&mut self, value: YamlNode) {
        if value.is_scalar() && self.is_as_written(value) {
            self.values.add_in_the_clear(value.text());
        }
        self.add_value(value);
    }

    /// Whoever may list objects sees their names, wherever those came from. A chart's `tlsSecret` is
    /// named like a secret, and what it renders shows that it holds such a name.
    fn add_object_names(&mut self, key: &str, value: YamlNode) {
        let names = match key {
            "metadata" => vec![value.str("name"), value.str("namespace")],
            "secretName" => vec![value.text()],
            "secret" | "secretRef" | "secretKeyRef" => vec![value.str("name")],
            "imagePullSecrets" => value.items().map(|item| item.str("name")).collect(),
            _ => return,
        };

        for name in names {
            let is_valid = name.bytes().all(|byte| {
                byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"-.".contains(&byte)
            });
            if is_valid {
                self.values.add_name(name);
            }
        }
    }

    fn add_list(&mut self, key: &str, list: YamlNode) {
        let has_assignments = ASSIGNMENT_LISTS.contains(&key);
        let mut follows_flag = false;

        for item in list.items() {
            let text = item.text();
            if follows_flag && item.is_scalar() && !text.starts_with('-') {
                self.add_secret(item);
            } else if has_assignments && let Some(value) = patterns::assigned_secret(text) {
                self.add_end_of(item, value);
            } else {
                self.add_member(item);
            }
            follows_flag = patterns::is_credential_flag(text);
        }
    }

    /// The value of a key that marks a secret. A mapping there has either secrets or settings about
    /// them, and a list has either secrets or the names of some.
    fn add_credential(&mut self, value: YamlNode) {
        if value.is_scalar() {
            return self.add_secret(value);
        }

        for item in value.items() {
            if item.is_scalar() {
                self.add_secret(item);
            } else {
                self.add_credential(item);
            }
        }
        if value.has("kind") {
            return self.add_mapping(value);
        }
        for (key, member) in value.entries() {
            let is_reference = key.text() == "key" && value.has("name");
            if member.scalar() == Some(Scalar::Text)
                && !is_reference
                && !guesses::describes_a_credential(key.text())
            {
                self.add_secret(member);
            } else {
                self.add_entry(value, key.text(), member);
            }
        }
    }

    /// Keys stay, since a finding may be about one.
    fn add_secret_object(&mut self, secret: YamlNode) {
        for (field, content) in secret.entries() {
            if !matches!(field.text(), "data" | "stringData") {
                self.add_entry(secret, field.text(), content);
                continue;
            }

            content.keys().for_each(|key| self.values.add_name(key));
            content.walk(&mut |value| {
                if field.text() == "data" && value.is_scalar() {
                    self.values.add_base64(value.text());
                    self.spans.push(value.span());
                } else if value.is_scalar() {
                    self.values.add(value.text());
                    self.spans.push(value.span());
                }
            });
        }

        let last_applied = secret.get("metadata").get("annotations").get(LAST_APPLIED);
        self.spans.extend(last_applied.map(YamlNode::span));
    }

    fn add_generator(&mut self, generator: YamlNode) {
        self.values.add_name(generator.str("name"));
        if let Some(literals) = generator.get("literals") {
            self.add_secrets_below(literals);
        }
    }

    fn add_header(&mut self, header: YamlNode) {
        if !guesses::is_common_header(header.str("name"))
            && let Some(value) = header.get("value")
        {
            self.add_secrets_below(value);
        }
    }

    /// A patch of a Secret is a part of one, or a list of operations.
    fn add_patch(&mut self, patch: YamlNode) {
        self.spans.push(patch.span());

        let inner = Source::new(&patch.source().path, patch.text().into(), Origin::Rendered);
        for document in yaml::parse_in_turn(&inner) {
            let root = document.root();
            let operations = root.items().filter_map(|operation| operation.get("value"));

            for content in operations
                .chain(root.get("data"))
                .chain(root.get("stringData"))
            {
                content.walk(&mut |value| {
                    self.values.add(value.text());
                    self.values.add_base64(value.text());
                });
            }
        }
    }

    fn add_secrets_below(&mut self, root: YamlNode) {
        root.walk(&mut |value| self.add_secret(value));
    }

    fn add_secret(&mut self, value: YamlNode) {
        let may_be_one = !matches!(value.scalar(), None | Some(Scalar::Bool(_) | Scalar::Null));

        if may_be_one && !is_no_value(value.text()) {
            self.spans.push(value.span());
            self.values.add(value.text());
        }
    }

    /// `secret` is what a scalar's text ends with.
    fn add_end_of(&mut self, value: YamlNode, secret: &str) {
        if !is_no_value(secret) {
            let start = value.written().rfind(secret).unwrap_or(0);
            self.spans
                .push(value.span().start + start..value.span().end);
            self.values.add(secret);
        }
    }

    fn add_scalar(&mut self, value: YamlNode) {
        let (text, written) = (value.text(), value.written());
        if !text.contains([':', '=', ' ']) {
            return;
        }

        if written.contains(text) || value.is_block_scalar() {
            self.add_text(written, value.span().start);
        } else {
            // Escapes and folded lines put the bytes elsewhere, so the value is hidden whole.
            let known = self.spans.len();
            self.add_text(text, 0);
            self.widen_spans(known, value);
        }

        if self.depth < DEEPEST_EMBEDDING && may_embed_a_secret(text) {
            self.depth += 1;
            self.add_embedded(value);
            self.depth -= 1;
        }
    }

    /// The lines of a block are where they are in the source. Any other text is hidden whole.
    fn add_embedded(&mut self, value: YamlNode) {
        if value.is_block_scalar()
            && let Some(header) = value.written().find('\n')
        {
            let lines = value.span().start + header..value.span().end;
            if let Ok(Some(document)) = yaml::parse_range(value.source(), lines) {
                if !document.root().is_scalar() {
                    self.add_value(document.root());
                }
                return;
            }
        }

        let known = self.spans.len();
        let inner = Source::new(&value.source().path, value.text().into(), Origin::Rendered);
        for document in yaml::parse_in_turn(&inner) {
            if !document.root().is_scalar() {
                self.add_value(document.root());
            }
        }
        self.widen_spans(known, value);
    }

    /// Puts the whole of a value in place of the spans after the first `known`.
    fn widen_spans(&mut self, known: usize, value: YamlNode) {
        if self.spans.len() > known {
            self.spans.truncate(known);
            self.spans.push(value.span());
        }
    }

    /// `start` is where the text stands in the source.
    fn add_text(&mut self, text: &str, start: usize) {
        for part in patterns::parts(text, Notation::Settings) {
            self.spans
                .push(start + part.bytes.start..start + part.bytes.end);
            if part.is_credential {
                self.values.add(&text[part.bytes]);
            }
        }
    }
}

/// Whether a mapping is a variable, a parameter or a patch's operation whose `value` is a secret.
fn is_named_as_a_credential(mapping: YamlNode) -> bool {
    let field = mapping.str("path").rsplit('/').next().unwrap_or_default();
    let is_scalar = mapping.get("value").is_some_and(YamlNode::is_scalar);

    names_a_credential(mapping.str("name")) || (is_scalar && names_a_credential(field))
}

/// Whether a text is worth parsing. Its lines have been searched, so this is about the secrets that
/// only a tree shows. It rules out most large texts, such as dashboards.
fn may_embed_a_secret(text: &str) -> bool {
    const LONGEST_NAME: usize = 100;
    if !text.contains(": ") && !text.contains("\":") {
        return false;
    }

    let names_one = |(at, key): (usize, &str)| {
        let rest = &text[at + key.len()..text.floor_char_boundary(at + LONGEST_NAME)];
        rest.split([',', '\n', '}'])
            .next()
            .is_some_and(names_a_credential)
    };
    guesses::contains_any(
        text,
        &[
            "Secret",
            "secret",
            "credentials",
            "httpHeaders",
            "args",
            "command",
        ],
    ) || text
        .match_indices("name")
        .chain(text.match_indices("path"))
        .any(names_one)
}
