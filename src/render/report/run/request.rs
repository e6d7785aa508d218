//! One request's section: its text and cost, its plan, and where its time went.

use super::record::{Actual, Delivery, MAX_STEPS, RequestRecord, StepRecord};
use super::{cost_facts, heat, timeline};
use crate::JoinMethod;
use crate::render::output::statements;
use crate::render::output::text::{counted, duration, grouped};
use crate::render::report::chart::exact;
use crate::render::report::{Axis, BarChart, Edge, Node, Page, PlanDiagram, Table};

/// An estimate is flagged if it is wrong by this factor, and by more rows than could never matter.
const WRONG_FACTOR: u64 = 10;
const FEW_ROWS: u64 = 100;
/// A step is flagged if its slowest AMP takes this multiple of the average, and so delays the
/// request by this share.
const SLOW_FACTOR: f64 = 2.0;
const TELLING_SHARE: f64 = 0.1;

/// If `is_folded`, the figures show only when the reader asks.
pub fn describe(page: &mut Page, record: &RequestRecord, is_folded: bool) {
    let (headline, ran) = (&record.headline, record.actuals());
    page.preformatted(&record.sql);
    for remark in &record.remarks {
        page.warning(remark);
    }
    if ran.is_empty() {
        page.paragraph("The request was only explained, so its rows and times are estimates.");
    } else {
        let amps = format!(
            "{} of {}",
            grouped(record.busy_amps as u64),
            grouped(record.system_amps as u64)
        );
        let spread = [("AMPs used", amps), ("Skew", format!("{:.0}%", record.skew))];
        page.facts(cost_facts(&headline.counters).into_iter().chain(spread));
    }
    if let Some(finding) = finding(record, &ran) {
        page.paragraph(finding);
    }
    if !record.statements.is_empty() {
        let mut table = Table::new(statements::HEADINGS.map(|heading| heading.replace("//", " ")));
        record.statements.iter().for_each(|row| table.row(row));
        page.paragraph(
            "These statements of procedures and triggers ran. Each step below is the \
            sum over all the times that its statement did.",
        )
        .table(table);
    }
    if record.steps_left_out > 0 {
        let more = counted(record.steps_left_out as u64, "more step");
        page.paragraph(format!(
            "The figures by step show the first {MAX_STEPS}, and leave out {more}."
        ));
    }

    if is_folded {
        page.folded("Figures", |page| figures(page, record, &ran));
    } else {
        figures(page, record, &ran);
    }
    details(page, record);
}

fn figures(page: &mut Page, record: &RequestRecord, ran: &[(usize, &Actual)]) {
    let mut estimates = None;
    if record.steps.iter().any(|step| step.estimated_rows.is_some()) {
        let plan = plan(record).draw();
        let has_room_beside = !plan.is_wide();
        page.figure(
            "Plan",
            "Rows flow down. An edge between steps is as thick as the rows that it carries.",
            plan,
        );
        estimates = Some(estimated_rows(record)).filter(|_| !ran.is_empty());
        describe_estimates(page, estimates.take_if(|_| has_room_beside));
    }
    if record.busy_amps > 0 {
        timeline::describe(page, ran, record.drawn_amps);
        heat::describe(page, ran, record.drawn_amps);
        record.traffic.iter().for_each(|traffic| traffic.describe(page));
    }
    describe_estimates(page, estimates);
    if record.busy_amps > 0 && record.traffic.is_none() {
        page.paragraph(match record.headline.counters.cross_amp_messages {
            0 => "No AMP sent a message to another.",
            _ => "The messages between AMPs were not recorded.",
        });
    }
}

fn describe_estimates(page: &mut Page, chart: Option<BarChart>) {
    let caption = "The rows that the optimizer expected of each step, and those that it gave. A \
        wide gap often means missing or stale statistics.";
    chart
        .iter()
        .for_each(|chart| _ = page.figure("Estimates against actuals", caption, chart.draw()));
}

/// Where the time went, in a sentence or two.
fn finding(record: &RequestRecord, ran: &[(usize, &Actual)]) -> Option<String> {
    let time_us = |step: &Actual| step.counters.simulated_us;
    let (number, step) = ran.iter().max_by(|a, b| time_us(a.1).total_cmp(&time_us(b.1)))?;
    let (amp, slowest_us) = step.slowest()?;
    let share = 100.0 * time_us(step) / record.time_us();
    let cause = match slowest_us / step.average_us() {
        _ if step.parsing_engine_us > slowest_us => {
            "Most of that is the Parsing Engine's.".to_owned()
        }
        _ if step.amps == 1 => format!("It runs on AMP {amp} alone."),
        ratio @ 1.25.. => {
            format!("It waits for AMP {amp}, which takes {} times the average.", exact(ratio))
        }
        _ => format!("Its {} share the work evenly.", counted(step.amps as u64, "AMP")),
    };
    Some(format!("Step {number} takes {share:.0}% of the time. {cause}"))
}

