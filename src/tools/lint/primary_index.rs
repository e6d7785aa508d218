//! A primary index with too many rows to a value: it skews the AMPs, and slows the inserts of a SET
//! table.

use std::cmp::Reverse;
use std::sync::Arc;

use amp::Field;

use super::finding::{Finding, Fix, Kind};
use super::linter::{LEAST_ROWS, Linter};
use super::names;
use super::query::Query;
use super::spread::Spread;
use crate::engine::dictionary::{foreign_key, index_text};
use crate::error::Result;
use crate::numbers;
use crate::render::output::text::{counted, grouped};
use crate::sql::catalog::statistics::is_large_object;
use crate::sql::catalog::{IndexKind, Table, TableKind, qualified};
use crate::sql::optimize::{all_partitions, fullest_bin};
use crate::tools::sql_text::{column_list, comments, table_sql};

/// A skew factor of 25%.
const SKEWED: f64 = 4.0 / 3.0;
/// The rows above its even share that make an AMP noticeably slower.
const LEAST_EXCESS: f64 = 500.0;
/// What an average row was compared with as it went in: half of the rows of its hash.
const MANY_COMPARISONS: f64 = 50.0;
/// How many other columns are counted in search of a better primary index.
const MAX_CANDIDATES: usize = 24;

pub fn check(linter: &mut Linter, table: &Arc<Table>, readers: &[&Query]) -> Result<()> {
    let primary = &table.layout.primary;
    let (key, rows) = (&primary.hash_columns, linter.rows(table));
    if key.is_empty() || (primary.unique && primary.order_columns.is_empty()) || rows < LEAST_ROWS {
        return Ok(());
    }
    let estimated = linter.is_assumed(table);
    let finding = |kind, evidence, question, fix| {
        let (subject, tables) = (names::key(table, key), vec![table.id()]);
        let (line, cost_us) = (None, None);
        Finding { kind, subject, tables, line, cost_us, evidence, estimated, question, fix }
    };
    let mut new_index = None;
    if let Some(evidence) = skew(linter, table)? {
        new_index = better_index(linter, table, readers)?;
        let fix = new_index.clone().unwrap_or_else(|| {
            Fix::by_hand(
                "Choose a primary index with many more values than there are AMPs, or none.",
            )
        });
        linter.findings.push(finding(Kind::SkewedPrimaryIndex, evidence, None, fix));
    }
    if let Some(evidence) = collisions(linter, table)? {
        let question = new_index
            .is_none()
            .then(|| "Can the table do without its check for duplicate rows?".into());
        let fix = new_index.map_or_else(|| as_multiset(linter, table), Ok)?;
        linter.findings.push(finding(Kind::SetTableCollisions, evidence, question, fix));
    }
    Ok(())
}

fn skew(linter: &mut Linter, table: &Arc<Table>) -> Result<Option<String>> {
    let (key, rows) = (&table.layout.primary.hash_columns, linter.rows(table));
    let most = match linter.is_assumed(table) {
        true => fullest_amp(linter, table, key)?,
        false => linter.session.stored_rows(table).into_iter().max(),
    };
    let Some(most) = most.filter(|most| is_skewed(linter, *most, rows)) else { return Ok(None) };
    let Some(spread) = linter.spread(table, key)? else { return Ok(None) };
    let times = most as f64 * linter.amps() as f64 / rows as f64;
    Ok(Some(format!(
        "The fullest of {} has {} of {}, {times:.1} times the average: a skew of {:.0}%. The \
         index has {}, and {} is in {}.",
        counted(linter.amps() as u64, "AMP"),
        grouped(most),
        counted(rows, "row"),
        100.0 * (1.0 - 1.0 / times),
        counted(spread.distinct, "value"),
        most_frequent(table, &spread),
        counted(spread.most().rows, "row"),
    )))
}

fn most_frequent(table: &Table, spread: &Spread) -> String {
    spread
        .most()
        .words(table.layout.primary.hash_columns.iter().map(|column| table.columns[*column].ty))
}

fn is_skewed(linter: &Linter, most: u64, rows: u64) -> bool {
    let (most, average) = (most as f64, rows as f64 / linter.amps() as f64);
    most >= SKEWED * average && most - average >= LEAST_EXCESS
}

/// The rows of the fullest AMP, if the table were hashed on these columns.
fn fullest_amp(linter: &mut Linter, table: &Arc<Table>, key: &[usize]) -> Result<Option<u64>> {
    if !linter.is_assumed(table) {
        return Ok(linter.session.hashed_rows(table, key)?.into_iter().max());
    }
    let (amps, rows) = (linter.amps() as f64, linter.rows(table) as f64);
    Ok(linter.spread(table, key)?.map(|spread| {
        let (top, distinct) =
            (spread.most().rows as f64 / spread.rows.max(1) as f64, spread.distinct.max(1) as f64);
        let share = (top + (1.0 - top) / amps).max(fullest_bin(amps, distinct) / distinct);
        (share * rows).round() as u64
    }))
}

