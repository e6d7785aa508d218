//! The words for a step's input: a table and the way to it, a spool, or the rows of the step
//! before.

use std::ops::Bound;

use amp::step::partitions::partition_count;
use amp::step::{Action, JoinMethod, Path, Seek, Source, TableRead};
use amp::{Field, IndexLayout, KeyLayout, Value};

use super::qualified;
use super::step::Wording;
use crate::numbers::counted;
use crate::sql::catalog::{IndexKind, Table};
use crate::sql::optimize::InputNote;
use crate::sql::plan::Scalar;

/// A longer list of keys is cut short.
const KEYS_SHOWN: usize = 8;

impl Wording<'_> {
    fn source(&self, position: usize) -> Option<&Source> {
        self.step.action.inputs().nth(position).map(|input| &input.source)
    }

    fn table_read(&self, position: usize) -> Option<&TableRead> {
        match (self.source(position), &self.step.action) {
            (Some(Source::Table(read)), _) => Some(read),
            (None, Action::Join(join)) => match &join.method {
                JoinMethod::Nested(lookup)
                | JoinMethod::RowId { lookup, .. }
                | JoinMethod::Batched { lookup, .. } => Some(&lookup.read),
                _ => None,
            },
            _ => None,
        }
    }

    pub fn input_name(&self, position: usize) -> String {
        if let Some(InputNote { table: Some((table, alias)), .. }) = self.note.inputs.get(position)
        {
            let join_index = match self.table_read(position).map(|read| read.path) {
                Some(Path::IndexOnly(id)) => {
                    table.index(id).filter(|index| index.kind == IndexKind::Join)
                }
                _ => None,
            };
            return match join_index.and_then(|index| index.name.as_ref()) {
                Some(name) => qualified(&table.database, name),
                None if alias.eq_ignore_ascii_case(&table.name) => {
                    qualified(&table.database, &table.name)
                }
                None => format!(
                    "{} AS {}",
                    qualified(&table.database, &table.name),
                    parser::quote_identifier(alias)
                ),
            };
        }
        match self.source(position) {
            Some(Source::Spool(read)) => format!("Spool {}", read.spool.0),
            Some(Source::Stream(step)) => format!("the result of step {}", self.label(*step)),
            Some(Source::Series(series)) => {
                format!("a series of {}", counted(series.count as f64, "value"))
            }
            Some(Source::Values(rows)) if rows.is_empty() => {
                "no table, as the conditions are unsatisfiable".into()
            }
            Some(Source::Values(rows)) => {
                format!("a list of {}", counted(rows.len() as f64, "row"))
            }
            Some(Source::Table(_)) | None => "a table".into(),
        }
    }

    /// The input's name, the way to it, and its conditions.
    pub fn input(&self, position: usize) -> String {
        let mut text = self.input_name(position);
        let note = self.note.inputs.get(position);
        let conditions = note.map_or(&[][..], |note| &note.conditions);
        let scan = match &self.step.action {
            Action::Join(join)
                if matches!(
                    join.method,
                    JoinMethod::Merge { .. } | JoinMethod::RowkeyMerge { .. }
                ) =>
            {
                "a RowHash match scan"
            }
            _ => "an all-rows scan",
        };
        let mut is_keyed = false;
        if let (Some(read), Some((table, alias))) =
            (self.table_read(position), note.and_then(|note| note.table.as_ref()))
        {
            let is_lookup = self.source(position).is_none();
            is_keyed = is_lookup || read.seek.is_some();
            let way = match is_lookup {
                true => self.lookup_way(read, table, alias),
                false => read_way(read, table, alias, scan),
            };
            let partitions = column_partitions(table, read).unwrap_or_else(|| partitions(read));
            text = format!("{partitions}{text} by way of {way}");
        } else if let Some(Source::Spool(read)) = self.source(position) {
            text += if read.last_use { " (Last Use)" } else { "" };
            text += &format!(
                " by way of {}",
                if read.merge_by.is_empty() { scan } else { "a merge of the AMPs' sorted rows" }
            );
        }
        match (conditions.is_empty(), is_keyed, self.table_read(position).is_some()) {
            (true, _, true) => text + " with no residual conditions",
            (true, ..) => text,
            (false, true, _) => {
                format!("{text} with a residual condition of {}", self.condition(conditions))
            }
            (false, false, _) => {
                format!("{text} with a condition of {}", self.condition(conditions))
            }
        }
    }

    /// A few words on the way to a table.
    pub fn path_summary(&self, position: usize) -> String {
        if let Some(TableRead { path: Path::Index(id), seek: Some(seek), .. }) =
            self.table_read(position)
            && !seek.bit_maps.is_empty()
        {
            return format!(
                " by index # {} and {}",
                id.0,
                counted(seek.bit_maps.len() as f64, "bit map")
            );
        }
        match self
            .table_read(position)
            .map(|read| (read.path, read.seek.is_some(), read.partitions.is_some()))
        {
            Some((Path::Base, true, _)) => " by primary index".into(),
            Some((Path::Base, false, true)) => " by partition".into(),
            Some((Path::Base, false, false)) => " by full scan".into(),
            Some((Path::Index(id) | Path::IndexOnly(id), ..)) => format!(" by index # {}", id.0),
            None => String::new(),
        }
    }

    /// For EXPLAIN WHY, the columns that are read of each column-partitioned input.
    pub fn columns_read(&self) -> Vec<String> {
        let line = |(position, note): (usize, &InputNote)| {
            let (table, _) = note.table.as_ref()?;
            let opened = column_partitions_read(table, self.table_read(position)?)?;
            let all = &table.layout.column_partitioning.as_ref()?.partitions;
            let columns = opened.iter().flat_map(|partition| &all[*partition].columns);
            let names: Vec<&str> = columns.map(|column| &*table.columns[*column].name).collect();
            let (read, stored, name) = (opened.len(), all.len(), self.input_name(position));
            Some(format!(
                "reads {read} of the {stored} column partitions of {name}: {}",
                names.join(", ")
            ))
        };
        self.note.inputs.iter().enumerate().filter_map(line).collect()
    }

    /// A sentence for each input that intersects NUSIs.
    pub fn bit_maps(&self) -> String {
        let sentence = |(position, note): (usize, &InputNote)| {
            let (table, alias) = note.table.as_ref()?;
            let bit_maps = &self.table_read(position)?.seek.as_ref()?.bit_maps;
            let ways: Vec<String> =
                bit_maps.iter().map(|read| bit_map_way(read, table, alias)).collect();
            (!ways.is_empty()).then(|| {
                format!(
                    " The bit map is built by a BMSMS (bit map set manipulation) that intersects \
                     the row ids of {}.",
                    ways.join(" and ")
                )
            })
        };
        self.note.inputs.iter().enumerate().filter_map(sentence).collect()
    }

    fn lookup_way(&self, read: &TableRead, table: &Table, alias: &str) -> String {
        if matches!(&self.step.action, Action::Join(join) if matches!(join.method, JoinMethod::RowId { .. }))
        {
            return "row ids".into();
        }
        let key = self.lookup_condition(table, alias, key_of(table, read.path));
        let gives_row_ids =
            matches!(read.path, Path::IndexOnly(_)) && read.fields.contains(&Field::RowId);
        way(table, read.path, Some(key), "")
            + if gives_row_ids { " extracting row ids only" } else { "" }
    }

    fn lookup_condition(&self, table: &Table, alias: &str, key: &KeyLayout) -> String {
        let equality = |(column, value): (usize, &Scalar)| {
            let name = &table.columns[column].name;
            match value.as_constant() {
                Some(Value::Null) => format!("{alias}.{name} IS NULL"),
                _ => format!("{alias}.{name} = {}", self.list(std::slice::from_ref(value), ", ")),
            }
        };
        key.columns().zip(&self.note.keys).map(equality).collect::<Vec<_>>().join(", ")
    }
}

