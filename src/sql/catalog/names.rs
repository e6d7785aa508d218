//! Names, which keep their letter case but are compared without it.

use std::borrow::Cow;

use rpds::RedBlackTreeMapSync;

/// As SQL would spell it, in quotes where they are needed.
pub fn qualified(database: &str, name: &str) -> String {
    format!("{}.{}", parser::quote_identifier(database), parser::quote_identifier(name))
}

pub fn same_name(a: &str, b: &str) -> bool {
    a.eq_ignore_ascii_case(b) || (!(a.is_ascii() && b.is_ascii()) && folded(a) == folded(b))
}

/// The same for all spellings of a name.
pub fn folded(name: &str) -> Cow<'_, str> {
    match name.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase()) {
        true => name.into(),
        false => name.chars().flat_map(char::to_lowercase).collect(),
    }
}

pub trait Named {
    fn name(&self) -> &str;
}

/// Things in the order of their names. A copy shares them with its original.
#[derive(Clone, Debug)]
pub struct ByName<T>(RedBlackTreeMapSync<String, T>);

impl<T> Default for ByName<T> {
    fn default() -> Self {
        Self(RedBlackTreeMapSync::default())
    }
}

impl<T: Named + Clone> ByName<T> {
    pub fn get(&self, name: &str) -> Option<&T> {
        self.0.get(&*folded(name))
    }

    pub fn get_mut(&mut self, name: &str) -> Option<&mut T> {
        self.0.get_mut(&*folded(name))
    }

    /// Takes the place of any other of the same name.
    pub fn put(&mut self, item: T) {
        self.0.insert_mut(folded(item.name()).into_owned(), item);
    }

    pub fn remove(&mut self, name: &str) -> Option<T> {
        let item = self.get(name)?.clone();
        self.0.remove_mut(&*folded(name));
        Some(item)
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.0.values()
    }
}
