//! WITH RECURSIVE: the branches that do not read the table are its seed, and the others make each
//! round.

use amp::{DataType, TextKind, TextType};
use parser::ast;

use super::order::Ending;
use super::with::{Definition, name_columns};
use super::{RowOrder, With};
use crate::error::{Error, Result};
use crate::sql::bind::binder::Binder;
use crate::sql::bind::block::Env;
use crate::sql::bind::scope::{Column, Output};
use crate::sql::plan::{Plan, SharedId};

/// How often the columns may widen to hold what a round makes of them, before rounds are cast to
/// fit.
const WIDENINGS: usize = 3;
const LONGEST_VARCHAR: u32 = 32_000;

impl Binder<'_> {
    pub(super) fn recursive(
        &mut self,
        definition: Definition,
        first: &ast::QueryBody,
        rest: &[ast::SetOperation],
    ) -> Result<Output> {
        let query = &definition.table().query;
        let with = query.with.as_ref().map(|with| With::new(with, definition.env())).transpose()?;
        let env = Env { with: with.as_ref().or(definition.env().with), ..definition.env() };
        let mut seed = self.operand_of_set(first, env)?;
        name_columns(&mut seed.columns, definition.table())?;
        let id = self.shared.new_id();
        let (types, others) = self.later_branches(definition, id, &seed, rest, env)?;
        let output = if others.iter().any(|branch| reads(&branch.plan, id)) {
            if let Some(operation) =
                rest.iter().find(|operation| operation.op != ast::SetOperator::Union)
            {
                return Err(Error::unsupported("INTERSECT or EXCEPT in a recursive query")
                    .at(operation.span));
            }
            let output = self.repeat(id, seed, others, &types)?;
            let all = rest.iter().all(|operation| operation.all);
            if all { output } else { self.distinct_rows(output) }
        } else {
            self.combine(seed, others, rest)?
        };
        let ending = Ending {
            order_by: &query.order_by,
            limit: query.limit.as_deref(),
            order: RowOrder::Unseen,
        };
        self.order_output(output, env, ending)
    }

    /// Binds the branches after the first, against columns that are wide enough for all of them.
    fn later_branches(
        &mut self,
        definition: Definition,
        id: SharedId,
        seed: &Output,
        rest: &[ast::SetOperation],
        env: Env,
    ) -> Result<(Vec<DataType>, Vec<Output>)> {
        let mut types = self.types_of(seed);
        let mut widenings = 0;
        loop {
            let columns = self.columns_like(&seed.columns, &types);
            definition.read_from(id, columns);
            let branches: Vec<_> = rest
                .iter()
                .map(|next| self.operand_of_set(&next.operand, env))
                .collect::<Result<_>>()?;
            let needed = self.common_types(types.clone(), &branches, rest)?;
            let wider: Vec<_> = types
                .iter()
                .zip(needed)
                .map(|(ty, needed)| widened(*ty, needed, widenings))
                .collect();
            if wider == types
                || widenings == WIDENINGS
                || !branches.iter().any(|branch| reads(&branch.plan, id))
            {
                return Ok((types, branches));
            }
            types = wider;
            widenings += 1;
        }
    }

    fn repeat(
        &mut self,
        id: SharedId,
        seed: Output,
        others: Vec<Output>,
        types: &[DataType],
    ) -> Result<Output> {
        let columns = self.columns_like(&seed.columns, types);
        let (mut seeds, mut rounds) = (vec![self.converted(seed, types)?], Vec::new());
        for branch in others {
            let branch = self.converted(branch, types)?;
            if reads(&branch.plan, id) {
                check_round(&branch.plan, id)?;
                rounds.push(branch);
            } else {
                seeds.push(branch);
            }
        }
        let seed = Box::new(self.union_all(seeds)?.into_rows());
        let round = Box::new(self.union_all(rounds)?.into_rows());
        Ok(Output {
            plan: Plan::Recursive {
                id,
                columns: columns.iter().map(|c| c.id).collect(),
                seed,
                round,
            },
            columns,
        })
    }

    fn columns_like(&mut self, columns: &[Column], types: &[DataType]) -> Vec<Column> {
        let like = |(column, ty): (&Column, &DataType)| Column {
            id: self.computed(column.name.clone(), *ty),
            nullable: true,
            ..column.clone()
        };
        columns.iter().zip(types).map(like).collect()
    }
}

/// A path or a running total would widen at every round, so it gets room to grow. A DECIMAL keeps
/// its scale.
fn widened(before: DataType, after: DataType, widenings: usize) -> DataType {
    match (before, after) {
        _ if before == after => after,
        (_, DataType::Text(text)) if widenings > 0 && text.kind <= TextKind::Varchar => {
            DataType::Text(TextType {
                kind: TextKind::Varchar,
                length: text.length.max(LONGEST_VARCHAR),
                ..text
            })
        }
        (DataType::Decimal { scale, .. }, DataType::Decimal { .. }) => {
            DataType::decimal(DataType::MAX_PRECISION, scale)
        }
        _ => after,
    }
}

fn readers(plan: &Plan, id: SharedId) -> usize {
    plan.nodes()
        .filter(|operator| matches!(operator, Plan::Shared { id: read, .. } if *read == id))
        .count()
}

fn reads(plan: &Plan, id: SharedId) -> bool {
    readers(plan, id) > 0
}

/// A round sees only the last round's rows, which is not what a join of the table with itself
/// means.
fn check_round(plan: &Plan, id: SharedId) -> Result<()> {
    if readers(plan, id) > 1 {
        return Err(Error::syntax(
            "a branch of a recursive query can read the recursive table only once",
        ));
    }
    Ok(())
}
