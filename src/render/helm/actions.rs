//! Rewrites the calls in a chart's templates whose results would depend on chance.
//!
//! Two renderings show which values vary, but only if they do differ. Sprig's `keys` often gives the
//! same order twice, and `now` the same second. So keys are sorted, which is one of the orders that
//! a deploy may have, and the clock of the second rendering is moved.

/// 400 days, an hour, a minute and a second, so that every part of a date differs.
const LATER: &str = r#"(now | dateModify "9601h1m1s")"#;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Clock {
    Now,
    Later,
}

pub fn rewrite(template: &str, clock: Clock) -> String {
    let mut result = String::with_capacity(template.len());
    let mut rest = template;

    while let Some(start) = rest.find("{{") {
        let (text, action) = rest.split_at(start + 2);
        result += text;
        rest = rewrite_action(action, clock, &mut result);
    }
    result + rest
}

/// Writes one action up to its closing braces, and gives the text from there on.
fn rewrite_action<'t>(mut rest: &'t str, clock: Clock, result: &mut String) -> &'t str {
    // For each bracket that is open, whether the command in it calls `keys`.
    let mut calls_keys = vec![false];

    loop {
        let is_end = rest.starts_with("}}") || rest.starts_with("-}}");
        if (is_end || rest.starts_with(['|', ')']))
            && calls_keys.last_mut().is_some_and(std::mem::take)
        {
            *result += " | sortAlpha ";
        }
        if is_end || rest.is_empty() {
            return rest;
        }

        let (token, after) = rest.split_at(token_length(rest));
        match (token, calls_keys.last_mut()) {
            ("keys", Some(innermost)) => *innermost = true,
            ("(", _) => calls_keys.push(false),
            (")", _) => _ = calls_keys.pop(),
            _ => {}
        }

        *result += if token == "now" && clock == Clock::Later {
            LATER
        } else {
            token
        };
        rest = after;
    }
}

/// A token is a string, a comment, a name with its `$` and its dots, or else one letter.
fn token_length(text: &str) -> usize {
    let up_to = |closer: &str, from: usize| {
        text[from..]
            .find(closer)
            .map_or(text.len(), |at| from + at + closer.len())
    };
    let is_in_name = |letter: char| letter.is_alphanumeric() || matches!(letter, '_' | '$' | '.');

    match text.chars().next() {
        None => 0,
        Some('`') => up_to("`", 1),
        Some('/') if text.starts_with("/*") => up_to("*/", 2),
        Some(quote @ ('"' | '\'')) => {
            let mut letters = text.char_indices().skip(1);
            while let Some((at, letter)) = letters.next() {
                if letter == quote {
                    return at + 1;
                }
                if letter == '\\' {
                    letters.next();
                }
            }
            text.len()
        }
        // `now.Unix` is a call of `now`, where `.now` is a field.
        Some(_) if text.starts_with("now.") => "now".len(),
        Some(letter) if is_in_name(letter) => {
            text.find(|next| !is_in_name(next)).unwrap_or(text.len())
        }
        Some(letter) => letter.len_utf8(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_are_sorted_and_the_clock_is_moved() {
        for (template, expected) in [
            ("{{ range keys .a -}}", "{{ range keys .a  | sortAlpha -}}"),
            (
                "{{ .a | keys | first }}",
                "{{ .a | keys  | sortAlpha | first }}",
            ),
            (
                "{{ first (keys (a .b)) }}",
                "{{ first (keys (a .b) | sortAlpha ) }}",
            ),
            ("{{ now | date \"2006\" }}", "{{ LATER | date \"2006\" }}"),
            ("{{ now.Unix }}", "{{ LATER.Unix }}"),
        ] {
            assert_eq!(
                rewrite(template, Clock::Later),
                expected.replace("LATER", LATER)
            );
        }
    }

    #[test]
    fn text_strings_comments_and_fields_stay_as_they_are() {
        let template =
            r#"keys now {{ .keys $now .a.now "keys }} \" now" `now` }}{{/* keys ) */}} {{ ("#;
        assert_eq!(rewrite(template, Clock::Later), template);
    }
}
