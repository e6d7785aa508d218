//! What a request returned and cost. Nothing becomes a Python object until it is asked for.

use std::sync::Arc;

use ampsim::{Notice, StatementCost, Step};
use arrow_array::{RecordBatchIterator, RecordBatchReader};
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyTuple};
use serde_json::{Value, json};

use crate::errors::{Failure, attached, detached};
use crate::{arrow, values};

#[pyclass(frozen, module = "ampsim._native")]
pub struct Outcome(pub Arc<ampsim::Outcome>);

#[pymethods]
impl Outcome {
    fn error<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        self.0.error().map(|error| Failure::from(error.clone()).exception(py)).transpose()
    }

    /// The bytes of the request's text that are at fault.
    fn error_span(&self) -> Option<(usize, usize)> {
        self.0.error()?.span().map(|span| (span.start, span.end))
    }

    fn responses(&self) -> Vec<Response> {
        match self.0.explain_response() {
            Some(plan) => vec![Response(plan)],
            None => self.0.responses().iter().cloned().map(Response).collect(),
        }
    }

    /// Each with whether it is a warning.
    fn notices(&self) -> Vec<(bool, String)> {
        let described = |notice: &Notice| match notice {
            Notice::Warning(text) => (true, text.clone()),
            Notice::Note(text) => (false, text.clone()),
            other => (false, other.to_string()),
        };
        self.0.notices().iter().map(described).collect()
    }

    fn amps(&self, py: Python) -> PyResult<usize> {
        attached(py, || self.0.amps())
    }

    fn skew(&self, py: Python) -> PyResult<f64> {
        attached(py, || self.0.skew())
    }

    fn wall_us(&self) -> u64 {
        self.0.wall_us()
    }

    fn plan_text(&self, py: Python) -> PyResult<String> {
        detached(py, || Ok(self.0.plan_text()))
    }

    fn html(&self, py: Python, sql: &str) -> PyResult<String> {
        detached(py, || Ok(self.0.html(sql)))
    }

    fn counters_json(&self) -> String {
        json!(self.0.counters()).to_string()
    }

    /// Of one step, or else of the whole request.
    fn per_amp_json(&self, py: Python, step: Option<usize>) -> PyResult<String> {
        detached(py, || {
            let per_amp = match step.and_then(|position| self.0.steps().nth(position)) {
                Some(step) => step.per_amp(),
                None => self.0.per_amp(),
            };
            Ok(json!(per_amp).to_string())
        })
    }

    fn steps_json(&self, py: Python) -> PyResult<String> {
        detached(py, || Ok(self.0.steps().map(step).collect::<Value>().to_string()))
    }

    fn statement_costs_json(&self, py: Python) -> PyResult<String> {
        let costs = self.0.statement_costs().iter().map(statement_cost);
        attached(py, || costs.collect::<Value>().to_string())
    }
}

fn step(step: Step) -> Value {
    json!({
        "kind": step.kind().name(),
        "join_method": step.join_method().map(|method| method.name()),
        "summary": step.summary(),
        "inputs": step.inputs(),
        "amps": step.amps(),
        "estimated_rows": step.estimated_rows(),
        "rows": step.rows(),
        "skew": step.skew(),
        "counters": step.counters(),
    })
}

fn statement_cost(cost: &StatementCost) -> Value {
    json!({
        "routine": cost.routine(),
        "line": cost.line(),
        "sql": cost.sql(),
        "executions": cost.executions(),
        "failures": cost.failures(),
        "rows": cost.rows(),
        "counters": cost.counters(),
    })
}

/// Name, title, kind, type, length, precision, scale and whether it may be NULL.
type Column<'a> = (&'a str, &'a str, &'a str, String, Option<u32>, Option<u8>, Option<u8>, bool);

#[pyclass(frozen, module = "ampsim._native")]
pub struct Response(ampsim::Response);

#[pymethods]
impl Response {
    #[getter]
    fn activity_name(&self) -> &'static str {
        self.0.kind().name()
    }

    #[getter]
    fn activity_count(&self) -> u64 {
        self.0.activity_count()
    }

    #[getter]
    fn generated_key(&self) -> Option<i128> {
        self.0.generated_key()
    }

    fn columns(&self) -> Vec<Column<'_>> {
        let columns = self.0.columns().iter();
        columns
            .map(|column| {
                (
                    column.name(),
                    column.title(),
                    values::kind_name(column.kind()),
                    column.type_name(),
                    column.length(),
                    column.precision(),
                    column.scale(),
                    column.is_nullable(),
                )
            })
            .collect()
    }

    fn arrow_stream<'py>(
        &self,
        py: Python<'py>,
        skipped: usize,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        // They are made here, since a panic in the stream's C callback would abort the process.
        let batches = detached(py, || {
            let reader = self.0.record_batches(skipped);
            let schema = reader.schema();
            Ok(RecordBatchIterator::new(reader.collect::<Vec<_>>(), schema))
        })?;
        arrow::export(py, batches)
    }

    fn rows<'py>(
        &self,
        py: Python<'py>,
        skipped: usize,
        most: usize,
        readers: Vec<Option<Bound<'py, PyAny>>>,
    ) -> PyResult<Vec<Bound<'py, PyTuple>>> {
        let rows = self.0.rows_from(skipped).take(most);
        attached(py, || rows.map(|cells| values::row(py, cells, &readers)).collect())?
    }
}
