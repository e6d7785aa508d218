//! The NESTED join: a left row travels to the AMP that owns its key, and is joined there.
//!
//! Through a unique secondary index it travels on, to the AMP of the base row. Through a local
//! index it does not travel at all. A row that can match nothing stays where it is.

use super::input::{Part, Reader};
use super::{AmpStep, Product, Shares};
use crate::bynet::Cargo;
use crate::cluster::Amp;
use crate::exec::access::{Access, Locators};
use crate::exec::operator::{Emit, join_in_order};
use crate::exec::run::pe::evaluate_rows;
use crate::exec::run::row_ops::RowOps;
use crate::exec::run::task::{Hasher, Task};
use crate::step::{Join, JoinKey, JoinKind, Lookup, Pairing, Source};
use crate::{AmpId, Batch, DataType, Error, Expr, Result, RowLayout};

struct Nested<'a> {
    join: &'a Join,
    key: &'a [Expr],
    key_types: Vec<DataType>,
    access: Access<'a>,
}

impl<'a> AmpStep<'a, '_> {
    pub(super) fn nested_join(&mut self, join: &'a Join, lookup: &'a Lookup) -> Result<Product> {
        let (access, key_types) =
            (Access::for_lookup(self.env, lookup)?, lookup.key.iter().map(|key| key.ty).collect());
        let nested = Nested { join, key: &lookup.key, key_types, access };
        let at_owners = if let Source::Values(rows) = &join.left.source {
            self.send_with_step(&nested, rows)?
        } else {
            let (reader, parts) = self.open(&join.left)?;
            if !nested.access.keys_name_an_amp() {
                return self.output(parts.seeking(), |amp, task, part, emit| {
                    let left = reader.collect(amp, task, part)?.concat(task.env, 0)?;
                    nested.join_here(amp, task, &left, emit)
                });
            }
            self.send_to_owners(&nested, &reader, parts)?
        };
        if !nested.access.leaves_amp() {
            return self.output(at_owners.seeking(), |amp, task, left, emit| {
                nested.join_here(amp, task, &left, emit)
            });
        }
        let at_base_rows = self.send_to_base_rows(&nested, at_owners)?;
        self.output(at_base_rows.seeking(), |amp, task, located, emit| {
            nested.join_located(amp, task, located, emit)
        })
    }

    /// The Parsing Engine makes the left row, and sends the step to the owner of its key alone.
    fn send_with_step(&mut self, nested: &Nested<'a>, rows: &[Vec<Expr>]) -> Result<Shares<Batch>> {
        if rows.len() > 1 || !nested.access.keys_name_an_amp() {
            return Err(Error::internal("only one row for one AMP can travel with a step"));
        }
        let task = Task::new(self.env, self.cluster.next_phase(), None);
        let left = RowOps::for_input(&task, &nested.join.left)?
            .push(&task, evaluate_rows(&task, rows)?)?;
        let mut owner = None;
        if let Some(left) = &left {
            let keys = nested
                .access
                .fit_keys(&Hasher::new(&task, nested.key).keys(left)?, &nested.key_types)?;
            owner = nested.access.owners(self.env, &keys).next().flatten();
        }
        let owner = owner.unwrap_or(AmpId(0));
        self.dispatch([owner]);
        Ok(Shares { items: vec![(owner, left.unwrap_or_default())], rows: 1 })
    }

    fn send_to_owners(
        &mut self,
        nested: &Nested,
        reader: &Reader,
        parts: Shares<Part>,
    ) -> Result<Shares<Batch>> {
        let layout = RowLayout::of_types(reader.types().iter().copied());
        let moved = self.exchange(Cargo::keys(&layout), parts, |amp, task, part, outbox| {
            let (here, mut hasher) = (amp.id, Hasher::new(task, nested.key));
            reader.read(amp, task, part, &mut |left| {
                let keys = nested.access.fit_keys(&hasher.keys(&left)?, &nested.key_types)?;
                let to: Vec<_> = nested
                    .access
                    .owners(task.env, &keys)
                    .map(|owner| owner.unwrap_or(here))
                    .collect();
                outbox.post(left, &to)
            })
        })?;
        Ok(self.go_on_with(moved.arrivals))
    }

    /// Each left row goes on with the locator of its one match after its columns, or stays with
    /// NULLs there.
    fn send_to_base_rows(
        &mut self,
        nested: &Nested,
        at_owners: Shares<Batch>,
    ) -> Result<Shares<Batch>> {
        let (access, left_types) = (&nested.access, &nested.join.left.types);
        if !access.finds_one_row_for(nested.key.len()) {
            return Err(Error::internal(
                "a NESTED join cannot follow a global index that is not unique",
            ));
        }
        let locator_width = access.locator_types().count();
        let pair = |(at, (left, ty)): (usize, (&Expr, DataType))| JoinKey {
            left: left.clone(),
            right: Expr::column(locator_width + at, ty),
            compare_as: ty,
            nulls_match: access.seeks_null(at),
        };
        let keys = nested.key.iter().zip(access.key_types()).enumerate().map(pair).collect();
        let output = (0..left_types.len() + locator_width).collect();
        let locate = Pairing { kind: JoinKind::Left, keys, residual: None, output };
        let locators = Locators::AfterLeftRow(left_types);
        self.follow_index(access, locators, at_owners.seeking(), |amp, task, left, emit| {
            nested.pair_here(amp, task, &left, &locate, emit)
        })
    }
}

impl Nested<'_> {
    fn join_here(&self, amp: &mut Amp, task: &Task, left: &Batch, emit: &mut Emit) -> Result<()> {
        self.pair_here(amp, task, left, &self.join.pairing, emit)
    }

    /// Looks the left rows' keys up on this AMP, and pairs the rows with what it finds.
    fn pair_here(
        &self,
        amp: &mut Amp,
        task: &Task,
        left: &Batch,
        pairing: &Pairing,
        emit: &mut Emit,
    ) -> Result<()> {
        if left.is_empty() {
            return Ok(());
        }
        let keys =
            self.access.distinct_keys(&Hasher::new(task, self.key).keys(left)?, &self.key_types)?;
        let mut found = self.access.look_up_here(task.env, amp, &keys, task.context())?;
        let right = found.concat(task.env, self.access.first_hop_types().len())?;
        task.charge(join_in_order(pairing, left, right, &mut task.context(), emit)?);
        Ok(())
    }

    fn join_located(
        &self,
        amp: &mut Amp,
        task: &Task,
        mut left: Batch,
        emit: &mut Emit,
    ) -> Result<()> {
        if left.is_empty() {
            return Ok(());
        }
        let locators = Locators::AfterLeftRow(&self.join.left.types);
        let right = self.access.fetch(amp, &left, locators, &mut task.context())?.rows;
        left.columns.truncate(self.join.left.types.len());
        task.charge(join_in_order(&self.join.pairing, &left, right, &mut task.context(), emit)?);
        Ok(())
    }
}
