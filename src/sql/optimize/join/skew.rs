//! Partial redistribution and partial duplication, for a join key with frequent values.
//!
//! Redistributing such a value would put all its rows on one AMP. Instead they stay where they are,
//! and the other side's rows with that value are copied to every AMP.

use amp::row_hash_of_values;
use amp::step::JoinKind;

use super::enumeration::{JoinEnumeration, Pair};
use super::group::Group;
use crate::sql::optimize::node::{Frequent, Redistribution};
use crate::sql::plan::Scalar;

/// A value is frequent if it alone would be this part of an AMP's even share.
const FREQUENT: f64 = 0.5;
/// Fewer rows than this on one AMP cost less than the extra copies.
const LEAST_ROWS: f64 = 100.0;

impl JoinEnumeration<'_> {
    /// How each side moves, if either has frequent values that may stay put.
    pub fn split_by_frequency(
        &self,
        pair: &Pair,
        plain: [&Redistribution; 2],
    ) -> Option<[Redistribution; 2]> {
        let ([left_key], [right_key]) = (&plain[0].keys[..], &plain[1].keys[..]) else {
            return None;
        };
        if !self.planner.settings.skew_join || pair.spec.kind == JoinKind::Full {
            return None;
        }
        let mut left_stay = self.frequent(pair.left, left_key);
        // Left rows may be copied only if none has to be kept for having no match.
        let mut right_stay = if pair.spec.kind == JoinKind::Inner {
            self.frequent(pair.right, right_key)
        } else {
            Vec::new()
        };
        let rows = |stay: &[(amp::RowHash, f64)], group: &Group, hash| {
            stay.iter()
                .find(|(listed, _)| *listed == hash)
                .map_or(0.0, |(_, share)| share * group.bytes())
        };
        let (all_left, all_right) = (left_stay.clone(), right_stay.clone());
        left_stay.retain(|(hash, _)| {
            rows(&all_left, pair.left, *hash) >= rows(&all_right, pair.right, *hash)
        });
        right_stay.retain(|(hash, _)| left_stay.iter().all(|(listed, _)| listed != hash));
        if left_stay.is_empty() && right_stay.is_empty() {
            return None;
        }
        let moves = |side: usize,
                     group: &Group,
                     key: &Scalar,
                     shares: &[(amp::RowHash, f64)],
                     stay: &[_],
                     copied: &[(amp::RowHash, f64)]| {
            let usual = 1.0 / self.planner.estimator.distinct(&group.cardinality, &[key]);
            let share = |hash: &amp::RowHash| {
                shares.iter().find(|(listed, _)| listed == hash).map_or(usual, |(_, share)| *share)
            };
            let frequent = |values: &[(amp::RowHash, f64)]| {
                let mut hashes: Vec<_> = values.iter().map(|(hash, _)| *hash).collect();
                hashes.sort_unstable();
                hashes.dedup();
                Frequent { share: hashes.iter().map(share).sum::<f64>().min(1.0), hashes }
            };
            Redistribution {
                stay: frequent(stay),
                duplicate: frequent(copied),
                ..plain[side].clone()
            }
        };
        Some([
            moves(0, pair.left, left_key, &all_left, &left_stay, &right_stay),
            moves(1, pair.right, right_key, &all_right, &right_stay, &left_stay),
        ])
    }

    fn frequent(&self, group: &Group, key: &Scalar) -> Vec<(amp::RowHash, f64)> {
        let least_share = (FREQUENT / self.planner.amps).max(LEAST_ROWS / group.cardinality.rows);
        let values = group.cardinality.frequent_values(key, least_share);
        values
            .into_iter()
            .map(|(value, share)| (row_hash_of_values(&[(value, key.ty)]), share))
            .collect()
    }
}
