//! Every operation that compares values agrees with `=`, for every pair of comparable types.
//!
//! The reference is `=` itself, evaluated on each pair of rows of a product join.

use std::collections::BTreeSet;

use ampsim::JoinMethod;

use crate::support::{Db, rows_of};

/// A type, and the text of values at and near its edges. Those that it cannot hold are left out.
struct Sample {
    ty: &'static str,
    values: &'static [&'static str],
}

const fn sample(ty: &'static str, values: &'static [&'static str]) -> Sample {
    Sample { ty, values }
}

const WHOLE: &[&str] = &[
    "0",
    "7",
    "-128",
    "32767",
    "1240229",
    "-2147483648",
    "9007199254740992",
    "9007199254740993",
    "9223372036854775807",
    "99999999999999999999999999999999999999",
];
const FRACTIONS: &[&str] =
    &["0", "7", "0.07", "7.25", "-128", "1240229", "9007199254740993", "0.37"];
const FINE: &[&str] =
    &["0", "7", "0.07", "0.0700000000000000000001", "-128", "9007199254740993", "0.37"];
const FLOATING: &[&str] =
    &["0", "7", "0.07", "0.0700000000000000000001", "7.25", "9007199254740993", "1E38", "-2.5E-24"];
const NUMBERS: &[Sample] = &[
    sample("BYTEINT", WHOLE),
    sample("SMALLINT", WHOLE),
    sample("INTEGER", WHOLE),
    sample("BIGINT", WHOLE),
    sample("DECIMAL(38,0)", WHOLE),
    sample("DECIMAL(9,2)", FRACTIONS),
    sample("DECIMAL(38,22)", FINE),
    sample("NUMBER(20,2)", FRACTIONS),
    sample("NUMBER", FLOATING),
    sample("FLOAT", FLOATING),
    sample("VARCHAR(20)", &["0", "07", "7.0 ", ".07", "-128", "7.25"]),
];

const COUNTED: &[Sample] = &[
    sample("INTEGER", &["0", "7", "1240229", "-128"]),
    sample("DECIMAL(9,2)", &["7", "7.25", "1240229", "1240229.5"]),
    sample("NUMBER", &["7", "7.25", "1240229", "1E38"]),
    sample("FLOAT", &["7", "1240229", "1240229.5"]),
    sample("DATE", &["2024-02-29", "0001-01-01", "9999-12-31"]),
    sample("INTERVAL DAY(4)", &["7", "0", "-128"]),
    sample("INTERVAL SECOND(2,2)", &["7", "7.25", "0"]),
];

const WORDS: &[&str] =
    &["", "a", "A", "a  ", " a", "a\t", "été", "ÉTÉ", "a longer word ", "A LONGER WORD"];
const TEXTS: &[Sample] = &[
    sample("CHAR(3) NOT CASESPECIFIC", WORDS),
    sample("CHAR(16) CHARACTER SET UNICODE CASESPECIFIC", WORDS),
    sample("VARCHAR(16) NOT CASESPECIFIC", WORDS),
    sample("VARCHAR(16) CASESPECIFIC", WORDS),
    sample("TEXT", WORDS),
];

const INSTANTS: &[&str] = &[
    "0001-01-01 00:00:00",
    "2024-02-29 00:00:00",
    "2024-02-29 20:00:00",
    "2024-02-29 20:00:00.5",
    "2024-03-01 01:00:00+05:00",
    "2024-02-29 19:00:00-05:00",
    "9999-12-31 23:59:59.999999",
];
const MOMENTS: &[Sample] = &[
    sample("DATE", &["0001-01-01", "2024-02-29", "2024-03-01", "9999-12-31"]),
    sample("TIMESTAMP(0)", INSTANTS),
    sample("TIMESTAMP(6)", INSTANTS),
    sample("TIMESTAMP(0) WITH TIME ZONE", INSTANTS),
    sample("TIMESTAMP(6) WITH TIME ZONE", INSTANTS),
    sample("VARCHAR(30)", &["2024-02-29", "2024-02-29 20:00:00", "2024-02-29 20:00:00.5"]),
];

const CLOCKS: &[&str] =
    &["00:00:00", "20:00:00", "20:00:00.5", "01:00:00+05:00", "23:59:59.999999"];
const SPANS: &[Sample] = &[
    sample("TIME(0)", CLOCKS),
    sample("TIME(6)", CLOCKS),
    sample("TIME(1) WITH TIME ZONE", CLOCKS),
    sample("INTERVAL DAY(2)", &["0", "1", "-99"]),
    sample("INTERVAL HOUR(4)", &["0", "24", "25", "9999", "-2376"]),
    sample("INTERVAL HOUR(2) TO SECOND(1)", &["24:00:00", "24:00:00.5", "0:00:00"]),
    sample("INTERVAL YEAR(2)", &["0", "1", "-99"]),
    sample("INTERVAL MONTH(4)", &["0", "12", "13", "9999"]),
];

const BYTES: &[Sample] = &[
    sample("BYTE(3)", &["'00'XB", "'01'XB", "'0001'XB", "'FFFFFF'XB"]),
    sample("VARBYTE(4)", &["'00'XB", "'01'XB", "'0100'XB", "'0001'XB", "'FFFFFF01'XB"]),
];

/// A sample's rows `(id, v)`, in tables that are each laid out in another way.
struct Side {
    ty: &'static str,
    /// Spread by `id`, by `v`, with a NUSI on `v`, and partitioned by a function of `v`.
    tables: [String; 4],
    /// The `id` and a constant for the `v` of each row.
    rows: Vec<(usize, String)>,
}

/// Tells equal values apart wherever their spelling differs.
const BY_SPELLING: &str =
    "PARTITION BY RANGE_N(CHARACTER_LENGTH(CAST(v AS VARCHAR(64))) BETWEEN 0 AND 64 EACH 1)";

impl Side {
    fn new(db: &mut Db, number: usize, Sample { ty, values }: &Sample) -> Self {
        let tables =
            ["plain", "hashed", "indexed", "parted"].map(|kind| format!("{kind}_{number}"));
        let layouts = [
            "UNIQUE PRIMARY INDEX (id)",
            "PRIMARY INDEX (v)",
            "PRIMARY INDEX (id) INDEX (v)",
            &format!("PRIMARY INDEX (id) {}", partitioning(ty)),
        ];
        for (table, layout) in tables.iter().zip(layouts) {
            drop(db.run(&format!("CREATE MULTISET TABLE {table} (id INTEGER, v {ty}) {layout}")));
        }
        let constant = |text: &&str| match text.ends_with("XB") {
            true => format!("CAST({text} AS {ty})"),
            false => format!("CAST('{text}' AS {ty})"),
        };
        let mut rows: Vec<(usize, String)> = values.iter().map(constant).enumerate().collect();
        rows.retain(|(id, value)| {
            let outcome =
                db.0.execute(&format!("INSERT INTO {} VALUES ({id}, {value})", tables[0]));
            outcome
                .error()
                .inspect(|error| assert_eq!(error.code(), 2616, "{value}: {error}"))
                .is_none()
        });
        for table in &tables[1..] {
            drop(db.run(&format!("INSERT INTO {table} SELECT * FROM {}", tables[0])));
        }
        Self { ty, tables, rows }
    }

    fn ids(&self) -> impl Iterator<Item = usize> + '_ {
        self.rows.iter().map(|(id, _)| *id)
    }
}

