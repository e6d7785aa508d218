//! The names of a file's columns, and the table's columns that they mean.

use parser::ast::ObjectName;
use parser::quote_identifier;

use crate::sql::catalog::Table;

/// As SQL writes it.
pub fn quoted_name(name: &ObjectName) -> String {
    let parts = name.database.iter().chain([&name.name]);
    parts.map(|part| quote_identifier(part.as_str())).collect::<Vec<_>>().join(".")
}

/// The name that a field goes by when the file gives it none.
pub fn unnamed(field: usize) -> String {
    format!("column_{}", field + 1)
}

/// The column of that name in any letter case, or else the only one with the same letters and
/// digits, so that `Order Date` finds `order_date`.
pub fn column_named(table: &Table, name: &str) -> Option<usize> {
    table.column_position(name).or_else(|| {
        letters(name).next()?;
        let mut alike = (0..table.columns.len())
            .filter(|&at| letters(&table.columns[at].name).eq(letters(name)));
        alike.next().filter(|_| alike.next().is_none())
    })
}

fn letters(name: &str) -> impl Iterator<Item = char> {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_uppercase)
}

/// A result may have two columns of one name, but a file that is to load again may not.
pub fn distinct<'a>(names: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let mut taken = std::collections::HashSet::new();
    let mut free = |name: &str| {
        let numbered = (2..).map(|number| format!("{name}_{number}"));
        std::iter::once(name.to_owned())
            .chain(numbered)
            .find(|candidate| taken.insert(candidate.to_uppercase()))
    };
    names.into_iter().filter_map(&mut free).collect()
}
