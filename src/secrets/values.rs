//! A set of secret values, and where they stand in a text.
//!
//! A Secret may hold `1`, `postgres` or the name of a Service. Stars for each of those would ruin a
//! report, and tell the reader what the value is. So the more a value looks like any other word,
//! the fewer the places in which it is taken for the secret.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;

use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD, Engine};
use rustc_hash::{FxHashMap, FxHashSet};

use super::patterns::{self, Notation, is_no_value};
use crate::quantity::Quantity;

/// What reports show in place of a secret.
pub const STARS: &str = "***";

/// A shorter value is hidden only in the place that makes it a secret.
const SHORTEST: usize = 4;

/// A value that is shorter than this counts as a word, whatever it is made of.
const SHORTEST_UNUSUAL: usize = 6;

/// Letters of one case count as a word up to this length.
const LONGEST_WORD: usize = 15;

/// A longer value is not looked for in its encodings.
const LONGEST_ENCODED: usize = 256;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Shape {
    /// Such as `postgres` or `5432`.
    Word,
    /// Longer, and still with no digit or symbol, such as `IfNotPresent`.
    Phrase,
    /// Nothing else is likely to be spelt like it.
    Unusual,
}

impl Shape {
    fn of(value: &str) -> Option<Self> {
        let is_amount = value.len() <= "1048576Mi".len()
            && value.ends_with(char::is_alphabetic)
            && value.parse::<Quantity>().is_ok();
        if value.len() < SHORTEST || is_amount || is_no_value(value) {
            return None;
        }

        let is_wordy = value
            .bytes()
            .all(|byte| byte.is_ascii_alphabetic() || b"-_./ ".contains(&byte));
        let has_humps = value.bytes().skip(1).any(|byte| byte.is_ascii_uppercase())
            && value.bytes().any(|byte| byte.is_ascii_lowercase());

        Some(if value.len() < SHORTEST_UNUSUAL {
            Self::Word
        } else if !is_wordy {
            Self::Unusual
        } else if has_humps || value.len() > LONGEST_WORD {
            Self::Phrase
        } else {
            Self::Word
        })
    }
}

/// Whose text is searched, which decides where a secret that is a plain word counts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Passage {
    /// The user wrote it, so no value was copied into it. A plain word counts nowhere.
    Written,
    /// rolllint wrote it, and puts the values that it repeats in quotes. It counts in those.
    Message,
    /// A tool printed it. It counts wherever it is a whole word.
    ToolOutput,
}

#[derive(Default)]
pub struct SecretValues {
    /// Unusual values are in lower case, since templates and messages change their case.
    shapes: FxHashMap<String, Shape>,
    /// The lengths of the values that start with some bytes, which are in lower case.
    lengths: FxHashMap<[u8; SHORTEST], BTreeSet<usize>>,
    /// These name objects, files and rules, so none of them is a secret.
    names: FxHashSet<String>,
    /// The words and phrases that the input also holds where nothing is secret.
    in_the_clear: FxHashSet<String>,
}

impl SecretValues {
    /// Adds a secret. One that is a file of settings is known by the value on each line.
    pub fn add(&mut self, secret: &str) {
        let secret = secret.trim();
        for part in patterns::parts(secret, Notation::Settings) {
            if part.is_credential {
                self.add_with_encodings(&secret[part.bytes]);
            }
        }

        for line in secret.lines().map(str::trim) {
            let line = line.trim_start_matches("- ");
            let setting = line.split_once(": ").or(line.split_once('='));
            if let Some((_, value)) = setting {
                self.add_with_encodings(value.trim_matches([' ', '"', '\'', ',']));
            }

            let is_layout = line.ends_with(':') || line.starts_with('#') || line.contains(": ");
            if !is_layout || line == secret {
                self.add_with_encodings(line);
            }
        }
    }