fn partitioning(ty: &str) -> &'static str {
    match ty.split(['(', ' ']).next().unwrap() {
        "BYTEINT" | "SMALLINT" | "INTEGER" | "BIGINT" | "DECIMAL" | "NUMBER" => {
            "PARTITION BY RANGE_N(v BETWEEN -128 AND 7 EACH 5, NO RANGE)"
        }
        "BYTE" | "VARBYTE" => "PARTITION BY RANGE_N(BYTES(v) BETWEEN 0 AND 4 EACH 1)",
        _ if ty.starts_with("TIMESTAMP") && ty.ends_with("ZONE") => {
            "PARTITION BY RANGE_N(CAST(v AS DATE AT SOURCE) BETWEEN DATE '2024-02-01' AND DATE \
             '2024-03-31' EACH INTERVAL '1' DAY, NO RANGE)"
        }
        _ => BY_SPELLING,
    }
}

type Pairs = BTreeSet<(usize, usize)>;

fn pairs_of(rows: Vec<String>) -> Pairs {
    let pair =
        |row: &String| row.split_once('|').map(|(a, b)| (a.parse().unwrap(), b.parse().unwrap()));
    let pairs: Pairs = rows.iter().filter_map(pair).collect();
    assert_eq!(pairs.len(), rows.len(), "a pair is repeated: {rows:?}");
    pairs
}

fn ids_of(rows: Vec<String>) -> BTreeSet<usize> {
    rows.iter().map(|id| id.parse().unwrap()).collect()
}

/// Two sides, and the pairs of their rows that are equal.
struct Meeting<'a> {
    db: &'a mut Db,
    a: &'a Side,
    b: &'a Side,
    equal: Pairs,
}

