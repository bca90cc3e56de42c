//! The functions on strings.

use regex::{Captures, Regex, RegexBuilder};

use super::arguments::{Arguments, Function, Needs, check_size};
use crate::expressions;
use crate::terraform::fault::HclResult;
use crate::terraform::value::{HclData, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    ("chomp", Needs::Nothing, |given| {
        trimmed(given, |text| text.trim_end_matches(['\r', '\n']))
    }),
    ("endswith", Needs::All, |given| {
        Ok(given.text(0)?.ends_with(&*given.text(1)?).into())
    }),
    ("format", Needs::Nothing, |given| {
        format(given, given.all.get(1..).unwrap_or_default())
    }),
    ("formatlist", Needs::All, format_list),
    ("indent", Needs::All, indent),
    ("join", Needs::Shapes, join),
    ("lower", Needs::All, |given| {
        Ok(given.text(0)?.to_lowercase().into())
    }),
    ("regex", Needs::All, first_match),
    ("regexall", Needs::All, all_matches),
    ("replace", Needs::All, replace),
    ("split", Needs::All, split),
    ("startswith", Needs::All, |given| {
        Ok(given.text(0)?.starts_with(&*given.text(1)?).into())
    }),
    ("strcontains", Needs::All, |given| {
        Ok(given.text(0)?.contains(&*given.text(1)?).into())
    }),
    ("substr", Needs::All, substring),
    ("title", Needs::All, title),
    ("trim", Needs::All, |given| {
        let letters = given.text(1)?;
        Ok(given
            .text(0)?
            .trim_matches(|letter| letters.contains(letter))
            .into())
    }),
    ("trimprefix", Needs::All, |given| {
        let text = given.text(0)?;
        Ok(text.strip_prefix(&*given.text(1)?).unwrap_or(&text).into())
    }),
    ("trimspace", Needs::Nothing, |given| {
        trimmed(given, str::trim)
    }),
    ("trimsuffix", Needs::All, |given| {
        let text = given.text(0)?;
        Ok(text.strip_suffix(&*given.text(1)?).unwrap_or(&text).into())
    }),
    ("upper", Needs::All, |given| {
        Ok(given.text(0)?.to_uppercase().into())
    }),
    ("basename", Needs::All, |given| {
        Ok(given
            .text(0)?
            .trim_end_matches('/')
            .rsplit('/')
            .next()
            .unwrap_or_default()
            .into())
    }),
    ("dirname", Needs::All, |given| {
        Ok(match given.text(0)?.rsplit_once('/') {
            Some(("", _)) => "/".into(),
            Some((folder, _)) => folder.into(),
            None => ".".into(),
        })
    }),
];

fn text_or_partial(text: String, is_known: bool) -> Value {
    if is_known {
        text.into()
    } else {
        HclData::Partial(text.into(), None).into()
    }
}

fn trimmed(given: Arguments, trim: fn(&str) -> &str) -> HclResult<Value> {
    let value = given.get(0)?;
    Ok(text_or_partial(
        trim(&value.shown()?).into(),
        value.is_known(),
    ))
}

fn indent(given: Arguments) -> HclResult<Value> {
    let (width, text) = (given.index(0)?, given.text(1)?);
    check_size(text.lines().count() + 1, width)?;
    Ok(text
        .replace('\n', &format!("\n{}", " ".repeat(width)))
        .into())
}

fn join(given: Arguments) -> HclResult<Value> {
    let separator = given.text(0)?;

    let mut parts = Vec::new();
    for position in 1..given.all.len() {
        for item in given.items(position)? {
            parts.push(item.shown()?);
        }
    }
    check_size(parts.len(), separator.len())?;
    Ok(text_or_partial(
        parts.join(&separator),
        given.all.iter().all(Value::is_known),
    ))
}

fn split(given: Arguments) -> HclResult<Value> {
    let (separator, text) = (given.text(0)?, given.text(1)?);

    if separator.is_empty() {
        return Ok(text
            .chars()
            .map(|letter| letter.to_string().into())
            .collect());
    }
    Ok(text.split(&*separator).map(Value::from).collect())
}

/// Terraform counts grapheme clusters, which in ASCII are bytes.
fn substring(given: Arguments) -> HclResult<Value> {
    let text = given.text(0)?;
    if !text.is_ascii() {
        return given.unknown();
    }

    let offset = given.get(1)?.whole_number()?;
    let start = usize::try_from(offset)
        .unwrap_or(text.len().saturating_sub(offset.unsigned_abs() as usize));
    let rest = text.get(start..).unwrap_or_default();
    let length = usize::try_from(given.get(2)?.whole_number()?).unwrap_or(rest.len());
    Ok(rest[..length.min(rest.len())].into())
}

fn title(given: Arguments) -> HclResult<Value> {
    let mut result = String::new();
    let mut starts_word = true;

    for letter in given.text(0)?.chars() {
        if starts_word {
            result.extend(letter.to_uppercase());
        } else {
            result.push(letter);
        }
        starts_word = !letter.is_alphanumeric() && letter != '_';
    }
    Ok(result.into())
}

/// Gives `None` for a pattern that Go may read otherwise.
fn compile(pattern: &str) -> Option<Regex> {
    const COMPILED_BYTES: usize = 1 << 20;
    let translated = expressions::pattern_of_go(pattern)?;
    RegexBuilder::new(&translated)
        .size_limit(COMPILED_BYTES)
        .build()
        .ok()
}

