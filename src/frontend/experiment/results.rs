//! The results as one tidy table: a row for each point and query, and a column for each parameter
//! and measure.

use std::io::{self, Write};

use serde::Serializer;
use serde_json::Value;

use super::design::{Design, Point, Trial};
use super::journal::Measurements;
use super::measurement::{MEASURES, Measurement, OTHER_COLUMNS};
use super::parameter::Parameter;
use crate::io::CsvWriter;

pub struct Results<'a> {
    pub design: &'a Design,
    pub measurements: &'a Measurements,
}

#[derive(Clone, Copy)]
pub struct Row<'a> {
    design: &'a Design,
    pub trial: &'a Trial,
    pub point: &'a Point,
    pub measurement: &'a Measurement,
}

impl<'a> Results<'a> {
    /// `None` if that trial has not been run.
    pub fn row(&self, trial: usize) -> Option<Row<'a>> {
        let (design, trial) = (self.design, self.design.trials.get(trial)?);
        Some(Row {
            design,
            trial,
            point: &design.points[trial.point],
            measurement: self.measurements.get(&trial.key)?,
        })
    }

    pub fn rows(&self) -> impl Iterator<Item = Row<'a>> {
        (0..self.design.trials.len()).filter_map(|trial| self.row(trial))
    }

    /// The row of another variant, for the same query and swept values.
    pub fn beside(&self, row: Row, variant: usize) -> Option<Row<'a>> {
        let (trials, point) = (&self.design.trials, row.trial.point - row.point.variant + variant);
        let first = trials.partition_point(|trial| trial.point < point);
        let mut at_point = (first..trials.len()).take_while(|at| trials[*at].point == point);
        self.row(at_point.find(|at| trials[*at].query == row.trial.query)?)
    }

    pub fn columns(&self) -> Vec<String> {
        let parameters = self.parameters().into_iter().map(|(column, _)| column);
        let rest = ["query"]
            .into_iter()
            .chain(MEASURES.iter().map(|measure| measure.name))
            .chain(OTHER_COLUMNS);
        ["point".to_owned()].into_iter().chain(parameters).chain(rest.map(str::to_owned)).collect()
    }

    /// Each column that describes a point, with the name of its value there.
    fn parameters(&self) -> Vec<(String, &'a str)> {
        let always = ["variant", "amps", "seed", "profile"].map(|name| (name.to_owned(), name));
        let sweeps = self.design.definition.sweeps.iter();
        let swept = sweeps.filter(|sweep| {
            matches!(sweep.parameter, Parameter::Setting(_) | Parameter::Variable(_))
        });
        always
            .into_iter()
            .chain(swept.map(|sweep| (sweep.column(), sweep.parameter.name())))
            .collect()
    }

    /// The cells of each row, in the order of [`Results::columns`].
    fn records(&self) -> impl Iterator<Item = Vec<Value>> {
        let parameters = self.parameters();
        self.rows().map(move |Row { trial, point, measurement, .. }| {
            let text = |text: String| if text.is_empty() { Value::Null } else { text.into() };
            let mut cells = vec![(trial.point + 1).into()];
            cells.extend(
                parameters.iter().map(|(_, name)| {
                    point.value(name).map_or(Value::Null, |value| value.to_json())
                }),
            );
            cells.push(trial.query.as_str().into());
            cells.extend(
                MEASURES
                    .iter()
                    .map(|measure| measurement.figures.get(measure.name).cloned().into()),
            );
            cells.extend([
                text(measurement.join_method()),
                measurement.answer.clone().into(),
                text(measurement.warnings.join(" ")),
                measurement.error_code().into(),
                measurement.fault.as_ref().map(|fault| fault.message.as_str()).into(),
            ]);
            cells
        })
    }

    /// Unless `exact`, text that a spreadsheet would run gets a leading `'`.
    pub fn write_csv(&self, out: &mut dyn Write, exact: bool) -> io::Result<()> {
        let mut csv = CsvWriter { guards: !exact, ..CsvWriter::default() };
        writeln!(out, "{}", csv.header(self.columns().iter().map(|name| &name[..])))?;
        for cells in self.records() {
            let field = |cell: Value| match cell {
                Value::Null => String::new(),
                Value::String(text) => csv.field(&text),
                number => number.to_string(),
            };
            writeln!(out, "{}", cells.into_iter().map(field).collect::<Vec<_>>().join(","))?;
        }
        Ok(())
    }

    /// An object a line: in one array, or with none as JSON Lines.
    pub fn write_json(&self, out: &mut dyn Write, as_array: bool) -> io::Result<()> {
        let columns = self.columns();
        let [start, between, end] =
            if as_array { ["[\n", ",\n", "\n]\n"] } else { ["", "\n", "\n"] };
        out.write_all(start.as_bytes())?;
        for (position, cells) in self.records().enumerate() {
            out.write_all(if position == 0 { b"" } else { between.as_bytes() })?;
            serde_json::Serializer::new(&mut *out).collect_map(columns.iter().zip(cells))?;
        }
        out.write_all(end.as_bytes())
    }

    /// The headings and rows of a table for people: what varies, the joins, and the figures that
    /// are charted.
    pub fn overview(
        &self,
        measures: &[&'static str],
    ) -> (Vec<String>, impl Iterator<Item = Vec<String>>) {
        let (varying, has_joins) = (
            self.design.varying(),
            self.rows().any(|row| !row.measurement.join_methods.is_empty()),
        );
        let labels = ["query"]
            .into_iter()
            .chain(varying.iter().copied())
            .chain(has_joins.then_some("join_method"));
        let headings = labels.chain(measures.iter().copied()).map(str::to_owned).collect();
        let mut rows: Vec<Row> = self.rows().collect();
        let queries = self.design.definition.queries();
        rows.sort_by_cached_key(|row| queries.iter().position(|query| *query == row.trial.query));
        let cells = move |row: Row| {
            let mut cells = vec![row.trial.query.clone()];
            cells.extend(varying.iter().map(|name| row.point.text(name).to_owned()));
            cells.extend(has_joins.then(|| row.measurement.join_method()));
            let figure = |name: &&str| row.measurement.figure(name).map(crate::numbers::grouped);
            cells.extend(
                measures.iter().map(|name| figure(name).unwrap_or_else(|| "failed".to_owned())),
            );
            cells
        };
        (headings, rows.into_iter().map(cells))
    }
}

impl Row<'_> {
    /// As in `lookup at variant=upi, amps=4`.
    pub fn label(&self) -> String {
        let varying = self.design.varying();
        if varying.is_empty() {
            return self.trial.query.clone();
        }
        let values: Vec<String> =
            varying.iter().map(|name| format!("{name}={}", self.point.text(name))).collect();
        format!("{} at {}", self.trial.query, values.join(", "))
    }
}
