//! Whether the joins of an index give just the rows of some of a query's tables, or more rows
//! that a filter can tell from those.
//!
//! The query may have further tables and conditions. It may have an inner join where the index has
//! an outer one. It may lack a table that neither adds nor removes a row of the index: the parent
//! of a foreign key, or the right table of an outer join on a unique key.

use std::collections::BTreeMap;

use amp::step::JoinKind;
use amp::{CompareOp, Field};

use super::facts::Facts;
use super::region::Region;
use super::{Indexed, Obstacle};
use crate::sql::catalog::{JoinBlock, SourceField, Term};
use crate::sql::plan::{
    ColumnId, ColumnSet, Columns, Plan, Scalar, Scan, compares_as_grouped, reads_only,
};

/// The ways to pair the sources of a self-join with the query's tables multiply.
const MAX_PAIRINGS: usize = 64;

/// A table of the query, and the outer joins whose right input it is in, as positions among each
/// region's dependents.
#[derive(Clone)]
pub struct Located<'a> {
    pub scan: &'a Scan,
    pub place: Vec<usize>,
}

/// For each source of an index, the table of the query that it stands for.
pub type Pairing<'a> = Vec<Option<Located<'a>>>;

pub struct Fit {
    /// The query's column for each field that the index reads of a table that the query has.
    pub ids: BTreeMap<SourceField, ColumnId>,
    /// What holds of the index's rows once they pass `filters`.
    pub guarantees: Vec<Scalar>,
    /// These drop the NULL-extended rows of the outer joins that the query has as inner joins.
    pub filters: Vec<Scalar>,
    /// The columns of the region's own tables that are declared NOT NULL.
    pub non_null: ColumnSet,
    /// The region's dependents that the index holds.
    pub dependents: Vec<usize>,
}

impl Fit {
    pub fn scalar(&self, term: &Term) -> Option<Scalar> {
        term.try_map_columns(|read| self.ids.get(read).copied().ok_or(())).ok()
    }
}

pub fn pairings<'a>(index: &Indexed, region: &'a Region) -> Vec<Pairing<'a>> {
    let mut tables = Vec::new();
    locate(region, &[], &mut tables);
    let mut pairings: Vec<Pairing> = vec![Vec::new()];
    for source in &index.sources {
        let extended = |pairing: &Pairing<'a>| {
            let is_free = |table: &&Located| {
                table.scan.table.id() == source.id()
                    && pairing.iter().flatten().all(|used| !std::ptr::eq(used.scan, table.scan))
            };
            let mut choices: Vec<_> = tables.iter().filter(is_free).cloned().map(Some).collect();
            if choices.is_empty() {
                choices.push(None);
            }
            let with = |choice| [&pairing[..], &[choice]].concat();
            choices.into_iter().map(with).collect::<Vec<_>>()
        };
        pairings = pairings.iter().flat_map(extended).take(MAX_PAIRINGS).collect();
    }
    pairings.retain(|pairing| pairing.iter().any(Option::is_some));
    pairings
}

fn locate<'a>(region: &'a Region, place: &[usize], tables: &mut Vec<Located<'a>>) {
    for leaf in &region.leaves {
        if let Plan::Scan(scan) = leaf {
            tables.push(Located { scan, place: place.to_vec() });
        }
    }
    for (position, dependent) in region.dependents.iter().enumerate() {
        if dependent.kind == JoinKind::Left {
            locate(&dependent.right, &[place, &[position]].concat(), tables);
        }
    }
}

pub fn fit(
    index: &Indexed,
    region: &Region,
    pairing: &Pairing,
    columns: &mut Columns,
) -> Result<Fit, Obstacle> {
    let mut fit = Fit {
        ids: column_ids(index, pairing, columns),
        guarantees: Vec::new(),
        filters: Vec::new(),
        non_null: ColumnSet::new(),
        dependents: Vec::new(),
    };
    fit.non_null = region.leaves.iter().flat_map(Plan::non_null_columns).collect();
    let is_inner = |source: usize| pairing[source].as_ref().is_some_and(|it| it.place.is_empty());
    let declared = fit.ids.iter().filter(|(read, _)| !index.definition.is_nullable(**read));
    fit.non_null.extend(declared.filter(|(read, _)| is_inner(read.source)).map(|(_, id)| *id));

    let query = Facts::new(&region.conditions, fit.non_null.clone(), columns);
    let mut fitting = Fitting { index, region, pairing, columns, query, fit };
    let root = &index.definition.joins;
    let conditions = fitting.without_parents(root)?;
    fitting.fit_inner(root, &conditions)?;
    Ok(fitting.fit)
}

