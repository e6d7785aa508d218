//! CASE, COALESCE, DECODE and NVL2, which evaluate a part only for the rows that reach it.
//!
//! A subquery is joined to every row beforehand. So that it cannot fail with two rows where its
//! value is never read, it is given the conditions of its branch as a filter.

use amp::CompareOp;
use parser::ast;

use super::parameter::type_markers_alike;
use super::{Operand, Operands};
use crate::error::{Error, Result};
use crate::sql::bind::binder::Binder;
use crate::sql::bind::block::{Block, Met, Pending, Work};
use crate::sql::plan::{Plan, Scalar};

impl Binder<'_> {
    pub(super) fn case(
        &mut self,
        operand: Option<&ast::Expr>,
        branches: &[ast::CaseBranch],
        otherwise: Option<&ast::Expr>,
        block: &Block,
    ) -> Result<Scalar> {
        let written = operand;
        let mut operand = written.map(|operand| self.operand(operand, block)).transpose()?;
        // A subquery's guard can read a volatile operand only as a column.
        let deferred_at = block.found.borrow().pending.len();
        let is_deferred = operand.as_ref().is_some_and(|operand| operand.scalar.is_volatile());
        if let Some(Operand { scalar, .. }) = operand.as_mut().filter(|_| is_deferred) {
            let id = self.computed("operand", scalar.ty);
            block.defer(None, id, Work::Value(std::mem::replace(scalar, self.read(id))));
        }
        let start = block.path.borrow().len();
        let mut values = Vec::with_capacity(branches.len());
        for ast::CaseBranch { when, then } in branches {
            let condition = match written.zip(operand.as_ref()) {
                Some((written, operand)) => {
                    let sought = self.compared_with(when, (written, operand), block)?;
                    Scalar::compare(CompareOp::Eq, self.copy(&operand.scalar)?, sought)
                        .map_err(|error| Error::from(error).at(when.span))?
                }
                None => self.condition(when, block)?,
            };
            values.push(self.branch(condition, then, block)?);
        }
        let results = branches.iter().map(|branch| &branch.then).chain(otherwise);
        let mut otherwise = otherwise.map(|value| self.scalar(value, block)).transpose()?;
        type_markers_alike(results.zip(values.iter_mut().chain(&mut otherwise)));
        let case = Scalar::case(leave_path(block, start).zip(values).collect(), otherwise)?;
        Ok(if is_deferred { with_operand_in_place(case, deferred_at, block) } else { case })
    }

    pub(super) fn coalesce_arguments(
        &mut self,
        args: &[ast::Expr],
        block: &Block,
    ) -> Result<Vec<Scalar>> {
        let start = block.path.borrow().len();
        for arg in args {
            let value = self.scalar(arg, block)?;
            block.path.borrow_mut().push((value, Met::Null));
        }
        let mut values: Vec<Scalar> = leave_path(block, start).collect();
        type_markers_alike(args.iter().zip(&mut values));
        Ok(values)
    }

    pub(super) fn decode_arguments(
        &mut self,
        args: &[ast::Expr],
        block: &Block,
    ) -> Result<Vec<Scalar>> {
        let start = block.path.borrow().len();
        let mut values: Vec<Scalar> = Vec::with_capacity(args.len());
        for (at, arg) in args.iter().enumerate() {
            if let ([tested, .., sought], true) = (values.as_slice(), at % 2 == 0) {
                let is_sought = Scalar::compare(
                    CompareOp::IsNotDistinctFrom,
                    self.copy(tested)?,
                    self.copy(sought)?,
                )?;
                values.push(self.branch(is_sought, arg, block)?);
            } else if let Some(tested) =
                values.first().map(|tested| tested.ty).filter(|_| at + 1 < args.len())
            {
                let sought = self.scalar(arg, block)?;
                values.push(self.strict_sought(tested, sought, args[0].span)?);
            } else {
                values.push(self.scalar(arg, block)?);
            }
        }
        block.path.borrow_mut().truncate(start);
        let is_result = |at: usize| at > 0 && (at.is_multiple_of(2) || at + 1 == args.len());
        let numbered = args.iter().zip(&mut values).enumerate();
        type_markers_alike(numbered.filter(|(at, _)| is_result(*at)).map(|(_, result)| result));
        Ok(values)
    }

    pub(super) fn nvl2_arguments(
        &mut self,
        args: &[ast::Expr],
        block: &Block,
    ) -> Result<Vec<Scalar>> {
        let [tested, if_present, if_null] = args else { return self.scalars(args, block) };
        let tested = self.scalar(tested, block)?;
        let is_present = self.copy(&tested)?.null_test().negated();
        let mut values =
            vec![tested, self.branch(is_present, if_present, block)?, self.scalar(if_null, block)?];
        block.path.borrow_mut().pop();
        type_markers_alike(args.iter().zip(&mut values).skip(1));
        Ok(values)
    }

    /// Binds the value for the rows that meet the condition, and leaves the others on the path.
    fn branch(&mut self, condition: Scalar, value: &ast::Expr, block: &Block) -> Result<Scalar> {
        let at = block.path.borrow().len();
        block.path.borrow_mut().push((condition, Met::True));
        let value = self.scalar(value, block)?;
        block.path.borrow_mut()[at].1 = Met::NotTrue;
        Ok(value)
    }

    /// Makes a scalar subquery give no row to the rows that do not reach it.
    pub(super) fn guard(&mut self, mut query: &mut Plan, block: &Block) -> Result<()> {
        let path = block.path.borrow();
        if path.is_empty() || path.iter().any(|(test, _)| test.is_volatile()) {
            return Ok(());
        }
        while let Plan::Project { input, .. } = query {
            query = input;
        }
        if has_at_most_one_row(query) {
            return Ok(());
        }
        let mut exits = Vec::with_capacity(path.len());
        for (test, met) in path.iter() {
            let test = self.copy(test)?;
            let leaves = match met {
                Met::True => {
                    Scalar::compare(CompareOp::IsDistinctFrom, test, Scalar::boolean(true))?
                }
                Met::NotTrue => test,
                Met::Null => test.null_test().negated(),
            };
            exits.push((leaves, Scalar::boolean(false)));
        }
        *query = query.take().filter(vec![Scalar::case(exits, Some(Scalar::boolean(true)))?]);
        Ok(())
    }
}

