//! Finds the secrets that a text gives away by its own form: in an address, after a flag, or in an
//! assignment to a name that marks one.

use std::borrow::Cow;
use std::ops::Range;

use memchr::memmem;

use crate::guesses::{self, names_a_credential};

/// The parameters of an address that say what kustomize is to fetch.
const PUBLIC_PARAMETERS: &[&str] = &["ref", "version", "submodules", "timeout"];

/// These stand before the credential in an `Authorization` header.
const SCHEMES: &[&str] = &["Bearer ", "Basic ", "bearer ", "token "];

const QUOTES: [char; 3] = ['"', '\'', '`'];

/// What kind of text is searched. Each knows the forms of those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Notation {
    /// It has addresses, `name=value` and `--name value`.
    Prose,
    /// It also has `name: "value"` and `name := "value"`. Without quotes those are expressions.
    Code,
    /// It also has `name: value` and `name = value`.
    Settings,
}

/// Some bytes of a text that must not be shown.
pub(super) struct Part {
    pub bytes: Range<usize>,
    /// A user's name or a query is hidden where it stands, but may be no secret elsewhere.
    pub is_credential: bool,
}

pub fn has_secret(text: &str, notation: Notation) -> bool {
    !parts(text, notation).is_empty()
}

/// The text with `stand_in` for each secret that its form shows. It depends on nothing else.
pub fn without_secrets<'t>(text: &'t str, notation: Notation, stand_in: &str) -> Cow<'t, str> {
    let ranges = parts(text, notation).into_iter().map(|part| part.bytes);
    replace(text, ranges.collect(), stand_in)
}

/// Ranges that overlap get one stand-in together.
pub(super) fn replace<'t>(
    text: &'t str,
    mut ranges: Vec<Range<usize>>,
    stand_in: &str,
) -> Cow<'t, str> {
    if ranges.is_empty() {
        return text.into();
    }
    ranges.sort_by_key(|range| range.start);

    let mut result = String::with_capacity(text.len());
    let mut done = 0;
    for range in ranges {
        if range.start > done || result.is_empty() {
            result += &text[done..range.start];
            result += stand_in;
        }
        done = done.max(range.end);
    }
    (result + &text[done..]).into()
}

pub(super) fn parts(text: &str, notation: Notation) -> Vec<Part> {
    let mut parts = Vec::new();
    if !text.contains([':', '=', ' ']) {
        return parts;
    }

    add_addresses(text, &mut parts);
    add_assignments(text, notation, &mut parts);
    add_flags(text, &mut parts);

    parts.retain(|part| !is_no_value(&text[part.bytes.clone()]));
    parts
}

/// Whether a text only stands for a secret, or switches one on, as `${TOKEN}`, `***` and `true` do.
pub fn is_no_value(text: &str) -> bool {
    let is_variable = text.strip_prefix('$').is_some_and(|name| {
        name.bytes()
            .all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_')
    });

    is_variable
        || placeholder_length(text) == Some(text.len())
        || !text.contains(char::is_alphanumeric)
        || matches!(text, "true" | "false" | "null")
}

/// The length of the placeholder that a text starts with.
fn placeholder_length(text: &str) -> Option<usize> {
    const LONGEST: usize = 500;
    let brackets = [
        ("${{", "}}"),
        ("{{", "}}"),
        ("${", "}"),
        ("$(", ")"),
        ("<", ">"),
    ];

    let (_, closing) = brackets
        .into_iter()
        .find(|(opening, _)| text.starts_with(opening))?;
    let near = &text[..text.floor_char_boundary(LONGEST)];
    Some(near.find(closing)? + closing.len())
}

/// The value of a text that is one assignment to a name that marks a secret, such as an argument.
pub(super) fn assigned_secret(text: &str) -> Option<&str> {
    let (name, value) = text.split_once('=')?;
    let is_list = value.contains(',') && value.contains('=');

    if name.bytes().all(is_in_name) && names_a_credential(name) && !is_list {
        Some(value)
    } else {
        None
    }
}

pub(super) fn is_credential_flag(word: &str) -> bool {
    word.starts_with('-') && word.bytes().all(is_in_name) && names_a_credential(word)
}

fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_-.[]".contains(&byte)
}

/// The length of the name that a text starts with.
fn name_length(text: &str) -> usize {
    text.bytes().take_while(|&byte| is_in_name(byte)).count()
}

/// The name that a text ends with.
fn last_name(text: &str) -> &str {
    let length = text.bytes().rev().take_while(|&byte| is_in_name(byte));
    &text[text.len() - length.count()..]
}

fn add_addresses(text: &str, parts: &mut Vec<Part>) {
    let mut done = 0;

    for at in memmem::find_iter(text.as_bytes(), "://") {
        if at < done {
            continue;
        }
        let start = at + "://".len();
        let rest = &text[start..];
        let length = rest.find(|letter: char| letter.is_whitespace() || QUOTES.contains(&letter));

        // One value may list several addresses.
        let mut address = &rest[..length.unwrap_or(rest.len())];
        if let Some(next) = address
            .find("://")
            .filter(|&next| !address[..next].contains('?'))
        {
            address = &address[..next];
        }
        done = start + address.len();

        let is_ssh = text[..at].ends_with("ssh");
        let host = match user_information(address) {
            Some(user) if is_ssh && !user.contains(':') => user.len(),
            Some(user) => {
                add_user(user, start, parts);
                user.len()
            }
            None => 0,
        };
        if let Some(mark) = address[host..].find('?') {
            let query = host + mark + 1;
            add_query(&address[query..], start + query, parts);
        }
    }

    // An image's address has no scheme, and nor has one for Go's MySQL driver.
    for at in memchr::memchr_iter(b'@', text.as_bytes()) {
        let rest = &text[at + 1..];
        let (host, after_host) = rest.split_at(name_length(rest));
        let is_host = (host == "tcp" && after_host.starts_with('('))
            || (host.contains('.') && after_host.starts_with(['/', ':']));
        if !is_host {
            continue;
        }

        let starts_word = |letter: char| letter.is_whitespace() || "@=(\"'`".contains(letter);
        let user = text[..at].rsplit(starts_word).next().unwrap_or_default();
        if user.contains(':') && !user.contains("://") && !user.contains("::") {
            add_user(user, at - user.len(), parts);
        }
    }
}

/// What stands before the `@` of an address. People leave `/` and `@` in passwords unescaped.
fn user_information(address: &str) -> Option<&str> {
    let authority = address.split(['/', '?']).next()?;
    if let Some(at) = authority.rfind('@') {
        return Some(&address[..at]);
    }

    let (_, after_colon) = authority.rsplit_once(':')?;
    let is_port = after_colon.bytes().all(|byte| byte.is_ascii_digit());
    if is_port || is_no_value(after_colon) {
        return None;
    }
    Some(&address[..address.find('@')?])
}

/// A user with no password is a token.
fn add_user(user: &str, start: usize, parts: &mut Vec<Part>) {
    let mut password = 0;

    if let Some(colon) = user.find(':') {
        if is_no_value(&user[colon + 1..]) && colon + 1 < user.len() {
            return;
        }
        password = colon + 1;
        parts.push(Part {
            bytes: start..start + colon,
            is_credential: false,
        });
    }
    parts.push(Part {
        bytes: start + password..start + user.len(),
        is_credential: true,
    });
}

fn add_query(query: &str, mut start: usize, parts: &mut Vec<Part>) {
    // The sentence around an address is no part of it.
    let query = query.trim_end_matches([',', '.', ':', ';', ')', ']']);

    for parameter in query.split('&') {
        let (name, value) = parameter.split_once('=').unwrap_or(("", parameter));
        let end = start + parameter.len();

        if !PUBLIC_PARAMETERS.contains(&name) {
            parts.push(Part {
                bytes: end - value.len()..end,
                is_credential: guesses::names_a_signature(name),
            });
        }
        start = end + 1;
    }
}

