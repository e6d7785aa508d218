//! Refusals of whole statements, and of their company in a request.

use std::collections::HashSet;

use amp::SessionMode;
use parser::ast::{
    ConstraintKind, CreateTable, Definition, ExprKind, SessionStatement, Statement, StatementKind,
    StatisticsStatement, TableOrigin, TableSource, Transaction, ValueSet,
};

use super::Pass;
use super::parts::expressions;
use crate::sql::strict::refusals;

impl Pass<'_> {
    /// DDL stands alone, or just before the end of its transaction.
    pub(super) fn ddl_among(&mut self, statements: &[Statement]) {
        for (at, statement) in
            statements.iter().enumerate().filter(|(_, statement)| is_ddl(&statement.kind))
        {
            match statements.get(at + 1) {
                Some(Statement {
                    kind: StatementKind::Transaction(Transaction::End | Transaction::Commit),
                    ..
                }) => {}
                Some(next) if self.mode == SessionMode::Ansi => {
                    return self.refuse(refusals::ansi_statement_after_ddl(), next.span);
                }
                Some(next) => return self.refuse(refusals::statement_after_ddl(), next.span),
                None if at > 0 => self.refuse(refusals::ddl_not_alone(), statement.span),
                None => {}
            }
        }
    }

    pub(super) fn statement(&mut self, statement: &Statement) {
        match &statement.kind {
            StatementKind::Definition(definition) => self.definition(definition),
            StatementKind::Merge(merge) => {
                let subqueries = expressions(&merge.on).filter(|part| {
                    use ExprKind::*;
                    matches!(
                        part.kind,
                        Exists(_) | Subquery(_) | Quantified { set: ValueSet::Query(_), .. }
                    )
                });
                subqueries
                    .for_each(|subquery| self.refuse(refusals::merge_subquery(), subquery.span));
            }
            StatementKind::Transaction(Transaction::Commit)
                if self.mode == SessionMode::Teradata =>
            {
                self.refuse(refusals::commit_in_teradata_mode(), statement.span);
            }
            _ => {}
        }
    }

    fn definition(&mut self, definition: &Definition) {
        match definition {
            Definition::CreateTable(create) => self.create_table(create),
            Definition::CreateView(create) if create.columns.is_empty() => {
                self.named_columns(&create.query)
            }
            Definition::CreateDatabase(create) if create.perm.is_none() => {
                self.refuse(refusals::no_perm_space(), create.name.span);
            }
            _ => {}
        }
    }

    fn create_table(&mut self, create: &CreateTable) {
        if let Some(TableSource { origin: TableOrigin::Query(query), columns, .. }) = &create.source
            && columns.is_empty()
        {
            self.named_columns(query);
        }
        let keys = create.constraints.iter().filter_map(|constraint| match &constraint.kind {
            ConstraintKind::PrimaryKey(key) | ConstraintKind::Unique(key) => Some(key),
            _ => None,
        });
        let keyed: HashSet<_> = keys.flatten().map(|column| &column.name).collect();
        for column in create.columns.iter().filter(|column| keyed.contains(&column.name)) {
            if column.options.not_null != Some(true) && column.options.identity.is_none() {
                self.refuse(refusals::nullable_key(&column.name), column.name.span);
            }
        }
    }
}

/// Teradata counts DATABASE and the changes to statistics as DDL too.
fn is_ddl(statement: &StatementKind) -> bool {
    match statement {
        StatementKind::Definition(definition) => {
            !matches!(&**definition, Definition::Comment(comment) if comment.text.is_none())
        }
        StatementKind::Statistics(statistics) => {
            matches!(**statistics, StatisticsStatement::Collect(_) | StatisticsStatement::Drop(_))
        }
        other => matches!(other, StatementKind::Session(SessionStatement::Database(_))),
    }
}
