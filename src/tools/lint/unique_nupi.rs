//! A NUPI whose values are all different. A lookup on it is not provably one row, so it starts no
//! NESTED join.

use std::sync::Arc;

use amp::step::{Action, JoinMethod};

use super::finding::{Finding, Fix, Kind};
use super::linter::Linter;
use super::names;
use super::query::Query;
use crate::error::Result;
use crate::numbers;
use crate::render::output::text::counted;
use crate::sql::catalog::Table;
use crate::tools::limits::unless_refused;
use crate::tools::sql_text::{column_list, table_sql};

/// Fewer rows can be all different by chance. The bar is low, since a lost NESTED join is felt at
/// any size.
const LEAST_ROWS: u64 = 100;

pub fn check(linter: &mut Linter, table: &Arc<Table>, readers: &[&Query]) -> Result<()> {
    if !is_candidate(linter, table)? {
        return Ok(());
    }
    let mut loss = None;
    for query in readers.iter().filter(|query| query.analysis.scans.len() > 1) {
        loss = lost_join(linter, table, query)?;
        if loss.is_some() {
            break;
        }
    }
    let loss = match loss {
        Some(loss) => loss,
        None if readers.is_empty() => {
            "A join that starts from one of them will not be a NESTED join.".to_owned()
        }
        None => return Ok(()),
    };
    let key = &table.layout.primary.hash_columns;
    let columns = column_list(table, key);
    linter.findings.push(Finding {
        kind: Kind::UniqueNupi,
        line: None,
        cost_us: None,
        subject: names::key(table, key),
        tables: vec![table.id()],
        evidence: format!(
            "Its {} all differ in {columns}, but the optimizer cannot count on that. {loss}",
            counted(linter.rows(table), "row")
        ),
        estimated: linter.is_assumed(table),
        question: (!is_declared_unique(table)).then(|| format!("Will {columns} always be unique?")),
        fix: Fix::by_request(
            "Declare it. A second row with the same value is then refused.",
            format!("ALTER TABLE {} MODIFY UNIQUE PRIMARY INDEX {columns};", table_sql(table)),
        ),
    });
    Ok(())
}

fn is_candidate(linter: &mut Linter, table: &Arc<Table>) -> Result<bool> {
    let primary = &table.layout.primary;
    let key = &primary.hash_columns;
    // A UPI has to hold the partitioning columns.
    let holds_partitioning = primary
        .partitioning
        .iter()
        .all(|level| level.number.columns().all(|column| key.contains(column)));
    if primary.unique || key.is_empty() || !holds_partitioning || linter.rows(table) < LEAST_ROWS {
        return Ok(false);
    }
    if linter.is_assumed(table) {
        return Ok(table
            .statistics
            .histogram(key)
            .is_some_and(|histogram| histogram.distinct == linter.rows(table)));
    }
    // Counting the hashes is free, and rules most tables out.
    let size = linter.session.subtable_size(table.id(), None);
    Ok(size.distinct_hashes >= size.rows / 2
        && linter.spread(table, key)?.is_some_and(|spread| spread.is_unique()))
}

fn is_declared_unique(table: &Table) -> bool {
    let key = &table.layout.primary.hash_columns;
    let mut whole = table.layout.indexes.iter().filter(|index| index.condition.is_none());
    whole.any(|index| index.key.unique && index.key.columns().all(|column| key.contains(&column)))
}

/// A chain of NESTED joins needs every link, so the table is also tried with the query's other such
/// tables.
fn lost_join(linter: &mut Linter, table: &Arc<Table>, query: &Query) -> Result<Option<String>> {
    let mut others = Vec::new();
    for other in query.analysis.scans.iter().map(|source| &source.scan.table) {
        if other.id() != table.id() && is_candidate(linter, other)? {
            others.push(other);
        }
    }
    for others in [&[][..], &others] {
        let without = planned_with_upis(linter, query, others)?;
        let with = planned_with_upis(linter, query, &[others, &[table]].concat())?;
        if let Some((without, with)) = without.zip(with)
            && nested_joins(&with) > nested_joins(&without)
        {
            let messages = |query: &Query| {
                query.program.notes.iter().map(|note| note.estimate.cost.messages).sum()
            };
            let blocks = |query: &Query| {
                query.program.notes.iter().map(|note| note.estimate.cost.blocks()).sum()
            };
            let cost = |query| {
                format!(
                    "{} and {}",
                    numbers::counted(blocks(query), "block"),
                    numbers::counted(messages(query), "message")
                )
            };
            return Ok(Some(format!(
                "So {} misses a NESTED join: it is planned at {}, where {} would do.",
                query.label(),
                cost(query),
                cost(&with)
            )));
        }
    }
    Ok(None)
}

/// The optimizer reads only the catalog and the sizes, so no row has to be copied.
fn planned_with_upis(
    linter: &Linter,
    query: &Query,
    tables: &[&Arc<Table>],
) -> Result<Option<Query>> {
    let mut session = linter.session.fork();
    for table in tables {
        let mut table = Table::clone(table);
        Arc::make_mut(&mut table.layout).primary.unique = true;
        session.edit_catalog(|catalog| catalog.put_table(table));
    }
    unless_refused(query.planned_on(session, &[]))
}

fn nested_joins(query: &Query) -> usize {
    let is_nested = |action: &Action| match action {
        Action::Join(join) => matches!(join.method, JoinMethod::Nested(_)),
        _ => false,
    };
    query.program.steps.iter().filter(|step| is_nested(&step.action)).count()
}
