//! Keeps regorus' built-in functions to what OPA's give. Where they may differ, the call ends the
//! evaluation, since an undefined result would turn a `not` around it into a violation.

use regorus::Value;

use crate::expressions::{pattern_of_go, regex};

pub(super) enum Call {
    /// OPA gives this.
    Settled(Value),
    /// regorus agrees with OPA on these arguments.
    Delegated(Vec<Value>),
    MayDiffer,
}

pub(super) fn prepare(name: &str, mut arguments: Vec<Value>) -> Call {
    use Value::String as Text;

    let position = match (name, arguments.as_slice()) {
        ("regex.match" | "re_match", [Text(pattern), Text(subject)]) => {
            let is_match = regex(pattern, |pattern| pattern.is_match(subject));
            return is_match.map_or(Call::MayDiffer, |is_match| Call::Settled(is_match.into()));
        }
        ("regex.is_valid", [Text(pattern)]) => {
            return regex(pattern, |_| Call::Settled(true.into())).unwrap_or(Call::MayDiffer);
        }
        ("to_number", [Text(text)]) => return to_number(text),
        ("glob.match", [Text(pattern), delimiters, Text(subject)]) => {
            return glob_match(pattern, delimiters, subject);
        }
        ("sprintf", [Text(format), Value::Array(values)])
            if !is_plain_format(format, values.as_slice()) =>
        {
            return Call::MayDiffer;
        }
        ("regex.replace", [_, Text(_), _]) => 1,
        ("regex.template_match" | "regex.globs_match" | "glob.quote_meta", _) => {
            return Call::MayDiffer;
        }
        (_, [Text(_), ..]) if name.starts_with("regex.") => 0,
        _ => return Call::Delegated(arguments),
    };

    let pattern = arguments[position]
        .as_string()
        .map_or("", |pattern| pattern);
    // The two differ in where they let a match be empty.
    let may_be_empty =
        regex(pattern, |own| own.is_match("")) != Ok(false) || pattern.contains(r"\b");
    match pattern_of_go(pattern) {
        Some(translated) if !may_be_empty => {
            arguments[position] = translated.into();
            Call::Delegated(arguments)
        }
        _ => Call::MayDiffer,
    }
}

/// Whether each verb has no flags, and is given a value of its own type.
fn is_plain_format(format: &str, values: &[Value]) -> bool {
    let without_signs = format.replace("%%", "");
    let verbs = Vec::from_iter(
        without_signs
            .split('%')
            .skip(1)
            .map(|rest| rest.chars().next()),
    );

    verbs.len() == values.len()
        && verbs.iter().zip(values).all(|pair| match pair {
            (Some('v'), _) => true,
            (Some('s'), value) => !matches!(value, Value::Number(_)),
            (Some('d'), value) => value.as_i64().is_ok(),
            _ => false,
        })
}

/// OPA takes what `strconv.ParseFloat` does, apart from infinities, and regorus takes only JSON.
fn to_number(text: &str) -> Call {
    let is_decimal = |letter: char| letter.is_ascii_digit() || "+-.eE".contains(letter);
    if !text.chars().all(is_decimal) {
        let may_be_a_number = text.contains('_') || text.to_lowercase().contains("0x");
        return if may_be_a_number {
            Call::MayDiffer
        } else {
            Call::Settled(Value::Undefined)
        };
    }

    match (text.parse::<i64>(), text.parse::<f64>()) {
        (Ok(whole), _) => Call::Settled(whole.into()),
        (_, Ok(number)) if number.abs() < 1e15 => Call::Settled(number.into()),
        (_, Ok(_)) => Call::MayDiffer,
        (_, Err(_)) => Call::Settled(Value::Undefined),
    }
}

/// Only `*`, `**` and `?` are read. No delimiters stand for a dot, and null for none.
fn glob_match(pattern: &str, delimiters: &Value, subject: &str) -> Call {
    let delimiters: String = match delimiters {
        Value::Null => String::new(),
        Value::Array(all) if all.is_empty() => ".".into(),
        Value::Array(all) => all
            .iter()
            .flat_map(Value::as_string)
            .map(|one| &**one)
            .collect(),
        _ => return Call::MayDiffer,
    };
    if pattern.contains(['[', ']', '{', '}', '\\']) || !subject.is_ascii() || subject.is_empty() {
        return Call::MayDiffer;
    }

    let escaped = |letter: char| format!(r"\x{{{:x}}}", u32::from(letter));
    let any_letter = match delimiters.as_str() {
        "" => ".".into(),
        all => format!("[^{}]", String::from_iter(all.chars().map(escaped))),
    };
    let part = |part: &str| -> String {
        let letters = part.chars().map(|letter| match letter {
            '*' => format!("{any_letter}*"),
            '?' => any_letter.clone(),
            letter => escaped(letter),
        });
        letters.collect()
    };

    let whole = format!(
        "(?s)^{}$",
        Vec::from_iter(pattern.split("**").map(part)).join(".*")
    );
    regex(&whole, |glob| Call::Settled(glob.is_match(subject).into())).unwrap_or(Call::MayDiffer)
}
