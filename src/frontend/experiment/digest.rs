//! The digest that keys the journal and stands for an answer: the first 8 bytes of an MD5, most
//! significant first. It is stored and shown, so it is the same on every machine and in every
//! build. It tells honest inputs apart, and is no defence against forged ones.

use std::fs::File;
use std::io::{self, BufReader};
use std::path::Path;

use md5::{Digest, Md5};
use serde::Serialize;

/// Of a value's compact JSON.
pub fn digest(value: impl Serialize) -> u64 {
    let json = serde_json::to_vec(&value).expect("text, numbers and lists are JSON");
    finish(Md5::new_with_prefix(json))
}

/// Of a file's bytes. `None` if it cannot be read, which the script will report when it runs.
pub fn digest_file(path: &Path) -> Option<u64> {
    let mut file = BufReader::with_capacity(1 << 20, File::open(path).ok()?);
    let mut hasher = Md5::new();
    io::copy(&mut file, &mut hasher).ok()?;
    Some(finish(hasher))
}

fn finish(hasher: Md5) -> u64 {
    (u128::from_be_bytes(hasher.finalize().into()) >> 64) as u64
}
