//! A shell's variables, and their expansion in a command.
//!
//! What is not known stays as it is written, such as `$TAG`, and so is a placeholder.

use std::collections::BTreeMap;
use std::path::Path;

use super::folder::{TOP, WorkingFolder};
use crate::{limits, paths};

/// This stands for what a command in `$(...)` prints.
pub(super) const OUTPUT: &str = "${OUTPUT}";

/// Substitutions and defaults may nest to this depth.
const DEEPEST: usize = 8;

#[derive(Clone, Default)]
pub(super) struct Variables {
    /// A value is `None` if the variable is set, and it is not known to what.
    values: BTreeMap<String, Option<String>>,
}

/// Whether the value of a variable that is not in quotes is cut into words.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Splitting {
    AtSpaces,
    None,
}

impl Variables {
    pub fn set(&mut self, name: &str, value: &str) {
        // `$NAMESPACE` tells a reader more than the `${secrets.NS}` that it was set to.
        let is_one_unknown = value.starts_with("${") && value.find('}') == Some(value.len() - 1);
        let is_known = !is_one_unknown && value.len() <= limits::SCRIPT_VALUE_BYTES;
        self.values
            .insert(name.into(), is_known.then(|| value.into()));
    }

    pub fn set_unknown(&mut self, name: &str) {
        self.values.insert(name.into(), None);
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.values.get(name)?.as_deref()
    }

    pub fn is_set(&self, name: &str) -> bool {
        self.values.contains_key(name)
    }

    /// Sets `$1` and so on, and `$@`.
    pub fn set_arguments(&mut self, arguments: &[String]) {
        for position in 1..=9 {
            let value = arguments.get(position - 1).map_or("", String::as_str);
            self.set(&position.to_string(), value);
        }
        self.set("@", &arguments.join(" "));
    }

    /// Puts back the arguments of a caller, once a function has returned.
    pub fn restore_arguments(&mut self, caller: &Self) {
        let is_argument = |name: &str| name == "@" || matches!(name.parse(), Ok(1..=9_u8));
        self.values.retain(|name, _| !is_argument(name));

        let arguments = caller.values.iter().filter(|(name, _)| is_argument(name));
        self.values
            .extend(arguments.map(|(name, value)| (name.clone(), value.clone())));
    }

    /// The words of a command. One that cannot be split becomes a single unknown word.
    pub fn words(&self, command: &str, splitting: Splitting, at: &WorkingFolder) -> Vec<String> {
        let expanded = self.expand(command, splitting, at, DEEPEST);
        shell_words::split(&expanded).unwrap_or_else(|_| vec!["$UNKNOWN".into()])
    }

    /// Fills in text that is no command, such as the value of a variable in a CI file.
    pub fn fill(&self, text: &str, at: &WorkingFolder) -> String {
        let quoted = format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""));
        self.words(&quoted, Splitting::None, at).concat()
    }

    /// The result keeps the command's quotes, and has escapes where a value would disturb those.
    fn expand(&self, text: &str, splitting: Splitting, at: &WorkingFolder, depth: usize) -> String {
        let mut result = String::new();
        let mut open_quote = None;
        let mut rest = text;

        while let Some(letter) = rest.chars().next() {
            let may_expand = open_quote != Some('\'');
            let mut length = letter.len_utf8();

            if may_expand
                && result.len() < limits::SCRIPT_VALUE_BYTES
                && let Some(reference) = reference_at(rest)
            {
                let value = self.value_of(reference, at, depth);
                // `"$@"` gives each argument as a word of its own.
                if reference.contains('@') && open_quote.is_some() && value.is_some() {
                    result += &format!("\"{}\"", escaped(&value.unwrap_or_default(), "'\"\\#"));
                } else {
                    let special = match (open_quote, splitting) {
                        (Some(_), _) => "\"\\",
                        (None, Splitting::AtSpaces) if value.is_some() => "'\"\\#",
                        (None, _) => "'\"\\# \t",
                    };
                    result += &escaped(value.as_deref().unwrap_or(reference), special);
                }
                rest = &rest[reference.len()..];
                continue;
            }

            match letter {
                '\\' if may_expand => length += rest[1..].chars().next().map_or(0, char::len_utf8),
                '\'' | '"' if open_quote.is_none() => open_quote = Some(letter),
                _ => _ = open_quote.take_if(|quote| *quote == letter),
            }
            result += &rest[..length];
            rest = &rest[length..];
        }
        result
    }

    fn value_of(&self, reference: &str, at: &WorkingFolder, depth: usize) -> Option<String> {
        if reference.ends_with(')') {
            let inside = &reference[2..reference.len() - 1];
            let output = depth
                .checked_sub(1)
                .and_then(|depth| self.output_of(inside, at, depth));
            return Some(output.unwrap_or(OUTPUT.into()));
        }

        let inside = match reference.strip_prefix("${") {
            Some(braced) => &braced[..braced.len() - 1],
            None => &reference[1..],
        };
        let name_end = inside
            .find(|letter| !is_in_name(letter) && letter != '@')
            .unwrap_or(inside.len());
        let (name, operation) = inside.split_at(name_end);

        let value = match name {
            "PWD" => return at.written(&at.current),
            "BASH_SOURCE" => return self.get("0").map(String::from),
            _ => self.get(name),
        };
        let default = [":-", ":=", "-", "="]
            .iter()
            .find_map(|operator| operation.strip_prefix(operator));

        match default {
            Some(default) if !self.is_set(name) || value == Some("") => {
                let text = self.expand(default, Splitting::None, at, depth.checked_sub(1)?);
                Some(shell_words::split(&text).ok()?.join(" "))
            }
            Some(_) => value.map(String::from),
            None if operation.is_empty() || operation.starts_with(":?") => value.map(String::from),
            None => None,
        }
    }

    /// Knows the commands with which a script finds its own folder or the top of the repository.
    fn output_of(&self, command: &str, at: &WorkingFolder, depth: usize) -> Option<String> {
        let words = shell_words::split(&self.expand(command, Splitting::None, at, depth)).ok()?;
        let words: Vec<_> = words
            .iter()
            .map(String::as_str)
            .filter(|word| *word != "--")
            .collect();

        match words.as_slice() {
            ["pwd", ..] => at.written(&at.current),
            ["git", "rev-parse", "--show-toplevel"] => Some(TOP.into()),
            ["dirname", path] if !path.contains('$') => {
                Some(paths::text(&paths::folder_of(Path::new(path))))
            }
            ["cd", path, .., "pwd"]
            | ["cd", path, .., "pwd", "-P"]
            | ["realpath", path]
            | ["readlink", "-f", path]
                if !path.contains('$') =>
            {
                at.written(&at.join(path.trim_end_matches(';')))
            }
            _ => None,
        }
    }
}

