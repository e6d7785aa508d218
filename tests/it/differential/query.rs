//! Random queries, each with only one right answer: whatever depends on order is ordered by all
//! that shows.

use std::cell::{Cell, RefCell};

use super::dialect::either;
use super::dice::{Dice, joined, list};
use super::expr::{Origin, Term};
use super::schema::{Kind, Table};
use super::tuning;

/// The most combinations of rows that a request's tables should make, which bounds SQLite's nested
/// loops.
pub const COMBINATIONS: usize = 50_000;

/// Writes one request.
pub struct Writer<'a> {
    pub dice: &'a Dice,
    pub tables: &'a [Table],
    /// The queries of the WITH clause, each with its name and a bound on its rows.
    pub shared: RefCell<Vec<(String, Query, usize)>>,
    /// The aliases of each FROM clause, for hints to name.
    pub joins: RefCell<Vec<Vec<String>>>,
    names: Cell<usize>,
    pub combinations: Cell<usize>,
    /// How many more queries it may nest.
    nestings: Cell<usize>,
}

#[derive(Clone)]
pub struct Query {
    pub sql: String,
    pub names: Vec<String>,
    pub kinds: Vec<Kind>,
    pub is_ordered: bool,
}

impl Query {
    pub fn terms(&self, alias: &str) -> Vec<Term> {
        let term = |(name, kind): (&String, &Kind)| Term {
            sql: kind.collated(&format!("{alias}.{name}")),
            kind: *kind,
            origin: Origin::Computed,
        };
        self.names.iter().zip(&self.kinds).map(term).collect()
    }

    fn items(&self, values: impl IntoIterator<Item = String>) -> String {
        list(values.into_iter().zip(&self.names), |(value, name)| format!("{value} AS {name}"))
    }
}

impl<'a> Writer<'a> {
    /// A request and hints for it. One that overruns the bound, for want of a small table, is drawn
    /// again.
    pub fn draw<T>(dice: &'a Dice, tables: &'a [Table], write: impl Fn(&Self) -> T) -> (T, String) {
        loop {
            let writer = Self::new(dice, tables);
            let written = write(&writer);
            let shared = writer.shared.borrow();
            if shared
                .iter()
                .map(|shared| shared.2)
                .chain([writer.combinations.get()])
                .all(|rows| rows <= COMBINATIONS)
            {
                return (written, tuning::hints(dice, &writer.joins.borrow()));
            }
        }
    }

    fn new(dice: &'a Dice, tables: &'a [Table]) -> Self {
        Self {
            dice,
            tables,
            shared: RefCell::default(),
            joins: RefCell::default(),
            names: Cell::new(0),
            combinations: Cell::new(1),
            nestings: Cell::new(dice.pick(&[0, 1, 1, 2, 2, 3, 5])),
        }
    }

    pub fn request(&self) -> Query {
        let definitions: Vec<_> =
            (0..self.dice.pick(&[0, 0, 0, 0, 0, 0, 1, 2])).map(|_| self.define()).collect();
        let mut query = self.read_twice().unwrap_or_else(|| self.query(&[], &self.kinds()));
        if !query.is_ordered && self.dice.chance(30) {
            query = self.ordered(query);
        }
        if !definitions.is_empty() {
            query.sql = format!("WITH RECURSIVE {} {}", definitions.join(", "), query.sql);
        }
        query
    }

    /// Now and then, two reads of a WITH query, each with a condition of its own.
    fn read_twice(&self) -> Option<Query> {
        let (name, query, rows) = self.shared.borrow().last().cloned()?;
        if !self.dice.chance(30) {
            return None;
        }
        self.charge(rows.saturating_mul(rows));
        let (a, b) = (self.name("x"), self.name("x"));
        let (left, right) = (query.terms(&a), query.terms(&b));
        let [on_left, on_right] =
            [&left, &right].map(|terms| self.plainly(|| self.condition(terms, 1)));
        let (heading, link) = (self.heading(&query.kinds), self.link(&left, &right));
        let items = heading.items(left.into_iter().map(|term| term.sql));
        let sql = format!(
            "SELECT {items} FROM {name} {a}, {name} {b} \
             WHERE ({link}) AND ({on_left}) AND ({on_right})"
        );
        Some(Query { sql, ..heading })
    }

    pub fn may_nest(&self) -> bool {
        self.nestings.get() > 0 && self.combinations.get() < COMBINATIONS
    }

    pub fn nested<T>(&self, write: impl FnOnce() -> T) -> T {
        self.nestings.set(self.nestings.get().saturating_sub(1));
        write()
    }

    /// Writes something that has no subquery.
    pub fn plainly<T>(&self, write: impl FnOnce() -> T) -> T {
        let nestings = self.nestings.replace(0);
        let written = write();
        self.nestings.set(nestings);
        written
    }

    pub fn name(&self, prefix: &str) -> String {
        self.names.set(self.names.get() + 1);
        format!("{prefix}{}", self.names.get())
    }

