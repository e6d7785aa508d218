//! EXPAND ON, which makes a row for each piece of a period.

use amp::temporal::{MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND};
use amp::{Anchor, DataType, IntervalField, IntervalType, PeriodType, TableFunction};
use parser::{Span, ast};

use crate::error::{Code, Error, Result};
use crate::sql::bind::binder::Binder;
use crate::sql::bind::block::{Block, Found};
use crate::sql::bind::scope::Column;
use crate::sql::plan::{ColumnId, Expansion, Plan, Scalar};

const TIME: DataType = DataType::Time { precision: 6, zoned: false };
/// From Thursday, which 1970 began with.
const WEEKDAYS: [&str; 7] =
    ["THURSDAY", "FRIDAY", "SATURDAY", "SUNDAY", "MONDAY", "TUESDAY", "WEDNESDAY"];

impl Binder<'_> {
    /// Brings the alias into the block's view, and gives the arguments of the table function.
    pub(super) fn expand_arguments(
        &mut self,
        expand: &ast::Expand,
        block: &Block,
    ) -> Result<Vec<(Scalar, Span)>> {
        let span = expand.period.span;
        let period = self.expanded_period(&expand.period, block)?;
        let ty = period
            .ty
            .period()
            .ok_or_else(|| misuse(format!("needs a period, not {}", period.ty), span))?;
        let (function, step) = match &expand.by {
            ast::ExpandBy::Granule => (TableFunction::Steps, granule(ty)),
            ast::ExpandBy::Interval(interval) => {
                let step = self.scalar(interval, block)?;
                let is_time = matches!(ty, PeriodType::Time { .. });
                if !matches!(step.ty, DataType::Interval(unit) if !(is_time && unit.is_months())) {
                    return Err(misuse(format!("cannot step by {}", step.ty), interval.span));
                }
                (TableFunction::Steps, step)
            }
            ast::ExpandBy::Anchor { name, is_period, time } => {
                let anchor = anchor(name, ty)?;
                let is_an_end = name.as_str().to_ascii_uppercase().ends_with("_END");
                let time = match time {
                    Some(time) => self.scalar(time, block)?.convert(TIME)?.wall_clock(),
                    None => Scalar::constant(if is_an_end { MICROS_PER_DAY - 1 } else { 0 }, TIME),
                };
                (TableFunction::Anchors { anchor, overlapping: *is_period }, time)
            }
        };
        let mut args = vec![period, step];
        if let Some(within) = &expand.within {
            args.push(self.scalar(within, block)?.convert(DataType::Period(ty))?);
        }
        let id = self.computed(expand.alias.as_str(), DataType::Period(ty));
        block.found.borrow_mut().expanded =
            Some((function, Column::new(id, expand.alias.as_str())));
        Ok(args.into_iter().map(|arg| (arg, span)).collect())
    }

    /// A whole number counts the columns of the select list, in which a `*` stands for several.
    fn expanded_period(&mut self, period: &ast::Expr, block: &Block) -> Result<Scalar> {
        let ast::ExprKind::Literal(ast::Literal::Integer(number @ 1..)) = period.kind else {
            return self.scalar(period, block);
        };
        let mut to_skip = number as usize - 1;
        for item in block.env.items {
            match item {
                ast::SelectItem::Expr { expr, .. } if to_skip == 0 => {
                    return self.scalar(expr, block);
                }
                ast::SelectItem::Expr { .. } => to_skip -= 1,
                ast::SelectItem::Wildcard { table, span } => {
                    let columns = self.wildcard_columns(table.as_ref(), *span, block)?;
                    if let Some(column) = columns.get(to_skip) {
                        return Ok(self.read(column.id));
                    }
                    to_skip -= columns.len();
                }
            }
        }
        Err(misuse(format!("names column {number}, which the select list lacks"), period.span))
    }

    pub(super) fn expand(
        &mut self,
        plan: Plan,
        found: &mut Found,
        args: Vec<(Scalar, Span)>,
    ) -> Plan {
        let Some((function, column)) = found.expanded.take() else { return plan };
        let args: Vec<Scalar> = args.into_iter().map(|(arg, _)| arg).collect();
        let input = self.supply(plan, found, &args);
        let is_by_calendar = function != TableFunction::Steps
            || matches!(args[1].ty, DataType::Interval(step) if step.is_months());
        if !is_by_calendar
            || !args[0].ty.follows_session_zone()
            || self.context.settings.time_zone.is_utc()
        {
            return self.expansion(input, function, args, column.id).0;
        }
        // Anchors and months are those of the session's clock.
        let on_clock = |arg: Scalar| if arg.ty.period().is_some() { arg.wall_clock() } else { arg };
        let piece = self.columns.add_like(column.id);
        let (plan, _) =
            self.expansion(input, function, args.into_iter().map(on_clock).collect(), piece);
        plan.extend([(column.id, self.read(piece).at_wall_clock())], &self.columns)
    }

    /// The plan, and its column that numbers each row's values.
    pub(super) fn expansion(
        &mut self,
        input: Plan,
        function: TableFunction,
        args: Vec<Scalar>,
        value: ColumnId,
    ) -> (Plan, ColumnId) {
        let number = self.computed("number", DataType::Integer);
        let expansion = Expansion { function, args, number, value };
        (Plan::Expand { input: Box::new(input), expansion }, number)
    }
}

fn misuse(what: String, span: Span) -> Error {
    Error::new(Code::ArgumentTypes, format!("EXPAND ON {what}.")).at(span)
}

fn granule(ty: PeriodType) -> Scalar {
    let field = if ty == PeriodType::Date { IntervalField::Day } else { IntervalField::Second };
    Scalar::constant(ty.granule(), DataType::Interval(IntervalType::new(field, field)))
}

fn anchor(name: &ast::Ident, ty: PeriodType) -> Result<Anchor> {
    let every = |micros| Anchor::Every { micros, from_day: 0 };
    let weekly = |weekday: &str| {
        let from_day = WEEKDAYS.iter().position(|known| *known == weekday)? as i64;
        Some(Anchor::Every { micros: 7 * MICROS_PER_DAY, from_day })
    };
    let upper = name.as_str().to_ascii_uppercase();
    let months = |length| Some(Anchor::Months { length, last_day: upper.ends_with("_END") });
    let anchor = match upper.as_str() {
        "ANCHOR_MILLISECOND" => Some(every(MICROS_PER_SECOND / 1000)),
        "ANCHOR_SECOND" => Some(every(MICROS_PER_SECOND)),
        "ANCHOR_MINUTE" => Some(every(MICROS_PER_MINUTE)),
        "ANCHOR_HOUR" => Some(every(MICROS_PER_HOUR)),
        "DAY" => Some(every(MICROS_PER_DAY)),
        "WEEK_BEGIN" => weekly("SUNDAY"),
        "WEEK_END" => weekly("SATURDAY"),
        "MONTH_BEGIN" | "MONTH_END" => months(1),
        "QUARTER_BEGIN" | "QUARTER_END" => months(3),
        "YEAR_BEGIN" | "YEAR_END" => months(12),
        weekday => weekly(weekday),
    };
    let suits = |anchor: &Anchor| match (anchor, ty) {
        (_, PeriodType::Time { .. }) => false,
        (Anchor::Every { micros, .. }, _) => *micros >= ty.granule(),
        (Anchor::Months { .. }, _) => true,
    };
    let period = DataType::Period(ty);
    anchor
        .filter(suits)
        .ok_or_else(|| misuse(format!("has no anchor {name} for {period}"), name.span))
}
