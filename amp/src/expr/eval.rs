//! Evaluation of an expression on a batch.
//!
//! Inside this module and its kernels, a column of one row stands for that value in every row, so
//! constants are never broadcast. AND, OR, CASE and COALESCE narrow the rows that their later
//! operands see, and so never fail on a row that does not reach the failing operand.

use arrow_buffer::{BooleanBuffer, BooleanBufferBuilder, NullBuffer};

use super::kernel::{self, Call, broadcast};
use super::row_list::{RowList, find_lists};
use super::walk::deeper;
use super::{EvalContext, Expr, ExprKind, Function, cast_column};
use crate::types::kept_rows;
use crate::{Batch, Column, Error, NO_ROW, Result};

/// Picking rows out costs about this many times more than testing them in place.
const NARROWING_COST: usize = 6;

/// The expression's value for each row.
pub fn evaluate(expr: &Expr, batch: &Batch, context: &mut EvalContext) -> Result<Column> {
    if batch.rows == 0 {
        return Ok(Column::Null(0));
    }
    Ok(broadcast(Rows::all(batch).evaluate(expr, context)?, batch.rows))
}

/// The numbers of the rows for which the condition is true, ascending.
pub fn select(condition: &Expr, batch: &Batch, context: &mut EvalContext) -> Result<Vec<u32>> {
    if batch.rows == 0 {
        return Ok(Vec::new());
    }
    let passing = Rows::all(batch).truth(condition, context)?;
    Ok(kept_rows(&passing).unwrap_or_else(|| (0..batch.rows as u32).collect()))
}

/// At least one row of a batch.
#[derive(Clone, Copy)]
struct Rows<'a> {
    batch: &'a Batch,
    selection: Option<&'a [u32]>,
    /// The values that the innermost `Let` has evaluated, each with a place for every row of the
    /// batch.
    operands: &'a [Column],
}

impl<'a> Rows<'a> {
    fn all(batch: &'a Batch) -> Self {
        Rows { batch, selection: None, operands: &[] }
    }

    /// These rows of a column that has all the batch's.
    fn of(self, column: Option<&Column>) -> Result<Column> {
        let column = column.ok_or_else(|| Error::internal("no such column"))?;
        Ok(self.selection.map_or_else(|| column.clone(), |rows| column.take(rows)))
    }

    fn len(self) -> usize {
        self.selection.map_or(self.batch.rows, <[u32]>::len)
    }

    fn evaluate(self, expr: &Expr, context: &mut EvalContext) -> Result<Column> {
        match &expr.kind {
            ExprKind::Column(index) => self.of(self.batch.columns.get(*index)),
            ExprKind::Constant(value) => Ok(Column::repeat(value, 1)),
            _ => deeper(|| self.evaluate_operator(expr, context)),
        }
    }

    fn evaluate_operator(self, expr: &Expr, context: &mut EvalContext) -> Result<Column> {
        match &expr.kind {
            ExprKind::Column(_) | ExprKind::Constant(_) => self.evaluate(expr, context),
            ExprKind::Cast { expr: source, options } => {
                cast_column(&self.evaluate(source, context)?, source.ty, expr.ty, options)
            }
            ExprKind::Compare { op, left, right } => {
                let operands = [self.evaluate(left, context)?, self.evaluate(right, context)?];
                let ty = left.ty.compared_with(right.ty);
                kernel::per_distinct(&operands, !op.is_null_safe(), |operands| {
                    Ok(kernel::compare(*op, &operands[0], &operands[1], ty))
                })
            }
            ExprKind::And(terms) => self.connective(terms, false, context),
            ExprKind::Or(terms) => self.connective(terms, true, context),
            ExprKind::Not(condition) => {
                let condition = self.evaluate(condition, context)?;
                Ok(Column::from_bits(!&condition.true_rows(), condition.nulls()))
            }
            ExprKind::IsNull(tested) => {
                Ok(Column::from_bits(null_rows(&self.evaluate(tested, context)?), None))
            }
            ExprKind::InList { expr, values } => {
                let operand = [self.evaluate(expr, context)?];
                kernel::per_distinct(&operand, true, |operand| {
                    Ok(kernel::in_list(&operand[0], values))
                })
            }
            ExprKind::Case { branches, otherwise } => self.case(branches, otherwise, context),
            ExprKind::Call { function: Function::Coalesce, args } => self.coalesce(args, context),
            ExprKind::Call { function: Function::Let, args } => self.with_operands(args, context),
            ExprKind::Call { function: Function::Operand(index), .. } => {
                self.of(self.operands.get(*index))
            }
            ExprKind::Call { function: Function::Alert(alert), args } => {
                if self.truth(&args[1], context)?.has_true() {
                    context.raise(alert)?;
                }
                self.evaluate(&args[0], context)
            }
            ExprKind::Call { function, args } => self.call(function, args, expr, context),
        }
    }