    pub fn kinds(&self) -> Vec<Kind> {
        let kind = |_| {
            self.dice.pick(&self.tables[self.dice.roll(0..=self.tables.len() - 1)].columns).kind
        };
        std::iter::once(Kind::Integer).chain((0..self.dice.roll(0..=3)).map(kind)).collect()
    }

    fn heading(&self, kinds: &[Kind]) -> Query {
        let names = kinds.iter().map(|_| self.name("k")).collect();
        Query { sql: String::new(), names, kinds: kinds.to_vec(), is_ordered: false }
    }

    fn define(&self) -> String {
        let (name, before) = (self.name("w"), self.combinations.get());
        let mut query = self.nested(|| self.query(&[], &self.kinds()));
        if self.dice.chance(35) && self.combinations.get() < 100 {
            query = self.recursive(&name, query);
        }
        let definition = format!("{name} ({}) AS ({})", query.names.join(", "), query.sql);
        let rows = self.combinations.replace(before) / before;
        self.shared.borrow_mut().push((name, query, rows));
        definition
    }

    /// Two rounds from the seed, each joined to a table. The first column counts them.
    fn recursive(&self, name: &str, seed: Query) -> Query {
        let heading = self.heading(&[&[Kind::Integer], &seed.kinds[..]].concat());
        let (source, before) = (self.name("x"), self.combinations.get());
        let first = list(seed.terms(&source), |term| term.sql);
        let (table, _, terms) = self.plainly(|| self.source(&[]));
        self.charge(self.combinations.get() / before);
        let previous = heading.terms(name);
        let scope = [&previous[1..], &terms[..]].concat();
        let next = list(&seed.kinds, |kind| self.value(&scope, *kind, 0));
        let (round, link) = (&previous[0].sql, self.link(&previous, &terms));
        let sql = format!(
            "SELECT 0, {first} FROM ({}) {source} UNION ALL \
             SELECT {round} + 1, {next} FROM {name}, {table} WHERE {link} AND {round} < 2",
            seed.sql
        );
        Query { sql, ..heading }
    }

    pub fn query(&self, outer: &[Term], kinds: &[Kind]) -> Query {
        let query = match self.dice.roll(0..=19) {
            0..=2 if self.may_nest() => self.nested(|| self.set_operation(outer, kinds)),
            3 if outer.is_empty() => self.rollup(kinds),
            _ => self.select(outer, kinds),
        };
        if self.dice.chance(12) {
            self.limited(query, self.dice.pick(&[1, 2, 3, 10]))
        } else {
            query
        }
    }

    fn ordered(&self, query: Query) -> Query {
        let positions = self.dice.shuffled(&Vec::from_iter(1..=query.kinds.len()));
        let keys = list(positions, |position| format!("{position}{}", self.direction()));
        Query { sql: format!("{} ORDER BY {keys}", query.sql), is_ordered: true, ..query }
    }

