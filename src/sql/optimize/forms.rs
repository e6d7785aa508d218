//! The forms that an aggregate or a join can take: as written, grouped early, or done in the
//! branches of a UNION ALL. The rewrites make each form, and the cheapest is chosen here.

use std::rc::Rc;

use amp::AggregateCall;

use super::choices::Choices;
use super::cost::Cost;
use super::estimate::Confidence;
use super::node::{Node, Op, Place};
use super::planner::{Planner, RequiredProperties};
use super::program::Decision;
use crate::error::Result;
use crate::sql::plan::{ColumnId, Plan, Scalar};
use crate::sql::rewrite::inclusions::with_inclusion;
use crate::sql::rewrite::partial_groups::{Part, Stages, with_filter_joined_first};
use crate::sql::rewrite::union_branches::{into_branches, unions_within, with_filtered_partners};

/// How many further forms one request may have planned. Forms within forms multiply.
const MAX_FORMS: u32 = 64;
/// Grouping early is tried only where the groups are expected to be at most this share of the rows,
/// both of the part and of the join,
const MAX_GROUPED_SHARE: f64 = 0.5;
/// and the join to keep at least this share of the part's rows. Others would be grouped in vain.
const MIN_JOINED_SHARE: f64 = 0.1;
/// Joins within a larger join than this are not tried as the part to group.
const MAX_JOINS_FOR_JOINED_PARTS: usize = 3;
/// Another form must take no more than this share of the written one's time.
const MARGIN: f64 = 0.98;

/// What EXPLAIN WHY calls a form, and its plans.
pub type Form = (String, Choices);

