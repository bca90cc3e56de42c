//! Makes regorus agree with OPA about a call under `not`.
//!
//! OPA evaluates the arguments of such a call first, so an undefined one ends the rule. To regorus
//! it makes the `not` true. Assigning each argument before the `not` gives OPA's meaning in both.

/// Gives `None` if a `not` has a call in some form that this cannot mend.
pub fn hoist(module: &str) -> Option<String> {
    let code = without_text(module);
    let mut result = String::new();
    let mut done = 0;

    let is_word = |letter: char| letter.is_alphanumeric() || "_.".contains(letter);
    for (start, _) in code
        .match_indices("not ")
        .filter(|(at, _)| !code[..*at].ends_with(is_word))
    {
        let body = start + "not ".len();
        let end = body + level_end(&code[body..], &['\n', ';']);
        let Some(open) = code[body..end].find('(').map(|at| body + at) else {
            continue;
        };
        let close = open + 1 + level_end(code.get(open + 1..end)?, &[]);

        let after = code.get(close + 1..end)?;
        let starts_with_the_call = code[body..open].trim().chars().all(is_word);
        if !starts_with_the_call || after.contains('(') || start < done {
            return None;
        }

        result += &module[done..start];
        done = close + 1;
        // A call that is compared with something is an argument of the comparison.
        if !after.trim().is_empty() {
            result += &format!(
                "result_{open} := {}; not result_{open}",
                &module[body..done]
            );
            continue;
        }

        let mut names = Vec::new();
        let mut from = open + 1;
        while from < close {
            let to = from + level_end(&code[from..close], &[',']);
            if !code[from..to].trim().is_empty() {
                result += &format!("argument_{from} := {}; ", module[from..to].trim());
                names.push(format!("argument_{from}"));
            }
            from = to + 1;
        }
        result += &format!("{}({})", &module[start..open], names.join(", "));
    }
    Some(result + &module[done..])
}

/// Where the first of some marks is that no bracket encloses, or else where the enclosing bracket
/// closes.
fn level_end(code: &str, marks: &[char]) -> usize {
    let mut open = 0_usize;

    for (at, letter) in code.char_indices() {
        match letter {
            '(' | '[' | '{' => open += 1,
            ')' | ']' | '}' if open == 0 => return at,
            ')' | ']' | '}' => open -= 1,
            _ if open == 0 && marks.contains(&letter) => return at,
            _ => {}
        }
    }
    code.len()
}

/// The same bytes, with strings and comments blanked out.
fn without_text(module: &str) -> String {
    let mut code = String::with_capacity(module.len());
    let mut closer = None;
    let mut is_escaped = false;

    for letter in module.chars() {
        match closer {
            None if letter == '#' => {
                closer = Some('\n');
                code.push(' ');
            }
            None => {
                closer = Some(letter).filter(|letter| "\"`".contains(*letter));
                code.push(letter);
            }
            Some(end) if letter == end && !is_escaped => {
                closer = None;
                code.push(letter);
            }
            Some(_) => code += &" ".repeat(letter.len_utf8()),
        }
        is_escaped = closer == Some('"') && letter == '\\' && !is_escaped;
    }
    code
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arguments_are_assigned_before_the_negation() {
        assert_eq!(
            hoist("a { not f(x.y, \"(,\") # not g(\n}").unwrap(),
            "a { argument_10 := x.y; argument_14 := \"(,\"; not f(argument_10, argument_14) # not \
             g(\n}"
        );
        assert_eq!(hoist("a { not x.y == 1 }").unwrap(), "a { not x.y == 1 }");
        assert_eq!(
            hoist("a { not count(x.y) > 0 }").unwrap(),
            "a { result_13 := count(x.y); not result_13 > 0 }"
        );
        assert_eq!(hoist("a { not 0 < count(x.y) }"), None);
    }
}
