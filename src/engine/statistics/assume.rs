//! `.ASSUME`: statistics for an empty table, from a few figures.

use super::column_group::ColumnGroup;
use super::{now_us, put_histogram, store};
use crate::engine::dispatch::Dispatcher;
use crate::error::{Code, Error, Result};
use crate::sql::catalog::Table;
use crate::sql::catalog::statistics::Histogram;

#[derive(Clone, Debug)]
pub enum Assumption {
    Rows(u64),
    /// `distinct` leaves NULL out, and `most_frequent` is the number of rows that share one value.
    Column {
        name: String,
        distinct: u64,
        nulls: u64,
        most_frequent: Option<u64>,
    },
}

pub fn assume(dispatcher: &mut Dispatcher, table: &Table, assumption: &Assumption) -> Result<()> {
    table.check_writable()?;
    let name = table.qualified_name();
    if dispatcher.row_count(table) > 0 {
        return Err(refusal(format!(
            "{name} holds rows, and only an empty table takes assumed statistics"
        ))
        .with_hint("COLLECT STATISTICS describes the rows that it holds."));
    }
    let mut statistics = table.statistics.clone();
    let time_us = now_us(dispatcher);
    match assumption {
        Assumption::Rows(rows) => statistics.rows = Some(*rows),
        Assumption::Column { name: column, distinct, nulls, most_frequent } => {
            let position = table.find_column(column)?;
            let rows = statistics.rows.filter(|_| statistics.assumed).ok_or_else(|| {
                refusal(format!("the row count of {name} is not known"))
                    .with_hint(format!("Give .ASSUME {name} ROWS n first."))
            })?;
            if *nulls > 0 && !table.columns[position].nullable {
                return Err(refusal(format!("{column} is NOT NULL")));
            }
            let mode_rows = mode_rows(rows, *distinct, *nulls, *most_frequent)?;
            let (distinct, nulls, blank) =
                (*distinct, *nulls, ColumnGroup::column(position).into_histogram());
            put_histogram(
                &mut statistics,
                Histogram { rows, distinct, nulls, all_nulls: nulls, mode_rows, time_us, ..blank },
            );
        }
    }
    (statistics.assumed, statistics.time_us) = (true, time_us);
    store(dispatcher, table, statistics);
    Ok(())
}

/// The rows of the most frequent value, if some table could have these figures.
fn mode_rows(rows: u64, distinct: u64, nulls: u64, most_frequent: Option<u64>) -> Result<u64> {
    let valued =
        rows.checked_sub(nulls).filter(|valued| (1.min(*valued)..=*valued).contains(&distinct));
    let valued = valued.ok_or_else(|| {
        refusal(format!("{rows} rows cannot hold {distinct} values and {nulls} NULLs"))
    })?;
    let (least, most) = (valued.div_ceil(distinct.max(1)), valued - distinct.saturating_sub(1));
    match most_frequent {
        Some(given) if !(least..=most).contains(&given) => Err(refusal(format!(
            "with {distinct} values in {valued} rows, the most frequent has from {least} to {most}"
        ))),
        given => Ok(given.unwrap_or(least)),
    }
}

fn refusal(reason: String) -> Error {
    Error::new(Code::BadData, format!("That cannot be assumed: {reason}."))
}
