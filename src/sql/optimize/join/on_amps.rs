//! The joins that every AMP does on its own rows: MERGE, HASH and PRODUCT, each under every
//! geography that brings matching rows to one AMP.

use std::rc::Rc;

use amp::step::{JoinKey, JoinKind, Path, Side};

use super::enumeration::{Candidate, JoinEnumeration, Pair};
use super::group::Group;
use crate::sql::optimize::cost::{Cost, Flow, bins_hit};
use crate::sql::optimize::node::{
    Distribution, Geography, JoinMethod, Node, Op, Place, Redistribution, Shape, Stage,
};
use crate::sql::optimize::program::{Method, Move};
use crate::sql::plan::{ColumnId, Scalar};

/// A product join with an equality is for at most so many rows, against so many times as many.
const PRODUCT_ROWS: f64 = 10.0;
const PRODUCT_RATIO: f64 = 1000.0;

/// Where one input starts, and how it gets to the join.
#[derive(Clone)]
struct Journey {
    from: Rc<Node>,
    /// `None` if it stays.
    by: Option<Geography>,
}

/// A geography: both inputs' journeys, and the keys whose hash brings or keeps matching rows
/// together.
struct Arrangement {
    sides: [Journey; 2],
    hashed: Rc<[usize]>,
    hashed_keys: [Rc<[Scalar]>; 2],
}

const SIDES: [Side; 2] = [Side::Left, Side::Right];

