//! Stored tables. Each has three INTEGERs and a CHAR(4): a row takes 14 + 16 = 30 bytes, and a
//! block ten rows.

mod blocks;
mod constraints;
mod model;
mod topology;
mod transactions;

use std::ops::Bound;
use std::sync::Arc;

use super::{on_amps, retrieve};
use crate::step::*;
use crate::{
    ArithmeticOp, Batch, Code, CompareOp, Counters, DataType, Execution, Expr, Field, IndexId,
    IndexLayout, KeyLayout, LoadRules, Machine, PartitionLevel, Placement, RunOptions, TableId,
    TableLayout, Value,
};

type Row = Vec<Value>;

const INT: DataType = DataType::Integer;

fn row(a: i32, b: i32, c: i32) -> Row {
    vec![a.into(), b.into(), c.into(), "x".into()]
}

fn hashed_on(column: usize, unique: bool) -> KeyLayout {
    KeyLayout { hash_columns: vec![column], unique, ..KeyLayout::default() }
}

fn index(id: u32, placement: Placement, key: KeyLayout) -> IndexLayout {
    IndexLayout {
        id: IndexId(id),
        placement,
        key,
        reordered_key: None,
        included: Vec::new(),
        condition: None,
    }
}

fn layout(primary: KeyLayout) -> TableLayout {
    let column = |(label, ty): (&str, DataType)| crate::step::layout::ColumnLayout {
        label: label.into(),
        ty,
        nullable: true,
        compress: None,
        identity: None,
    };
    TableLayout {
        id: TableId(1),
        label: "t".into(),
        columns: [("a", INT), ("b", INT), ("c", INT), ("s", DataType::char(4))].map(column).into(),
        primary,
        indexes: Vec::new(),
        is_set: false,
        fallback: false,
        block_bytes: 300,
        column_partitioning: None,
    }
}

fn arithmetic<C: Clone>(op: ArithmeticOp, left: Expr<C>, right: i32) -> Expr<C> {
    Expr::arithmetic(op, left, Expr::constant(right, INT)).unwrap()
}

fn compare<C: Clone + PartialEq>(op: CompareOp, column: C, value: i32) -> Expr<C> {
    Expr::compare(op, Expr::column(column, INT), Expr::constant(value, INT)).unwrap()
}

/// The column's value is the partition number.
fn partitioned_by(column: usize, count: u64, key: KeyLayout) -> KeyLayout {
    KeyLayout {
        partitioning: vec![PartitionLevel { number: Expr::column(column, INT), count }],
        ..key
    }
}

fn keys(keys: impl IntoIterator<Item = i32>) -> Option<Seek> {
    let keys = keys.into_iter().map(|key| vec![key.into()]).collect();
    Some(Seek { keys, range: (Bound::Unbounded, Bound::Unbounded), bit_maps: Vec::new() })
}

fn code(execution: &Execution) -> Option<Code> {
    execution.answer.as_ref().err().map(|error| error.code)
}

/// A machine, and the table that its requests are about.
struct Rig {
    machine: Machine,
    table: TableLayout,
    options: RunOptions,
}

impl Rig {
    fn new(amps: usize, table: TableLayout, rows: impl IntoIterator<Item = Row>) -> Self {
        let machine = Machine::new(amps, 1).unwrap();
        let mut rig = Self { machine, table: table.clone(), options: RunOptions::default() };
        rig.create(table, rows);
        rig
    }

    fn create(&mut self, table: TableLayout, rows: impl IntoIterator<Item = Row>) {
        self.machine.create_table(Arc::new(table.clone())).unwrap();
        self.table = table;
        self.load(&rows.into_iter().collect::<Vec<_>>()).answer.unwrap();
        self.machine.commit();
    }

    fn load(&mut self, rows: &[Row]) -> Execution {
        let batches = rows.chunks(777).map(|rows| Ok(Batch::from_rows(4, rows)));
        self.machine.load(self.table.id, batches, LoadRules::default(), &self.options)
    }

