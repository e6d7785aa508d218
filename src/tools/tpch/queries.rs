//! The 22 queries: the generator's templates, with the parameters whose answers are published.

use regex::{Captures, Regex};

pub const QUERIES: std::ops::RangeInclusive<usize> = 1..=22;

/// Each query's parameters, parted by `|`, and the rows that the benchmark keeps of its answer.
const VALIDATION: [(&str, Option<u32>); 22] = [
    ("90", None),
    ("15|BRASS|EUROPE", Some(100)),
    ("BUILDING|1995-03-15", Some(10)),
    ("1993-07-01", None),
    ("ASIA|1994-01-01", None),
    ("1994-01-01|0.06|24", None),
    ("FRANCE|GERMANY", None),
    ("BRAZIL|AMERICA|ECONOMY ANODIZED STEEL", None),
    ("green", None),
    ("1993-10-01", Some(20)),
    ("GERMANY|{fraction}", None),
    ("MAIL|SHIP|1994-01-01", None),
    ("special|requests", None),
    ("1995-09-01", None),
    ("1996-01-01", None),
    ("Brand#45|MEDIUM POLISHED|49|14|23|45|19|3|36|9", None),
    ("Brand#23|MED BOX", None),
    ("300", Some(100)),
    ("Brand#12|Brand#23|Brand#34|1|10|20", None),
    ("forest|1994-01-01|CANADA", None),
    ("SAUDI ARABIA", Some(100)),
    ("13|31|23|29|30|18|17", None),
];

/// One SELECT in standard SQL, with no final semicolon. `None` if there is no query of that number.
pub fn query(number: usize, scale: f64) -> Option<String> {
    let (parameters, kept_rows) = VALIDATION.get(number.checked_sub(1)?)?;
    let parameters = parameters.replace("{fraction}", &format!("{:.10}", 0.0001 / scale));
    let parameters: Vec<&str> = parameters.split('|').collect();
    let parameter = |found: &Captures| {
        found[1].parse().ok().and_then(|place: usize| parameters.get(place - 1)).unwrap_or(&"0")
    };
    let template = tpchgen::q_and_a::queries::query(number as i32)?
        .replace("day (3)", "day")
        .replace("as value", "as \"value\"")
        .replace("value desc", "\"value\" desc");
    let text = Regex::new(r":(\d+|s)").ok()?.replace_all(&template, parameter).into_owned();

    let statements: Vec<&str> = text.split(';').map(str::trim).collect();
    let select = match statements[..] {
        // One query makes a view, reads it and drops it.
        [view, select, _, _] => {
            let (name, definition) = view.strip_prefix("create view ")?.split_once(" as")?;
            format!("with {name} as ({definition})\n{select}")
        }
        _ => (*statements.first()?).to_string(),
    };
    Some(kept_rows.iter().fold(select, |select, rows| format!("{select}\nlimit {rows}")))
}
