//! The optimizer: turns a rewritten logical plan into the cheapest steps that it can find.
//!
//! It reads only the catalog, the statistics and a dynamic sample of sizes. For each operator it
//! keeps the cheapest [`Node`](node::Node) of each shape, since a dearer input may lie where the
//! next operator needs it. `lower` then cuts the winning tree into steps.

mod access;
mod choices;
mod cost;
mod estimate;
mod forms;
mod grouping;
mod in_lists;
mod join;
mod join_index;
mod lower;
mod merge;
mod movement;
mod node;
mod nusi;
mod one_row;
mod ordering;
mod partition_delete;
mod partitions;
mod planner;
mod program;
mod relational;
mod ruled_out;
mod sequel;
mod transition;
mod windows;
mod write;

pub use amp::constraint::{constraints, sole_column};
pub use cost::fullest_bin;
pub use estimate::{
    Confidence, MissingStatistics, Sampled, Widths, altered_row_bytes, declared_length,
    guessed_distinct,
};
pub use join_index::{define_join_index, fill_join_index};
pub use one_row::suits_product_join;
pub use partitions::all_partitions;
pub use planner::Context;
pub use program::{
    Alternative, Decision, InputNote, Move, Program, Remark, SplitPart, SplitRows, StatementPlace,
    StepNote, Verdict,
};
pub use write::parent_checks;

use amp::constraint;

use crate::error::Result;
use crate::sql::plan::{Body, Request};
use crate::sql::rewrite::inclusions::counts_repeats_of;
use lower::Lowering;
use merge::DirectMerge;
use planner::Planner;
use sequel::End;

pub fn optimize(request: Request, context: &Context) -> Result<Program> {
    let deletes_fast =
        context.deletes_fast && !join_index::reads_deleted_rows(context.catalog, &request.body);
    Ok(join_index::cheapest(request, &Context { deletes_fast, ..*context })?.program)
}

/// The steps for one way to write a request, with what tells it from a better one.
struct Planned {
    program: Program,
    penalty: u32,
    time_us: f64,
}

fn plan_request(mut request: Request, context: &Context) -> Result<Planned> {
    let ruled_out = ruled_out::drop_reads(&mut request, context.settings)?;
    in_lists::join_long_lists(&mut request, context.settings);
    let Request { columns, shared, body } = request;
    let mut planner = Planner::new(context, columns);
    let merge = DirectMerge::find(&body, &shared, context);
    let repeats_count = |id| {
        let mut readers = shared.iter().map(|(_, rows)| rows).chain(body.rows());
        readers.any(|rows| counts_repeats_of(&rows.plan, id))
    };
    let filled = shared
        .iter()
        .filter(|(id, _)| merge.as_ref().is_none_or(|merge| !merge.computes(*id)))
        .map(|(id, rows)| Ok((*id, planner.share(*id, rows, repeats_count(*id))?)))
        .collect::<Result<Vec<_>>>()?;
    let ends = match &body {
        Body::Query(rows) => vec![End::from(planner.answer(rows)?)],
        Body::Writes(writes) if let Some(merge) = &merge => {
            let merged = planner.direct_merge(merge)?;
            vec![planner.with_upkeep(merged, writes)?]
        }
        Body::Writes(writes) => {
            let plan_write = |write| {
                let written = planner.write(write)?;
                planner.with_upkeep(written, std::slice::from_ref(write))
            };
            writes.iter().map(plan_write).collect::<Result<_>>()?
        }
    };

    let mut lowering = Lowering::new(&planner.columns, context.amps, context.earlier_spools);
    lowering.shares_steps = context.settings.enable_common_steps;
    for (id, filling) in &filled {
        lowering.share(*id, filling)?;
    }
    for end in &ends {
        lowering.finish_all(end)?;
    }
    let last_spool = lowering.last_spool.0;
    let (steps, mut notes) = lowering.into_steps();
    if let Some(first) = notes.first_mut() {
        first.decisions.extend(ruled_out);
    }

    let roots = filled.iter().map(|(_, filling)| filling).chain(ends.iter().map(|end| &end.rows));
    let nodes = roots.map(|rows| &rows.node);
    let penalty = nodes.clone().fold(0, |sum: u32, node| sum.saturating_add(node.penalty));
    let time_us = nodes.clone().map(|node| node.total.time_us).sum();
    let warnings = planner.hint_warnings(nodes.fold(0, |broken, node| broken | node.broken_hints));
    let missing_statistics = planner.estimator.into_missing_statistics();
    let program = Program {
        steps,
        notes,
        warnings,
        missing_statistics,
        columns: planner.columns,
        amps: context.amps,
        locks: Default::default(),
        statement: Default::default(),
        last_spool,
    };
    Ok(Planned { program, penalty, time_us })
}
