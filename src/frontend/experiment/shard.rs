//! A shard: one of N parts of an experiment, which together hold each trial once.

use std::str::FromStr;

use super::design::Trial;
use super::runner::grouped;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    /// From 1.
    pub number: usize,
    pub count: usize,
}

impl Shard {
    pub const WHOLE: Self = Self { number: 1, count: 1 };

    /// Whole set-ups are dealt out in turn, so that none is built twice. If there are too few,
    /// trials are.
    pub fn share<'a>(self, trials: &[&'a Trial]) -> Vec<&'a Trial> {
        let mut groups = grouped(trials, 0);
        if groups.len() < self.count {
            groups = trials.iter().map(|trial| vec![*trial]).collect();
        }
        groups.into_iter().skip(self.number - 1).step_by(self.count).flatten().collect()
    }

    pub fn journal_name(self) -> String {
        format!("{}-of-{}", self.number, self.count)
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text
            .split_once('/')
            .and_then(|(i, n)| Some((i.trim().parse().ok()?, n.trim().parse().ok()?)));
        match numbers {
            Some((number, count)) if (1..=count).contains(&number) => Ok(Self { number, count }),
            _ => Err("expected I/N with I from 1 to N, as in 2/3"),
        }
    }
}
