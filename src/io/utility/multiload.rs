//! MultiLoad. Acquisition turns records into changes, each with the primary index of its row.
//! Application sends them to a work table on those rows' AMPs, and merges them into the target.
//!
//! Changes to one key must apply in file order, so they go in rounds: the first change to each
//! key, then the second.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use amp::{Batch, DataType, Expr, Value};
use parser::Span;
use parser::ast::{self, Ident, StatementKind};

use super::errors::{self, Detail, Fault, Rejection};
use super::formulas::{RowFormula, formula, one_row, value_of};
use super::search::{SEQUENCE, Search, field_name, key_name};
use super::{Import, Target, Totals, comparable, statement};
use crate::engine::dictionary::bind_to_run;
use crate::engine::dispatch::Dispatcher;
use crate::error::{Code, Error, Result};
use crate::io::PrimaryIndex;
use crate::io::load::create_table;
use crate::sql::bind::{self, Usage};
use crate::sql::catalog::{Column, Table};

const ACQUISITION_ERRORS: [(&str, Detail); 4] = [
    ("SourceSeq", Detail::Number),
    ("ErrorCode", Detail::Code),
    ("ErrorField", Detail::Field),
    ("HostData", Detail::Bytes),
];
const APPLICATION_ERRORS: [(&str, Detail); 4] = [
    ("SourceSeq", Detail::Number),
    ("DBCErrorCode", Detail::Code),
    ("DBCErrorField", Detail::Field),
    ("HostData", Detail::Bytes),
];

#[derive(Clone, Debug)]
pub struct Label {
    pub statements: Vec<String>,
    /// An UPDATE, and the INSERT for when it finds no row.
    pub is_upsert: bool,
    pub marks: Marks,
}

/// Which harmless faults go to the second error table. The others are only counted.
#[derive(Clone, Copy, Debug)]
pub struct Marks {
    pub duplicate_inserts: bool,
    pub duplicate_updates: bool,
    pub missing_updates: bool,
    pub missing_deletes: bool,
}

/// A statement or an upsert, bound to a layout.
struct Dml {
    target: usize,
    table: Arc<Table>,
    fields: Vec<Column>,
    condition: Option<Expr>,
    marks: Marks,
    search: Option<Search>,
    insert: Option<RowFormula>,
}

/// One record, for one statement.
struct Change {
    number: u64,
    bytes: Vec<u8>,
    fields: Vec<Value>,
    key: Vec<Value>,
    row: Option<Result<Vec<Value>, Fault>>,
}

/// What a target has gathered.
#[derive(Default)]
struct Progress {
    totals: Totals,
    rejected: [Vec<Rejection>; 2],
    /// For each key, the round and statement of its latest change.
    latest: HashMap<Vec<Value>, (usize, usize)>,
}

/// An import, with the labels that it applies and their conditions.
pub type AppliedImport = (Import, Vec<(Label, Option<String>)>);

pub fn multiload(
    dispatcher: &mut Dispatcher,
    targets: &[Target],
    imports: &[AppliedImport],
    error_limit: u64,
) -> Result<Vec<Totals>> {
    dispatcher.statement.strict = dispatcher.statement.strict.exempt();
    let mut progress: Vec<Progress> = targets.iter().map(|_| Progress::default()).collect();
    let (mut statements, mut read) = (Vec::new(), 0);
    let mut rounds: BTreeMap<(usize, usize), Vec<Change>> = BTreeMap::new();
    for (import, applied) in imports {
        let (fields, records) = import.read(dispatcher)?;
        let first = statements.len();
        for (label, condition) in applied {
            for texts in label.statements.chunks(if label.is_upsert { 2 } else { 1 }) {
                let clauses = (label.marks, condition.as_deref());
                statements.push(Dml::new(dispatcher, targets, &fields, texts, clauses)?);
            }
        }
        read += records.len() as u64;
        for record in &records {
            dispatcher.check_cancelled()?;
            for (position, dml) in statements.iter().enumerate().skip(first) {
                let (number, progress) = (record.number, &mut progress[dml.target]);
                let values = record.values.clone();
                match values.and_then(|values| dml.change(dispatcher, number, values)) {
                    Ok(None) => {}
                    Ok(Some(change)) => {
                        let round = progress.round_of(dml, position, &change.key);
                        let change = Change { bytes: record.bytes.clone(), ..change };
                        rounds.entry((round, position)).or_default().push(change);
                    }
                    Err(fault) => {
                        let (bytes, row) = (record.bytes.clone(), Vec::new());
                        progress.rejected[0].push(Rejection { number, bytes, fault, row });
                        if record.values.is_err() {
                            break;
                        }
                    }
                }
            }
        }
    }
    let faults: usize = progress.iter().map(|target| target.rejected[0].len()).sum();
    let is_over_limit = faults as u64 > error_limit;
    for ((_, position), changes) in rounds.into_iter().filter(|_| !is_over_limit) {
        let dml = &statements[position];
        let progress = &mut progress[dml.target];
        let missing = dml.update_or_delete(dispatcher, &targets[dml.target], changes, progress)?;
        dml.insert(dispatcher, missing, progress)?;
    }
    let finish = |(target, Progress { totals, rejected, .. }): (&Target, Progress)| {
        let table = dispatcher.catalog.table_named(&target.table)?.clone();
        let [first, second] = &target.errors;
        let errors = [
            errors::store(dispatcher, first, (&[], &ACQUISITION_ERRORS), &rejected[0])?,
            errors::store(dispatcher, second, (&table.columns, &APPLICATION_ERRORS), &rejected[1])?,
        ];
        Ok(Totals { read, errors, is_over_limit, ..totals })
    };
    targets.iter().zip(progress).map(finish).collect()
}

