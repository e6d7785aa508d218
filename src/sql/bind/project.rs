//! Putting bound expressions on top of a plan: what they wait for, then a filter or a projection.

use super::binder::Binder;
use super::block::Found;
use super::scope::Output;
use crate::sql::plan::{ColumnId, Plan, Scalar, SharedId};

impl Binder<'_> {
    /// Adds to the plan whatever the block has yet to compute for these expressions.
    pub(super) fn supply<'s>(
        &self,
        mut plan: Plan,
        found: &mut Found,
        readers: impl IntoIterator<Item = &'s Scalar>,
    ) -> Plan {
        if found.pending.is_empty() {
            return plan;
        }
        let mut wanted: Vec<ColumnId> =
            readers.into_iter().flat_map(Scalar::columns).copied().collect();
        let mut due = Vec::new();
        // Each can only read those before it.
        for at in (0..found.pending.len()).rev() {
            if wanted.contains(&found.pending[at].id) {
                let pending = found.pending.remove(at);
                wanted.extend(pending.reads());
                due.push(pending);
            }
        }
        for pending in due.into_iter().rev() {
            plan = pending.over(plan, &self.columns);
        }
        plan
    }

    pub(super) fn restrict(
        &self,
        plan: Plan,
        found: &mut Found,
        condition: Option<Scalar>,
    ) -> Plan {
        match condition {
            Some(condition) => {
                self.supply(plan, found, [&condition]).filter(condition.into_conjuncts())
            }
            None => plan,
        }
    }

    /// A plan that emits these values, and the column of each. A column of the input keeps its id.
    pub(super) fn project(
        &mut self,
        input: Plan,
        values: Vec<(Scalar, &str)>,
    ) -> (Plan, Vec<ColumnId>) {
        let available = input.columns();
        let passed_through = |value: &Scalar| {
            value
                .as_column()
                .copied()
                .filter(|id| available.contains(id) && self.columns.ty(*id) == value.ty)
        };
        let kept: Vec<Option<ColumnId>> =
            values.iter().map(|(value, _)| passed_through(value)).collect();
        // Above a join, a projection marks the end of a query block, which an outer `1 / x` must
        // not cross.
        let has_join =
            || input.nodes().any(|node| matches!(node, Plan::Join(_) | Plan::Subquery(_)));
        if let Some(ids) = kept.iter().copied().collect()
            && !has_join()
        {
            return (input, ids);
        }
        let mut columns: Vec<(ColumnId, Scalar)> = Vec::with_capacity(values.len());
        let mut ids = Vec::with_capacity(values.len());
        for ((value, name), kept) in values.into_iter().zip(kept) {
            let id = kept.unwrap_or_else(|| self.computed(name, value.ty));
            if kept.is_none() || !ids.contains(&id) {
                columns.push((id, value));
            }
            ids.push(id);
        }
        (input.project(columns), ids)
    }

    /// The same named columns, holding these values.
    pub(super) fn with_values(&mut self, output: Output, values: Vec<Scalar>) -> Output {
        let Output { plan, columns } = output;
        let named = values.into_iter().zip(columns.iter().map(|column| &*column.name)).collect();
        let (plan, ids) = self.project(plan, named);
        Output::renumbered(plan, columns, ids)
    }

    /// A reader of a shared plan that has these columns, and its own ids for them.
    pub(super) fn read_shared(
        &mut self,
        id: SharedId,
        columns: &[ColumnId],
    ) -> (Plan, Vec<ColumnId>) {
        let ids: Vec<_> = columns.iter().map(|column| self.columns.add_like(*column)).collect();
        (
            Plan::Shared { id, columns: ids.iter().copied().zip(0..).collect(), names: Vec::new() },
            ids,
        )
    }

    pub(super) fn distinct(&self, input: Plan, ids: &[ColumnId]) -> Plan {
        let firsts = ids.iter().enumerate().filter(|(at, id)| !ids[..*at].contains(id));
        let groups = firsts.map(|(_, id)| (*id, self.read(*id))).collect();
        Plan::Aggregate { input: Box::new(input), groups, calls: Vec::new() }
    }
}
