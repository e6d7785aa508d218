//! Writes docs/reference/builtins.md from the engine's own tables.
//! `UPDATE_REFERENCE=1 cargo test reference` renews it.

use amp::{CALLS, Category, Code, WindowFunction};
use parser::Feature;

use crate::sql::settings::{PROFILES, SETTINGS, Settings};
use crate::sql::strict::{Rule, answers, refusals, vocabulary};

const INTRODUCTION: &str = "\
# Reference

This page is generated from the engine's tables by `UPDATE_REFERENCE=1 cargo test reference`. The \
syntax is in
[queries.md](queries.md), [tables.md](tables.md) and [types.md](types.md).

[Scalar functions](#scalar-functions) · [Aggregates](#aggregates) · [Window \
functions](#window-functions) ·
[Settings](#settings) · [Profiles](#profiles) · [Errors](#errors) · [Unsupported \
features](#unsupported-features) ·
[Rules of strict](#rules-of-strict)
";

fn table<const N: usize>(
    headings: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let line = |cells: [String; N]| {
        format!("| {} |\n", cells.map(|cell| cell.replace('|', "\\|")).join(" | "))
    };
    let rows: String = rows.into_iter().map(line).collect();
    format!("{}{}|\n{rows}", line(headings.map(String::from)), "|---".repeat(N))
}

fn codes<S: AsRef<str>>(words: impl IntoIterator<Item = S>) -> String {
    words.into_iter().map(|word| format!("`{}`", word.as_ref())).collect::<Vec<_>>().join(", ")
}

fn with_aliases(meaning: &str, aliases: &[&str]) -> String {
    if aliases.is_empty() {
        meaning.to_owned()
    } else {
        format!("{meaning} Other names: {}.", codes(aliases))
    }
}

fn scalar_functions(category: &Category) -> String {
    let rows = category.functions().iter().map(|function| {
        let (call, result) = function.example;
        let example =
            if result.is_empty() { codes([call]) } else { format!("`{call}` is `{result}`") };
        [codes([function.signature()]), with_aliases(function.doc, function.aliases), example]
    });
    format!("\n### {}\n\n{}", category.title(), table(["function", "gives", "example"], rows))
}

fn calls(aggregates: bool) -> String {
    let calls = CALLS
        .iter()
        .filter(|call| matches!(call.function, WindowFunction::Aggregate(_)) == aggregates);
    table(
        ["function", "gives"],
        calls.map(|call| [codes([call.signature]), with_aliases(call.doc, call.aliases)]),
    )
}

fn settings() -> String {
    let defaults = Settings::default();
    let rows = SETTINGS.iter().map(|setting| {
        let meaning = with_aliases(setting.meaning(), setting.aliases);
        [codes([setting.name]), setting.value(&defaults), codes(setting.choices), meaning]
    });
    table(["setting", "default", "choices", "meaning"], rows)
}

fn profiles() -> String {
    let rows = PROFILES.iter().map(|profile| {
        let sets = codes(profile.sets.iter().map(|(name, value)| format!("{name} = {value}")));
        [codes([profile.name]), profile.meaning.to_owned(), profile.amps.to_string(), sets]
    });
    table(["profile", "meaning", "AMPs", "sets"], rows)
}

fn strict_rules() -> String {
    let rule = |Rule { code, message, hint }: Rule| {
        [code.map_or("none".to_owned(), |code| code.number().to_string()), message, hint]
    };
    let entries =
        [vocabulary::FOREIGN_WORDS, vocabulary::UNEXPECTED_WORDS, vocabulary::FUNCTIONS].concat();
    let words =
        entries.into_iter().map(|(words, instead)| [codes(words.split('|')), instead.to_owned()]);
    format!(
        "{}\n### Words and functions that Teradata lacks\n\n{}\n### Reserved words\n\n{}\n",
        table(
            ["error", "rule", "hint"],
            refusals::all().into_iter().chain(answers::all()).map(rule)
        ),
        table(["word or function", "hint"], words),
        textwrap::fill(&parser::teradata_reserved_words().join(", "), 120),
    )
}

fn reference() -> String {
    let errors =
        Code::ALL.iter().map(|code| [code.number().to_string(), code.meaning().to_owned()]);
    let features = Feature::ALL
        .iter()
        .map(|feature| [feature.name(), feature.description()].map(String::from));
    let sections = [
        (
            "Scalar functions",
            "Arguments in `[ ]` are optional, and `...` repeats.",
            Category::ALL.iter().map(scalar_functions).collect::<String>().trim_start().to_owned(),
        ),
        (
            "Aggregates",
            "They skip NULLs. With `OVER (...)`, all but the two that join text are window \
             functions.",
            calls(true),
        ),
        (
            "Window functions",
            "With no `ROWS` clause, an aggregate's frame is its whole partition.",
            calls(false),
        ),
        (
            "Settings",
            "`SET name = value` holds for the session, `/*+ Set(name value) */` for one request, \
             and `--set name=value` for a run.",
            settings(),
        ),
        ("Profiles", "`--profile name` chooses one. `--amps` and `--set` win over it.", profiles()),
        (
            "Errors",
            "Codes below 9900 are Teradata's, and the rest are ampsim's own.",
            table(["code", "meaning"], errors),
        ),
        (
            "Unsupported features",
            "Each is refused by name, with error 9900. [differences.md](differences.md) lists the \
             narrower refusals.",
            table(["feature", "notes"], features),
        ),
        (
            "Rules of strict",
            "[strict.md](../guide/strict.md) explains them. A word in italics stands for the \
             request's \
             own text.",
            strict_rules(),
        ),
    ];
    let sections = sections.map(|(title, lead, body)| format!("\n## {title}\n\n{lead}\n\n{body}"));
    INTRODUCTION.to_owned() + &sections.concat()
}

#[test]
fn the_reference_is_up_to_date() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/reference/builtins.md");
    if std::env::var_os("UPDATE_REFERENCE").is_some() {
        std::fs::write(path, reference()).unwrap();
    }
    let written = std::fs::read_to_string(path).unwrap();
    assert!(written.lines().eq(reference().lines()), "run UPDATE_REFERENCE=1 cargo test reference");
}