fn key_of(table: &Table, path: Path) -> &KeyLayout {
    match path {
        Path::Base => &table.layout.primary,
        Path::Index(id) | Path::IndexOnly(id) => {
            table.layout.index(id).map_or(&table.layout.primary, IndexLayout::stored_key)
        }
    }
}

fn partitions(read: &TableRead) -> String {
    match read.partitions.as_deref().map(partition_count) {
        None => String::new(),
        Some(1) => "a single partition of ".into(),
        Some(count) => format!("{} of ", counted(count as f64, "partition")),
    }
}

fn read_way(read: &TableRead, table: &Table, alias: &str, scan: &str) -> String {
    let Some(seek) = &read.seek else { return way(table, read.path, None, scan) };
    let condition = seek_condition(seek, table, alias, key_of(table, read.path));
    // A range of the first column of a value-ordered NUSI.
    let text = match seek.keys.first().is_some_and(Vec::is_empty) {
        true => format!(
            "{} with a range constraint of (\"{condition}\")",
            way(table, read.path, None, scan)
        ),
        false => way(table, read.path, Some(condition), scan),
    };
    if seek.bit_maps.is_empty() { text } else { text + " and the bit map" }
}

fn bit_map_way(read: &TableRead, table: &Table, alias: &str) -> String {
    let (Path::Index(id) | Path::IndexOnly(id)) = read.path else { return String::new() };
    let name = |field: &Field| match field {
        Field::Column(column) => format!("{alias}.{}", table.columns[*column].name),
        Field::RowId | Field::Partition => String::new(),
    };
    let condition = match (&read.seek, &read.filter) {
        (Some(seek), _) => seek_condition(seek, table, alias, key_of(table, read.path)),
        (None, filter) => filter.iter().map(|filter| filter.display_with(&name)).collect(),
    };
    format!("index # {} \"{condition}\"", id.0)
}

