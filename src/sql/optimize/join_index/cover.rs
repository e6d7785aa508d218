//! Puts a join index in the place of the tables that it [fits](super::fit).
//!
//! The scan of the index gives the query's own columns, so nothing above it changes. A column that
//! the index lacks may be had from an equal one, or by a join back to its table.

use amp::{CompareOp, DataType, Expr, ExprKind, Field};

use super::facts::Facts;
use super::fit::{Fit, Located, Pairing, fit, pairings};
use super::region::Region;
use super::roll_up::RollUp;
use super::{Indexed, Obstacle};
use crate::sql::catalog::{Content, SourceField};
use crate::sql::plan::{ColumnId, ColumnSet, Columns, Plan, Scalar, Scan, deeper};

/// `site` is a tree of joins, or a projection or an aggregate of one. The operators above it read
/// `wanted`. `None` means that the index has none of its tables.
pub fn cover(
    index: &Indexed,
    site: &Plan,
    wanted: &ColumnSet,
    columns: &Columns,
) -> Option<Result<(Plan, Columns), Obstacle>> {
    let mut top = site.clone();
    let (region, top) = match &mut top {
        Plan::Project { input, .. } | Plan::Aggregate { input, .. } => {
            (Region::of(input.take()), Some(top))
        }
        _ => (Region::of(top), None),
    };
    let mut first_obstacle = None;
    for pairing in pairings(index, &region) {
        let mut columns = columns.clone();
        let covered = fit(index, &region, &pairing, &mut columns).and_then(|fit| {
            let mut cover = Cover::new(index, &pairing, fit, &mut columns);
            cover.plan(&region, top.clone(), wanted)
        });
        match covered {
            Ok(plan) => return Some(Ok((plan, columns))),
            Err(obstacle) => first_obstacle = first_obstacle.or(Some(obstacle)),
        }
    }
    first_obstacle.map(Err)
}

struct Cover<'a> {
    index: &'a Indexed,
    pairing: &'a Pairing<'a>,
    fit: Fit,
    columns: &'a mut Columns,
    /// The query's column for each column of the index.
    stored: Vec<ColumnId>,
    /// The expressions that the index holds.
    computed: Vec<(Scalar, ColumnId)>,
}

impl<'a> Cover<'a> {
    fn new(index: &'a Indexed, pairing: &'a Pairing, fit: Fit, columns: &'a mut Columns) -> Self {
        let (mut stored, mut computed) = (Vec::new(), Vec::new());
        for (column, content) in index.table.columns.iter().zip(&index.definition.contents) {
            let value = if let Content::Value(term) = content { fit.scalar(term) } else { None };
            let bare = value.as_ref().and_then(Scalar::as_column).copied();
            let bare = bare.filter(|id| columns.ty(*id) == column.ty && !stored.contains(id));
            let id = bare.unwrap_or_else(|| columns.add(None, column.name.clone(), column.ty));
            let expression =
                value.filter(|value| value.as_column().is_none() && !value.is_constant());
            computed.extend(expression.map(|value| (value, id)));
            stored.push(id);
        }
        Self { index, pairing, fit, columns, stored, computed }
    }

    fn plan(
        &mut self,
        query: &Region,
        mut top: Option<Plan>,
        wanted: &ColumnSet,
    ) -> Result<Plan, Obstacle> {
        let mut region = self.remainder(query);
        let mut roll_up = None;
        if self.index.definition.is_aggregate() {
            if top.iter().flat_map(Plan::expressions).any(Scalar::is_volatile) {
                return Err("holds only totals, and the query draws a value for each row".into());
            }
            let Some(Plan::Aggregate { groups, calls, .. }) = &mut top else {
                return Err("holds only totals, and the query reads single rows".into());
            };
            let mut totals = RollUp::new(self.index, &self.fit, &self.stored, query, self.columns);
            totals.rewrite(calls, groups.is_empty(), self.columns)?;
            roll_up = Some(totals);
        }
        let above = top.iter_mut().flat_map(Plan::expressions_mut);
        region.conditions_mut().chain(above).for_each(|expr| self.use_computed(expr));
        self.use_equal_columns(&mut region);

        let mut read: ColumnSet =
            top.as_ref().map_or(wanted.clone(), |top| top.reads().into_iter().collect());
        read.extend(region.conditions_mut().flat_map(|expr| expr.columns().copied()));
        let scan = self.supply(&read, &mut region)?;
        let is_alone = region.leaves.is_empty() && region.dependents.is_empty();
        let conditions = region.conditions.clone();
        region.leaves.insert(0, scan);
        let table = &self.index.table;
        for (id, column) in self.stored.iter().zip(&table.columns) {
            self.columns.rename(*id, table.name.as_str().into(), column.name.clone());
        }
        let Some(mut top) = top else { return Ok(region.into_plan()) };
        if let Plan::Project { input, .. } | Plan::Aggregate { input, .. } = &mut top {
            **input = region.into_plan();
        }
        Ok(match roll_up {
            Some(roll_up) => roll_up.finish(top, is_alone.then_some(&conditions), self.columns),
            None => top,
        })
    }

