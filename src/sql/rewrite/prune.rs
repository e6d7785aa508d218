//! Removes the columns, calls and joins that nothing reads, and the projections that compute
//! nothing.
//!
//! ```sql
//! SELECT g FROM (SELECT g, SUM(x) AS s FROM t GROUP BY g) v   -- neither reads x nor sums it
//! ```

use std::collections::BTreeSet;

use ahash::AHashMap;

use super::unused_joins::without_unused_input;
use crate::sql::plan::{ColumnId, ColumnSet, Columns, Plan, Request, Rows, SharedId, deeper};

#[derive(Default)]
pub struct Pruner {
    /// The positions that are read of each shared plan.
    read: Option<AHashMap<SharedId, BTreeSet<usize>>>,
}

impl Pruner {
    pub fn prune(&mut self, plan: &mut Plan, wanted: &[ColumnId], columns: &Columns) {
        self.keep(plan, wanted.iter().copied().collect(), columns);
    }

    /// Narrows a shared plan, all of whose readers have been pruned. False if it has none.
    pub fn keep_read_columns(&self, id: SharedId, rows: &mut Rows) -> bool {
        let Some(positions) = self.positions(id) else { return false };
        rows.columns =
            positions.iter().filter_map(|position| rows.columns.get(*position)).copied().collect();
        true
    }

    /// Makes the readers of shared plans name their columns by the positions that are left.
    pub fn renumber_reads(&self, request: &mut Request) {
        let narrowed: Vec<SharedId> = request.shared.iter().map(|(id, _)| *id).collect();
        if narrowed.is_empty() {
            return;
        }
        for rows in request.rows_mut() {
            rows.plan.visit_up(&mut |plan| {
                if let Plan::Shared { id, columns, .. } = plan
                    && narrowed.contains(id)
                    && let Some(positions) = self.positions(*id)
                {
                    columns
                        .iter_mut()
                        .for_each(|(_, position)| *position = positions.range(..*position).count());
                }
            });
        }
    }

    fn positions(&self, id: SharedId) -> Option<&BTreeSet<usize>> {
        self.read.as_ref()?.get(&id)
    }

    fn keep(&mut self, plan: &mut Plan, mut wanted: ColumnSet, columns: &Columns) {
        while let Some(simpler) = self.narrow(plan, &wanted, columns) {
            *plan = simpler;
        }
        if matches!(
            plan,
            Plan::Project { .. }
                | Plan::Aggregate { .. }
                | Plan::Union { .. }
                | Plan::Recursive { .. }
        ) {
            wanted.clear();
        }
        wanted.extend(plan.reads());
        let mut inputs = plan.inputs_mut();
        let Some(last) = inputs.pop() else { return };
        for input in inputs {
            let kept = input.columns().into_iter().filter(|id| wanted.contains(id)).collect();
            deeper(|| self.keep(input, kept, columns));
        }
        deeper(|| self.keep(last, wanted, columns));
    }

    /// Drops what the operator defines in vain. Returns its replacement if it has no work left.
    fn narrow(&mut self, plan: &mut Plan, wanted: &ColumnSet, columns: &Columns) -> Option<Plan> {
        match plan {
            Plan::Scan(scan) => scan.columns.retain(|(id, _)| wanted.contains(id)),
            Plan::Values { columns, rows } if !columns.iter().all(|id| wanted.contains(id)) => {
                rows.iter_mut().for_each(|row| keep_wanted(row, columns, wanted));
                columns.retain(|id| wanted.contains(id));
            }
            Plan::Shared { id, columns, .. } => {
                columns.retain(|(id, _)| wanted.contains(id));
                let positions = self.read.get_or_insert_default().entry(*id).or_default();
                positions.extend(columns.iter().map(|(_, position)| *position));
            }
            Plan::Project { input, columns } => {
                columns.retain(|(id, _)| wanted.contains(id));
                return columns
                    .iter()
                    .all(|(id, expr)| expr.as_column() == Some(id))
                    .then(|| input.take());
            }
            Plan::Join(join) => return without_unused_input(join, wanted, columns),
            Plan::Aggregate { groups, calls, .. } => {
                calls.retain(|(id, _)| wanted.contains(id));
                let is_one_empty_row = groups.is_empty() && calls.is_empty();
                return is_one_empty_row
                    .then(|| Plan::Values { columns: Vec::new(), rows: vec![Vec::new()] });
            }
            Plan::Window { input, calls, .. } => {
                calls.retain(|(id, _)| wanted.contains(id));
                return calls.is_empty().then(|| input.take());
            }
            Plan::Union { columns, branches } => {
                branches
                    .iter_mut()
                    .for_each(|branch| keep_wanted(&mut branch.columns, columns, wanted));
                columns.retain(|id| wanted.contains(id));
            }
            _ => {}
        }
        None
    }
}

/// `items` has one entry for each of `ids`.
fn keep_wanted<T>(items: &mut Vec<T>, ids: &[ColumnId], wanted: &ColumnSet) {
    let mut ids = ids.iter();
    items.retain(|_| ids.next().is_some_and(|id| wanted.contains(id)));
}