    fn alter(&mut self, change: impl FnOnce(&mut TableLayout)) -> Execution {
        let mut table = self.table.clone();
        change(&mut table);
        let execution = self.machine.alter_table(Arc::new(table.clone()), &self.options);
        if execution.answer.is_ok() {
            self.table = table;
        }
        execution
    }

    fn table_read(&self, seek: Option<Seek>) -> TableRead {
        let fields = (0..4).map(Field::Column).collect();
        let seek = seek.map(Box::new);
        TableRead {
            table: self.table.id,
            path: Path::Base,
            seek,
            partitions: None,
            fields,
            filter: None,
            all_columns: false,
        }
    }

    fn input(&self, read: TableRead) -> Input {
        let types = read.fields.iter().map(|&field| self.table.field_type(field)).collect();
        Input { source: Source::Table(read), ops: Vec::new(), types }
    }

    fn read(&mut self, read: TableRead) -> Execution {
        let input = self.input(read);
        let step = Step { types: input.types.clone(), ..retrieve(input, Destination::Answer) };
        self.machine.run(&[step], &self.options)
    }

    /// The rows in the order in which they came, and their cost.
    fn rows(&mut self, read: TableRead) -> (Vec<Row>, Counters) {
        let execution = self.read(read);
        let (counters, batches) = (execution.counters(), execution.answer.unwrap());
        (
            batches.iter().flat_map(|batch| (0..batch.rows).map(|row| batch.row(row))).collect(),
            counters,
        )
    }

    fn all_rows(&mut self) -> Vec<Row> {
        let (mut rows, _) = self.rows(self.table_read(None));
        rows.sort();
        rows
    }

    fn write_of(&self, input: Input, change: Change) -> Write {
        let (checks, parents, children) = Default::default();
        Write {
            table: self.table.id,
            input,
            change,
            checks,
            parents,
            children,
            capture: None,
            is_upkeep: false,
        }
    }

    fn insertion(&self, rows: &[Row]) -> Write {
        let types: Vec<DataType> = self.table.columns.iter().map(|column| column.ty).collect();
        let constants = |row: &Row| {
            row.iter().zip(&types).map(|(v, &ty)| Expr::constant(v.clone(), ty)).collect()
        };
        let source = Source::Values(rows.iter().map(constants).collect());
        self.write_of(
            Input { source, ops: Vec::new(), types },
            Change::Insert { duplicates: DuplicateRows::Reject },
        )
    }

    fn deletion(&self, read: TableRead) -> Write {
        self.write_of(
            self.input(TableRead { fields: self.table.locator(), ..read }),
            Change::Delete,
        )
    }

    /// Adds `by` to an INTEGER column.
    fn addition(&self, read: TableRead, column: usize, by: i32) -> Write {
        let mut fields = self.table.locator();
        fields.push(Field::Column(column));
        let mut input = self.input(TableRead { fields, ..read });
        let mut output: Vec<Expr> =
            input.types.iter().enumerate().map(|(at, &ty)| Expr::column(at, ty)).collect();
        let value = output.pop().unwrap();
        output.push(arithmetic(ArithmeticOp::Add, value, by));
        input.ops.push(RowOp::Project(output));
        self.write_of(input, Change::Update { columns: vec![column] })
    }

    fn write(&mut self, write: Write) -> Execution {
        let site = if matches!(write.input.source, Source::Values(_)) {
            Site::ParsingEngine
        } else {
            Site::Amps
        };
        let step = on_amps(Action::Write(Box::new(write)), Destination::Nowhere);
        self.machine.run(&[Step { site, types: Vec::new(), ..step }], &self.options)
    }

    fn insert(&mut self, rows: &[Row]) -> Execution {
        self.write(self.insertion(rows))
    }

    fn records(&self) -> Vec<crate::ShareRecord> {
        self.machine.export(self.table.id).unwrap().collect()
    }

    fn block_rows(&self) -> Vec<u32> {
        let base = self.records().into_iter().filter(|record| record.index.is_none());
        base.flat_map(|record| record.subtable.blocks).map(|(_, rows)| rows).collect()
    }
}