fn add_assignments(text: &str, notation: Notation, parts: &mut Vec<Part>) {
    let mut done = 0;

    for at in memchr::memchr2_iter(b'=', b':', text.as_bytes()) {
        if at < done {
            continue;
        }
        if let Some(bytes) = assigned_at(text, at, notation) {
            done = bytes.end;
            parts.push(Part {
                bytes,
                is_credential: true,
            });
        }
    }
}

/// The secret that is assigned by the `=` or `:` at some byte.
fn assigned_at(text: &str, at: usize, notation: Notation) -> Option<Range<usize>> {
    let (before, rest) = text.split_at(at);
    let spaced = before.trim_end_matches(' ');
    let unquoted = spaced.strip_suffix(QUOTES).unwrap_or(spaced);
    let name = last_name(unquoted);
    if !names_a_credential(name) {
        return None;
    }

    let after_sign = rest.strip_prefix(":=").unwrap_or(&rest[1..]);
    let after_sign = after_sign.strip_prefix('=').unwrap_or(after_sign);
    let value = after_sign.trim_start_matches(' ');
    let start = text.len() - value.len();
    let opening = unquoted[..unquoted.len() - name.len()].chars().next_back();
    let enclosing = opening.filter(|letter| QUOTES.contains(letter) && unquoted == spaced);

    if rest.starts_with('=') && unquoted == before && start == at + 1 {
        return Some(value_from(text, start, enclosing, word_length));
    }

    let is_settled = match notation {
        Notation::Prose => false,
        Notation::Code => value.starts_with(QUOTES) || starts_with_scheme(value),
        // `arn:aws:secret:name` assigns nothing, and `token: |` has its value below.
        Notation::Settings => {
            (start > at + 1 || value.starts_with(QUOTES))
                && !value.starts_with(['{', '[', '|', '>', '#'])
        }
    };
    if is_settled {
        Some(value_from(text, start, enclosing, line_length))
    } else {
        None
    }
}

fn add_flags(text: &str, parts: &mut Vec<Part>) {
    let mut done = 0;

    for at in memmem::find_iter(text.as_bytes(), " -")
        .map(|at| at + 1)
        .chain(Some(0))
    {
        if at < done && at > 0 {
            continue;
        }
        let (flag, rest) = text[at..].split_at(name_length(&text[at..]));
        let value = rest.trim_start_matches(' ');
        let is_login = matches!(flag, "-u" | "--user");
        if !rest.starts_with(' ')
            || value.starts_with('-')
            || !(is_login || is_credential_flag(flag))
        {
            continue;
        }

        let bytes = value_from(text, text.len() - value.len(), None, word_length);
        done = bytes.end;
        if !is_login {
            parts.push(Part {
                bytes,
                is_credential: true,
            });
        } else if is_user_and_password(&text[bytes.clone()]) {
            add_user(&text[bytes.clone()], bytes.start, parts);
        }
    }
}

/// curl's `--user` takes these, and docker's a user and a group by number.
fn is_user_and_password(word: &str) -> bool {
    word.contains(':') && word.contains(char::is_alphabetic) && !word.contains("://")
}

fn starts_with_scheme(value: &str) -> bool {
    SCHEMES.iter().any(|scheme| value.starts_with(scheme))
}

/// `enclosing` is a quote that opened before the value's name. With no quote at all, `bare_length`
/// says where the value ends.
fn value_from(
    text: &str,
    mut start: usize,
    enclosing: Option<char>,
    bare_length: fn(&str) -> usize,
) -> Range<usize> {
    let mut quote = enclosing;
    if let Some(own) = text[start..].chars().next()
        && QUOTES.contains(&own)
        && Some(own) != enclosing
    {
        quote = Some(own);
        start += 1;
    }
    if let Some(scheme) = SCHEMES
        .iter()
        .find(|scheme| text[start..].starts_with(**scheme))
    {
        start += scheme.len();
    }

    let rest = &text[start..];
    let length = match quote {
        Some(quote) => quoted_length(rest, quote),
        None => placeholder_length(rest).unwrap_or(0).max(bare_length(rest)),
    };
    start..start + length
}