impl Progress {
    /// The first round in which a statement can follow the key's earlier changes.
    fn round_of(&mut self, dml: &Dml, position: usize, key: &[Value]) -> usize {
        let key = comparable(key.iter().zip(dml.key_columns().map(|column| column.ty)));
        let round = match self.latest.get(&key) {
            None => 0,
            Some(&(round, earlier)) => {
                round
                    + usize::from(
                        earlier > position || (earlier == position && dml.search.is_some()),
                    )
            }
        };
        self.latest.insert(key, (round, position));
        round
    }

    fn reject(&mut self, dml: &Dml, change: &Change, fault: Fault, is_marked: bool) {
        if !is_marked {
            self.totals.ignored += 1;
            return;
        }
        let mut row = vec![Value::Null; dml.table.columns.len()];
        for (at, value) in dml.table.layout.primary.hash_columns.iter().zip(&change.key) {
            row[*at] = value.clone();
        }
        let row = change.row.clone().and_then(Result::ok).unwrap_or(row);
        let (number, bytes) = (change.number, change.bytes.clone());
        self.rejected[1].push(Rejection { number, bytes, fault, row });
    }
}

impl Dml {
    fn new(
        dispatcher: &Dispatcher,
        targets: &[Target],
        fields: &[Column],
        texts: &[String],
        (marks, condition): (Marks, Option<&str>),
    ) -> Result<Self> {
        let written: Vec<StatementKind> =
            texts.iter().map(|sql| statement(sql)).collect::<Result<_>>()?;
        let (name, filter, insert) = match &written[..] {
            [StatementKind::Insert(insert)] => (&insert.table, None, Some(&**insert)),
            [StatementKind::Update(update)] => {
                (&update.target.table, Some(&update.filter), update.else_insert.as_ref())
            }
            [StatementKind::Delete(delete)] => (&delete.target.table, Some(&delete.filter), None),
            [StatementKind::Update(update), StatementKind::Insert(insert)] => {
                (&update.target.table, Some(&update.filter), Some(&**insert))
            }
            _ => {
                return Err(Error::syntax(
                    "a label holds INSERTs, UPDATEs and DELETEs, and an upsert one UPDATE and \
                     then one INSERT",
                ));
            }
        };
        let table = dispatcher.catalog.table_named(name)?.clone();
        let is_table = |name: &ast::ObjectName| {
            dispatcher.catalog.table_named(name).is_ok_and(|named| named.id() == table.id())
        };
        let target = targets.iter().position(|target| is_table(&target.table));
        let target = target
            .filter(|_| insert.is_none_or(|insert| is_table(&insert.table)))
            .ok_or_else(|| {
                Error::syntax(format!(
                    "a statement on {name} must keep to one of the TABLES of .BEGIN MLOAD"
                ))
            })?;
        let search = |filter: &Option<ast::Expr>| {
            Search::new(dispatcher, &table, fields, &texts[0], filter.as_ref())
        };
        let bound = |text: &str| {
            formula(dispatcher, fields, &parser::parse_expression(text)?, Usage::Condition)
        };
        let condition = condition.map(bound).transpose()?;
        Ok(Self {
            search: filter.map(search).transpose()?,
            insert: insert.map(|insert| RowFormula::new(dispatcher, fields, insert)).transpose()?,
            fields: fields.to_vec(),
            target,
            table,
            condition,
            marks,
        })
    }

    fn key_columns(&self) -> impl Iterator<Item = &Column> {
        self.table.layout.primary.hash_columns.iter().map(|at| &self.table.columns[*at])
    }

    /// `None` if the record does not meet the APPLY's condition.
    fn change(
        &self,
        dispatcher: &Dispatcher,
        number: u64,
        fields: Vec<Value>,
    ) -> Result<Option<Change>, Fault> {
        let (record, mut context) =
            (one_row(&fields), dispatcher.statement.constants.for_step(0, None));
        if let Some(condition) = &self.condition
            && value_of(condition, &record, &mut context)? != Value::Bool(true)
        {
            return Ok(None);
        }
        let row = self.insert.as_ref().map(|insert| insert.row(&record, &mut context));
        let mut key = Vec::new();
        if let Some(search) = &self.search {
            for (expr, column) in search.key.iter().zip(self.key_columns()) {
                let value = value_of(expr, &record, &mut context);
                key.push(value.map_err(|error| Fault::of(column, error))?);
            }
        } else if let Some(row) = row.clone().transpose()? {
            key.extend(self.table.layout.primary.hash_columns.iter().map(|at| row[*at].clone()));
        }
        Ok(Some(Change { number, bytes: Vec::new(), fields, key, row }))
    }

