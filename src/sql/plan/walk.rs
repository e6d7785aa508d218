//! The walks over a plan that every rewrite and the optimizer share.

use amp::step::JoinKind;

use super::{
    Body, ColumnId, ColumnSet, Plan, Request, Rows, Scalar, SharedId, Subquery, SubqueryTest,
};

/// Runs one level of a recursive walk, on more stack if little is left.
pub fn deeper<T>(level: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(256 * 1024, 4 * 1024 * 1024, level)
}

impl Body {
    pub fn is_merge(&self) -> bool {
        matches!(self, Self::Writes(writes) if writes.iter().any(|write| write.is_merge))
    }

    pub fn rows(&self) -> Vec<&Rows> {
        match self {
            Self::Query(rows) => vec![rows],
            Self::Writes(writes) => writes.iter().map(|write| &write.rows).collect(),
        }
    }

    pub fn rows_mut(&mut self) -> Vec<&mut Rows> {
        match self {
            Self::Query(rows) => vec![rows],
            Self::Writes(writes) => writes.iter_mut().map(|write| &mut write.rows).collect(),
        }
    }
}

impl Request {
    /// The shared plans, then those of the body.
    pub fn rows_mut(&mut self) -> impl Iterator<Item = &mut Rows> {
        self.shared.iter_mut().map(|(_, rows)| rows).chain(self.body.rows_mut())
    }
}

/// One definition of a walk, for both shared and mutable borrows.
macro_rules! inputs {
    ($plan:expr, $iter:ident, $($borrow:tt)+) => {
        match $plan {
            Plan::Scan(_) | Plan::Values { .. } | Plan::Series { .. } | Plan::Shared { .. } => {
                Vec::new()
            }
            Plan::Filter { input, .. }
            | Plan::Project { input, .. }
            | Plan::Aggregate { input, .. }
            | Plan::Window { input, .. }
            | Plan::Sample { input, .. }
            | Plan::Expand { input, .. }
            | Plan::Sort { input, .. }
            | Plan::Limit { input, .. } => vec![input],
            Plan::Join(join) => vec![$($borrow)+ join.left, $($borrow)+ join.right],
            Plan::Subquery(subquery) => {
                vec![$($borrow)+ subquery.input, $($borrow)+ subquery.query]
            }
            Plan::Union { branches, .. } => {
                branches.$iter().map(|branch| $($borrow)+ branch.plan).collect()
            }
            Plan::Recursive { seed, round, .. } => {
                vec![$($borrow)+ seed.plan, $($borrow)+ round.plan]
            }
        }
    };
}

macro_rules! expressions {
    ($plan:expr, $iter:ident, $($borrow:tt)+) => {
        match $plan {
            Plan::Values { rows, .. } => rows.$iter().flatten().collect(),
            Plan::Filter { conditions, .. } => conditions.$iter().collect(),
            Plan::Project { columns, .. } => columns.$iter().map(|(_, expr)| expr).collect(),
            Plan::Join(join) => join.conditions.$iter().collect(),
            Plan::Subquery(subquery) => match $($borrow)+ subquery.test {
                SubqueryTest::Any(condition) => vec![condition],
                SubqueryTest::Exists | SubqueryTest::Value(_) => Vec::new(),
            },
            Plan::Aggregate { groups, calls, .. } => {
                let args = calls.$iter().flat_map(|(_, call)| $($borrow)+ call.args);
                groups.$iter().map(|(_, expr)| expr).chain(args).collect()
            }
            Plan::Window { partition, order, calls, .. } => {
                let args = calls.$iter().flat_map(|(_, call)| $($borrow)+ call.args);
                let keys = order.$iter().map(|key| $($borrow)+ key.expr);
                partition.$iter().chain(keys).chain(args).collect()
            }
            Plan::Expand { expansion, .. } => expansion.args.$iter().collect(),
            Plan::Sort { keys, .. } => keys.$iter().map(|key| $($borrow)+ key.expr).collect(),
            Plan::Scan(_)
            | Plan::Series { .. }
            | Plan::Shared { .. }
            | Plan::Sample { .. }
            | Plan::Limit { .. }
            | Plan::Union { .. }
            | Plan::Recursive { .. } => Vec::new(),
        }
    };
}

