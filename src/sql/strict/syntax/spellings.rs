//! The rule for each foreign spelling that the parser noted.

use parser::{Foreign, Spelling};

use super::Pass;
use crate::sql::strict::{refusals, vocabulary};

impl Pass<'_> {
    pub(super) fn spelling(&mut self, Foreign { spelling, span }: &Foreign) {
        let text = |span: &parser::Span| self.text(*span);
        let rule = match spelling {
            Spelling::Phrase(phrase) => vocabulary::phrase(phrase),
            Spelling::ReservedWord => refusals::reserved_word(text(span)),
            Spelling::Limit { count: None, .. } => vocabulary::phrase("LIMIT ALL"),
            Spelling::Limit { count: Some(count), with_ties } => {
                let count = if count.range().is_empty() { "1".to_owned() } else { text(count) };
                refusals::limit(count + if *with_ties { " WITH TIES" } else { "" })
            }
            Spelling::Offset { skipped } => refusals::offset(text(skipped)),
            Spelling::Cast { operand, data_type } => {
                refusals::cast_operator(text(operand), text(data_type))
            }
            Spelling::Interval { text, fields } => refusals::interval_literal(text, fields),
            Spelling::TrimArguments => refusals::trim_arguments(),
            Spelling::ValuesQuery => refusals::values_query(),
            Spelling::FurtherRows => refusals::further_rows(),
            Spelling::RowAssignment => refusals::row_assignment(),
            Spelling::QualifiedAssignment { column } => {
                refusals::qualified_assignment(text(column))
            }
            Spelling::FromAfterSet => refusals::from_after_set(),
            Spelling::Truncate { table } => refusals::truncate(text(table)),
            Spelling::IndexOnTable { table, columns } => {
                refusals::index_on_table(text(columns), text(table))
            }
            Spelling::IndexWithoutTable => refusals::index_without_table(text(span)),
            Spelling::FurtherObjects => refusals::further_objects(),
            Spelling::BareTableQuery => refusals::bare_table_query(),
            Spelling::NoDataClause => refusals::no_data_clause(),
            Spelling::RenameInAlter { from, to } => refusals::rename_in_alter(text(from), text(to)),
            Spelling::AlterColumn { column } => refusals::alter_column(text(column)),
        };
        self.refuse(rule, *span);
    }
}
