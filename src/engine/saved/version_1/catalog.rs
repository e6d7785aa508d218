//! Runs the statements that a file of version 1 kept for its catalog.
//!
//! ALTER could make a definition that CREATE refuses, so they run with
//! [`Purpose::Restore`](crate::engine::dispatch::Purpose), which takes a definition as it is.

use parser::quote_identifier;

use crate::engine::ddl;
use crate::engine::outcome::{Response, StatementKind};
use crate::engine::session::{Config, System, SystemState};
use crate::error::Result;

pub fn restore(blank: SystemState, definitions: &[String]) -> Result<SystemState> {
    // The definitions were written for the default settings.
    let system = System::new(Config::default().threads(1))?.like(blank);
    let mut session = system.session();
    // A view or a macro outlives the database in which it looks names up.
    let mut stand_ins = Vec::new();
    for sql in definitions {
        if let Some(name) = default_database_of(sql)
            && session.catalog().database(&name).is_err()
        {
            let name = quote_identifier(&name).into_owned();
            session.restore(&format!("CREATE DATABASE {name} AS PERM = 0"))?;
            stand_ins.push(name);
        }
        session.restore(sql)?;
    }
    stand_ins.iter().try_for_each(|name| session.restore(&format!("DROP DATABASE {name}")))?;
    // A view may have come before one that it reads.
    let described = session.perform("", |dispatcher| {
        ddl::describe_views(dispatcher);
        Ok(Response::done(StatementKind::Accepted, 0))
    });
    drop(described.into_result()?);
    let restored = system.lock().fork();
    Ok(SystemState::new(restored.runtime.machine, restored.catalog))
}

fn default_database_of(sql: &str) -> Option<String> {
    let name = sql.strip_prefix("DATABASE ")?.strip_suffix(';')?;
    let quoted = name.strip_prefix('"').and_then(|name| name.strip_suffix('"'));
    Some(quoted.map_or_else(|| name.to_owned(), |name| name.replace("\"\"", "\"")))
}
