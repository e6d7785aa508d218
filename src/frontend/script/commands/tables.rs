//! `.TABLES` and `.SKEW`: what the tables hold, and how it is spread over the AMPs.

use amp::meter::skew_factor;
use parser::quote_identifier;

use super::{Call, DotCommand, Shell};
use crate::engine::session::Session;
use crate::error::Result;
use crate::render::output::text::{abridged, counted, grouped, size};
use crate::render::output::{Grid, chart};
use crate::sql::catalog::{Table, TableKind};

pub const TABLES: DotCommand = DotCommand {
    name: "TABLES",
    usage: "[text]",
    help: "Lists the tables, with their primary index, size and skew. With a text, it lists those \
           whose names hold it.",
    example: ".TABLES",
    run: Some(tables),
};

pub const SKEW: DotCommand = DotCommand {
    name: "SKEW",
    usage: "table [(columns)]",
    help: "Draws a table's rows per AMP. With columns, it draws where the rows would lie if those \
           were the primary index. Skew is 100 x (1 - average / most).",
    example: ".SKEW part (qty)",
    run: Some(skew),
};

fn tables(shell: &mut Shell, call: &mut Call) -> Result<()> {
    let wanted = if call.is_at_end() {
        String::new()
    } else {
        call.word("part of a name")?.text.to_lowercase()
    };
    call.end()?;
    let session = &*shell.session;
    let is_wanted = |table: &Table| {
        table.kind != TableKind::System && table.qualified_name().to_lowercase().contains(&wanted)
    };
    let listed: Vec<_> = session.catalog().tables().filter(|table| is_wanted(table)).collect();
    if listed.is_empty() {
        shell.printer.say("No tables. CREATE TABLE makes one, and .TPCH 0.01 makes eight.\n\n");
        return Ok(());
    }
    let mut grid =
        Grid::of(&["table", "kind", "primary index"], &["other//indexes", "rows", "size", "skew"]);
    for table in listed {
        let rows = session.stored_rows(table);
        let assumed = table
            .statistics
            .rows
            .filter(|_| table.statistics.assumed && rows.iter().all(|rows| *rows == 0));
        grid.row([
            shown_name(session, table),
            kind(table),
            primary_index(table),
            table.indexes.len().to_string(),
            assumed.map_or_else(
                || grouped(rows.iter().sum()),
                |rows| format!("{} assumed", grouped(rows)),
            ),
            size(session.table_bytes_per_amp(table).iter().sum()),
            percent(&rows),
        ]);
    }
    shell.printer.say(&format!("{}\n", grid.fitted(shell.printer.options.table.window())));
    Ok(())
}

fn skew(shell: &mut Shell, call: &mut Call) -> Result<()> {
    let table = call.table(shell.session.catalog())?;
    let mut columns = Vec::new();
    if call.eat("(") {
        while columns.is_empty() || call.eat(",") {
            let name = call.word("a column")?;
            columns.push(table.find_column(&name.text).map_err(|error| error.at(name.span))?);
        }
        call.expect(")")?;
    }
    call.end()?;
    if table.statistics.assumed && shell.session.stored_rows(&table).iter().all(|rows| *rows == 0) {
        shell.printer.warn(format!(
            "{} holds no rows: its statistics are assumed. .GENERATE fills it.",
            table.qualified_name()
        ));
    }
    let (rows, placed) = placed_rows(shell.session, &table, columns)?;
    shell.printer.say(&format!("{}\n\n", spread_text(&table.name, &placed, &rows)));
    Ok(())
}

/// The rows on each AMP, as they lie or else if hashed on the columns, with words that say which.
pub fn placed_rows(
    session: &mut Session,
    table: &Table,
    mut columns: Vec<usize>,
) -> Result<(Vec<u64>, String)> {
    // The calendar has no rows until a query reads it.
    if columns.is_empty() && table.kind == TableKind::System {
        columns.clone_from(&table.layout.primary.hash_columns);
    }
    Ok(match columns.as_slice() {
        [] => (session.stored_rows(table), format!("with {}", primary_index(table))),
        _ => (
            session.hashed_rows(table, &columns)?,
            format!("if hashed on ({})", names(table, &columns)),
        ),
    })
}

pub fn spread_text(table: &str, placed: &str, rows: &[u64]) -> String {
    format!("{table} {placed}:\n\n{}\n{}", chart::per_amp("rows", rows), verdict(rows))
}

/// With its database, unless that is the default one.
pub(super) fn shown_name(session: &Session, table: &Table) -> String {
    let is_default = table.database == session.catalog().default_database();
    if is_default { table.name.clone() } else { table.qualified_name() }
}

fn verdict(rows: &[u64]) -> String {
    let total: u64 = rows.iter().sum();
    let fullest =
        rows.iter().enumerate().rev().max_by_key(|(_, rows)| **rows).filter(|_| total > 0);
    let Some((amp, most)) = fullest else { return "The table is empty.".to_owned() };
    let empty = match rows.iter().filter(|rows| **rows == 0).count() as u64 {
        0 => String::new(),
        amps => format!(" No rows on {}.", counted(amps, "AMP")),
    };
    format!(
        "{}, skew {}. AMP {amp} has the most: {}, or {:.2} times the average.{empty}",
        counted(total, "row"),
        percent(rows),
        grouped(*most),
        *most as f64 * rows.len() as f64 / total as f64
    )
}

fn percent(rows: &[u64]) -> String {
    format!("{:.1}%", skew_factor(rows.iter().map(|rows| *rows as f64)))
}

fn kind(table: &Table) -> String {
    let life = match table.kind {
        TableKind::Volatile(_) => " volatile",
        TableKind::GlobalTemporary(_) => " temporary",
        TableKind::Permanent | TableKind::System => "",
    };
    format!("{}{life}", if table.layout.is_set { "set" } else { "multiset" })
}

pub(super) fn primary_index(table: &Table) -> String {
    let primary = &table.layout.primary;
    if primary.hash_columns.is_empty() {
        return "no primary index".to_owned();
    }
    let is_unique = primary.unique && primary.order_columns.is_empty();
    let partitioned = if primary.partitioning.is_empty() { "" } else { ", partitioned" };
    let columns = abridged(&names(table, &primary.hash_columns), 60);
    format!("{} ({columns}){partitioned}", if is_unique { "UPI" } else { "NUPI" })
}

fn names(table: &Table, columns: &[usize]) -> String {
    columns
        .iter()
        .map(|column| quote_identifier(&table.columns[*column].name))
        .collect::<Vec<_>>()
        .join(", ")
}
