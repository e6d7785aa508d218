//! Operators and their precedence, by precedence climbing.

use super::Parser;
use super::interval::worded_interval;
use crate::ast::{
    Attributes, BinaryOp, Cast, CastStyle, DataType, Expr, ExprKind, Literal, UnaryOp,
};
use crate::error::Parsed;
use crate::lexer::Lexeme;
use crate::{Feature, Spelling};

/// From the loosest to the tightest. As in Teradata, `||` is looser than `+`, and a sign is tighter
/// than `**`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Precedence {
    Lowest,
    Or,
    And,
    Predicate,
    Concat,
    Sum,
    Product,
    Power,
}

fn binary_op(text: &str) -> Option<(BinaryOp, Precedence)> {
    Some(match text {
        "||" | "!!" | "¦¦" => (BinaryOp::Concat, Precedence::Concat),
        "+" => (BinaryOp::Add, Precedence::Sum),
        "-" => (BinaryOp::Subtract, Precedence::Sum),
        "*" => (BinaryOp::Multiply, Precedence::Product),
        "/" => (BinaryOp::Divide, Precedence::Product),
        "MOD" | "%" => (BinaryOp::Modulo, Precedence::Product),
        "**" | "^" => (BinaryOp::Power, Precedence::Power),
        _ => return None,
    })
}

pub(super) fn binary(op: BinaryOp, left: Expr, right: Expr) -> ExprKind {
    ExprKind::Binary { op, left: Box::new(left), right: Box::new(right) }
}

