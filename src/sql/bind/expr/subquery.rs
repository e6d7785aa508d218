//! Subqueries in expressions. Each becomes a column that its block computes.

use amp::DataType;
use parser::ast;

use crate::error::{Code, Error, Result};
use crate::sql::bind::binder::Binder;
use crate::sql::bind::block::{Block, Clause, Work};
use crate::sql::bind::query::RowOrder;
use crate::sql::plan::{Plan, Scalar, SubqueryTest};

impl Binder<'_> {
    pub(super) fn exists(
        &mut self,
        query: &ast::Query,
        whole: &ast::Expr,
        block: &Block,
    ) -> Result<Scalar> {
        self.subquery(query, Some(whole), block, |_, _| {
            Ok((SubqueryTest::Exists, DataType::Boolean))
        })
    }

    pub(super) fn scalar_subquery(
        &mut self,
        query: &ast::Query,
        whole: &ast::Expr,
        block: &Block,
    ) -> Result<Scalar> {
        self.subquery(query, Some(whole), block, |_, row| {
            match (row, row.first().and_then(Scalar::as_column)) {
                ([only], Some(id)) => Ok((SubqueryTest::Value(*id), only.ty)),
                _ => Err(Error::syntax(format!(
                    "this subquery must give one column, not {}",
                    row.len()
                ))),
            }
        })
    }

    /// The values of the query's one row. A subquery gives one column, so each value has its own.
    pub(super) fn row_subquery(
        &mut self,
        query: &ast::Query,
        width: usize,
        block: &Block,
    ) -> Result<Vec<Scalar>> {
        let value = |at: usize| {
            self.subquery(query, None, block, |_, row| {
                match row.get(at).and_then(Scalar::as_column) {
                    Some(id) if row.len() == width => Ok((SubqueryTest::Value(*id), row[at].ty)),
                    _ => Err(Error::new(
                        Code::SelectListLengths,
                        format!("The subquery must give {width} columns."),
                    )),
                }
            })
        };
        let values = (0..width).map(value).collect::<Result<Vec<_>>>()?;
        let is_random = |node: &Plan| {
            matches!(node, Plan::Sample { .. })
                || node.expressions().iter().any(|it| it.is_volatile())
        };
        if let Some(Work::Subquery(plan, _)) =
            block.found.borrow().pending.last().map(|it| &it.work)
            && width > 1
            && plan.nodes().any(is_random)
        {
            return Err(Error::unsupported(
                "SAMPLE or RANDOM in a subquery that a list is compared with",
            )
            .with_hint("Use IN."));
        }
        Ok(values)
    }

    pub(super) fn any_of_query(
        &mut self,
        query: &ast::Query,
        whole: &ast::Expr,
        block: &Block,
        mut test: impl FnMut(&mut Self, &[Scalar]) -> Result<Scalar>,
    ) -> Result<Scalar> {
        self.subquery(query, Some(whole), block, |binder, row| {
            Ok((SubqueryTest::Any(test(binder, row)?), DataType::Boolean))
        })
    }

    fn subquery(
        &mut self,
        query: &ast::Query,
        whole: Option<&ast::Expr>,
        block: &Block,
        test: impl FnOnce(&mut Self, &[Scalar]) -> Result<(SubqueryTest, DataType)>,
    ) -> Result<Scalar> {
        if block.clause.get() == Clause::Standalone {
            return Err(Clause::Standalone.refusal(Code::Syntax, "A subquery"));
        }
        if let Some(id) = whole.and_then(|whole| block.pending_for(whole)) {
            return Ok(self.read(id));
        }
        self.count_operator()?;
        let mut output = self.query(query, block.inner(), RowOrder::Unseen)?;
        let row: Vec<_> = output.columns.iter().map(|column| self.read(column.id)).collect();
        let (test, ty) = test(self, &row)?;
        let mut unguarded = None;
        if let SubqueryTest::Value(_) = test {
            unguarded = (block.clause.get() == Clause::On).then(|| output.plan.clone());
            self.guard(&mut output.plan, block)?;
        }
        let id = self.computed("subquery", ty);
        block.defer(whole, id, Work::Subquery(output.plan, test));
        if let Some(pending) = block.found.borrow_mut().pending.last_mut() {
            pending.unguarded = unguarded;
        }
        Ok(self.read(id))
    }
}
