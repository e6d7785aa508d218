//! Seeded choices, the same on every machine.

use std::cell::RefCell;
use std::ops::RangeInclusive;

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

pub struct Dice(RefCell<ChaCha8Rng>);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(RefCell::new(ChaCha8Rng::seed_from_u64(seed)))
    }

    pub fn roll(&self, range: RangeInclusive<usize>) -> usize {
        self.0.borrow_mut().random_range(range)
    }

    pub fn chance(&self, percent: usize) -> bool {
        self.roll(1..=100) <= percent
    }

    pub fn pick<T: Clone>(&self, choices: &[T]) -> T {
        choices[self.roll(0..=choices.len() - 1)].clone()
    }

    pub fn pick_any<T: Clone>(&self, choices: impl IntoIterator<Item = T>) -> Option<T> {
        let choices: Vec<T> = choices.into_iter().collect();
        (!choices.is_empty()).then(|| self.pick(&choices))
    }

    /// Different ones, in any order; all of them if there are too few.
    pub fn some<T: Clone>(&self, choices: &[T], count: RangeInclusive<usize>) -> Vec<T> {
        let mut chosen = self.shuffled(choices);
        chosen.truncate(self.roll(count));
        chosen
    }

    pub fn shuffled<T: Clone>(&self, choices: &[T]) -> Vec<T> {
        let mut all = choices.to_vec();
        all.shuffle(&mut *self.0.borrow_mut());
        all
    }

    /// The text, or nothing.
    pub fn maybe<'a>(&self, percent: usize, text: &'a str) -> &'a str {
        if self.chance(percent) { text } else { "" }
    }
}

pub fn list<T>(items: impl IntoIterator<Item = T>, text: impl FnMut(T) -> String) -> String {
    joined(items, ", ", text)
}

pub fn joined<T>(
    items: impl IntoIterator<Item = T>,
    between: &str,
    text: impl FnMut(T) -> String,
) -> String {
    items.into_iter().map(text).collect::<Vec<_>>().join(between)
}
