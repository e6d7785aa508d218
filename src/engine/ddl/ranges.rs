//! ADD RANGE and DROP RANGE, which write a level's RANGE_N anew; TO CURRENT, which moves the date
//! that the levels use; and the rows that then fit no partition.

use std::ops::Bound;

use amp::{DataType, ExprKind, Function, Value};
use parser::ast::{self, ExtraPartitions, RangeChange, StatementKind};

use super::builder::TableBuilder;
use super::{Ddl, invalid};
use crate::engine::dictionary::bind_to_run;
use crate::error::{Error, Result};
use crate::sql::bind;
use crate::sql::catalog::{Sql, Table, qualified};
use crate::sql::settings::Settings;

/// The `*` at either end.
const LOWEST: i128 = i128::MIN;
const HIGHEST: i128 = i128::MAX;

/// `start AND end EACH size`. Both bounds are included.
#[derive(Clone)]
struct Range {
    start: i128,
    end: i128,
    each: Option<String>,
}

/// A RANGE_N of integers or dates, taken apart.
struct Level {
    operand: String,
    ty: DataType,
    ranges: Vec<Range>,
    extra: ExtraPartitions,
}

impl TableBuilder {
    /// The levels are then bound with the request's clock.
    pub(super) fn move_to_current(&mut self) -> Result<()> {
        if self.table.resolved_clock.take().is_none() {
            return Err(invalid(
                "TO CURRENT is for a table that is partitioned on the current date or time.",
            ));
        }
        self.table.statistics.histograms.retain(|histogram| !histogram.with_partition);
        Ok(())
    }

    pub(super) fn change_ranges(
        &mut self,
        binder: &bind::Context,
        change: &RangeChange,
        source: &str,
    ) -> Result<()> {
        if self.table.resolved_clock.is_some() {
            return Err(invalid(
                "Ranges cannot be added to or dropped from a table that is \
                partitioned on the current date or time.",
            )
            .with_hint("ALTER TABLE ... TO CURRENT moves its ranges."));
        }
        let at = self.row_level(change.level).unwrap_or(usize::MAX);
        let old = self.table.partitioning.get(at);
        let old = old.ok_or_else(|| {
            invalid(format!("The table has no level {} of partitioning.", change.level))
        })?;
        let (mut level, starts_partition) = Level::read(binder, &self.table, &old.text)?;
        let listed = format!("RANGE_N({} BETWEEN {})", level.operand, change.ranges.text(source));
        let (listed, _) = Level::read(binder, &self.table, &listed)?;
        if listed.extra != ExtraPartitions::None {
            return Err(Error::unsupported("NO RANGE or UNKNOWN in ADD RANGE or DROP RANGE"));
        }
        for range in listed.ranges {
            if !change.drops {
                level.ranges.push(range);
            } else if level.holds(range.start)
                && level.holds(range.end)
                && (range.start == LOWEST || starts_partition(range.start))
                && (range.end == HIGHEST || starts_partition(range.end + 1))
            {
                level.remove(&range);
            } else {
                return Err(invalid("DROP RANGE must name whole partitions of the table."));
            }
        }
        level.ranges.sort_by_key(|range| range.start);
        if level.ranges.is_empty()
            || !level.ranges.is_sorted_by(|first, next| first.end < next.start)
        {
            return Err(invalid(
                "A level of partitioning needs at least one range, and no two may overlap.",
            ));
        }
        let text = level.text();
        self.table.partitioning[at] = Sql { ast: parser::parse_expression(&text)?, text };
        self.table.statistics.histograms.retain(|histogram| !histogram.with_partition);
        Ok(())
    }
}

impl Level {
    /// Also gives a test of whether a value lies in another partition than the one before it.
    fn read(
        binder: &bind::Context,
        table: &Table,
        text: &str,
    ) -> Result<(Self, impl Fn(i128) -> bool + use<>)> {
        let unsupported = || {
            Error::unsupported("ADD RANGE or DROP RANGE, unless on a RANGE_N of integers or dates,")
        };
        let expr = parser::parse_expression(text)?;
        let number = bind::partition_level(binder, &table.name, &table.columns, &expr)?.number;
        let (
            ast::ExprKind::RangeN(written),
            ExprKind::Call { function: Function::RangeN(bound), args },
        ) = (&expr.kind, &number.kind)
        else {
            return Err(unsupported());
        };
        let ty = args
            .first()
            .map(|operand| operand.ty)
            .filter(|ty| ty.is_integer() || *ty == DataType::Date);
        let ranges = bound.ranges().iter().zip(&written.ranges).map(|(range, written)| Range {
            start: range.start.as_ref().and_then(Value::as_int).unwrap_or(LOWEST),
            end: match range.end {
                Bound::Included(Value::Int(end)) => end,
                Bound::Excluded(Value::Int(next)) => next - 1,
                _ => HIGHEST,
            },
            each: written.each.as_ref().map(|each| each.span.text(text).to_owned()),
        });
        let operand = written.operand.span.text(text).to_owned();
        let level = Self {
            operand,
            ty: ty.ok_or_else(unsupported)?,
            ranges: ranges.collect(),
            extra: written.extra,
        };
        let bound = std::sync::Arc::clone(bound);
        Ok((level, move |value| {
            bound.partition_of(&Value::Int(value - 1)) != bound.partition_of(&Value::Int(value))
        }))
    }

