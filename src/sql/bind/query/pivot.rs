//! PIVOT, which is a GROUP BY with filtered aggregates, and UNPIVOT, which is a product with the
//! labels.

use amp::{CompareOp, DataType};
use parser::ast;

use super::grouping::Groups;
use super::results::{Item, Results};
use super::set_operation::widen;
use crate::error::{Error, Result};
use crate::sql::bind::binder::Binder;
use crate::sql::bind::block::{Block, Clause, Env};
use crate::sql::bind::build::product;
use crate::sql::bind::expr::{Operand, default_title, row_of};
use crate::sql::bind::scope::{Column, Output};
use crate::sql::plan::{ColumnId, Plan, Scalar};

impl Binder<'_> {
    /// Groups by every column that the PIVOT does not name.
    pub(super) fn pivot(&mut self, pivot: &ast::Pivot, env: Env) -> Result<Output> {
        let (plan, scope) = self.table_reference(&pivot.input, env)?;
        let mut used: Vec<_> =
            pivot.columns.iter().map(|name| Ok(scope.require(name)?.id)).collect::<Result<_>>()?;
        let block = Block::new(env, &scope, Clause::Having);
        let mut cells = Vec::new();
        for value in &pivot.values {
            let condition = self.pivot_condition(&used, &value.expr)?;
            block.found.borrow_mut().pivot_condition = Some(condition);
            for aggregate in &pivot.aggregates {
                let (operand, span) = (self.operand(&aggregate.expr, &block)?, aggregate.expr.span);
                cells.push(Item::named(cell_name(value, aggregate), operand, span));
            }
        }
        let found = &mut block.found.take();
        used.extend(
            found.aggregates.iter().flat_map(|(_, call)| &call.args).flat_map(Scalar::columns),
        );
        let kept = scope.visible().filter(|column| !used.contains(&column.id));
        let mut items: Vec<_> = kept.map(|column| self.item_of(column, pivot.span)).collect();
        let mut keys: Vec<Scalar> = Vec::new();
        for item in &items {
            if !keys.contains(&item.operand.scalar) {
                keys.push(item.operand.scalar.clone());
            }
        }
        items.extend(cells);
        let mut results = Results::of(items);
        let plan = found.implied_plans.drain(..).fold(plan, product);
        let plan = self.aggregate(plan, Groups::by(keys), found, &mut results)?;
        Ok(self.project_items(plan, found, results).0)
    }

    fn pivot_condition(&mut self, columns: &[ColumnId], value: &ast::Expr) -> Result<Scalar> {
        let parts = row_of(value);
        if parts.len() != columns.len() {
            return Err(Error::syntax(format!("each PIVOT value needs {} parts", columns.len()))
                .at(value.span));
        }
        let equal = |(id, part): (&ColumnId, &ast::Expr)| {
            let (value, ty) = self.constant(part)?;
            let op = if value.is_null() { CompareOp::IsNotDistinctFrom } else { CompareOp::Eq };
            Scalar::compare(op, self.read(*id), Scalar::constant(value, ty))
                .map_err(|error| Error::from(error).at(part.span))
        };
        Ok(Scalar::and(columns.iter().zip(parts).map(equal).collect::<Result<Vec<_>>>()?))
    }

    /// Gives the columns that the UNPIVOT does not name, then the label, then the values.
    pub(super) fn unpivot(&mut self, unpivot: &ast::Unpivot, env: Env) -> Result<Output> {
        let (plan, scope) = self.table_reference(&unpivot.input, env)?;
        let mut types = vec![DataType::Null; unpivot.value_columns.len()];
        let mut groups = Vec::new();
        for group in &unpivot.groups {
            let ids: Vec<_> = group
                .columns
                .iter()
                .map(|name| Ok(scope.require(name)?.id))
                .collect::<Result<_>>()?;
            widen(&mut types, &ids.iter().map(|id| self.columns.ty(*id)).collect::<Vec<_>>())?;
            groups.push(ids);
        }
        let (labels, position, label) = self.unpivot_labels(unpivot)?;
        let kept =
            scope.visible().filter(|column| !groups.iter().flatten().any(|id| *id == column.id));
        let mut items: Vec<_> =
            kept.chain([&label]).map(|column| self.item_of(column, unpivot.span)).collect();
        for (at, name) in unpivot.value_columns.iter().enumerate() {
            let branch = |(number, ids): (usize, &Vec<ColumnId>)| {
                Ok((
                    Scalar::compare(CompareOp::Eq, self.read(position), group_number(number))?,
                    self.read(ids[at]),
                ))
            };
            let value =
                Scalar::case(groups.iter().enumerate().map(branch).collect::<Result<_>>()?, None)?;
            items.push(Item::named(name.as_str(), Operand::of(value), name.span));
        }
        let (mut output, _) =
            self.project_items(product(plan, labels), &mut Default::default(), Results::of(items));
        if !unpivot.include_nulls {
            let values = output.columns.iter().rev().take(unpivot.value_columns.len());
            let any_value =
                Scalar::or(values.map(|column| self.read(column.id).null_test().negated()));
            output.plan = output.plan.filter(vec![any_value]);
        }
        Ok(output)
    }

    /// One row for each group of columns, with its position and its label.
    fn unpivot_labels(&mut self, unpivot: &ast::Unpivot) -> Result<(Plan, ColumnId, Column)> {
        let labels: Vec<_> = unpivot.groups.iter().map(|group| self.text(&group.label)).collect();
        let mut ty = [DataType::Null];
        labels.iter().try_for_each(|label| widen(&mut ty, &[label.ty]))?;
        let row = |(number, label)| Ok(vec![group_number(number), Scalar::convert(label, ty[0])?]);
        let rows = labels.into_iter().enumerate().map(row).collect::<Result<_>>()?;
        let name = unpivot.label_column.as_str();
        let (position, label) =
            (self.computed("position", DataType::Integer), self.computed(name, ty[0]));
        let plan = Plan::Values { columns: vec![position, label], rows };
        Ok((plan, position, Column { nullable: false, ..Column::new(label, name) }))
    }
}

fn group_number(number: usize) -> Scalar {
    Scalar::constant(number as u64, DataType::Integer)
}

/// The value's alias or text, then the aggregate's alias: `Q1_total`.
fn cell_name(value: &ast::Aliased, aggregate: &ast::Aliased) -> String {
    let word = |part: &ast::Expr| match &part.kind {
        ast::ExprKind::Literal(ast::Literal::String(text)) => text.clone(),
        _ => default_title(part),
    };
    let mut words = match &value.alias {
        Some(alias) => vec![alias.text.clone()],
        None => row_of(&value.expr).iter().map(word).collect(),
    };
    words.extend(aggregate.alias.iter().map(|alias| alias.text.clone()));
    words.join("_")
}
