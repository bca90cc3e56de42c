//! Cuts a script into chains of commands.

use std::mem;

pub(super) enum Statement {
    Chain(Chain),
    Function(Function),
}

#[derive(Clone)]
pub(super) struct Function {
    pub name: String,
    pub body: String,
    /// How many lines of the script come before the body.
    pub lines_before: usize,
}

/// Commands that are joined by `|`.
pub(super) struct Chain {
    /// The text of each command.
    pub commands: Vec<String>,
    pub ending: Ending,
    /// The body of its here-document.
    pub input: String,
    /// Whether its line succeeds even if it fails.
    pub is_forgiven: bool,
    /// How many lines of the script come before it.
    pub lines_before: usize,
}

/// What comes after a chain.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Ending {
    And,
    Or,
    OpeningBracket,
    /// It ends a subshell, or the patterns of a branch of a `case`.
    ClosingBracket,
    Other,
}

pub(super) fn statements(script: &str) -> Vec<Statement> {
    let mut statements = Vec::new();
    let mut lines = script.lines().enumerate();

    while let Some((lines_before, first)) = lines.next() {
        let mut rest = lines.by_ref().map(|(_, line)| line);
        if first.trim_start().starts_with('#') {
            continue;
        }
        if let Some(name) = function_name(first) {
            statements.push(Statement::Function(Function {
                name: name.into(),
                body: function_body(first, &mut rest),
                lines_before: lines_before + 1,
            }));
            continue;
        }

        let line = join_continued(&join_printed_text(first.trim(), &mut rest), &mut rest);
        let input = here_document(&line, &mut rest);
        let is_forgiven = ends_forgiven(&line);
        for (commands, ending) in split(&line) {
            statements.push(Statement::Chain(Chain {
                commands,
                ending,
                input: input.clone(),
                is_forgiven,
                lines_before,
            }));
        }
    }

    statements
}

/// Reads `deploy() {` or `function deploy {`.
fn function_name(line: &str) -> Option<&str> {
    let head = line.trim().strip_suffix('{')?.trim_end();
    let name = match head.strip_prefix("function ") {
        Some(rest) => rest.trim_end_matches("()"),
        None => head.strip_suffix("()")?,
    };
    Some(name.trim()).filter(|name| !name.contains([' ', '=', '$']))
}

/// A function is taken to end at the first brace that is indented as its head is.
fn function_body<'s>(head: &str, lines: &mut impl Iterator<Item = &'s str>) -> String {
    let indentation = &head[..head.len() - head.trim_start().len()];
    let body = lines.take_while(|line| line.trim_end().strip_prefix(indentation) != Some("}"));
    Vec::from_iter(body).join("\n")
}

/// Whether a line is one chain of `&&` that ends in `|| true` or the like.
fn ends_forgiven(line: &str) -> bool {
    let Some((commands, fallback)) = line.split_once("||") else {
        return false;
    };
    matches!(
        fallback.split_whitespace().next(),
        Some("true" | ":" | "echo")
    ) && !fallback.contains([';', '&', '|', '>'])
        && !commands.contains(';')
}

/// What `echo` prints may run over several lines, which are no commands. Other quoted lines are left
/// to be read as commands, since `ssh` and `bash -c` run them.
fn join_printed_text<'s>(first: &str, lines: &mut impl Iterator<Item = &'s str>) -> String {
    let mut line = first.to_owned();
    let prints = first.starts_with("echo ") || first.starts_with("printf ");

    // Quotes nest inside a substitution, which is not followed here.
    let mut open_quote = None;
    if prints && !first.contains("$(") {
        open_quote = quote_left_open(first, None);
    }
    while open_quote.is_some()
        && let Some(next) = lines.next()
    {
        open_quote = quote_left_open(next, open_quote);
        line.extend([" ", next.trim()]);
    }
    line
}

fn quote_left_open(line: &str, mut open_quote: Option<char>) -> Option<char> {
    let mut letters = line.chars();
    while let Some(letter) = letters.next() {
        match (letter, open_quote) {
            ('\\', None | Some('"')) => _ = letters.next(),
            ('#', None) => break,
            ('"' | '\'', None) => open_quote = Some(letter),
            _ if open_quote == Some(letter) => open_quote = None,
            _ => {}
        }
    }
    open_quote
}

