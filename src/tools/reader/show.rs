//! Plans and comparisons as tables: compact for people, and with every field as CSV or JSON.

use amp::{DataType, Value};

use super::compare::{Comparison, Pair, Task};
use super::plan::{Geography, Output, Plan, Skew, Step};
use super::trouble::{self, Trouble};
use super::words::{figure, joined, listed, rows, seconds};
use crate::engine::outcome::Listing;
use crate::render::output::text::{abridged, counted, paragraph};
use crate::render::output::{Align, Format, Grid, Printer, styles};

const CELL_WIDTH: usize = 48;

pub(super) const STEP_HEADINGS: [(&str, Align); 9] = [
    ("step", Align::Left),
    ("operation", Align::Left),
    ("from", Align::Left),
    ("method", Align::Left),
    ("into", Align::Left),
    ("geography", Align::Left),
    ("rows", Align::Right),
    ("confidence", Align::Left),
    ("seconds", Align::Right),
];

pub(super) const PAIR_HEADINGS: [(&str, Align); 8] = [
    ("task", Align::Left),
    ("A step", Align::Left),
    ("A way", Align::Left),
    ("A rows", Align::Right),
    ("B step", Align::Left),
    ("B way", Align::Left),
    ("B rows", Align::Right),
    ("differs in", Align::Left),
];

pub fn print_plans(printer: &mut Printer, plans: &[Plan]) {
    if printer.options.format != Format::Table {
        printer.listing(step_listing(plans));
        return plans.iter().flat_map(gaps).for_each(|gap| printer.note(gap));
    }
    for plan in plans {
        printer.say_styled(styles::HEADING, &format!("{}: {}", plan.name, summary(plan)));
        gaps(plan).iter().for_each(|gap| printer.say(gap));
        let mut grid = Grid::new(STEP_HEADINGS);
        for line in plan.steps.iter().flat_map(step_lines) {
            // The method is in the reader's own words, which are few and all matter.
            let fitted = |(cell, (heading, _)): (String, (&str, Align))| match heading {
                "method" => cell,
                _ => abridged(&cell, CELL_WIDTH),
            };
            grid.row(line.into_iter().zip(STEP_HEADINGS).map(fitted));
        }
        printer.say(&format!("\n{grid}\n"));
        let trouble = |trouble: Trouble| {
            format!("Step {}, {}: {}", plan.steps[trouble.step].label, trouble.kind, trouble.detail)
        };
        print_list(printer, "Trouble", trouble::find(plan).into_iter().map(trouble));
        print_list(printer, "Skew", skewed_joins(plan));
        let unread = plan.steps.iter().filter(|step| !step.is_understood());
        print_list(printer, "As they stand", unread.map(as_it_stands));
        print_list(
            printer,
            "Statistics that the plan asks for",
            plan.recommended_statistics.iter().cloned(),
        );
    }
}

pub fn print_comparisons(printer: &mut Printer, comparisons: &[Comparison]) {
    if printer.options.format != Format::Table {
        printer.listing(pair_listing(comparisons));
        return comparisons.iter().for_each(|comparison| printer.say(&comparison.verdict()));
    }
    for comparison in comparisons {
        let [a, b] = comparison.plans.map(|plan| &plan.name);
        printer.say_styled(styles::HEADING, &format!("A is {a}, and B is {b}."));
        let mut grid = Grid::new(PAIR_HEADINGS);
        comparison.pairs.iter().for_each(|pair| grid.row(pair_cells(pair)));
        printer.say(&format!("\n{grid}\n{}\n\n", paragraph(&comparison.verdict(), 0, 0)));
    }
}

fn print_list(printer: &mut Printer, heading: &str, items: impl Iterator<Item = String>) {
    let items: Vec<String> = items.map(|item| paragraph(&item, 2, 4)).collect();
    if !items.is_empty() {
        printer.say_styled(styles::HEADING, heading);
        printer.say(&format!("{}\n\n", items.join("\n")));
    }
}

