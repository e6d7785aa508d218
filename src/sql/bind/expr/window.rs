//! Calls of window functions: their frames, RESET WHEN, and which of them can share a sort.

use amp::{AggregateFunction, Frame, FrameBound, ScalarFunction, WindowCall, WindowFunction};
use parser::ast;

use super::function::with_suggestion;
use super::{Operand, default_title};
use crate::error::{Code, Error, Result};
use crate::sql::bind::binder::Binder;
use crate::sql::bind::block::{Block, Clause, Found, WindowGroup};
use crate::sql::bind::query::sort_order;
use crate::sql::plan::{ColumnId, Scalar, SortKey};

const UP_TO_CURRENT_ROW: Frame = Frame { start: FrameBound::Unbounded, end: FrameBound::Rows(0) };

impl Binder<'_> {
    pub(super) fn window(
        &mut self,
        call: &ast::Call,
        window: &ast::Window,
        whole: &ast::Expr,
        block: &Block,
    ) -> Result<Operand> {
        block.clause.get().check_window()?;
        let function = window_function(&call.name)?;
        if call.distinct {
            let hint = "DENSE_RANK numbers the distinct values, and its MAX counts them.";
            return Err(Error::unsupported("DISTINCT in a window function").with_hint(hint));
        }
        block.within(Clause::WindowArgument, || {
            let (function, args, format) = match function {
                WindowFunction::Aggregate(function) => {
                    let (function, args, format) =
                        self.aggregate_arguments(function, call, block)?;
                    (WindowFunction::Aggregate(function), args, format)
                }
                _ if call.star || call.filter.is_some() || !call.within_group.is_empty() => {
                    return Err(Error::syntax(format!(
                        "{} takes only a list of values",
                        call.name
                    )));
                }
                _ => (function, self.scalars(&call.args, block)?, None),
            };
            let (partition, order) = self.window_keys(window, block)?;
            let argument_type = args.first().map(|arg| arg.ty);
            let exact = match function {
                WindowFunction::Aggregate(function) => {
                    self.strict_percentile(function, &args, whole.span)?
                }
                _ => None,
            };
            let mut call =
                WindowCall::new(function, args, frame(function, window)?, call.ignore_nulls)?;
            if let Some(value) = exact {
                (call.ty, call.args[0]) = (value.ty, value);
            }
            let id = self.add_window(partition, order, call, &default_title(whole), block)?;
            let result = match function {
                WindowFunction::Aggregate(function) => {
                    self.strict_aggregate(function, argument_type, self.read(id))?
                }
                _ => self.read(id),
            };
            Ok(Operand { format, ..Operand::of(result) })
        })
    }

    /// RESET WHEN adds a key to the partition: the count of rows so far that met its condition.
    fn window_keys(
        &mut self,
        window: &ast::Window,
        block: &Block,
    ) -> Result<(Vec<Scalar>, Vec<SortKey>)> {
        let mut partition: Vec<_> = window
            .partition_by
            .iter()
            .map(|key| self.computed_once(key, block))
            .collect::<Result<_>>()?;
        partition.retain(|key| key.as_constant().is_none());
        let key = |item: &ast::OrderItem| {
            Ok(SortKey { expr: self.computed_once(&item.expr, block)?, order: sort_order(item) })
        };
        let mut order: Vec<_> = window.order_by.iter().map(key).collect::<Result<_>>()?;
        order.retain(|key| key.expr.as_constant().is_none());
        if let Some(reset) = &window.reset_when {
            if window.order_by.is_empty() {
                return Err(Error::syntax("RESET WHEN needs an ORDER BY").at(reset.span));
            }
            let met =
                Scalar::case(vec![(self.condition(reset, block)?, Scalar::integer(1))], None)?;
            let count = WindowFunction::Aggregate(AggregateFunction::Count);
            let call = WindowCall::new(count, vec![met], UP_TO_CURRENT_ROW, false)?;
            let keys = partition.iter().chain(order.iter().map(|key| &key.expr));
            self.count_nodes(keys.flat_map(Scalar::nodes).count())?;
            let resets =
                self.add_window(partition.clone(), order.clone(), call, "resets", block)?;
            partition.push(self.read(resets));
        }
        Ok((partition, order))
    }

    fn add_window(
        &mut self,
        partition: Vec<Scalar>,
        order: Vec<SortKey>,
        call: WindowCall<ColumnId>,
        name: &str,
        block: &Block,
    ) -> Result<ColumnId> {
        let found = &mut *block.found.borrow_mut();
        let sorted_alike =
            |group: &WindowGroup| group.partition == partition && group.order == order;
        let mut known =
            found.windows.iter().filter(|group| sorted_alike(group)).flat_map(|group| &group.calls);
        if let Some((id, _)) = known.find(|(_, known)| *known == call) {
            return Ok(*id);
        }
        let id = self.computed(name, call.ty);
        match found
            .windows
            .iter()
            .position(sorted_alike)
            .filter(|_| !may_read_windows(&call, found))
        {
            Some(at) => found.windows[at].calls.push((id, call)),
            None => {
                self.count_operator()?;
                found.windows.push(WindowGroup { partition, order, calls: vec![(id, call)] });
            }
        }
        Ok(id)
    }
}

