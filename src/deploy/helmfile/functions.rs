//! Rewrites calls of the functions that helmfile has and helm lacks. A call that is left, such as
//! one of `exec`, fails.
//!
//! The functions are those of `createFuncMap` in
//! <https://github.com/helmfile/helmfile/blob/main/pkg/tmpl/context_funcs.go>.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

/// It matches a string, so that none is looked into, or else a function with its first argument if
/// that is a string.
static CALL: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let names = "requiredEnv|env|getOrNil|get|readFile|isFile|fetchSecretValue|expandSecretRefs";
    Regex::new(&format!(
        r#""(?:[^"\\]|\\.)*"|`[^`]*`|[.$]\w+|\b({names})\b(?:\s+"([^"]*)")?"#
    ))
    .ok()
});

/// It matches a text that is made of the environment's name, with the parts before and after that.
static WITH_ENVIRONMENT: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r#"\(\s*printf\s+"([^"%]*)%s([^"%]*)"\s+\$?\.Environment\.Name\s*\)"#).ok()
});

/// Writes out each `(printf "values/%s.yaml" .Environment.Name)`, since only a file whose path is
/// written out can be read before helm runs.
pub fn with_environment<'t>(template: &'t str, name: &str) -> Cow<'t, str> {
    let Some(pattern) = &*WITH_ENVIRONMENT else {
        return template.into();
    };
    pattern.replace_all(template, |found: &Captures| {
        format!(r#""{}{}{}""#, &found[1], name, &found[2])
    })
}

/// `read` gives the text of a file of the repository.
pub fn rewrite(template: &str, read: &mut impl FnMut(&str) -> Option<String>) -> String {
    let mut parts = template.split("{{");
    let mut result = parts.next().unwrap_or_default().to_owned();

    for part in parts {
        let (action, rest) = part.split_at(part.find("}}").unwrap_or(0));
        let may_be_unset = is_a_test(action) || is_tested_later(action, template);
        result.extend(["{{", &rewrite_action(action, may_be_unset, read), rest]);
    }
    result
}

/// Whether an action allows for a value that is empty.
fn is_a_test(action: &str) -> bool {
    let mut words = action.split([' ', '\t', '\n', '(']);
    words.any(|word| {
        matches!(
            word,
            "default" | "if" | "with" | "or" | "coalesce" | "empty" | "ternary"
        )
    })
}

/// Whether an action sets a variable that another one tests.
fn is_tested_later(action: &str, template: &str) -> bool {
    if !action.contains("env") {
        return false;
    }
    let Some((variable, _)) = action.split_once('=') else {
        return false;
    };
    let variable = variable.trim_matches([' ', '-', ':']);

    let mut actions = template
        .split("{{")
        .filter_map(|part| Some(part.split_once("}}")?.0));
    variable.starts_with('$') && actions.any(|other| other.contains(variable) && is_a_test(other))
}

fn rewrite_action(
    action: &str,
    may_be_unset: bool,
    read: &mut impl FnMut(&str) -> Option<String>,
) -> String {
    let Some(call) = &*CALL else {
        return action.into();
    };

    call.replace_all(action, |found: &Captures| {
        let whole = found.get_match();
        let argument = found.get(2).map(|argument| argument.as_str());
        let quoted = argument
            .map(|text| Value::from(text).to_string())
            .unwrap_or_default();

        match (found.get(1).map_or("", |name| name.as_str()), argument) {
            // A variable is taken to be unset where the template allows for that, and is else a
            // placeholder.
            ("env", _) if may_be_unset => format!("substr 0 0 {quoted}"),
            ("env" | "requiredEnv", _) => format!(r#"printf "${{%s}}" {quoted}"#),
            ("fetchSecretValue", _) => format!(r#"printf "<secret>%.0s" {quoted}"#),
            ("expandSecretRefs", _) => "default dict".into(),
            ("isFile", Some(path)) => read(path).is_some().to_string(),
            ("readFile", Some(path)) => {
                read(path).map_or(whole.as_str().into(), |text| Value::from(text).to_string())
            }
            (name @ ("get" | "getOrNil"), Some(path)) => {
                let is_piped = action[..whole.start()].trim_end().ends_with('|');
                let has_default = name == "get"
                    && count_arguments(&action[whole.end()..]) + usize::from(is_piped) > 1;
                let keys = Vec::from_iter(path.split('.').map(|key| Value::from(key).to_string()))
                    .join(" ");
                format!("dig {keys}{}", if has_default { "" } else { " nil" })
            }
            _ => whole.as_str().into(),
        }
    })
    .into_owned()
}

/// How many words or bracketed groups come before the call ends.
fn count_arguments(rest: &str) -> usize {
    let mut count = 0;
    let mut open = 0_usize;
    let mut is_quoted = false;
    let mut previous = ' ';

    for letter in rest.trim_end_matches('-').chars() {
        if open == 0 && !is_quoted {
            if matches!(letter, '|' | ')') {
                break;
            }
            count += usize::from(previous.is_whitespace() && !letter.is_whitespace());
        }
        match letter {
            '"' if previous != '\\' => is_quoted = !is_quoted,
            '(' if !is_quoted => open += 1,
            ')' if !is_quoted => open = open.saturating_sub(1),
            _ => {}
        }
        previous = letter;
    }
    count
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_of_the_environments_name_is_written_out() {
        for (template, expected) in [
            (
                r#"{{ isFile (printf "a/%s.yaml" .Environment.Name) }}"#,
                Some(r#"{{ isFile "a/live.yaml" }}"#),
            ),
            (
                r#"{{ readFile ( printf "%s" $.Environment.Name ) }}"#,
                Some(r#"{{ readFile "live" }}"#),
            ),
            (r#"{{ (printf "%s/%s" .Environment.Name .A) }}"#, None),
        ] {
            let expected = expected.unwrap_or(template);
            assert_eq!(with_environment(template, "live"), expected);
        }
    }

    #[test]
    fn helmfile_s_own_functions_become_helm_s() {
        for (template, expected) in [
            (
                r#"{{ .Values | get "a.b" (printf "x y") }}"#,
                r#"{{ .Values | dig "a" "b" (printf "x y") }}"#,
            ),
            (
                r#"{{ .Values | get "a" | quote }}"#,
                r#"{{ .Values | dig "a" nil | quote }}"#,
            ),
            (r#"{{ get "a" .Values -}}"#, r#"{{ dig "a" nil .Values -}}"#),
            (
                r#"env {{ env "A" | default 1 }}"#,
                r#"env {{ substr 0 0 "A" | default 1 }}"#,
            ),
            (r#"{{ requiredEnv "A" }}"#, r#"{{ printf "${%s}" "A" }}"#),
            (r#"{{ readFile "a" }}"#, r#"{{ "text\n" }}"#),
            (
                r#"{{ print .Values.env $env "env" }}"#,
                r#"{{ print .Values.env $env "env" }}"#,
            ),
        ] {
            assert_eq!(rewrite(template, &mut |_| Some("text\n".into())), expected);
        }
    }
}
