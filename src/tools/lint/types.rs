//! Columns of different types on the two sides of a join or a foreign key.

use std::sync::Arc;

use amp::{DataType, TextKind};
use parser::quote_identifier;

use super::finding::{Finding, Fix, Kind};
use super::linter::Linter;
use super::names;
use super::query::Query;
use crate::engine::outcome::Cell;
use crate::error::Result;
use crate::sql::catalog::{ForeignKey, Table, TableKind};
use crate::sql::optimize::Remark;
use crate::tools::limits::unless_refused;
use crate::tools::sql_text::table_sql;

#[derive(Clone, Copy)]
struct Side<'a> {
    table: &'a Arc<Table>,
    column: usize,
}

pub fn check_joins(linter: &mut Linter, query: &Query) -> Result<()> {
    let mut remarks = query.program.notes.iter().flat_map(|note| &note.remarks);
    let cannot_narrow = !query.settings.bnl_narrowing
        && remarks.any(|remark| matches!(remark, Remark::Unbatched(_)));
    for equality in query.analysis.equalities() {
        let (operand, other) =
            (query.analysis.traced(equality.local), query.analysis.traced(equality.other));
        let Some((stored, partner)) = query
            .analysis
            .stored_under_casts(&operand)
            .zip(query.analysis.stored_under_casts(&other))
        else {
            continue;
        };
        let [side, partner] =
            [stored, partner].map(|stored| Side { table: stored.table(), column: stored.column });
        let effect = if !side.ty().hashes_like(partner.ty()) && !side.ty().hashes_like(operand.ty) {
            let loss = if side.is_indexed() {
                "its index is of no use"
            } else {
                "its statistics count for less"
            };
            format!(
                "converts every {} to {}, which hashes differently, so {loss}",
                side.name(),
                operand.ty
            )
        } else if cannot_narrow
            && side.ty().is_integer()
            && !side.ty().holds_all_of(partner.ty())
            && side.is_indexed()
        {
            format!("looks {} up one key at a time, since bnl_narrowing is off", side.name())
        } else {
            continue;
        };
        if !linter.is_small(side.table) && side.table.kind != TableKind::System {
            report(linter, [side, partner], format!("{} {effect}.", query.label()))?;
        }
    }
    Ok(())
}

/// Those of the table, and those that refer to it.
pub fn check_foreign_keys(linter: &mut Linter, table: &Arc<Table>) -> Result<()> {
    let catalog = linter.session.catalog().clone();
    let outgoing = table.foreign_keys.iter().map(|key| (table, key));
    for (child, key) in outgoing.chain(catalog.references_to(table.id())) {
        let Some(parent) = catalog.table_by_id(key.parent) else { continue };
        if linter.is_small(child) && linter.is_small(parent) {
            continue;
        }
        for (column, other) in key.columns.iter().zip(&key.parent_columns) {
            let sides =
                [Side { table: child, column: *column }, Side { table: parent, column: *other }];
            if let Some(effect) = foreign_key_effect(linter, key, sides.map(Side::ty)) {
                report(
                    linter,
                    sides,
                    format!("The first is a foreign key to the second. {effect}"),
                )?;
            }
        }
    }
    Ok(())
}

fn foreign_key_effect(
    linter: &Linter,
    key: &ForeignKey,
    [child, parent]: [DataType; 2],
) -> Option<&'static str> {
    if child == parent {
        None
    } else if key.checked && !linter.session.settings.fk_batch_casts {
        Some("With fk_batch_casts off, each new row is checked on its own instead of in a batch.")
    } else if !child.hashes_like(parent) {
        Some(
            "Equal values hash differently, so every join along it converts one side and moves \
             its rows.",
        )
    } else if !child.holds_all_of(parent) {
        Some("It cannot hold every key that the parent can.")
    } else {
        (key.checked && child.is_numeric()).then_some(
            "Each check has to narrow the key first, and is batched only while \
             fk_batch_casts is on.",
        )
    }
}

