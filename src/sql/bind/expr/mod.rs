//! Expressions. The machine's typed constructors make every implicit conversion; this resolves the
//! names, and lowers the syntax that has no node of its own.

mod aggregate;
mod cast;
mod choice;
mod function;
mod json;
mod literal;
mod name;
mod operand;
mod parameter;
mod partition;
mod period;
mod predicate;
mod query_band;
mod sql_function;
mod subquery;
mod title;
mod types;
mod window;

use std::sync::Arc;

use amp::{ArithmeticOp, CompareOp, DataType};
use parser::ast;

pub(super) use operand::{Operand, row_of};
use operand::{Operands, negated_if};
use parameter::as_quantity;
pub(super) use partition::extra_partitions;
pub(super) use period::bounds;
pub use sql_function::check_function;
pub(super) use title::default_title;
pub use types::data_type;

use super::binder::Binder;
use super::block::{Block, Work};
use super::scope::Column;
use crate::error::{Error, Result};
use crate::sql::plan::Scalar;

impl Binder<'_> {
    pub(super) fn operand(&mut self, expr: &ast::Expr, block: &Block) -> Result<Operand> {
        self.nested_expression(|binder| match &expr.kind {
            ast::ExprKind::Column(name) => binder.column(name, block),
            ast::ExprKind::Cast(cast) => binder.cast(cast, block),
            ast::ExprKind::Call(call) => binder.call(call, expr, block),
            ast::ExprKind::Parameter(name) => binder.named_parameter(name),
            _ => binder.plain_value(expr, block).map(Operand::of),
        })
        .map(|mut operand| {
            self.note_places_within(expr, operand.scalar.ty);
            if operand.scalar.ty == DataType::Date && operand.format.is_none() {
                operand.format = self.session_date_format();
            }
            operand
        })
        .map_err(|error| error.at(expr.span))
    }

    /// The FORMAT of the session's dates, unless it is the type's default.
    fn session_date_format(&self) -> Option<Arc<str>> {
        self.context.settings.dateform.format().filter(|_| !self.in_definition)
    }

    pub(super) fn scalar(&mut self, expr: &ast::Expr, block: &Block) -> Result<Scalar> {
        Ok(self.operand(expr, block)?.scalar)
    }

    pub(super) fn condition(&mut self, expr: &ast::Expr, block: &Block) -> Result<Scalar> {
        self.scalar(expr, block)?.into_condition().map_err(|error| Error::from(error).at(expr.span))
    }

    fn scalars(&mut self, exprs: &[ast::Expr], block: &Block) -> Result<Vec<Scalar>> {
        exprs.iter().map(|expr| self.scalar(expr, block)).collect()
    }

    fn conditions(&mut self, exprs: &[ast::Expr], block: &Block) -> Result<Vec<Scalar>> {
        exprs.iter().map(|expr| self.condition(expr, block)).collect()
    }

    /// A value that its parent reads more than once.
    fn shared(
        &mut self,
        expr: &ast::Expr,
        operands: &mut Operands,
        block: &Block,
    ) -> Result<Scalar> {
        Ok(operands.share(self.scalar(expr, block)?))
    }

    /// A value that is read beyond one expression: against each row of a subquery, or as a window's
    /// key. A volatile one becomes a column beforehand.
    fn computed_once(&mut self, expr: &ast::Expr, block: &Block) -> Result<Scalar> {
        let scalar = self.scalar(expr, block)?;
        if !scalar.is_volatile() {
            return Ok(scalar);
        }
        if let Some(id) = block.pending_for(expr) {
            return Ok(self.read(id));
        }
        self.count_operator()?;
        let id = self.computed(default_title(expr), scalar.ty);
        block.defer(Some(expr), id, Work::Value(scalar));
        Ok(self.read(id))
    }

    pub(super) fn column_operand(&self, column: &Column) -> Operand {
        let scalar = self.read(column.id);
        // A column with no FORMAT was made under ANSIDATE, and keeps that form in any session.
        let keeps_ansi_form = scalar.ty == DataType::Date && self.session_date_format().is_some();
        let ansi_form = || keeps_ansi_form.then(|| DataType::Date.default_format().into());
        Operand {
            scalar,
            name: Some(column.name.clone()),
            title: column.title.clone(),
            format: column.format.clone().or_else(ansi_form),
            nullable: column.nullable,
        }
    }

    fn plain_value(&mut self, expr: &ast::Expr, block: &Block) -> Result<Scalar> {
        use ast::ExprKind::*;
        Ok(match &expr.kind {
            Column(_) | Cast(_) | Call(_) | Parameter(_) => self.scalar(expr, block)?,
            Literal(literal) => self.strict_literal(literal, self.literal(literal)?, expr.span)?,
            Marker(position) => self.marker(*position)?,
            Default => {
                return Err(Error::syntax("DEFAULT can only stand as a value to insert or assign"));
            }
            Row(_) => {
                return Err(Error::syntax("a list of values can only be compared with another"));
            }
            Unary { op: ast::UnaryOp::Minus, operand } => self.quantity(operand, block)?.minus()?,
            Unary { op: ast::UnaryOp::Plus, operand } => match self.quantity(operand, block)? {
                text if text.ty.is_text() => text.into_number()?,
                other => other,
            },
            Binary { op, left, right } => self.binary(*op, left, right, block)?,
            Compare { op, left, right } => {
                self.comparison(predicate::compare_op(*op), left, right, block)?
            }
            And(terms) => Scalar::and(self.conditions(terms, block)?),
            Or(terms) => Scalar::or(self.conditions(terms, block)?),
            Not(term) => self.condition(term, block)?.negated(),
            IsNull { operand, negated } => {
                let test = |value: Scalar| negated_if(*negated, value.null_test());
                Scalar::and(self.scalars(row_of(operand), block)?.into_iter().map(test))
            }
            IsTruth { operand, value, negated } => {
                let op =
                    if *negated { CompareOp::IsDistinctFrom } else { CompareOp::IsNotDistinctFrom };
                Scalar::compare(op, self.condition(operand, block)?, Scalar::boolean(*value))?
            }
            IsDistinct { left, right, negated } => {
                let op =
                    if *negated { CompareOp::IsNotDistinctFrom } else { CompareOp::IsDistinctFrom };
                self.comparison(op, left, right, block)?
            }
            Between { operand, low, high, negated } => {
                self.between(operand, [low, high], *negated, block)?
            }
            InList { operand, list, negated } => {
                negated_if(*negated, self.in_list(operand, list, block)?)
            }
            Quantified { operand, op, quantifier, set } => {
                self.quantified(operand, predicate::compare_op(*op), *quantifier, set, expr, block)?
            }
            Like(like) => self.like(like, expr, block)?,
            Overlaps { left, right } => self.overlaps(left, right, block)?,
            Exists(query) => self.exists(query, expr, block)?,
            Subquery(query) => self.scalar_subquery(query, expr, block)?,
            Case { operand, branches, otherwise } => {
                self.case(operand.as_deref(), branches, otherwise.as_deref(), block)?
            }
            Extract { field, operand } => {
                Scalar::extract(field.as_str(), self.quantity(operand, block)?)?
            }
            Translate(translate) => {
                let ast::Translate { operand, translation, with_error, check_only } = &**translate;
                Scalar::translate(
                    self.scalar(operand, block)?,
                    translation.as_str(),
                    *with_error,
                    *check_only,
                )?
            }
            AtTimeZone { operand, zone } => {
                let operand = self.quantity(operand, block)?;
                let zone = zone.as_ref().map(|zone| self.scalar(zone, block)).transpose()?;
                if operand == Scalar::call("CURRENT_DATE", Vec::new())? {
                    let now = Scalar::call("CURRENT_TIMESTAMP", Vec::new())?;
                    Scalar::call("SOURCE_DATE", vec![Scalar::at_time_zone(now, zone)?])?
                } else {
                    Scalar::at_time_zone(operand, zone)?
                }
            }
            Difference { left, right, qualifier } => {
                let (later, earlier) = (self.quantity(left, block)?, self.quantity(right, block)?);
                Scalar::interval_between(later, earlier, types::interval_type(*qualifier)?)?
            }
            Duration { operand, qualifier } => {
                let period = self.scalar(operand, block)?;
                self.count_nodes(period.nodes().count())?;
                period::duration(period, types::interval_type(*qualifier)?)?
            }
            JsonEntity { operand, path } => self.json_entity(operand, path, block)?,
            CaseN(case) => self.case_n(case, block)?,
            RangeN(range) => self.range_n(range, block)?,
        })
    }

    fn binary(
        &mut self,
        op: ast::BinaryOp,
        left: &ast::Expr,
        right: &ast::Expr,
        block: &Block,
    ) -> Result<Scalar> {
        let written = [left, right];
        let (left, right) = (self.operand(left, block)?, self.operand(right, block)?);
        let op = match op {
            ast::BinaryOp::Concat => {
                return Ok(Scalar::concat(left.formatted()?, right.formatted()?)?);
            }
            ast::BinaryOp::Add => ArithmeticOp::Add,
            ast::BinaryOp::Subtract => ArithmeticOp::Subtract,
            ast::BinaryOp::Multiply => ArithmeticOp::Multiply,
            ast::BinaryOp::Divide => ArithmeticOp::Divide,
            ast::BinaryOp::Modulo => ArithmeticOp::Modulo,
            ast::BinaryOp::Power => ArithmeticOp::Power,
        };
        let values = [as_quantity(written[0], left.scalar), as_quantity(written[1], right.scalar)];
        if values.iter().any(|value| value.ty.period().is_some()) {
            // Each operand is read several times.
            self.count_nodes(4 * values.iter().flat_map(Scalar::nodes).count())?;
            return period::shifted(op, values);
        }
        self.strict_arithmetic(op, written, values)
    }
}
