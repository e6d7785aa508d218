//! One case: the same tables in both engines, and requests whose results are compared.

mod partitioned;

use std::collections::BTreeMap;

use ampsim::{Cell, Config, Outcome, Session, System};
use rusqlite::Connection;
use rusqlite::types::Value;

use super::change::Change;
use super::dialect::Dialect::{Ampsim, Sqlite};
use super::dialect::either;
use super::dice::{Dice, joined, list};
use super::foreign_key::ForeignKey;
use super::query::{Query, Writer};
use super::schema::{Kind, Table, names};
use super::{tuning, warehouse};

pub const QUERIES: usize = 50;
/// The rows that a random table may start with.
const SIZES: &[usize] = &[0, 1, 4, 8, 8, 16, 16, 30, 30, 70, 250];

/// The errors for a duplicate key, row or index value, for a NULL where none may be, and for a row
/// that fails a CHECK or has no parent.
const DUPLICATE: &[u16] = &[2801, 2802, 2803];
const MISSING_VALUE: &[u16] = &[3604, 3811];
const FAILED_CHECK: &[u16] = &[5317];
const ORPHAN: &[u16] = &[2700];

/// What EXPLAIN WHY says of each.
pub const REWRITES: &[&str] = &[
    "chosen: a partial GROUP BY of",
    "chosen: a partial GROUP BY in",
    "chosen: the join done in",
    "chosen: the rows spread",
    "chosen: the source merged",
    "chosen: an inclusion join",
    "not read:",
    "common step:",
];

#[derive(Default)]
pub struct Tally {
    /// Those whose answers were compared.
    pub queries: usize,
    pub with_rows: usize,
    pub changes: usize,
    /// The changes that were refused for a foreign key.
    pub orphaning_changes: usize,
    /// How often each join method ran.
    pub joins: BTreeMap<String, usize>,
    /// How many plans of queries on a fact table had each of [`warehouse::FEATURES`].
    pub features: BTreeMap<&'static str, usize>,
    /// How often each of [`REWRITES`] was drawn.
    pub rewrites: BTreeMap<&'static str, usize>,
    /// For each kind of join index, how many queries read one.
    pub join_indexes: BTreeMap<String, usize>,
    pub failures: Vec<Failure>,
}

pub struct Failure {
    pub seed: u64,
    pub request: String,
    pub difference: String,
    pub script: String,
}

struct Case<'a> {
    seed: u64,
    dice: &'a Dice,
    ampsim: Session,
    sqlite: Connection,
    tables: Vec<Table>,
    /// The requests that brought the system to its state.
    script: String,
    tally: &'a mut Tally,
}

/// After a failed change, the engines no longer hold the same rows.
struct Diverged;

/// Random tables, and queries of every kind.
pub fn run(seed: u64, tally: &mut Tally) {
    run_with(seed, tally, |case| case.play());
}

/// A fact table beside random ones, and the queries of [`warehouse`].
pub fn run_on_fact_table(seed: u64, tally: &mut Tally) {
    run_with(seed, tally, |case| case.play_on_fact_table());
}

/// Random tables with join indexes, queries that could use those, and many changes.
pub fn run_with_join_indexes(seed: u64, tally: &mut Tally) {
    run_with(seed, tally, |case| case.play_with_join_indexes());
}

fn run_with(seed: u64, tally: &mut Tally, play: fn(&mut Case) -> Result<(), Diverged>) {
    let dice = &Dice::new(seed);
    let (amps, profile) = (dice.pick(&[1, 2, 3, 4, 7, 16, 100]), dice.pick(tuning::PROFILES));
    let config = Config::default().amps(amps).threads(1).profile(profile);
    let mut case = Case {
        seed,
        dice,
        ampsim: System::new(config).unwrap().session(),
        sqlite: Connection::open_in_memory().unwrap(),
        tables: Vec::new(),
        script: format!("-- ampsim run --amps {amps} --profile {profile}\n"),
        tally,
    };
    let (Ok(()) | Err(Diverged)) = play(&mut case);
}

