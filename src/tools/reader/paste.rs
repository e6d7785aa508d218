//! Takes off what was added to a plan on its way here: JSON, HTML, a grid's row numbers, CSV's
//! quotes and margins.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

/// Fewer lines than this may start with consecutive numbers by chance.
const MIN_NUMBERED_ROWS: usize = 3;

static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r#"(?i-u)</?(br|p|div|pre|tr|li|td|th|code|span|font|b|i|u|em|strong"#,
        r#"|ol|ul|table|tbody|body|html)"#,
        r#"(?: +[a-z-]+=(?u:"[^"]*"|[^ >]+))* */?>"#,
        r#"|&(?:amp;)*(#?[0-9a-z]{2,8});|\\([nrt"_*.)(>#-])"#,
        r"|\\u([0-9a-f]{4})|\x1b\[[0-9;]*m"
    ))
});
static ROW_NUMBER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"^[ \t|│┃>]*"?([0-9]{1,6})"?(?:[ \t,;|│┃:]|$)"#));
static CSV_FIELD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?m)[(.]""[^"]|^[ \t,;]*"(?:Explanation"|'? *[0-9]+\) +[A-Z][a-z])|^"  "#)
});

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is a constant")
}

pub fn unwrapped(text: &str) -> String {
    let json = json_strings(text);
    let text = MARKUP.replace_all(json.as_deref().unwrap_or(text), plain);
    let mut text = without_row_numbers(&text);
    if CSV_FIELD.is_match(&text) {
        text = text.lines().map(unquoted).collect::<Vec<_>>().join("\n");
    }
    let text: String = text.chars().filter_map(typed).collect();
    text.lines().map(without_margins).collect::<Vec<_>>().join("\n")
}

/// The `explain` fields of ampsim's records, or else every string, as in a grid saved as JSON.
fn json_strings(text: &str) -> Option<String> {
    fn gather<'a>(value: &'a Value, strings: &mut Vec<&'a str>) {
        match value {
            Value::String(text) => strings.push(text),
            Value::Array(items) => items.iter().for_each(|item| gather(item, strings)),
            Value::Object(fields)
                if fields.contains_key("sql") && fields.contains_key("wall_us") =>
            {
                strings.extend(fields.get("explain").and_then(Value::as_str))
            }
            Value::Object(fields) => fields.values().for_each(|field| gather(field, strings)),
            _ => {}
        }
    }
    let values = serde_json::Deserializer::from_str(text)
        .into_iter()
        .collect::<Result<Vec<Value>, _>>()
        .ok()?;
    // Quoted CSV fields also parse as a run of strings.
    if values.len() > 1 && values.iter().any(Value::is_string) {
        return None;
    }
    let mut strings = Vec::new();
    values.iter().for_each(|value| gather(value, &mut strings));
    Some(strings.join("\n"))
}

/// What a tag, an entity or a backslash escape stands for. A terminal's colour code stands for
/// nothing.
fn plain(markup: &Captures) -> String {
    let found = |group| markup.get(group).map(|found| found.as_str().to_ascii_lowercase());
    if let Some(tag) = found(1) {
        return match tag.as_str() {
            "br" | "p" | "div" | "pre" | "tr" | "li" => "\n",
            "td" | "th" => " ",
            _ => "",
        }
        .into();
    }
    let character = match found(2).as_deref() {
        Some("quot" | "ldquo" | "rdquo") => Some('"'),
        Some("apos" | "lsquo" | "rsquo") => Some('\''),
        Some("lt") => Some('<'),
        Some("gt") => Some('>'),
        Some("amp") => Some('&'),
        Some("nbsp") => Some(' '),
        Some("ndash") => Some('-'),
        Some(entity) => match entity.strip_prefix("#x") {
            Some(hex) => u32::from_str_radix(hex, 16).ok(),
            None => entity.strip_prefix('#').and_then(|decimal| decimal.parse().ok()),
        }
        .and_then(char::from_u32),
        None => match &found(3).unwrap_or_default()[..] {
            "" => match found(4) {
                Some(hex) => u32::from_str_radix(&hex, 16).ok().and_then(char::from_u32),
                None => return String::new(),
            },
            "n" | "r" => Some('\n'),
            "t" => Some(' '),
            escaped => escaped.chars().next(),
        },
    };
    character.map_or_else(|| markup[0].to_owned(), String::from)
}

/// Undoes a word processor's typography.
fn typed(character: char) -> Option<char> {
    match character {
        '“' | '”' | '„' => Some('"'),
        '‘' | '’' => Some('\''),
        '\u{2010}'..='\u{2015}' => Some('-'),
        '│' | '┃' | '¦' => Some('|'),
        '\u{ad}' | '\u{200b}' | '\u{feff}' => None,
        other => Some(other),
    }
}

/// Lines of nothing else part a grid's rows.
fn is_rule(character: char) -> bool {
    character.is_whitespace() || matches!(character, '-' | '+' | '=' | '|' | '─'..='╿')
}

fn without_row_numbers(text: &str) -> String {
    let numbered = |line| {
        let found = ROW_NUMBER.captures(line)?;
        Some((found[1].parse::<u32>().ok()?, found[0].len()))
    };
    let lines = text.lines().filter(|line| line.contains(|character| !is_rule(character)));
    let lines: Vec<_> = lines.map(|line| (line, numbered(line))).collect();
    let runs =
        lines.chunk_by(|(_, a), (_, b)| a.zip(*b).is_some_and(|((a, _), (b, _))| a + 1 == b));
    let stripped = runs.flat_map(|run| {
        let is_grid = run.len() >= MIN_NUMBERED_ROWS;
        run.iter().map(move |(line, number)| {
            &line[number.filter(|_| is_grid).map_or(0, |(_, end)| end)..]
        })
    });
    stripped.collect::<Vec<_>>().join("\n")
}

/// Line by line, since a text that is cut short may start or end inside a field.
fn unquoted(line: &str) -> String {
    if line.trim_matches([' ', ',', ';']) == "\"\"" {
        return String::new();
    }
    line.split("\"\"").map(|part| part.replace('"', "")).collect::<Vec<_>>().join("\"")
}

fn without_margins(line: &str) -> &str {
    let mut line =
        line.trim_matches(|character: char| character.is_whitespace() || character == '|');
    while let Some(rest) =
        [">", "|", "--", "//", "/*"].iter().find_map(|mark| line.strip_prefix(mark))
    {
        line = rest.trim_start();
    }
    line
}
