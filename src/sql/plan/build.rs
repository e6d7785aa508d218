//! Constructors for the common shapes of plan.

use amp::step::JoinKind;

use super::{ColumnId, Columns, Join, Plan, Scalar};

impl Plan {
    /// The relation with no rows.
    pub fn empty(columns: Vec<ColumnId>) -> Plan {
        Plan::Values { columns, rows: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        matches!(self, Plan::Values { rows, .. } if rows.is_empty())
    }

    /// Moves the plan out, so that another can be built around it and put in its place.
    pub fn take(&mut self) -> Plan {
        std::mem::replace(self, Plan::empty(Vec::new()))
    }

    /// Adds the conditions after those of a filter that is already on top.
    pub fn filter(mut self, added: Vec<Scalar>) -> Plan {
        match &mut self {
            Plan::Filter { conditions, .. } => conditions.extend(added),
            _ if added.is_empty() => {}
            _ => return Plan::Filter { input: Box::new(self), conditions: added },
        }
        self
    }

    pub fn project(self, columns: Vec<(ColumnId, Scalar)>) -> Plan {
        Plan::Project { input: Box::new(self), columns }
    }

    /// The plan's own columns, then these.
    pub fn extend(
        self,
        added: impl IntoIterator<Item = (ColumnId, Scalar)>,
        columns: &Columns,
    ) -> Plan {
        let existing = self.columns().into_iter().map(|id| (id, columns.scalar(id)));
        self.project(existing.chain(added).collect())
    }

    /// Any kind of join but a mark join.
    pub fn join(self, kind: JoinKind, right: Plan, conditions: Vec<Scalar>) -> Plan {
        Plan::Join(Box::new(Join {
            kind,
            left: self,
            right,
            conditions,
            mark: None,
            written_as_right: false,
        }))
    }

    pub fn mark_join(self, mark: ColumnId, right: Plan, conditions: Vec<Scalar>) -> Plan {
        let (kind, mark) = (JoinKind::Mark, Some(mark));
        Plan::Join(Box::new(Join {
            kind,
            left: self,
            right,
            conditions,
            mark,
            written_as_right: false,
        }))
    }

    pub fn limit(self, skip: u64, keep: Option<u64>) -> Plan {
        Plan::Limit { input: Box::new(self), skip, keep }
    }
}
