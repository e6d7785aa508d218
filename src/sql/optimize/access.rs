//! Access paths: the ways to reach a table's rows through its primary index, its other indexes or a
//! scan.

mod column_partitions;

use std::ops::{Bound, RangeInclusive};
use std::rc::Rc;

use amp::key::value_key;
use amp::step::{Path, Seek};
use amp::{Field, IndexLayout, KeyLayout, Placement, Value};

use super::choices::Choices;
use super::constraint::{Constraint, compare_alike, constraints, null_constraints};
use super::cost::{Cost, bins_hit, fullest_bin};
use super::estimate::{CardinalityEstimate, Confidence, Extent, Sampled, Subset};
use super::node::{Distribution, Fetch, Node, Op, Place, Read, Scanned, Shape, Stage};
use super::partitions::{Population, reachable_partitions};
use super::planner::{Planner, RequiredProperties};
use crate::sql::catalog::IndexKind;
use crate::sql::plan::{ColumnId, Scalar, Scan, SortKey};
use column_partitions::ColumnReads;

/// IN lists on several key columns multiply. Past this many keys, a scan is the better way.
const MAX_SEEK_KEYS: usize = 100_000;

/// One table of a query, with the conditions that concern it alone.
pub struct Access {
    pub source: Rc<Scanned>,
    pub sampled: Rc<Sampled>,
    pub conditions: Vec<Scalar>,
    constraints: Vec<Constraint<ColumnId>>,
    reads_join_indexes: bool,
    /// Before the conditions.
    stored: CardinalityEstimate,
    pub cardinality: Rc<CardinalityEstimate>,
    pub row_bytes: f64,
    /// In a join, further columns for what its indexes hold: the locator, then their keys.
    pub index_rows: Option<Rc<Scanned>>,
}

/// The base table or one index, as a way to the rows.
#[derive(Clone)]
pub struct Route<'a> {
    pub path: Path,
    pub key: &'a KeyLayout,
    pub placement: Placement,
    pub extent: Extent,
    pub partitions: Option<Vec<RangeInclusive<u64>>>,
    /// Of those partitions.
    pub population: Population,
    columns: ColumnReads,
}

