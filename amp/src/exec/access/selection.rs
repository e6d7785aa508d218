//! What a read takes from stored rows: the filter selects first, and only the surviving rows of the
//! wanted fields are copied.

use crate::{Batch, DataType, EvalContext, Expr, Field, Result, TableLayout, Value, select};

pub struct Selection {
    /// The wanted fields, then those that only the filter reads.
    pub fields: Vec<Field>,
    /// Of the wanted fields.
    types: Vec<DataType>,
    /// Over `fields`.
    filter: Option<Expr>,
}

impl Selection {
    pub fn new(table: &TableLayout, wanted: &[Field], filter: Option<&Expr<Field>>) -> Self {
        let mut fields = wanted.to_vec();
        let position = |field: &Field| {
            fields.iter().position(|known| known == field).unwrap_or_else(|| {
                fields.push(*field);
                fields.len() - 1
            })
        };
        let filter = filter.filter(|filter| filter.as_constant() != Some(&Value::Bool(true)));
        let filter = filter.map(|filter| filter.map_columns(position));
        Self {
            fields,
            types: wanted.iter().map(|&field| table.field_type(field)).collect(),
            filter,
        }
    }

    pub fn types(&self) -> &[DataType] {
        &self.types
    }

    /// The wanted fields of the rows that pass, and which those are unless all do.
    pub fn apply(
        &self,
        mut stored: Batch,
        context: &mut EvalContext,
    ) -> Result<(Batch, Option<Vec<u32>>)> {
        let filter = self.filter.as_ref().filter(|_| !stored.is_empty());
        let kept = filter.map(|filter| select(filter, &stored, context)).transpose()?;
        stored.columns.truncate(self.types.len());
        Ok(match kept {
            Some(kept) if kept.len() < stored.rows => (stored.take(&kept), Some(kept)),
            _ => (stored, None),
        })
    }
}
