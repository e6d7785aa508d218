//! Plans each logical operator, from the root down. Joins, groups and order have modules of their
//! own.

use std::rc::Rc;

use super::choices::{Choices, best};
use super::cost::Cost;
use super::estimate::{CardinalityEstimate, Confidence};
use super::node::{Distribution, Fetch, Geography, Node, Op, Place, Rows, Shape, Stage};
use super::planner::{Planner, RequiredProperties};
use crate::error::Result;
use crate::sql::plan::{self, ColumnId, Plan, Scalar, SharedId};

/// How many rounds a recursion is expected to take.
const EXPECTED_ROUNDS: f64 = 10.0;
/// How many values a table function is expected to make of a row.
const EXPECTED_VALUES: f64 = 10.0;

impl Planner<'_> {
    /// The result of a query, in the Parsing Engine.
    pub fn answer(&mut self, rows: &plan::Rows) -> Result<Rows> {
        self.best_rows(rows, |planner, node| planner.gather(node, Fetch::Whole))
    }

    /// A spool that several steps may read.
    pub fn share(&mut self, id: SharedId, rows: &plan::Rows, repeats_count: bool) -> Result<Rows> {
        let required = RequiredProperties::emitting(rows);
        let choices = match repeats_count {
            true => self.plan(&rows.plan, &required)?,
            false => self.plan_ignoring_repeats(&rows.plan, &required)?,
        };
        let node = best(choices.iter().map(|node| self.spool(node, Geography::Local, None)))?;
        let spooled = Rows { node, columns: rows.columns.clone() };
        self.shared
            .push((id, Rows { node: spooled.node.clone(), columns: spooled.columns.clone() }));
        Ok(spooled)
    }

    fn spooled(&mut self, rows: &plan::Rows) -> Result<Rows> {
        self.best_rows(rows, |planner, node| planner.spool(node, Geography::Local, None))
    }

    /// The plan that is cheapest once `finish` has put its rows where they are needed.
    pub fn best_rows(
        &mut self,
        rows: &plan::Rows,
        finish: impl Fn(&Self, &Rc<Node>) -> Rc<Node>,
    ) -> Result<Rows> {
        let choices = self.plan(&rows.plan, &RequiredProperties::emitting(rows))?;
        let node = best(choices.iter().map(|node| finish(self, node)))?;
        Ok(Rows { node, columns: rows.columns.clone() })
    }

    pub fn plan(&mut self, plan: &Plan, required: &RequiredProperties) -> Result<Choices> {
        crate::sql::plan::deeper(|| self.plan_operator(plan, required))
    }

    fn plan_operator(&mut self, plan: &Plan, required: &RequiredProperties) -> Result<Choices> {
        match plan {
            Plan::Scan(scan) => Ok(self.read(&self.access(scan, Vec::new(), required), required)),
            Plan::Values { columns, rows } => {
                let op = Op::Values { columns: columns.clone(), rows: rows.clone() };
                Ok(self.made(op, rows.len() as f64, Place::ParsingEngine, columns, required))
            }
            Plan::Series { column, series } => {
                let op = Op::Series { column: *column, series: *series };
                Ok(self.made(op, series.count as f64, Place::AllAmps, &[*column], required))
            }
            Plan::Shared { id, columns, .. } => self.read_shared(*id, columns, required),
            Plan::Filter { input, conditions } => match &**input {
                Plan::Scan(scan) => {
                    Ok(self.read(&self.access(scan, conditions.clone(), required), required))
                }
                Plan::Join(_) => self.join_in_best_form(plan, required),
                input => {
                    let input = self.plan(
                        input,
                        &RequiredProperties { keep: None, ..required.and(conditions) },
                    )?;
                    self.filter(&input, conditions, required)
                }
            },
            Plan::Project { input, columns } => {
                let added: Vec<_> = columns
                    .iter()
                    .filter(|(id, expr)| expr.as_column() != Some(id))
                    .cloned()
                    .collect();
                let input = self.plan(input, &required.and(added.iter().map(|(_, expr)| expr)))?;
                self.compute(input, added, required)
            }
            Plan::Join(_) => self.join_in_best_form(plan, required),
            Plan::Subquery(_) => Err(amp::Error::internal("a subquery was not unnested").into()),
            Plan::Aggregate { input, groups, calls } => {
                self.aggregate_in_best_form((input, groups, calls), required)
            }
            Plan::Window { input, partition, order, calls } => {
                self.window(input, partition, order, calls, required)
            }
            Plan::Sample { input, sampling, sample_id } => {
                self.sample(input, sampling, *sample_id, required)
            }
            Plan::Expand { input, expansion } => self.expand(input, expansion, required),
            Plan::Sort { input, keys } => self.sort(input, keys, required),
            Plan::Limit { input, skip, keep } => self.limit(input, *skip, *keep, required),
            Plan::Union { columns, branches } => self.union(columns, branches, required),
            Plan::Recursive { id, columns, seed, round } => {
                self.recursive(*id, columns, (seed, round), required)
            }
        }
    }

    /// Each row is expanded where it lies.
    fn expand(
        &mut self,
        input: &Plan,
        expansion: &plan::Expansion,
        required: &RequiredProperties,
    ) -> Result<Choices> {
        let input = self.plan(input, &required.whole().and(&expansion.args))?;
        let before = input.best()?.cardinality.clone();
        let added = [expansion.number, expansion.value].map(|id| (id, self.columns.ty(id)));
        let mut cardinality = before.resized(before.rows * EXPECTED_VALUES).with_unknown(added);
        cardinality.confidence = Confidence::No;
        let (row_bytes, cardinality) =
            (cardinality.row_bytes(&required.columns), Rc::new(cardinality));
        Ok(input.map(|input| {
            let input = match input.shape.place {
                Place::ParsingEngine => input.clone(),
                _ => self.stored(input),
            };
            let making =
                self.model.handle(cardinality.rows / self.amps_of(input.shape.place).max(1.0));
            let op = Op::Expand { input: input.clone(), expansion: expansion.clone() };
            let node =
                input.then(op, input.shape.unordered(Stage::Running), self.start(&input) + making);
            Rc::new(node.yielding(&cardinality, row_bytes))
        }))
    }

    /// Rows that are made, not read.
    fn made(
        &self,
        op: Op,
        rows: f64,
        place: Place,
        columns: &[ColumnId],
        required: &RequiredProperties,
    ) -> Choices {
        let cardinality = CardinalityEstimate::of_rows(
            rows,
            Confidence::High,
            columns.iter().map(|id| (*id, self.columns.ty(*id))),
        );
        let row_bytes = cardinality.row_bytes(&required.columns);
        let cost = self.model.handle(rows / self.amps_of(place).max(1.0));
        Node::leaf(op, Shape::new(Stage::Stored, place), Rc::new(cardinality), row_bytes, cost)
            .into()
    }

    fn read_shared(
        &self,
        id: SharedId,
        columns: &[(ColumnId, usize)],
        required: &RequiredProperties,
    ) -> Result<Choices> {
        let Some((_, Rows { node: spool, columns: spooled })) =
            self.shared.iter().find(|(shared_id, _)| *shared_id == id)
        else {
            return Err(amp::Error::internal("a shared plan is read before it is made").into());
        };
        let renames =
            || columns.iter().filter_map(|(id, position)| Some((*id, *spooled.get(*position)?)));
        let rename = |old: &ColumnId| {
            renames()
                .find(|(_, spooled_id)| spool.cardinality.same(*spooled_id, *old))
                .map(|(id, _)| id)
        };
        let Shape { place, busiest_share, one_row, .. } = spool.shape;
        let place = if place.is_direct() { place } else { Place::AllAmps };
        let mut shape = Shape { busiest_share, one_row, ..Shape::new(Stage::Spooled, place) };
        if let Distribution::Hashed(keys) = &spool.shape.distribution {
            shape.distribution = keys
                .iter()
                .map(rename)
                .collect::<Option<_>>()
                .map_or(Distribution::Unknown, Distribution::Hashed);
        }
        let cardinality = spool.cardinality.renamed(renames());
        let row_bytes = cardinality.row_bytes(&required.columns);
        let (_, reading) = self.model.spool(self.flow(spool));
        Ok(Node::leaf(
            Op::Shared { id, columns: columns.to_vec() },
            shape,
            Rc::new(cardinality),
            row_bytes,
            reading,
        )
        .into())
    }

    pub fn filter(
        &self,
        input: &Choices,
        conditions: &[Scalar],
        required: &RequiredProperties,
    ) -> Result<Choices> {
        if conditions.is_empty() {
            return Ok(input.clone());
        }
        let cardinality = Rc::new(self.estimator.filter(&input.best()?.cardinality, conditions));
        let (conditions, row_bytes) =
            (Rc::<[Scalar]>::from(conditions), cardinality.row_bytes(&required.columns));
        Ok(input.map(|input| {
            let stage =
                if input.shape.stage == Stage::Running { Stage::Running } else { Stage::Stored };
            let shape = Shape { stage, hash_ordered: false, ..input.shape.clone() };
            let op = Op::Filter { input: input.clone(), conditions: conditions.clone() };
            Rc::new(
                input.then_streaming(op, shape, Cost::default()).yielding(&cardinality, row_bytes),
            )
        }))
    }

    pub fn compute(
        &self,
        input: Choices,
        columns: Vec<(ColumnId, Scalar)>,
        required: &RequiredProperties,
    ) -> Result<Choices> {
        if columns.is_empty() {
            return Ok(input);
        }
        let cardinality = Rc::new(
            input.best()?.cardinality.extended(columns.iter().map(|(id, expr)| (*id, expr))),
        );
        let (columns, row_bytes) =
            (Rc::<[_]>::from(columns), cardinality.row_bytes(&required.columns));
        Ok(input.map(|input| {
            let shape = Shape { hash_ordered: false, ..input.shape.clone() };
            let op = Op::Compute { input: input.clone(), columns: columns.clone() };
            Rc::new(
                input.then_streaming(op, shape, Cost::default()).yielding(&cardinality, row_bytes),
            )
        }))
    }

    /// Replaces each expression that `must` picks by a column, so that it is evaluated only once.
    pub fn name_expressions<'e>(
        &mut self,
        exprs: impl IntoIterator<Item = &'e mut Scalar>,
        must: impl Fn(&Scalar) -> bool,
    ) -> Vec<(ColumnId, Scalar)> {
        let name = |expr: &mut Scalar| {
            let id = self.columns.add(None, "Field_1".into(), expr.ty);
            (id, std::mem::replace(expr, self.columns.scalar(id)))
        };
        exprs.into_iter().filter(|expr| must(expr)).map(name).collect()
    }

    fn union(
        &mut self,
        columns: &[ColumnId],
        branches: &[plan::Rows],
        required: &RequiredProperties,
    ) -> Result<Choices> {
        let branches =
            branches.iter().map(|branch| self.spooled(branch)).collect::<Result<Vec<_>>>()?;
        Ok(self.spooled_together(columns, branches, required))
    }

    /// The one spool of several, each of which is a `Spool` node.
    pub fn spooled_together(
        &self,
        columns: &[ColumnId],
        branches: Vec<Rows>,
        required: &RequiredProperties,
    ) -> Choices {
        let cardinalities = branches.iter().map(|branch| cardinality_as(branch, columns));
        let cardinality = cardinalities.reduce(|all, next| all.appended(&next));
        let inputs: Vec<Rc<Node>> = branches.iter().map(|branch| branch.node.clone()).collect();
        let op = Op::Union { columns: columns.to_vec(), branches };
        self.appended(
            op,
            cardinality.unwrap_or_else(|| CardinalityEstimate::of_rows(0.0, Confidence::High, [])),
            &inputs,
            required,
        )
    }

    fn recursive(
        &mut self,
        id: SharedId,
        columns: &[ColumnId],
        (seed, round): (&plan::Rows, &plan::Rows),
        required: &RequiredProperties,
    ) -> Result<Choices> {
        let seed = self.spooled(seed)?;
        // Later rounds lie wherever their steps leave them, not where the seed does.
        let anywhere = Shape::new(Stage::Spooled, Place::AllAmps);
        let last_round =
            seed.node.then(Op::Shared { id, columns: Vec::new() }, anywhere, Cost::default());
        self.shared.push((id, Rows { node: Rc::new(last_round), columns: seed.columns.clone() }));
        let round = self.spooled(round)?;
        let added = cardinality_as(&round, columns);
        let mut cardinality =
            cardinality_as(&seed, columns).appended(&added.resized(added.rows * EXPECTED_ROUNDS));
        cardinality.confidence = Confidence::No;
        let inputs = [seed.node.clone(), round.node.clone()];
        Ok(self.appended(
            Op::Recursive { id, columns: columns.to_vec(), seed, round },
            cardinality,
            &inputs,
            required,
        ))
    }

    /// The spool that several inputs fill.
    fn appended(
        &self,
        op: Op,
        cardinality: CardinalityEstimate,
        inputs: &[Rc<Node>],
        required: &RequiredProperties,
    ) -> Choices {
        let busiest: f64 =
            inputs.iter().map(|input| input.shape.busiest_share * input.cardinality.rows).sum();
        let shape = Shape {
            busiest_share: busiest / cardinality.rows,
            ..Shape::new(Stage::Spooled, Place::AllAmps)
        };
        let row_bytes = cardinality.row_bytes(&required.columns);
        let node = Node::leaf(op, shape, Rc::new(cardinality), row_bytes, Cost::default());
        inputs.iter().fold(node, |node, input| node.with_input(input)).into()
    }
}

fn cardinality_as(rows: &Rows, columns: &[ColumnId]) -> CardinalityEstimate {
    rows.node.cardinality.renamed(columns.iter().copied().zip(rows.columns.iter().copied()))
}