/// A field that the query does not read gets a column of its own.
fn column_ids(
    index: &Indexed,
    pairing: &Pairing,
    columns: &mut Columns,
) -> BTreeMap<SourceField, ColumnId> {
    let mut ids = BTreeMap::new();
    for (source, located) in pairing.iter().enumerate() {
        let Some(Located { scan, .. }) = located else { continue };
        for field in index.definition.fields_of(source) {
            let read = SourceField { source, field };
            let Some(field) = index.definition.field_in(read, &scan.table) else { continue };
            let id = scan.column_of(field).unwrap_or_else(|| {
                let name = match field {
                    Field::Column(position) => scan.table.columns[position].name.clone(),
                    _ => "ROWID".into(),
                };
                let relation = scan.names.first().map(|name| name.as_str().into());
                columns.add(relation, name, scan.table.layout.field_type(field))
            });
            ids.insert(read, id);
        }
    }
    ids
}

struct Fitting<'a> {
    index: &'a Indexed,
    region: &'a Region,
    pairing: &'a Pairing<'a>,
    columns: &'a Columns,
    query: Facts<'a>,
    fit: Fit,
}

impl Fitting<'_> {
    fn place(&self, source: usize) -> Option<&[usize]> {
        self.pairing[source].as_ref().map(|located| &located.place[..])
    }

    fn name(&self, source: usize) -> &str {
        &self.index.sources[source].name
    }

    fn lacks(&self, source: usize) -> Obstacle {
        format!("also joins {}, which may add or remove rows", self.name(source))
    }

    fn joins_otherwise(&self, source: usize) -> Obstacle {
        format!("does not join {} as the query does", self.name(source))
    }

    fn scalars(&self, terms: &[Term]) -> Result<Vec<Scalar>, Obstacle> {
        let mut reads = terms.iter().flat_map(Term::columns);
        match reads.find(|read| !self.fit.ids.contains_key(read)) {
            Some(read) => Err(self.lacks(read.source)),
            None => Ok(terms.iter().filter_map(|term| self.fit.scalar(term)).collect()),
        }
    }

    /// A block whose tables the query joins by inner joins, with these conditions.
    fn fit_inner(&mut self, block: &JoinBlock, conditions: &[Term]) -> Result<(), Obstacle> {
        let is_outer = |source: &&usize| self.place(**source).is_some_and(|at| !at.is_empty());
        if let Some(source) = block.sources.iter().find(is_outer) {
            return Err(self.joins_otherwise(*source));
        }
        for condition in self.scalars(conditions)? {
            if !self.query.imply(&condition) {
                let shown = condition.display_with(&|id: &ColumnId| self.columns.label(*id));
                return Err(format!("holds only the rows where {shown}"));
            }
            self.fit.guarantees.push(condition);
        }
        for outer in &block.outer {
            let first = outer.sources[0];
            match self.place(first) {
                None if self.matches_at_most_once(outer) => {}
                None => return Err(self.lacks(first)),
                Some([]) => self.fit_as_inner(outer)?,
                Some(&[position]) => {
                    self.fit_outer(outer, &self.region.dependents[position].right, &[position])?;
                    self.fit.dependents.push(position);
                }
                Some(_) => return Err(self.joins_otherwise(first)),
            }
        }
        Ok(())
    }

    /// The matched rows are those with a value in a column that the query cannot have NULL in.
    fn fit_as_inner(&mut self, block: &JoinBlock) -> Result<(), Obstacle> {
        if let Some(source) = block.sources.iter().find(|source| self.place(**source).is_none()) {
            return Err(self.lacks(*source));
        }
        let stored = self.index.definition.stored_fields();
        let mut stored = stored
            .filter(|(_, read)| block.sources.contains(&read.source))
            .filter_map(|(_, read)| self.fit.ids.get(&read).copied());
        let Some(witness) = stored.find(|id| self.query.non_null().contains(id)) else {
            let name = self.name(block.sources[0]);
            return Err(format!("has no column of {name} that shows which rows found a match"));
        };
        self.fit.filters.push(self.columns.scalar(witness).null_test().negated());
        self.fit_inner(block, &block.conditions)
    }

    /// An outer join must be the same in both: a condition more or less changes which rows are
    /// NULL-extended.
    fn fit_outer(
        &self,
        block: &JoinBlock,
        right: &Region,
        place: &[usize],
    ) -> Result<(), Obstacle> {
        let differs = || self.joins_otherwise(block.sources[0]);
        if block.sources.len() != right.leaves.len()
            || block.outer.len() != right.dependents.len()
            || block.sources.iter().any(|source| self.place(*source) != Some(place))
        {
            return Err(differs());
        }
        for outer in &block.outer {
            let within = self.place(outer.sources[0]).unwrap_or_default();
            let position = within.split_last().filter(|(_, around)| *around == place);
            let (position, _) = position.ok_or_else(differs)?;
            self.fit_outer(outer, &right.dependents[*position].right, within)?;
        }
        // The rewrites carry a condition on the left table over to the right one.
        let inner: ColumnSet = self.region.leaves.iter().flat_map(Plan::columns).collect();
        let given = self.region.conditions.iter().filter(|given| reads_only(given, &inner));
        let mut non_null = self.fit.non_null.clone();
        let declared = self.fit.ids.iter().filter(|(read, _)| {
            block.sources.contains(&read.source) && !self.index.definition.is_nullable(**read)
        });
        non_null.extend(declared.map(|(_, id)| *id));
        let implies = |premises: &[Scalar], conclusions: &[Scalar]| {
            let premises: Vec<Scalar> = given.clone().cloned().chain(premises.to_vec()).collect();
            let facts = Facts::new(&premises, non_null.clone(), self.columns);
            conclusions.iter().all(|conclusion| facts.imply(conclusion))
        };
        let (ours, theirs) = (self.scalars(&block.conditions)?, &right.conditions);
        if implies(&ours, theirs) && implies(theirs, &ours) { Ok(()) } else { Err(differs()) }
    }

    fn matches_at_most_once(&self, block: &JoinBlock) -> bool {
        let ([source], []) = (&block.sources[..], &block.outer[..]) else { return false };
        let pinned = block.conditions.iter().filter_map(|term| self.equality_on(term, *source));
        self.is_unique(*source, &pinned.map(|(column, _)| column).collect::<Vec<_>>())
    }

    fn is_unique(&self, source: usize, columns: &[usize]) -> bool {
        let mut keys = self.index.sources[source].unique_keys();
        keys.any(|key| key.columns().all(|column| columns.contains(&column)))
    }

    /// The column of the source that a condition gives one value, and that value.
    fn equality_on<'t>(&self, condition: &'t Term, source: usize) -> Option<(usize, &'t Term)> {
        let amp::ExprKind::Compare { op: CompareOp::Eq, left, right } = &condition.kind else {
            return None;
        };
        [(left, right), (right, left)].into_iter().find_map(|(key, value)| {
            let column = self.column_of(key).filter(|(of, _)| *of == source)?.1;
            let is_given = value.columns().all(|read| read.source != source);
            (is_given && compares_as_grouped(key.ty, value.ty)).then_some((column, &**value))
        })
    }

    /// The source and the position in its table, if the term is just a column.
    fn column_of(&self, term: &Term) -> Option<(usize, usize)> {
        let read = *term.as_column()?;
        let table = &self.index.sources[read.source];
        match self.index.definition.field_in(read, table)? {
            Field::Column(at) if table.columns[at].ty == term.ty => Some((read.source, at)),
            _ => None,
        }
    }

    /// The block's conditions, with each table that the query lacks replaced by what its join says
    /// of the child: that the foreign key is not NULL.
    fn without_parents(&self, block: &JoinBlock) -> Result<Vec<Term>, Obstacle> {
        let mut conditions = block.conditions.clone();
        let mut lacking = block.sources.clone();
        lacking.retain(|source| self.place(*source).is_none());
        while let Some(&first) = lacking.first() {
            let mut parents = lacking.iter().enumerate();
            let found = parents.find_map(|(position, parent)| {
                Some((position, self.foreign_key_to(*parent, block, &conditions)?))
            });
            let (position, references) = found.ok_or_else(|| self.lacks(first))?;
            let parent = lacking.remove(position);
            conditions.retain(|term| term.columns().all(|read| read.source != parent));
            let is_nullable = |reference: &Term| {
                reference.columns().any(|read| self.index.definition.is_nullable(*read))
            };
            let nullable = references.into_iter().filter(is_nullable);
            conditions.extend(nullable.map(|reference| reference.null_test().negated()));
        }
        Ok(conditions)
    }

    /// The columns of a foreign key, if the conditions say no more of its parent than that key.
    fn foreign_key_to(
        &self,
        parent: usize,
        block: &JoinBlock,
        conditions: &[Term],
    ) -> Option<Vec<Term>> {
        let reads_parent = |term: &&Term| term.columns().any(|read| read.source == parent);
        let equalities = conditions.iter().filter(reads_parent);
        let equalities: Vec<(usize, &Term)> =
            equalities.map(|term| self.equality_on(term, parent)).collect::<Option<_>>()?;
        let (child, _) = self.column_of(equalities.first()?.1)?;
        let pair = |(key, reference): &(usize, &Term)| {
            Some((*key, self.column_of(reference).filter(|(of, _)| *of == child)?.1))
        };
        let pairs: Vec<(usize, usize)> = equalities.iter().map(pair).collect::<Option<_>>()?;
        let is_declared = self.index.sources[child].foreign_keys.iter().any(|key| {
            let mut declared = key.parent_columns.iter().copied().zip(key.columns.iter().copied());
            key.parent == self.index.sources[parent].id()
                && key.columns.len() == pairs.len()
                && self.is_unique(parent, &key.parent_columns)
                && declared.all(|pair| pairs.contains(&pair))
        });
        (is_declared && block.sources.contains(&child))
            .then(|| equalities.into_iter().map(|(_, reference)| reference.clone()).collect())
    }
}