    fn with_operands(self, args: &[Expr], context: &mut EvalContext) -> Result<Column> {
        let (body, values) = args.split_last().ok_or_else(|| Error::internal("LET has no body"))?;
        let places = self.selection.map(|rows| {
            let mut places = vec![NO_ROW; self.batch.rows];
            (0..).zip(rows).for_each(|(place, &row)| places[row as usize] = place);
            places
        });
        let mut operands = Vec::with_capacity(values.len());
        for value in values {
            let column = broadcast(self.evaluate(value, context)?, self.len());
            operands.push(match &places {
                Some(places) => column.take_or_null(places),
                None => column,
            });
        }
        Rows { operands: &operands, ..self }.evaluate(body, context)
    }

    fn call(
        self,
        function: &Function,
        args: &[Expr],
        whole: &Expr,
        context: &mut EvalContext,
    ) -> Result<Column> {
        let columns =
            args.iter().map(|arg| self.evaluate(arg, context)).collect::<Result<Vec<_>>>()?;
        if function.is_strict() && columns.iter().any(|column| column.null_count() == column.len())
        {
            return Ok(Column::Null(1));
        }
        let mut run = |columns: &[Column], rows: usize| {
            let call = Call { columns, args, ty: whole.ty, rows };
            match function {
                Function::Arithmetic(op) => kernel::arithmetic(*op, &call),
                Function::Negate => kernel::negate(&call),
                Function::Like { escape } => kernel::like(&call, *escape),
                Function::RangeN(ranges) => Ok(ranges.partition_numbers(&columns[0])),
                Function::Scalar(function) => function.run(columns, args, whole.ty, rows, context),
                Function::Coalesce | Function::Let | Function::Operand(_) | Function::Alert(_) => {
                    Err(Error::internal(format_args!("{function:?} has no kernel")))
                }
            }
        };
        if function.is_volatile() {
            return run(&columns.iter().map(Column::plain).collect::<Vec<_>>(), self.len());
        }
        kernel::per_distinct(&columns, function.is_strict(), |columns| {
            run(columns, kernel::row_count(columns))
        })
    }

    /// Runs `work` on the rows that `wanted` picks, of which there is at least one.
    fn narrowed<T>(self, wanted: &BooleanBuffer, work: impl FnOnce(Rows) -> T) -> T {
        match kept_rows(wanted) {
            Some(places) => self.picked(&places, work),
            None => work(self),
        }
    }

    /// Runs `work` on the rows at these places among its own.
    fn picked<T>(self, places: &[u32], work: impl FnOnce(Rows) -> T) -> T {
        let Some(selection) = self.selection else {
            return work(Rows { selection: Some(places), ..self });
        };
        let rows: Vec<u32> = places.iter().map(|&place| selection[place as usize]).collect();
        work(Rows { selection: Some(&rows), ..self })
    }

    /// Where a condition is true. False and NULL need not be told apart, which stops AND sooner.
    fn truth(self, condition: &Expr, context: &mut EvalContext) -> Result<BooleanBuffer> {
        match &condition.kind {
            ExprKind::And(terms) => {
                let mut passing = BooleanBuffer::new_set(self.len());
                let (listed, others) = self.test_lists(terms, false, context);
                for result in listed {
                    passing = &passing & &result.true_rows();
                }
                others
                    .into_iter()
                    .try_fold(passing, |open, term| self.truth_among(&open, term, context))
            }
            ExprKind::Or(terms) => {
                let mut passing = BooleanBuffer::new_unset(self.len());
                let (listed, others) = self.test_lists(terms, true, context);
                for result in listed {
                    passing = &passing | &result.true_rows();
                }
                others.into_iter().try_fold(passing, |passing, term| {
                    Ok(&passing | &self.truth_among(&!&passing, term, context)?)
                })
            }
            _ => Ok(broadcast(self.evaluate(condition, context)?, self.len()).true_rows()),
        }
    }

