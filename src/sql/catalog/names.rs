//! Names, which keep their letter case but are compared without it.

use std::cmp::Ordering;

/// As SQL would spell it, in quotes where they are needed.
pub fn qualified(database: &str, name: &str) -> String {
    format!("{}.{}", parser::quote_identifier(database), parser::quote_identifier(name))
}

pub fn same_name(a: &str, b: &str) -> bool {
    a.eq_ignore_ascii_case(b) || (!(a.is_ascii() && b.is_ascii()) && compare(a, b).is_eq())
}

fn compare(a: &str, b: &str) -> Ordering {
    if a.is_ascii() && b.is_ascii() {
        return a
            .bytes()
            .map(|b| b.to_ascii_lowercase())
            .cmp(b.bytes().map(|b| b.to_ascii_lowercase()));
    }
    a.chars().flat_map(char::to_lowercase).cmp(b.chars().flat_map(char::to_lowercase))
}

pub trait Named {
    fn name(&self) -> &str;
}

/// Things in the order of their names. A lookup allocates nothing.
#[derive(Clone, Debug)]
pub struct ByName<T>(Vec<T>);

impl<T> Default for ByName<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Named> ByName<T> {
    pub fn get(&self, name: &str) -> Option<&T> {
        self.position(name).ok().map(|at| &self.0[at])
    }

    pub fn get_mut(&mut self, name: &str) -> Option<&mut T> {
        self.position(name).ok().map(|at| &mut self.0[at])
    }

    /// Takes the place of any other of the same name.
    pub fn put(&mut self, item: T) {
        match self.position(item.name()) {
            Ok(at) => self.0[at] = item,
            Err(at) => self.0.insert(at, item),
        }
    }

    pub fn remove(&mut self, name: &str) -> Option<T> {
        self.position(name).ok().map(|at| self.0.remove(at))
    }

    pub fn iter(&self) -> std::slice::Iter<'_, T> {
        self.0.iter()
    }

    fn position(&self, name: &str) -> Result<usize, usize> {
        self.0.binary_search_by(|item| compare(item.name(), name))
    }
}