impl Plan {
    /// The columns that the plan emits.
    pub fn columns(&self) -> Vec<ColumnId> {
        fn ids<T>(pairs: &[(ColumnId, T)]) -> impl Iterator<Item = ColumnId> + '_ {
            pairs.iter().map(|(id, _)| *id)
        }
        fn after(input: &Plan, added: impl IntoIterator<Item = ColumnId>) -> Vec<ColumnId> {
            let mut columns = deeper(|| input.columns());
            columns.extend(added);
            columns
        }
        match self {
            Self::Scan(scan) => ids(&scan.columns).collect(),
            Self::Values { columns, .. }
            | Self::Union { columns, .. }
            | Self::Recursive { columns, .. } => columns.clone(),
            Self::Series { column, .. } => vec![*column],
            Self::Shared { columns, .. } => ids(columns).collect(),
            Self::Filter { input, .. } | Self::Sort { input, .. } | Self::Limit { input, .. } => {
                input.columns()
            }
            Self::Project { columns, .. } => ids(columns).collect(),
            Self::Join(join) => match join.kind {
                JoinKind::Semi | JoinKind::Anti | JoinKind::Mark => after(&join.left, join.mark),
                _ => after(&join.left, join.right.columns()),
            },
            Self::Subquery(subquery) => after(&subquery.input, [subquery.result]),
            Self::Aggregate { groups, calls, .. } => ids(groups).chain(ids(calls)).collect(),
            Self::Window { input, calls, .. } => after(input, ids(calls)),
            Self::Expand { input, expansion } => after(input, [expansion.number, expansion.value]),
            Self::Sample { input, sample_id, .. } => after(input, [*sample_id]),
        }
    }

    pub fn column_set(&self) -> ColumnSet {
        self.columns().into_iter().collect()
    }

    /// The columns and their positions, if this operator is a read of that shared plan.
    pub fn columns_read_of(&self, shared: SharedId) -> Option<&[(ColumnId, usize)]> {
        match self {
            Self::Shared { id, columns, .. } if *id == shared => Some(columns),
            _ => None,
        }
    }

    pub fn inputs(&self) -> Vec<&Plan> {
        inputs!(self, iter, &)
    }

    pub fn inputs_mut(&mut self) -> Vec<&mut Plan> {
        inputs!(self, iter_mut, &mut)
    }

    /// The operator that a path leads to, by positions among each operator's inputs.
    pub fn below(&self, path: &[usize]) -> &Plan {
        path.iter().fold(self, |plan, position| plan.inputs()[*position])
    }

    pub fn below_mut(&mut self, path: &[usize]) -> &mut Plan {
        path.iter().fold(self, |plan, position| plan.inputs_mut().swap_remove(*position))
    }

    /// The operator's own expressions, without those of its inputs.
    pub fn expressions(&self) -> Vec<&Scalar> {
        expressions!(self, iter, &)
    }

    pub fn expressions_mut(&mut self) -> Vec<&mut Scalar> {
        expressions!(self, iter_mut, &mut)
    }

    /// The columns that the operator itself reads, repeats included.
    pub fn reads(&self) -> Vec<ColumnId> {
        let mut read: Vec<_> =
            self.expressions().into_iter().flat_map(Scalar::columns).copied().collect();
        match self {
            Self::Subquery(subquery) => {
                if let Subquery { test: SubqueryTest::Value(column), .. } = **subquery {
                    read.push(column);
                }
            }
            Self::Union { branches, .. } => {
                read.extend(branches.iter().flat_map(|branch| &branch.columns))
            }
            Self::Recursive { seed, round, .. } => {
                read.extend(seed.columns.iter().chain(&round.columns))
            }
            _ => {}
        }
        read
    }

    /// This operator and all below it, parents first.
    pub fn nodes(&self) -> impl Iterator<Item = &Plan> {
        let mut first = Some(self);
        let mut pending = Vec::new();
        std::iter::from_fn(move || {
            let node = first.take().or_else(|| pending.pop())?;
            pending.extend(node.inputs().into_iter().rev());
            Some(node)
        })
    }

    /// Visits every operator, inputs first.
    pub fn visit_up(&mut self, visit: &mut impl FnMut(&mut Plan)) {
        for input in self.inputs_mut() {
            deeper(|| input.visit_up(visit));
        }
        visit(self);
    }
}
