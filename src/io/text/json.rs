//! Cuts JSON into records and fields. A record is an object, whose keys name the columns.
//!
//! The objects may stand one on each line, or in an array.

use std::fmt;

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::cells::{Cells, Field, Record};
use super::delimited::line_breaks;
use crate::error::Result;
use crate::io::{bad_data, shown};
use crate::sql::catalog::same_name;

/// In the order in which they first appear.
pub fn names(mut text: &str) -> Vec<String> {
    const MOST_NAMES: usize = 4096;
    let mut names: Vec<String> = Vec::new();
    while let Some((members, length)) = next_record(text) {
        for (position, (key, _)) in members.into_iter().flat_map(|members| members.0).enumerate() {
            if names.len() < MOST_NAMES && field_named(&names, position, &key).is_none() {
                names.push(key);
            }
        }
        text = &text[length..];
    }
    names
}

pub fn cut<'a>(piece: &'a str, names: &[String], null: Option<&str>) -> Cells<'a> {
    let mut cells = Cells { piece, width: names.len(), ..Cells::default() };
    let pass = |cells: &mut Cells, length: usize| {
        cells.lines += line_breaks(&piece.as_bytes()[cells.bytes..][..length]);
        cells.bytes += length;
    };
    loop {
        let gap = gap(&piece[cells.bytes..]);
        pass(&mut cells, gap);
        let Some((members, length)) = next_record(&piece[cells.bytes..]) else { return cells };
        let record = Record { line: cells.lines, start: cells.bytes, end: cells.bytes + length };
        let error = members.and_then(|members| add_fields(&mut cells, members, names, null)).err();
        cells.end_record(record, error);
        pass(&mut cells, length);
    }
}

/// The length of what stands before a record.
fn gap(text: &str) -> usize {
    text.bytes().take_while(|byte| byte.is_ascii_whitespace() || b"[,]".contains(byte)).count()
}

/// The next object and where it ends, or `None` if the text ends first. What is no object ends with
/// its line.
fn next_record(text: &str) -> Option<(Result<Members<'_>>, usize)> {
    let start = gap(text);
    let mut objects = serde_json::Deserializer::from_str(&text[start..]).into_iter();
    match objects.next()? {
        Ok(members) => Some((Ok(members), start + objects.byte_offset())),
        Err(error) if error.is_eof() => None,
        Err(_) => {
            let end = text[start..].find(['\r', '\n']).map_or(text.len(), |length| start + length);
            Some((Err(bad_data("It is not a JSON object.")), end))
        }
    }
}

/// Only strings count as quoted. Numbers keep their digits, and an array or object stays JSON text.
fn add_fields(
    cells: &mut Cells,
    members: Members,
    names: &[String],
    null: Option<&str>,
) -> Result<()> {
    let first = cells.fields.len();
    cells.fields.resize(first + names.len(), Field::NULL);
    for (position, (key, value)) in members.0.into_iter().enumerate() {
        let field = field_named(names, position, &key)
            .ok_or_else(|| bad_data(format!("The file's first MiB has no key {}.", shown(&key))))?;
        if !cells.fields[first + field].is_null() {
            return Err(bad_data(format!("It has the key {} twice.", shown(&key))));
        }
        cells.fields[first + field] = match value.get() {
            "null" => continue,
            text if text.starts_with('"') => {
                let unpaired =
                    |_| bad_data(format!("The value of {} is not Unicode text.", shown(&key)));
                let string = serde_json::from_str::<String>(text).map_err(unpaired)?;
                if Some(string.as_str()) == null {
                    continue;
                }
                let start = cells.unquoted.len() as u32;
                cells.unquoted += &string;
                Field { start, end: cells.unquoted.len() as u32, quoted: true }
            }
            text if Some(text) == null => continue,
            text => {
                // The text is borrowed from the piece.
                let start = (text.as_ptr().addr() - cells.piece.as_ptr().addr()) as u32;
                Field { start, end: start + text.len() as u32, quoted: false }
            }
        };
    }
    Ok(())
}

fn field_named(names: &[String], likely: usize, key: &str) -> Option<usize> {
    match names.get(likely) {
        Some(name) if name == key => Some(likely),
        _ => names.iter().position(|name| same_name(name, key)),
    }
}

/// An object's keys and values, in their order, with any that repeat.
struct Members<'a>(Vec<(String, &'a RawValue)>);

impl<'de> Deserialize<'de> for Members<'de> {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        json.deserialize_map(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Members<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}
