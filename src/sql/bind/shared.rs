//! Plans that several places read, which are computed once into a spool.

use super::build::{add_hint_name, outer_columns};
use crate::sql::plan::{Body, Columns, Plan, Rows, SharedId};

#[derive(Default)]
pub(super) struct SharedPlans {
    /// Each reads only those before it.
    plans: Vec<SharedPlan>,
    ids: u32,
}

struct SharedPlan {
    id: SharedId,
    rows: Rows,
    /// Spooled even if it has one reader.
    kept: bool,
}

impl SharedPlans {
    pub fn new_id(&mut self) -> SharedId {
        self.ids += 1;
        SharedId(self.ids - 1)
    }

    pub fn keep(&mut self, rows: Rows) -> SharedId {
        self.add(rows, true)
    }

    /// The plan takes the place of its reader, if it turns out to have only one.
    pub fn offer(&mut self, rows: Rows) -> SharedId {
        self.add(rows, false)
    }

    fn add(&mut self, rows: Rows, kept: bool) -> SharedId {
        let id = self.new_id();
        self.plans.push(SharedPlan { id, rows, kept });
        id
    }

    /// Whether a plan's rows depend on an outer row or a round of recursion, so that it cannot be
    /// computed once.
    pub fn varies(&self, plan: &Plan) -> bool {
        let is_spooled = |id| self.plans.iter().any(|shared| shared.id == id);
        let is_defined_here = |id| {
            plan.nodes().any(|operator| match operator {
                Plan::Recursive { id: defined, .. } => *defined == id,
                _ => false,
            })
        };
        let reads_a_round = |operator: &Plan| match operator {
            Plan::Shared { id, .. } => !is_spooled(*id) && !is_defined_here(*id),
            _ => false,
        };
        !outer_columns(plan).is_empty() || plan.nodes().any(reads_a_round)
    }

    /// Drops the plans that nothing reads, inlines those with one reader, and gives the rest.
    pub fn settle(self, body: &mut Body, columns: &Columns) -> Vec<(SharedId, Rows)> {
        if self.plans.is_empty() {
            return Vec::new();
        }
        let mut readers = vec![0; self.ids as usize];
        body.rows_mut().into_iter().for_each(|rows| count_readers(&rows.plan, &mut readers));
        for shared in self.plans.iter().rev() {
            if readers[shared.id.0 as usize] > 0 {
                count_readers(&shared.rows.plan, &mut readers);
            }
        }
        let mut spooled = Vec::new();
        let mut inlined: Vec<Option<Rows>> = vec![None; readers.len()];
        for SharedPlan { id, mut rows, kept } in self.plans {
            let count = readers[id.0 as usize];
            if count > 0 {
                inline(&mut rows.plan, &mut inlined, columns);
                if kept || count > 1 {
                    spooled.push((id, rows))
                } else {
                    inlined[id.0 as usize] = Some(rows)
                }
            }
        }
        body.rows_mut().into_iter().for_each(|rows| inline(&mut rows.plan, &mut inlined, columns));
        spooled
    }
}

fn count_readers(plan: &Plan, readers: &mut [usize]) {
    for operator in plan.nodes() {
        if let Plan::Shared { id, .. } = operator {
            readers[id.0 as usize] += 1;
        }
    }
}

fn inline(plan: &mut Plan, inlined: &mut [Option<Rows>], columns: &Columns) {
    plan.visit_up(&mut |operator| {
        if let Plan::Shared { id, columns: read, names } = operator
            && let Some(mut rows) = inlined[id.0 as usize].take()
        {
            names.iter().for_each(|name| add_hint_name(&mut rows.plan, name));
            let columns =
                read.iter().map(|(id, at)| (*id, columns.scalar(rows.columns[*at]))).collect();
            *operator = rows.plan.project(columns);
        }
    });
}
