//! The syntax of JSON: its constructor, methods, dot notation and composing functions.

use super::Parser;
use super::call::plain_call;
use crate::ast::{Attributes, CastStyle, CharacterSet, DataType, Expr, ExprKind, Ident, Literal};
use crate::error::Parsed;
use crate::{Feature, Span, SyntaxError};

pub(super) fn is_method(name: &str) -> bool {
    ["JSONEXTRACT", "JSONEXTRACTVALUE", "JSONEXTRACTLARGEVALUE", "EXISTVALUE", "KEYCOUNT"]
        .iter()
        .any(|method| method.eq_ignore_ascii_case(name))
}

fn string(text: &str, span: Span) -> Expr {
    Expr { kind: ExprKind::Literal(Literal::String(text.to_owned())), span }
}

impl Parser<'_> {
    /// `NEW JSON([text [, character set]])`, which is a cast.
    pub fn new_json(&mut self) -> Parsed<ExprKind> {
        self.expect("NEW JSON (")?;
        let text = if self.at(")") { string("{}", self.span()) } else { self.expr()? };
        self.refuse(&[(", BSON", Feature::Json), (", UBJSON", Feature::Json)])?;
        let character_set = self.after(",", Self::character_set)?.or(Some(CharacterSet::Unicode));
        self.expect(")")?;
        let attributes = Attributes { character_set, ..Attributes::default() };
        self.cast_of(text, Some(DataType::Json(None)), attributes, CastStyle::Ansi)
    }

    /// `NEW VARIANT_TYPE(a [AS name], ...)`, the columns by which a table function groups.
    pub fn variant_type(&mut self) -> Parsed<ExprKind> {
        self.expect("NEW")?;
        let name = self.word()?;
        let member = |parser: &mut Self| {
            let value = parser.expr()?;
            parser.after("AS", Self::name).map(|_| value)
        };
        Ok(plain_call(name, self.parenthesised_list(member)?))
    }

    pub fn method(&mut self, document: Expr, name: Ident) -> Parsed<ExprKind> {
        let mut args = self.parenthesised_list(Self::expr)?;
        args.insert(0, document);
        Ok(plain_call(name, args))
    }

    /// `.key`, `..key`, `.*`, `[selector]` or `.method(...)` after a value.
    pub fn json_step(&mut self, operand: Expr) -> Parsed<ExprKind> {
        let step = if self.at("[") {
            self.selector()?
        } else {
            self.expect(".")?;
            let descent = if self.eat(".") { ".." } else { "" };
            if self.eat("*") {
                format!("{descent}[*]")
            } else {
                let key = self.word()?;
                if self.at("(") && is_method(key.as_str()) {
                    return self.method(operand, key);
                }
                if self.at("(") && !self.at_conversion() {
                    return Err(SyntaxError::unsupported(key.span, Feature::UserType));
                }
                format!("{descent}{}", key.json_step())
            }
        };
        Ok(match operand.kind {
            ExprKind::JsonEntity { operand, path } => {
                ExprKind::JsonEntity { operand, path: path + &step }
            }
            _ => ExprKind::JsonEntity { operand: Box::new(operand), path: step },
        })
    }

    /// The text from a `[` to its `]`.
    fn selector(&mut self) -> Parsed<String> {
        let (start, mut depth) = (self.span(), 0);
        loop {
            match self.peek() {
                "" | ";" => return Err(self.expected("']'")),
                "[" => depth += 1,
                "]" => depth -= 1,
                _ => {}
            }
            self.advance();
            if depth == 0 {
                return Ok(self.since(start).text(self.source).to_owned());
            }
        }
    }

    /// What is inside the parentheses of JSON_COMPOSE or JSON_AGG.
    pub fn json_members(&mut self, name: Ident) -> Parsed<ExprKind> {
        let members = self.list(|parser| {
            let value = parser.expr()?;
            let key = match (parser.alias()?, &value.kind) {
                (Some(alias), _) => alias.text,
                (None, ExprKind::Column(column)) => column.name.text.clone(),
                (None, _) => value.span.text(parser.source).to_owned(),
            };
            Ok([string(&key, value.span), value])
        })?;
        let span = name.span;
        let args = members.into_iter().flatten().collect();
        let object = plain_call(Ident::new("JSON_COMPOSE", span), args);
        if name.is("JSON_COMPOSE") {
            return Ok(object);
        }
        self.deepen()?;
        Ok(plain_call(name, vec![self.finish(span, object), string(",", span)]))
    }
}
