//! WITH RECURSIVE. The branches that read the table make each round. All that stands before the
//! first of them is the seed, whatever its operators, and a later branch that does not read the
//! table adds to the seed.

use amp::{DataType, TextKind, TextType};
use parser::ast;

use super::RowOrder;
use super::order::Ending;
use super::set_operation::widen;
use super::with::{Definition, name_columns, unwrapped};
use crate::error::{Error, Result};
use crate::sql::bind::binder::Binder;
use crate::sql::bind::block::{Env, With};
use crate::sql::bind::scope::{Column, Output};
use crate::sql::plan::{Plan, SharedId, deeper};

/// How often the columns may widen to hold what a round makes of them, before rounds are cast to
/// fit.
const WIDENINGS: usize = 3;
const LONGEST_VARCHAR: u32 = 32_000;

/// The recursive table that is being defined.
#[derive(Clone, Copy)]
struct Recursion<'a> {
    definition: Definition<'a>,
    id: SharedId,
    env: Env<'a>,
}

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
        let (first, rest) = flattened(first, rest);
        let mut first = self.operand_of_set(first, env)?;
        name_columns(&mut first.columns, definition.table())?;
        let recursion = Recursion { definition, id: self.shared.new_id(), env };
        let mut others = self.branches(recursion, &first, &self.types_of(&first), &rest)?;
        let seed_length = others
            .iter()
            .position(|branch| reads(&branch.plan, recursion.id))
            .unwrap_or(rest.len());
        let (seed_operations, later_operations) = rest.split_at(seed_length);
        let later = others.split_off(seed_length);
        let first_types = self.types_of(&first);
        let mut output = self.combine(first, others, seed_operations)?;
        if !later.is_empty() {
            check_operations(later_operations, &later, recursion.id)?;
            let (types, later) =
                self.widen_for_rounds(recursion, &output, (first_types, later), later_operations)?;
            output = self.repeat(recursion.id, output, later, &types)?;
            if later_operations.iter().any(|operation| !operation.all) {
                output = self.distinct_rows(output);
            }
        }
        let ending = Ending {
            order_by: &query.order_by,
            limit: query.limit.as_deref(),
            order: RowOrder::Unseen,
        };
        self.order_output(output, env, ending)
    }

    /// Binds branches, to which the recursive table has the seed's columns in these types.
    fn branches(
        &mut self,
        recursion: Recursion,
        seed: &Output,
        types: &[DataType],
        operations: &[ast::SetOperation],
    ) -> Result<Vec<Output>> {
        let columns = self.columns_like(&seed.columns, types);
        recursion.definition.read_from(recursion.id, columns);
        self.later_operands(types, operations, recursion.env)
    }

    /// Binds the branches after the seed again, until the columns are wide enough for all of them.
    fn widen_for_rounds(
        &mut self,
        recursion: Recursion,
        seed: &Output,
        (mut types, mut branches): (Vec<DataType>, Vec<Output>),
        operations: &[ast::SetOperation],
    ) -> Result<(Vec<DataType>, Vec<Output>)> {
        // The text was checked when it was first bound.
        let bind_again = |binder: &mut Self, types: &[DataType]| {
            binder.exempt(|binder| binder.branches(recursion, seed, types, operations))
        };
        // What does not read the table is of a known size, and is held exactly.
        let mut seed_types = self.types_of(seed);
        for (branch, operation) in branches.iter().zip(operations) {
            if !reads(&branch.plan, recursion.id) {
                widen(&mut seed_types, &self.types_of(branch))
                    .map_err(|error| error.at(operation.span))?;
            }
        }
        if seed_types != types {
            types = seed_types;
            branches = bind_again(self, &types)?;
        }
        for widenings in 0.. {
            let needed = self.common_types(types.clone(), &branches, operations)?;
            let wider: Vec<_> = types
                .iter()
                .zip(needed)
                .map(|(ty, needed)| widened(*ty, needed, widenings))
                .collect();
            if wider == types || widenings == WIDENINGS {
                break;
            }
            types = wider;
            branches = bind_again(self, &types)?;
        }
        Ok((types, branches))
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

/// The same chain without the parentheses that make no difference, so that each branch is seed or
/// round.
fn flattened<'q>(
    first: &'q ast::QueryBody,
    rest: &[ast::SetOperation],
) -> (&'q ast::QueryBody, Vec<ast::SetOperation>) {
    let (first, mut operations) = match unwrapped(first) {
        ast::QueryBody::SetOperations { first, rest } => deeper(|| flattened(first, rest)),
        _ => (first, Vec::new()),
    };
    for operation in rest {
        if let ast::QueryBody::SetOperations { first, rest } = unwrapped(&operation.operand) {
            let (first, rest) = deeper(|| flattened(first, rest));
            let is_union = |operation: &ast::SetOperation| operation.op == ast::SetOperator::Union;
            if is_union(operation)
                && rest.iter().all(|inner| is_union(inner) && (inner.all || !operation.all))
            {
                let ast::SetOperation { op, all, span, .. } = *operation;
                operations.push(ast::SetOperation { op, all, operand: first.clone(), span });
                operations.extend(rest.into_iter().map(|inner| ast::SetOperation { all, ..inner }));
                continue;
            }
        }
        operations.push(operation.clone());
    }
    (first, operations)
}

/// Of the operations from the first recursive branch on. Duplicates can go from the whole result or
/// not at all.
fn check_operations(
    operations: &[ast::SetOperation],
    branches: &[Output],
    id: SharedId,
) -> Result<()> {
    let mut is_distinct = false;
    for (operation, branch) in operations.iter().zip(branches) {
        let hides_a_union = match unwrapped(&operation.operand) {
            ast::QueryBody::SetOperations { rest, .. } => {
                rest.iter().any(|inner| inner.op == ast::SetOperator::Union)
            }
            _ => false,
        };
        let refused = if operation.op != ast::SetOperator::Union {
            "INTERSECT or EXCEPT after the seed of a recursive query"
        } else if (is_distinct && operation.all) || (hides_a_union && reads(&branch.plan, id)) {
            "A mix of UNION and UNION ALL around the recursive branches of a query"
        } else {
            is_distinct = !operation.all;
            continue;
        };
        return Err(Error::unsupported(refused).at(operation.span));
    }
    Ok(())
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
