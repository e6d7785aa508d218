//! Names, which keep their letter case but are compared without it.

use std::borrow::Cow;
use std::collections::BTreeSet;

use amp::key::fold_char;
use rpds::{RedBlackTreeMapSync, RedBlackTreeSetSync};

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

/// The same for all texts that SQL finds equal, even after TRIM, UPPER or LOWER. For nearly every
/// name it is also the [`folded`] one.
fn spelling_key(text: &str) -> String {
    let lower = |character: char| character.to_lowercase().next().unwrap_or(character);
    text.trim_matches(' ').chars().map(fold_char).map(lower).collect()
}

/// Whether a condition in SQL may take the name for that text.
pub fn may_be_spelled(name: &str, text: &str) -> bool {
    spelling_key(name) == spelling_key(text)
}

pub trait Named {
    fn name(&self) -> &str;
}

/// Things in the order of their names. A copy shares them with its original.
#[derive(Clone, Debug)]
pub struct ByName<T> {
    items: RedBlackTreeMapSync<String, T>,
    /// The keys that are not their own [`spelling_key`], such as those that end in a blank.
    irregular: RedBlackTreeSetSync<String>,
}

impl<T> Default for ByName<T> {
    fn default() -> Self {
        Self { items: RedBlackTreeMapSync::default(), irregular: RedBlackTreeSetSync::default() }
    }
}

impl<T: Named + Clone> ByName<T> {
    pub fn get(&self, name: &str) -> Option<&T> {
        self.items.get(&*folded(name))
    }

    pub fn get_mut(&mut self, name: &str) -> Option<&mut T> {
        self.items.get_mut(&*folded(name))
    }

    /// Takes the place of any other of the same name.
    pub fn put(&mut self, item: T) {
        let key = folded(item.name()).into_owned();
        if key != spelling_key(item.name()) {
            self.irregular.insert_mut(key.clone());
        }
        self.items.insert_mut(key, item);
    }

    pub fn remove(&mut self, name: &str) -> Option<T> {
        let (item, key) = (self.get(name)?.clone(), folded(name));
        self.items.remove_mut(&*key);
        self.irregular.remove_mut(&*key);
        Some(item)
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.items.values()
    }

    /// In order, those that [may be spelled](may_be_spelled) as one of the texts, and a few more.
    pub fn spelled(&self, texts: &[String]) -> impl Iterator<Item = &T> + use<'_, T> {
        let keys =
            texts.iter().map(|text| spelling_key(text)).chain(self.irregular.iter().cloned());
        keys.collect::<BTreeSet<_>>().into_iter().filter_map(|key| self.items.get(&key))
    }
}
