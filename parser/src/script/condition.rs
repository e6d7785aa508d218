//! The condition of `.IF` and `.ELSEIF`.

use super::arguments::Arguments;
use super::{Condition, Operand};
use crate::ast::CompareOp;
use crate::error::Parsed;
use crate::grammar::compare_op;
use crate::lexer::lex;
use crate::{Span, SyntaxError};

const MAX_CONDITION_DEPTH: usize = 64;

pub(super) fn operand_named(word: &str) -> Option<Operand> {
    Some(match word.to_ascii_uppercase().as_str() {
        "ERRORCODE" => Operand::ErrorCode,
        "ERRORLEVEL" => Operand::ErrorLevel,
        "ACTIVITYCOUNT" => Operand::ActivityCount,
        "WARNINGCODE" => Operand::WarningCode,
        "BTEQRETURNCODE" => Operand::ReturnCode,
        "INSERTCOUNT" => Operand::InsertCount,
        "UPDATECOUNT" => Operand::UpdateCount,
        "DELETECOUNT" => Operand::DeleteCount,
        number => Operand::Number(number.parse().ok()?),
    })
}

impl Arguments<'_> {
    /// A condition and the THEN after it.
    pub fn condition(&mut self) -> Parsed<Condition> {
        let condition = self.disjunction(0)?;
        if self.eat_token("THEN") || self.rest().is_empty() {
            Ok(condition)
        } else {
            Err(self.expected("THEN"))
        }
    }

    /// Consumes the next SQL token if `read` makes something of it: `ERRORCODE<>0` needs no blanks.
    fn take_token<T>(&mut self, read: impl FnOnce(&str) -> Option<T>) -> Option<T> {
        let (_, span) = lex(self.rest()).next()?;
        let value = read(&span.text(self.rest()).to_ascii_uppercase())?;
        self.position = self.rest_span().start + span.end;
        Some(value)
    }

    fn eat_token(&mut self, text: &str) -> bool {
        self.take_token(|token| (token == text).then_some(())).is_some()
    }

    fn disjunction(&mut self, depth: usize) -> Parsed<Condition> {
        self.chain("OR", Condition::Or, |reader| {
            reader.chain("AND", Condition::And, |reader| reader.test(depth))
        })
    }

    fn chain(
        &mut self,
        word: &str,
        join: fn(Vec<Condition>) -> Condition,
        operand: impl Fn(&mut Self) -> Parsed<Condition>,
    ) -> Parsed<Condition> {
        let first = operand(self)?;
        if !self.eat_token(word) {
            return Ok(first);
        }
        let mut operands = vec![first, operand(self)?];
        while self.eat_token(word) {
            operands.push(operand(self)?);
        }
        Ok(join(operands))
    }

    fn test(&mut self, depth: usize) -> Parsed<Condition> {
        if depth > MAX_CONDITION_DEPTH {
            let message = format!(
                "the condition nests deeper than the limit of {MAX_CONDITION_DEPTH} levels"
            );
            return Err(SyntaxError::limit(Span::new(0, self.position), message));
        }
        if self.eat_token("NOT") {
            return Ok(Condition::Not(Box::new(self.test(depth + 1)?)));
        }
        if self.eat_token("(") {
            let inner = self.disjunction(depth + 1)?;
            return if self.eat_token(")") { Ok(inner) } else { Err(self.expected("')'")) };
        }
        let left = self.operand()?;
        let negated = self.eat_token("NOT");
        let op = self.take_token(compare_op).filter(|op| !negated || *op == CompareOp::Eq);
        let op = op.ok_or_else(|| self.expected("a comparison"))?;
        Ok(Condition::Compare {
            left,
            op: if negated { CompareOp::NotEq } else { op },
            right: self.operand()?,
        })
    }

    fn operand(&mut self) -> Parsed<Operand> {
        self.take_token(operand_named).ok_or_else(|| {
            self.expected("a number, or a status value such as ERRORCODE or ACTIVITYCOUNT")
        })
    }
}
