//! What a script shows without being run: which program it was written for, and which files a
//! utility would read for it.

use super::Utility;
use super::words::{Words, next_statement};
use crate::error::{Code, Error, Result};
use crate::frontend::script::Source;

/// A utility names itself early, and a long SQL script need not be read twice.
const STATEMENTS_READ: usize = 200;

/// Refuses a utility's script, and says how to run it.
pub fn check_is_bteq(source: &Source) -> Result<()> {
    utility_of(source)?.map_or(Ok(()), |utility| Err(needs_flag(utility, source)))
}

pub(super) fn check_is_for(utility: Utility, source: &Source) -> Result<()> {
    let other = utility_of(source)?.filter(|other| *other != utility);
    other.map_or(Ok(()), |other| Err(needs_flag(other, source)))
}

fn needs_flag(utility: Utility, source: &Source) -> Error {
    let (name, flag) = (&source.name, format!("{utility:?}").to_lowercase());
    Error::new(Code::Unsupported, format!("{name} is a {utility:?} script."))
        .with_hint(format!("Run it with: ampsim run --as {flag} FILE"))
}

fn utility_of(source: &Source) -> Result<Option<Utility>> {
    let mut rest = source.text.as_str();
    for _ in 0..STATEMENTS_READ {
        let Some((start, end)) = next_statement(rest, true) else { break };
        let mut words = Words::new(rest[start..end].trim_start_matches('.'));
        if words.eat("USING") && words.eat("CHARACTER CHAR") {
            words.until("DEFINE");
        }
        if words.eat("DEFINE") && words.eat("JOB") {
            return Err(Error::unsupported("A Teradata Parallel Transporter (TPT) job")
                .with_hint("ampsim runs BTEQ, FastLoad, MultiLoad and FastExport scripts."));
        }
        if words.eat("BEGIN") {
            words.eat("IMPORT DELETE");
            match words.word().to_ascii_uppercase().as_str() {
                "LOADING" => return Ok(Some(Utility::FastLoad)),
                "MLOAD" => return Ok(Some(Utility::MultiLoad)),
                "EXPORT" => return Ok(Some(Utility::FastExport)),
                "LOAD" => return Err(Error::unsupported("A TPump job")),
                _ => {}
            }
        }
        rest = &rest[end..];
    }
    Ok(None)
}

pub enum NamedFile {
    Script(String),
    Data(String),
}

/// As they are written, so a name that holds a variable leads to no file.
pub fn files_read(utility: Utility, source: &Source) -> Vec<NamedFile> {
    const BEFORE_A_FILE: &str = "FILE DDNAME INFILE";
    let (mut rest, mut files) = (source.text.as_str(), Vec::new());
    while let Some((start, end)) = next_statement(rest, utility == Utility::FastLoad) {
        let text = parser::without_comments(&rest[start..end]);
        rest = &rest[end..];
        let mut words = Words::new(text.trim_start_matches('.'));
        let is_script = words.eat("RUN");
        if words.at("DEFINE DEF IMPORT ACCEPT") {
            words.until(BEFORE_A_FILE);
        } else if !is_script {
            continue;
        }
        words.eat(BEFORE_A_FILE);
        words.eat("=");
        let path = words.text();
        files.push(if is_script { NamedFile::Script(path) } else { NamedFile::Data(path) });
    }
    files
}