pub(super) fn is_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(is_in_name)
}

fn is_in_name(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

/// The variable or the substitution that some text starts with.
fn reference_at(text: &str) -> Option<&str> {
    let length = match text.as_bytes() {
        [b'$' | b'<', b'(', ..] => 1 + bracketed(&text[1..], '(', ')')?,
        [b'$', b'{', ..] => 1 + bracketed(&text[1..], '{', '}')?,
        [b'$', b'@' | b'0'..=b'9', ..] => 2,
        [b'$', ..] => {
            1 + text[1..]
                .find(|letter| !is_in_name(letter))
                .unwrap_or(text.len() - 1)
        }
        _ => return None,
    };
    Some(&text[..length]).filter(|reference| reference.len() > 1)
}

/// The length of text that starts with a bracket, up to the one that closes it.
pub(super) fn bracketed(text: &str, opening: char, closing: char) -> Option<usize> {
    const LONGEST: usize = 1000;

    let mut open = 0_usize;
    for (at, letter) in text.char_indices().take(LONGEST) {
        if letter == opening {
            open += 1;
        } else if letter == closing {
            open = open.checked_sub(1)?;
            if open == 0 {
                return Some(at + 1);
            }
        }
    }
    None
}

fn escaped(value: &str, special: &str) -> String {
    let mut result = String::new();
    for letter in value.chars() {
        if special.contains(letter) {
            result.push('\\');
        }
        result.push(letter);
    }
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn variables_are_filled_in_as_a_shell_fills_them() {
        let mut variables = Variables::default();
        variables.set("ENV", "prod");
        variables.set("FLAGS", "--wait -n it's");
        variables.set("TAG", "${github.sha}");
        variables.set("0", &format!("{TOP}/bin/deploy"));
        variables.set_arguments(&["a".into(), "b".into()]);
        let at = WorkingFolder::at_top(Path::new("."));

        for (command, expected) in [
            ("a-$ENV ${ENV}.yaml '$ENV'", "a-prod,prod.yaml,$ENV"),
            ("$FLAGS \"$FLAGS\"", "--wait,-n,it's,--wait -n it's"),
            (
                "$TAG ${TAG:-1} $OTHER ${OTHER:-$ENV}",
                "$TAG,${TAG:-1},$OTHER,prod",
            ),
            ("$1 ${3:-c} \"$@\"", "a,c,a,b"),
            (
                "${ENV%%d} $(date +%s) <(a b) \\$ENV",
                "${ENV%%d},${OUTPUT},${OUTPUT},$ENV",
            ),
            (
                "\"$(cd \"$(dirname \"${BASH_SOURCE[0]}\")/..\" && pwd)/k8s\"",
                "@/./k8s",
            ),
            ("a 'open", "$UNKNOWN"),
        ] {
            let words = variables.words(command, Splitting::AtSpaces, &at);
            assert_eq!(words.join(",").replace(TOP, "@"), expected, "{command}");
        }
    }
}