fn column_partitions_read(table: &Table, read: &TableRead) -> Option<Vec<usize>> {
    let layout = &table.layout;
    let partitioning = layout.column_partitioning.as_ref()?;
    let keyed = layout.primary.columns().filter(|_| read.seek.is_some() && read.path == Path::Base);
    let fields = read.fields_read().chain(keyed.map(amp::Field::Column));
    match read.path {
        Path::IndexOnly(_) => None,
        _ if read.all_columns => Some((0..partitioning.partitions.len()).collect()),
        _ => Some(partitioning.read_for(fields, &layout.columns)),
    }
}

/// As in Teradata, the count includes the delete partition.
fn column_partitions(table: &Table, read: &TableRead) -> Option<String> {
    let columns = 1 + column_partitions_read(table, read)?.len();
    let ranges = read.partitions.as_ref().filter(|_| read.path == Path::Base);
    let Some(ranges) = ranges else { return Some(format!("{columns} column partitions of ")) };
    let rows = partition_count(ranges);
    let combined = counted(rows as f64 * columns as f64, "combined partition");
    Some(format!("{combined} ({columns} column partitions) of "))
}

fn way(table: &Table, path: Path, key: Option<String>, scan: &str) -> String {
    let unique = if key_of(table, path).unique { "unique " } else { "" };
    let is_join_index = |id| table.index(id).is_some_and(|index| index.kind == IndexKind::Join);
    match (path, key) {
        (Path::Base, None) => scan.into(),
        (Path::IndexOnly(id), None) if is_join_index(id) => scan.into(),
        (Path::Base, Some(key)) if table.has_amp_index() => {
            format!("the primary AMP index \"{key}\"")
        }
        (Path::Base, Some(key)) => format!("the {unique}primary index \"{key}\""),
        (Path::IndexOnly(id), Some(key)) if is_join_index(id) => {
            format!("the {unique}primary index \"{key}\"")
        }
        (Path::Index(id), Some(key)) => format!("{unique}index # {} \"{key}\"", id.0),
        (Path::Index(id), None) => format!("a traversal of index # {}", id.0),
        (Path::IndexOnly(id), Some(key)) => {
            format!("{unique}index # {} \"{key}\" without accessing the base table", id.0)
        }
        (Path::IndexOnly(id), None) => {
            format!("a traversal of index # {} without accessing the base table", id.0)
        }
    }
}

fn seek_condition(seek: &Seek, table: &Table, alias: &str, key: &KeyLayout) -> String {
    let test = |column: usize, op: &str, value: &Value| {
        let column = &table.columns[column];
        match value {
            Value::Null => format!("{alias}.{} IS NULL", column.name),
            _ => format!("{alias}.{} {op} {}", column.name, value.to_sql(column.ty)),
        }
    };
    let equalities = |values: &Vec<Value>| {
        key.columns()
            .zip(values)
            .map(|(column, value)| test(column, "=", value))
            .collect::<Vec<_>>()
            .join(", ")
    };
    let mut text =
        seek.keys.iter().take(KEYS_SHOWN).map(equalities).collect::<Vec<_>>().join(" OR ");
    if seek.keys.len() > KEYS_SHOWN {
        text += &format!(" OR {}", counted((seek.keys.len() - KEYS_SHOWN) as f64, "more key"));
    }
    if let Some(column) = seek.keys.first().and_then(|values| key.columns().nth(values.len())) {
        for (bound, [included, excluded]) in
            [(&seek.range.0, [">=", ">"]), (&seek.range.1, ["<=", "<"])]
        {
            let limit = match bound {
                Bound::Included(value) => test(column, included, value),
                Bound::Excluded(value) => test(column, excluded, value),
                Bound::Unbounded => continue,
            };
            text += if text.is_empty() { "" } else { ", " };
            text += &limit;
        }
    }
    text
}