impl Parser<'_> {
    pub fn expr(&mut self) -> Parsed<Expr> {
        self.expr_above(Precedence::Lowest)
    }

    /// An expression with no comparison or logic outside parentheses.
    pub fn value(&mut self) -> Parsed<Expr> {
        self.expr_above(Precedence::Predicate)
    }

    /// An expression whose operators all bind tighter than `floor`.
    pub fn expr_above(&mut self, floor: Precedence) -> Parsed<Expr> {
        self.nested(|parser| {
            let mut left = parser.prefixed()?;
            loop {
                let start = left.span;
                let kind = match parser.peek() {
                    "," | ")" | "" => return Ok(left),
                    // As in Teradata, it converts the whole value before it: `a + b (INTEGER)`
                    // converts the sum.
                    "(" if floor < Precedence::Concat && parser.at_conversion() => {
                        parser.deepen()?;
                        let (data_type, attributes) = parser.parenthesised(Self::conversion)?;
                        let kind =
                            parser.cast_of(left, data_type, attributes, CastStyle::Teradata)?;
                        let converted = parser.finish(start, kind);
                        left = parser.postfixed(converted)?;
                        continue;
                    }
                    "OR" if floor < Precedence::Or => {
                        ExprKind::Or(parser.chain(left, "OR", Precedence::Or)?)
                    }
                    "AND" if floor < Precedence::And => {
                        ExprKind::And(parser.chain(left, "AND", Precedence::And)?)
                    }
                    "P_INTERSECT" | "P_NORMALIZE" | "LDIFF" | "RDIFF"
                        if floor < Precedence::Concat && parser.operand_follows(1) =>
                    {
                        parser.deepen()?;
                        let name = parser.word()?;
                        super::call::plain_call(
                            name,
                            vec![left, parser.expr_above(Precedence::Concat)?],
                        )
                    }
                    text => match binary_op(text) {
                        Some((op, precedence)) if floor < precedence => {
                            parser.binary(left, op, precedence)?
                        }
                        None if floor < Precedence::Predicate && parser.at_predicate() => {
                            parser.predicate(left)?
                        }
                        _ => return Ok(left),
                    },
                };
                left = parser.finish(start, kind);
            }
        })
    }

    fn chain(&mut self, first: Expr, word: &str, precedence: Precedence) -> Parsed<Vec<Expr>> {
        self.deepen()?;
        let mut operands = Vec::with_capacity(4);
        operands.push(first);
        while self.eat(word) {
            operands.push(self.expr_above(precedence)?);
        }
        Ok(operands)
    }

    fn binary(&mut self, left: Expr, op: BinaryOp, precedence: Precedence) -> Parsed<ExprKind> {
        self.deepen()?;
        if matches!(self.peek(), "%" | "^") {
            self.note_next();
        }
        self.advance();
        if op == BinaryOp::Subtract && self.at(">") {
            return Err(self.unsupported(Feature::Json));
        }
        let right = self.expr_above(precedence)?;
        self.with_interval_qualifier(binary(op, left, right))
    }

    /// Makes a subtraction that `DAY TO SECOND` or the like follows into a difference of that type.
    pub fn with_interval_qualifier(&mut self, kind: ExprKind) -> Parsed<ExprKind> {
        Ok(match kind {
            ExprKind::Binary { op: BinaryOp::Subtract, left, right }
                if self.at_interval_field() =>
            {
                ExprKind::Difference { left, right, qualifier: self.interval_qualifier()? }
            }
            other => other,
        })
    }

    fn prefixed(&mut self) -> Parsed<Expr> {
        let start = self.span();
        let kind = match self.peek() {
            "NOT" => {
                self.advance();
                ExprKind::Not(Box::new(self.expr_above(Precedence::And)?))
            }
            sign @ ("-" | "+") if self.ahead(1).kind != Lexeme::Number => {
                let op = self.take(if sign == "-" { UnaryOp::Minus } else { UnaryOp::Plus });
                ExprKind::Unary { op, operand: Box::new(self.expr_above(Precedence::Power)?) }
            }
            _ => return self.primary().and_then(|operand| self.postfixed(operand)),
        };
        Ok(self.finish(start, kind))
    }

    fn postfixed(&mut self, mut operand: Expr) -> Parsed<Expr> {
        loop {
            let start = operand.span;
            let kind = match self.peek() {
                "::" => {
                    let operator = self.advance();
                    let type_start = self.span();
                    let written = self.data_type()?;
                    let data_type = self.since(type_start);
                    self.note(Spelling::Cast { operand: start, data_type }, operator.to(data_type));
                    self.cast_of(operand, Some(written), Attributes::default(), CastStyle::Ansi)?
                }
                // A value is at its own zone already.
                "AT" if self.eat_pattern("AT SOURCE TIME? ZONE?") => operand.kind,
                "AT" if self.at_zone() => {
                    ExprKind::AtTimeZone { operand: Box::new(operand), zone: self.zone()? }
                }
                "[" => self.json_step(operand)?,
                "." if self.is_adjacent() => self.json_step(operand)?,
                "COLLATE" => return Err(self.unsupported(Feature::Collation)),
                _ => return Ok(operand),
            };
            self.deepen()?;
            operand = self.finish(start, kind);
        }
    }

    /// A cast; but PostgreSQL's `'3 days'::INTERVAL` is a literal, since only its text tells its type.
    pub fn cast_of(
        &self,
        operand: Expr,
        data_type: Option<DataType>,
        attributes: Attributes,
        style: CastStyle,
    ) -> Parsed<ExprKind> {
        if let (Some(DataType::Interval(None)), ExprKind::Literal(Literal::String(text))) =
            (data_type, &operand.kind)
        {
            let (text, qualifier) = worded_interval(text, operand.span, self.is_stored)?;
            return Ok(ExprKind::Literal(Literal::Interval { text, qualifier }));
        }
        Ok(ExprKind::Cast(Box::new(Cast { operand, data_type, attributes, style })))
    }

    pub fn at_zone(&self) -> bool {
        let next = self.ahead(1);
        self.at("AT")
            && (matches!(next.kind, Lexeme::String | Lexeme::Number)
                || matches!(next.text, "LOCAL" | "TIME" | "SOURCE" | "INTERVAL" | "-" | "+"))
    }

    /// `AT LOCAL` or `AT [TIME ZONE] zone`.
    pub fn zone(&mut self) -> Parsed<Option<Box<Expr>>> {
        self.expect("AT")?;
        if self.eat("LOCAL") {
            return Ok(None);
        }
        self.eat("TIME ZONE");
        Ok(Some(Box::new(self.nested(Self::primary)?)))
    }
}
