//! The charts of an experiment: lines along a swept number, or bars where none is swept.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::definition::{Sweep, distinct};
use super::design::Design;
use super::document::{Node, mistake};
use super::measurement::{MEASURES, Measure, Unit};
use super::parameter::{Parameter, Scalar};
use super::results::{Results, Row};
use crate::render::output::text::counted;
use crate::render::report::{Axis, BarChart, LineChart, Page, Series};

/// Charted when the file names none, unless they are 0 throughout.
const USUAL_MEASURES: [&str; 5] =
    ["simulated_us", "block_accesses", "messages", "rows_moved", "read_requests"];
/// Keeps the report small. The other queries are in the tables.
const MAX_FIGURES: usize = 120;
/// An axis is logarithmic when the last gap of a sweep is this many times its first.
const WIDE_X: f64 = 4.0;
/// And when the largest figure is this many times the smallest.
const WIDE_Y: f64 = 30.0;

/// What `[charts]` asks for.
#[derive(Default)]
pub struct Charts {
    /// The position of the sweep that runs along the bottom.
    x: Option<usize>,
    y: Vec<&'static Measure>,
}

impl Charts {
    pub fn read(node: Option<Node>, design: &Design) -> Self {
        let sweeps = &design.definition.sweeps;
        let is_axis = |sweep: &Sweep| sweep.values.iter().all(|value| value.as_f64().is_some());
        let first = sweeps.iter().position(|sweep| {
            is_axis(sweep) && sweep.values.len() > 1 && sweep.parameter != Parameter::Seed
        });
        let Some(fields) = node.map(|node| node.fields(&["x", "y"])) else {
            return Self { x: first, y: Vec::new() };
        };
        let x = |node: Node| {
            let name = node.text()?;
            let parameter = Parameter::named(name);
            sweeps.iter().position(|sweep| sweep.parameter == parameter && is_axis(sweep)).or_else(
                || {
                    let names = sweeps
                        .iter()
                        .filter(|sweep| is_axis(sweep))
                        .map(|sweep| sweep.parameter.name());
                    node.refuse(
                        mistake(format!("{name} is not a sweep of numbers."))
                            .suggesting(name, names),
                    )
                },
            )
        };
        let y = |node: Node| {
            let (name, names) = (node.text()?, MEASURES.iter().map(|measure| measure.name));
            let unknown = || {
                node.refuse(
                    mistake(format!("There is no counter named {name}.")).suggesting(name, names),
                )
            };
            Measure::named(name).or_else(unknown)
        };
        Self {
            x: fields.get("x").map_or(first, x),
            y: fields.items("y").into_iter().filter_map(y).collect(),
        }
    }