impl<'a> Meeting<'a> {
    /// `None` if the two types cannot be compared.
    fn new(db: &'a mut Db, a: &'a Side, b: &'a Side) -> Option<Self> {
        let probe = db.0.execute(&format!(
            "EXPLAIN SELECT a.v = b.v FROM {} a, {} b",
            a.tables[0], b.tables[0]
        ));
        let mut meeting = Self { db, a, b, equal: Pairs::new() };
        meeting.equal = probe.error().is_none().then(|| meeting.pairs_where("a.v = b.v"))?;
        Some(meeting)
    }

    /// The condition is only computed, so that the optimizer can make nothing of it.
    fn pairs_where(&mut self, condition: &str) -> Pairs {
        let (a, b) = (&self.a.tables[0], &self.b.tables[0]);
        let sql = format!(
            "SELECT a.id, b.id, CASE WHEN {condition} THEN 1 END FROM {a} a CROSS JOIN {b} b"
        );
        let outcome = self.db.0.execute(&sql);
        assert!(
            outcome.error().is_none(),
            "{} with {}: {sql}: {:?}",
            self.a.ty,
            self.b.ty,
            outcome.error()
        );
        pairs_of(
            rows_of(&outcome)
                .iter()
                .filter_map(|row| Some(row.strip_suffix("|1")?.to_owned()))
                .collect(),
        )
    }

    /// For `b`'s values written as constants. A text constant that spells a number is that number,
    /// so it keeps the digits that a text column loses on its way to FLOAT.
    fn pairs_with_constants(&mut self, op: &str) -> Pairs {
        let is_exact = ["BYTEINT", "SMALLINT", "INTEGER", "BIGINT", "DECIMAL", "NUMBER"];
        let is_exact = is_exact.iter().any(|name| self.a.ty.starts_with(name));
        let b = if is_exact && self.b.ty.starts_with("VARCHAR") {
            "CAST(b.v AS NUMBER)"
        } else {
            "b.v"
        };
        self.pairs_where(&format!("a.v {op} {b}"))
    }

    #[track_caller]
    fn expect<T: PartialEq + std::fmt::Debug>(&self, found: T, expected: T, what: &str) {
        assert_eq!(found, expected, "{} with {}: {what}", self.a.ty, self.b.ty);
    }

    fn matched(&self) -> BTreeSet<usize> {
        self.equal.iter().map(|(a, _)| *a).collect()
    }

    fn joins(&mut self, used: &mut Vec<JoinMethod>) {
        let ways = [
            ("HashJoin", 0, 1),
            ("MergeJoin", 0, 0),
            ("MergeJoin", 1, 1),
            ("NestLoop", 0, 1),
            ("NestLoop", 3, 2),
        ];
        for (method, a, b) in ways {
            let (a, b) = (&self.a.tables[a], &self.b.tables[b]);
            let sql = format!(
                "/*+ Leading((a b)) {method}(a b) */ SELECT a.id, b.id FROM {a} a JOIN {b} b \
                 ON a.v = b.v"
            );
            let outcome = self.db.run(&sql);
            used.extend(outcome.steps().filter_map(|step| step.join_method()));
            self.expect(&pairs_of(rows_of(&outcome)), &self.equal, &sql);
        }
        for id in self.a.ids() {
            let (a, b) = (&self.a.tables[0], &self.b.tables[1]);
            let sql = format!("SELECT b.id FROM {a} a JOIN {b} b ON a.v = b.v WHERE a.id = {id}");
            let outcome = self.db.run(&sql);
            used.extend(outcome.steps().filter_map(|step| step.join_method()));
            let expected = self.equal.iter().filter(|(a, _)| *a == id).map(|(_, b)| *b).collect();
            self.expect(ids_of(rows_of(&outcome)), expected, &sql);
        }
    }

    fn memberships(&mut self) {
        let (a, b) = (&self.a.tables[1], &self.b.tables[0]);
        let list: Vec<&str> = self.b.rows.iter().map(|(_, value)| value.as_str()).collect();
        let equal_to_constants = self.pairs_with_constants("=");
        let all: BTreeSet<usize> = self.a.ids().collect();
        for (members, equal) in
            [(format!("SELECT v FROM {b}"), &self.equal), (list.join(", "), &equal_to_constants)]
        {
            let matched: BTreeSet<usize> = equal.iter().map(|(a, _)| *a).collect();
            for (negation, expected) in [("NOT", &all - &matched), ("", matched)] {
                let sql = format!("SELECT id FROM {a} WHERE v {negation} IN ({members})");
                let found = ids_of(self.db.rows(&sql));
                self.expect(found, expected, &sql);
            }
        }
    }