impl Case<'_> {
    fn play_with_join_indexes(&mut self) -> Result<(), Diverged> {
        let dice = self.dice;
        self.prepare("SET default_casespecific = off")?;
        self.prepare(&format!("SET block_bytes = {}", dice.pick(&[64, 200, 512, 130_048])))?;
        for number in 0..dice.roll(2..=3) {
            self.create(Table::random(dice, format!("t{number}")), &[0, 4, 8, 8, 16, 16, 30])?;
        }
        let mut indexes = Vec::new();
        for number in 0..3 {
            let name = format!("ji{number}");
            let (index, _) = Writer::draw(dice, &self.tables, |writer| writer.join_index(&name));
            self.prepare(&index.statement)?;
            indexes.push(index);
        }
        for _ in 0..QUERIES / 2 {
            if dice.chance(5) {
                self.prepare(&tuning::statistics(dice, &dice.pick(&self.tables)))?;
            }
            if dice.chance(10) {
                self.prepare(&tuning::settings(dice))?;
            }
            if dice.chance(40) {
                self.change_at_random()?;
            }
            let index = dice.pick(&indexes);
            let (query, _) = Writer::draw(dice, &self.tables, |writer| writer.query_near(&index));
            let switch = dice.maybe(5, "/*+ Set(enable_joinindex off) */ ");
            let outcome = self.compare(switch, &query);
            if outcome.steps().any(|step| step.summary().contains(&index.name)) {
                *self.tally.join_indexes.entry(index.kind).or_default() += 1;
            }
        }
        Ok(())
    }

    fn play(&mut self) -> Result<(), Diverged> {
        let dice = self.dice;
        // Literals must be case-blind, to take the rule of whatever they are compared with.
        self.prepare("SET default_casespecific = off")?;
        self.prepare(&format!("SET block_bytes = {}", dice.pick(&[64, 200, 512, 130_048])))?;
        for number in 0..dice.roll(2..=4) {
            let (mut table, statements) = Table::random(dice, format!("t{number}"));
            table.check = dice.chance(20).then(|| table.random_check(dice));
            self.create((table, statements), SIZES)?;
        }
        // These tables are too small for the rewrites to pay.
        self.prepare(&format!("SET force_rewrites = {}", dice.pick(&["on", "off"])))?;
        let has_statistics = dice.chance(60);
        for round in 0..QUERIES {
            if round % 10 == 0 && has_statistics {
                self.prepare(&tuning::statistics(dice, &dice.pick(&self.tables)))?;
            }
            if dice.chance(15) {
                self.prepare(&tuning::settings(dice))?;
            }
            if dice.chance(20) {
                self.change_at_random()?;
            }
            let (query, hints) = Writer::draw(dice, &self.tables, Writer::request);
            self.compare(&hints, &query);
        }
        Ok(())
    }

    fn play_on_fact_table(&mut self) -> Result<(), Diverged> {
        let dice = self.dice;
        self.prepare("SET default_casespecific = off; SET block_bytes = 512")?;
        for number in 0..3 {
            self.create(Table::random(dice, format!("t{number}")), &[4, 8, 16])?;
        }
        self.prepare(&format!("SET block_bytes = {}", dice.pick(&[300, 450])))?;
        self.create(warehouse::fact_table(dice, "fact".into()), &[warehouse::FACT_ROWS])?;
        for table in self.tables.clone() {
            self.prepare(&warehouse::statistics(&table))?;
        }
        for round in 0..QUERIES {
            if round % 10 == 0 {
                self.prepare(&warehouse::settings(dice))?;
            }
            if dice.chance(8) {
                self.change_at_random()?;
            }
            let query = warehouse::query(dice, &self.tables);
            let plan = self.ampsim.execute(&format!("EXPLAIN WHY {}", Ampsim.spell(&query.sql)));
            let words: Vec<_> = plan.explain().unwrap_or_default().split_whitespace().collect();
            let plan = words.join(" ");
            for (feature, _) in warehouse::FEATURES.iter().filter(|(_, sign)| plan.contains(sign)) {
                *self.tally.features.entry(feature).or_default() += 1;
            }
            self.compare("", &query);
        }
        Ok(())
    }

    fn change_at_random(&mut self) -> Result<(), Diverged> {
        let dice = self.dice;
        let position = dice.roll(0..=self.tables.len() - 1);
        let (mut change, hints) =
            Writer::draw(dice, &self.tables, |writer| writer.change(&self.tables[position]));
        change.sql.insert_str(0, &either(hints, ""));
        self.change(position, &change, dice.chance(15))
    }

    /// Indexes and foreign keys are made before or after the rows come.
    fn create(
        &mut self,
        (mut table, mut statements): (Table, Vec<String>),
        sizes: &[usize],
    ) -> Result<(), Diverged> {
        let dice = self.dice;
        for _ in 0..dice.pick(&[0, 1, 1, 2]) {
            let foreign_key =
                ForeignKey::random(dice, &table, &self.tables, |sql| self.sqlite_numbers(sql));
            let is_new =
                |new: &ForeignKey| table.foreign_keys.iter().all(|old| old.parent != new.parent);
            if let Some(foreign_key) = foreign_key.filter(is_new) {
                statements.push(foreign_key.declaration(&table.name));
                table.foreign_keys.push(foreign_key);
            }
        }
        let (name, columns) = (&table.name, names(&table.columns));
        statements.extend(
            table.check.iter().map(|check| format!("ALTER TABLE {name} ADD CHECK ({check})")),
        );
        let mut sql = format!("CREATE TABLE {name} ({});", table.definitions());
        let rows: Vec<_> = (0..dice.pick(sizes)).map(|_| table.row(dice)).collect();
        sql.extend(rows.iter().map(|row| format!("INSERT INTO {name} VALUES {row};")));
        sql.extend(
            table.check.iter().map(|check| format!("DELETE FROM {name} WHERE NOT ({check});")),
        );
        sql.extend(
            table
                .foreign_keys
                .iter()
                .map(|key| format!("DELETE {};", key.orphans(name, &key.parent))),
        );
        let keys = table.keys.iter().map(|key| names(key)).chain(table.is_set.then_some(columns));
        sql.extend(keys.map(|key| keep_first(name, &key)));
        self.sqlite.execute_batch(&Sqlite.spell(&sql)).unwrap();
        let kept = self.sqlite_rows(&format!("SELECT rowid FROM {name}"), &[Kind::Integer]);
        let kept: Vec<_> =
            kept.iter().map(|rowid| &rows[rowid.parse::<usize>().unwrap() - 1]).collect();

        let (before, after) = statements.split_at(dice.roll(1..=statements.len()));
        let inserts = kept.chunks(dice.pick(&[1, 5, 100]));
        let inserts = inserts
            .map(|rows| format!("INSERT INTO {name} VALUES {}", list(rows, |row| row.to_string())));
        for statement in before.iter().cloned().chain(inserts).chain(after.iter().cloned()) {
            self.prepare(&statement)?;
        }
        self.tables.push(Table { rows: kept.len(), ..table });
        Ok(())
    }

    /// A request for ampsim alone, which must succeed.
    fn prepare(&mut self, sql: &str) -> Result<(), Diverged> {
        let sql = Ampsim.spell(sql);
        if let Some(error) = self.ampsim.execute(&sql).error() {
            return Err(self.fail(&sql, "", error.to_string()));
        }
        self.script += &format!("{sql};\n");
        Ok(())
    }

    fn change(
        &mut self,
        position: usize,
        change: &Change,
        is_rolled_back: bool,
    ) -> Result<(), Diverged> {
        let table = self.tables[position].clone();
        let (name, sql) = (&table.name, Ampsim.spell(&change.sql));
        let due_errors = self.draft(&table, change);
        self.tally_rewrites(&sql);
        if is_rolled_back {
            self.prepare("BT")?;
        }
        let outcome = self.ampsim.execute(&sql);
        match outcome.error() {
            None if due_errors.is_empty() => {}
            None => {
                return Err(self.fail(
                    &sql,
                    &change.sql,
                    "it breaks a constraint, yet succeeded".into(),
                ));
            }
            Some(error) if due_errors.contains(&error.code()) => {
                self.tally.orphaning_changes += usize::from(ORPHAN.contains(&error.code()));
            }
            Some(error) => return Err(self.fail(&sql, &change.sql, error.to_string())),
        }
        self.script += &format!("{sql};\n");
        self.tally.changes += 1;
        if outcome.error().is_none() && is_rolled_back {
            self.prepare("ROLLBACK")?;
        } else if outcome.error().is_none() {
            self.sqlite
                .execute_batch(&format!(
                    "DELETE FROM {name}; INSERT INTO {name} SELECT * FROM draft"
                ))
                .unwrap();
        }
        let kinds: Vec<_> = table.columns.iter().map(|column| column.kind).collect();
        let all = Query {
            sql: format!("SELECT * FROM {name}"),
            names: Vec::new(),
            kinds,
            is_ordered: false,
        };
        let expected = self.sqlite_rows(&all.sql, &all.kinds);
        self.tables[position].rows = expected.len();
        match difference(&self.ampsim.execute(&all.sql), expected, &all) {
            Some(difference) => {
                Err(self.fail(&sql, &change.sql, format!("after it, {difference}")))
            }
            None => Ok(()),
        }
    }

    /// Makes the change to SQLite's copy of the table, and gives the errors of the constraints that
    /// it breaks.
    fn draft(&self, table: &Table, change: &Change) -> Vec<u16> {
        let (name, columns) = (&table.name, names(&table.columns));
        let mut sql = format!(
            "DROP TABLE IF EXISTS draft; CREATE TABLE draft ({}); INSERT INTO draft SELECT * \
             FROM {name}; {};",
            table.definitions(),
            change.sql
        );
        if table.is_set && change.drops_duplicates {
            sql += &keep_first("draft", &columns);
        }
        let sql = Sqlite.spell(&sql);
        self.sqlite
            .execute_batch(&sql)
            .unwrap_or_else(|error| panic!("seed {}: {error}\n{sql}", self.seed));
        let keys = table.keys.iter().map(|key| names(key)).chain(table.is_set.then_some(columns));
        let repeats =
            keys.map(|key| format!("SELECT 1 FROM draft GROUP BY {key} HAVING COUNT(*) > 1"));
        let required = table.columns.iter().filter(|column| column.not_null);
        let nulls =
            required.map(|column| format!("SELECT 1 FROM draft WHERE {} IS NULL", column.name));
        let as_child = table.foreign_keys.iter().map(|key| key.orphans("draft", &key.parent));
        let as_parent = self.tables.iter().flat_map(|child| {
            let keys = child.foreign_keys.iter().filter(|key| key.parent == *name);
            keys.map(|key| key.orphans(&child.name, "draft"))
        });
        let orphans = as_child.chain(as_parent).map(|clauses| format!("SELECT 1 {clauses}"));

        let failures = table
            .check
            .iter()
            .map(|check| Sqlite.spell(&format!("SELECT 1 FROM draft WHERE NOT ({check})")));

        let checks = (repeats.map(|check| (check, DUPLICATE)))
            .chain(nulls.map(|check| (check, MISSING_VALUE)))
            .chain(failures.map(|check| (check, FAILED_CHECK)))
            .chain(orphans.map(|check| (check, ORPHAN)));
        let broken =
            checks.filter(|(check, _)| !self.sqlite_rows(check, &[Kind::Integer]).is_empty());
        broken.flat_map(|(_, errors)| errors).copied().collect()
    }

    fn compare(&mut self, hints: &str, query: &Query) -> Outcome {
        let sql = format!("{hints}{}", Ampsim.spell(&query.sql));
        let outcome = self.ampsim.execute(&sql);
        let expected = self.sqlite_rows(&Sqlite.spell(&query.sql), &query.kinds);
        self.tally_rewrites(&sql);
        self.tally.queries += 1;
        for method in outcome.steps().filter_map(|step| step.join_method()) {
            *self.tally.joins.entry(format!("{method:?}")).or_default() += 1;
        }
        self.tally.with_rows += usize::from(!expected.is_empty());
        if let Some(difference) = difference(&outcome, expected, query) {
            self.fail(&sql, &query.sql, difference);
        }
        outcome
    }

    /// For a sample of the requests, since each is planned again.
    fn tally_rewrites(&mut self, sql: &str) {
        if !self.dice.chance(25) {
            return;
        }
        let plan = self.ampsim.execute(&format!("EXPLAIN WHY {sql}"));
        for words in REWRITES
            .iter()
            .filter(|words| plan.explain().is_some_and(|text| text.contains(**words)))
        {
            *self.tally.rewrites.entry(words).or_default() += 1;
        }
    }

    fn sqlite_rows(&self, sql: &str, kinds: &[Kind]) -> Vec<String> {
        let cell = |value| match value {
            Value::Integer(number) => Cell::Integer(number),
            Value::Real(number) => Cell::Float(number),
            Value::Text(text) => Cell::Text(text),
            Value::Null | Value::Blob(_) => Cell::Null,
        };
        let mut statement = self
            .sqlite
            .prepare(sql)
            .unwrap_or_else(|error| panic!("seed {}: {error}\n{sql}", self.seed));
        let rows = statement
            .query_map([], |row| Ok(canonical((0..).map(|at| cell(row.get_unwrap(at))), kinds)));
        rows.unwrap().map(Result::unwrap).collect()
    }

    fn sqlite_numbers(&self, sql: &str) -> Vec<Vec<f64>> {
        let mut statement = self.sqlite.prepare(sql).unwrap();
        let width = statement.column_count();
        let rows =
            statement.query_map([], |row| (0..width).map(|column| row.get(column)).collect());
        rows.unwrap().map(Result::unwrap).collect()
    }

    fn fail(&mut self, request: &str, for_both: &str, difference: String) -> Diverged {
        let script = format!(
            "{}{request};\n-- {difference}\n-- SQLite: {}",
            self.script,
            Sqlite.spell(for_both)
        );
        self.tally.failures.push(Failure {
            seed: self.seed,
            request: request.to_owned(),
            difference,
            script,
        });
        Diverged
    }
}

