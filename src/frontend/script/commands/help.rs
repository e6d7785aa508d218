//! `.HELP` and `.SETTINGS`, made from the glossary and the tables of commands, functions, settings
//! and errors.

use amp::{CALLS, Category, ScalarFunction};

use super::glossary::{self, Concept};
use super::{Call, DotCommand, Shell};
use crate::error::{Code, Error, Result};
use crate::render::output::Grid;
use crate::sql::settings::{PROFILES, SETTINGS, Setting, Settings};

const WIDTH: usize = 96;
const LISTS: [&str; 6] = ["commands", "concepts", "functions", "settings", "profiles", "errors"];

const START: &str = "\
Type SQL, and end each request with ;. For example:

  CREATE TABLE part (id INTEGER, qty INTEGER) UNIQUE PRIMARY INDEX (id);
  INSERT INTO part SELECT n, RANDOM(1, 50) FROM generate_series(1, 1000) AS g (n);
  SELECT qty FROM part WHERE id = 7;
  EXPLAIN SELECT SUM(qty) FROM part;

EXPLAIN ANALYZE sets the actual counts beside the estimates, and EXPLAIN WHY lists the joins \
that lost.
";

const MORE: &str = "\
.HELP name explains a concept, command, function, setting or error: try .HELP SPOOL or .HELP 2801.
.HELP CONCEPTS, FUNCTIONS, SETTINGS, PROFILES and ERRORS list them all.
";

pub const HELP: DotCommand = DotCommand {
    name: "HELP",
    usage: "[topic]",
    help: "Explains a concept, a command, a function, a setting or an error code. The topics \
           COMMANDS, CONCEPTS, FUNCTIONS, SETTINGS, PROFILES and ERRORS are lists.",
    example: ".HELP HASHAMP",
    run: Some(help),
};

pub const SETTINGS_COMMAND: DotCommand = DotCommand {
    name: "SETTINGS",
    usage: "[text]",
    help: "Lists the settings, with their values and meanings. With a text, it lists those whose \
           names hold it. SET name = value; changes one.",
    example: ".SETTINGS bnl",
    run: Some(settings),
};

/// Every word that `.HELP` takes.
pub fn topics() -> impl Iterator<Item = &'static str> {
    let commands = super::all().map(|command| command.name);
    LISTS
        .into_iter()
        .chain(commands)
        .chain(function_names())
        .chain(SETTINGS.iter().map(|setting| setting.name))
        .chain(glossary::concepts().flat_map(|concept| concept.names()))
}

pub fn function_names() -> impl Iterator<Item = &'static str> {
    let calls = CALLS.iter().flat_map(|call| std::iter::once(&call.name).chain(call.aliases));
    ScalarFunction::all().flat_map(ScalarFunction::names).chain(calls.copied())
}

fn help(shell: &mut Shell, call: &mut Call) -> Result<()> {
    let text = if call.is_at_end() {
        format!("{START}\n{}\n{MORE}", commands())
    } else {
        let first = call.word("a topic")?;
        let (mut topic, mut span) = (first.text.to_string(), first.span);
        while !call.is_at_end() {
            let word = call.word("a topic")?;
            (topic, span) = (format!("{topic} {}", word.text), span.to(word.span));
        }
        about(&topic, &shell.session.settings).map_err(|error| error.at(span))?
    };
    shell.printer.say(&(text + "\n"));
    Ok(())
}

fn settings(shell: &mut Shell, call: &mut Call) -> Result<()> {
    let wanted = if call.is_at_end() {
        String::new()
    } else {
        call.word("part of a name")?.text.to_lowercase()
    };
    call.end()?;
    let listed: Vec<_> = SETTINGS.iter().filter(|setting| setting.name.contains(&wanted)).collect();
    let listed = if listed.is_empty() { vec![Setting::named(&wanted)?] } else { listed };
    shell.printer.say(&(settings_table(listed, &shell.session.settings) + "\n"));
    Ok(())
}

fn about(topic: &str, settings: &Settings) -> Result<String> {
    // A name may mean several things: SKEW is a concept, a command and an aggregate.
    let concepts = glossary::concepts().filter(|concept| concept.is_named(topic));
    let mut entries: Vec<String> =
        concepts.map(|concept| entry(concept.names, &concept.meaning(), None)).collect();
    let others = [
        list(topic, settings),
        command(topic),
        scalar(topic),
        aggregate(topic),
        setting(topic, settings),
        error(topic),
    ];
    entries.extend(others.into_iter().flatten());
    if entries.is_empty() {
        let error = Error::syntax(format!("there is no help on {topic}"));
        return Err(error
            .with_hint(format!("The lists are {}.", LISTS.join(", ")))
            .suggesting(topic, topics()));
    }
    Ok(entries.join("\n"))
}