    pub fn measures(&self, results: &Results) -> Vec<&'static Measure> {
        if !self.y.is_empty() {
            return self.y.clone();
        }
        let is_seen = |name: &&str| {
            results
                .rows()
                .any(|row| row.measurement.figure(name).is_some_and(|figure| figure > 0.0))
        };
        USUAL_MEASURES.into_iter().filter(is_seen).filter_map(Measure::named).collect()
    }

    pub fn draw(&self, page: &mut Page, results: &Results) {
        let (design, measures) = (results.design, self.measures(results));
        let x = self.x.map(|at| &design.definition.sweeps[at]);
        let along = x.map(|sweep| sweep.parameter.name());
        // Seeds are repeats of one point, so they are averaged. All else that varies tells series
        // apart.
        let (seeds, apart): (Vec<&str>, Vec<&str>) = design
            .varying()
            .into_iter()
            .filter(|name| Some(*name) != along)
            .partition(|name| *name == "seed");
        let caption = match seeds[..] {
            [] => String::new(),
            _ => format!(
                "The mean of {}.",
                counted(distinct(design.values("seed")).len() as u64, "seed")
            ),
        };
        let mut by_query: HashMap<&str, Vec<Row>> = HashMap::new();
        results.rows().for_each(|row| by_query.entry(&row.trial.query).or_default().push(row));
        let queries = design.definition.queries();
        let Some(x) = x else {
            page.section("Charts");
            let rows: Vec<Row> = queries
                .iter()
                .flat_map(|query| by_query.remove(query).unwrap_or_default())
                .collect();
            for measure in measures {
                page.figure(measure.label, &caption, bars(&rows, &apart, measure).draw());
            }
            return;
        };
        let shown = queries.len().min(MAX_FIGURES / measures.len().max(1));
        for query in &queries[..shown] {
            let rows = by_query.remove(query).unwrap_or_default();
            page.section(format!("Query: {query}"));
            if let Some(row) = rows.first() {
                page.folded(format!("The SQL of {}", row.label()), |page| {
                    page.preformatted(row.trial.script.source.text.trim());
                });
            }
            for measure in &measures {
                let chart = lines(&rows, x, &apart, measure);
                page.figure(
                    measure.label,
                    [caption.as_str(), overlap(&chart)].join(" ").trim(),
                    chart.draw(),
                );
            }
        }
        if shown < queries.len() {
            page.paragraph(format!(
                "Only the first {shown} of the {} queries are charted.",
                queries.len()
            ));
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Mean {
    sum: f64,
    count: f64,
}

impl Mean {
    fn add(&mut self, figure: f64) {
        (self.sum, self.count) = (self.sum + figure, self.count + 1.0);
    }

    /// NaN if nothing was added, which draws nothing.
    fn value(self) -> f64 {
        self.sum / self.count
    }
}

/// The mean of a measure over the rows that have the same key, in the unit of the axis that comes
/// with it.
fn means<K: Ord>(
    rows: &[Row],
    measure: &Measure,
    key: impl Fn(&Row) -> K,
) -> (BTreeMap<K, f64>, Axis) {
    let mut means: BTreeMap<K, Mean> = BTreeMap::new();
    for row in rows {
        row.measurement
            .figure(measure.name)
            .into_iter()
            .for_each(|figure| means.entry(key(row)).or_default().add(figure));
    }
    let figures = || means.values().map(|mean| mean.value());
    let most = figures().fold(0.0, f64::max);
    let units: &[(f64, &str)] = match measure.unit {
        Unit::Count => &[],
        Unit::Percent => &[(1.0, "%")],
        Unit::Microseconds => &[(1.0, "µs"), (1e3, "ms"), (1e6, "s")],
        Unit::Bytes => {
            &[(1.0, "bytes"), (1024.0, "KiB"), (1_048_576.0, "MiB"), (1_073_741_824.0, "GiB")]
        }
    };
    let (size, label) = match units.iter().rfind(|(size, _)| *size == 1.0 || most >= 2.0 * size) {
        Some((size, unit)) => (*size, format!("{} ({unit})", measure.label)),
        None => (1.0, measure.label.to_owned()),
    };
    let least = figures().filter(|figure| *figure > 0.0).fold(most, f64::min);
    let axis = Axis { label, logarithmic: measure.unit != Unit::Percent && most > least * WIDE_Y };
    (means.into_iter().map(|(key, mean)| (key, mean.value() / size)).collect(), axis)
}

fn lines(rows: &[Row], x: &Sweep, apart: &[&str], measure: &Measure) -> LineChart {
    let along = x.parameter.name();
    let (means, y) =
        means(rows, measure, |row| (series_name(row, apart), row.point.text(along).to_owned()));
    let series = |name: String| {
        let point = |value: &Scalar| {
            Some((value.as_f64()?, *means.get(&(name.clone(), value.text.clone()))?))
        };
        Series { points: x.values.iter().filter_map(point).collect(), name }
    };
    let names = distinct(rows.iter().map(|row| series_name(row, apart)));
    LineChart { x: x_axis(x), y, series: names.into_iter().map(series).collect() }
}

/// A line that seems to be missing needs a word.
fn overlap(chart: &LineChart) -> &'static str {
    let mut points = chart.series.iter().flat_map(|series| &series.points);
    let mut seen = HashSet::new();
    let overlaps = points.any(|(x, y)| !seen.insert((x.to_bits(), y.to_bits())));
    if overlaps { "Where lines coincide, the later one hides the earlier." } else { "" }
}

/// Logarithmic if the values grow by factors and not by steps.
fn x_axis(sweep: &Sweep) -> Axis {
    let mut values: Vec<f64> = sweep.values.iter().filter_map(Scalar::as_f64).collect();
    values.sort_by(f64::total_cmp);
    let gaps: Vec<f64> = values.windows(2).map(|pair| pair[1] - pair[0]).collect();
    let logarithmic =
        matches!(gaps[..], [first, .., last] if last >= first * WIDE_X) && values[0] >= 0.0;
    let label = if sweep.parameter == Parameter::Amps { "AMPs" } else { sweep.parameter.name() };
    Axis { label: label.to_owned(), logarithmic }
}

/// A bar for each variant, or for each value of the first sweep; a group for each query and all
/// else.
fn bars(rows: &[Row], apart: &[&str], measure: &Measure) -> BarChart {
    let (within, between) = apart.split_at(apart.len().min(1));
    let group = |row: &Row| match series_name(row, between) {
        name if name.is_empty() => row.trial.query.clone(),
        name => format!("{}: {name}", row.trial.query),
    };
    let (means, axis) = means(rows, measure, |row| (group(row), series_name(row, within)));
    let series = distinct(rows.iter().map(|row| series_name(row, within)));
    let values = |group: String| {
        let value =
            |name: &String| means.get(&(group.clone(), name.clone())).copied().unwrap_or(f64::NAN);
        let values = series.iter().map(value).collect();
        (group, values)
    };
    let groups = distinct(rows.iter().map(group)).into_iter().map(values).collect();
    BarChart { axis, series, groups }
}

fn series_name(row: &Row, names: &[&str]) -> String {
    let part = |name: &&str| match (*name, row.point.text(name)) {
        ("variant", variant) => variant.to_owned(),
        (name, value) => format!("{name}={value}"),
    };
    names.iter().map(part).collect::<Vec<_>>().join(", ")
}
