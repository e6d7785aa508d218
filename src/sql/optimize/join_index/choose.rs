//! Chooses by cost which join indexes a request reads.
//!
//! Each index is tried in each place where it fits, and the whole request is planned with it. The
//! cheapest stays, and the others are tried again on top of it until none saves time.

use std::collections::BTreeMap;
use std::sync::Arc;

use amp::TableId;

use super::cover::cover;
use super::region::is_flattened;
use super::{Indexed, Obstacle};
use crate::error::Result;
use crate::sql::catalog::Table;
use crate::sql::optimize::planner::{Context, Planner};
use crate::sql::optimize::{Decision, Planned, plan_request};
use crate::sql::plan::{Body, ColumnSet, Columns, Plan, Request, Rows, deeper};
use crate::sql::rewrite;

/// Planning stays quick however many indexes and subqueries there are.
const MAX_TRIALS: usize = 64;

/// What became of an index. A later variant says more than an earlier one.
#[derive(PartialEq, PartialOrd)]
enum Fate {
    Unfit(Obstacle),
    /// With what the request would have cost.
    Lost(f64),
    /// With what the request would have cost without it.
    Used(f64),
}

/// A tree of joins in a request, with any projection or aggregate directly above it.
struct Site {
    /// Which of the request's plans it is in,
    plan: usize,
    /// and which input of each operator leads to it.
    path: Vec<usize>,
    /// What the operators above it read.
    wanted: ColumnSet,
}

pub fn cheapest(mut request: Request, context: &Context) -> Result<Planned> {
    let tables = indexes_on_tables_of(&request, context);
    if tables.is_empty() {
        return plan_request(request, context);
    }
    let mut best = plan_request(request.clone(), context)?;
    let mut fates: BTreeMap<TableId, Fate> = BTreeMap::new();
    let mut indexes = Vec::new();
    for table in &tables {
        match (veto(context, table), Indexed::of(context.catalog, table)) {
            (Some(reason), _) => drop(fates.insert(table.id(), Fate::Unfit(reason.into()))),
            (None, Ok(index)) => {
                indexes.push(Planner::new(context, Columns::default()).described(index)?)
            }
            (None, Err(_)) => {}
        }
    }
    let mut trials_left = MAX_TRIALS;
    loop {
        let (mut winner, time_before) = (None, best.time_us);
        for site in sites(&request) {
            for index in &indexes {
                let trial =
                    if trials_left > 0 { with_index(&request, &site, index)? } else { None };
                let fate = match trial {
                    None => continue,
                    Some(Err(obstacle)) => Fate::Unfit(obstacle),
                    Some(Ok(rewritten)) => {
                        trials_left -= 1;
                        let planned = plan_request(rewritten.clone(), context)?;
                        let time_us = planned.time_us;
                        if (planned.penalty, time_us) < (best.penalty, best.time_us) {
                            (best, winner) = (planned, Some((rewritten, index.table.id())));
                        }
                        Fate::Lost(time_us)
                    }
                };
                note(&mut fates, index.table.id(), fate);
            }
        }
        let Some((rewritten, id)) = winner else { break };
        note(&mut fates, id, Fate::Used(time_before));
        request = rewritten;
    }
    if context.record_alternatives
        && let Some(first) = best.program.notes.first_mut()
    {
        let decision =
            |table: &Arc<Table>| Some(decision(table, fates.remove(&table.id())?, best.time_us));
        first.decisions.extend(tables.iter().filter_map(decision).flatten());
    }
    Ok(best)
}

fn note(fates: &mut BTreeMap<TableId, Fate>, index: TableId, fate: Fate) {
    let says_more = match (fates.get(&index), &fate) {
        (None, _) => true,
        (Some(Fate::Unfit(_)), Fate::Unfit(_)) | (Some(Fate::Used(_)), _) => false,
        (Some(Fate::Lost(known)), Fate::Lost(time_us)) => time_us < known,
        (Some(known), fate) => fate > known,
    };
    if says_more {
        fates.insert(index, fate);
    }
}