    /// Adds a value of a Secret's `data`, and what it stands for.
    pub(super) fn add_base64(&mut self, encoded: &str) {
        let joined = encoded.replace(char::is_whitespace, "");

        match BASE64_STANDARD.decode(&joined).map(String::from_utf8) {
            Ok(Ok(decoded)) => {
                self.add(&decoded);
                self.insert(&joined);
            }
            // People forget to encode it.
            _ => self.add(encoded),
        }
    }

    pub fn add_name(&mut self, name: &str) {
        if name.len() >= SHORTEST && !self.names.contains(name) {
            self.names.insert(name.into());
        }
    }

    pub(super) fn add_in_the_clear(&mut self, text: &str) {
        const LONGEST: usize = 64;

        if text.len() <= LONGEST
            && !self.in_the_clear.contains(text)
            && matches!(Shape::of(text), Some(Shape::Word | Shape::Phrase))
        {
            self.in_the_clear.insert(text.into());
        }
    }

    pub fn absorb(&mut self, other: Self) {
        self.shapes.extend(other.shapes);
        for (start, lengths) in other.lengths {
            self.lengths.entry(start).or_default().extend(lengths);
        }
        self.names.extend(other.names);
        self.in_the_clear.extend(other.in_the_clear);
    }

    fn add_with_encodings(&mut self, value: &str) {
        let Some(shape) = self.insert(value) else {
            return;
        };
        if value.len() > LONGEST_ENCODED {
            return;
        }

        self.insert(&BASE64_STANDARD.encode(value));
        if shape != Shape::Word {
            for form in encodings(value) {
                self.insert(&form);
            }
        }
    }

    fn insert(&mut self, value: &str) -> Option<Shape> {
        let shape = Shape::of(value)?;
        let lower = value.to_ascii_lowercase();

        let lengths = self.lengths.entry(*lower.as_bytes().first_chunk()?);
        lengths.or_default().insert(value.len());
        match shape {
            Shape::Unusual => self.shapes.insert(lower, shape),
            Shape::Word | Shape::Phrase => self.shapes.insert(value.into(), shape),
        };
        Some(shape)
    }

    /// The text with `stand_in` for each of these values, and for each secret that its form shows.
    pub fn hide<'t>(&self, text: &'t str, passage: Passage, stand_in: &str) -> Cow<'t, str> {
        let mut ranges = self.find(text, passage);
        let parts = patterns::parts(text, Notation::Prose);
        ranges.extend(parts.into_iter().map(|part| part.bytes));

        patterns::replace(text, ranges, stand_in)
    }

    /// The bytes of a text at which one of the values stands. They may overlap.
    pub fn find(&self, text: &str, passage: Passage) -> Vec<Range<usize>> {
        let mut found = Vec::new();
        if self.shapes.is_empty() {
            return found;
        }

        let lower = text.to_ascii_lowercase();
        for (start, window) in lower.as_bytes().array_windows().enumerate() {
            let lengths = self.lengths.get::<[u8; SHORTEST]>(window);
            let mut longest_first = lengths.into_iter().flatten().rev();

            let length = longest_first.find(|&length| {
                let bytes = start..start + length;
                let shape = [text, &lower]
                    .into_iter()
                    .find_map(|form| self.shapes.get(form.get(bytes.clone())?));
                shape.is_some_and(|&shape| self.counts(shape, text, bytes, passage))
            });
            found.extend(length.map(|length| start..start + length));
        }
        found
    }

    /// Whether some bytes that are spelt like a secret are taken to be one.
    fn counts(&self, shape: Shape, text: &str, bytes: Range<usize>, passage: Passage) -> bool {
        let (before, value, after) = (
            &text[..bytes.start],
            &text[bytes.clone()],
            &text[bytes.end..],
        );
        let word = word_around(text, bytes);
        if self.names.contains(value) || self.names.contains(word) {
            return false;
        }

        match shape {
            Shape::Unusual if value.bytes().all(|byte| byte.is_ascii_digit()) => {
                let is_digit = |letter: char| letter.is_ascii_digit();
                !before.ends_with(is_digit) && !after.starts_with(is_digit)
            }
            Shape::Unusual => true,
            _ if self.in_the_clear.contains(value) => false,
            Shape::Phrase => !self.in_the_clear.contains(word),
            Shape::Word => match passage {
                Passage::Message => ['"', '\'', '`']
                    .into_iter()
                    .any(|quote| before.ends_with(quote) && after.starts_with(quote)),
                Passage::ToolOutput => word == value,
                Passage::Written => false,
            },
        }
    }
}

