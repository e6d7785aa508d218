//! UNION, INTERSECT and EXCEPT.
//!
//! A column takes the type that holds all its values. Under `strict` the later operands are first
//! cut to the types of the first, as in Teradata.

use amp::step::JoinKind;
use amp::{CompareOp, Comparison, DataType, WindowFunction, common_type};
use parser::ast;

use crate::error::{Code, Error, Result};
use crate::sql::bind::binder::Binder;
use crate::sql::bind::block::Env;
use crate::sql::bind::scope::{Column, Output};
use crate::sql::plan::{Plan, Scalar};

impl Binder<'_> {
    pub(super) fn set_operations(
        &mut self,
        first: &ast::QueryBody,
        rest: &[ast::SetOperation],
        env: Env,
    ) -> Result<Output> {
        let first = self.operand_of_set(first, env)?;
        let others = self.later_operands(&self.types_of(&first), rest, env)?;
        self.combine(first, others, rest)
    }

    pub(super) fn later_operands(
        &mut self,
        first_types: &[DataType],
        operations: &[ast::SetOperation],
        env: Env,
    ) -> Result<Vec<Output>> {
        let bind = |next: &ast::SetOperation| {
            let operand = self.operand_of_set(&next.operand, env)?;
            self.strict_set_operand(first_types, operand, next.span)
        };
        operations.iter().map(bind).collect()
    }

    /// A run of UNIONs makes one operator, however long it is.
    pub(super) fn combine(
        &mut self,
        first: Output,
        others: Vec<Output>,
        operations: &[ast::SetOperation],
    ) -> Result<Output> {
        let types = self.common_types(self.types_of(&first), &others, operations)?;
        let mut run = vec![first];
        let mut distinct = false;
        for (operand, operation) in others.into_iter().zip(operations) {
            if operation.op == ast::SetOperator::Union && !(distinct && operation.all) {
                run.push(operand);
                distinct = !operation.all;
                continue;
            }
            self.count_operator()?;
            // INTERSECT and EXCEPT compare as `=` does, so their sides keep their types until
            // afterwards.
            let mut left_types = self.types_of(&run[0]);
            run.iter().try_for_each(|branch| widen(&mut left_types, &self.types_of(branch)))?;
            let is_union = operation.op == ast::SetOperator::Union;
            let left = self.union(
                run,
                if is_union { &types } else { &left_types },
                distinct && operation.all,
            )?;
            run = match operation.op {
                ast::SetOperator::Union => vec![left, operand],
                ast::SetOperator::Intersect => {
                    vec![self.matched(JoinKind::Semi, left, operand, operation.all)?]
                }
                ast::SetOperator::Except => {
                    vec![self.matched(JoinKind::Anti, left, operand, operation.all)?]
                }
            };
            distinct = !operation.all;
        }
        self.union(run, &types, distinct)
    }

    fn union(
        &mut self,
        branches: Vec<Output>,
        types: &[DataType],
        distinct: bool,
    ) -> Result<Output> {
        let branches = branches
            .into_iter()
            .map(|branch| self.converted(branch, types))
            .collect::<Result<_>>()?;
        let output = self.union_all(branches)?;
        Ok(if distinct { self.distinct_rows(output) } else { output })
    }

    pub(super) fn distinct_rows(&self, output: Output) -> Output {
        let ids = output.ids();
        Output { plan: self.distinct(output.plan, &ids), ..output }
    }

    pub(super) fn union_all(&mut self, mut branches: Vec<Output>) -> Result<Output> {
        let [first, _, ..] = branches.as_slice() else {
            return branches.pop().ok_or_else(|| Error::internal("a union of nothing"));
        };
        let column = |(at, column): (usize, &Column)| Column {
            id: self.computed(column.name.clone(), self.columns.ty(column.id)),
            nullable: branches.iter().any(|branch| branch.columns[at].nullable),
            ..column.clone()
        };
        let columns: Vec<_> = first.columns.iter().enumerate().map(column).collect();
        let branches = branches.into_iter().map(Output::into_rows).collect();
        Ok(Output {
            plan: Plan::Union {
                columns: columns.iter().map(|column| column.id).collect(),
                branches,
            },
            columns,
        })
    }

    /// The left rows that the right has, or has not. With ALL, the nth copy matches only an nth
    /// copy.
    fn matched(
        &mut self,
        kind: JoinKind,
        left: Output,
        right: Output,
        all: bool,
    ) -> Result<Output> {
        let pairs = self.types_of(&left).into_iter().zip(self.types_of(&right));
        let comparisons: Vec<_> =
            pairs.map(|(a, b)| Comparison::between(a, b)).collect::<amp::Result<_>>()?;
        let mut keys = |output: Output| -> Result<(Plan, Vec<Scalar>, Vec<Column>)> {
            let parts = output.columns.iter().zip(&comparisons);
            let mut keys: Vec<_> = parts
                .map(|(column, comparison)| comparison.key(self.read(column.id)))
                .collect::<amp::Result<_>>()?;
            if !all {
                return Ok((output.plan, keys, output.columns));
            }
            let (plan, copy) =
                self.numbered(output.plan, WindowFunction::RowNumber, keys.clone(), Vec::new())?;
            keys.push(copy);
            Ok((plan, keys, output.columns))
        };
        let (left, left_keys, columns) = keys(left)?;
        let (right, right_keys, _) = keys(right)?;
        let pairs = left_keys.into_iter().zip(right_keys);
        let conditions = pairs
            .map(|(a, b)| Scalar::compare(CompareOp::IsNotDistinctFrom, a, b))
            .collect::<amp::Result<_>>()?;
        Ok(Output { plan: left.join(kind, right, conditions), columns })
    }

    pub(in crate::sql::bind) fn types_of(&self, output: &Output) -> Vec<DataType> {
        output.columns.iter().map(|column| self.columns.ty(column.id)).collect()
    }

    pub(super) fn common_types(
        &self,
        mut types: Vec<DataType>,
        operands: &[Output],
        operations: &[ast::SetOperation],
    ) -> Result<Vec<DataType>> {
        for (operand, operation) in operands.iter().zip(operations) {
            let before = types.clone();
            widen(&mut types, &self.types_of(operand)).map_err(|error| error.at(operation.span))?;
            // Only the left side's values are left, and a finer scale must not crowd out their
            // whole digits.
            for (ty, left) in
                types.iter_mut().zip(before).filter(|_| operation.op != ast::SetOperator::Union)
            {
                if left.is_exact() && !ty.holds_all_of(left) {
                    *ty = left;
                }
            }
        }
        Ok(types)
    }

    pub(in crate::sql::bind) fn converted(
        &mut self,
        output: Output,
        types: &[DataType],
    ) -> Result<Output> {
        let columns = output.columns.iter().zip(types);
        let values = columns
            .map(|(column, ty)| self.read(column.id).convert(*ty))
            .collect::<amp::Result<_>>()?;
        Ok(self.with_values(output, values))
    }
}

/// Makes each type hold the values of another row's too.
pub(super) fn widen(types: &mut [DataType], others: &[DataType]) -> Result<()> {
    if types.len() != others.len() {
        let hint = format!("The first has {}, and this one has {}.", types.len(), others.len());
        return Err(Error::from(Code::SelectListLengths).with_hint(hint));
    }
    for (at, (ty, other)) in types.iter_mut().zip(others).enumerate() {
        let mixes_kinds =
            (ty.is_text() && other.is_numeric()) || (ty.is_numeric() && other.is_text());
        *ty = common_type(*ty, *other).ok().filter(|_| !mixes_kinds).ok_or_else(|| {
            let hint = format!("Column {} is {ty} before, and {other} here.", at + 1);
            Error::from(Code::SelectListTypes).with_hint(hint)
        })?;
    }
    Ok(())
}