fn report(linter: &mut Linter, sides: [Side; 2], effect: String) -> Result<()> {
    let mut subjects = sides.map(|side| names::key(side.table, &[side.column]));
    subjects.sort();
    let subject = subjects.join(" and ");
    if !linter.is_open(Kind::MismatchedTypes, &subject) {
        return Ok(());
    }
    let [first, second] =
        sides.map(|side| format!("{} is {} ({})", side.name(), side.ty(), linter.size(side.table)));
    let (question, fix) = retyping(linter, sides)?;
    linter.findings.push(Finding {
        kind: Kind::MismatchedTypes,
        line: None,
        cost_us: None,
        subject,
        tables: sides.map(|side| side.table.id()).into(),
        evidence: format!("{first}, and {second}. {effect}"),
        estimated: sides.iter().any(|side| linter.is_assumed(side.table)),
        question,
        fix,
    });
    Ok(())
}

/// Gives one column the type of the other, if no value that it holds would change. A key keeps its
/// type if it can.
fn retyping(linter: &mut Linter, [first, second]: [Side; 2]) -> Result<(Option<String>, Fix)> {
    let mut ways = [(first, second), (second, first)];
    ways.sort_by_key(|(changed, _)| (changed.is_unique(), changed.is_indexed()));
    for (changed, kept) in ways {
        let (from, to) = (changed.ty(), kept.ty());
        // Such a change would make the comparison stricter, and so change answers.
        let is_stricter =
            (to.is_text() && !from.is_text()) || (from == DataType::Date && !to.is_numeric());
        let is_safe = to.holds_all_of(from) && to != DataType::Float;
        if is_stricter || !(is_safe || survives(linter, changed, to)?) {
            continue;
        }
        let attributes = to.text().map_or_else(String::new, |text| match text.kind {
            TextKind::Unbounded => format!(" {}", text.case),
            _ => format!(" CHARACTER SET {} {}", text.charset, text.case),
        });
        let (table, column) = (
            table_sql(changed.table),
            quote_identifier(&changed.table.columns[changed.column].name),
        );
        let request = format!("ALTER TABLE {table} ADD {column} {to}{attributes};");
        if linter.can_run(&request)? {
            // Whole numbers divide otherwise than decimals, and each kind has its own text.
            let is_alike =
                (from.is_integer() && to.is_integer()) || (from.is_text() && to.is_text());
            let name = changed.name();
            let question = match (is_safe, is_alike) {
                (true, true) => None,
                (false, true) => Some(format!("Will every value of {name} fit {to}?")),
                (true, false) => Some(format!(
                    "Does no work depend on the type of {name}, as a division or its text would?"
                )),
                (false, false) => Some(format!(
                    "Will every value of {name} fit {to}, and does no work depend on its type?"
                )),
            };
            return Ok((
                question,
                Fix::by_request(format!("Make {} {to} too.", changed.name()), request),
            ));
        }
    }
    Ok((
        None,
        Fix::by_hand("Give both columns one type. Neither can take the other's as it stands."),
    ))
}

/// Whether every value comes back from the other type as it was.
fn survives(linter: &mut Linter, side: Side, ty: DataType) -> Result<bool> {
    let (table, column) =
        (table_sql(side.table), quote_identifier(&side.table.columns[side.column].name));
    let there_and_back = format!("TRYCAST(TRYCAST({column} AS {ty}) AS {})", side.ty());
    let query =
        format!("SELECT COUNT(*) FROM {table} WHERE {there_and_back} IS DISTINCT FROM {column}");
    let changed = unless_refused(linter.session.execute(&query).into_result())?;
    Ok(changed.is_some_and(|changed| changed.rows().next() == Some(vec![Cell::Integer(0)])))
}

impl Side<'_> {
    fn ty(self) -> DataType {
        self.table.columns[self.column].ty
    }

    fn name(self) -> String {
        names::column(self.table, self.column)
    }

    fn is_indexed(self) -> bool {
        self.table.keys().any(|key| key.hash_columns.contains(&self.column))
    }

    fn is_unique(self) -> bool {
        self.table.keys().any(|key| key.unique && key.is_on(&[self.column]))
    }
}
