//! The joins that reach their inner table through an index: NESTED, and the batched nested loop.

use std::rc::Rc;

use amp::step::{JoinKind, Path};
use amp::{CaseRule, Expr, Placement};

use super::enumeration::{Candidate, JoinEnumeration, Pair};
use crate::sql::optimize::access::{Access, Route};
use crate::sql::optimize::constraint::compare_alike;
use crate::sql::optimize::cost::{Cost, bins_hit, fullest_bin};
use crate::sql::optimize::estimate::CardinalityEstimate;
use crate::sql::optimize::node::{Geography, JoinMethod, Lookup, Node, Place, Read, Shape, Stage};
use crate::sql::optimize::planner::Planner;
use crate::sql::optimize::program::{Method, Move, Remark};
use crate::sql::plan::Scalar;

/// An index of the inner table, with a key that the outer row and constants give.
pub struct Probe<'a> {
    pub access: &'a Access,
    pub route: Route<'a>,
    pub lookup: Lookup,
    /// The parts of the key that differ from one outer row to the next.
    varying: Vec<Scalar>,
    /// For each of those, the position of the join's key that gives it, and the stored column.
    pub equalities: Vec<(usize, usize)>,
    pub rows_per_key: f64,
    pub finds_one_row: bool,
    /// Some part of the key is of a wider integer type than its column.
    narrows: bool,
}

impl Probe<'_> {
    /// The distinct keys of these outer rows, and the rows that those find.
    pub fn keys_and_rows(&self, planner: &Planner, outer: &CardinalityEstimate) -> (f64, f64) {
        let keys = planner.estimator.distinct(outer, &self.varying.iter().collect::<Vec<_>>());
        (keys, (keys * self.rows_per_key).min(self.route.extent.rows.max(1.0)))
    }

    /// Whether all the rows that one key finds lie on one AMP.
    fn leads_to_one_amp(&self) -> bool {
        self.route.placement == Placement::Global
            && (self.finds_one_row || !matches!(self.route.path, Path::Index(_)))
    }
}