pub(super) fn summary(plan: &Plan) -> String {
    let mut text =
        format!("{}, {} understood", counted(plan.steps.len() as u64, "step"), plan.understood());
    text.extend(plan.total_seconds.map(|total| format!("; {} seconds estimated", seconds(total))));
    text + "."
}

/// What is missing from the text.
pub(super) fn gaps(plan: &Plan) -> Vec<String> {
    let ends = [(plan.lacks_start, "start"), (plan.lacks_end, "end")];
    ends.iter()
        .filter(|end| end.0)
        .map(|(_, end)| format!("The {end} of {} is cut off.", plan.name))
        .collect()
}

pub(super) fn as_it_stands(step: &Step) -> String {
    let why = match step.operation {
        _ if step.is_cut => "cut short".into(),
        None => "not understood".into(),
        Some(_) if step.unread.is_empty() => "incomplete".into(),
        Some(_) => format!(
            "understood but for {}",
            listed(step.unread.iter().map(|run| format!("[{}]", abridged(run, 40))))
        ),
    };
    format!("Step {}, {why}: {}", step.label, step.text)
}

/// A sentence for each join that takes several steps.
pub(super) fn skewed_joins(plan: &Plan) -> impl Iterator<Item = String> {
    let firsts = (0..plan.steps.len()).filter(|at| plan.steps[*at].first_part == Some(*at));
    firsts.filter(|at| plan.parts_with(*at).count() > 1).map(|at| {
        let labels = listed(plan.parts_with(at).map(|part| &part.label));
        let total = plan.rows_with_parts(at).map(|count| format!(", with {} in all", rows(count)));
        format!(
            "Steps {labels} are one skewed join{}. By partial redistribution and partial \
             duplication (PRPD), \
             the skewed rows stay where they are and their matches are copied to every AMP.",
            total.unwrap_or_default()
        )
    })
}

/// A step that splits its rows has a line for each spool.
pub(super) fn step_lines(step: &Step) -> Vec<[String; 9]> {
    if !step.is_split() {
        return vec![step_cells(step)];
    }
    let mut whole = Some(step_cells(step));
    let line = |output: &Output| {
        let [label, operation, from, method, .., seconds] = whole.take().unwrap_or_default();
        let spool = output.spool.map(|spool| format!("Spool {spool}"));
        let into = joined(spool.as_deref().into_iter().chain(output.part.map(Skew::name)));
        let sorted = output.is_sorted.then_some("sorted");
        let geography = joined(output.geography.map(Geography::name).into_iter().chain(sorted));
        let rows = output.rows.map(figure).unwrap_or_default();
        let confidence = output.confidence.map_or("", |confidence| confidence.name()).into();
        [label, operation, from, method, into, geography, rows, confidence, seconds]
    };
    step.outputs.iter().map(line).collect()
}

pub(super) fn step_cells(step: &Step) -> [String; 9] {
    let destination = |output: &Output| {
        output.spool.map(|spool| format!("Spool {spool}")).or(output.table.clone())
    };
    let sorted = step.outputs.iter().any(|output| output.is_sorted).then_some("sorted");
    let geographies = step.outputs.iter().filter_map(|output| Some(output.geography?.name()));
    [
        step.label.clone(),
        step.operation_name().into(),
        joined(step.inputs.iter().map(|input| &input.source)),
        step.method(),
        joined(step.outputs.iter().filter_map(destination)),
        joined(geographies.chain(sorted)),
        step.rows().map(figure).unwrap_or_default(),
        step.confidence().map_or("", |confidence| confidence.name()).into(),
        step.seconds.map(seconds).unwrap_or_default(),
    ]
}

pub(super) fn pair_cells(pair: &Pair) -> Vec<String> {
    let side = |task: &Option<Task>| match task {
        Some(task) => {
            let moved = if task.geography == Geography::Local { "" } else { task.geography.name() };
            let way = joined([task.method.as_str(), moved].iter().filter(|part| !part.is_empty()));
            [task.step.clone(), way, task.rows.map(figure).unwrap_or_default()]
        }
        None => Default::default(),
    };
    let sides = pair.tasks.iter().flat_map(side);
    [pair.name.clone()].into_iter().chain(sides).chain([joined(&pair.differences)]).collect()
}