impl JoinEnumeration<'_> {
    pub fn on_amps(&mut self, pair: &Pair) {
        let mut arrangements = self.hashed_arrangements(pair);
        if arrangements.is_empty() {
            let reason = || "the join has no equality between its two sides".to_string();
            self.rule_out(pair, Method::Merge, reason);
            self.rule_out(pair, Method::Hash, reason);
        }
        arrangements.extend(self.duplicating_arrangements(pair));
        let merges_in_place = SIDES.map(|side| {
            arrangements
                .iter()
                .any(|placed| placed.is_in_hash_order(side) || placed.is_partitioned_alike(pair))
        });
        for arrangement in &arrangements {
            if !arrangement.hashed.is_empty() {
                self.merge(pair, arrangement);
            }
        }
        for arrangement in &arrangements {
            self.hash_and_product(pair, arrangement, merges_in_place);
        }
    }

    /// Both sides by the hash of the same keys: those that one side already lies by, or else all.
    fn hashed_arrangements(&self, pair: &Pair) -> Vec<Arrangement> {
        let all = hashable(&pair.spec.keys);
        let lying = SIDES.iter().flat_map(|side| {
            pair.group(*side).choices.iter().filter_map(|node| lies_by(node, pair, *side))
        });
        let mut key_sets: Vec<Rc<[usize]>> = Vec::new();
        for keys in lying.chain((!all.is_empty()).then_some(all)) {
            if !key_sets.contains(&keys) {
                key_sets.push(keys);
            }
        }
        let mut arrangements = Vec::new();
        for hashed in key_sets {
            let hashed_keys = SIDES.map(|side| keys_of(pair, &hashed, side));
            let nulls_stay = hashed.iter().all(|key| !pair.spec.keys[*key].nulls_match);
            let moves = hashed_keys.clone().map(|keys| Redistribution::new(keys, nulls_stay));
            let moved = |side: Side, by: &Redistribution| Journey {
                from: pair.group(side).mover.clone(),
                by: Some(Geography::Redistribute(by.clone())),
            };
            let [lefts, rights] = SIDES.map(|side| {
                let group = pair.group(side);
                let there = group
                    .choices
                    .iter()
                    .filter(|node| node.is_placed_by(&hashed_keys[side as usize], nulls_stay));
                let mut journeys: Vec<_> =
                    there.map(|node| Journey { from: node.clone(), by: None }).collect();
                if !journeys.iter().any(|journey| Rc::ptr_eq(&journey.from, &group.mover))
                    || self.is_open_to_all()
                {
                    journeys.push(moved(side, &moves[side as usize]));
                }
                journeys
            });
            let split = self
                .split_by_frequency(pair, [&moves[0], &moves[1]])
                .map(|[left, right]| [moved(Side::Left, &left), moved(Side::Right, &right)]);
            let plain = lefts
                .iter()
                .flat_map(|left| rights.iter().map(move |right| [left.clone(), right.clone()]));
            arrangements.extend(plain.chain(split).map(|sides| Arrangement {
                sides,
                hashed: hashed.clone(),
                hashed_keys: hashed_keys.clone(),
            }));
        }
        arrangements
    }

    /// One side on every AMP. A side whose unmatched rows are kept cannot be, or they would be kept
    /// many times.
    fn duplicating_arrangements(&self, pair: &Pair) -> Vec<Arrangement> {
        let arrangement = |sides, hashed: Rc<[usize]>| Arrangement {
            sides,
            hashed_keys: SIDES.map(|side| keys_of(pair, &hashed, side)),
            hashed,
        };
        if pair.spec.kind == JoinKind::Full {
            let to_one_amp = |side| Journey {
                from: pair.group(side).mover.clone(),
                by: Some(Geography::by_hash_of(Rc::new([]))),
            };
            let is_needed = hashable(&pair.spec.keys).is_empty();
            return Vec::from_iter(
                is_needed.then(|| arrangement(SIDES.map(to_one_amp), Rc::new([]))),
            );
        }
        let mut arrangements = Vec::new();
        for (copied, staying) in [(Side::Right, Side::Left), (Side::Left, Side::Right)] {
            let is_hopeless = pair.group(copied).bytes() > 2.0 * pair.group(staying).bytes()
                && pair.spec.kind == JoinKind::Inner;
            let has_few_rows = pair.group(copied).cardinality.rows <= PRODUCT_RATIO;
            if (copied == Side::Left && pair.spec.kind != JoinKind::Inner)
                || (is_hopeless && !has_few_rows && !self.is_open_to_all())
            {
                continue;
            }
            let copy =
                Journey { from: pair.group(copied).mover.clone(), by: Some(Geography::Duplicate) };
            for node in pair.group(staying).choices.iter() {
                let stay = Journey { from: node.clone(), by: None };
                let hashed =
                    lies_by(node, pair, staying).unwrap_or_else(|| hashable(&pair.spec.keys));
                arrangements.push(arrangement(
                    if copied == Side::Left { [copy.clone(), stay] } else { [stay, copy.clone()] },
                    hashed,
                ));
            }
        }
        arrangements
    }

    fn merge(&mut self, pair: &Pair, arrangement: &Arrangement) {
        let planner = self.planner;
        let by_rowkey = arrangement.is_partitioned_alike(pair);
        let mut inputs = SIDES.map(|side| {
            let Journey { from, by } = &arrangement.sides[side as usize];
            if by_rowkey || arrangement.is_in_hash_order(side) {
                return from.clone();
            }
            planner.spool(
                from,
                by.clone().unwrap_or(Geography::Local),
                Some(arrangement.hashed_keys[side as usize].clone()),
            )
        });
        for (side, other) in [(Side::Right, Side::Left), (Side::Left, Side::Right)] {
            let keeps_unmatched = if side == Side::Left {
                pair.spec.kind.keeps_unmatched_left()
            } else {
                pair.spec.kind == JoinKind::Full
            };
            if !keeps_unmatched {
                inputs[side as usize] = self.reached(
                    &inputs[side as usize],
                    &inputs[other as usize],
                    &arrangement.hashed_keys[other as usize],
                );
            }
        }
        let [left, right] = inputs.each_ref().map(|input| planner.flow(input));
        let work = planner.model.compare(left.busiest + right.busiest);
        let method = JoinMethod::Merge {
            right: inputs[1].clone(),
            hashed: arrangement.hashed.clone(),
            by_rowkey,
        };
        self.enter_on_amps(pair, arrangement, &inputs, method, work, None);
    }

    /// A table in place costs only the blocks that the other input's hashes reach.
    fn reached(&self, input: &Rc<Node>, other: &Node, other_keys: &[Scalar]) -> Rc<Node> {
        let Op::Read(read) = &input.op else { return input.clone() };
        let planner = self.planner;
        let copies = if matches!(other.shape.distribution, Distribution::Duplicated) {
            planner.amps
        } else {
            1.0
        };
        let hashes =
            planner.estimator.distinct(&other.cardinality, &other_keys.iter().collect::<Vec<_>>());
        let blocks = input.cost.block_reads;
        let input_keys: Vec<Scalar> = input
            .shape
            .distribution
            .columns()
            .unwrap_or_default()
            .iter()
            .map(|id| planner.columns.scalar(*id))
            .collect();
        let spanned = blocks * hashes
            / planner
                .estimator
                .distinct(&input.cardinality, &input_keys.iter().collect::<Vec<_>>());
        let read_blocks = bins_hit(blocks, hashes * copies) + spanned;
        if read.seek.is_some() || read_blocks >= blocks || !input.shape.hash_ordered {
            return input.clone();
        }
        let on_busiest = crate::sql::optimize::cost::fullest_bin(planner.amps, read_blocks)
            / (blocks / planner.amps).max(1.0);
        let cost = Cost {
            time_us: input.cost.time_us * on_busiest.min(1.0),
            block_reads: read_blocks,
            ..input.cost
        };
        let cardinality =
            Rc::new(input.cardinality.resized(input.cardinality.rows * read_blocks / blocks));
        Rc::new(Node::leaf(
            Op::Read(read.clone()),
            input.shape.clone(),
            cardinality,
            input.row_bytes,
            cost,
        ))
    }

    fn hash_and_product(
        &mut self,
        pair: &Pair,
        arrangement: &Arrangement,
        merges_in_place: [bool; 2],
    ) {
        let (planner, settings) = (self.planner, self.planner.settings);
        let [left_bytes, right_bytes] = SIDES.map(|side| pair.group(side).bytes());
        let has_keys = !pair.spec.keys.is_empty();
        let larger_is_in_place = (left_bytes >= right_bytes && merges_in_place[0])
            || (right_bytes >= left_bytes && merges_in_place[1]);
        let against_hash = (settings.enable_mergejoin && larger_is_in_place)
            .then_some("HASH is only for a larger input that MERGE would have to spool");
        let [left_rows, right_rows] = SIDES.map(|side| pair.group(side).cardinality.rows.round());
        let (few, many) = (left_rows.min(right_rows), left_rows.max(right_rows));
        let is_lopsided = few <= PRODUCT_ROWS && many >= PRODUCT_RATIO * few;
        let against_product = (has_keys && !is_lopsided).then_some(
            "with an equality, PRODUCT is only for up to 10 rows against 1,000 times as many",
        );
        let tries_hash = has_keys && (against_hash.is_none() || self.is_open_to_all());
        let tries_product = against_product.is_none() || self.is_open_to_all();
        if !tries_hash && !tries_product {
            return;
        }

        let inputs = arrangement.sides.each_ref().map(|Journey { from, by }| match by {
            Some(geography) => planner.spool(from, geography.clone(), None),
            None => planner.stored(from),
        });
        let flows = inputs.each_ref().map(|input| planner.flow(input));
        let smaller = if left_bytes < right_bytes { Side::Left } else { Side::Right };
        if tries_hash {
            let written_right = self.graph.dependent(pair.right.leaves).map(|dependent| {
                if dependent.join.written_as_right { Side::Left } else { Side::Right }
            });
            let is_outer = matches!(pair.spec.kind, JoinKind::Left | JoinKind::Full);
            let build =
                written_right.filter(|_| is_outer && !settings.swap_outer_join).unwrap_or(smaller);
            let work = planner.model.hold(flows[build as usize]);
            self.enter_on_amps(
                pair,
                arrangement,
                &inputs,
                JoinMethod::Hash { right: inputs[1].clone(), build },
                work,
                against_hash,
            );
        }
        if tries_product {
            let work = planner.model.hold(flows[smaller as usize])
                + planner.model.compare(flows[0].busiest * flows[1].busiest);
            self.enter_on_amps(
                pair,
                arrangement,
                &inputs,
                JoinMethod::Product { right: inputs[1].clone(), held: smaller },
                work,
                against_product,
            );
        }
    }

    fn enter_on_amps(
        &mut self,
        pair: &Pair,
        arrangement: &Arrangement,
        inputs: &[Rc<Node>; 2],
        method: JoinMethod,
        work: Cost,
        objection: Option<&'static str>,
    ) {
        let planner = self.planner;
        let moves = arrangement.sides.each_ref().map(Journey::how);
        let place = match inputs.each_ref().map(|input| input.shape.place) {
            [Place::AllAmps, _] | [_, Place::AllAmps] => Place::AllAmps,
            [Place::OneAmp, Place::OneAmp] => Place::TwoAmps,
            [left, right] => {
                Place::Group((planner.amps_of(left) + planner.amps_of(right)) as usize)
            }
        };
        let (lead, other) = if moves[0] == Move::Duplicate {
            (&inputs[1], &inputs[0])
        } else {
            (&inputs[0], &inputs[1])
        };
        let mut shape = Shape { place, ..lead.shape.unordered(Stage::Running) };
        if moves.contains(&Move::Duplicate) {
            shape.busiest_share = planner.flow(lead).busiest / lead.cardinality.rows
                * f64::from(u8::from(lead.shape.place != Place::AllAmps));
            shape.busiest_share = shape.busiest_share.max(lead.shape.busiest_share);
        } else if !moves.contains(&Move::Split) && pair.spec.kind == JoinKind::Inner {
            shape.busiest_share = self.target.cardinality.busiest_share(
                &arrangement.hashed_keys[0],
                planner.amps,
                true,
            );
        } else {
            shape.busiest_share = shape
                .busiest_share
                .max(other.shape.busiest_share * f64::from(u8::from(pair.spec.kind.emits_right())));
        }
        shape.distribution = match (shape.distribution, pair.spec.kind) {
            (_, JoinKind::Full) => Distribution::Unknown,
            // Rows with a NULL key found no match, so none is left.
            (Distribution::HashedButNulls(columns), JoinKind::Inner | JoinKind::Semi)
                if !moves.contains(&Move::Duplicate) =>
            {
                Distribution::Hashed(columns)
            }
            (distribution, _) => distribution,
        };
        let joined: Flow =
            planner.spread(self.target.cardinality.rows, 0.0, place, shape.busiest_share);
        let rows =
            inputs.iter().map(|input| planner.flow(input).busiest).sum::<f64>() + joined.busiest;
        let cost =
            planner.model.dispatch(planner.amps_of(place)) + planner.model.handle(rows) + work;
        self.consider(
            pair,
            Candidate {
                left: inputs[0].clone(),
                method,
                moves,
                shape,
                cost,
                startup_us: None,
                objection,
                remark: None,
            },
        );
    }
}