    /// Returns the changes that found no row.
    fn update_or_delete(
        &self,
        dispatcher: &mut Dispatcher,
        target: &Target,
        changes: Vec<Change>,
        progress: &mut Progress,
    ) -> Result<Vec<Change>> {
        let Some(search) = &self.search else { return Ok(changes) };
        let work = self.create_work_table(dispatcher, target)?;
        let (statement, matches) = search.joined_to(target, self.key_columns())?;
        let work_row = |at: &usize| -> Vec<Value> {
            let Change { key, fields, .. } = &changes[*at];
            key.iter().chain(fields).cloned().chain([Value::Int(*at as i128)]).collect()
        };
        let mut found = HashSet::new();
        let (count, refused) =
            dispatcher.write_good_rows(changes.len(), usize::MAX, &mut |dispatcher, chosen| {
                let rows: Vec<Vec<Value>> = chosen.iter().map(work_row).collect();
                dispatcher.load(&work, [Ok(Batch::from_rows(work.columns.len(), &rows))])?;
                let matched = dispatcher.uncounted(|dispatcher| {
                    let bound = bind_to_run(dispatcher, |binder| bind::query(binder, &matches))?;
                    dispatcher.run(bound.request)
                })?;
                for batch in &matched.batches {
                    found.extend((0..batch.rows).filter_map(|row| batch.row(row)[0].as_int()));
                }
                let bound = bind_to_run(dispatcher, |binder| match &statement {
                    StatementKind::Update(update) => bind::update(binder, update),
                    StatementKind::Delete(delete) => bind::delete(binder, delete),
                    _ => Err(Error::internal("a search neither updates nor deletes")),
                })?;
                let count = dispatcher.run(bound.request)?.activity_count;
                dispatcher.empty_table(&work).map(|()| count)
            })?;
        dispatcher.catalog.remove(&work.database, &work.name);
        dispatcher.drop_table(&work)?;
        let totals = &mut progress.totals;
        *(if search.deletes() { &mut totals.deleted } else { &mut totals.updated }) += count;
        for (at, error) in refused {
            found.insert(at as i128);
            let is_marked = self.marks.duplicate_updates || !error.is(Code::DuplicateRow);
            progress.reject(self, &changes[at], error.into(), is_marked);
        }
        let missing = changes.into_iter().zip(0..).filter(|(_, at)| !found.contains(at));
        let missing: Vec<Change> = missing.map(|(change, _)| change).collect();
        let is_marked =
            if search.deletes() { self.marks.missing_deletes } else { self.marks.missing_updates };
        for change in missing.iter().filter(|_| is_marked || self.insert.is_none()) {
            let error = Error::new(Code::NoData, "The target has no such row.");
            progress.reject(self, change, error.into(), is_marked);
        }
        Ok(missing)
    }

    fn create_work_table(
        &self,
        dispatcher: &mut Dispatcher,
        target: &Target,
    ) -> Result<Arc<Table>> {
        let keys = self.key_columns().enumerate().map(|(at, column)| (key_name(at), column.ty));
        let mut columns: Vec<(String, DataType)> = keys.collect();
        let hashed = columns.iter().map(|(name, _)| Ident::new(name, Span::default())).collect();
        columns
            .extend(self.fields.iter().enumerate().map(|(at, field)| (field_name(at), field.ty)));
        columns.push((SEQUENCE.to_owned(), DataType::BigInt));
        let index = PrimaryIndex { unique: false, columns: hashed };
        Ok(create_table(dispatcher, &target.work, &columns, Some(&index))?.0)
    }

    fn insert(
        &self,
        dispatcher: &mut Dispatcher,
        changes: Vec<Change>,
        progress: &mut Progress,
    ) -> Result<()> {
        let mut good = Vec::new();
        for change in &changes {
            match &change.row {
                Some(Ok(row)) => good.push((change, row)),
                Some(Err(fault)) => progress.reject(self, change, fault.clone(), true),
                None => {}
            }
        }
        let (count, refused) =
            dispatcher.write_good_rows(good.len(), usize::MAX, &mut |dispatcher, chosen| {
                let rows: Vec<Vec<Value>> = chosen.iter().map(|at| good[*at].1.clone()).collect();
                let batch = Batch::from_rows(self.table.columns.len(), &rows);
                let stored = dispatcher.load(&self.table, [Ok(batch)])?;
                if stored < rows.len() as u64 { Err(Code::DuplicateRow.into()) } else { Ok(stored) }
            })?;
        progress.totals.inserted += count;
        for (at, error) in refused {
            let is_marked = self.marks.duplicate_inserts || !error.is(Code::DuplicateRow);
            progress.reject(self, good[at].0, error.into(), is_marked);
        }
        Ok(())
    }
}