impl Access {
    /// The base table, then each index that holds every row that the query wants.
    pub fn routes(&self) -> impl Iterator<Item = Route<'_>> {
        let layout = &self.source.table.layout;
        let base = self.route(Path::Base, &layout.primary, Placement::Global, self.sampled.base);
        let indexes = layout
            .indexes
            .iter()
            .zip(&self.sampled.indexes)
            .filter(|(index, _)| self.may_read(index) && self.fits_within(index));
        std::iter::once(base).chain(indexes.map(|(index, extent)| {
            // As in Teradata, a USI always leads on to the base row.
            let is_usi =
                self.source.table.index(index.id).is_some_and(|index| index.kind == IndexKind::Usi);
            let covers =
                !is_usi && self.source.columns.iter().all(|(_, field)| index.carries(*field));
            let path = if covers { Path::IndexOnly(index.id) } else { Path::Index(index.id) };
            self.route(path, index.stored_key(), index.placement, *extent)
        }))
    }

    fn route<'a>(
        &self,
        path: Path,
        key: &'a KeyLayout,
        placement: Placement,
        extent: Extent,
    ) -> Route<'a> {
        let mut partitions = None;
        if !key.partitioning.is_empty() {
            let mut known = constraints(&self.source.on_fields(&self.conditions));
            known.retain(|constraint| path == Path::Base || constraint.column != Field::Partition);
            partitions = reachable_partitions(&key.partitioning, &known);
        }
        let population = self.sampled.population(key, partitions.as_deref());
        Route {
            path,
            key,
            placement,
            extent,
            partitions,
            population,
            columns: self.column_reads(path),
        }
    }

    fn may_read(&self, index: &IndexLayout) -> bool {
        self.reads_join_indexes
            || self.source.table.index(index.id).is_none_or(|index| index.kind != IndexKind::Join)
    }

    /// Whether the query's conditions imply those of a sparse index.
    fn fits_within(&self, index: &IndexLayout) -> bool {
        let Some(condition) = &index.condition else { return true };
        let conditions = self.source.on_fields(&self.conditions);
        let known = constraints(&conditions);
        let is_implied = |term: &amp::Expr<Field>| {
            let implies = |test: &Constraint<Field>| {
                known.iter().any(|fact| fact.is_comparable_with(test) && fact.implies(test))
            };
            conditions.contains(term) || constraints([term]).iter().any(implies)
        };
        condition
            .map_columns(|column| Field::Column(*column))
            .conjuncts()
            .into_iter()
            .all(is_implied)
    }

    /// What the conditions say of a stored column, if an index on it finds at least the rows that
    /// pass.
    fn constraint(&self, column: usize) -> Option<&Constraint<ColumnId>> {
        let (id, ty) = (self.source.id_of(column)?, self.source.table.columns[column].ty);
        let is_usable = |constraint: &&Constraint<ColumnId>| {
            let is_stricter = constraint
                .compared_as
                .text()
                .is_some_and(|text| text.case == amp::CaseRule::Specific);
            constraint.column == id
                && (compare_alike(constraint.compared_as, ty)
                    || (is_stricter && constraint.values.is_some()))
        };
        self.constraints.iter().find(is_usable)
    }

    /// The one value that the conditions allow a stored column.
    pub fn constant(&self, column: usize) -> Option<&Value> {
        self.constraint(column)?.single_value()
    }

    /// The values that the conditions allow a stored column, if they compare as it does.
    pub fn listed(&self, column: usize) -> Option<&Constraint<ColumnId>> {
        let ty = self.source.table.columns[column].ty;
        self.constraint(column).filter(|constraint| {
            constraint.values.is_some() && compare_alike(constraint.compared_as, ty)
        })
    }

    /// The seek that the conditions allow on a route's key, with the constraints that it uses.
    pub fn seek(
        &self,
        planner: &Planner,
        route: &Route,
    ) -> Option<(Seek, Vec<&Constraint<ColumnId>>)> {
        let key = route.key;
        let takes_range =
            route.placement == Placement::Global || planner.settings.enable_nusi_range;
        let range = (Bound::Unbounded, Bound::Unbounded);
        let mut seek = Seek { keys: vec![Vec::new()], range, bit_maps: Vec::new() };
        let mut used = Vec::new();
        for column in key.columns() {
            let Some(constraint) = self.constraint(column) else { break };
            let Some(values) = &constraint.values else {
                if takes_range && used.len() >= key.hash_columns.len() {
                    seek.range = constraint.range.clone();
                    used.push(constraint);
                }
                break;
            };
            if seek.keys.len().saturating_mul(values.len()) > MAX_SEEK_KEYS {
                break;
            }
            let ty = self.source.table.columns[column].ty;
            let mut values = values.clone();
            if !compare_alike(constraint.compared_as, ty) {
                values.sort_by_cached_key(|value| value_key(value, ty));
                values.dedup_by_key(|value| value_key(value, ty));
            }
            let extend = |prefix: &Vec<Value>| {
                values
                    .iter()
                    .map(|value| [&prefix[..], std::slice::from_ref(value)].concat())
                    .collect::<Vec<_>>()
            };
            seek.keys = seek.keys.iter().flat_map(extend).collect();
            used.push(constraint);
        }
        (!used.is_empty() && used.len() >= key.hash_columns.len()).then_some((seek, used))
    }

    /// The conditions that a seek with these constraints leaves to be tested.
    pub fn residual(&self, used: &[&Constraint<ColumnId>]) -> Vec<Scalar> {
        let is_exact = |constraint: &Constraint<ColumnId>| match self
            .source
            .field(constraint.column)
        {
            Some(Field::Column(column)) => {
                constraint.values.is_some()
                    && compare_alike(constraint.compared_as, self.source.table.columns[column].ty)
            }
            _ => false,
        };
        let is_met = |position| {
            used.iter()
                .any(|constraint| is_exact(constraint) && constraint.conditions.contains(&position))
        };
        let open = self.conditions.iter().enumerate().filter(|(position, _)| !is_met(*position));
        open.map(|(_, condition)| condition.clone()).collect()
    }

    /// Whether one hash's rows lie in the wanted order. Columns with one value are in any order.
    fn gives_order(&self, key: &KeyLayout, wanted: &[SortKey]) -> bool {
        let is_fixed = |column: usize| {
            let ty = self.source.table.columns[column].ty;
            self.constraint(column).is_some_and(|constraint| {
                constraint.single_value().is_some() && compare_alike(constraint.compared_as, ty)
            })
        };
        let mut stored = key.order_columns.iter().filter(|(column, _)| !is_fixed(*column));
        key.partitioning.is_empty()
            && !key.order_columns.is_empty()
            && !wanted.is_empty()
            && wanted.iter().all(|wanted| {
                let Some(Field::Column(column)) =
                    wanted.expr.as_column().and_then(|id| self.source.field(*id))
                else {
                    return false;
                };
                let declared = &self.source.table.columns[column];
                let same_order = |(ordered, order): &(usize, amp::SortOrder)| {
                    *ordered == column
                        && order.descending == wanted.order.descending
                        && (order.nulls_first == wanted.order.nulls_first || !declared.nullable)
                };
                compare_alike(wanted.expr.ty, declared.ty)
                    && (is_fixed(column) || stored.next().is_some_and(same_order))
            })
    }

    /// The stored rows that have the constants which the conditions give a key's columns.
    pub fn constrained_rows(&self, planner: &Planner, key: &KeyLayout) -> f64 {
        let fixed = key
            .columns()
            .filter_map(|column| self.constraint(column))
            .filter(|constraint| constraint.single_value().is_some());
        self.rows_meeting(planner, &fixed.collect::<Vec<_>>()).max(self.cardinality.rows)
    }

    /// The stored rows that meet these constraints.
    fn rows_meeting(&self, planner: &Planner, used: &[&Constraint<ColumnId>]) -> f64 {
        if used.iter().any(|constraint| constraint.allows_null()) {
            return self.passing(planner, &positions_of(used)).rows;
        }
        let used: Vec<_> = used.iter().map(|constraint| (*constraint).clone()).collect();
        (self.stored.rows * planner.estimator.constrained_share(&self.stored, &used)).max(1.0)
    }

    /// The stored rows that pass the conditions at these positions.
    pub fn passing(&self, planner: &Planner, positions: &[usize]) -> CardinalityEstimate {
        let numbered = self.conditions.iter().enumerate();
        let chosen = numbered.filter(|(position, _)| positions.contains(position));
        let conditions: Vec<Scalar> = chosen.map(|(_, condition)| condition.clone()).collect();
        planner.estimator.filter(&self.stored, &conditions)
    }

    /// The distinct values of some columns among all stored rows.
    pub fn distinct_stored(&self, planner: &Planner, columns: &[&Scalar]) -> f64 {
        planner.estimator.distinct(&self.stored, columns)
    }

    /// How the rows that a route gives lie on the AMPs.
    pub fn distribution(&self, route: &Route) -> Distribution {
        let key = match (route.path, route.placement) {
            (Path::IndexOnly(_), Placement::Global) => route.key,
            _ => &self.source.table.layout.primary,
        };
        let columns = key
            .hash_columns
            .iter()
            .map(|column| self.source.id_of(*column))
            .collect::<Option<Rc<[_]>>>();
        columns
            .filter(|columns| !columns.is_empty())
            .map_or(Distribution::Unknown, Distribution::Hashed)
    }
}

