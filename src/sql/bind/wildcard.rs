//! What `*` stands for in a view: the columns that it found when the view was made.

use std::sync::Arc;

use ahash::AHashMap;
use parser::Span;

use super::block::Block;
use super::scope::Column;
use crate::error::{Code, Error, Result};
use crate::sql::catalog::{Wildcard, folded, same_name};

/// How the binder treats a `*` in the text that it is binding. `end` is where the view's query
/// ends.
#[derive(Default)]
pub(super) enum Wildcards {
    #[default]
    Current,
    Noted {
        end: usize,
        noted: Vec<Wildcard>,
    },
    OfView {
        end: usize,
        kept: Arc<[Wildcard]>,
    },
}

impl Wildcards {
    /// Which of the columns that the `*` at `span` finds today it stands for.
    pub fn choose(&mut self, found: Vec<Column>, span: Span, block: &Block) -> Result<Vec<Column>> {
        match self {
            Self::Current => Ok(found),
            Self::Noted { end, noted } => {
                let name =
                    |(table, column): (&str, &Column)| (table.into(), column.name.to_string());
                let columns = tables_of(&found, block).into_iter().zip(&found).map(name).collect();
                noted.push(Wildcard { offset: end.saturating_sub(span.start), columns });
                Ok(found)
            }
            Self::OfView { end, kept } => {
                match kept.binary_search_by_key(&end.saturating_sub(span.start), |star| star.offset)
                {
                    Ok(at) => columns_of(&kept[at], found, block),
                    Err(_) => Ok(found),
                }
            }
        }
    }
}

fn columns_of(star: &Wildcard, found: Vec<Column>, block: &Block) -> Result<Vec<Column>> {
    let is_same = |((_, name), column): (&(String, String), &Column)| same_name(name, &column.name);
    if star.columns.len() == found.len() && star.columns.iter().zip(&found).all(is_same) {
        return Ok(found);
    }
    let mut by_name: AHashMap<_, Vec<&Column>> = AHashMap::new();
    for (table, column) in tables_of(&found, block).into_iter().zip(&found).rev() {
        by_name.entry((folded(table), folded(&column.name))).or_default().push(column);
    }
    let mut chosen = Vec::new();
    for (table, name) in &star.columns {
        match by_name.get_mut(&(folded(table), folded(name))).and_then(Vec::pop) {
            Some(column) => chosen.push(column.clone()),
            // EXISTS reads none of them, and any other subquery fails for its width.
            None if block.env.outer.is_some() => {}
            None => {
                let message = format!("Column {name}, which the view's * stood for, has gone.");
                return Err(Error::new(Code::NoSuchColumnOrParameter, message));
            }
        }
    }
    Ok(if chosen.is_empty() { found } else { chosen })
}

/// The name of each column's table. It is empty for one that USING has merged.
fn tables_of<'a>(columns: &[Column], block: &'a Block) -> Vec<&'a str> {
    let mut tables = AHashMap::new();
    for relation in &block.scope.relations {
        tables.extend(relation.columns.iter().map(|column| (column.id, &*relation.name)));
    }
    columns.iter().map(|column| tables.get(&column.id).copied().unwrap_or_default()).collect()
}
