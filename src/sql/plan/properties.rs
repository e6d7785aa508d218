//! What is certain about a plan's rows: the columns that are never NULL, and the keys that are
//! unique.
//!
//! Each answer errs on the side of knowing less.

use amp::step::JoinKind;
use amp::{AggregateFunction, CompareOp, ExprKind, Field, Function, WindowFunction};

use super::{ColumnId, ColumnSet, Equality, Join, Plan, Scalar, Scan, deeper, reads_any};

/// Keys multiply through joins, so only this many are kept.
const MAX_KEYS: usize = 16;

/// Whether the expression might be NULL, given that these columns are not.
pub fn can_be_null(expr: &Scalar, non_null: &ColumnSet) -> bool {
    let nullable = |expr: &Scalar| deeper(|| can_be_null(expr, non_null));
    match &expr.kind {
        ExprKind::Column(column) => !non_null.contains(column),
        ExprKind::Constant(value) => value.is_null(),
        ExprKind::IsNull(_) => false,
        ExprKind::Compare { op, left, right } => {
            !op.is_null_safe() && (nullable(left) || nullable(right))
        }
        ExprKind::Cast { expr, options } => options.null_on_error || nullable(expr),
        ExprKind::InList { expr, values } => values.has_null() || nullable(expr),
        ExprKind::Not(expr) => nullable(expr),
        ExprKind::Case { branches, otherwise } => {
            nullable(otherwise) || branches.iter().any(|(_, result)| nullable(result))
        }
        ExprKind::Call { function: Function::Coalesce, args } => args.iter().all(nullable),
        ExprKind::And(args)
        | ExprKind::Or(args)
        | ExprKind::Call { function: Function::Arithmetic(_) | Function::Negate, args } => {
            args.iter().any(nullable)
        }
        ExprKind::Call { .. } => true,
    }
}

impl Plan {
    pub fn non_null_columns(&self) -> ColumnSet {
        deeper(|| match self {
            Plan::Scan(scan) => {
                let is_nullable = |field: &Field| match *field {
                    Field::Column(position) => scan.table.columns[position].nullable,
                    _ => false,
                };
                scan.columns
                    .iter()
                    .filter(|(_, field)| !is_nullable(field))
                    .map(|(id, _)| *id)
                    .collect()
            }
            Plan::Values { columns, rows } => {
                let is_never_null = |position: usize| {
                    rows.iter().all(|row| !can_be_null(&row[position], &ColumnSet::new()))
                };
                columns
                    .iter()
                    .enumerate()
                    .filter(|(at, _)| is_never_null(*at))
                    .map(|(_, id)| *id)
                    .collect()
            }
            Plan::Series { column, .. } => ColumnSet::from([*column]),
            Plan::Shared { .. } | Plan::Recursive { .. } => ColumnSet::new(),
            Plan::Filter { input, conditions } => {
                with_nulls_rejected(input.non_null_columns(), conditions)
            }
            Plan::Project { input, columns } => non_null_among(columns, &input.non_null_columns()),
            Plan::Join(join) => join.non_null_columns(),
            Plan::Subquery(subquery) => subquery.input.non_null_columns(),
            Plan::Aggregate { input, groups, calls } => {
                let below = input.non_null_columns();
                let mut non_null = non_null_among(groups, &below);
                for (id, call) in calls {
                    use AggregateFunction::{Avg, Count, Max, Min, Sum};
                    let has_a_value =
                        !groups.is_empty() && !call.args.iter().any(|arg| can_be_null(arg, &below));
                    if call.function == Count
                        || (has_a_value && matches!(call.function, Sum | Avg | Min | Max))
                    {
                        non_null.insert(*id);
                    }
                }
                non_null
            }
            Plan::Window { input, calls, .. } => {
                use WindowFunction::{DenseRank, Rank, RowNumber};
                let ranks = calls
                    .iter()
                    .filter(|(_, call)| matches!(call.function, RowNumber | Rank | DenseRank));
                input.non_null_columns().into_iter().chain(ranks.map(|(id, _)| *id)).collect()
            }
            Plan::Expand { input, .. }
            | Plan::Sample { input, .. }
            | Plan::Sort { input, .. }
            | Plan::Limit { input, .. } => input.non_null_columns(),
            Plan::Union { columns, branches } => {
                let mut non_null: ColumnSet = columns.iter().copied().collect();
                for branch in branches {
                    let in_branch = branch.plan.non_null_columns();
                    for (id, _) in columns
                        .iter()
                        .zip(&branch.columns)
                        .filter(|(_, id)| !in_branch.contains(id))
                    {
                        non_null.remove(id);
                    }
                }
                non_null
            }
        })
    }

    /// Sets of columns on which no two rows are equal. Rows with a NULL in the key may repeat, and
    /// the empty key means that there is at most one row.
    pub fn unique_keys(&self) -> Vec<ColumnSet> {
        let mut keys = deeper(|| match self {
            Plan::Scan(scan) => scan.unique_keys(),
            Plan::Values { rows, .. } if rows.len() <= 1 => vec![ColumnSet::new()],
            Plan::Limit { keep: Some(0 | 1), .. } => vec![ColumnSet::new()],
            Plan::Series { column, series } if series.increment != 0 => {
                vec![ColumnSet::from([*column])]
            }
            Plan::Filter { input, conditions } => {
                let fixed = pinned_columns(conditions, Scalar::is_constant);
                input.unique_keys().iter().map(|key| key - &fixed).collect()
            }
            Plan::Project { input, columns } => renamed_keys(input.unique_keys(), columns),
            Plan::Join(join) => join.unique_keys(),
            Plan::Subquery(subquery) => subquery.input.unique_keys(),
            Plan::Aggregate { groups, .. } if groups.is_empty() => vec![ColumnSet::new()],
            Plan::Aggregate { input, groups, .. } => {
                let mut keys = renamed_keys(input.unique_keys(), groups);
                keys.push(
                    groups
                        .iter()
                        .filter(|(_, expr)| !expr.is_constant())
                        .map(|(id, _)| *id)
                        .collect(),
                );
                keys
            }
            Plan::Sample { input, sampling, .. } if !sampling.with_replacement => {
                input.unique_keys()
            }
            Plan::Window { input, .. } | Plan::Sort { input, .. } | Plan::Limit { input, .. } => {
                input.unique_keys()
            }
            _ => Vec::new(),
        });
        keys.sort_by_key(ColumnSet::len);
        keys.dedup();
        keys.truncate(MAX_KEYS);
        keys
    }