fn plan(record: &RequestRecord) -> PlanDiagram {
    let mut diagram = PlanDiagram::default();
    let mut nodes_of_steps = Vec::new();
    for step in &record.steps {
        let to = diagram.nodes.len() + step.joined_tables.len();
        for (input, from) in
            step.inputs.iter().filter_map(|at| record.steps.get(*at).zip(nodes_of_steps.get(*at)))
        {
            diagram.edges.push(Edge { from: *from, to, ..edge(input, step, record.system_amps) });
        }
        for table in &step.joined_tables {
            let (how, moves) = table_access(step);
            diagram.edges.push(Edge { from: diagram.nodes.len(), to, moves, ..Edge::default() });
            diagram.nodes.push(Node {
                label: table.clone(),
                rows: how.to_owned(),
                is_table: true,
                ..Node::default()
            });
        }
        let time_us =
            step.actual.as_ref().map(|actual| actual.counters.simulated_us).or(step.estimated_us);
        nodes_of_steps.push(to);
        diagram.nodes.push(Node {
            label: step.label.clone(),
            detail: format!("{}: {}", duration(time_us.unwrap_or(0.0)), step.summary),
            rows: counted(step.rows(), "row"),
            flag: flag(step, record.time_us()),
            is_table: false,
        });
    }
    diagram
}

/// How a join reaches a table that it does not spool, and whether rows cross the BYNET for that.
fn table_access(join: &StepRecord) -> (&'static str, bool) {
    if join.in_parsing_engine {
        ("via the PE", true)
    } else if join.join_method == Some(JoinMethod::Nested) {
        ("by key", join.actual.as_ref().is_none_or(|actual| actual.counters.rows_moved > 0))
    } else {
        ("in place", false)
    }
}

fn edge(writer: &StepRecord, reader: &StepRecord, amps: usize) -> Edge {
    let (copies, label) = match writer.delivery {
        Delivery::Duplicated => (amps, format!("duplicated on {}", counted(amps as u64, "AMP"))),
        Delivery::Redistributed => (1, "redistributed".to_owned()),
        Delivery::Local => match (writer.in_parsing_engine, reader.in_parsing_engine) {
            (false, true) => (1, "to the Parsing Engine".to_owned()),
            (true, false) => (1, "from the Parsing Engine".to_owned()),
            _ => (1, String::new()),
        },
    };
    Edge {
        weight: writer.rows() as f64 * copies as f64,
        moves: !label.is_empty(),
        label,
        ..Edge::default()
    }
}

fn flag(step: &StepRecord, request_us: f64) -> Option<String> {
    let actual = step.actual.as_ref()?;
    let average_us = actual.average_us();
    let is_slow = |time_us: f64| {
        time_us >= SLOW_FACTOR * average_us && time_us - average_us >= TELLING_SHARE * request_us
    };
    let is_wrong = |estimate: &u64| {
        let (less, more) = (actual.rows.min(*estimate), actual.rows.max(*estimate));
        more > FEW_ROWS && more / less.max(1) >= WRONG_FACTOR
    };
    let flags = [
        actual
            .slowest()
            .filter(|slowest| is_slow(slowest.1))
            .map(|(amp, _)| format!("waits for AMP {amp}")),
        step.estimated_rows
            .filter(is_wrong)
            .map(|rows| format!("expected {}", counted(rows, "row"))),
        actual.spilled.then(|| "spills".to_owned()),
    ];
    Some(flags.into_iter().flatten().collect::<Vec<_>>().join("; "))
        .filter(|flags| !flags.is_empty())
}

fn estimated_rows(record: &RequestRecord) -> BarChart {
    let pair = |step: &StepRecord| {
        Some((
            step.label.clone(),
            vec![step.estimated_rows? as f64, step.actual.as_ref()?.rows as f64],
        ))
    };
    let groups = record.steps.iter().filter_map(pair).collect();
    BarChart { axis: Axis::log("Rows"), series: vec!["estimated".into(), "actual".into()], groups }
}

fn details(page: &mut Page, record: &RequestRecord) {
    let mut steps = Table::new([
        "Step",
        "Does",
        "Estimated rows",
        "Rows",
        "AMPs",
        "Block reads",
        "Block writes",
        "Messages",
        "Rows moved",
        "Skew",
        "Estimated time",
        "Simulated time",
    ]);
    for (number, step) in (1u64..).zip(&record.steps) {
        let measured =
            |cell: &dyn Fn(&Actual) -> String| step.actual.as_ref().map(cell).unwrap_or_default();
        steps.row([
            number.to_string(),
            step.summary.clone(),
            step.estimated_rows.map(grouped).unwrap_or_default(),
            measured(&|actual| grouped(actual.rows)),
            measured(&|actual| grouped(actual.amps as u64)),
            measured(&|actual| grouped(actual.counters.block_reads)),
            measured(&|actual| grouped(actual.counters.block_writes)),
            measured(&|actual| grouped(actual.counters.messages)),
            measured(&|actual| grouped(actual.counters.rows_moved)),
            measured(&|actual| format!("{:.0}%", actual.skew)),
            step.estimated_us.map(duration).unwrap_or_default(),
            measured(&|actual| duration(actual.counters.simulated_us)),
        ]);
    }
    page.folded("Each step's counters", |page| _ = page.table(steps));
    if !record.explain.is_empty() {
        page.folded("EXPLAIN", |page| _ = page.preformatted(&record.explain));
    }
    if let Some(sample) = &record.sample {
        let mut rows = Table::new(&sample.headings);
        sample.rows.iter().for_each(|row| rows.row(row));
        page.folded(&sample.caption, |page| _ = page.table(rows));
    }
}
