//! `TABLE (f (...) RETURNS (...))`: the functions that split text, and those that normalize
//! periods.

use amp::{DataType, TableFunction};
use parser::ast::{self, Normalize};

use super::RowOrder;
use crate::error::{Code, Error, Result};
use crate::sql::bind::binder::Binder;
use crate::sql::bind::block::Env;
use crate::sql::bind::expr::{Operand, data_type};
use crate::sql::bind::scope::{Column, Output};
use crate::sql::catalog;
use crate::sql::plan::{ColumnId, Plan, Scalar};

impl Binder<'_> {
    pub(super) fn returning_function(
        &mut self,
        name: &ast::Ident,
        args: &[ast::Expr],
        returns: &[ast::ColumnDef],
        others: &[ast::TableRef],
        env: Env,
    ) -> Result<Output> {
        let input = self.query(&arguments_query(name, args, others), env, RowOrder::Unseen)?;
        let (ids, name) = (input.ids(), name.as_str().to_ascii_uppercase());
        let (plan, values) = match name.as_str() {
            "STRTOK_SPLIT_TO_TABLE" => self.tokens(TableFunction::Tokens, input.plan, &ids),
            "REGEXP_SPLIT_TO_TABLE" => self.tokens(TableFunction::RegexpTokens, input.plan, &ids),
            "TD_NORMALIZE_OVERLAP" => self.normalized(Normalize::Overlaps, input.plan, &ids),
            "TD_NORMALIZE_MEET" => self.normalized(Normalize::Meets, input.plan, &ids),
            _ => self.normalized(Normalize::MeetsOrOverlaps, input.plan, &ids),
        }?;
        // The count of rows joined may be left out.
        let least = values.len() - usize::from(name.starts_with("TD_NORMALIZE"));
        if !(least..=values.len()).contains(&returns.len()) {
            let message = format!("{name} RETURNS {least} columns here, not {}.", returns.len());
            return Err(Error::new(Code::ArgumentTypes, message));
        }
        let mut columns = Vec::with_capacity(returns.len());
        for (value, declared) in values.into_iter().zip(returns) {
            let ty = data_type(self.context, declared.data_type, &declared.options.attributes)?;
            let ast::Attributes { uppercase, format, .. } = &declared.options.attributes;
            let column = catalog::Column {
                uppercase: *uppercase,
                format: format.as_deref().map(Into::into),
                ..catalog::Column::new(declared.name.as_str(), ty)
            };
            let value = match column.uppercase || column.format.is_some() {
                true => self.stored_as(Operand::of(value), &column)?,
                false => value.assign(ty, self.context.settings.transaction_mode)?,
            };
            columns.push((value, declared.name.as_str()));
        }
        Ok(self.named_output(plan, columns))
    }

    pub(super) fn named_output(&mut self, plan: Plan, values: Vec<(Scalar, &str)>) -> Output {
        let names: Vec<&str> = values.iter().map(|(_, name)| *name).collect();
        let (plan, ids) = self.project(plan, values);
        let columns = ids.into_iter().zip(names).map(|(id, name)| Column::new(id, name)).collect();
        Output { plan, columns }
    }

    /// The key, each token's number, and the token.
    fn tokens(
        &mut self,
        function: TableFunction,
        input: Plan,
        args: &[ColumnId],
    ) -> Result<(Plan, Vec<Scalar>)> {
        let (count, rest) = match function {
            TableFunction::Tokens => (3, " and delimiters"),
            _ => (4, ", a pattern and flags"),
        };
        if args.len() != count {
            let message = format!("{} takes a key, a text{rest}.", function.name());
            return Err(Error::new(Code::ArgumentTypes, message));
        }
        let texts: Vec<Scalar> =
            args[1..].iter().map(|id| self.read(*id).into_varchar()).collect::<amp::Result<_>>()?;
        let token = self.computed("token", texts[0].ty);
        let (plan, number) = self.expansion(input, function, texts, token);
        Ok((plan, [args[0], number, token].map(|id| self.read(id)).into()))
    }

    /// The grouping columns, each run's period, and its count of rows.
    fn normalized(
        &mut self,
        rule: Normalize,
        input: Plan,
        args: &[ColumnId],
    ) -> Result<(Plan, Vec<Scalar>)> {
        let is_period = |id: &ColumnId| matches!(self.columns.ty(*id), DataType::Period(_));
        let Some((period, keys)) = args.split_last().filter(|(last, _)| is_period(last)) else {
            let message = "A TD_NORMALIZE function takes NEW VARIANT_TYPE(columns) and a period.";
            return Err(Error::new(Code::ArgumentTypes, message));
        };
        let (plan, period, rows) = self.runs(input, keys, *period, rule)?;
        Ok((plan, keys.iter().map(|id| self.read(*id)).chain([period, rows]).collect()))
    }
}

/// `SELECT args`, which joins in the table that they name.
fn arguments_query(name: &ast::Ident, args: &[ast::Expr], others: &[ast::TableRef]) -> ast::Query {
    let members = args.iter().flat_map(|arg| match &arg.kind {
        ast::ExprKind::Call(call) if call.name.is("VARIANT_TYPE") => call.args.as_slice(),
        _ => std::slice::from_ref(arg),
    });
    let span = name.span;
    let select = ast::Select {
        items: members
            .map(|arg| ast::SelectItem::Expr { expr: arg.clone(), alias: None })
            .collect(),
        from: others.iter().find(|other| is_read_by(other, args)).cloned().into_iter().collect(),
        span,
        ..ast::Select::default()
    };
    let body = ast::QueryBody::Select(Box::new(select));
    ast::Query { with: None, body, order_by: Vec::new(), limit: None, span }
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