    /// The table that it reads and the conditions on it, if it does no more than that.
    pub fn as_filtered_scan(&self) -> Option<(&Scan, &[Scalar])> {
        match self {
            Plan::Scan(scan) => Some((scan, &[])),
            Plan::Filter { input, conditions } => match &**input {
                Plan::Scan(scan) => Some((scan, conditions)),
                _ => None,
            },
            _ => None,
        }
    }

    pub fn has_at_most_one_row(&self) -> bool {
        self.unique_keys().iter().any(ColumnSet::is_empty)
    }

    /// Whether at most one of its rows can match any one row of another input under these
    /// conditions.
    pub fn matches_at_most_once(&self, conditions: &[Scalar]) -> bool {
        self.has_key_pinned(&self.unique_keys(), conditions)
    }

    fn has_key_pinned(&self, keys: &[ColumnSet], conditions: &[Scalar]) -> bool {
        let produced = self.column_set();
        let pinned = pinned_columns(conditions, |other| !reads_any(other, &produced));
        keys.iter().any(|key| key.is_subset(&pinned))
    }
}

impl Scan {
    pub fn new(
        table: std::sync::Arc<crate::sql::catalog::Table>,
        name: &str,
        columns: Vec<(ColumnId, Field)>,
    ) -> Self {
        let names = vec![name.to_owned()];
        Self { table, names, columns, is_cross_joined: false, is_merge_target: false }
    }

    pub fn column_of(&self, field: Field) -> Option<ColumnId> {
        self.columns.iter().find(|(_, scanned)| *scanned == field).map(|(id, _)| *id)
    }

    fn unique_keys(&self) -> Vec<ColumnSet> {
        self.table
            .unique_keys()
            .filter_map(|key| key.columns().map(|at| self.column_of(Field::Column(at))).collect())
            .collect()
    }
}

impl Join {
    fn non_null_columns(&self) -> ColumnSet {
        if self.kind == JoinKind::Full {
            return ColumnSet::new();
        }
        let mut non_null = self.left.non_null_columns();
        non_null.extend(self.mark);
        if self.kind == JoinKind::Inner {
            non_null.extend(self.right.non_null_columns());
        }
        if self.kind.keeps_unmatched_left() {
            non_null
        } else {
            with_nulls_rejected(non_null, &self.conditions)
        }
    }

    fn unique_keys(&self) -> Vec<ColumnSet> {
        match self.kind {
            JoinKind::Full => return Vec::new(),
            JoinKind::Inner | JoinKind::Left => {}
            JoinKind::Semi | JoinKind::Anti | JoinKind::Mark | JoinKind::Single => {
                return self.left.unique_keys();
            }
        }
        let (left, right) = (self.left.unique_keys(), self.right.unique_keys());
        let mut keys = Vec::new();
        if self.right.has_key_pinned(&right, &self.conditions) {
            keys.extend_from_slice(&left);
        }
        if self.kind == JoinKind::Inner && self.left.has_key_pinned(&left, &self.conditions) {
            keys.extend_from_slice(&right);
        }
        if keys.is_empty() {
            keys.extend(left.iter().flat_map(|left| right.iter().map(move |right| left | right)));
        }
        keys
    }
}

/// The columns that an equality ties to one value which is not NULL, where `is_given` says what is
/// fixed.
fn pinned_columns(conditions: &[Scalar], is_given: impl Fn(&Scalar) -> bool) -> ColumnSet {
    let equalities = conditions.iter().flat_map(Equality::both_ways);
    equalities
        .filter(|equality| {
            equality.op == CompareOp::Eq && equality.picks_one_group() && is_given(equality.other)
        })
        .filter_map(|equality| equality.local.as_column().copied())
        .collect()
}

fn renamed_keys(keys: Vec<ColumnSet>, definitions: &[(ColumnId, Scalar)]) -> Vec<ColumnSet> {
    let rename = |column| {
        definitions.iter().find(|(_, expr)| expr.as_column() == Some(column)).map(|(id, _)| *id)
    };
    keys.iter().filter_map(|key| key.iter().map(rename).collect()).collect()
}

fn non_null_among(definitions: &[(ColumnId, Scalar)], non_null: &ColumnSet) -> ColumnSet {
    definitions.iter().filter(|(_, expr)| !can_be_null(expr, non_null)).map(|(id, _)| *id).collect()
}

fn with_nulls_rejected(mut non_null: ColumnSet, conditions: &[Scalar]) -> ColumnSet {
    for condition in conditions {
        let columns: ColumnSet = condition.columns().copied().collect();
        non_null.extend(
            columns.into_iter().filter(|column| condition.rejects_nulls(&|other| other == column)),
        );
    }
    non_null
}