    /// By the primary index, a NUSI and partition elimination.
    fn lookups(&mut self) {
        let [equal, below] = ["=", "<"].map(|op| self.pairs_with_constants(op));
        for (id, value) in &self.b.rows {
            for (table, op, pairs) in
                [(1, "=", &equal), (2, "=", &equal), (3, "=", &equal), (3, "<", &below)]
            {
                let sql = format!("SELECT id FROM {} WHERE v {op} {value}", self.a.tables[table]);
                let expected = pairs.iter().filter(|(_, b)| b == id).map(|(a, _)| *a).collect();
                let found = ids_of(self.db.rows(&sql));
                self.expect(found, expected, &sql);
            }
        }
    }

    /// Each row of one side meets the other side alone, so that its duplicates do not hide it.
    fn set_operations(&mut self) {
        let (a, b) = (&self.a.tables[0], &self.b.tables[0]);
        // Numbers do not stand beside text, dates or intervals in one column.
        if self
            .db
            .0
            .execute(&format!("SELECT v FROM {a} UNION SELECT v FROM {b}"))
            .error()
            .is_some_and(|error| error.code() == 3654)
        {
            return;
        }
        for id in self.a.ids() {
            let is_matched = self.matched().contains(&id);
            for (op, is_kept) in
                [("INTERSECT", is_matched), ("EXCEPT", !is_matched), ("INTERSECT ALL", is_matched)]
            {
                let sql = format!("SELECT v FROM {a} WHERE id = {id} {op} SELECT v FROM {b}");
                let found = self.db.rows(&sql).len();
                self.expect(found, is_kept.into(), &sql);
            }
        }
    }

    fn functions(&mut self) {
        for condition in [
            "NULLIF(a.v, b.v) IS NULL",
            "DECODE(a.v, b.v, 1) = 1",
            "CASE a.v WHEN b.v THEN 1 END = 1",
        ] {
            let found = self.pairs_where(condition);
            self.expect(&found, &self.equal, condition);
        }
        for (function, chosen) in [("GREATEST", ["a.v", "b.v"]), ("LEAST", ["b.v", "a.v"])] {
            let [first, second] = chosen.map(|side| format!("{function}(a.v, b.v) = {side}"));
            let either = format!("(a.v >= b.v AND {first}) OR (a.v <= b.v AND {second})");
            let all = self.a.rows.len() * self.b.rows.len();
            let found = self.pairs_where(&either).len();
            self.expect(found, all, &either);
        }
    }

    /// `a` is the child, and `b` the parent.
    fn foreign_key(&mut self) {
        let create = format!(
            "CREATE TABLE parent (id INTEGER, v {} NOT NULL) UNIQUE PRIMARY INDEX (v);
             CREATE TABLE child (id INTEGER, v {} REFERENCES parent (v)) PRIMARY INDEX (v)",
            self.b.ty, self.a.ty
        );
        // Only types of one kind can be related.
        if self.db.0.execute(&create).error().is_some() {
            return;
        }
        let mut succeeds = |sql: String, refusal: u16| {
            let outcome = self.db.0.execute(&sql);
            outcome
                .error()
                .inspect(|error| assert_eq!(error.code(), refusal, "{sql}: {error}"))
                .is_none()
        };
        let insert = |table: &str, (id, value): &(usize, String)| {
            format!("INSERT INTO {table} VALUES ({id}, {value})")
        };
        let mut parents: BTreeSet<usize> = self
            .b
            .rows
            .iter()
            .filter(|row| succeeds(insert("parent", row), 2801))
            .map(|(id, _)| *id)
            .collect();
        let has_parent = |child: usize, parents: &BTreeSet<usize>| {
            parents.iter().any(|parent| self.equal.contains(&(child, *parent)))
        };
        let types = format!("{} refers to {}", self.a.ty, self.b.ty);
        for row in &self.a.rows {
            assert_eq!(
                succeeds(insert("child", row), 2700),
                has_parent(row.0, &parents),
                "{types}: {row:?}"
            );
        }
        let children: Vec<usize> =
            self.a.ids().filter(|child| has_parent(*child, &parents)).collect();
        for parent in parents.clone() {
            let others = &parents - &BTreeSet::from([parent]);
            let can_go = children.iter().all(|child| has_parent(*child, &others));
            let is_deleted = succeeds(format!("DELETE FROM parent WHERE id = {parent}"), 2700);
            assert_eq!(is_deleted, can_go, "{types}: parent {parent}");
            parents = if is_deleted { others } else { parents };
        }
        drop(self.db.run("DROP TABLE child; DROP TABLE parent"));
    }