/// Takes the operand that was deferred at that position back into its CASE, unless a guard reads it
/// too.
fn with_operand_in_place(case: Scalar, position: usize, block: &Block) -> Scalar {
    let pending = &mut block.found.borrow_mut().pending;
    let Some([Pending { id, work: Work::Value(value), .. }, later @ ..]) = pending.get(position..)
    else {
        return case;
    };
    if later.iter().any(|subquery| subquery.reads().contains(id)) {
        return case;
    }
    let mut operands = Operands::default();
    let operand = operands.share(value.clone());
    let case =
        case.substitute(
            |column, ty| if column == id { operand.clone() } else { Scalar::column(*column, ty) },
        );
    pending.remove(position);
    operands.around(case)
}

fn leave_path(block: &Block, start: usize) -> impl Iterator<Item = Scalar> + use<> {
    block.path.borrow_mut().split_off(start).into_iter().map(|(test, _)| test)
}

fn has_at_most_one_row(mut plan: &Plan) -> bool {
    while let Plan::Project { input, .. } | Plan::Filter { input, .. } | Plan::Sort { input, .. } =
        plan
    {
        plan = input;
    }
    match plan {
        Plan::Aggregate { groups, .. } => groups.is_empty(),
        Plan::Limit { keep, .. } => matches!(keep, Some(..=1)),
        Plan::Values { rows, .. } => rows.len() <= 1,
        _ => false,
    }
}
