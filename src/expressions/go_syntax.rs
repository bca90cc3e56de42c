//! Writes a regular expression of Go in the syntax of the `regex` crate.
//!
//! Go's syntax is at <https://pkg.go.dev/regexp/syntax>. Its `\d`, `\s`, `\w` and `\b` are ASCII,
//! its classes have no set operations, and a `{` that starts no count is a letter.

use std::fmt::Write;

/// Go refuses a larger count.
const MOST_REPEATS: u32 = 1000;

/// Gives `None` for a pattern that Go refuses, or that may mean something else to it.
pub fn translate(pattern: &str) -> Option<String> {
    let mut translator = Translator {
        rest: pattern,
        result: String::new(),
    };

    let mut follows_a_repeat = false;
    while let Some(letter) = translator.take() {
        let is_repeat = translator.part(letter)?;
        if is_repeat && follows_a_repeat {
            return None;
        }
        follows_a_repeat = is_repeat;
    }
    Some(translator.result)
}

struct Translator<'p> {
    rest: &'p str,
    result: String,
}

/// What one letter or escape stands for.
enum Atom {
    Letter(char),
    /// It is written so that it can stand inside brackets or by itself.
    Class(String),
}

impl Translator<'_> {
    fn take(&mut self) -> Option<char> {
        let letter = self.rest.chars().next()?;
        self.rest = &self.rest[letter.len_utf8()..];
        Some(letter)
    }

    fn skip(&mut self, text: &str) -> bool {
        let is_there = self.rest.starts_with(text);
        if is_there {
            self.rest = &self.rest[text.len()..];
        }
        is_there
    }

    fn write(&mut self, atom: &Atom) {
        match atom {
            Atom::Letter(letter) => _ = write!(self.result, r"\x{{{:x}}}", u32::from(*letter)),
            Atom::Class(class) => self.result += class,
        }
    }

    /// Writes the part that starts with a letter, and says whether that is a repeat.
    fn part(&mut self, first: char) -> Option<bool> {
        match first {
            '*' | '+' | '?' => return Some(self.repeat(&first.to_string())),
            '{' if let Some(count) = self.count() => {
                let mut bounds = count.split(',').filter(|bound| !bound.is_empty());
                if !bounds.all(|bound| bound.parse().is_ok_and(|bound: u32| bound <= MOST_REPEATS))
                {
                    return None;
                }
                return Some(self.repeat(&format!("{{{count}}}")));
            }
            '[' => self.class()?,
            '(' => self.group()?,
            '\\' => self.escape()?,
            '.' | '^' | '$' | '|' | ')' => self.result.push(first),
            letter => self.write(&Atom::Letter(letter)),
        }
        Some(false)
    }

    fn repeat(&mut self, operator: &str) -> bool {
        self.result += operator;
        if self.skip("?") {
            self.result.push('?');
        }
        true
    }

    /// Takes the `2,5}` of a count, if one follows.
    fn count(&mut self) -> Option<String> {
        let end = self
            .rest
            .find(|letter: char| !letter.is_ascii_digit() && letter != ',')?;
        let (count, after) = self.rest.split_at(end);
        let (least, most) = count.split_once(',').unwrap_or((count, ""));
        let has_leading_zero = |number: &str| number.len() > 1 && number.starts_with('0');
        if least.is_empty()
            || most.contains(',')
            || has_leading_zero(least)
            || has_leading_zero(most)
        {
            return None;
        }

        self.rest = after.strip_prefix('}')?;
        Some(count.into())
    }

    fn group(&mut self) -> Option<()> {
        self.result.push('(');
        if !self.skip("?") {
            return Some(());
        }

        let is_named = self.rest.starts_with("P<") || self.rest.starts_with('<');
        let end = self
            .rest
            .find(if is_named { &['>'][..] } else { &[':', ')'] })?;
        let (head, rest) = self.rest.split_at(end + 1);
        if !is_named && !head[..end].chars().all(|flag| "imsU-".contains(flag)) {
            return None;
        }

        self.result.extend(["?", head]);
        self.rest = rest;
        Some(())
    }

    fn escape(&mut self) -> Option<()> {
        if self.skip("Q") {
            let (text, rest) = self.rest.split_once(r"\E").unwrap_or((self.rest, ""));
            self.rest = rest;
            text.chars()
                .for_each(|letter| self.write(&Atom::Letter(letter)));
            return Some(());
        }

        let anchors = [
            ("A", r"\A"),
            ("z", r"\z"),
            ("b", r"(?-u:\b)"),
            ("B", r"(?-u:\B)"),
        ];
        match anchors.into_iter().find(|(name, _)| self.skip(name)) {
            Some((_, anchor)) => self.result += anchor,
            None => {
                let atom = self.escaped_atom()?;
                self.write(&atom);
            }
        }
        Some(())
    }

    fn escaped_atom(&mut self) -> Option<Atom> {
        let class = |text: &str| Some(Atom::Class(text.into()));

        match self.take()? {
            'd' => class("[0-9]"),
            'D' => class("[^0-9]"),
            'w' => class("[0-9A-Za-z_]"),
            'W' => class("[^0-9A-Za-z_]"),
            's' => class(r"[\t\n\f\r\x20]"),
            'S' => class(r"[^\t\n\f\r\x20]"),
            sign @ ('p' | 'P') => {
                let name = self.braced_or(1)?;
                let is_known = name.chars().all(|letter| letter.is_ascii_alphabetic());
                is_known.then(|| Atom::Class(format!(r"\{sign}{{{name}}}")))
            }
            'x' => {
                char::from_u32(u32::from_str_radix(&self.braced_or(2)?, 16).ok()?).map(Atom::Letter)
            }
            'a' => Some(Atom::Letter('\x07')),
            'f' => Some(Atom::Letter('\x0c')),
            'n' => Some(Atom::Letter('\n')),
            'r' => Some(Atom::Letter('\r')),
            't' => Some(Atom::Letter('\t')),
            'v' => Some(Atom::Letter('\x0b')),
            letter if letter.is_ascii() && !letter.is_ascii_alphanumeric() => {
                Some(Atom::Letter(letter))
            }
            _ => None,
        }
    }

    /// Takes what stands in braces, or else some bytes.
    fn braced_or(&mut self, length: usize) -> Option<String> {
        let (text, rest) = match self.rest.strip_prefix('{') {
            Some(inside) => inside.split_once('}')?,
            None => self.rest.split_at_checked(length)?,
        };
        self.rest = rest;
        Some(text.into())
    }

    /// A `-` makes a range only between two letters, so `[\w-.]` has a dash and a dot.
    fn class(&mut self) -> Option<()> {
        self.result.push('[');
        if self.skip("^") {
            self.result.push('^');
        }

        let mut is_first = true;
        while is_first || !self.skip("]") {
            is_first = false;
            let atom = self.atom_in_class()?;
            self.write(&atom);

            if matches!(atom, Atom::Letter(_)) && !self.rest.starts_with("-]") && self.skip("-") {
                let last @ Atom::Letter(_) = self.atom_in_class()? else {
                    return None;
                };
                self.result.push('-');
                self.write(&last);
            }
        }

        self.result.push(']');
        Some(())
    }

    fn atom_in_class(&mut self) -> Option<Atom> {
        const NAMES: &str =
            "alnum alpha ascii blank cntrl digit graph lower print punct space upper word xdigit";

        if let Some((name, rest)) = self
            .rest
            .strip_prefix("[:")
            .and_then(|rest| rest.split_once(":]"))
        {
            self.rest = rest;
            let is_known = NAMES
                .split(' ')
                .any(|known| known == name.trim_start_matches('^'));
            return is_known.then(|| Atom::Class(format!("[:{name}:]")));
        }
        match self.take()? {
            '\\' => self.escaped_atom(),
            letter => Some(Atom::Letter(letter)),
        }
    }
}

#[cfg(test)]
mod tests {
    use regex::Regex;

    use super::*;

    #[test]
    fn a_pattern_matches_what_it_does_in_go() {
        for (pattern, matched, unmatched) in [
            (r"^[\w-.]+$", "a-b.c", "a/b"),
            (r"^\Qa.b\E$", "a.b", "axb"),
            (r"^\d$", "7", "٧"),
            (r"^[a&&b]$", "&", "c"),
            (r"^[[a]$", "[", "b"),
            (r"^a{,2}$", "a{,2}", "aa"),
            (r"^a{2}?\<$", "aa<", "aa"),
            (r"(?i)^[]a-]$", "A", "b"),
            (r"^[[:digit:]x]\b", "1 ", "1a"),
        ] {
            let regex = Regex::new(&translate(pattern).unwrap()).unwrap();

            assert!(
                regex.is_match(matched) && !regex.is_match(unmatched),
                "{pattern}"
            );
        }
    }

    #[test]
    fn what_go_refuses_is_not_translated() {
        for pattern in ["a**", "a{1001}", "(?x)a", r"\e", "[a", r"[a-\d]", "(?=a)"] {
            assert_eq!(translate(pattern), None, "{pattern}");
        }
    }
}