fn list(name: &str, settings: &Settings) -> Option<String> {
    Some(match name.to_lowercase().as_str() {
        "commands" | "bteq" => commands(),
        "concepts" | "glossary" => concepts(),
        "functions" => functions(),
        "settings" => settings_table(SETTINGS, settings),
        "profiles" => profiles(),
        "errors" => errors(),
        _ => return None,
    })
}

fn entry(heading: &str, help: &str, example: Option<&str>) -> String {
    let example = example.map(|example| format!("\n{}\n", textwrap::indent(example, "    ")));
    format!("{}\n{}\n{}", heading.trim_end(), indented(help), example.unwrap_or_default())
}

fn indented(text: &str) -> String {
    textwrap::fill(text, textwrap::Options::new(WIDTH).initial_indent("  ").subsequent_indent("  "))
}

fn command(name: &str) -> Option<String> {
    let command = super::all()
        .find(|command| command.name.eq_ignore_ascii_case(name.trim_start_matches('.')))?;
    Some(entry(
        &format!(".{} {}", command.name, command.usage),
        command.help,
        Some(command.example),
    ))
}

fn scalar(name: &str) -> Option<String> {
    let function = ScalarFunction::find(name)?;
    let (call, result) = function.example;
    let example = (!call.is_empty()).then(|| format!("SELECT {call};  -- {result}"));
    Some(entry(&function.signature(), function.doc, example.as_deref()))
}

fn aggregate(name: &str) -> Option<String> {
    let is_named = |known: &&str| known.eq_ignore_ascii_case(name);
    let call =
        CALLS.iter().find(|call| is_named(&call.name) || call.aliases.iter().any(is_named))?;
    Some(entry(call.signature, call.doc, None))
}

fn setting(name: &str, settings: &Settings) -> Option<String> {
    let setting = Setting::named(name).ok()?;
    let (name, default) = (setting.name, setting.value(&Settings::default()));
    let choices = if setting.choices.is_empty() {
        String::new()
    } else {
        format!(" It takes {}.", setting.choices.join(" or "))
    };
    let help = format!("{}{choices} The default is {default}.", setting.meaning());
    let other =
        setting.choices.iter().copied().find(|choice| *choice != default).unwrap_or(&default);
    Some(entry(
        &format!("{name} = {}", setting.value(settings)),
        &help,
        Some(&format!("SET {name} = {other};")),
    ))
}

fn error(number: &str) -> Option<String> {
    let code = Code::from_number(number.parse().ok()?)?;
    Some(entry(&format!("Failure {}", code.number()), code.meaning(), None))
}

fn commands() -> String {
    let mut grid = Grid::of(&["", ""], &[]);
    for command in super::all().filter(|command| command.run.is_some()) {
        let first_sentence = command.help.split_inclusive(". ").next().unwrap_or_default();
        grid.row([&format!("  .{}", command.name), first_sentence]);
    }
    let bteq: Vec<_> = super::all()
        .filter(|command| command.run.is_none())
        .map(|command| format!(".{}", command.name))
        .collect();
    format!("Commands:\n{grid}\nBTEQ's commands:\n{}\n", indented(&bteq.join(" ")))
}

fn concepts() -> String {
    let all: Vec<Concept> = glossary::concepts().collect();
    let of_subject = |concepts: &[Concept]| {
        let names: Vec<_> = concepts.iter().filter_map(|concept| concept.names().next()).collect();
        entry(concepts[0].subject, &names.join(", "), None)
    };
    all.chunk_by(|concept, next| concept.subject == next.subject).map(of_subject).collect()
}

fn functions() -> String {
    let list = |title: &str, names: Vec<&str>| entry(title, &names.join(" "), None);
    let scalars = Category::ALL.iter().map(|category| {
        list(category.title(), category.functions().iter().map(|function| function.name).collect())
    });
    scalars
        .chain([list("Aggregates and windows", CALLS.iter().map(|call| call.name).collect())])
        .collect()
}

fn settings_table<'a>(
    listed: impl IntoIterator<Item = &'a Setting>,
    settings: &Settings,
) -> String {
    let mut grid = Grid::of(&["setting", "value", "meaning"], &[]);
    for setting in listed {
        let (mut name, mut value) = (setting.name.to_owned(), setting.value(settings));
        for line in textwrap::wrap(setting.meaning(), 60) {
            grid.row([std::mem::take(&mut name), std::mem::take(&mut value), line.into_owned()]);
        }
    }
    grid.to_string()
}

fn profiles() -> String {
    let profile = |profile: &crate::sql::settings::Profile| {
        let sets: String =
            profile.sets.iter().map(|(name, value)| format!(", {name}={value}")).collect();
        entry(
            &format!("--profile {}", profile.name),
            &format!("{} {} AMPs{sets}.", profile.meaning, profile.amps),
            None,
        )
    };
    PROFILES.iter().map(profile).collect()
}

fn errors() -> String {
    Code::ALL.iter().map(|code| format!("{}  {}\n", code.number(), code.meaning())).collect()
}