/// `time_us` is that of the chosen plan.
fn decision(index: &Table, fate: Fate, time_us: f64) -> Vec<Decision> {
    let name = format!("join index {}", index.qualified_name());
    let form = format!("the request with {name}");
    match fate {
        Fate::Used(without_us) => vec![
            Decision::Chosen { form, time_us },
            Decision::Lost { form: format!("the request without {name}"), time_us: without_us },
        ],
        Fate::Lost(time_us) => vec![Decision::Lost { form, time_us }],
        Fate::Unfit(obstacle) => vec![Decision::Unusable { index: name, obstacle }],
    }
}

fn veto(context: &Context, index: &Table) -> Option<&'static str> {
    if context.is_an_amp_down && !index.layout.fallback {
        return Some("has no FALLBACK, and an AMP is down");
    }
    if !context.settings.enable_joinindex {
        return Some("is switched off by enable_joinindex");
    }
    context.has_join_hints().then_some("would take away joins that a hint may name")
}

/// In the order of their creation. The request that fills an index reads none.
fn indexes_on_tables_of(request: &Request, context: &Context) -> Vec<Arc<Table>> {
    let fills_one = matches!(&request.body, Body::Writes(writes)
        if writes.iter().any(|write| write.table.join_index.is_some()));
    if fills_one || !context.catalog.has_join_indexes() {
        return Vec::new();
    }
    let mut indexes = BTreeMap::new();
    for rows in plans(request) {
        for operator in rows.plan.nodes() {
            if let Plan::Scan(scan) = operator {
                let on_table = context.catalog.join_indexes_on(scan.table.id());
                indexes.extend(on_table.map(|index| (index.id(), index.clone())));
            }
        }
    }
    indexes.into_values().collect()
}

fn sites(request: &Request) -> Vec<Site> {
    let mut sites = Vec::new();
    for (position, rows) in plans(request).into_iter().enumerate() {
        let here = Site {
            plan: position,
            path: Vec::new(),
            wanted: rows.columns.iter().copied().collect(),
        };
        add_sites(&rows.plan, here, false, &mut sites);
    }
    sites
}

/// `is_within` says that the plan is a part of a site above it.
fn add_sites(plan: &Plan, here: Site, is_within: bool, sites: &mut Vec<Site>) {
    let is_region = |plan: &Plan| is_flattened(plan) || matches!(plan, Plan::Scan(_));
    let is_top = matches!(plan, Plan::Project { input, .. } | Plan::Aggregate { input, .. } if is_region(input));
    let mut wanted = here.wanted.clone();
    wanted.extend(plan.reads());
    let (position_of_plan, path) = (here.plan, here.path.clone());
    if is_top || (is_region(plan) && !is_within) {
        sites.push(here);
    }
    for (position, input) in plan.inputs().into_iter().enumerate() {
        let is_dependent = position == 1
            && matches!(plan, Plan::Join(join) if join.kind != amp::step::JoinKind::Inner);
        let below = Site {
            plan: position_of_plan,
            path: [&path[..], &[position]].concat(),
            wanted: wanted.clone(),
        };
        let is_within = is_top || (is_flattened(plan) && !is_dependent);
        deeper(|| add_sites(input, below, is_within, sites));
    }
}

/// `None` if the index has nothing to do with the site.
fn with_index(
    request: &Request,
    site: &Site,
    index: &Indexed,
) -> Result<Option<Result<Request, Obstacle>>> {
    let plan = plans(request)[site.plan].plan.below(&site.path);
    let (plan, mut columns) = match cover(index, plan, &site.wanted, &request.columns) {
        Some(Ok(covered)) => covered,
        Some(Err(obstacle)) => return Ok(Some(Err(obstacle))),
        None => return Ok(None),
    };
    let mut rewritten = request.clone();
    if let Some(rows) = rewritten.rows_mut().nth(site.plan) {
        *rows.plan.below_mut(&site.path) = plan;
        rewrite::tidy(rows, &mut columns)?;
    }
    Ok(Some(Ok(Request { columns, ..rewritten })))
}

/// In the order of [`Request::rows_mut`].
fn plans(request: &Request) -> Vec<&Rows> {
    let shared = request.shared.iter().map(|(_, rows)| rows);
    match &request.body {
        Body::Query(rows) => shared.chain([rows]).collect(),
        Body::Writes(writes) => shared.chain(writes.iter().map(|write| &write.rows)).collect(),
    }
}
