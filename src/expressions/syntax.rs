//! Turns an expression's text into its tree.

use cel::common::ast::IdedExpr;
use cel::parser::Parser;

pub struct CelSyntaxError {
    /// It is counted from 1, within the expression.
    pub line: usize,
    pub message: String,
}

pub fn parse(text: &str, most_bytes: usize) -> Result<IdedExpr, CelSyntaxError> {
    if text.len() > most_bytes {
        return Err(CelSyntaxError {
            line: 1,
            message: format!("it is longer than {most_bytes} bytes, which is rolllint's limit"),
        });
    }

    let parser = Parser::new().enable_optional_syntax(true);
    parser
        .parse(text)
        .map_err(|errors| match errors.errors.first() {
            Some(error) => CelSyntaxError {
                line: error.pos.0.max(1) as usize,
                message: error.msg.clone(),
            },
            None => CelSyntaxError {
                line: 1,
                message: "it does not parse".into(),
            },
        })
}
