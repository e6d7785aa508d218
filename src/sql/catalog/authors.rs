//! Who made an object or a database, and who last altered it.

use std::sync::Arc;

use super::{Catalog, DEFAULT_USER};

/// Both are `None` for what came from a file of format version 1, which did not record them.
#[derive(Clone, Debug, Default)]
pub struct Authors {
    creator: Option<Arc<str>>,
    last_alterer: Option<Arc<str>>,
}

impl Authors {
    pub fn new(creator: Option<&str>) -> Self {
        let creator = creator.map(Arc::from);
        Self { last_alterer: creator.clone(), creator }
    }

    /// The creator, and the last to alter.
    pub fn names(&self) -> [Option<String>; 2] {
        [&self.creator, &self.last_alterer].map(|name| name.as_deref().map(str::to_owned))
    }

    pub fn named(names: [Option<String>; 2]) -> Self {
        let [creator, last_alterer] = names.map(|name| name.map(Arc::from));
        Self { creator, last_alterer }
    }

    pub fn note_alteration(&mut self, user: Option<&str>) {
        self.last_alterer = user.map(Arc::from);
    }

    pub fn creator(&self, catalog: &Catalog) -> Option<&str> {
        self.creator.as_deref().or_else(|| only_user(catalog))
    }

    pub fn last_alterer(&self, catalog: &Catalog) -> Option<&str> {
        self.last_alterer.as_deref().or_else(|| only_user(catalog))
    }
}

fn only_user(catalog: &Catalog) -> Option<&'static str> {
    let mut users =
        catalog.databases().filter(|database| database.is_user && !database.is_system());
    users.all(|user| user.name == DEFAULT_USER).then_some(DEFAULT_USER)
}
