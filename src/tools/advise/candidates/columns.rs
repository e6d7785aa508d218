//! Shorter rows: COMPRESS lists for the frequent values, and narrower types for the columns whose
//! values leave most of theirs unused.

use amp::{DataType, TextKind, TextType, Value};
use parser::quote_identifier as quoted;

use crate::engine::session::Session;
use crate::error::Result;
use crate::sql::catalog::statistics::Histogram;
use crate::tools::advise::options::Aspect;
use crate::tools::advise::study::Study;
use crate::tools::advise::tuned_table::TunedTable;
use crate::tools::sql_text::table_sql;

/// A list has only values that are in at least this share of the rows, and in so many rows.
const LEAST_SHARE: f64 = 0.02;
const LEAST_ROWS: u64 = 10;
/// The lengths of list that use all the codes of their presence bits.
const LIST_LENGTHS: [usize; 6] = [0, 1, 3, 7, 15, 31];
/// A column must save this share of the row, and all of a table's together the second.
const LEAST_COLUMN_SAVING: f64 = 0.01;
const LEAST_TABLE_SAVING: f64 = 0.05;
/// A narrower number must still hold so many times the largest value.
const HEADROOM: i128 = 10;
/// What a column of varying length adds to the row, for its offset.
const OFFSET_BYTES: f64 = 4.0;

pub struct Compression {
    pub column: usize,
    /// As literals. NULL is compressed too.
    pub values: Vec<String>,
    /// From the average row.
    pub bytes_saved: f64,
}

pub struct Narrowing {
    pub column: usize,
    pub ty: DataType,
    pub bytes_saved: f64,
}

/// The shares of the rows that are NULL, and that have each frequent value, the most frequent
/// first.
struct Frequencies {
    nulls: f64,
    values: Vec<(Value, f64)>,
}

pub fn study(study: &mut Study, at: usize, copy: &mut Session) -> Result<()> {
    let (tuned, mut compressions, mut narrowings) = (&study.tables[at], Vec::new(), Vec::new());
    let is_worthwhile = |bytes: f64, share: f64| bytes >= share * tuned.row_bytes();
    if tuned.table.is_volatile() || tuned.table.layout.column_partitioning.is_some() {
        return Ok(());
    }
    for column in (0..tuned.table.columns.len()).filter(|column| is_free(study, at, *column)) {
        let compression = match study.options.allows(Aspect::Compression) {
            true => compression(tuned, column, copy)?,
            false => None,
        };
        if let Some(found) =
            compression.filter(|it| is_worthwhile(it.bytes_saved, LEAST_COLUMN_SAVING))
        {
            compressions.push(found);
        } else if study.options.allows(Aspect::Types) && can_narrow(study, at, column) {
            let found = narrowing(tuned, column, copy)?;
            narrowings
                .extend(found.filter(|it| is_worthwhile(it.bytes_saved, LEAST_COLUMN_SAVING)));
        }
    }
    if !is_worthwhile(compressions.iter().map(|it| it.bytes_saved).sum(), LEAST_TABLE_SAVING) {
        compressions.clear();
    }
    if !is_worthwhile(narrowings.iter().map(|it| it.bytes_saved).sum(), LEAST_TABLE_SAVING) {
        narrowings.clear();
    }
    (study.tables[at].compressions, study.tables[at].narrowings) = (compressions, narrowings);
    Ok(())
}

/// No index or foreign key depends on it, and it has no COMPRESS list yet.
fn is_free(study: &Study, at: usize, column: usize) -> bool {
    let table = &study.tables[at].table;
    let mut references = study.session.catalog().references_to(table.id());
    let is_keyed = table.keys().any(|key| key.columns().any(|keyed| keyed == column))
        || table.layout.indexes.iter().any(|index| index.included.contains(&column))
        || table.foreign_keys.iter().any(|key| key.columns.contains(&column))
        || references.any(|(_, key)| key.parent_columns.contains(&column));
    !is_keyed && table.columns[column].compress.as_ref().is_none_or(Vec::is_empty)
}

fn compression(
    tuned: &TunedTable,
    column: usize,
    copy: &mut Session,
) -> Result<Option<Compression>> {
    let declared = &tuned.table.columns[column];
    let is_listable = declared.ty.digits().is_some()
        || declared
            .ty
            .text()
            .is_some_and(|text| matches!(text.kind, TextKind::Char | TextKind::Varchar));
    if !is_listable && declared.ty.fixed_bytes().is_none() {
        return Ok(None);
    }
    let frequencies = match tuned.holds_rows() && tuned.table.statistics.source.is_none() {
        true => Some(counted(tuned, column, copy)?),
        false => tuned.modelled().unwrap_or(&tuned.known).histogram(&[column]).map(of_histogram),
    };
    let Some(Frequencies { nulls, mut values }) = frequencies else { return Ok(None) };
    // Today's frequent date is not next month's.
    values.retain(|(_, share)| is_listable && *share >= LEAST_SHARE);
    let width = |value: &Value| {
        let text = declared.ty.text().zip(value.as_text());
        let varying = text
            .map_or(0, |(ty, text)| text.chars().count() as u32 * ty.charset.bytes_per_character());
        f64::from(declared.ty.fixed_bytes().unwrap_or(varying))
    };
    let null_bytes = if declared.compress.is_none() { nulls * width(&Value::Null) } else { 0.0 };
    let with_list = |(bits, length): (u8, usize)| {
        let listed = &values[..length.min(values.len())];
        let saved: f64 = listed.iter().map(|(value, share)| share * width(value)).sum();
        let values = listed.iter().map(|(value, _)| value.to_sql(declared.ty)).collect();
        Compression { column, values, bytes_saved: null_bytes + saved - f64::from(bits) / 8.0 }
    };
    Ok((0..)
        .zip(LIST_LENGTHS)
        .map(with_list)
        .max_by(|a, b| a.bytes_saved.total_cmp(&b.bytes_saved)))
}