/// Some bytes with the rest of the name that they are in.
fn word_around(text: &str, bytes: Range<usize>) -> &str {
    const LONGEST_NAME: usize = 253;
    let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_.".contains(byte);

    let before = text[..bytes.start].bytes().rev().take(LONGEST_NAME);
    let after = text[bytes.end..].bytes().take(LONGEST_NAME);
    let start = bytes.start - before.take_while(is_in_word).count();
    let end = bytes.end + after.take_while(is_in_word).count();
    text[start..end].trim_end_matches('.')
}

/// A value as quotes, addresses and base64 spell it.
fn encodings(value: &str) -> Vec<String> {
    let quoted = serde_json::Value::from(value).to_string();
    let in_address = value.bytes().map(|byte| {
        if byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte) {
            char::from(byte).to_string()
        } else {
            format!("%{byte:02X}")
        }
    });
    let mut forms = vec![
        quoted[1..quoted.len() - 1].to_owned(),
        value.replace('\'', "''"),
        in_address.collect(),
    ];

    // Base64 takes three bytes at a time. Inside a longer text, the value's first whole group may
    // start at any of its first three bytes.
    for skipped in 0..3 {
        let groups = value.as_bytes()[skipped..].as_chunks::<3>().0;
        if groups.len() >= 2 {
            forms.push(BASE64_STANDARD_NO_PAD.encode(groups.as_flattened()));
        }
    }
    forms
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hidden(secret: &str, text: &str, passage: Passage) -> String {
        let mut values = SecretValues::default();
        values.add(secret);
        values.add_name("shop-db1-replica");
        values.add_name("shop-eu1");
        values.add_in_the_clear("IfNotPresent");
        values.hide(text, passage, "*").into_owned()
    }

    #[test]
    fn an_unusual_value_is_hidden_in_each_of_its_forms() {
        for (secret, text, expected) in [
            ("hunter2", "xhunter2x HUNTER2 aHVudGVyMg==", "x*x * *"),
            ("a\"b/c1", r#"a\"b/c1 a%22b%2Fc1"#, "* *"),
            ("73920146", "73920146Mi 173920146", "*Mi 173920146"),
            ("a: 1\nb: hunter2\n", "a: 1, hunter2", "a: 1, *"),
            ("postgres://app:hunter2@db", "not hunter2", "not *"),
        ] {
            assert_eq!(hidden(secret, text, Passage::Message), expected);
        }

        for before in ["", "a", "ab"] {
            let text = BASE64_STANDARD.encode(format!("{before}made7UpWord and more"));
            assert!(hidden("made7UpWord", &text, Passage::Message).contains('*'));
        }
    }

    #[test]
    fn a_plain_word_is_hidden_only_where_it_stands_as_a_value() {
        let text = "`memory` is memory, not memory-max";

        for (passage, expected) in [
            (Passage::Written, text),
            (Passage::Message, "`*` is memory, not memory-max"),
            (Passage::ToolOutput, "`*` is *, not memory-max"),
        ] {
            assert_eq!(hidden("memory", text, passage), expected);
        }
    }

    #[test]
    fn short_values_amounts_and_names_are_left_alone() {
        let text = "`1` `app` `true` `512Mi` `shop-eu1` `IfNotPresent` shop-db1-replica.";

        for secret in [
            "1",
            "app",
            "true",
            "512Mi",
            "shop-eu1",
            "IfNotPresent",
            "shop-db1",
        ] {
            assert_eq!(hidden(secret, text, Passage::ToolOutput), text);
        }
    }
}
