//! The expressions that a table's definition keeps as text: its checks, its partitioning and the
//! conditions of its join indexes. Each means the same whichever session binds it again.

use amp::{RequestContext, SessionMode, TableLayout};

use super::binder::Stored;
use super::context::{Context, Object, Objects};
use super::standalone::{resolved_level, row_condition};
use crate::error::{Code, Error, Result};
use crate::sql::catalog::{DEFAULT_USER, SessionRules, Table};
use crate::sql::settings::{DateForm, Settings};
use crate::sql::strict;

/// An offset that changes the year, the month, the day and the time of day.
const ANOTHER_TIME_US: i64 = 400 * amp::temporal::MICROS_PER_DAY + 3_661_000_000;

/// As [`table_expressions`], for a table that is read from a file, with no session.
pub fn stored_table_expressions(
    constants: &RequestContext,
    table: &mut Table,
    layout: &mut TableLayout,
) -> Result<()> {
    let context = Context {
        objects: &NoObjects,
        database: DEFAULT_USER,
        settings: &Settings::default(),
        request: constants,
        user: DEFAULT_USER,
        session_id: 0,
        query_band: "",
        is_restoring: true,
        parameters: &[],
        transition_tables: &[],
        strict: strict::Check::default(),
    };
    table_expressions(&context, table, layout)
}

/// Binds them to the table's columns as they now are.
pub fn table_expressions(
    binder: &Context,
    table: &mut Table,
    layout: &mut TableLayout,
) -> Result<()> {
    let Table { name, columns, checks, indexes, partitioning, resolved_clock, .. } = table;
    for check in checks {
        let is_new = check.rules.is_none();
        let rules = check.rules.get_or_insert_with(|| rules_of(binder));
        let (settings, user, database) = (&settings_of(rules), &*rules.user, &*rules.database);
        let strict = if is_new { binder.strict } else { binder.strict.exempt() };
        let is_restoring = binder.is_restoring || !is_new;
        let context = Context { settings, user, database, strict, is_restoring, ..*binder };
        check.check.condition =
            steady(row_condition(&context, Stored::Check, name, columns, &check.condition.ast)?)?;
        if is_new && !binder.settings.time_zone.is_utc() {
            let settings =
                &Settings { time_zone: binder.settings.time_zone.clone(), ..settings.clone() };
            let here = row_condition(
                &Context { settings, ..context },
                Stored::Check,
                name,
                columns,
                &check.condition.ast,
            )?;
            if here != check.check.condition {
                return Err(Error::unsupported("A CHECK that depends on a session's time zone")
                    .with_hint(
                        "A definition is read in UTC. Give each time its offset, or run \
                        SET TIME ZONE 0.",
                    ));
            }
        }
        let column = check.column.or_else(|| check.check.condition.columns().next().copied());
        check.check.label = match (&check.name, column) {
            (Some(constraint), _) => format!("{name}.{constraint}"),
            (None, Some(column)) => format!("{name}.{}", columns[column].name),
            (None, None) => name.clone(),
        };
    }
    for (index, layout) in indexes.iter().zip(&mut layout.indexes) {
        let (name, Some(sql)) = (index.alias.as_deref().unwrap_or(name), &index.condition) else {
            continue;
        };
        let bind =
            |binder: &Context| row_condition(binder, Stored::Placing, name, columns, &sql.ast);
        layout.condition = Some(placing(binder, bind, |condition| condition)?);
    }
    layout.primary.partitioning.clear();
    let now = binder.request.for_step(0, None).clock_micros();
    let clock = resolved_clock.take().unwrap_or(now);
    for level in partitioning {
        let request = &binder.request.at(clock);
        let bind = |binder: &Context| {
            resolved_level(&Context { request, ..*binder }, name, columns, &level.ast)
        };
        let (level, reads_clock) = placing(binder, bind, |(level, _)| &level.number)?;
        layout.primary.partitioning.push(level);
        *resolved_clock = resolved_clock.or(reads_clock.then_some(clock));
    }
    Ok(())
}

pub fn rules_of(binder: &Context) -> SessionRules {
    SessionRules {
        is_ansi: binder.settings.transaction_mode == SessionMode::Ansi,
        casespecific: binder.settings.default_casespecific,
        has_integer_dates: binder.settings.dateform == DateForm::Integer,
        user: binder.user.to_owned(),
        database: binder.database.to_owned(),
    }
}

pub(super) fn settings_of(rules: &SessionRules) -> Settings {
    Settings {
        transaction_mode: if rules.is_ansi { SessionMode::Ansi } else { SessionMode::Teradata },
        default_casespecific: rules.casespecific,
        dateform: if rules.has_integer_dates { DateForm::Integer } else { DateForm::Ansi },
        ..Settings::default()
    }
}

/// An expression that a stored row is held to must give the same result each time.
fn steady(expr: amp::Expr) -> Result<amp::Expr> {
    if expr.is_volatile() {
        return Err(Error::new(
            Code::InvalidDefinition,
            "A constraint, partitioning or index condition cannot use a random value.",
        ));
    }
    Ok(expr)
}

/// Binds an expression that decides where a row is stored. It is bound again whenever the table is
/// altered or reopened, so its meaning must depend neither on the session nor on the clock.
fn placing<T>(
    binder: &Context,
    bind: impl Fn(&Context) -> Result<T>,
    expr: fn(&T) -> &amp::Expr,
) -> Result<T> {
    let (settings, mut now) = (Settings::default(), binder.request.for_step(0, None));
    let later = binder.request.at(now.clock_micros() + ANOTHER_TIME_US);
    let neutral = Context { settings: &settings, strict: binder.strict.exempt(), ..*binder };
    let bound = bind(&neutral)?;
    let bound_later = bind(&Context { request: &later, ..neutral })?;
    if steady(expr(&bound).clone())?.fold(&mut now)
        != expr(&bound_later).clone().fold(&mut later.for_step(0, None))
    {
        return Err(Error::unsupported("The current date or time in a join index"));
    }
    Ok(bound)
}

/// These expressions have no subqueries.
struct NoObjects;

impl Objects for NoObjects {
    fn find(&self, _: Option<&str>, _: &str, name: &str) -> Result<Object> {
        Err(Error::internal(format_args!("a table's definition reads {name}")))
    }
}