    /// The results of the long lists among the terms of an OR, or else of an AND, and the terms
    /// that are still to be evaluated.
    fn test_lists<'t>(
        self,
        terms: &'t [Expr],
        is_or: bool,
        context: &mut EvalContext,
    ) -> (Vec<Column>, Vec<&'t Expr>) {
        let test = |list: &RowList| -> Result<Column> {
            let value = |tested: &Expr| Ok(broadcast(self.evaluate(tested, context)?, self.len()));
            let values = list.tested().map(value).collect::<Result<Vec<_>>>()?;
            let found = list.contains(&values, self.len());
            Ok(if is_or { found } else { Column::from_bits(!&found.true_rows(), found.nulls()) })
        };
        // A failure may be on a row that an earlier term would have settled.
        if let Some((lists, others)) = find_lists(terms, is_or)
            && let Ok(results) = lists.iter().map(test).collect()
        {
            return (results, others);
        }
        (Vec::new(), terms.iter().collect())
    }

    /// The rows among `open` at which the condition is true.
    fn truth_among(
        self,
        open: &BooleanBuffer,
        condition: &Expr,
        context: &mut EvalContext,
    ) -> Result<BooleanBuffer> {
        deeper(|| match open.count_set_bits() {
            0 => Ok(open.clone()),
            count if count == self.len() => self.truth(condition, context),
            count if count * NARROWING_COST > self.len() && self.is_cheap(condition) => {
                Ok(open & &self.truth(condition, context)?)
            }
            _ => {
                let places = kept_rows(open).unwrap_or_default();
                let passing = self.picked(&places, |rows| rows.truth(condition, context))?;
                Ok(set_at(passing.set_indices().map(|at| places[at] as usize), self.len()))
            }
        })
    }

    /// Whether a condition cannot fail, and costs less than picking rows out for it.
    fn is_cheap(self, condition: &Expr) -> bool {
        let is_narrow = |operand: &Expr| match &operand.kind {
            ExprKind::Constant(_) => true,
            ExprKind::Column(index) => !matches!(
                self.batch.columns.get(*index),
                None | Some(Column::Text(_) | Column::Bytes(_))
            ),
            _ => false,
        };
        match &condition.kind {
            ExprKind::Compare { left, right, .. } => is_narrow(left) && is_narrow(right),
            ExprKind::InList { expr, .. } => expr.ty.is_text() && is_narrow(expr),
            ExprKind::And(terms) => {
                terms.len() <= 2 && deeper(|| terms.iter().all(|term| self.is_cheap(term)))
            }
            _ => false,
        }
    }

    /// Three-valued AND or OR. A term equal to `decisive` settles its row.
    fn connective(
        self,
        terms: &[Expr],
        decisive: bool,
        context: &mut EvalContext,
    ) -> Result<Column> {
        let mut open = BooleanBuffer::new_set(self.len());
        let mut unknown = BooleanBuffer::new_unset(self.len());
        let mut take = |result: Column, open: &BooleanBuffer| {
            let nulls = null_rows(&result);
            let undecided =
                if decisive { !&result.true_rows() } else { &result.true_rows() | &nulls };
            unknown = &unknown | &scatter(&nulls, open);
            scatter(&undecided, open)
        };
        let (listed, others) = self.test_lists(terms, decisive, context);
        for result in listed {
            open = &open & &take(result, &BooleanBuffer::new_set(self.len()));
        }
        for term in others {
            let count = open.count_set_bits();
            if count == 0 {
                break;
            }
            let result = self.narrowed(&open, |rows| rows.evaluate(term, context))?;
            open = take(broadcast(result, count), &open);
        }
        let nulls = NullBuffer::new(!&(&unknown & &open));
        Ok(Column::from_bits(if decisive { !&open } else { open }, Some(nulls)))
    }

    fn case(
        self,
        branches: &[(Expr, Expr)],
        otherwise: &Expr,
        context: &mut EvalContext,
    ) -> Result<Column> {
        if let [(condition, result)] = branches
            && let Some(then) = self.stored_number(result, context)
            && let Some(otherwise) = self.stored_number(otherwise, context)
        {
            let chosen = kernel::choose(&self.truth(condition, context)?, &then, &otherwise);
            return chosen.ok_or_else(|| Error::internal("a CASE of numbers has other results"));
        }
        let mut results = Assembly::new(self.len());
        let mut open = BooleanBuffer::new_set(self.len());
        for (condition, result) in branches {
            let taken = self.truth_among(&open, condition, context)?;
            if taken.has_true() {
                results.add(self.narrowed(&taken, |rows| rows.evaluate(result, context))?, &taken);
                open = &open ^ &taken;
            }
        }
        if open.has_true() {
            results.add(self.narrowed(&open, |rows| rows.evaluate(otherwise, context))?, &open);
        }
        Ok(results.finish())
    }

    /// The values at all rows, if they are narrow integers that take next to no computing.
    fn stored_number(self, expr: &Expr, context: &mut EvalContext) -> Option<Column> {
        let source = match &expr.kind {
            ExprKind::Cast { expr: source, .. } if source.ty.scale().is_some() => source,
            _ => expr,
        };
        let is_stored = matches!(source.kind, ExprKind::Column(_) | ExprKind::Constant(_));
        // A cast may fail on a row that would not have reached it.
        let values = (is_stored && expr.ty.scale().is_some()).then(|| self.evaluate(expr, context));
        let is_narrow = |values: &Column| {
            matches!(values, Column::Null(_) | Column::Int32(_) | Column::Int64(_))
        };
        values?.ok().filter(is_narrow)
    }

    fn coalesce(self, args: &[Expr], context: &mut EvalContext) -> Result<Column> {
        if let [first, second] = args
            && let Some(second) = self.stored_number(second, context)
            && let Some(first) = self.stored_number(first, context)
            && first.len() == self.len()
        {
            let Some(nulls) = first.nulls() else { return Ok(first) };
            let chosen = kernel::choose(&!nulls.inner(), &second, &first);
            return chosen.ok_or_else(|| Error::internal("a COALESCE of numbers has other values"));
        }
        let mut results = Assembly::new(self.len());
        let mut open = BooleanBuffer::new_set(self.len());
        for arg in args {
            let values = self.narrowed(&open, |rows| rows.evaluate(arg, context))?;
            let still_open = match values.null_count() {
                0 => None,
                nulls if nulls == values.len() => continue,
                _ => Some(scatter(&null_rows(&values), &open)),
            };
            results.add(values, &open);
            let Some(still_open) = still_open else { break };
            open = still_open;
        }
        Ok(results.finish())
    }
}

