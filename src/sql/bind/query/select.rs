//! One SELECT. All its clauses are bound first; then its plan is built in Teradata's order of
//! evaluation: WHERE, GROUP BY, HAVING, window functions, QUALIFY, EXPAND ON, DISTINCT or
//! NORMALIZE, SAMPLE, ORDER BY and TOP.

use parser::{Span, ast};

use super::grouping::Groups;
use super::order::Ending;
use super::results::{Item, Results};
use crate::error::{Error, Result};
use crate::sql::bind::binder::{Binder, past_limit};
use crate::sql::bind::block::{Block, Clause, Env, Found};
use crate::sql::bind::build::product;
use crate::sql::bind::expr::default_title;
use crate::sql::bind::scope::{Column, Output};
use crate::sql::plan::{Plan, Scalar, SortKey};

/// Enough for all the columns of two of the widest tables.
const MAX_COLUMNS: usize = 4096;

impl Binder<'_> {
    pub(super) fn select(
        &mut self,
        select: &ast::Select,
        env: Env,
        ending: Ending,
    ) -> Result<Output> {
        check_width(select.items.len().max(select.group_by.len()).max(ending.order_by.len()))?;
        let env = Env { items: &select.items, ..env };
        let (mut plan, scope) = self.tables(None, &select.from, env)?;
        let block = Block::new(env, &scope, Clause::Select);
        if select.sample.is_some() {
            block.found.borrow_mut().sample_id =
                Some(self.computed("SAMPLEID", amp::DataType::Integer));
        }
        let expansion = match &select.expand {
            Some(expand) => self.expand_arguments(expand, &block)?,
            None => Vec::new(),
        };
        let mut items = self.select_list(&block)?;
        check_width(items.len())?;
        let filter = self.optional_condition(select.filter.as_ref(), Clause::Where, &block)?;
        let groups = self.group_by(&select.group_by, &mut items, &block)?;
        let mut results = Results {
            having: self.optional_condition(select.having.as_ref(), Clause::Having, &block)?,
            qualify: self.optional_condition(select.qualify.as_ref(), Clause::Qualify, &block)?,
            strata: self.strata(select.sample.as_ref(), &block)?,
            keys: self.order_keys(ending.order_by, &items, &block)?,
            items,
            expansion,
        };
        let found = &mut block.found.take();

        plan = found.implied_plans.drain(..).fold(plan, product);
        plan = self.restrict(plan, found, filter.map(|(condition, _)| condition));
        if groups.is_some()
            || results.having.is_some()
            || !found.aggregates.is_empty()
            || !found.groupings.is_empty()
        {
            plan =
                self.aggregate(plan, groups.unwrap_or_else(Groups::whole), found, &mut results)?;
        }
        plan = self.restrict(plan, found, results.having.take().map(|(condition, _)| condition));
        plan = self.windows(plan, found);
        plan = self.restrict(plan, found, results.qualify.take().map(|(condition, _)| condition));
        plan = self.expand(plan, found, std::mem::take(&mut results.expansion));
        plan = self.expand_series(plan, &found.series)?;
        self.select_results(select, plan, found, results, ending)
    }

    fn select_results(
        &mut self,
        select: &ast::Select,
        mut plan: Plan,
        found: &mut Found,
        mut results: Results,
        ending: Ending,
    ) -> Result<Output> {
        let sample = select.sample.as_ref().zip(found.sample_id);
        let strata = std::mem::take(&mut results.strata)
            .into_iter()
            .map(|(condition, _)| condition)
            .collect();
        let (output, keys) = if select.distinct || select.normalize.is_some() {
            if let Some((sample, id)) = sample {
                let reads_sample_id =
                    results.scalars_mut().any(|(scalar, _)| scalar.columns().any(|c| *c == id));
                if reads_sample_id
                    || sample.strata.iter().any(|stratum| stratum.condition.is_some())
                {
                    return Err(
                        Error::unsupported("DISTINCT with SAMPLEID or SAMPLE WHEN").at(sample.span)
                    );
                }
            }
            let (mut output, keys) = self.distinct_items(plan, found, results, select.normalize)?;
            if let Some((sample, id)) = sample {
                output.plan = self.sample(output.plan, sample, strata, id, found)?;
            }
            (output, keys)
        } else {
            if let Some((sample, id)) = sample {
                plan = self.sample(plan, sample, strata, id, found)?;
            }
            self.project_items(plan, found, results)
        };
        let plan = self.sort_and_limit(output.plan, keys, select.top.as_deref(), ending)?;
        Ok(Output { plan, ..output })
    }

    fn optional_condition(
        &mut self,
        condition: Option<&ast::Expr>,
        clause: Clause,
        block: &Block,
    ) -> Result<Option<(Scalar, Span)>> {
        condition
            .map(|expr| Ok((block.within(clause, || self.condition(expr, block))?, expr.span)))
            .transpose()
    }

    fn select_list(&mut self, block: &Block) -> Result<Vec<Item>> {
        let mut items = Vec::with_capacity(block.env.items.len());
        for (at, item) in block.env.items.iter().enumerate() {
            match item {
                ast::SelectItem::Wildcard { table, span } => {
                    let columns = self.wildcard_columns(table.as_ref(), *span, block)?;
                    self.count_nodes(columns.len())?;
                    items.extend(columns.iter().map(|column| self.item_of(column, *span)));
                }
                ast::SelectItem::Expr { expr, alias } => {
                    let is_column = matches!(expr.kind, ast::ExprKind::Column(_));
                    let mut operand = self.select_item(at, expr, block)?;
                    let name = match (alias, operand.name.take()) {
                        (Some(alias), _) => alias.as_str().into(),
                        (None, Some(name)) => name,
                        (None, None) => default_title(expr).into(),
                    };
                    // An alias is also the heading, unless a TITLE phrase stands beside it.
                    if alias.is_some() && is_column {
                        operand.title = None;
                    }
                    items.push(Item {
                        name,
                        is_named: alias.is_some() || is_column,
                        operand,
                        span: expr.span,
                    });
                }
            }
        }
        Ok(items)
    }

    /// What the `*` at `span` stands for. In a view, that is what it stood for at first.
    pub(super) fn wildcard_columns(
        &mut self,
        table: Option<&ast::ObjectName>,
        span: Span,
        block: &Block,
    ) -> Result<Vec<Column>> {
        let columns = self.wildcard(table, block).map_err(|error| error.at(span))?;
        self.wildcards.choose(columns, span, block)
    }

    pub(super) fn item_of(&self, column: &Column, span: Span) -> Item {
        Item::named(column.name.clone(), self.column_operand(column), span)
    }

    /// Computes the select list, and beside it whatever else ORDER BY needs.
    pub(super) fn project_items(
        &mut self,
        plan: Plan,
        found: &mut Found,
        mut results: Results,
    ) -> (Output, Vec<SortKey>) {
        let plan = self.supply(plan, found, results.scalars_mut().map(|(scalar, _)| &*scalar));
        let Results { mut items, keys, .. } = results;
        let shown = items.len();
        let positions: Vec<_> =
            keys.into_iter().map(|key| key.position_among(&mut items)).collect();
        let values = items.iter_mut().map(|item| {
            (std::mem::replace(&mut item.operand.scalar, Scalar::boolean(false)), &*item.name)
        });
        let (plan, ids) = self.project(plan, values.collect());
        let keys =
            positions.into_iter().map(|(at, order)| SortKey { expr: self.read(ids[at]), order });
        let column = |(Item { name, operand, .. }, id): (Item, &_)| Column {
            id: *id,
            name,
            title: operand.title,
            format: operand.format,
            nullable: operand.nullable,
        };
        let columns = items.into_iter().zip(&ids).take(shown).map(column).collect();
        (Output { plan, columns }, keys.collect())
    }

    /// DISTINCT or NORMALIZE leaves only the select list, so ORDER BY must be made of it.
    fn distinct_items(
        &mut self,
        plan: Plan,
        found: &mut Found,
        mut results: Results,
        normalize: Option<ast::Normalize>,
    ) -> Result<(Output, Vec<SortKey>)> {
        let keys = std::mem::take(&mut results.keys);
        let values: Vec<Scalar> = if keys.is_empty() {
            Vec::new()
        } else {
            results.items.iter().map(|item| item.operand.scalar.clone()).collect()
        };
        let (output, _) = self.project_items(plan, found, results);
        let output = match normalize {
            Some(rule) => self.normalize(output, rule)?,
            None => {
                let ids = output.ids();
                Output { plan: self.distinct(output.plan, &ids), ..output }
            }
        };
        let ids = output.ids();
        let keys =
            keys.into_iter().map(|key| self.key_over(key, &values, &ids)).collect::<Result<_>>()?;
        Ok((output, keys))
    }

    fn windows(&mut self, mut plan: Plan, found: &mut Found) -> Plan {
        for group in std::mem::take(&mut found.windows) {
            let args = group.calls.iter().flat_map(|(_, call)| &call.args);
            let readers =
                group.partition.iter().chain(group.order.iter().map(|key| &key.expr)).chain(args);
            let input = Box::new(self.supply(plan, found, readers));
            plan = Plan::Window {
                input,
                partition: group.partition,
                order: group.order,
                calls: group.calls,
            };
        }
        plan
    }
}

fn check_width(columns: usize) -> Result<()> {
    if columns > MAX_COLUMNS {
        return Err(past_limit(MAX_COLUMNS, "columns in a select list, a GROUP BY or an ORDER BY"));
    }
    Ok(())
}