/// COMPRESS matches text exactly, so each spelling counts apart.
fn counted(tuned: &TunedTable, column: usize, copy: &mut Session) -> Result<Frequencies> {
    let (declared, rows) = (&tuned.table.columns[column], tuned.rows() as f64);
    let exact = if declared.ty.is_text() { " (CASESPECIFIC)" } else { "" };
    let least = LEAST_ROWS.max((LEAST_SHARE * rows) as u64);
    let (name, table) = (quoted(&declared.name), table_sql(&tuned.table));
    let sql = format!(
        "SELECT {name}{exact}, COUNT(*) FROM {table} GROUP BY 1 HAVING COUNT(*) >= {least} ORDER \
         BY 2 DESC, 1"
    );
    let share = |row: Vec<Value>| (row[0].clone(), row[1].as_int().unwrap_or(0) as f64 / rows);
    let (nulls, values): (Vec<_>, Vec<_>) =
        query(copy, &sql)?.into_iter().map(share).partition(|(it, _)| it.is_null());
    Ok(Frequencies { nulls: nulls.iter().map(|(_, share)| share).sum(), values })
}

fn of_histogram(histogram: &Histogram) -> Frequencies {
    let modes = histogram.intervals.iter().map(|interval| (&interval.mode, interval.mode_rows));
    let counts = histogram.frequent.iter().map(|(value, rows)| (value, *rows)).chain(modes);
    let share = |(value, rows): (&Vec<Value>, u64)| {
        Some((value.first()?.clone(), rows as f64 / histogram.rows as f64))
    };
    let mut values: Vec<(Value, f64)> = counts.filter_map(share).collect();
    values.sort_by(|a, b| b.1.total_cmp(&a.1));
    Frequencies { nulls: histogram.null_fraction(), values }
}

fn query(copy: &mut Session, sql: &str) -> Result<Vec<Vec<Value>>> {
    let outcome = copy.execute(sql).into_result()?;
    let batches = outcome.responses().iter().flat_map(|response| &response.batches);
    Ok(batches.flat_map(|batch| (0..batch.rows).map(|row| batch.row(row))).collect())
}

/// A type shapes what is computed from it, and a CHAR's pad shows wherever it is read. Keys grow,
/// and must go on matching their partners.
fn can_narrow(study: &Study, at: usize, column: usize) -> bool {
    let table = &study.tables[at].table;
    let is_text = table.columns[column].ty.is_text();
    let is_checked =
        table.checks.iter().any(|it| it.check.condition.columns().any(|read| *read == column));
    let mut levels = table.layout.primary.partitioning.iter();
    let is_bound = study.reads_of(at).any(|(_, read)| {
        (is_text && read.columns.contains(&column))
            || read.computed.contains(&column)
            || read.joined.contains(&vec![column])
    });
    let is_updated = study.demands().any(|(_, demands)| demands.measures.contains(&(at, column)));
    !(is_bound
        || is_updated
        || is_checked
        || levels.any(|it| it.number.columns().any(|read| *read == column)))
}

fn narrowing(tuned: &TunedTable, column: usize, copy: &mut Session) -> Result<Option<Narrowing>> {
    let declared = &tuned.table.columns[column];
    let (name, table) = (quoted(&declared.name), table_sql(&tuned.table));
    let has_real_rows = tuned.holds_rows() && tuned.table.statistics.source.is_none();
    let Some(old_bytes) = declared.ty.fixed_bytes().map(f64::from) else { return Ok(None) };
    if let Some(text) = declared.ty.text().filter(|_| has_real_rows && declared.compress.is_none())
    {
        let sql = format!("SELECT AVG(ZEROIFNULL(CHARACTER_LENGTH(RTRIM({name})))) FROM {table}");
        let length = query(copy, &sql)?.concat().first().and_then(Value::as_float);
        let new_bytes = length
            .map(|length| length * f64::from(text.charset.bytes_per_character()) + OFFSET_BYTES);
        let ty = DataType::Text(TextType { kind: TextKind::Varchar, ..text });
        let halved = new_bytes.filter(|bytes| *bytes <= old_bytes / 2.0);
        return Ok(halved.map(|bytes| Narrowing { column, ty, bytes_saved: old_bytes - bytes }));
    }
    let Some(scale) = declared.ty.scale().filter(|_| declared.compress.is_none()) else {
        return Ok(None);
    };
    let ends = match tuned.modelled().unwrap_or(&tuned.known).histogram(&[column]) {
        _ if has_real_rows => {
            query(copy, &format!("SELECT MIN({name}), MAX({name}) FROM {table}"))?.concat()
        }
        histogram => histogram.map(|it| [&it.min[..], &it.max].concat()).unwrap_or_default(),
    };
    let Some(largest) = ends.iter().filter_map(Value::as_int).map(i128::saturating_abs).max()
    else {
        return Ok(None);
    };
    let types = match declared.ty.is_integer() {
        true => [DataType::ByteInt, DataType::SmallInt, DataType::Integer],
        false => [4, 9, 18].map(|precision: u8| DataType::decimal(precision.max(scale), scale)),
    };
    let ty =
        types.into_iter().find(|ty| ty.range().is_some_and(|(_, max)| max / HEADROOM >= largest));
    Ok(ty.and_then(|ty| {
        Some(Narrowing { column, ty, bytes_saved: old_bytes - f64::from(ty.fixed_bytes()?) })
    }))
}