/// Such a call must come after all the windows so far.
fn may_read_windows(call: &WindowCall<ColumnId>, found: &Found) -> bool {
    let windows = found.windows.iter().flat_map(|group| &group.calls).map(|(id, _)| *id);
    let mut deferred = windows.chain(found.pending.iter().map(|pending| pending.id));
    deferred.any(|id| call.args.iter().flat_map(Scalar::columns).any(|read| *read == id))
}

fn window_function(name: &ast::Ident) -> Result<WindowFunction> {
    let aggregate = || AggregateFunction::named(name.as_str()).map(WindowFunction::Aggregate);
    WindowFunction::named(name.as_str()).or_else(aggregate).ok_or_else(
        || match ScalarFunction::find(name.as_str()) {
            Some(_) => Error::syntax(format!("{name} is not a window function")).at(name.span),
            None => with_suggestion(
                Error::new(Code::NoSuchFunction, format!("Function '{name}' does not exist.")),
                name,
            ),
        },
    )
}

/// With no frame written, Teradata takes the whole partition even under ORDER BY, except for the
/// functions that pick a row's value.
fn frame(function: WindowFunction, window: &ast::Window) -> Result<Frame> {
    let Some(written) = window.frame else {
        let picks_a_row = matches!(
            function,
            WindowFunction::FirstValue | WindowFunction::LastValue | WindowFunction::NthValue
        );
        return Ok(if picks_a_row && !window.order_by.is_empty() {
            UP_TO_CURRENT_ROW
        } else {
            Frame::WHOLE_PARTITION
        });
    };
    let rows = |count: u64| i64::try_from(count).unwrap_or(i64::MAX);
    let bound = |bound| match (bound, written.unit) {
        (ast::FrameBound::UnboundedPreceding | ast::FrameBound::UnboundedFollowing, _) => {
            Ok(FrameBound::Unbounded)
        }
        (ast::FrameBound::CurrentRow, ast::FrameUnit::Range) => Ok(FrameBound::Peers),
        (_, ast::FrameUnit::Range) => Err(Error::unsupported("A RANGE frame with an offset")),
        (ast::FrameBound::CurrentRow, ast::FrameUnit::Rows) => Ok(FrameBound::Rows(0)),
        (ast::FrameBound::Preceding(count), ast::FrameUnit::Rows) => {
            Ok(FrameBound::Rows(-rows(count)))
        }
        (ast::FrameBound::Following(count), ast::FrameUnit::Rows) => {
            Ok(FrameBound::Rows(rows(count)))
        }
    };
    Ok(Frame { start: bound(written.start)?, end: bound(written.end)? })
}
