//! Ends drafts as steps, and the spools that lie between them.

use amp::step::{
    self, Action, Destination, Input, Redistribution, Source, SpoolId, SpoolWrite, Step, StepId,
};

use super::draft::{Draft, Start};
use super::{Lowering, Need, read_spool, source};
use crate::error::Result;
use crate::sql::optimize::node::{Geography, Node, Op, Rows};
use crate::sql::optimize::program::{Estimate, InputNote, StepNote};
use crate::sql::plan::{ColumnId, Scalar, SharedId};

impl Lowering<'_> {
    pub(super) fn new_spool(&mut self) -> SpoolId {
        self.last_spool.0 += 1;
        self.last_spool
    }

    pub(super) fn emit(&mut self, draft: Draft, destination: Destination) -> StepId {
        let types = draft.types(self.columns);
        let (action, then) = match draft.start {
            Start::Action(action) => (action, draft.ops),
            Start::Source(source) => (
                Action::Retrieve(Input { source, ops: draft.ops, types: types.clone() }),
                Vec::new(),
            ),
        };
        self.steps.push(Step {
            site: draft.site,
            action,
            then,
            types,
            destination,
            repeat_from: None,
        });
        self.notes.push(draft.note);
        StepId(self.steps.len() - 1)
    }

    /// Ends a draft as a step whose rows flow into the next.
    pub(super) fn stream(&mut self, draft: Draft) -> Draft {
        let (site, columns) = (draft.site, draft.columns.clone());
        source(site, Source::Stream(self.emit(draft, Destination::Stream)), columns)
    }

    /// Makes a draft the input of an action, whose note takes over its share of the cost.
    pub(super) fn input(&mut self, draft: Draft, note: &mut StepNote) -> (Input, Vec<ColumnId>) {
        let types = draft.types(self.columns);
        let Estimate { rows, bytes, .. } = draft.note.estimate;
        let Start::Source(source) = draft.start else {
            let mut streamed = self.stream(draft);
            (streamed.note.estimate.rows, streamed.note.estimate.bytes) = (rows, bytes);
            return self.input(streamed, note);
        };
        note.estimate.cost += draft.note.estimate.cost;
        note.inputs.extend(draft.note.inputs.into_iter().map(|input| InputNote {
            rows,
            bytes,
            ..input
        }));
        (Input { source, ops: draft.ops, types }, draft.columns)
    }

    /// Writes a `Spool` node's rows to a new spool, and returns the draft that reads it.
    pub(super) fn spool(&mut self, node: &Node, need: &Need) -> Result<Draft> {
        let (input, keys) = spool_parts(node)?;
        let draft = self.lower_exactly(input, &need.and(keys).whole())?;
        let (spool, columns) = (self.new_spool(), draft.columns.clone());
        self.write_spool(spool, node, draft)?;
        Ok(read_spool(spool, columns))
    }

    /// Writes exactly these columns of a `Spool` node to a given spool.
    pub(super) fn fill(&mut self, spool: SpoolId, node: &Node, columns: &[ColumnId]) -> Result<()> {
        let mut draft =
            self.lower(spool_parts(node)?.0, &Need::all_rows_of(columns.iter().copied()))?;
        draft.arrange(columns, self.columns)?;
        self.write_spool(spool, node, draft)
    }

    fn write_spool(&mut self, spool: SpoolId, node: &Node, mut draft: Draft) -> Result<()> {
        let Op::Spool { geography, sort_by_hash_of, .. } = &node.op else {
            return Err(not_a_spool());
        };
        let geography = match geography {
            Geography::Local => step::Geography::Local,
            Geography::Duplicate => step::Geography::Duplicate,
            Geography::Redistribute(by) => {
                draft.note.spool_keys = by.keys.to_vec();
                step::Geography::Redistribute(Redistribution {
                    keys: draft.layout().exprs(by.keys.iter())?,
                    nulls_stay: by.nulls_stay,
                    stay: by.stay.hashes.clone(),
                    duplicate: by.duplicate.hashes.clone(),
                })
            }
        };
        let sort_by_hash_of =
            draft.layout().exprs(sort_by_hash_of.iter().flat_map(|keys| keys.iter()))?;
        draft.note.estimate.cost += node.cost;
        self.emit(draft, Destination::Spool(SpoolWrite { spool, geography, sort_by_hash_of }));
        Ok(())
    }

    pub(super) fn union(
        &mut self,
        columns: &[ColumnId],
        branches: &[Rows],
        need: &Need,
    ) -> Result<Draft> {
        let spool = self.new_spool();
        let wanted = |branch_columns: &[ColumnId]| {
            branch_columns
                .iter()
                .zip(columns)
                .filter(|(_, id)| need.has(**id))
                .map(|(branch_column, _)| *branch_column)
                .collect::<Vec<_>>()
        };
        for branch in branches {
            self.fill(spool, &branch.node, &wanted(&branch.columns))?;
        }
        Ok(read_spool(spool, wanted(columns)))
    }

    /// Each round adds the last round's rows to the result, and then makes the next round's from
    /// them.
    pub(super) fn recursion(
        &mut self,
        id: SharedId,
        columns: &[ColumnId],
        seed: &Rows,
        round: &Rows,
    ) -> Result<Draft> {
        let [last_round, result, next_round] = [(); 3].map(|()| self.new_spool());
        self.fill(last_round, &seed.node, &seed.columns)?;
        let estimate = self.notes.last().map(|note| note.estimate).unwrap_or_default();
        let copy = |lowering: &mut Self, from, to| {
            let mut draft = read_spool(from, columns.to_vec());
            draft.note.estimate = Estimate { amps: lowering.amps, ..estimate };
            let write = SpoolWrite {
                spool: to,
                geography: step::Geography::Local,
                sort_by_hash_of: Vec::new(),
            };
            lowering.emit(draft, Destination::Spool(write))
        };
        let first = copy(self, last_round, result);
        self.shared.push((id, last_round));
        self.fill(next_round, &round.node, &round.columns)?;
        let last = copy(self, next_round, last_round);
        self.steps[last.0].repeat_from = Some(first);
        Ok(read_spool(result, columns.to_vec()))
    }
}

/// A `Spool` node's input, and the keys that place and order its rows.
fn spool_parts(node: &Node) -> Result<(&Node, impl Iterator<Item = &Scalar>)> {
    let Op::Spool { input, geography, sort_by_hash_of, .. } = &node.op else {
        return Err(not_a_spool());
    };
    let placed_by = if let Geography::Redistribute(by) = geography { &by.keys[..] } else { &[] };
    Ok((input, placed_by.iter().chain(sort_by_hash_of.iter().flat_map(|keys| keys.iter()))))
}

fn not_a_spool() -> crate::error::Error {
    amp::Error::internal("rows that must be spooled are not").into()
}
