//! Hands out values for one column: each once, and only those that its type and rules allow.

use ahash::AHashSet;
use amp::key::value_key;
use amp::{DataType, Value};

use super::axis::{Axis, string, string_length, symbols};
use super::pick::preferred;
use super::rules::Allowed;

/// A search gives up after so many candidates for each value, and some more.
const TRIES_PER_VALUE: usize = 16;
const SPARE_TRIES: usize = 4096;
const NUMERALS: &[u8; 36] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";

pub struct Supply<'a> {
    ty: DataType,
    axis: Axis,
    pub allowed: Allowed<'a>,
    /// The least and greatest example.
    range: Option<(Value, Value)>,
    taken: AHashSet<Value>,
    seed: u64,
}

impl<'a> Supply<'a> {
    /// `examples` are the column's known values, and `needed` is how many values lie among them.
    pub fn new(
        ty: DataType,
        examples: &[&Value],
        needed: usize,
        allowed: Allowed<'a>,
        seed: u64,
    ) -> Self {
        let range = examples
            .iter()
            .min()
            .zip(examples.iter().max())
            .map(|(a, b)| ((*a).clone(), (*b).clone()));
        let (low, high) = allowed.bounds();
        let bounds: Vec<&Value> = low.iter().chain(&high).collect();
        let axis = Axis::new(ty, if examples.is_empty() { &bounds } else { examples }, needed);
        Self { ty, axis, allowed, range, taken: AHashSet::new(), seed }
    }

    pub fn exclude<'b>(&mut self, values: impl Iterator<Item = &'b Value>) {
        self.taken.extend(values.cloned());
    }

    /// Takes one value out of the supply, if it is still there.
    pub fn claim(&mut self, value: &Value) -> bool {
        let fits = string_length(self.ty).is_none_or(|length| symbols(value).len() <= length);
        fits && self.allowed.allows(value) && self.taken.insert(value.clone())
    }

    /// Up to `count` values from `low` to `high`, the most preferred first.
    pub fn between(&mut self, low: &Value, high: &Value, count: usize) -> Vec<Value> {
        let (from, to, seed) = (self.axis.position(low), self.axis.position(high), self.seed);
        self.search(count, |axis, tries| {
            let positions = preferred(from, to, tries, seed);
            let is_exhausted = positions.len() < tries;
            let values = positions.into_iter().filter_map(|position| axis.value(position));
            (values.filter(|value| (low..=high).contains(&value)).collect(), is_exhausted)
        })
    }

    /// Up to `count` values from anywhere. Columns of which nothing is known all get the same ones.
    pub fn any(&mut self, count: usize) -> Vec<Value> {
        let (low, high) = self.allowed.bounds();
        let mut found = match self.range.clone().or(low.zip(high)) {
            Some((low, high)) => self.between(&low, &high, count),
            None => Vec::new(),
        };
        let last = self.range.as_ref().map(|(_, last)| last.clone());
        let landmarks = self.allowed.landmarks();
        found.extend(self.near(last.as_ref(), count - found.len()));
        for landmark in
            landmarks.iter().map(|landmark| value_key(landmark, self.ty)).collect::<Vec<_>>()
        {
            if found.len() < count && !is_pattern(&landmark) && self.claim(&landmark) {
                found.push(landmark);
            }
        }
        for landmark in &landmarks {
            found.extend(self.near(Some(landmark), count - found.len()));
        }
        found
    }

    /// Numbers counted up and then down from the origin, or strings that are numbered after it.
    fn near(&mut self, origin: Option<&Value>, count: usize) -> Vec<Value> {
        let ty = self.ty;
        let up_to = |tries: usize, value: &dyn Fn(usize) -> Option<Value>| {
            let values: Vec<Value> = (0..tries).map_while(value).collect();
            let is_exhausted = values.len() < tries;
            (values, is_exhausted)
        };
        if let Some(length) = string_length(ty) {
            let mut stem = origin.map(symbols).unwrap_or_default();
            stem.retain(|symbol| *symbol != u32::from('%'));
            let numbered = |number| {
                Some([&stem[..], &numeral(number)].concat()).filter(|text| text.len() <= length)
            };
            let mut found =
                self.search(count, |_, tries| up_to(tries, &|at| Some(string(&numbered(at)?, ty))));
            if origin.is_some() {
                found.extend(self.near(None, count - found.len()));
            }
            return found;
        }
        let start = origin.map_or(self.axis.origin(), |origin| self.axis.position(origin));
        let mut found = self.search(count, |axis, tries| {
            up_to(tries, &|at| axis.value(start.checked_add(at as u128)?))
        });
        found.extend(self.search(count - found.len(), |axis, tries| {
            up_to(tries, &|at| axis.value(start.checked_sub(at as u128 + 1)?))
        }));
        found
    }

    /// `candidates` gives the first so many, and whether there are no more.
    fn search(
        &mut self,
        count: usize,
        candidates: impl Fn(&Axis, usize) -> (Vec<Value>, bool),
    ) -> Vec<Value> {
        let (mut found, mut tries) = (Vec::new(), count + count / 8 + 4);
        while found.len() < count {
            let (mut values, is_exhausted) = candidates(&self.axis, tries);
            self.allowed.retain(&mut values);
            let wanted = count - found.len();
            found.extend(
                values.into_iter().filter(|value| self.taken.insert(value.clone())).take(wanted),
            );
            if is_exhausted || tries > self.taken.len() + count * TRIES_PER_VALUE + SPARE_TRIES {
                break;
            }
            tries *= 3;
        }
        found
    }
}

fn is_pattern(value: &Value) -> bool {
    value.as_text().is_some_and(|text| text.contains('%'))
}

/// 0 to Z, then 00 to ZZ, and so on.
fn numeral(mut number: usize) -> Vec<u32> {
    let mut digits = vec![NUMERALS[number % NUMERALS.len()].into()];
    while number >= NUMERALS.len() {
        number = number / NUMERALS.len() - 1;
        digits.insert(0, NUMERALS[number % NUMERALS.len()].into());
    }
    digits
}