impl Pair<'_> {
    fn group(&self, side: Side) -> &Group {
        if side == Side::Left { self.left } else { self.right }
    }
}

impl Journey {
    fn how(&self) -> Move {
        match &self.by {
            None | Some(Geography::Local) => Move::Stay,
            Some(Geography::Duplicate) => Move::Duplicate,
            Some(Geography::Redistribute(by))
                if by.stay.hashes.is_empty() && by.duplicate.hashes.is_empty() =>
            {
                Move::Redistribute
            }
            Some(Geography::Redistribute(_)) => Move::Split,
        }
    }
}

impl Arrangement {
    /// Whether a merge join can read this side where it is stored.
    fn is_in_hash_order(&self, side: Side) -> bool {
        let Journey { from, by } = &self.sides[side as usize];
        by.is_none()
            && from.shape.hash_ordered
            && from.is_placed_by(&self.hashed_keys[side as usize], false)
    }

    /// Whether both sides are tables in place, in which rows that match have the same partition
    /// number.
    fn is_partitioned_alike(&self, pair: &Pair) -> bool {
        let levels = |side: Side| {
            let Journey { from, by: None } = &self.sides[side as usize] else { return None };
            let Op::Read(read) = &from.op else { return None };
            let levels = &read.source.table.layout.primary.partitioning;
            let key_of = |column: &usize| {
                let id = read.source.id_of(*column).ok_or(())?;
                let is_it = |key: &JoinKey<ColumnId>| {
                    key_side(key, side).as_column() == Some(&id)
                        && crate::sql::optimize::constraint::compare_alike(
                            key.compare_as,
                            key_side(key, side).ty,
                        )
                };
                pair.spec.keys.iter().position(is_it).ok_or(())
            };
            let over_keys = levels.iter().map(|level| {
                level.number.try_map_columns(key_of).ok().map(|number| (number, level.count))
            });
            (read.path == Path::Base && !levels.is_empty())
                .then(|| over_keys.collect::<Option<Vec<_>>>())?
        };
        levels(Side::Left).is_some_and(|left| Some(left) == levels(Side::Right))
    }
}

fn key_side(key: &JoinKey<ColumnId>, side: Side) -> &Scalar {
    if side == Side::Left { &key.left } else { &key.right }
}

fn keys_of(pair: &Pair, hashed: &[usize], side: Side) -> Rc<[Scalar]> {
    hashed.iter().map(|key| key_side(&pair.spec.keys[*key], side).clone()).collect()
}

/// The keys whose two sides hash alike when they are equal.
fn hashable(keys: &[JoinKey<ColumnId>]) -> Rc<[usize]> {
    (0..keys.len()).filter(|key| keys[*key].left.ty.hashes_like(keys[*key].right.ty)).collect()
}

/// The keys by whose hash a side already lies, if the join has them all.
fn lies_by(node: &Node, pair: &Pair, side: Side) -> Option<Rc<[usize]>> {
    let keys = &pair.spec.keys;
    let key_of = |column: &ColumnId| {
        keys.iter().position(|key| {
            key.left.ty.hashes_like(key.right.ty)
                && node.cardinality.is_column(key_side(key, side), *column)
        })
    };
    let mut found =
        node.shape.distribution.columns()?.iter().map(key_of).collect::<Option<Vec<_>>>()?;
    found.sort_unstable();
    (!found.is_empty()).then(|| found.into())
}
