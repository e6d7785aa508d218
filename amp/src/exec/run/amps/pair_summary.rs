//! Finds the join steps whose spool only the next step reads, to aggregate it.
//!
//! Such a spool may hold a summary of its rows. Both steps are charged for the rows themselves.

use crate::exec::operator::{JoinedRow, Summarizer};
use crate::step::{
    Action, Destination, Geography, Input, Join, JoinKind, Reach, RowOp, Site, Source, SpoolId,
    Step, StepId,
};
use crate::{AggregateCall, Expr};

/// The spool of step `id`, which is this join to `right`, and how to summarize it.
pub fn summarized_spool<'a>(
    steps: &[Step],
    id: StepId,
    join: &'a Join,
    right: &Input,
) -> Option<(SpoolId, Summarizer<'a>)> {
    if join.pairing.kind != JoinKind::Inner || join.pairing.residual.is_none() {
        return None;
    }
    let (step, next) = (&steps[id.0], steps.get(id.0 + 1)?);
    let (Destination::Spool(write), Action::Aggregate(aggregate)) =
        (&step.destination, &next.action)
    else {
        return None;
    };
    let Source::Spool(read) = &aggregate.input.source else { return None };
    let is_local = matches!(write.geography, Geography::Local) && write.sort_by_hash_of.is_empty();
    let is_only_reader = read.spool == write.spool && read.last_use && step.repeat_from.is_none();
    let is_only_writer = steps.iter().filter(|step| step.writes_spool(write.spool)).count() == 1;
    let aggregates_in_place = next.site == Site::Amps && aggregate.reach != Reach::Global;
    if !(is_local && is_only_reader && is_only_writer && aggregates_in_place) {
        return None;
    }

    let types = [&join.left.types[..], &right.types[..]].concat();
    let emitted = join.pairing.output.iter().map(|&at| Some(Expr::column(at, *types.get(at)?)));
    let spooled = projected(emitted.collect::<Option<_>>()?, &step.then)?;
    let input = projected(spooled.clone(), &aggregate.input.ops)?;
    let calls = aggregate.calls.iter();
    let calls = calls.map(|call| AggregateCall { args: inlined(&call.args, &input), ..*call });
    let joined = JoinedRow { left_width: join.left.types.len(), right_width: right.types.len() };
    let groups = inlined(&aggregate.groups, &input);
    let summarizer = Summarizer::new(&join.pairing, joined, spooled, groups, calls.collect())?;
    Some((write.spool, summarizer))
}

/// What the columns become, if the operators are all projections.
fn projected(columns: Vec<Expr>, ops: &[RowOp]) -> Option<Vec<Expr>> {
    ops.iter().try_fold(columns, |columns, op| match op {
        RowOp::Project(exprs) => Some(inlined(exprs, &columns)),
        _ => None,
    })
}

fn inlined(exprs: &[Expr], columns: &[Expr]) -> Vec<Expr> {
    exprs.iter().map(|expr| expr.substitute(|&column, _| columns[column].clone())).collect()
}