    /// For a side that meets itself.
    fn unique_keys(&mut self) {
        let ty = self.a.ty;
        let layouts = [
            "UNIQUE PRIMARY INDEX (v)".to_owned(),
            "PRIMARY INDEX (id) UNIQUE INDEX (v)".to_owned(),
            format!("UNIQUE PRIMARY INDEX (v) {}", partitioning(ty)),
        ];
        let is_first = |id: usize| self.equal.iter().all(|&(a, b)| a != id || b >= id);
        for layout in layouts {
            drop(
                self.db.run(&format!("CREATE MULTISET TABLE keyed (id INTEGER, v {ty}) {layout}")),
            );
            let at_once =
                self.db.0.execute(&format!("INSERT INTO keyed SELECT * FROM {}", self.a.tables[0]));
            self.expect(at_once.error().is_none(), self.a.ids().all(is_first), &layout);
            drop(self.db.run("DELETE FROM keyed"));
            for (id, value) in &self.a.rows {
                let outcome =
                    self.db.0.execute(&format!("INSERT INTO keyed VALUES ({id}, {value})"));
                self.expect(
                    outcome.error().is_none(),
                    is_first(*id),
                    &format!("{layout}: {value}"),
                );
            }
            drop(self.db.run("DROP TABLE keyed"));
        }
        let table = &self.a.tables[0];
        let distinct =
            self.db.rows(&format!("SELECT v FROM {table} UNION SELECT v FROM {table}")).len();
        self.expect(distinct, self.a.ids().filter(|id| is_first(*id)).count(), "UNION");
    }
}

/// Returns the join methods that ran.
fn check_every_pair(samples: &[Sample], amps: usize) -> Vec<JoinMethod> {
    let db = &mut Db::with(
        ampsim::Config::default().amps(amps).threads(1).set("default_table_kind", "multiset"),
    );
    let sides: Vec<Side> =
        samples.iter().enumerate().map(|(number, sample)| Side::new(db, number, sample)).collect();
    let (mut used, mut equal_across_types) = (Vec::new(), 0);
    for (a, b) in sides.iter().flat_map(|a| sides.iter().map(move |b| (a, b))) {
        let Some(mut meeting) = Meeting::new(db, a, b) else { continue };
        meeting.joins(&mut used);
        meeting.memberships();
        meeting.lookups();
        meeting.set_operations();
        meeting.functions();
        meeting.foreign_key();
        if a.ty == b.ty {
            meeting.unique_keys();
        } else {
            equal_across_types += meeting.equal.len();
        }
    }
    assert!(equal_across_types > 0);
    used
}

macro_rules! families {
    ($($name:ident: $samples:expr;)*) => {$(
        mod $name {
            use super::*;

            #[test]
            fn agree_on_1_amp() {
                check_every_pair($samples, 1);
            }

            #[test]
            fn agree_on_7_amps() {
                let used = check_every_pair($samples, 7);
                use JoinMethod::{Bnl, Hash, Merge, Nested};
                for method in [Nested, Merge, Hash, Bnl] {
                    assert!(used.contains(&method), "no {method:?} join ran");
                }
            }
        }
    )*};
}

families! {
    numbers: NUMBERS;
    dates_and_intervals_as_numbers: COUNTED;
    texts: TEXTS;
    dates_and_timestamps: MOMENTS;
    times_and_intervals: SPANS;
    bytes: BYTES;
}

/// The reference is itself right: exact numbers are equal just when their digits are.
#[test]
fn exact_numbers_are_equal_by_value() {
    let db = &mut Db::new(3);
    let exact = NUMBERS.iter().filter(|sample| !["FLOAT", "VARCHAR(20)"].contains(&sample.ty));
    let sides: Vec<_> =
        exact.enumerate().map(|(number, sample)| (sample, Side::new(db, number, sample))).collect();
    for ((a_sample, a), (b_sample, b)) in
        sides.iter().flat_map(|a| sides.iter().map(move |b| (a, b)))
    {
        let all = a.ids().flat_map(|a| b.ids().map(move |b| (a, b)));
        let expected: Pairs =
            all.filter(|&(a, b)| a_sample.values[a] == b_sample.values[b]).collect();
        assert_eq!(Meeting::new(db, a, b).unwrap().equal, expected, "{} with {}", a.ty, b.ty);
    }
}