fn join_continued<'s>(first: &str, lines: &mut impl Iterator<Item = &'s str>) -> String {
    let mut line = first.to_owned();

    while (line.ends_with(['\\', '|']) || line.ends_with("&&"))
        && let Some(next) = lines.next()
    {
        line.truncate(line.trim_end_matches('\\').len());
        line.extend([" ", next.trim()]);
    }

    line
}

/// Takes the lines of the here-document that a line opens, if it opens one.
fn here_document<'s>(line: &str, lines: &mut impl Iterator<Item = &'s str>) -> String {
    let is_code = |before: &str| {
        !before.contains(" #")
            && ['"', '\'']
                .iter()
                .all(|&quote| before.matches(quote).count().is_multiple_of(2))
    };
    let Some((_, rest)) = line.split_once("<<").filter(|(before, _)| is_code(before)) else {
        return String::new();
    };

    let word = rest
        .trim_start_matches(['-', ' '])
        .split_whitespace()
        .next()
        .unwrap_or_default();
    let terminator = word.trim_matches(['\'', '"']);
    if !terminator.starts_with(char::is_alphabetic) {
        return String::new();
    }

    lines
        .take_while(|line| line.trim() != terminator)
        .collect::<Vec<_>>()
        .join("\n")
}

/// Cuts a line at `;`, `&&`, `||`, `&` and brackets, and each of those parts at `|`. Quotes and
/// `$(...)` protect what is in them, and so does the list in `NAME=(...)`.
fn split(line: &str) -> Vec<(Vec<String>, Ending)> {
    let mut chains = Vec::new();
    let mut chain = Vec::new();
    let mut command = String::new();

    let mut open_quote = None;
    let mut open_substitutions = 0_usize;
    let mut letters = line.chars().peekable();
    while let Some(letter) = letters.next() {
        match letter {
            '\\' => {
                command.push(letter);
                command.extend(letters.next());
                continue;
            }
            _ if open_quote.is_some() => _ = open_quote.take_if(|quote| *quote == letter),
            '\'' | '"' => open_quote = Some(letter),
            '(' if open_substitutions > 0 || command.ends_with(['$', '<', '=']) => {
                open_substitutions += 1
            }
            ')' if open_substitutions > 0 => open_substitutions -= 1,
            _ if open_substitutions > 0 => {}
            '#' if command.is_empty() || command.ends_with(' ') => break,
            '|' if letters.peek() != Some(&'|') => {
                chain.push(mem::take(&mut command));
                continue;
            }
            // After `>` these belong to a redirection, such as `2>&1`.
            '|' | ';' | '&' | '(' | ')' if !command.ends_with('>') => {
                let is_doubled =
                    !matches!(letter, '(' | ')') && letters.next_if_eq(&letter).is_some();
                let ending = match letter {
                    '&' if is_doubled => Ending::And,
                    '|' => Ending::Or,
                    '(' => Ending::OpeningBracket,
                    ')' => Ending::ClosingBracket,
                    _ => Ending::Other,
                };
                chain.push(mem::take(&mut command));
                chains.push((mem::take(&mut chain), ending));
                continue;
            }
            _ => {}
        }
        command.push(letter);
    }

    chain.push(command);
    chains.push((chain, Ending::Other));
    chains
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Writes the commands of a chain with ` | ` between them, and the statements with ` ; `.
    fn outline(script: &str) -> String {
        let outline_one = |statement: &Statement| match statement {
            Statement::Chain(chain) => {
                Vec::from_iter(chain.commands.iter().map(|text| text.trim())).join(" | ")
            }
            Statement::Function(function) => format!("{}: {}", function.name, function.body),
        };
        Vec::from_iter(statements(script).iter().map(outline_one)).join(" ; ")
    }

    #[test]
    fn a_script_is_cut_where_a_shell_cuts_it() {
        for (script, expected) in [
            ("a 1 && b | c; d", "a 1 ; b | c ; d"),
            ("a 'x; y' \"|\" # b; c", "a 'x; y' \"|\""),
            ("a\\\n  --flag |\n  b", "a --flag | b"),
            ("a $(b; (c)) d 2>&1", "a $(b; (c)) d 2>&1"),
            ("a <<'EOF'\nb; c\nEOF\nd", "a <<'EOF' ; d"),
            ("f() {\n  a\n}\nf", "f:   a ; f"),
        ] {
            assert_eq!(outline(script), expected, "{script}");
        }
    }
}
