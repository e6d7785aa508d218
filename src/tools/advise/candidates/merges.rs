//! A MERGE or an upsert must name its target's primary index and partitioning columns, so another
//! design can make it fail. A trial shows that for the requests that it runs. Any other keeps its
//! target as it is.

use parser::TokenClass;

use crate::engine::dictionary::object_text;
use crate::sql::catalog::same_name;
use crate::tools::advise::study::Study;

pub fn note_targets(study: &mut Study) {
    let catalog = study.session.catalog();
    let objects = catalog.databases().flat_map(|database| database.objects());
    let stored =
        objects.filter(|object| object.as_table().is_none()).map(|it| object_text(catalog, it));
    let texts = stored.chain(study.workload.unrun.iter().map(|query| query.sql.clone()));
    let names: Vec<String> = texts.flat_map(|text| targets(&text)).collect();
    for tuned in &mut study.tables {
        tuned.is_merged_into = names.iter().any(|name| same_name(name, &tuned.table.name));
    }
}

/// The names after `MERGE [INTO]` and `ELSE INSERT [INTO]`, without their databases.
fn targets(sql: &str) -> Vec<String> {
    let tokens = parser::highlight(sql).filter(|(class, _)| *class != TokenClass::Comment);
    let words: Vec<&str> = tokens.map(|(_, span)| span.text(sql)).collect();
    let is = |at: usize, word: &str| words.get(at).is_some_and(|it| it.eq_ignore_ascii_case(word));
    let is_upsert = |at: usize| at > 0 && is(at - 1, "ELSE") && (is(at, "INSERT") || is(at, "INS"));
    let name_after = |keyword: usize| {
        let first = keyword + 1 + usize::from(is(keyword + 1, "INTO"));
        let name = words.get(if is(first + 1, ".") { first + 2 } else { first })?;
        Some(parser::parse_object_name(name).ok()?.name.text)
    };
    (0..words.len())
        .filter(|at| is(*at, "MERGE") || is_upsert(*at))
        .filter_map(name_after)
        .collect()
}