fn step_listing(plans: &[Plan]) -> Listing {
    let mut records = Vec::new();
    for plan in plans {
        let troubles = trouble::find(plan);
        for (at, step) in plan.steps.iter().enumerate() {
            let outputs = || step.outputs.iter();
            records.push(vec![
                words("plan", &plan.name),
                words("step", &step.label),
                words("operation", step.operation.map_or("", |operation| operation.name())),
                words("amps", step.amps.as_deref().unwrap_or_default()),
                words("inputs", &joined(step.inputs.iter().map(|input| &input.source))),
                words("method", &step.method()),
                words("join_method", step.join.as_ref().map_or("", |join| join.method)),
                words("spool", &joined(outputs().filter_map(|output| output.spool))),
                words("target", &joined(outputs().filter_map(|output| output.table.as_ref()))),
                words(
                    "geography",
                    &joined(outputs().filter_map(|output| Some(output.geography?.name()))),
                ),
                flag("sorted", outputs().any(|output| output.is_sorted)),
                count("rows", step.rows()),
                count("bytes", step.bytes()),
                words("confidence", step.confidence().map_or("", |confidence| confidence.name())),
                (
                    "seconds",
                    DataType::Float,
                    step.seconds
                        .filter(|seconds| seconds.is_finite())
                        .map_or(Value::Null, Value::Float),
                ),
                words("trouble", &trouble::kinds_at(&troubles, at).unwrap_or_default()),
                flag("understood", step.is_understood()),
                words("unread", &step.unread.join(" ... ")),
                words("text", &step.text),
                words("spool_rows", &joined(outputs().filter_map(|output| output.rows))),
                words("part_of", step.first_part.map_or("", |first| &plan.steps[first].label)),
                words("runs_if", step.runs_if.as_deref().unwrap_or_default()),
            ]);
        }
    }
    listing(records)
}

fn pair_listing(comparisons: &[Comparison]) -> Listing {
    const NAMES: [[&str; 5]; 2] = [
        ["a_plan", "a_step", "a_method", "a_geography", "a_rows"],
        ["b_plan", "b_step", "b_method", "b_geography", "b_rows"],
    ];
    let record = |comparison: &Comparison, pair: &Pair| {
        let mut record =
            vec![words("task", &pair.name), words("differs_in", &joined(&pair.differences))];
        for (side, [plan, step, method, geography, rows]) in NAMES.into_iter().enumerate() {
            let task = pair.tasks[side].as_ref();
            record.extend([
                words(plan, &comparison.plans[side].name),
                words(step, task.map_or("", |task| &task.step)),
                words(method, task.map_or("", |task| &task.method)),
                words(geography, task.map_or("", |task| task.geography.name())),
                count(rows, task.and_then(|task| task.rows)),
            ]);
        }
        record
    };
    listing(
        comparisons
            .iter()
            .flat_map(|comparison| comparison.pairs.iter().map(|pair| record(comparison, pair)))
            .collect(),
    )
}

type Field = (&'static str, DataType, Value);

fn listing(records: Vec<Vec<Field>>) -> Listing {
    let columns =
        records.iter().take(1).flatten().map(|(name, ty, _)| (name.to_string(), *ty)).collect();
    let rows = records.into_iter().map(|record| record.into_iter().map(|field| field.2).collect());
    Listing { columns, rows: rows.collect() }
}

fn words(name: &'static str, text: &str) -> Field {
    (name, DataType::varchar(64_000), if text.is_empty() { Value::Null } else { text.into() })
}

fn flag(name: &'static str, holds: bool) -> Field {
    (name, DataType::Boolean, Value::Bool(holds))
}

/// A figure that no BIGINT holds is NULL; the step's text has it.
fn count(name: &'static str, figure: Option<f64>) -> Field {
    let figure = figure.filter(|figure| *figure < i64::MAX as f64);
    (
        name,
        DataType::BigInt,
        figure.map_or(Value::Null, |figure| Value::Int((figure as i64).into())),
    )
}