    fn holds(&self, value: i128) -> bool {
        self.ranges.iter().any(|range| (range.start..=range.end).contains(&value))
    }

    fn remove(&mut self, gap: &Range) {
        let remains = |range: &Range| {
            let before = (range.start < gap.start)
                .then(|| Range { end: range.end.min(gap.start - 1), ..range.clone() });
            let after = (range.end > gap.end)
                .then(|| Range { start: range.start.max(gap.end + 1), ..range.clone() });
            before.into_iter().chain(after)
        };
        self.ranges = self.ranges.iter().flat_map(remains).collect();
    }

    fn text(&self) -> String {
        let bound = |value| match value {
            LOWEST | HIGHEST => "*".to_owned(),
            value => Value::Int(value).to_sql(self.ty),
        };
        let range = |Range { start, end, each }: &Range| {
            let each = each.as_ref().map_or_else(String::new, |each| format!(" EACH {each}"));
            format!("{} AND {}{each}", bound(*start), bound(*end))
        };
        let extra = match self.extra {
            ExtraPartitions::None => "",
            ExtraPartitions::Unmatched => ", NO RANGE",
            ExtraPartitions::Unknown => ", UNKNOWN",
            ExtraPartitions::Shared => ", NO RANGE OR UNKNOWN",
            ExtraPartitions::Separate => ", NO RANGE, UNKNOWN",
        };
        let ranges: Vec<_> = self.ranges.iter().map(range).collect();
        format!("RANGE_N({} BETWEEN {}{extra})", self.operand, ranges.join(", "))
    }
}

impl Ddl<'_, '_> {
    /// Deletes the rows that fit no partition of `altered`, after saving them in the table `into`.
    pub(super) fn evict(&mut self, altered: &Table, into: Option<&ast::ObjectName>) -> Result<()> {
        let catalog = &*self.dispatcher.catalog;
        let saving = into.map(|name| catalog.table_named(name)).transpose()?;
        if saving.is_some_and(|table| table.id() == altered.id()) {
            return Err(invalid("WITH INSERT needs another table than the one that is altered."));
        }
        let changed = saving.map(|table| &**table).into_iter().chain([altered]);
        let enabled = changed.flat_map(|table| catalog.triggers(table)).find(|it| it.is_enabled);
        if let Some(trigger) = enabled {
            let name = qualified(&trigger.database, &trigger.name);
            return Err(invalid(format!("ALTER TABLE fires no triggers, and {name} is enabled."))
                .with_hint(format!("First ALTER TRIGGER {name} DISABLED.")));
        }
        let misfits: Vec<_> =
            altered.partitioning.iter().map(|level| format!("({}) IS NULL", level.text)).collect();
        if misfits.is_empty() {
            return Ok(());
        }
        let rows = format!(
            "FROM {} WHERE {}",
            qualified(&altered.database, &altered.name),
            misfits.join(" OR ")
        );
        let save = into
            .map(|into| format!("INSERT INTO {} SELECT * {rows};", into.span().text(self.source)));
        for statement in
            parser::parse_request(&format!("{} DELETE {rows}", save.unwrap_or_default()))?
                .statements
        {
            let bound = bind_to_run(self.dispatcher, |binder| {
                // The partitioning is bound so, while the saved rows convert as the session's do.
                let session = binder.lenient();
                let neutral = bind::Context { settings: &Settings::default(), ..session };
                match &statement.kind {
                    StatementKind::Insert(insert) => {
                        check_alike(altered, [&session, &neutral])?;
                        bind::insert(&session, insert)
                    }
                    StatementKind::Delete(delete) => bind::delete(&neutral, delete),
                    _ => Err(Error::internal("an eviction is an INSERT and a DELETE")),
                }
            });
            self.dispatcher.run(bound.map_err(Error::unplaced)?.request)?;
        }
        Ok(())
    }
}

/// Fails unless the table's partitioning means the same to both binders.
fn check_alike(table: &Table, binders: [&bind::Context; 2]) -> Result<()> {
    for level in &table.partitioning {
        let [first, second] = binders
            .map(|binder| bind::partition_level(binder, &table.name, &table.columns, &level.ast));
        if first?.number != second?.number {
            return Err(Error::unsupported(
                "WITH INSERT for this partitioning, under these settings,",
            )
            .with_hint(
                "Run it in Teradata mode and in UTC, or save the rows first and use WITH DELETE.",
            ));
        }
    }
    Ok(())
}
