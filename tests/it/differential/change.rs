//! Random INSERT, UPDATE, DELETE and MERGE statements.
//!
//! SQLite changes a copy of the table, named `draft`, so that its subqueries read the rows as they
//! were.

use super::dialect::either;
use super::dice::{joined, list};
use super::expr::{Origin, Term};
use super::query::Writer;
use super::schema::{Column, Kind, Table, names};

pub struct Change {
    pub sql: String,
    /// A SET table drops the duplicate rows that a query gives it, and refuses all others.
    pub drops_duplicates: bool,
}

impl Writer<'_> {
    pub fn change(&self, table: &Table) -> Change {
        let dice = self.dice;
        let target = either(&table.name, "draft");
        let form = dice.roll(0..=14);
        let sql = match form {
            0 | 1 => {
                format!(
                    "INSERT INTO {target} VALUES {}",
                    list(0..dice.roll(1..=3), |_| table.row(dice))
                )
            }
            2 | 3 => {
                let (from, scope) = self.rows_clauses(&[]);
                let values = list(&table.columns, |column| self.storable(&scope, column));
                let order = list(1..=table.columns.len(), |position| position.to_string());
                format!("INSERT INTO {target} SELECT {values} {from} ORDER BY {order} LIMIT 12")
            }
            4 | 5 => {
                let scope = self.read(table, "t");
                format!(
                    "DELETE FROM {target} AS t WHERE {} AND {}",
                    self.condition(&scope, 2),
                    self.condition(&scope, 0)
                )
            }
            6 if !table.placed_by.is_empty() && table.placed_by.len() < table.columns.len() => {
                self.merge(table)
            }
            7 | 8 => self.joined_change(table),
            12..=14 => self.key_change(table),
            _ => {
                let scope = self.read(table, "t");
                let sets = self.assignments(&scope, &dice.some(&table.columns, 1..=2));
                format!("UPDATE {target} AS t SET {sets} WHERE {}", self.condition(&scope, 2))
            }
        };
        Change { sql, drops_duplicates: matches!(form, 2 | 3) }
    }

    /// A change to the keys of a few rows, which may well break a foreign key from either end.
    fn key_change(&self, table: &Table) -> String {
        let (dice, target) = (self.dice, either(&table.name, "draft"));
        let keys = table.keys.iter().chain(table.foreign_keys.iter().map(|key| &key.columns));
        let column @ Column { name, .. } =
            dice.pick_any(keys.flatten()).unwrap_or(&table.columns[0]);
        let (operator, constant) =
            (dice.pick(&["=", "<", ">"]), column.kind.constant(dice, column.spread));
        let condition = format!("{} {operator} {constant}", column.kind.collated(name));
        match dice.roll(0..=2) {
            0 => format!("DELETE FROM {target} WHERE {condition}"),
            1 if column.kind.is_numeric() => {
                let step = if column.holds_fractions() { "0.25" } else { "1" };
                format!("UPDATE {target} SET {name} = {name} + {step} WHERE {condition}")
            }
            _ => format!("UPDATE {target} SET {name} = {} WHERE {condition}", column.value(dice)),
        }
    }

    /// An UPDATE or DELETE that joins its table to a query, which has one row for each value that
    /// it joins on.
    fn joined_change(&self, table: &Table) -> String {
        let (dice, target_columns) = (self.dice, self.read(table, "t"));
        let (key, (from, scope)) = (self.term(&target_columns).unwrap(), self.rows_clauses(&[]));
        let (value, total) =
            (self.value(&scope, key.kind, 0), self.aggregate(&scope, Kind::Integer, 0).sql);
        let source = format!(
            "(SELECT k, MAX(n) AS n FROM (SELECT {value} AS k, {total} OVER () AS n {from}) v \
             GROUP BY k) s"
        );
        let (name, on) =
            (&table.name, format!("{} = s.k AND {}", key.sql, self.condition(&target_columns, 0)));
        if dice.chance(30) {
            return either(
                format!("DELETE t FROM {name} t, {source} WHERE {on}"),
                format!("DELETE FROM draft AS t WHERE EXISTS (SELECT 1 FROM {source} WHERE {on})"),
            );
        }
        let count = Term { sql: "s.n".into(), kind: Kind::Integer, origin: Origin::Computed };
        let sets = self.assignments(
            &[&target_columns[..], &[count]].concat(),
            &dice.some(&table.columns, 1..=2),
        );
        either(
            format!("UPDATE t FROM {name} t, {source} SET {sets} WHERE {on}"),
            format!("UPDATE draft AS t SET {sets} FROM {source} WHERE {on}"),
        )
    }

    fn assignments(&self, scope: &[Term], columns: &[Column]) -> String {
        list(columns, |column| format!("{} = {}", column.name, self.storable(scope, column)))
    }

    /// The source has one row for each key, so no target row is matched twice.
    fn merge(&self, table: &Table) -> String {
        let (from, scope) = self.rows_clauses(&[]);
        let is_key = |column: &Column| table.placed_by.iter().any(|key| key.name == column.name);
        let values = list(&table.columns, |column| {
            format!("{} AS {}", self.storable(&scope, column), column.name)
        });
        let grouped = list(&table.columns, |column @ Column { name, .. }| {
            if is_key(column) { name.clone() } else { format!("MAX({name}) AS {name}") }
        });
        let source = format!(
            "(SELECT {grouped} FROM (SELECT {values} {from}) v GROUP BY {}) s",
            names(&table.placed_by)
        );
        let on =
            joined(&table.placed_by, " AND ", |Column { name, .. }| format!("t.{name} = s.{name}"));
        let others = table.columns.iter().filter(|column| !is_key(column));
        let sets = list(others, |Column { name, .. }| format!("{name} = s.{name}"));
        let (name, row) =
            (&table.name, list(&table.columns, |column| format!("s.{}", column.name)));
        either(
            format!(
                "MERGE INTO {name} t USING {source} ON {on} \
                 WHEN MATCHED THEN UPDATE SET {sets} WHEN NOT MATCHED THEN INSERT VALUES ({row})"
            ),
            format!(
                "UPDATE draft AS t SET {sets} FROM {source} WHERE {on}; INSERT INTO draft \
                 SELECT {row} FROM {source} WHERE NOT EXISTS (SELECT 1 FROM {name} t WHERE {on})"
            ),
        )
    }

    /// A value that the column holds without rounding or cutting it.
    fn storable(&self, scope: &[Term], column: &Column) -> String {
        let of = |kind| self.value(scope, kind, 1);
        let small = || format!("({} {} 50)", of(Kind::Integer), either("MOD", "%"));
        let value = match column.kind {
            Kind::Number if column.holds_fractions() => format!("{} * 0.25", small()),
            Kind::Integer | Kind::Number => small(),
            Kind::Date => of(Kind::Date),
            Kind::CaseSpecific => format!("SUBSTR({}, 1, 4)", of(column.kind)),
            Kind::CaseBlind => format!("LOWER(SUBSTR({}, 1, 4))", of(column.kind)),
        };
        let is_guarded = column.not_null && self.dice.chance(80);
        column.kind.collated(&if is_guarded {
            format!("COALESCE({value}, {})", column.value(self.dice))
        } else {
            value
        })
    }
}