/// The positions of the conditions that the constraints stand for.
pub fn positions_of(used: &[&Constraint<ColumnId>]) -> Vec<usize> {
    used.iter().flat_map(|constraint| constraint.conditions.iter().copied()).collect()
}

impl Planner<'_> {
    pub fn access(
        &self,
        scan: &Scan,
        mut conditions: Vec<Scalar>,
        required: &RequiredProperties,
    ) -> Access {
        let table = &scan.table;
        let mut sampled =
            Rc::new(Sampled::new(table, self.amps, |index| (self.context.size)(table.id(), index)));
        let stored = sampled.cardinality(&scan.columns, &self.columns);
        let name = scan.names.first().unwrap_or(&table.name).clone();
        let source = Rc::new(Scanned {
            table: table.clone(),
            name,
            columns: scan.columns.clone(),
            reads_all_columns: !self.settings.enable_column_elimination,
        });
        self.plan_column_reads(&source, &stored, &mut sampled, &mut conditions);
        let mut cardinality = self.estimator.filter(&stored, &conditions);
        let share = cardinality.rows / stored.rows;
        if share < 1.0 {
            cardinality.mark_subset(|| Subset {
                table: table.id(),
                conditions: source.on_fields(&conditions),
                share,
            });
        }
        let mut constraints = constraints(&conditions);
        if self.settings.enable_null_lookup {
            constraints.extend(null_constraints(&conditions));
        }
        Access {
            source,
            sampled,
            constraints,
            index_rows: None,
            reads_join_indexes: self.settings.enable_joinindex,
            conditions,
            stored,
            row_bytes: cardinality.row_bytes(&required.columns),
            cardinality: Rc::new(cardinality),
        }
    }

    pub fn read(&self, access: &Access, required: &RequiredProperties) -> Choices {
        let mut choices = Choices::default();
        for route in access.routes().filter(|it| !self.changes_every_row || it.path == Path::Base) {
            let seek = access.seek(self, &route);
            let is_ordered = route.placement == Placement::Global
                && seek.as_ref().is_some_and(|(seek, _)| seek.keys.len() == 1)
                && access.gives_order(route.key, required.order);
            let node = Rc::new(match seek {
                Some((seek, used)) => self.seek(access, route, seek, &used),
                None if matches!(route.path, Path::Index(_)) => match self.traversal(access, route)
                {
                    Some(node) => node,
                    None => continue,
                },
                None => self.scan(access, route),
            });
            if is_ordered && !node.shape.one_row {
                choices.offer(self.gather_in_order(&node, required.order));
            }
            choices.offer(node);
        }
        if choices.iter().any(|node| node.shape.one_row) {
            choices.retain(|node| node.shape.one_row);
        } else if let Some(node) = self.bit_mapped(access) {
            choices.offer(Rc::new(node));
        }
        choices
    }

    /// An ordered scan, which the Parsing Engine drives.
    fn gather_in_order(&self, read: &Rc<Node>, order: &[SortKey]) -> Rc<Node> {
        let gathered = self.gather(read, Fetch::Paged);
        let shape = Shape { order: order.to_vec(), ..gathered.shape.clone() };
        let op = Op::Gather { input: read.clone(), fetch: Fetch::Paged };
        Rc::new(Node { op, shape, cardinality: gathered.cardinality.clone(), ..*gathered })
    }

    pub fn scan(&self, access: &Access, route: Route) -> Node {
        let Extent { rows, blocks, .. } = route.extent;
        let busiest_share = self.stored_skew(access, &route);
        let Population { share, partitions: populated } = route.population;
        // Whatever passes the conditions lies in the partitions that are read, however few they
        // are.
        let share = if share == 0.0 {
            0.0
        } else {
            share.max(access.cardinality.rows / rows.max(1.0)).min(1.0)
        };
        let runs = route.partitions.as_ref().map_or(0.0, |runs| populated.min(runs.len() as f64));
        let ColumnReads { blocks_per_row: opened, scanned_share, .. } = route.columns;
        let read =
            (blocks * share + runs * opened * self.amps.min(blocks)).min(blocks) * scanned_share;
        let on_busiest =
            (read * busiest_share.max(1.0 / self.amps) - 0.3).ceil().max(read.min(1.0));
        let cost = self.model.read(read, on_busiest)
            + self.model.handle(rows * share * busiest_share.max(1.0 / self.amps));
        self.read_node(access, route, None, access.conditions.clone(), Place::AllAmps, cost)
    }

    fn seek(
        &self,
        access: &Access,
        route: Route,
        seek: Seek,
        used: &[&Constraint<ColumnId>],
    ) -> Node {
        let keys = seek.keys.len();
        let is_whole_key =
            seek.keys.first().is_some_and(|key| key.len() == route.key.columns().count());
        // A guess at the NULLs must not make a scan, which reads their blocks too, look cheaper.
        let guesses_nulls = || {
            used.iter().any(|constraint| constraint.allows_null())
                && access.passing(self, &positions_of(used)).confidence == Confidence::No
        };
        let rows = if route.key.unique && is_whole_key {
            keys as f64
        } else if route.path == Path::Base && guesses_nulls() {
            keys as f64 * route.extent.rows / route.extent.distinct.max(1.0)
        } else {
            access.rows_meeting(self, used)
        };
        let leads_on = matches!(route.path, Path::Index(_));
        let place = match (route.placement, keys, leads_on) {
            (Placement::Local, ..) => Place::AllAmps,
            (_, 0 | 1, false) => Place::OneAmp,
            (_, 2, false) => Place::TwoAmps,
            (_, 0 | 1, true) if route.key.unique && is_whole_key => Place::TwoAmps,
            (_, _, false) => Place::Group(keys),
            (_, _, true) => Place::Group(keys + rows.min(self.amps) as usize),
        };
        let cost = self.probe(access, &route, 1.0, keys as f64, rows);
        self.read_node(access, route, Some(seek), access.residual(used), place, cost)
    }

    pub fn read_node(
        &self,
        access: &Access,
        route: Route,
        seek: Option<Seek>,
        conditions: Vec<Scalar>,
        place: Place,
        cost: Cost,
    ) -> Node {
        let is_subtable =
            route.placement == Placement::Global && !matches!(route.path, Path::Index(_));
        let shape = Shape {
            distribution: access.distribution(&route),
            busiest_share: if seek.is_some() { 0.0 } else { self.stored_skew(access, &route) },
            hash_ordered: is_subtable
                && route.key.partitioning.is_empty()
                && !route.columns.is_by_amp_index,
            one_row: place.is_direct()
                && access.sampled.is_unique(|column| access.constant(column).is_some()),
            ..Shape::new(Stage::Stored, place)
        };
        let read = Read {
            source: access.source.clone(),
            path: route.path,
            seek,
            partitions: route.partitions,
            conditions,
        };
        Node::leaf(
            Op::Read(Rc::new(read)),
            shape,
            access.cardinality.clone(),
            access.row_bytes,
            cost,
        )
    }

    /// The share of a subtable's rows on its busiest AMP.
    fn stored_skew(&self, access: &Access, route: &Route) -> f64 {
        let (key, extent) = match route.placement {
            Placement::Global => (route.key, route.extent),
            Placement::Local => (&access.source.table.layout.primary, access.sampled.base),
        };
        access.sampled.busiest_share(key, &extent, self.amps)
    }

    /// The reads of batches that each seek `keys` distinct keys and find `rows` rows.
    pub fn probe(
        &self,
        access: &Access,
        route: &Route,
        batches: f64,
        keys: f64,
        rows: f64,
    ) -> Cost {
        let mut cost = self.probe_subtable(route, batches, keys, rows);
        if matches!(route.path, Path::Index(_)) {
            cost += self.fetch(access, batches, rows);
            if route.placement == Placement::Global {
                let senders = Place::Group(bins_hit(self.amps, keys).ceil() as usize);
                let found = self.spread(rows, access.row_bytes, senders, 0.0);
                cost += self.model.scatter(found, true).times(batches);
            }
        }
        cost
    }

    /// The reads of batches that each fetch `rows` base rows by their ids.
    pub fn fetch(&self, access: &Access, batches: f64, rows: f64) -> Cost {
        let base = access.sampled.base.blocks;
        let opened = access.sampled.blocks_per_row;
        let read = batches * opened * bins_hit(base / opened, rows);
        self.model.read(read, fullest_bin(self.amps, read).min(batches * (base / self.amps).ceil()))
    }

    /// The part of a [probe](Self::probe) that reads the route's own subtable.
    pub fn probe_subtable(&self, route: &Route, batches: f64, keys: f64, rows: f64) -> Cost {
        let Extent { blocks, .. } = route.extent;
        let Population { share, partitions } = route.population;
        let spanned = rows / route.extent.rows.max(1.0) * blocks;
        let blocks_per_amp = (blocks / self.amps).ceil();
        let (starts, amps) = match route.placement {
            Placement::Global => {
                (keys * partitions.min((blocks_per_amp * share).ceil()), bins_hit(self.amps, keys))
            }
            Placement::Local => (keys * self.amps, self.amps),
        };
        let read = match route.placement {
            _ if route.columns.is_by_amp_index => amps * blocks_per_amp * share,
            Placement::Global => {
                let opened = route.columns.blocks_per_row;
                opened * bins_hit(blocks / opened, starts)
            }
            Placement::Local => self.amps.min(blocks) * bins_hit(blocks_per_amp, keys),
        };
        let read = (read + spanned).min(blocks);
        let per_amp_asked = read / amps.max(1.0);
        let asked_of_busiest = fullest_bin(self.amps, batches * amps).min(batches);
        let uneven = fullest_bin(amps.max(1.0), read.min(starts))
            / (read.min(starts) / amps.max(1.0)).max(f64::MIN_POSITIVE);
        let on_busiest = asked_of_busiest
            * (per_amp_asked * (1.0 + (uneven - 1.0) / batches.sqrt()))
                .min(blocks_per_amp.max(per_amp_asked));
        self.model.read(batches * read, on_busiest)
            + self.model.handle(asked_of_busiest * rows / amps.max(1.0))
    }
}