    fn direction(&self) -> &'static str {
        self.dice.pick(&["", "", "", " DESC", " DESC", " NULLS LAST", " DESC NULLS FIRST"])
    }

    pub fn limited(&self, query: Query, rows: usize) -> Query {
        let query = self.ordered(query);
        Query {
            sql: format!("{} LIMIT {rows}{}", query.sql, self.dice.maybe(20, " OFFSET 2")),
            ..query
        }
    }

    fn set_operation(&self, outer: &[Term], kinds: &[Kind]) -> Query {
        let (left, right) = (self.select(outer, kinds), self.select(outer, kinds));
        let operator = self.dice.pick(&["UNION", "UNION", "INTERSECT", "EXCEPT"]);
        let all = self.dice.maybe(45, " ALL");
        let mut sql = format!("{} {operator}{all} {}", left.sql, right.sql);
        if operator != "UNION" && !all.is_empty() {
            // SQLite has neither; numbering the copies of each row makes them differ.
            let numbered = |query: &Query| {
                let columns = list(query.terms("s"), |term| term.sql);
                let items = left.items(query.terms("s").into_iter().map(|term| term.sql));
                format!(
                    "SELECT {items}, ROW_NUMBER() OVER (PARTITION BY {columns}) FROM ({}) s",
                    query.sql
                )
            };
            let items = left.items(left.terms("s").into_iter().map(|term| term.sql));
            sql = either(
                sql,
                format!(
                    "SELECT {items} FROM ({} {operator} {}) s",
                    numbered(&left),
                    numbered(&right)
                ),
            );
        }
        Query { sql, ..left }
    }

    fn rollup(&self, kinds: &[Kind]) -> Query {
        let (heading, (from, scope)) = (self.heading(kinds), self.rows_clauses(&[]));
        let keys = self.dice.some(&scope, 1..=3);
        let column = |kind: &Kind| match keys.iter().position(|key| key.kind == *kind) {
            Some(key) if self.dice.chance(60) => (keys[key].sql.clone(), Some(key)),
            _ => (kind.collated(&self.aggregate(&scope, *kind, 15).sql), None),
        };
        let columns: Vec<_> = kinds.iter().map(column).collect();
        let level = |kept: usize| {
            let value = |((sql, key), kind): (&(String, Option<usize>), &Kind)| {
                if key.is_some_and(|key| key >= kept) { kind.collated("NULL") } else { sql.clone() }
            };
            let items = heading.items(columns.iter().zip(kinds).map(value));
            let groups = if kept == 0 { "" } else { " GROUP BY " }.to_owned()
                + &list(&keys[..kept], |key| key.sql.clone());
            format!(
                "SELECT {} FROM (SELECT {items}, COUNT(*) {from}{groups})",
                heading.names.join(", ")
            )
        };
        let items = heading.items(columns.iter().map(|(sql, _)| sql.clone()));
        let ours = format!(
            "SELECT {items} {from} GROUP BY ROLLUP ({})",
            list(&keys, |key| key.sql.clone())
        );
        let theirs = joined((0..=keys.len()).rev(), " UNION ALL ", level);
        Query { sql: either(ours, theirs), ..heading }
    }

    pub fn select(&self, outer: &[Term], kinds: &[Kind]) -> Query {
        let (dice, heading) = (self.dice, self.heading(kinds));
        let (mut clauses, mut scope) = self.rows_clauses(outer);
        if dice.chance(25) {
            clauses += &self.group(&mut scope, kinds);
        }
        let is_windowed = dice.chance(12);
        if !is_windowed && dice.chance(15) {
            scope.extend(dice.some(outer, 1..=2));
        }
        let depth = || if is_windowed { 0 } else { dice.pick(&[0, 0, 1, 2]) };
        let mut values: Vec<_> =
            kinds.iter().map(|kind| self.value(&scope, *kind, depth())).collect();
        if is_windowed {
            let position = dice.roll(0..=kinds.len() - 1);
            values[position] = self.window(&scope, kinds[position]);
            if dice.chance(35) {
                let test =
                    format!("{} <= {}", heading.names[position], self.literal(kinds[position]));
                let select = format!("SELECT {} {clauses}", heading.items(values));
                let sql = either(
                    format!("{select} QUALIFY {test}"),
                    format!("SELECT * FROM ({select}) WHERE {test}"),
                );
                return Query { sql, ..heading };
            }
        }
        Query {
            sql: format!(
                "SELECT {}{} {clauses}",
                dice.maybe(15, "DISTINCT "),
                heading.items(values)
            ),
            ..heading
        }
    }

    /// The GROUP BY and HAVING clauses. The scope becomes the keys and some aggregates.
    fn group(&self, scope: &mut Vec<Term>, kinds: &[Kind]) -> String {
        let dice = self.dice;
        let keys =
            dice.some(scope, 1..=3).into_iter().map(|key| Term { origin: Origin::Computed, ..key });
        let keys: Vec<_> = keys.collect();
        let clause = format!(" GROUP BY {}", list(&keys, |key| key.sql.clone()));
        let aggregates = kinds.iter().map(|kind| {
            let aggregate = self.aggregate(scope, *kind, 20);
            Term { sql: kind.collated(&aggregate.sql), ..aggregate }
        });
        *scope = keys.into_iter().chain(aggregates).collect();
        if dice.chance(30) {
            format!("{clause} HAVING {}", self.condition(scope, 1))
        } else {
            clause
        }
    }

    fn window(&self, scope: &[Term], kind: Kind) -> String {
        let dice = self.dice;
        let keys =
            |terms: Vec<Term>| list(terms, |term| format!("{}{}", term.sql, self.direction()));
        let partition = match dice.some(scope, 0..=2) {
            terms if terms.is_empty() => String::new(),
            terms => format!("PARTITION BY {} ", list(terms, |term| term.sql)),
        };
        let (total, partial) = (keys(dice.shuffled(scope)), keys(dice.some(scope, 1..=2)));
        let frame = dice.pick(&[
            "UNBOUNDED PRECEDING AND CURRENT ROW",
            "2 PRECEDING AND 1 FOLLOWING",
            "3 PRECEDING AND 1 PRECEDING",
            "1 FOLLOWING AND UNBOUNDED FOLLOWING",
            "UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING",
        ]);
        let framed = format!("ORDER BY {total} ROWS BETWEEN {frame}");
        let value = self.value(scope, kind, 0);
        let (call, order) = match (kind, dice.roll(0..=9)) {
            (Kind::Integer, 0 | 1) => {
                (dice.pick(&["ROW_NUMBER()", "NTILE(3)"]).into(), format!("ORDER BY {total}"))
            }
            (Kind::Integer, 2 | 3) => {
                (dice.pick(&["RANK()", "DENSE_RANK()"]).into(), format!("ORDER BY {partial}"))
            }
            (_, 0 | 4) => {
                let function = dice.pick(&["LAG", "LEAD"]);
                (format!("{function}({value}, {})", dice.roll(1..=2)), format!("ORDER BY {total}"))
            }
            (_, 1 | 5) => {
                (format!("{}({value})", dice.pick(&["FIRST_VALUE", "LAST_VALUE"])), framed)
            }
            (_, 2 | 6 | 7) => (self.aggregate(scope, kind, 0).sql, String::new()),
            _ => (self.aggregate(scope, kind, 0).sql, framed),
        };
        kind.collated(&format!("{call} OVER ({partition}{order})"))
    }
}