/// An aggregate's input, groups and calls.
type Aggregate<'a> =
    (&'a Plan, &'a [(ColumnId, Scalar)], &'a [(ColumnId, AggregateCall<ColumnId>)]);

impl Planner<'_> {
    pub fn aggregate_in_best_form(
        &mut self,
        aggregate: Aggregate,
        required: &RequiredProperties,
    ) -> Result<Choices> {
        let (input, groups, calls) = aggregate;
        let written = self.aggregate(input, groups, calls, required)?;
        if !self.tries_other_forms(&written) {
            return Ok(written);
        }
        let mut plans = self.grouped_early(aggregate, rows_aggregated(&*written.best()?))?;
        plans.extend(self.grouped_in_branches(aggregate)?);
        let mut forms = Vec::new();
        for (name, plan) in plans {
            forms.push((name, self.plan(&plan, required)?));
        }
        self.cheapest_form(("all the grouping done last".into(), written), forms)
    }

    pub fn join_in_best_form(
        &mut self,
        plan: &Plan,
        required: &RequiredProperties,
    ) -> Result<Choices> {
        let written = self.join(plan, required)?;
        if !self.settings.enable_union_pushdown || !self.tries_other_forms(&written) {
            return Ok(written);
        }
        let (wanted, mut forms) = (&required.columns, Vec::new());
        for path in unions_within(plan, &self.columns) {
            if !self.take_form() {
                break;
            }
            let union = into_branches(plan.clone(), &path, wanted, &mut self.columns)?;
            let name = "the join done in each branch of the UNION ALL";
            forms.push((name.into(), self.plan(&union, required)?));
            if let Some(join) = with_filtered_partners(plan, &path, wanted, &mut self.columns)? {
                let name = "only the joins to filtered inputs done in each branch";
                forms.push((name.into(), self.join(&join, required)?));
            }
        }
        self.cheapest_form(("the UNION ALL spooled whole, then joined".into(), written), forms)
    }

    /// For a plan whose readers ask only which rows it has, and not how often.
    pub fn plan_ignoring_repeats(
        &mut self,
        plan: &Plan,
        required: &RequiredProperties,
    ) -> Result<Choices> {
        let written = self.plan(plan, required)?;
        if self.settings.enable_inclusion_rewrite
            && self.tries_other_forms(&written)
            && let Some(inclusion) = with_inclusion(plan, &required.columns)
            && self.take_form()
        {
            let form = (
                "an inclusion join, which repeats no row".into(),
                self.plan(&inclusion, required)?,
            );
            return self.cheapest_form(("the inner join as written".into(), written), vec![form]);
        }
        Ok(written)
    }

    /// Work on a few AMPs has nothing to gain, and a hint speaks of the joins as they are written.
    fn tries_other_forms(&self, written: &Choices) -> bool {
        let is_large = written.best().is_ok_and(|node| {
            let reads_much = node.total.block_reads > self.amps;
            node.shape.place == Place::AllAmps || reads_much
        });
        (is_large || self.settings.force_rewrites) && !self.context.has_join_hints()
    }

    fn take_form(&mut self) -> bool {
        self.forms_planned += 1;
        self.forms_planned <= MAX_FORMS
    }

    /// With the input of a join that grouping shrinks most, and with the join that it shrinks most.
    fn grouped_early(
        &mut self,
        (input, groups, calls): Aggregate,
        joined_rows: f64,
    ) -> Result<Vec<(String, Plan)>> {
        if !self.settings.enable_partial_group_by {
            return Ok(Vec::new());
        }
        let reordered = with_filter_joined_first(input);
        let input = reordered.as_ref().unwrap_or(input);
        let is_join = |plan: &&Plan| matches!(plan, Plan::Join(_));
        let has_few_joins = input.nodes().filter(is_join).count() <= MAX_JOINS_FOR_JOINED_PARTS;
        let mut best: [Option<(f64, Part, Stages)>; 2] = [None, None];
        for part in Part::all_within(input, &self.columns) {
            let has_join = part.plan.nodes().any(|node| is_join(&node));
            if (has_few_joins || !is_join(&part.plan))
                && let Some(stages) = Stages::new(groups, calls, &part, &mut self.columns)
                && let Some(saved) = self.rows_saved(&part, &stages, joined_rows)?
                && best[usize::from(has_join)].as_ref().is_none_or(|(most, ..)| saved > *most)
            {
                best[usize::from(has_join)] = Some((saved, part, stages));
            }
        }
        let mut plans = Vec::new();
        for (_, part, stages) in best.into_iter().flatten() {
            if self.take_form() {
                let name =
                    format!("a partial GROUP BY of {} before the join", tables_in(part.plan));
                let first = stages.first(&part);
                plans.push((name, stages.finish(input, &part, first, &self.columns)));
            }
        }
        Ok(plans)
    }

    /// `None` unless statistics show that grouping the part leaves far fewer rows.
    fn rows_saved(
        &mut self,
        part: &Part,
        stages: &Stages,
        joined_rows: f64,
    ) -> Result<Option<f64>> {
        let is_table =
            part.plan.nodes().all(|node| matches!(node, Plan::Scan(_) | Plan::Filter { .. }));
        if !is_table && !self.take_form() {
            return Ok(None);
        }
        let keys = &stages.partial_groups;
        let required = RequiredProperties::reading(keys.iter().map(|(_, key)| key));
        let rows = self.plan(part.plan, &required)?.best()?.cardinality.clone();
        // How sure the number of rows is has no bearing on how far they shrink.
        let mut counted = (*rows).clone();
        counted.confidence = Confidence::High;
        let groups = self.estimator.aggregate(&counted, keys, []);
        let shrinks = groups.confidence > Confidence::No
            && groups.rows <= MAX_GROUPED_SHARE * rows.rows.min(joined_rows)
            && joined_rows >= MIN_JOINED_SHARE * rows.rows;
        Ok((shrinks || self.settings.force_rewrites).then_some(rows.rows - groups.rows))
    }

    fn grouped_in_branches(
        &mut self,
        (input, groups, calls): Aggregate,
    ) -> Result<Vec<(String, Plan)>> {
        let (whole, mut plans) = (Part::whole(input), Vec::new());
        if !self.settings.enable_union_pushdown {
            return Ok(plans);
        }
        for path in unions_within(input, &self.columns) {
            let Some(stages) = Stages::new(groups, calls, &whole, &mut self.columns) else { break };
            if self.take_form() {
                let first = stages.first(&whole);
                let (path, wanted) = ([&[0], &path[..]].concat(), first.column_set());
                let union = into_branches(first, &path, &wanted, &mut self.columns)?;
                let name = "a partial GROUP BY in each branch of the UNION ALL";
                plans.push((name.into(), stages.finish(input, &whole, union, &self.columns)));
            }
        }
        Ok(plans)
    }

    /// The plans of one form alone, since the forms' estimates of their rows differ.
    pub fn cheapest_form(&self, written: Form, others: Vec<Form>) -> Result<Choices> {
        if others.is_empty() {
            return Ok(written.1);
        }
        let mut forms: Vec<Form> = std::iter::once(written).chain(others).collect();
        let spooled = |(_, choices): &Form| {
            let on_amps = |node: &Node| node.shape.place != Place::ParsingEngine;
            choices.map(|node| if on_amps(node) { self.stored(node) } else { node.clone() }).best()
        };
        let nodes = forms.iter().map(spooled).collect::<Result<Vec<_>>>()?;
        let time_us = |form: usize| nodes[form].total.time_us;
        let wins = |form: &usize| {
            self.settings.force_rewrites
                || (nodes[*form].penalty <= nodes[0].penalty
                    && time_us(*form) < MARGIN * time_us(0))
        };
        let winners = (1..forms.len()).filter(wins);
        let chosen = winners.min_by(|a, b| time_us(*a).total_cmp(&time_us(*b))).unwrap_or(0);
        let (form, choices) = forms.remove(chosen);
        if !self.context.record_alternatives {
            return Ok(choices);
        }
        let lost = forms.into_iter().zip((0..).filter(|form| *form != chosen));
        let lost = lost.map(|((form, _), at)| Decision::Lost { form, time_us: time_us(at) });
        let decisions: Rc<[Decision]> =
            std::iter::once(Decision::Chosen { form, time_us: time_us(chosen) })
                .chain(lost)
                .collect();
        Ok(choices.map(|input| {
            let op = Op::Decided { input: input.clone(), decisions: decisions.clone() };
            let node = input.then(op, input.shape.clone(), Cost::default());
            Rc::new(Node { startup_us: input.startup_us, ..node })
        }))
    }
}

fn rows_aggregated(aggregate: &Node) -> f64 {
    match &aggregate.op {
        Op::Aggregate { input, .. } => input.cardinality.rows,
        _ => aggregate.cardinality.rows,
    }
}

/// As in `sale and item`.
fn tables_in(plan: &Plan) -> String {
    let names = plan.nodes().filter_map(|node| match node {
        Plan::Scan(scan) => scan.names.first(),
        Plan::Shared { names, .. } => names.first(),
        _ => None,
    });
    let names: Vec<&str> = names.map(String::as_str).collect();
    if names.is_empty() { "one input".into() } else { names.join(" and ") }
}
