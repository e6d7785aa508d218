//! The values of `--var`, which fill each `${NAME}` in a script before anything else reads it.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use parser::Span;

use crate::error::{Code, Error, Result};
use crate::tools::advise::Variable;

/// They are the command line's, and so hold for every script that the process reads.
static VALUES: OnceLock<BTreeMap<String, String>> = OnceLock::new();

/// Takes `NAME=VALUE` pairs. No error repeats one, since it may hold a password.
pub fn define_variables(pairs: &[String]) -> Result<()> {
    let mut values = BTreeMap::new();
    for pair in pairs {
        let (name, value) =
            pair.split_once('=').filter(|(name, _)| is_name(name)).ok_or_else(|| {
                Error::new(Code::BadSetting, "--var takes NAME=VALUE.")
                    .with_hint("A name has letters, digits and underscores, as in --var DB=sales.")
            })?;
        values.insert(name.to_owned(), value.to_owned());
    }
    VALUES.get_or_init(|| values);
    Ok(())
}

/// `text` starts after `lines_before` lines of the script called `script`. Also gives the places of
/// the values.
pub(super) fn fill(
    text: String,
    script: &str,
    lines_before: usize,
) -> Result<(String, Vec<Variable>)> {
    let mut variables = Vec::new();
    let Some(values) = VALUES.get().filter(|values| !values.is_empty()) else {
        return Ok((text, variables));
    };
    let mut pieces = text.split("${");
    let mut filled = pieces.next().unwrap_or_default().to_owned();
    let mut line = 1 + lines_before + filled.matches('\n').count();
    for piece in pieces {
        match piece.split_once('}').filter(|(name, _)| is_name(name)) {
            Some((name, rest)) => {
                let value = values.get(name).ok_or_else(|| {
                    let message = format!("${{{name}}}, on line {line} of {script}, has no value.");
                    Error::new(Code::BadSetting, message)
                        .with_hint(format!("Add --var {name}=VALUE."))
                })?;
                let span = Span::new(filled.len(), filled.len() + value.len());
                variables.push(Variable { name: name.to_owned(), span });
                filled.extend([value.as_str(), rest]);
            }
            None => filled.extend(["${", piece]),
        }
        line += piece.matches('\n').count();
    }
    Ok((filled, variables))
}

fn is_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || c == '_')
}
