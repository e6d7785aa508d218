//! STRTOK_SPLIT_TO_TABLE, as a recursive query that takes one more token of every row in each
//! round.

use parser::ast;

use super::RowOrder;
use crate::error::{Code, Error, Result};
use crate::sql::bind::binder::Binder;
use crate::sql::bind::block::Env;
use crate::sql::bind::expr::data_type;
use crate::sql::bind::scope::{Output, rename};

/// The call's arguments take the place of the three NULLs, and so join in the table that they name.
const DEFINITION: &str = r#"
    WITH RECURSIVE "tokens so far" (id, text, delimiters, n) AS (
        SELECT NULL, NULL, NULL, CAST(0 AS INTEGER)
        UNION ALL
        SELECT id, text, delimiters, n + 1 FROM "tokens so far"
        WHERE STRTOK(text, delimiters, n + 1) IS NOT NULL)
    SELECT id, n, STRTOK(text, delimiters, NULLIFZERO(n)) FROM "tokens so far" WHERE n > 0"#;

impl Binder<'_> {
    pub(super) fn split_to_table(
        &mut self,
        args: &[ast::Expr],
        returns: &[ast::ColumnDef],
        others: &[ast::TableRef],
        env: Env,
    ) -> Result<Output> {
        if (args.len(), returns.len()) != (3, 3) {
            let message = "STRTOK_SPLIT_TO_TABLE takes a key, a text and delimiters, and RETURNS \
                the key, a token's number and the token.";
            return Err(Error::new(Code::ArgumentTypes, message));
        }
        let mut query = parser::parse_query(DEFINITION)?;
        let seed =
            seed_of(&mut query).ok_or_else(|| Error::internal("the definition has no seed"))?;
        for (item, arg) in seed.items.iter_mut().zip(args) {
            *item = ast::SelectItem::Expr { expr: arg.clone(), alias: None };
        }
        seed.from.extend(others.iter().find(|other| is_read_by(other, args)).cloned());
        let mut output = self
            .exempt(|binder| binder.query(&query, env, RowOrder::Unseen))
            .map_err(Error::unplaced)?;
        rename(&mut output.columns, returns.iter().map(|column| column.name.as_str()))?;
        let mut values = Vec::with_capacity(returns.len());
        for (column, declared) in output.columns.iter().zip(returns) {
            let ty = data_type(self.context, declared.data_type, &declared.options.attributes)?;
            values.push(self.read(column.id).assign(ty, self.context.settings.transaction_mode)?);
        }
        Ok(self.with_values(output, values))
    }
}

/// Whether the item has an alias, by which one of the expressions names a column.
fn is_read_by(item: &ast::TableRef, exprs: &[ast::Expr]) -> bool {
    let (ast::TableRef::Named { alias: Some(alias), .. }
    | ast::TableRef::Derived { alias: Some(alias), .. }) = item
    else {
        return false;
    };
    let mut pending: Vec<&ast::Expr> = exprs.iter().collect();
    while let Some(expr) = pending.pop() {
        match &expr.kind {
            ast::ExprKind::Column(column)
                if column.table.as_ref().is_some_and(|table| table.name == alias.name) =>
            {
                return true;
            }
            ast::ExprKind::Cast(cast) => pending.push(&cast.operand),
            ast::ExprKind::Call(call) => pending.extend(&call.args),
            ast::ExprKind::Binary { left, right, .. } => pending.extend([&**left, &**right]),
            _ => {}
        }
    }
    false
}

fn seed_of(query: &mut ast::Query) -> Option<&mut ast::Select> {
    let ast::QueryBody::SetOperations { first, .. } =
        &mut query.with.as_mut()?.tables.first_mut()?.query.body
    else {
        return None;
    };
    if let ast::QueryBody::Select(select) = &mut **first { Some(select) } else { None }
}