/// The first key that spreads the rows well: of the columns that the workload joins on most, the
/// declared keys, any column, and last the present index with one column more.
fn better_index(
    linter: &mut Linter,
    table: &Arc<Table>,
    readers: &[&Query],
) -> Result<Option<Fix>> {
    let (old, rows) = (&table.layout.primary.hash_columns, linter.rows(table));
    let mut joins = vec![0_usize; table.columns.len()];
    for query in readers {
        let joined = query
            .analysis
            .equalities()
            .filter_map(|equality| query.analysis.stored_under_casts(equality.local));
        joined
            .filter(|stored| stored.table().id() == table.id())
            .for_each(|stored| joins[stored.column] += 1);
    }
    let is_key = |column: usize| {
        table.layout.indexes.iter().any(|index| index.key.unique && index.key.is_on(&[column]))
    };
    let mut columns: Vec<usize> = (0..table.columns.len()).collect();
    columns.retain(|column| !old.contains(column) && !is_large_object(table.columns[*column].ty));
    columns.sort_by_key(|column| (Reverse(joins[*column]), !is_key(*column)));
    columns.truncate(MAX_CANDIDATES);
    let widened = columns.iter().map(|column| [&old[..], &[*column]].concat());
    for key in columns.iter().map(|column| vec![*column]).chain(widened) {
        let Some(spread) = linter.spread(table, &key)? else { continue };
        if checks_whole_rows(table) && spread.pairs >= MANY_COMPARISONS * spread.rows as f64 {
            continue;
        }
        let Some(most) = fullest_amp(linter, table, &key)? else { continue };
        // A handful of values may happen to fall evenly today.
        if is_skewed(linter, most, rows)
            || spread.distinct < (10 * linter.amps() as u64).min(rows / 2)
        {
            continue;
        }
        let key = column_list(table, &key);
        let advice = format!(
            "Hash it on {key}, which has {} and puts {} on the fullest AMP.",
            counted(spread.distinct, "value"),
            counted(most, "row")
        );
        let request =
            format!("ALTER TABLE {} MODIFY NOT UNIQUE PRIMARY INDEX {key};", table_sql(table));
        // A unique key that is not a constraint would be lost with the index.
        let primary = &table.layout.primary;
        return Ok((!primary.unique || table.primary_constraint.is_some())
            .then(|| Fix::by_request(advice, request)));
    }
    Ok(None)
}

fn checks_whole_rows(table: &Table) -> bool {
    let layout = &table.layout;
    let has_usi = layout.indexes.iter().any(|index| index.key.unique && index.condition.is_none());
    layout.is_set && !layout.primary.unique && !has_usi
}

fn collisions(linter: &mut Linter, table: &Arc<Table>) -> Result<Option<String>> {
    if !checks_whole_rows(table) {
        return Ok(None);
    }
    let primary = &table.layout.primary;
    let Some(mut spread) = linter.spread(table, &primary.hash_columns)? else { return Ok(None) };
    // A row meets only those of its own partition.
    if !primary.partitioning.is_empty() && linter.is_assumed(table) {
        spread.pairs /= all_partitions(&primary.partitioning) as f64;
    } else if !primary.partitioning.is_empty() {
        let fields =
            primary.hash_columns.iter().copied().map(Field::Column).chain([Field::Partition]);
        spread.pairs = linter.count_fields(table, fields.collect())?.pairs;
    }
    Ok((spread.pairs >= MANY_COMPARISONS * spread.rows.max(1) as f64).then(|| {
        format!(
            "A SET table with no unique index compares each new row with every row of its hash. \
             Its {} share {}, and {} is in {}. Loading them takes {} comparisons of whole rows.",
            counted(spread.rows, "row"),
            counted(spread.distinct, "value"),
            most_frequent(table, &spread),
            grouped(spread.most().rows),
            numbers::grouped(spread.pairs),
        )
    }))
}

/// No ALTER changes a table's kind, so it is copied. The statements are one request: if one fails,
/// none has run.
fn as_multiset(linter: &Linter, table: &Table) -> Result<Fix> {
    let catalog = linter.session.catalog();
    let mut free_names = (1..).map(|number| format!("multiset_copy_{number}"));
    let copy = free_names
        .find(|name| catalog.get(Some(&table.database), name).is_none())
        .unwrap_or_default();
    let (name, copy) = (table_sql(table), qualified(&table.database, &copy));
    let join_indexes = || table.indexes.iter().filter(|index| index.kind == IndexKind::Join);

    let mut statements =
        vec![format!("CREATE MULTISET TABLE {copy} AS {name} WITH DATA AND STATISTICS")];
    statements.extend(
        join_indexes()
            .flat_map(|index| &index.name)
            .map(|index| format!("DROP JOIN INDEX {}", qualified(&table.database, index))),
    );
    statements.extend([format!("DROP TABLE {name}"), format!("RENAME TABLE {copy} TO {name}")]);
    statements.extend(
        join_indexes().map(|index| index_text(table, index).trim_end_matches(';').to_owned()),
    );
    statements.extend(
        table
            .foreign_keys
            .iter()
            .map(|key| format!("ALTER TABLE {name} ADD {}", foreign_key(catalog, table, key))),
    );
    statements.extend(comments(table));
    let request = statements.join("\n;") + ";";
    Ok(match table.kind == TableKind::Permanent && linter.can_run(&request)? {
        true => Fix::by_request(
            "Make it a MULTISET table, and give its GRANTs again. A unique index also spares the \
 comparisons.",
            request,
        ),
        false => Fix::by_hand("Create it as a MULTISET table, or give it a unique index."),
    })
}
