//! Computes coarser groups from finer ones, where all the readers of a shared plan group it.
//!
//! ```sql
//! SELECT a, b, SUM(x) FROM t GROUP BY ROLLUP (a, b)
//! ```
//!
//! spools the sums for `(a, b)` and not the rows. Those give the sums for `(a)`, and those the
//! total. Each such spool is a *level*. The finest must have the keys of all the others.

use amp::{AggregateCall, AggregateFunction};

use super::partial_groups::{Call, Part, Stages};
use super::shared_filters::over_spool;
use crate::sql::plan::{ColumnId, ColumnSet, Columns, Plan, Request, Rows, Scalar, SharedId};

/// With more readers, as a large CUBE has, all read the finest level.
const MAX_CHAINED_READERS: usize = 32;

/// A spool of keys, then partial results. Both are named as they are in the finest level.
struct Level {
    id: SharedId,
    keys: ColumnSet,
}

type Partials = [(ColumnId, Call)];

pub fn stage(request: &mut Request) {
    for position in (0..request.shared.len()).rev() {
        stage_readers(request, position);
    }
}

/// `None` if the shared plan at this position is left as it is.
fn stage_readers(request: &mut Request, position: usize) -> Option<()> {
    let Request { columns, shared, body } = request;
    let (id, source) = &shared[position];
    let later = shared[position + 1..].iter().map(|(_, rows)| rows).chain(body.rows());
    let mut readers = split_readers(*id, source, later.map(|rows| &rows.plan), columns)?;
    let partials = readers.last()?.partial_calls.clone();
    let sets: Vec<ColumnSet> = readers.iter().map(keys_of).collect();
    let levels = levels(*id, &sets, unused_id(request))?;

    let Request { columns, shared, body } = request;
    let id = levels[0].id;
    for rows in shared[position + 1..].iter_mut().map(|(_, rows)| rows).chain(body.rows_mut()) {
        rows.plan.visit_up(&mut |node| {
            if let Some(at) = readers.iter().position(|stages| is_split_into(node, id, stages)) {
                *node = finish(readers.swap_remove(at), &levels, &partials, columns);
            }
        });
    }
    let source = &mut shared[position].1;
    let groups = levels[0].keys.iter().map(|key| (*key, columns.scalar(*key))).collect();
    let input = Box::new(source.plan.take());
    source.plan = Plan::Aggregate { input, groups, calls: partials.clone() };
    source.columns = source.plan.columns();
    for (at, level) in levels.iter().enumerate().skip(1) {
        let plan = roll_up(&level.keys, nearest(&levels[..at], &level.keys), &partials, columns);
        shared.insert(position + at, (level.id, Rows { columns: plan.columns(), plan }));
    }
    Some(())
}

/// Each reader in two stages, of which the last has the partial results of all. `None` unless there
/// are several, and all are aggregates that can be split.
fn split_readers<'a>(
    id: SharedId,
    source: &Rows,
    plans: impl Iterator<Item = &'a Plan>,
    columns: &mut Columns,
) -> Option<Vec<Stages>> {
    let (mut reads, mut aggregates) = (0, Vec::new());
    for node in plans.flat_map(Plan::nodes) {
        reads += usize::from(node.columns_read_of(id).is_some());
        if let Plan::Aggregate { input, groups, calls } = node {
            aggregates.extend(input.columns_read_of(id).map(|read| (read, groups, calls)));
        }
    }
    if reads < 2 || aggregates.len() < reads {
        return None;
    }
    let (whole, mut readers) = (Part::whole(&source.plan), Vec::<Stages>::new());
    for (read, groups, calls) in aggregates {
        let (mut groups, mut calls) = (groups.clone(), calls.clone());
        if calls.iter().any(|(_, call)| call.distinct)
            || groups.iter().any(|(_, key)| key.as_column().is_none())
        {
            return None;
        }
        let args = calls.iter_mut().flat_map(|(_, call)| &mut call.args);
        for expr in groups.iter_mut().map(|(_, key)| key).chain(args) {
            *expr = over_spool(expr, read, source)?;
        }
        let known = readers.last().map_or_else(Vec::new, |last| last.partial_calls.clone());
        readers.push(Stages::with_partials(known, &groups, &calls, &whole, columns)?);
    }
    Some(readers)
}

fn keys_of(stages: &Stages) -> ColumnSet {
    stages.partial_groups.iter().map(|(id, _)| *id).collect()
}

