//! An aggregate step: brings each group's rows, or its partial results, to one AMP.

use super::{AmpStep, Product, emit_pieces};
use crate::bynet::{Cargo, Outbox};
use crate::exec::operator::{Phase, partial_types};
use crate::exec::run::summary::Grouping;
use crate::exec::run::task::{Hasher, Task, pieces};
use crate::step::{Aggregate, Reach};
use crate::{AggregateCall, AmpId, Batch, Expr, Result, RowLayout};

impl<'a> AmpStep<'a, '_> {
    pub(super) fn aggregate(&mut self, aggregate: &'a Aggregate) -> Result<Product> {
        let Aggregate { input, groups, calls, reach } = aggregate;
        let (reader, parts) = self.open(input)?;
        if *reach == Reach::Local && (!groups.is_empty() || parts.items.len() == 1) {
            return self.output(parts, |amp, task, part, emit| {
                let mut grouping = Grouping::new(task, aggregate, Phase::Complete);
                reader.read_into(amp, task, part, &mut grouping)?;
                emit_pieces(task, &grouping.finish(task)?, emit)
            });
        }
        // With no groups, everything meets on this AMP, which gives the one row even if nothing
        // comes.
        let home = self.participants.first().copied().unwrap_or_default();
        self.dispatch([home]);
        let (moved, last_phase) = if *reach != Reach::Global
            && calls.iter().all(AggregateCall::splits)
        {
            let layout = RowLayout::of_types(partial_types(groups, calls));
            let keys: Vec<Expr> =
                groups.iter().enumerate().map(|(at, group)| Expr::column(at, group.ty)).collect();
            let moved = self.exchange(Cargo::rows(&layout), parts, |amp, task, part, outbox| {
                let mut grouping = Grouping::new(task, aggregate, Phase::Partial);
                reader.read_into(amp, task, part, &mut grouping)?;
                pieces(&grouping.finish(task)?).try_for_each(poster(task, &keys, home, outbox))
            })?;
            (moved, Phase::Final)
        } else {
            let layout = RowLayout::of_types(input.types.iter().copied());
            let moved = self.exchange(Cargo::rows(&layout), parts, |amp, task, part, outbox| {
                reader.read(amp, task, part, &mut poster(task, groups, home, outbox))
            })?;
            (moved, Phase::Complete)
        };
        let arrivals = self.go_on_with(moved.arrivals);
        self.output(arrivals, |amp, task, rows, emit| {
            if rows.is_empty() && (amp.id != home || !groups.is_empty()) {
                return Ok(());
            }
            let mut grouping = Grouping::new(task, aggregate, last_phase);
            emit_pieces(task, &rows, &mut |rows| grouping.push(task, &rows))?;
            emit_pieces(task, &grouping.finish(task)?, emit)
        })
    }
}

/// Posts rows to the AMP that owns their group.
fn poster(
    task: &Task,
    groups: &[Expr],
    home: AmpId,
    outbox: &mut Outbox,
) -> impl FnMut(Batch) -> Result<()> {
    let mut hasher = Hasher::new(task, groups);
    move |rows| {
        let to: Vec<AmpId> = match groups {
            [] => vec![home; rows.rows],
            _ => hasher.hashes(&rows)?.into_iter().map(|hash| task.env.map.amp_of(hash)).collect(),
        };
        outbox.post(rows, &to)
    }
}