fn keep_first(table: &str, key: &str) -> String {
    format!(
        "DELETE FROM {table} WHERE rowid NOT IN (SELECT MIN(rowid) FROM {table} GROUP BY {key});"
    )
}

/// A row as text, in which values that compare equal are the same.
fn canonical(cells: impl IntoIterator<Item = Cell>, kinds: &[Kind]) -> String {
    joined(kinds.iter().zip(cells), "|", |(kind, cell)| match (kind, cell.to_string()) {
        (_, text) if cell == Cell::Null => text,
        (Kind::Integer | Kind::Number, text) => {
            text.parse::<f64>().map_or(text, |number| (number + 0.0).to_string())
        }
        (Kind::CaseBlind, text) => text.trim_end().to_lowercase(),
        (_, text) => text.trim_end().to_owned(),
    })
}

fn difference(outcome: &Outcome, mut expected: Vec<String>, query: &Query) -> Option<String> {
    if let Some(error) = outcome.error() {
        return Some(error.to_string());
    }
    let mut found: Vec<_> = outcome.rows().map(|row| canonical(row, &query.kinds)).collect();
    if !query.is_ordered {
        found.sort();
        expected.sort();
    }
    let at = (0..found.len().max(expected.len())).find(|&at| found.get(at) != expected.get(at))?;
    Some(format!(
        "ampsim has {} rows and SQLite {}; row {at} is {:?} and {:?}",
        found.len(),
        expected.len(),
        found.get(at),
        expected.get(at)
    ))
}
