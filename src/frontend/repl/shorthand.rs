//! What a newcomer types out of habit from psql, MySQL or SQLite, as ampsim spells it.

/// `None` if the input is not one of those habits. They run at once, with or without a semicolon.
pub fn expand(input: &str) -> Option<String> {
    let input = parser::without_comments(input);
    let input = input.trim().trim_end_matches(';').trim_end();
    if input.contains(';') {
        return None;
    }
    let (word, rest) = input.split_once(char::is_whitespace).unwrap_or((input, ""));
    Some(match (word.to_ascii_lowercase().as_str(), rest.trim_start()) {
        ("help" | "?" | "\\?" | "\\h", "") => ".HELP".to_owned(),
        ("\\q", "") => ".QUIT".to_owned(),
        ("\\d" | "\\dt" | ".schema", "") => ".TABLES".to_owned(),
        ("show", what) if what.eq_ignore_ascii_case("tables") => ".TABLES".to_owned(),
        ("\\d" | ".schema" | "describe" | "desc", table) if !table.is_empty() => {
            format!("SHOW TABLE {table};")
        }
        _ => return None,
    })
}