/// Gathers one column from parts that were evaluated on different rows. A later part wins.
struct Assembly {
    parts: Vec<Column>,
    /// For each row, its place in the concatenated parts.
    sources: Vec<u32>,
    next_source: u32,
}

impl Assembly {
    fn new(rows: usize) -> Assembly {
        Assembly { parts: Vec::new(), sources: vec![NO_ROW; rows], next_source: 0 }
    }

    fn add(&mut self, part: Column, rows: &BooleanBuffer) {
        let stride = u32::from(part.len() > 1);
        for (index, row) in (0..).zip(rows.set_indices()) {
            self.sources[row] = self.next_source + index * stride;
        }
        self.next_source += part.len() as u32;
        self.parts.push(part);
    }

    fn finish(self) -> Column {
        match &self.parts[..] {
            [only] if only.len() == self.sources.len() => only.clone(),
            parts => Column::concat(parts).take_or_null(&self.sources),
        }
    }
}

fn null_rows(column: &Column) -> BooleanBuffer {
    column.nulls().map_or_else(|| BooleanBuffer::new_unset(column.len()), |nulls| !nulls.inner())
}

/// Spreads `bits`, which has one for each set bit of `places`, over those places.
fn scatter(bits: &BooleanBuffer, places: &BooleanBuffer) -> BooleanBuffer {
    if bits.len() == places.len() {
        return bits.clone();
    }
    let Some(set) = kept_rows(bits) else { return places.clone() };
    let listed = kept_rows(places).unwrap_or_default();
    set_at(set.into_iter().map(|at| listed[at as usize] as usize), places.len())
}

fn set_at(places: impl Iterator<Item = usize>, rows: usize) -> BooleanBuffer {
    let mut bits = BooleanBufferBuilder::new(rows);
    bits.append_n(rows, false);
    let bytes = bits.as_slice_mut();
    places.for_each(|place| bytes[place / 8] |= 1 << (place % 8));
    bits.finish()
}
