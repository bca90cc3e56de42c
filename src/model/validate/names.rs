//! The forms that names, labels and annotations must have.

use crate::guesses;
use crate::model::reader::Reader;
use crate::yaml::{Lookup, YamlNode};

pub(super) struct Form {
    what: &'static str,
    longest: usize,
    allows_capitals: bool,
    /// These are allowed anywhere but first and last.
    separators: &'static str,
}

pub(super) const DNS_SUBDOMAIN: Form = Form {
    what: "name",
    longest: 253,
    allows_capitals: false,
    separators: "-.",
};
pub(super) const DNS_LABEL: Form = Form {
    what: "name",
    longest: 63,
    allows_capitals: false,
    separators: "-",
};
const PORT_NAME: Form = Form {
    what: "port name",
    longest: 15,
    allows_capitals: false,
    separators: "-",
};
pub(super) const LABEL_VALUE: Form = Form {
    what: "label value",
    longest: 63,
    allows_capitals: true,
    separators: "-_.",
};

impl Form {
    pub fn allows(&self, text: &str) -> bool {
        let is_plain = |byte: &u8| {
            byte.is_ascii_alphanumeric() && (self.allows_capitals || !byte.is_ascii_uppercase())
        };
        let is_separator = |byte: &u8| self.separators.as_bytes().contains(byte);
        let bytes = text.as_bytes();

        text.len() <= self.longest
            && bytes.first().is_none_or(is_plain)
            && bytes.last().is_none_or(is_plain)
            && bytes
                .iter()
                .all(|byte| is_plain(byte) || is_separator(byte))
    }
}

pub(super) fn check<'a>(yaml: Option<YamlNode<'a>>, form: &Form, reader: &mut Reader<'a>) {
    let Some(at) = yaml else { return };
    let text = reader.text(yaml);
    if form.allows(text) || at.is_placeholder() || guesses::has_word_to_replace(text) {
        return;
    }

    let Form {
        what,
        longest,
        separators,
        ..
    } = form;
    let letters = if form.allows_capitals {
        "letters"
    } else {
        "lower-case letters"
    };
    let cure = format!(
        "use at most {longest} {letters} and digits, with only `{separators}` between them"
    );
    reader.refuse(at, format!("`{text}` is not a valid {what}"), cure);
}

/// Checks a label's key, or any other name that may have a domain before it.
pub(super) fn qualified<'a>(at: YamlNode<'a>, reader: &mut Reader<'a>) {
    let (domain, name) = at.text().split_once('/').unwrap_or(("", at.text()));
    if name.is_empty() || !DNS_SUBDOMAIN.allows(domain) || !LABEL_VALUE.allows(name) {
        reader.refuse(
            at,
            format!("`{}` is not a valid key", at.text()),
            "use at most 63 letters and digits with `-_.` between them, after at most one domain \
             and `/`",
        );
    }
}

pub(super) fn port<'a>(yaml: Option<YamlNode<'a>>, reader: &mut Reader<'a>) {
    check(yaml, &PORT_NAME, reader);

    let Some(at) = yaml else { return };
    let name = at.text();
    if name.is_empty() || at.is_placeholder() {
        return;
    }
    if name.contains("--") || !name.bytes().any(|byte| byte.is_ascii_alphabetic()) {
        let problem = format!("`{name}` is not a valid port name");
        reader.refuse(at, problem, "use at least one letter, and no `--`");
    }
}

pub(super) fn metadata<'a>(metadata: Option<YamlNode<'a>>, reader: &mut Reader<'a>) {
    for (_, value) in reader.mapping(metadata.get("labels")).entries() {
        if !value.is_null() {
            check(Some(value), &LABEL_VALUE, reader);
        }
    }
    for (_, value) in reader.mapping(metadata.get("annotations")).entries() {
        reader.text(Some(value));
    }
}

/// Refuses each value under `key` that an earlier item has too. `what` names the items.
pub(super) fn unique<'a>(
    items: impl Iterator<Item = YamlNode<'a>>,
    key: &str,
    what: &str,
    reader: &mut Reader<'a>,
) {
    let mut values: Vec<_> = items.filter_map(|item| item.non_empty(key)).collect();
    values.sort_by_key(|value| value.text());

    for &[earlier, later] in values.array_windows() {
        if earlier.text() == later.text() && !later.is_placeholder() {
            let problem = format!("two {what} have the {key} `{}`", later.text());
            reader.refuse(later, problem, format!("give each its own {key}"));
        }
    }
}
