//! The row id join: each left row names one base row, and is joined to it on that row's AMP.
//!
//! An AMP fetches all the rows that it is asked for together, so it reads each block once.

use super::{AmpStep, Product};
use crate::bynet::Cargo;
use crate::exec::access::{Access, Locators};
use crate::exec::operator::join_in_order;
use crate::exec::run::task::Hasher;
use crate::step::{Join, JoinKey, Lookup, Pairing};
use crate::{Error, Expr, Field, Result, RowLayout};

/// The locators are evaluated apart from their left rows, and may repeat or be NULL.
const LOCATORS: Locators = Locators::AfterLeftRow(&[]);

impl<'a> AmpStep<'a, '_> {
    pub(super) fn row_id_join(
        &mut self,
        join: &'a Join,
        lookup: &'a Lookup,
        distinct: bool,
    ) -> Result<Product> {
        let pairing = paired_by_row_id(&join.pairing, lookup)?;
        let mut read = lookup.read.clone();
        read.fields.push(Field::RowId);
        let access = Access::new(self.env, &read)?;

        let (reader, parts) = self.open(&join.left)?;
        let layout = RowLayout::of_types(reader.types().iter().copied());
        let moved = self.exchange(Cargo::keys(&layout), parts, |amp, task, part, outbox| {
            let (here, mut locator) = (amp.id, Hasher::new(task, &lookup.key));
            reader.read(amp, task, part, &mut |left| {
                let to = LOCATORS.base_amps(task.env, &locator.keys(&left)?, here);
                outbox.post(left, &to)
            })
        })?;
        self.output(self.go_on_with(moved.arrivals).seeking(), |amp, task, mut left, emit| {
            if left.is_empty() {
                return Ok(());
            }
            let located = Hasher::new(task, &lookup.key).keys(&left)?;
            let right = access.fetch(amp, &located, LOCATORS, &mut task.context())?.rows;
            if distinct && let Some(firsts) = LOCATORS.distinct(&located) {
                left = left.take(&firsts);
            }
            task.charge(join_in_order(&pairing, &left, right, &mut task.context(), emit)?);
            Ok(())
        })
    }
}

/// For base rows that have their ids after the lookup's fields.
fn paired_by_row_id(pairing: &Pairing, lookup: &Lookup) -> Result<Pairing> {
    let row_id = lookup.key.first().ok_or_else(|| Error::internal("a join has no row id"))?;
    let same_row = JoinKey {
        left: row_id.clone(),
        right: Expr::column(lookup.read.fields.len(), row_id.ty),
        compare_as: row_id.ty,
        nulls_match: false,
    };
    let mut pairing = pairing.clone();
    pairing.keys.push(same_row);
    Ok(pairing)
}
