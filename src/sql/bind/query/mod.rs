//! Queries: the clauses of SELECT, set operations and WITH.

mod expand;
mod from;
mod grouping;
mod join;
mod normalize;
mod order;
mod pivot;
mod recursive;
mod results;
mod sample;
mod select;
mod series;
mod set_operation;
mod table_function;
mod table_operator;
mod values;
mod with;

use parser::ast;

pub(super) use order::{RowOrder, sort_order};

use super::binder::Binder;
use super::block::{Env, With};
use super::scope::Output;
use crate::error::{Error, Result};
use order::Ending;

impl Binder<'_> {
    pub(super) fn query(
        &mut self,
        query: &ast::Query,
        env: Env,
        order: RowOrder,
    ) -> Result<Output> {
        let env = Env { items: &[], ..env };
        self.nested_query(|binder| {
            let with = query.with.as_ref().map(|with| With::new(with, env)).transpose()?;
            let env = Env { with: with.as_ref().or(env.with), ..env };
            let ending = Ending { order_by: &query.order_by, limit: query.limit.as_deref(), order };
            binder.body(&query.body, env, ending)
        })
        .map_err(|error| error.at(query.span))
    }

    fn body(&mut self, body: &ast::QueryBody, env: Env, ending: Ending) -> Result<Output> {
        let output = match body {
            ast::QueryBody::Select(select) => return self.select(select, env, ending),
            ast::QueryBody::Values(rows) => self.values_table(rows, env)?,
            ast::QueryBody::Nested(query) => {
                let has_ties = ending.limit.is_some_and(|limit| limit.with_ties);
                if has_ties && ending.order_by.is_empty() && !query.order_by.is_empty() {
                    return Err(Error::syntax(
                        "WITH TIES needs its ORDER BY outside the parentheses",
                    ));
                }
                let order = match ending {
                    Ending { order_by: [_, ..], .. } => RowOrder::Unseen,
                    Ending { limit: Some(_), .. } => RowOrder::Seen,
                    Ending { order, .. } => order,
                };
                self.query(query, env, order)?
            }
            ast::QueryBody::SetOperations { first, rest } => {
                self.set_operations(first, rest, env)?
            }
        };
        self.order_output(output, env, ending)
    }

    fn operand_of_set(&mut self, body: &ast::QueryBody, env: Env) -> Result<Output> {
        self.body(body, env, Ending { order_by: &[], limit: None, order: RowOrder::Unseen })
    }
}
