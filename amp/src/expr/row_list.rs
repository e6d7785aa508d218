//! A long list of rows of constants, such as `(a, b) IN ((1, 2), (3, 4), ...)`.
//!
//! The planner sees the list as an OR of ANDs of equalities, and NOT IN as an AND of ORs of `<>`.
//! Testing each term on each row would take their product in time, so a batch's rows are put in a
//! hash table in which each term is looked up once.

use ahash::AHashMap;
use arrow_buffer::{BooleanBuffer, NullBuffer};

use super::{CompareOp, Expr, ExprKind};
use crate::key::{comparison_key, value_key};
use crate::{Column, DataType, Value};

/// Fewer terms are as quickly tested one by one.
const MIN_TERMS: usize = 32;
/// A list has a shape for each way in which its constants make the tested values convert.
const MAX_SHAPES: usize = 16;

/// Terms that compare the same expressions, under the same types, with constants.
pub(super) struct RowList<'a> {
    tested: Vec<(&'a Expr, DataType)>,
    terms: Vec<&'a Expr>,
    /// The terms' constants as comparison keys, one row after another.
    constants: Vec<Value>,
}

/// Sorts the terms of an OR, or else of an AND, into long lists and all the others.
pub(super) fn find_lists(terms: &[Expr], is_or: bool) -> Option<(Vec<RowList<'_>>, Vec<&Expr>)> {
    if terms.len() < MIN_TERMS {
        return None;
    }
    let (mut lists, mut others) = (Vec::<RowList>::new(), Vec::new());
    let (mut tested, mut constants) = (Vec::new(), Vec::new());
    for term in terms {
        tested.clear();
        constants.clear();
        if read_term(term, is_or, &mut tested, &mut constants).is_none() {
            others.push(term);
        } else if let Some(list) = lists.iter_mut().find(|list| list.tested == tested) {
            list.terms.push(term);
            list.constants.append(&mut constants);
        } else if lists.len() < MAX_SHAPES && !tested.iter().any(|(expr, _)| expr.has_effects()) {
            let (tested, constants) = (tested.clone(), constants.clone());
            lists.push(RowList { tested, terms: vec![term], constants });
        } else {
            others.push(term);
        }
    }
    let short = lists.extract_if(.., |list| list.terms.len() < MIN_TERMS);
    others.extend(short.flat_map(|list| list.terms));
    // An earlier term may guard a later one, so they keep their order.
    others.sort_by_key(|term| std::ptr::from_ref::<Expr>(term));
    (!lists.is_empty()).then_some((lists, others))
}

/// `None` unless the term is nothing but comparisons with constants that are not NULL.
fn read_term<'a>(
    term: &'a Expr,
    is_in_or: bool,
    tested: &mut Vec<(&'a Expr, DataType)>,
    constants: &mut Vec<Value>,
) -> Option<()> {
    let comparisons = match (&term.kind, is_in_or) {
        (ExprKind::And(parts), true) | (ExprKind::Or(parts), false) => parts,
        _ => std::slice::from_ref(term),
    };
    let expected = if is_in_or { CompareOp::Eq } else { CompareOp::NotEq };
    for comparison in comparisons {
        let ExprKind::Compare { op, left, right } = &comparison.kind else { return None };
        let constant = right.as_constant().filter(|value| *op == expected && !value.is_null())?;
        let ty = left.ty.compared_with(right.ty);
        tested.push((left, ty));
        constants.push(value_key(constant, ty));
    }
    (!tested.is_empty()).then_some(())
}

impl<'a> RowList<'a> {
    pub fn tested(&self) -> impl Iterator<Item = &'a Expr> {
        self.tested.iter().map(|(expr, _)| *expr)
    }

    /// Whether each row of the [tested](Self::tested) values is in the list. That is unknown for a
    /// row with a NULL whose other values agree with a row of the list.
    pub fn contains(&self, values: &[Column], rows: usize) -> Column {
        let key = |(column, (_, ty)): (&Column, &(&Expr, DataType))| comparison_key(column, *ty);
        let keys: Vec<Column> = values.iter().zip(&self.tested).map(key).collect();
        let mut ids: AHashMap<Vec<Value>, usize> = AHashMap::new();
        let id_of = |row: usize| {
            let next = ids.len();
            *ids.entry(keys.iter().map(|key| key.value(row)).collect()).or_insert(next)
        };
        let row_ids: Vec<usize> = (0..rows).map(id_of).collect();

        let mut null_patterns: Vec<Vec<bool>> =
            ids.keys().map(|row| row.iter().map(Value::is_null).collect()).collect();
        null_patterns.sort_unstable();
        null_patterns.dedup();
        let (mut agrees, mut sought) = (vec![false; ids.len()], Vec::new());
        for nulls in &null_patterns {
            for listed in self.constants.chunks(keys.len()) {
                sought.clear();
                let masked = |(value, &is_null): (&Value, &bool)| match is_null {
                    true => Value::Null,
                    false => value.clone(),
                };
                sought.extend(listed.iter().zip(nulls).map(masked));
                if let Some(&id) = ids.get(&sought) {
                    agrees[id] = true;
                }
            }
        }
        let agreeing = BooleanBuffer::collect_bool(rows, |row| agrees[row_ids[row]]);
        let complete =
            BooleanBuffer::collect_bool(rows, |row| !keys.iter().any(|key| key.is_null(row)));
        let known = &complete | &!&agreeing;
        Column::from_bits(&agreeing & &complete, Some(NullBuffer::new(known)))
    }
}
