//! The nth token or match in a text.
//!
//! A query that splits a list asks for each n in turn, and would search from the start each time.
//! So each thread remembers the places that it found in the texts where it had to search far.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use ahash::AHashMap;

/// Up to this many are found sooner than they are looked up.
const NEAR_OCCURRENCES: usize = 32;
/// Past this, a thread forgets all its texts.
const REMEMBERED_BYTES: usize = 8 << 20;

#[derive(Default)]
struct Searches {
    texts: Vec<(Rc<str>, Vec<Search>)>,
    /// Each text's position in `texts`.
    positions: AHashMap<Rc<str>, usize>,
    /// That of the text last asked for, which is likely to be the next and need not be hashed.
    latest: usize,
    bytes: usize,
}

struct Search {
    rule: [String; 3],
    places: Vec<Range<usize>>,
    /// Whether the text has no further places.
    is_complete: bool,
}

/// The nth of `places`, from 1. They depend on nothing but `text` and `rule`, which names the
/// function and gives its other arguments.
pub fn nth_place(
    text: &str,
    rule: [&str; 3],
    n: usize,
    mut places: impl Iterator<Item = Range<usize>>,
) -> Option<Range<usize>> {
    thread_local! {
        static SEARCHES: RefCell<Searches> = RefCell::default();
    }
    if n <= NEAR_OCCURRENCES {
        return places.nth(n - 1);
    }
    SEARCHES.with_borrow_mut(|searches| {
        let answers = |search: &&Search| {
            search.rule == rule && (search.is_complete || n <= search.places.len())
        };
        if let Some(search) = searches.of_text(text).and_then(|known| known.iter().rfind(answers)) {
            return search.places.get(n - 1).cloned();
        }
        // Each search goes twice as far as it must, so that all of them take linear time.
        let wanted = n.saturating_mul(2);
        let places: Vec<_> = places.take(wanted).collect();
        let place = places.get(n - 1).cloned();
        let is_complete = places.len() < wanted;
        searches.remember(text, Search { rule: rule.map(String::from), places, is_complete });
        place
    })
}

impl Searches {
    fn of_text(&mut self, text: &str) -> Option<&mut Vec<Search>> {
        if *self.texts.get(self.latest)?.0 != *text {
            self.latest = *self.positions.get(text)?;
        }
        Some(&mut self.texts[self.latest].1)
    }

    fn remember(&mut self, text: &str, search: Search) {
        let rule_bytes: usize = search.rule.iter().map(String::len).sum();
        let bytes = text.len() + rule_bytes + size_of::<Search>() + size_of_val(&search.places[..]);
        if self.bytes + bytes > REMEMBERED_BYTES {
            *self = Self::default();
        }
        self.bytes += bytes;
        if let Some(known) = self.of_text(text) {
            return known.push(search);
        }
        let text: Rc<str> = text.into();
        self.positions.insert(Rc::clone(&text), self.texts.len());
        self.texts.push((text, vec![search]));
    }
}