    /// What the query does besides the joins that the index holds.
    fn remainder(&self, query: &Region) -> Region {
        let is_covered = |leaf: &&Plan| {
            let mut covered = self.pairing.iter().flatten();
            matches!(leaf, Plan::Scan(scan) if covered.any(|it| std::ptr::eq(it.scan, scan)))
        };
        let dependents = query.dependents.iter().enumerate();
        let dependents = dependents.filter(|(position, _)| !self.fit.dependents.contains(position));
        let facts = self.facts();
        let open = query.conditions.iter().filter(|condition| !facts.imply(condition));
        Region {
            leaves: query.leaves.iter().filter(|leaf| !is_covered(leaf)).cloned().collect(),
            dependents: dependents.map(|(_, dependent)| dependent.clone()).collect(),
            conditions: self.fit.filters.iter().chain(open).cloned().collect(),
        }
    }

    fn facts(&self) -> Facts<'_> {
        Facts::new(&self.fit.guarantees, self.fit.non_null.clone(), self.columns)
    }

    fn use_computed(&self, expr: &mut Scalar) {
        match self.computed.iter().find(|(computed, _)| computed == expr) {
            Some((_, id)) => *expr = self.columns.scalar(*id),
            None => {
                expr.children_mut().into_iter().for_each(|part| deeper(|| self.use_computed(part)))
            }
        }
    }

    /// A stored column that the index's conditions equate to one that is not stored.
    fn stand_in(&self, id: ColumnId, facts: &Facts) -> Option<ColumnId> {
        let equal = self.stored.iter().copied().find(|stored| facts.are_equal(id, *stored));
        equal.filter(|_| !self.stored.contains(&id))
    }

    /// A comparison can make do with a value that is equal but spelled otherwise.
    fn use_equal_columns(&self, region: &mut Region) {
        let facts = self.facts();
        for condition in region.conditions_mut() {
            if !matches!(condition.kind, ExprKind::Compare { .. } | ExprKind::InList { .. })
                || !facts.ignores_spelling(condition)
            {
                continue;
            }
            for operand in condition.children_mut() {
                if let Some(equal) = operand.as_column().and_then(|id| self.stand_in(*id, &facts)) {
                    *operand = self.columns.scalar(equal);
                }
            }
        }
    }

    /// The scan of the index. Joins back to its tables are added to the region.
    fn supply(&mut self, read: &ColumnSet, region: &mut Region) -> Result<Plan, Obstacle> {
        let mut copies = Vec::new();
        for (source, located) in self.pairing.iter().enumerate() {
            let Some(located) = located else { continue };
            let mut lacking = Vec::new();
            for &(id, field) in &located.scan.columns {
                if read.contains(&id) && !self.stored.contains(&id) {
                    match self.identical_value(id) {
                        Some(value) => copies.push((id, value)),
                        None => lacking.push((id, field)),
                    }
                }
            }
            if let Some(&(id, _)) = lacking.first() {
                let obstacle = format!("lacks {}", self.columns.label(id));
                self.join_back(source, located, lacking, region).ok_or(obstacle)?;
            }
        }
        let table = &self.index.table;
        let fields = self.stored.iter().copied().zip((0..).map(Field::Column)).collect();
        let scan = Plan::Scan(Scan::new(table.clone(), &table.name, fields));
        Ok(if copies.is_empty() { scan } else { scan.extend(copies, self.columns) })
    }

    fn identical_value(&self, id: ColumnId) -> Option<Scalar> {
        let (equal, ty) = (self.stand_in(id, &self.facts())?, self.columns.ty(id));
        let is_exact =
            |ty: DataType| !ty.has_equal_spellings() && !ty.is_text() && ty != DataType::Float;
        let equal = self.columns.scalar(equal);
        (is_exact(ty) && is_exact(equal.ty)).then(|| equal.convert(ty).ok())?
    }

    /// Reads the table again for the columns that the index lacks, by a key that it holds.
    fn join_back(
        &mut self,
        source: usize,
        Located { scan, place }: &Located,
        mut fields: Vec<(ColumnId, Field)>,
        region: &mut Region,
    ) -> Option<()> {
        let (definition, layout) = (&self.index.definition, &scan.table.layout);
        if definition.is_aggregate() || !place.is_empty() {
            return None;
        }
        let is_usable =
            |read: &SourceField| read.source == source && !definition.is_nullable(*read);
        let held = definition.stored_fields().filter(|(_, read)| is_usable(read));
        let held: Vec<(Field, ColumnId)> = held
            .filter_map(|(at, read)| {
                Some((definition.field_in(read, &scan.table)?, self.stored[at]))
            })
            .collect();
        let find = |wanted: Field| held.iter().copied().find(|(field, _)| *field == wanted);
        let whole = |key: &amp::KeyLayout| -> Option<Vec<_>> {
            key.columns().map(|column| find(Field::Column(column))).collect()
        };
        // With the primary index beside it, a row id is found without a scan.
        let by_row_id = || {
            Some([whole(&layout.primary).unwrap_or_default(), vec![find(Field::RowId)?]].concat())
        };
        for (field, id) in scan.table.unique_keys().find_map(whole).or_else(by_row_id)? {
            let key = self.columns.add_like(id);
            let [ours, theirs] = [id, key].map(|id| self.columns.scalar(id));
            region.conditions.push(Expr::compare(CompareOp::Eq, ours, theirs).ok()?);
            fields.push((key, field));
        }
        region.leaves.push(Plan::Scan(Scan { columns: fields, ..Scan::clone(scan) }));
        Some(())
    }
}