fn quoted_length(text: &str, quote: char) -> usize {
    let mut is_escaped = false;

    for (at, letter) in text.char_indices() {
        if letter == '\n' || (letter == quote && !is_escaped) {
            return at;
        }
        is_escaped = letter == '\\' && !is_escaped;
    }
    text.len()
}

fn line_length(text: &str) -> usize {
    let end = text.find('\n').unwrap_or(text.len());
    text[..end].trim_end().len()
}

/// A word also ends where a further assignment starts, as in helm's `a=1,b=2`.
fn word_length(text: &str) -> usize {
    for (at, letter) in text.char_indices() {
        let rest = &text[at + letter.len_utf8()..];
        let is_end = match letter {
            ',' | ';' | '&' => {
                let length = name_length(rest);
                length > 0 && rest[length..].starts_with('=')
            }
            '"' | '\'' | '`' => !rest.starts_with(char::is_alphanumeric),
            _ => letter.is_whitespace(),
        };
        if is_end {
            return at;
        }
    }
    text.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hidden(text: &str, notation: Notation) -> String {
        without_secrets(text, notation, "*").into_owned()
    }

    #[test]
    fn an_address_loses_its_credentials_and_its_query() {
        for (text, expected) in [
            ("postgres://app:p@ss@db/app", "postgres://*:*@db/app"),
            ("redis://:a/b@cache:6379", "redis://:*@cache:6379"),
            (
                "https://abc@git.example/a.git",
                "https://*@git.example/a.git",
            ),
            (
                "at https://a.example/?sig=x&y=1.",
                "at https://a.example/?sig=*&y=*.",
            ),
            (
                "amqp://a:b@one,amqp://c:d@two",
                "amqp://*:*@one,amqp://*:*@two",
            ),
            (
                "`me:abc@registry.example/a:1`",
                "`*:*@registry.example/a:1`",
            ),
            ("root:abc@tcp(db:3306)/app", "*:*@tcp(db:3306)/app"),
        ] {
            assert_eq!(hidden(text, Notation::Prose), expected);
        }
    }

    #[test]
    fn a_command_loses_its_credentials() {
        for (text, expected) in [
            ("kubectl --token=abc apply", "kubectl --token=* apply"),
            ("kubectl --token abc apply", "kubectl --token * apply"),
            ("--password 'a b' -n x", "--password '*' -n x"),
            (
                "--set a=1,db.password=x,y,b=2",
                "--set a=1,db.password=*,b=2",
            ),
            ("--set \"db.password=a b\" c", "--set \"db.password=*\" c"),
            ("PGPASSWORD=é psql", "PGPASSWORD=* psql"),
            ("Server=db;Pwd=abc;Port=1", "Server=db;Pwd=*;Port=1"),
            ("curl -u me:abc host", "curl -u *:* host"),
        ] {
            assert_eq!(hidden(text, Notation::Prose), expected);
        }
    }

    #[test]
    fn each_notation_has_its_own_assignments() {
        let text = "token := \"a\"\nsecret = input.b\n-H 'Authorization: Bearer c' d";

        assert_eq!(hidden(text, Notation::Prose), text);
        assert_eq!(
            hidden(text, Notation::Code),
            "token := \"*\"\nsecret = input.b\n-H 'Authorization: Bearer *' d"
        );
        assert_eq!(
            hidden(text, Notation::Settings),
            "token := \"*\"\nsecret = *\n-H 'Authorization: Bearer *' d"
        );
    }

    #[test]
    fn what_only_refers_to_a_secret_stays() {
        for text in [
            "kubectl --token=$TOKEN --password ${{ secrets.A }} --api-key=\"${KEY}\"",
            "--password-file /run/a --secret-name=db --token-auth=true",
            "ssh://git@git.example/a.git?ref=v1",
            "oci://registry.example:5000/web@sha256:abc",
            "postgres://app:$(PASSWORD)@db/app",
            "requested: secrets=1, limited: count/secrets=10",
            "arn:aws:secretsmanager:eu:1:secret:db",
            "git@git.example:a/b.git git::git@git.example/a web:1@sha256:abc",
            "docker run -u 1000:1000 a",
        ] {
            assert_eq!(hidden(text, Notation::Settings), text);
        }
    }
}