fn is_split_into(node: &Plan, id: SharedId, stages: &Stages) -> bool {
    let Plan::Aggregate { input, .. } = node else { return false };
    input.columns_read_of(id).is_some() && node.columns() == stages.emitted
}

fn unused_id(request: &Request) -> u32 {
    let rows = request.shared.iter().map(|(_, rows)| rows).chain(request.body.rows());
    let recursive = rows.flat_map(|rows| rows.plan.nodes()).filter_map(|node| match node {
        Plan::Recursive { id, .. } => Some(id),
        _ => None,
    });
    request.shared.iter().map(|(id, _)| id).chain(recursive).map(|id| id.0 + 1).max().unwrap_or(0)
}

/// The finest set, then each that is the nearest to some coarser one.
fn levels(id: SharedId, sets: &[ColumnSet], first_unused_id: u32) -> Option<Vec<Level>> {
    let finest = sets.iter().max_by_key(|keys| keys.len())?;
    if finest.is_empty() || !sets.iter().all(|keys| keys.is_subset(finest)) {
        return None;
    }
    let mut parents = vec![finest];
    for keys in sets.iter().filter(|_| sets.len() <= MAX_CHAINED_READERS) {
        let finer = sets.iter().filter(|finer| finer.len() > keys.len() && keys.is_subset(finer));
        parents.extend(finer.min_by_key(|finer| finer.len()));
    }
    parents.sort_by_key(|keys| (std::cmp::Reverse(keys.len()), *keys));
    parents.dedup();
    let ids = std::iter::once(id).chain((first_unused_id..).map(SharedId));
    Some(ids.zip(parents).map(|(id, keys)| Level { id, keys: keys.clone() }).collect())
}

/// The coarsest level that has the keys.
fn nearest<'a>(levels: &'a [Level], keys: &ColumnSet) -> &'a Level {
    levels.iter().rfind(|level| keys.is_subset(&level.keys)).unwrap_or(&levels[0])
}

/// A read of a level, and what puts an expression over its columns.
fn read(
    level: &Level,
    partials: &Partials,
    columns: &mut Columns,
) -> (Plan, impl Fn(&Scalar) -> Scalar + use<>) {
    let spooled = level.keys.iter().chain(partials.iter().map(|(id, _)| id));
    let renames: Vec<_> = spooled.map(|id| (*id, columns.add_like(*id))).collect();
    let read = renames.iter().map(|(_, id)| *id).zip(0..).collect();
    let rename = move |expr: &Scalar| {
        let renamed =
            |id: &ColumnId| renames.iter().find(|(old, _)| old == id).map(|(_, new)| *new);
        expr.map_columns(|id| renamed(id).unwrap_or(*id))
    };
    (Plan::Shared { id: level.id, columns: read, names: Vec::new() }, rename)
}

/// The partial results for fewer keys.
fn roll_up(keys: &ColumnSet, finer: &Level, partials: &Partials, columns: &mut Columns) -> Plan {
    let (input, rename) = read(finer, partials, columns);
    let mut carried = |id: ColumnId| (columns.add_like(id), rename(&columns.scalar(id)));
    let groups = keys.iter().map(|key| carried(*key)).collect();
    let combined = |(id, call): &(ColumnId, Call)| {
        let function = match call.function {
            AggregateFunction::Count => AggregateFunction::Sum,
            other => other,
        };
        let (id, value) = carried(*id);
        (id, AggregateCall { function, args: vec![value], ..*call })
    };
    Plan::Aggregate {
        input: Box::new(input),
        groups,
        calls: partials.iter().map(combined).collect(),
    }
}

/// What takes the place of a reader. A level with just its keys need not be grouped again.
fn finish(stages: Stages, levels: &[Level], partials: &Partials, columns: &mut Columns) -> Plan {
    let keys = keys_of(&stages);
    let level = nearest(levels, &keys);
    let (input, rename) = read(level, partials, columns);
    let Stages { mut groups, mut calls, results, .. } = stages;
    let args = calls.iter_mut().flat_map(|(_, call)| &mut call.args);
    groups.iter_mut().map(|(_, key)| key).chain(args).for_each(|expr| *expr = rename(expr));
    let of_one_row = |(id, call): &(ColumnId, Call)| {
        Some((*id, call.args.first()?.clone().convert(call.ty).ok()?))
    };
    let finished = match calls.iter().map(of_one_row).collect::<Option<Vec<_>>>() {
        Some(values) if level.keys == keys => input.project([groups, values].concat()),
        _ => Plan::Aggregate { input: Box::new(input), groups, calls },
    };
    finished.extend(results, columns)
}
