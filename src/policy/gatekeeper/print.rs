//! Takes the calls of `print` out of a module, as OPA's `erasePrintCalls` does unless it is told to
//! print. regorus would write each argument out in full, with no limit on its size.

use regorus::Source;
use regorus::unstable::{Lexer, Span, Token, TokenKind};

/// Each call becomes `true`. It is `None` for text that is not Rego.
pub(super) fn erase(module: &str) -> Option<String> {
    let tokens = tokens(module)?;
    let mut erased = String::new();
    let mut copied_to = 0;

    for (index, token) in tokens.iter().enumerate() {
        let is_call = token.text() == "print"
            && tokens.get(index + 1).is_some_and(|next| next.text() == "(")
            && tokens[..index].last().is_none_or(|last| last.text() != ".");

        if is_call && token.start as usize >= copied_to {
            erased += &module[copied_to..token.start as usize];
            erased += "true";
            copied_to = end_of_brackets(&tokens[index + 1..])?;
        }
    }
    Some(erased + &module[copied_to..])
}

/// The names and the punctuation of a module.
fn tokens(module: &str) -> Option<Vec<Span>> {
    let source = Source::from_contents("module.rego".into(), module.into()).ok()?;
    let mut lexer = Lexer::new(&source);
    let mut tokens = Vec::new();

    loop {
        match lexer.next_token().ok()? {
            Token(TokenKind::Eof, _) => return Some(tokens),
            Token(TokenKind::Ident | TokenKind::Symbol, span) => tokens.push(span),
            _ => {}
        }
    }
}

/// `tokens` start with the opening bracket.
fn end_of_brackets(tokens: &[Span]) -> Option<usize> {
    let mut open = 0;

    for token in tokens {
        match token.text() {
            "(" => open += 1,
            ")" if open == 1 => return Some(token.end as usize),
            ")" => open -= 1,
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_calls_of_the_built_in_are_erased() {
        assert_eq!(
            erase(r#"a { print(")", f(print(1))); lib.print("print(2)") }"#).unwrap(),
            r#"a { true; lib.print("print(2)") }"#
        );
    }
}
