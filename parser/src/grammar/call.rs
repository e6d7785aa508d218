//! Function calls, and the functions that have a syntax of their own.

use super::Parser;
use super::expr::binary;
use crate::ast::{BinaryOp, Call, Expr, ExprKind, Ident, Literal, Translate};
use crate::error::Parsed;
use crate::{Feature, Spelling, SyntaxError};

pub(super) fn new_call(name: Ident, args: Vec<Expr>) -> Box<Call> {
    let (star, distinct, ignore_nulls) = (false, false, false);
    Box::new(Call {
        database: None,
        name,
        args,
        star,
        distinct,
        ignore_nulls,
        within_group: Vec::new(),
        filter: None,
        over: None,
    })
}

pub(super) fn plain_call(name: Ident, args: Vec<Expr>) -> ExprKind {
    ExprKind::Call(new_call(name, args))
}

impl Parser<'_> {
    pub fn call(&mut self) -> Parsed<ExprKind> {
        let name = self.word()?;
        self.call_of(name)
    }

    /// The rest of a call, whose `name` was the last token.
    pub fn call_of(&mut self, name: Ident) -> Parsed<ExprKind> {
        let word = self.token_at(self.position.saturating_sub(1)).text;
        let rule: fn(&mut Self, Ident) -> Parsed<ExprKind> = match word {
            "TRIM" => Self::trim,
            "SUBSTRING" => Self::substring,
            "POSITION" => Self::position_of,
            "EXTRACT" => Self::extract,
            "TRANSLATE" | "TRANSLATE_CHK" => Self::translate,
            "MOD" => Self::modulo,
            "PERIOD" => Self::period,
            "JSON_COMPOSE" | "JSON_AGG" => Self::json_members,
            "RANK" if !self.at("( )") && self.after_parentheses(self.position) != "WITHIN" => {
                Self::old_window
            }
            "CSUM" | "MSUM" | "MAVG" | "MDIFF" | "QUANTILE" => Self::old_window,
            "MLINREG" => return Err(SyntaxError::unsupported(name.span, Feature::Mlinreg)),
            _ if word.starts_with("XML") && word != "XMLAGG" => {
                return Err(SyntaxError::unsupported(name.span, Feature::Xml));
            }
            _ if word.starts_with("JSON")
                && word != "JSON_CHECK"
                && !super::json::is_method(word) =>
            {
                return Err(SyntaxError::unsupported(name.span, Feature::Json));
            }
            _ => return self.ordinary_call(None, name),
        };
        self.parenthesised(|parser| rule(parser, name))
    }

    pub fn ordinary_call(&mut self, database: Option<Ident>, name: Ident) -> Parsed<ExprKind> {
        let mut call = new_call(name, Vec::new());
        call.database = database;
        self.expect("(")?;
        call.star = self.eat("*");
        if !call.star && !self.at(")") {
            call.distinct =
                self.eat_choice(&[("DISTINCT", true), ("UNIQUE", true), ("ALL", false)])
                    == Some(true);
            call.args = self.list(Self::argument)?;
            call.ignore_nulls = self.ignores_nulls();
            // Teradata's LAG takes the phrase after its first argument.
            call.args.extend(
                self.after(",", |parser| parser.list(Self::argument))?.into_iter().flatten(),
            );
            call.within_group = self.order_by()?;
        }
        if !self.eat(")") {
            return Err(self.expected("',' or ')'"));
        }
        let start = self.span();
        if self.eat("WITHIN GROUP") {
            if !call.within_group.is_empty() && !self.is_stored {
                return Err(SyntaxError::syntax(start, "this call already has an ORDER BY"));
            }
            call.within_group = self.parenthesised(Self::order_by)?;
        }
        if self.eat("FILTER ( WHERE") {
            call.filter = Some(self.expr()?);
            self.expect(")")?;
        }
        call.ignore_nulls |= self.ignores_nulls();
        call.over = self.after("OVER", Self::window)?.map(Box::new);
        Ok(ExprKind::Call(call))
    }

    /// A subquery that is the only argument needs no parentheses of its own.
    fn argument(&mut self) -> Parsed<Expr> {
        if !matches!(self.peek(), "SELECT" | "SEL") {
            return self.expr();
        }
        let query = self.query()?;
        Ok(Expr { span: query.span, kind: ExprKind::Subquery(Box::new(query)) })
    }

    fn ignores_nulls(&mut self) -> bool {
        self.eat_choice(&[("IGNORE NULLS", true), ("RESPECT NULLS", false)]) == Some(true)
    }

    /// `first`, and any arguments after it that commas part.
    fn arguments_from(&mut self, first: Expr) -> Parsed<Vec<Expr>> {
        let mut args = vec![first];
        while self.eat(",") {
            args.push(self.expr()?);
        }
        Ok(args)
    }

    fn trim(&mut self, name: Ident) -> Parsed<ExprKind> {
        let sides = [("BOTH", "TRIM"), ("LEADING", "LTRIM"), ("TRAILING", "RTRIM")];
        let side = if self.ahead(1).text == ")" { None } else { self.eat_choice(&sides) };
        self.eat("FROM");
        let first = self.expr()?;
        let args = match self.after("FROM", Self::expr)? {
            Some(text) => vec![text, first],
            None => {
                if self.at(",") {
                    self.note(Spelling::TrimArguments, name.span);
                }
                self.arguments_from(first)?
            }
        };
        Ok(plain_call(Ident::new(side.unwrap_or("TRIM"), name.span), args))
    }

    fn substring(&mut self, name: Ident) -> Parsed<ExprKind> {
        let text = self.expr()?;
        let mut args = self.arguments_from(text)?;
        if args.len() == 1 {
            let first_character =
                Expr { kind: ExprKind::Literal(Literal::Integer(1)), span: self.span() };
            args.push(if self.at("FOR") {
                first_character
            } else {
                self.expect("FROM").and_then(|()| self.expr())?
            });
            args.extend(self.after("FOR", Self::expr)?);
        }
        Ok(plain_call(Ident::new("SUBSTR", name.span), args))
    }

    fn position_of(&mut self, name: Ident) -> Parsed<ExprKind> {
        let sought = self.value()?;
        self.expect("IN")?;
        Ok(plain_call(name, vec![sought, self.value()?]))
    }

    fn extract(&mut self, _: Ident) -> Parsed<ExprKind> {
        let span = self.span();
        let field = if self.peek().starts_with('\'') {
            Ident::new(self.string()?, span)
        } else {
            self.word()?
        };
        self.expect("FROM")?;
        Ok(ExprKind::Extract { field, operand: Box::new(self.expr()?) })
    }

    fn translate(&mut self, name: Ident) -> Parsed<ExprKind> {
        let operand = self.expr()?;
        let Some(translation) = self.after("USING", Self::name)? else {
            return Ok(plain_call(name, self.arguments_from(operand)?));
        };
        let (with_error, check_only) = (self.eat("WITH ERROR"), name.is("TRANSLATE_CHK"));
        Ok(ExprKind::Translate(Box::new(Translate {
            operand,
            translation,
            with_error,
            check_only,
        })))
    }

    fn modulo(&mut self, _: Ident) -> Parsed<ExprKind> {
        let dividend = self.expr()?;
        self.expect(",")?;
        Ok(binary(BinaryOp::Modulo, dividend, self.expr()?))
    }
}