/// A match is a string, or a list of its groups, or a map of those if they have names.
fn matched(pattern: &Regex, groups: &Captures) -> Value {
    let group =
        |found: Option<regex::Match>| found.map_or(Value::null(), |one| one.as_str().into());
    let mut names = pattern.capture_names().flatten().peekable();

    if names.peek().is_some() {
        Value::map(names.map(|name| (name, group(groups.name(name)))))
    } else if groups.len() > 1 {
        groups.iter().skip(1).map(group).collect()
    } else {
        group(groups.get(0))
    }
}

fn first_match(given: Arguments) -> HclResult<Value> {
    let Some(pattern) = compile(&given.text(0)?) else {
        return given.unknown();
    };

    let text = given.text(1)?;
    let groups = pattern.captures(&text).ok_or(given.refusal())?;
    Ok(matched(&pattern, &groups))
}

fn all_matches(given: Arguments) -> HclResult<Value> {
    let Some(pattern) = compile(&given.text(0)?) else {
        return given.unknown();
    };

    let text = given.text(1)?;
    check_size(text.len(), pattern.captures_len())?;
    Ok(pattern
        .captures_iter(&text)
        .map(|groups| matched(&pattern, &groups))
        .collect())
}

fn replace(given: Arguments) -> HclResult<Value> {
    let (text, search, replacement) = (given.text(0)?, given.text(1)?, given.text(2)?);

    let Some(pattern) = search
        .strip_prefix('/')
        .and_then(|rest| rest.strip_suffix('/'))
    else {
        check_size(text.matches(&*search).count(), replacement.len())?;
        return Ok(text.replace(&*search, &replacement).into());
    };
    let Some(pattern) = compile(pattern) else {
        return given.unknown();
    };

    check_size(text.len() + 1, replacement.len())?;
    Ok(pattern.replace_all(&text, &*replacement).as_ref().into())
}

fn format_list(given: Arguments) -> HclResult<Value> {
    let values = given.all.get(1..).unwrap_or_default();
    let length = values.iter().find_map(Value::items).map_or(1, <[_]>::len);
    check_size(
        length,
        given
            .all
            .iter()
            .map(|one| one.shown().map_or(0, |text| text.len()))
            .sum(),
    )?;

    let row = |index: usize| {
        let each = values.iter().map(|value| match value.items() {
            Some(items) => items.get(index).cloned().ok_or(given.refusal()),
            None => Ok(value.clone()),
        });
        format(given, &each.collect::<HclResult<Vec<_>>>()?)
    };
    (0..length).map(row).collect()
}

/// Knows the verbs `%s`, `%d`, `%f`, `%t`, `%q` and `%v`, with a width and a precision.
fn format(given: Arguments, values: &[Value]) -> HclResult<Value> {
    if given.get(0)?.is_unknown() {
        return given.unknown();
    }
    let template = given.text(0)?;
    let mut rest = &*template;
    let mut unused = values.iter();
    let mut result = String::new();

    while let Some((before, after)) = rest.split_once('%') {
        result += before;
        let length = after.find(|letter: char| !"0123456789.-".contains(letter));
        let (options, after) = after.split_at(length.ok_or(given.refusal())?);
        let verb = after.chars().next().unwrap_or_default();
        rest = &after[verb.len_utf8()..];

        if verb == '%' {
            result.push('%');
            continue;
        }
        let value = unused.next().ok_or(given.refusal())?;
        match one_verb(verb, options, value)? {
            Some(text) => result += &text,
            None => return given.unknown(),
        }
        check_size(1, result.len())?;
    }
    Ok(text_or_partial(
        result + rest,
        values.iter().all(Value::is_known),
    ))
}

/// Gives `None` for a form that is not known here.
fn one_verb(verb: char, options: &str, value: &Value) -> HclResult<Option<String>> {
    let (width, precision) = match options.split_once('.') {
        Some((width, precision)) => (width, precision.parse::<u8>().ok()),
        None => (options, None),
    };

    let text = match (verb, &value.data, precision) {
        ('s' | 'v' | 'd', HclData::Unknown(_) | HclData::Partial(..), _) if options.is_empty() => {
            value.shown()?.into_owned()
        }
        _ if !value.is_known() => return Ok(None),
        ('s', _, None) | ('v', HclData::Text(..) | HclData::Bool(_), None) => {
            value.text()?.into_owned()
        }
        ('v', HclData::Number(number), None) if number.fract() == 0.0 => number.to_string(),
        ('d', _, None) => value.whole_number()?.to_string(),
        ('f', ..) => format!(
            "{:.*}",
            usize::from(precision.unwrap_or(6)),
            value.number()?
        ),
        ('t', _, None) => value.flag()?.to_string(),
        ('q', _, None) => serde_json::Value::from(value.text()?).to_string(),
        _ => return Ok(None),
    };

    let digits = usize::from(width.trim_start_matches('-').parse::<u8>().unwrap_or(0));
    Ok(match width.chars().next() {
        Some('-') => Some(format!("{text:<digits$}")),
        Some('0') if text.starts_with('-') => None,
        Some('0') => Some(format!("{text:0>digits$}")),
        _ => Some(format!("{text:>digits$}")),
    })
}
