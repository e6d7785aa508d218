//! Random values and conditions. None can fail, so the engines may evaluate them in any order.

use super::dialect::either;
use super::dice::{joined, list};
use super::query::Writer;
use super::schema::Kind;

/// Something that an expression may read: a column, a group's key or an aggregate.
#[derive(Clone)]
pub struct Term {
    pub sql: String,
    pub kind: Kind,
    pub origin: Origin,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    Stored,
    Indexed,
    /// It may stand for a group, so the case of case-blind text is either engine's choice.
    Computed,
    /// A subquery would take it for an aggregate of its own.
    Aggregate,
}

pub const COMPARISONS: &[&str] = &["=", "=", "<>", "<", "<=", ">", ">="];

impl Term {
    fn is_stored(&self) -> bool {
        matches!(self.origin, Origin::Stored | Origin::Indexed)
    }

    fn compares_with(&self, other: &Term) -> bool {
        let (ours, others) = (self.kind, other.kind);
        ours == others
            || ours.is_numeric() && others.is_numeric()
            || ours.is_text() && others.is_text() && self.is_stored() && other.is_stored()
    }
}

impl Writer<'_> {
    /// Indexed columns come up most, so that the plans use their indexes.
    pub fn term<'t>(&self, terms: impl IntoIterator<Item = &'t Term>) -> Option<&'t Term> {
        let weighted =
            |term: &'t Term| vec![term; if term.origin == Origin::Indexed { 3 } else { 1 }];
        self.dice.pick_any(terms.into_iter().flat_map(weighted))
    }

    pub fn kind_in(&self, scope: &[Term]) -> Kind {
        self.term(scope).map_or(Kind::Integer, |term| term.kind)
    }

    pub fn literal(&self, kind: Kind) -> String {
        kind.constant(self.dice, 7)
    }

    pub fn value(&self, scope: &[Term], kind: Kind, depth: usize) -> String {
        let dice = self.dice;
        let part = || self.value(scope, kind, depth - 1);
        let value = match if depth == 0 { 0 } else { dice.roll(0..=15) } {
            0..=7 => return self.leaf(scope, kind),
            8 => format!("COALESCE({}, {})", part(), part()),
            9 => format!("NULLIF({}, {})", part(), part()),
            10 => {
                let otherwise =
                    if dice.chance(70) { format!(" ELSE {}", part()) } else { String::new() };
                format!(
                    "CASE WHEN {} THEN {}{otherwise} END",
                    self.condition(scope, depth - 1),
                    part()
                )
            }
            11 | 12 if self.may_nest() => self.scalar_subquery(&inherited(scope), kind),
            _ => self.operation(scope, kind, depth - 1),
        };
        kind.collated(&value)
    }

    fn leaf(&self, scope: &[Term], kind: Kind) -> String {
        let fits =
            |term: &&Term| term.kind == kind || (kind, term.kind) == (Kind::Number, Kind::Integer);
        match self.term(scope.iter().filter(fits)) {
            Some(term) if self.dice.chance(88) => term.sql.clone(),
            _ if kind == Kind::Integer && self.dice.chance(10) => {
                "CAST(NULL AS INTEGER)".to_owned()
            }
            _ if kind == Kind::CaseSpecific => {
                kind.collated(&format!("({}{})", self.literal(kind), either(" (CASESPECIFIC)", "")))
            }
            _ => kind.collated(&self.literal(kind)),
        }
    }

    fn operation(&self, scope: &[Term], kind: Kind, depth: usize) -> String {
        let dice = self.dice;
        let of = |kind| self.value(scope, kind, depth);
        match (kind, dice.roll(0..=7)) {
            (Kind::Integer, 0) => format!("({} / NULLIF({}, 0))", of(kind), of(kind)),
            (Kind::Integer, 1) => {
                format!("({} {} {})", of(kind), either("MOD", "%"), dice.roll(2..=4))
            }
            (Kind::Integer, 2) => format!("CAST({} AS BIGINT)", of(Kind::Number)),
            (Kind::Integer | Kind::Number, 3) => {
                format!("({} * {})", of(kind), dice.pick(&["2", "-1", "0"]))
            }
            (Kind::Integer | Kind::Number, 4) => format!("ABS({})", of(kind)),
            (Kind::Integer | Kind::Number, _) => {
                format!("({} {} {})", of(kind), dice.pick(&["+", "-"]), of(kind))
            }
            (Kind::Date, _) => {
                let (date, days) = (of(kind), dice.pick(&[1, 29, 31]));
                either(format!("({date} + {days})"), format!("DATE({date}, '+{days} days')"))
            }
            (_, 0..=2) => format!("{}({})", dice.pick(&["UPPER", "LOWER"]), of(kind)),
            (_, 3..=5) => format!("SUBSTR({}, {}, 2)", of(kind), dice.roll(1..=2)),
            _ => format!("(TRIM({}) || {})", of(kind), of(kind)),
        }
    }

    pub fn condition(&self, scope: &[Term], depth: usize) -> String {
        let dice = self.dice;
        let part = || self.condition(scope, depth - 1);
        match if depth == 0 { 0 } else { dice.roll(0..=11) } {
            1 | 2 => format!("({} AND {})", part(), part()),
            3 | 4 => format!("({} OR {})", part(), part()),
            5 => format!("(NOT ({}))", part()),
            6..=9 if self.may_nest() => self.subquery_test(&inherited(scope)),
            _ => self.test(scope, depth.min(1)),
        }
    }

    fn test(&self, scope: &[Term], depth: usize) -> String {
        let (dice, kind) = (self.dice, self.kind_in(scope));
        let value = || self.value(scope, kind, depth);
        let literal = || {
            self.literal(if kind == Kind::Integer && dice.chance(25) { Kind::Number } else { kind })
        };
        let not = dice.maybe(30, "NOT ");
        match dice.roll(0..=13) {
            0 | 1 => format!("{} IS {}NULL", value(), dice.maybe(60, "NOT ")),
            2 => format!("{} {not}BETWEEN {} AND {}", value(), literal(), literal()),
            3 | 4 => {
                let items = list(0..dice.roll(1..=5), |_| literal());
                format!("{} {not}IN ({items}{})", value(), dice.maybe(8, ", NULL"))
            }
            5 => format!("{} IS {not}DISTINCT FROM {}", value(), value()),
            6 | 7 if kind.is_text() => {
                // The last % takes up the trailing blanks, which SQLite does not have.
                let pattern = dice.pick(&["a%", "%b%", "A%", "%", "aB%"]);
                let like = format!("LIKE '{pattern}'");
                let glob = format!("GLOB '{}'", pattern.replace('%', "*"));
                format!(
                    "{} {not}{}",
                    value(),
                    either(&like, if kind == Kind::CaseBlind { &like } else { &glob })
                )
            }
            6..=10 => format!("{} {} {}", value(), dice.pick(COMPARISONS), literal()),
            _ => format!("{} {} {}", value(), dice.pick(COMPARISONS), value()),
        }
    }

    /// A condition across two sets of terms: most often one or two equalities.
    pub fn link(&self, left: &[Term], right: &[Term]) -> String {
        let dice = self.dice;
        let pair = |_| {
            let Some(a) = self.term(left) else { return "1 = 1".to_owned() };
            let Some(b) = self.term(right.iter().filter(|b| a.compares_with(b))) else {
                return "1 = 1".to_owned();
            };
            let operator = match dice.roll(0..=19) {
                0 => "IS NOT DISTINCT FROM",
                1..=3 => dice.pick(COMPARISONS),
                _ => "=",
            };
            let offset = if a.kind.is_numeric() { dice.maybe(8, " + 1") } else { "" };
            let a_sql =
                if b.kind == Kind::CaseSpecific { b.kind.collated(&a.sql) } else { a.sql.clone() };
            format!("{a_sql}{offset} {operator} {}", b.sql)
        };
        format!(
            "({})",
            joined(0..dice.pick(&[1, 1, 1, 2]), dice.pick(&[" AND ", " AND ", " OR "]), pair)
        )
    }

    pub fn aggregate(&self, scope: &[Term], kind: Kind, distinct_percent: usize) -> Term {
        let dice = self.dice;
        let of = |kind| self.plainly(|| self.value(scope, kind, 1));
        let distinct = dice.maybe(distinct_percent, "DISTINCT ");
        let sql = match (kind, dice.roll(0..=7)) {
            (Kind::Integer, 0 | 1) => "COUNT(*)".to_owned(),
            (Kind::Integer, 2 | 3) => format!("COUNT({distinct}{})", of(self.kind_in(scope))),
            (Kind::Integer | Kind::Number, 0..=5) => format!("SUM({distinct}{})", of(kind)),
            _ => format!("{}({})", dice.pick(&["MIN", "MAX"]), of(kind)),
        };
        Term { sql, kind, origin: Origin::Aggregate }
    }

    fn scalar_subquery(&self, outer: &[Term], kind: Kind) -> String {
        self.nested(|| match self.dice.roll(0..=9) {
            0 | 1 => format!("({})", self.limited(self.select(outer, &[kind]), 1).sql),
            2 if kind == Kind::Integer => {
                let (from, scope) = self.rows_clauses(outer);
                format!("(SELECT CAST(AVG({}) * 4 AS BIGINT) {from})", self.value(&scope, kind, 0))
            }
            3 => {
                // It would fail with two rows, were it not for the CASE.
                let (from, scope) = self.rows_clauses(outer);
                let value = self.value(&scope, kind, 0);
                format!("CASE WHEN (SELECT COUNT(*) {from}) < 2 THEN (SELECT {value} {from}) END")
            }
            _ => {
                let (from, scope) = self.rows_clauses(outer);
                format!("(SELECT {} {from})", self.aggregate(&scope, kind, 20).sql)
            }
        })
    }

    fn subquery_test(&self, outer: &[Term]) -> String {
        let dice = self.dice;
        let not = dice.maybe(45, "NOT ");
        let kinds: Vec<_> = (0..dice.pick(&[1, 1, 1, 2])).map(|_| self.kind_in(outer)).collect();
        let values =
            list(&kinds, |kind| self.plainly(|| self.value(outer, *kind, dice.pick(&[0, 0, 1]))));
        let query = self.nested(|| self.query(outer, &kinds));
        let sql = &query.sql;
        match dice.roll(0..=9) {
            0..=2 => format!("{not}EXISTS ({sql})"),
            3 | 4 if kinds.len() == 1 => {
                // SQLite has no ANY or ALL: one row decides, or else a NULL leaves it unknown.
                let (operator, (quantifier, deciding)) =
                    (dice.pick(COMPARISONS), dice.pick(&[("ANY", 1), ("ALL", 0)]));
                let found = |truth| {
                    format!(
                        "EXISTS (SELECT 1 FROM ({sql}) WHERE ({values} {operator} {}) IS {truth})",
                        query.names[0]
                    )
                };
                let (decided, unknown) = (found(deciding.to_string()), found("NULL".to_owned()));
                either(
                    format!("{values} {operator} {quantifier} ({sql})"),
                    format!(
                        "CASE WHEN {decided} THEN {deciding} WHEN {unknown} THEN NULL ELSE 1 - \
                         {deciding} END"
                    ),
                )
            }
            _ => format!("({values}) {not}IN ({sql})"),
        }
    }
}

fn inherited(scope: &[Term]) -> Vec<Term> {
    scope.iter().filter(|term| term.origin != Origin::Aggregate).cloned().collect()
}
