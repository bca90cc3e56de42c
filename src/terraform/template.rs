//! Fills in templates: quoted strings, heredocs and the files of `templatefile`.
//!
//! It must agree with `parseTemplateParts` and `flushHeredocTemplateParts` in
//! <https://github.com/hashicorp/hcl/blob/main/hclsyntax/parser_template.go>. Those take a heredoc or
//! a file line by line, so that a `~` never strips past the end of a line.

use std::ops::Range;
use std::sync::Arc;

use hcl_edit::expr::Expression;
use hcl_edit::template::{Directive, Element, ForTemplateExpr, Strip, Template};

use super::fault::{HclFault, HclResult};
use super::place::HclPlace;
use super::scope::Scope;
use super::value::{HclData, Making, Piece, Value};
use crate::limits;
use crate::yaml::{Origin, Source};

enum Token<'t> {
    /// Some text, with where it starts in the source.
    Literal(&'t str, usize),
    Interpolation(&'t Expression),
    /// It holds how many tokens the first branch has, and how many both have.
    If(&'t Expression, usize, usize),
    /// It holds how many tokens its body has.
    For(&'t ForTemplateExpr, usize),
    /// An `else`, an `endif` or an `endfor`.
    End,
}

#[derive(Default)]
struct Tokens<'t> {
    all: Vec<Token<'t>>,
    is_by_line: bool,
    strips_next: bool,
}

impl<'t> Tokens<'t> {
    fn add_template(&mut self, template: &'t Template, scope: &Scope) {
        for element in template {
            match element {
                Element::Literal(text) => self.add_text(text, scope.span_of(text).start),
                Element::Interpolation(one) => self.add(Token::Interpolation(&one.expr), one.strip),
                Element::Directive(directive) => self.add_directive(directive, scope),
            }
        }
    }

    fn add_directive(&mut self, directive: &'t Directive, scope: &Scope) {
        let start = self.all.len();

        match directive {
            Directive::If(choice) => {
                self.add(Token::End, choice.if_expr.strip);
                self.add_template(&choice.if_expr.template, scope);
                let first_branch = self.all.len() - start - 1;
                if let Some(other) = &choice.else_expr {
                    self.add(Token::End, other.strip);
                    self.add_template(&other.template, scope);
                }
                let both = self.all.len() - start - 1;
                self.all[start] = Token::If(&choice.if_expr.cond_expr, first_branch, both);
                self.add(Token::End, choice.endif_expr.strip);
            }
            Directive::For(each) => {
                self.add(Token::End, each.for_expr.strip);
                self.add_template(&each.for_expr.template, scope);
                self.all[start] = Token::For(&each.for_expr, self.all.len() - start - 1);
                self.add(Token::End, each.endfor_expr.strip);
            }
        }
    }

    fn add(&mut self, token: Token<'t>, strip: Strip) {
        if strip.strip_start()
            && let Some(Token::Literal(text, _)) = self.all.last_mut()
        {
            *text = text.trim_end();
        }
        self.all.push(token);
        self.strips_next = strip.strip_end();
    }

    fn add_text(&mut self, text: &'t str, mut start: usize) {
        let is_by_line = self.is_by_line;

        for line in text.split_inclusive(|letter| is_by_line && letter == '\n') {
            let is_stripped = std::mem::take(&mut self.strips_next);
            let kept = if is_stripped { line.trim_start() } else { line };
            start += line.len();
            self.all.push(Token::Literal(kept, start - kept.len()));
        }
    }

    /// Takes away the indentation that all lines of a `<<-` heredoc share.
    fn flush(&mut self) {
        let mut least = usize::MAX;
        let mut indented = Vec::new();
        let mut starts_line = true;

        for (position, token) in self.all.iter().enumerate() {
            let text = match token {
                Token::Literal(text, _) => *text,
                _ => "",
            };
            let is_blank = text.trim_start().is_empty() && text.ends_with('\n');
            if starts_line && !is_blank {
                least = least.min(text.len() - text.trim_start_matches([' ', '\t']).len());
                indented.push(position);
            }
            starts_line = text.ends_with('\n');
        }

        for position in indented {
            if let Token::Literal(text, start) = &mut self.all[position] {
                *text = &text[least..];
                *start += least;
            }
        }
    }
}

#[derive(Default)]
struct Output {
    text: String,
    pieces: Vec<Piece>,
    has_placeholders: bool,
    /// An unknown value that decides which parts are there.
    unknown: Option<Value>,
}

impl Output {
    fn add(&mut self, text: &str, place: Option<HclPlace>, is_verbatim: bool) -> HclResult<()> {
        let start = self.text.len();
        if start + text.len() > limits::TERRAFORM_VALUE_BYTES {
            return Err(HclFault::Limit("the size of one value"));
        }

        self.text += text;
        self.pieces.extend(place.map(|place| Piece {
            bytes: start..start + text.len(),
            place,
            is_verbatim,
        }));
        Ok(())
    }
}

impl Scope<'_, '_> {
    pub fn quoted_template(&self, template: &Template) -> HclResult<Value> {
        // `"${x}"` is `x`, whatever its type.
        if let (1, Some(Element::Interpolation(only))) = (template.len(), template.get(0)) {
            return self.evaluate(&only.expr);
        }

        let mut tokens = Tokens::default();
        tokens.add_template(template, self);
        self.text_of(&tokens, template)
    }

    /// The parser takes away a heredoc's indentation otherwise than Terraform does, so its lines are
    /// parsed again as they stand.
    pub fn heredoc(&self, span: Range<usize>) -> HclResult<Value> {
        let written = self.source.text.get(span.clone()).unwrap_or_default();
        let start = written.find('\n').map_or(0, |end| end + 1);
        let end = written.trim_end().rfind('\n').map_or(0, |end| end + 1);

        self.lines(
            span.start + start..span.start + end.max(start),
            written.starts_with("<<-"),
        )
    }

    /// Takes a text as a template that sees only these variables.
    pub fn fill(&self, template: &Value, variables: &Value) -> HclResult<Value> {
        if template.is_unknown() {
            return Ok(Value::derived(
                "template",
                &[template.clone(), variables.clone()],
            ));
        }
        let text = template.text()?;
        if !text.contains("${") && !text.contains("%{") {
            return Ok(template.clone());
        }

        let source = match template.making() {
            Some(Making::File(source)) => Arc::clone(source),
            _ => Source::new(&self.source.path, text.into_owned(), Origin::Rendered),
        };
        let inner = Scope {
            source: &source,
            bindings: None,
            template_variables: Some(variables),
            ..*self
        };
        inner.lines(0..source.text.len(), false)
    }

    fn lines(&self, bytes: Range<usize>, is_flush: bool) -> HclResult<Value> {
        self.evaluator.spend(bytes.len() / 8)?;
        let template = hcl_edit::parser::parse_template(&self.source.text[bytes.clone()])
            .map_err(|_| HclFault::NotOfType("a valid template"))?;

        let inner = Scope {
            offset: bytes.start,
            ..*self
        };
        let mut tokens = Tokens {
            is_by_line: true,
            ..Tokens::default()
        };
        tokens.add_template(&template, &inner);
        if is_flush {
            tokens.flush();
        }
        inner.text_of(&tokens, &template)
    }

    fn text_of(&self, tokens: &Tokens, template: &Template) -> HclResult<Value> {
        let mut output = Output::default();
        self.write(&tokens.all, &mut output)?;
        if let Some(unknown) = output.unknown {
            return Ok(self.derived_from(unknown, template));
        }

        let making = Some(Arc::new(Making::Template(output.pieces)));
        Ok(if output.has_placeholders {
            HclData::Partial(output.text.into(), making).into()
        } else {
            HclData::Text(output.text.into(), making).into()
        })
    }

    fn write(&self, mut tokens: &[Token], output: &mut Output) -> HclResult<()> {
        self.evaluator.spend(tokens.len())?;

        while let Some((token, rest)) = tokens.split_first() {
            tokens = rest;
            match *token {
                Token::Literal(text, start) => {
                    let place =
                        HclPlace::Expression(Arc::clone(self.source), start..start + text.len());
                    output.add(text, Some(place), true)?;
                }
                Token::Interpolation(expression) => {
                    let value = self.evaluate(expression)?;
                    output.has_placeholders |= value.is_unknown();
                    output.add(&value.shown()?, value.place.clone(), false)?;
                }
                Token::If(condition, first_branch, both) => {
                    match self.evaluate(condition)? {
                        condition if condition.is_unknown() => output.unknown = Some(condition),
                        condition if condition.flag()? => {
                            self.write(&rest[..first_branch], output)?
                        }
                        _ => self.write(&rest[first_branch..both], output)?,
                    }
                    tokens = &rest[both..];
                }
                Token::For(each, length) => {
                    self.write_each(each, &rest[..length], output)?;
                    tokens = &rest[length..];
                }
                Token::End => {}
            }
        }
        Ok(())
    }

    fn write_each(
        &self,
        each: &ForTemplateExpr,
        body: &[Token],
        output: &mut Output,
    ) -> HclResult<()> {
        let collection = self.evaluate(&each.collection_expr)?;
        let Some(elements) = self.elements(&collection)? else {
            output.unknown = Some(collection);
            return Ok(());
        };

        for (key, value) in elements {
            let key = self.bind(each.key_var.as_ref().map_or("", |name| name.as_str()), key);
            let with_key = self.with(&key);
            let value = with_key.bind(each.value_var.as_str(), value);
            with_key.with(&value).write(body, output)?;
        }
        Ok(())
    }
}
