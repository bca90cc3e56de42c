//! Takes out of a rendering whatever differs from one run of helm to the next.

use std::path::Path;

use super::actions::{self, Clock};
use crate::files::Stage;
use crate::guesses::VARYING;
use crate::render::pairing;
use crate::yaml::{self, Lookup, Origin, Source, Splice, YamlNode};

/// The functions whose results differ between runs have one of these in their names.
const SIGNS: &[&str] = &[
    "rand",
    "uuidv4",
    "now",
    "values ",
    "genCA",
    "genPrivateKey",
    "SignedCert",
    "htpasswd",
    "bcrypt",
    "shuffle",
    "encryptAES",
];

/// An archive cannot be looked into, so it is taken to vary.
pub(super) fn may_vary(stage: &Stage) -> bool {
    stage.contents().any(|(place, content)| {
        let text = String::from_utf8_lossy(content);
        let mut actions = text
            .split("{{")
            .skip(1)
            .map(|rest| rest.split("}}").next().unwrap_or_default());

        place.extension().is_some_and(|ending| ending == "tgz")
            || actions.any(|action| SIGNS.iter().any(|sign| action.contains(sign)))
    })
}

/// The same files, with the templates rewritten so that only the clock and chance itself vary.
pub(super) fn with_clock(stage: &Stage, clock: Clock) -> Stage {
    let mut rewritten = stage.clone();

    for (place, content) in stage.contents() {
        if place.iter().any(|part| part == "templates")
            && let Ok(template) = str::from_utf8(content)
            && (template.contains("keys") || template.contains("now"))
        {
            rewritten.put(place, actions::rewrite(template, clock));
        }
    }
    rewritten
}

/// The first rendering, with a placeholder for each value in which the second differs.
pub(super) fn settle(first: String, second: String) -> String {
    if first == second {
        return first;
    }

    let [one, other] = [first.clone(), second]
        .map(|text| yaml::parse_valid(&Source::new(Path::new(""), text, Origin::Rendered)));
    let mut splices = Vec::new();
    for (document, twin) in one.iter().zip(pairing::twins(&one, &other)) {
        if let Some(twin) = twin {
            compare(document.root(), other[twin].root(), &mut splices);
        }
    }

    splices.dedup_by(|one, other| one.range == other.range);
    yaml::splice(&first, &splices).unwrap_or(first)
}

fn compare(one: YamlNode, other: YamlNode, splices: &mut Vec<Splice>) {
    for (key, value) in one.entries() {
        if let Some(twin) = other.get(key.text()) {
            compare(value, twin, splices);
        }
    }
    for (item, at_same_position) in one.items().zip(other.items()) {
        // A list that is made from a map may have the same items in another order.
        let is_same = |twin: &YamlNode| {
            twin.written() == item.written()
                || (item.has("name") && twin.str("name") == item.str("name"))
        };
        let twin = [at_same_position]
            .into_iter()
            .chain(other.items())
            .find(is_same);
        compare(item, twin.unwrap_or(at_same_position), splices);
    }

    if one.is_scalar() && one.text() != other.text() {
        let line_end = if one.written().ends_with('\n') {
            "\n"
        } else {
            ""
        };
        let text = format!(
            "\"{}{VARYING}\"{line_end}",
            common_stem(one.text(), other.text())
        );
        splices.push(Splice {
            range: one.span(),
            text,
        });
    }
}

/// What two names start with, up to a dash, so that `migrate-x7k2` can still be recognised. Random
/// text has no dash.
fn common_stem<'t>(one: &'t str, other: &str) -> &'t str {
    let is_name = one.len() < 64
        && one
            .bytes()
            .all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-');
    let stems = one
        .match_indices('-')
        .map(|(at, _)| &one[..=at])
        .take_while(|stem| other.starts_with(stem));

    if is_name {
        stems.last().unwrap_or_default()
    } else {
        ""
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_differs_becomes_a_placeholder() {
        let rendering = |random: &str| {
            format!("name: migrate-{random}\nkey: |\n  {random}\nlist: [1, {random}]\n")
        };

        assert_eq!(
            settle(rendering("ab1"), rendering("ac2")),
            "name: \"migrate-<varying>\"\nkey: |\n  \"<varying>\"\nlist: [1, \"<varying>\"]\n"
        );
    }
}