impl JoinEnumeration<'_> {
    /// One provable row, sent on to the AMP that holds its partners.
    pub fn nested(&mut self, pair: &Pair) {
        let is_one_row = |node: &&Rc<Node>| {
            (node.shape.one_row && node.shape.place.is_direct()) || node.is_written_row()
        };
        let Some(outer) = pair.left.choices.iter().find(is_one_row) else {
            return self.rule_out(pair, Method::Nested, || self.why_not_one_row(pair));
        };
        let probes = self.probes(pair, Method::Nested, |probe| probe.leads_to_one_amp());
        let planner = self.planner;
        let cost =
            |probe: &Probe| planner.probe(probe.access, &probe.route, 1.0, 1.0, probe.rows_per_key);
        let Some(probe) = probes.iter().min_by(|a, b| cost(a).time_us.total_cmp(&cost(b).time_us))
        else {
            return;
        };
        let keeps_one_row =
            !pair.spec.kind.emits_right() || probes.iter().any(|probe| probe.finds_one_row);
        // A written row travels with the step, straight to the AMP that owns its key.
        let (place, travel) = match (outer.is_written_row(), probe.route.path) {
            (true, Path::Index(_)) => (Place::TwoAmps, planner.model.dispatch(1.0)),
            (true, _) => (Place::OneAmp, planner.model.dispatch(1.0)),
            (false, _) => (Place::TwoAmps, planner.start(outer) + planner.model.hop()),
        };
        self.consider(
            pair,
            Candidate {
                left: outer.clone(),
                method: JoinMethod::Nested(probe.lookup.clone()),
                moves: [Move::Stay, Move::Probe],
                shape: Shape { one_row: keeps_one_row, ..Shape::new(Stage::Running, place) },
                cost: travel + cost(probe),
                startup_us: None,
                objection: None,
                remark: None,
            },
        );
    }

    /// The outer rows, sent to every AMP to probe its part of a NUSI. Unless they are provably one,
    /// the NUSI must cover the query, or else a row id join follows.
    pub fn nested_through_nusi(&mut self, pair: &Pair) {
        let planner = self.planner;
        let one_row = pair.left.choices.iter().find(|node| node.shape.one_row);
        let takes_several = planner.settings.enable_rowidjoin && pair.right.has_secondary_index();
        if pair.spec.kind != JoinKind::Inner || (one_row.is_none() && !takes_several) {
            return;
        }
        let outer = one_row.unwrap_or(&pair.left.mover);
        for probe in self.probes(pair, Method::Nested, |probe| {
            probe.route.placement == Placement::Local
                && !probe.varying.is_empty()
                && (one_row.is_some() || matches!(probe.route.path, Path::IndexOnly(_)))
        }) {
            let (keys, found) = probe.keys_and_rows(planner, &outer.cardinality);
            let mut reads = planner.probe(probe.access, &probe.route, 1.0, keys, found);
            if one_row.is_none() {
                reads += self.pairing_cost(outer.cardinality.rows, self.target.cardinality.rows);
            }
            let shape = Shape {
                distribution: probe.access.distribution(&probe.route),
                ..Shape::new(Stage::Running, Place::AllAmps)
            };
            self.consider(
                pair,
                Candidate {
                    left: planner.spool(outer, Geography::Duplicate, None),
                    method: JoinMethod::Nested(probe.lookup),
                    moves: [Move::Duplicate, Move::Probe],
                    shape,
                    cost: planner.model.dispatch(planner.amps) + reads,
                    startup_us: None,
                    objection: None,
                    remark: None,
                },
            );
        }
    }

    /// Hashing and pairing the outer rows of the busiest AMP, and emitting its share of the result.
    pub fn pairing_cost(&self, outer_rows_on_amp: f64, joined_rows: f64) -> Cost {
        let planner = self.planner;
        planner.model.handle(2.0 * (outer_rows_on_amp + fullest_bin(planner.amps, joined_rows)))
    }

    pub fn batched(&mut self, pair: &Pair) {
        let planner = self.planner;
        for probe in self.probes(pair, Method::Bnl, |probe| !probe.varying.is_empty()) {
            let unbatched = self.why_unbatched(pair, &probe);
            let batch_size = if unbatched.is_some() { 1 } else { planner.settings.bnl_batch_size };
            let keeps_order = planner.settings.bnl_keeps_order || batch_size == 1;
            let (cost, first_us) = self.batches_cost(pair, &probe, batch_size as f64);
            for outer in pair.left.drivers(planner, self.required).iter() {
                let order = if keeps_order { outer.shape.order.clone() } else { Vec::new() };
                self.consider(
                    pair,
                    Candidate {
                        left: outer.clone(),
                        method: JoinMethod::Batched {
                            lookup: probe.lookup.clone(),
                            batch_size,
                            stops_early: keeps_order,
                        },
                        moves: [Move::Drive, Move::Probe],
                        shape: Shape { order, ..Shape::new(Stage::Running, Place::ParsingEngine) },
                        cost,
                        startup_us: keeps_order.then_some(first_us),
                        objection: None,
                        remark: unbatched.map(Remark::Unbatched),
                    },
                );
            }
        }
    }

    /// The cost of all the batches, and the time of one with a single key.
    fn batches_cost(&self, pair: &Pair, probe: &Probe, batch_size: f64) -> (Cost, f64) {
        let planner = self.planner;
        let outer = &pair.left.cardinality;
        let distinct = planner.estimator.distinct(outer, &probe.varying.iter().collect::<Vec<_>>());
        let cost = |rows: f64| {
            let batches = (rows / batch_size).ceil();
            let keys = if distinct >= 0.9 * outer.rows {
                rows / batches
            } else {
                bins_hit(distinct, rows / batches)
            };
            let (receivers, copies) = match probe.route.placement {
                Placement::Global => (bins_hit(planner.amps, keys), 1.0),
                Placement::Local => (planner.amps, planner.amps),
            };
            let found = (keys * probe.rows_per_key).min(probe.route.extent.rows);
            let passed = batches * found * probe.access.cardinality.rows
                / probe.access.constrained_rows(planner, probe.route.key);
            let returned = planner.spread(passed, probe.access.row_bytes, Place::AllAmps, 0.0);
            let key_bytes = batches * keys * copies * KEY_BYTES;
            let joined = self.target.cardinality.rows * rows / outer.rows;
            planner.probe(probe.access, &probe.route, batches, keys, found)
                + planner.model.batches(batches, receivers, key_bytes, returned)
                + planner.model.handle(rows + batches * keys + passed + joined)
        };
        (cost(outer.rows), cost(1.0).time_us)
    }

    fn why_unbatched(&self, pair: &Pair, probe: &Probe) -> Option<&'static str> {
        let settings = self.planner.settings;
        let spans_both = |condition: &Scalar| {
            [pair.left, pair.right]
                .iter()
                .all(|side| self.graph.leaves_of(condition) & side.leaves != 0)
        };
        if !settings.bnl_residuals && pair.spec.residual.iter().any(spans_both) {
            return Some(
                "a condition across both tables is not an equality, and bnl_residuals is off",
            );
        }
        (!settings.bnl_narrowing && probe.narrows)
            .then_some("the key is of a wider type than the index, and bnl_narrowing is off")
    }

    /// The indexes of the right input that suit the method. If there are none, it is ruled out.
    pub fn probes<'p>(
        &self,
        pair: &Pair<'p>,
        method: Method,
        suits: impl Fn(&Probe) -> bool,
    ) -> Vec<Probe<'p>> {
        let (outer, inner) = (|| pair.left.name(self.graph), || pair.right.name(self.graph));
        let Some(access) = pair.right.access.as_ref() else {
            self.rule_out(pair, method, || {
                format!("{} is not a table, so it has no index", inner())
            });
            return Vec::new();
        };
        if pair.spec.kind == JoinKind::Full {
            self.rule_out(pair, method, || {
                "a lookup cannot find the unmatched rows of a FULL JOIN".into()
            });
            return Vec::new();
        }
        if access.conditions.iter().any(amp::Expr::is_volatile) && !pair.left.mover.shape.one_row {
            self.rule_out(pair, method, || {
                format!("each lookup would draw again for the random condition on {}", inner())
            });
            return Vec::new();
        }
        let mut probes: Vec<Probe> =
            access.routes().filter_map(|route| self.bind(pair, access, route)).collect();
        let is_reachable = !probes.is_empty();
        probes.retain(suits);
        if probes.is_empty() && (!is_reachable || method == Method::Bnl) {
            self.rule_out(pair, method, || match is_reachable {
                true => {
                    format!("the key of {} is a constant, which leaves nothing to batch", inner())
                }
                false => {
                    format!("{} has no index on the columns that {} gives it", inner(), outer())
                }
            });
        }
        probes
    }

    /// Gives each leading column of the route's key a constant, or else an expression over the
    /// outer row.
    fn bind<'p>(&self, pair: &Pair, access: &'p Access, route: Route<'p>) -> Option<Probe<'p>> {
        let columns = &access.source.table.columns;
        let (mut key, mut varying, mut inner, mut narrows) =
            (Vec::new(), Vec::new(), Vec::new(), false);
        let mut equalities = Vec::new();
        for column in route.key.columns() {
            let ty = columns[column].ty;
            if let Some(value) = access.constant(column) {
                key.push(Expr::constant(value.clone(), ty));
                continue;
            }
            // A case-specific comparison may use a case-blind index, which finds more, but not the
            // reverse.
            let finds_all = |compared_as: amp::DataType| {
                compare_alike(compared_as, ty)
                    || compared_as.text().is_some_and(|text| text.case == CaseRule::Specific)
            };
            let Some(id) = access.source.id_of(column) else { break };
            let Some(position) = pair.spec.keys.iter().position(|join_key| {
                !join_key.nulls_match
                    && access.cardinality.is_column(&join_key.right, id)
                    && join_key.left.ty.hashes_like(ty)
                    && finds_all(join_key.compare_as)
            }) else {
                break;
            };
            let equality = &pair.spec.keys[position];
            equalities.push((position, column));
            narrows |= ty.is_integer()
                && equality.left.ty.range() < ty.range()
                && equality.left.ty.range().is_some();
            key.push(equality.left.clone());
            varying.push(equality.left.clone());
            inner.push(&equality.right);
        }
        if key.is_empty() || key.len() < route.key.hash_columns.len() {
            return None;
        }
        let finds_one_row = route.key.unique && key.len() == route.key.columns().count();
        let values = access.distinct_stored(self.planner, &inner);
        let rows_per_key = if finds_one_row {
            1.0
        } else {
            (access.constrained_rows(self.planner, route.key) / values).max(1.0)
        };
        let read = Read {
            source: access.source.clone(),
            path: route.path,
            seek: None,
            partitions: route.partitions.clone(),
            conditions: access.conditions.clone(),
        };
        Some(Probe {
            access,
            route,
            lookup: Lookup { read: Rc::new(read), key },
            varying,
            equalities,
            rows_per_key,
            finds_one_row,
            narrows,
        })
    }

    fn why_not_one_row(&self, pair: &Pair) -> String {
        let name = pair.left.name(self.graph);
        let is_seek = |node: &&Rc<Node>| match &node.op {
            crate::sql::optimize::node::Op::Read(read) => {
                read.seek.is_some() && read.path == Path::Base
            }
            _ => false,
        };
        match (&pair.left.access, pair.left.choices.iter().find(is_seek)) {
            (Some(access), Some(_)) if !access.source.table.layout.primary.unique => {
                let table = &access.source.table;
                let columns: Vec<String> = table
                    .layout
                    .primary
                    .columns()
                    .map(|column| format!("{name}.{}", table.columns[column].name))
                    .collect();
                format!("{} is not unique", columns.join(", "))
            }
            _ => format!("no unique index is given one value for {name}"),
        }
    }
}

/// A key on its way to an AMP, as a spool row.
const KEY_BYTES: f64 = 20.0;
