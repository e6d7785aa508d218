//! The options and results of loads, the advisor and the findings.

use std::path::PathBuf;

use ampsim::{AdviceOptions, Finding, LoadOptions, Script};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde_json::{Value, json};

use crate::errors::attached;

/// A `str` is the script itself, and anything else its path.
#[derive(FromPyObject)]
pub enum OwnedScript {
    Text(String),
    File(PathBuf),
}

impl OwnedScript {
    pub fn borrowed(&self) -> Script<'_> {
        match self {
            Self::Text(text) => Script::Text(text),
            Self::File(path) => Script::File(path),
        }
    }
}

/// Fills each field from the keyword of its name, and refuses any other keyword.
macro_rules! from_keywords {
    ($keywords:ident, $ty:ty: $($field:ident)*) => {{
        let mut options = <$ty>::default();
        for (name, value) in $keywords {
            match name.extract::<String>()?.as_str() {
                $(stringify!($field) => {
                    options.$field = value.extract().map_err(|_| wrong_value(&name, &value))?;
                })*
                other => {
                    let known = [$(stringify!($field)),*].join(", ");
                    let message = format!("There is no option {other}. There are: {known}.");
                    return Err(pyo3::exceptions::PyTypeError::new_err(message));
                }
            }
        }
        Ok(options)
    }};
}

fn wrong_value(name: &Bound<PyAny>, value: &Bound<PyAny>) -> PyErr {
    pyo3::exceptions::PyTypeError::new_err(format!("The option {name} cannot be {value:?}."))
}

pub fn load_options(keywords: &Bound<PyDict>) -> PyResult<LoadOptions> {
    from_keywords!(keywords, LoadOptions: primary_index unique rejects error_table ignore round dates
        decimal format separator encoding skip header no_quotes null sheet exact)
}

pub fn advice_options(keywords: &Bound<PyDict>) -> PyResult<AdviceOptions> {
    from_keywords!(keywords, AdviceOptions: only yes space production_amps writes)
}

pub fn findings_json(findings: &[Finding]) -> String {
    let object = |finding: &Finding| {
        json!({
            "kind": finding.kind(),
            "subject": finding.subject(),
            "evidence": finding.evidence(),
            "estimated": finding.is_estimated(),
            "question": finding.question(),
            "fix": finding.fix(),
            "fix_sql": finding.fix_sql(),
            "line": finding.line(),
            "cost_us": finding.cost_us(),
            "text": finding.to_string(),
        })
    };
    findings.iter().map(object).collect::<Value>().to_string()
}

#[pyclass(frozen, module = "ampsim._native")]
pub struct Advice(pub ampsim::Advice);

#[pymethods]
impl Advice {
    fn workload(&self) -> &str {
        self.0.workload()
    }

    fn json(&self, py: Python) -> PyResult<String> {
        attached(py, || self.0.json())
    }

    fn text(&self, py: Python) -> PyResult<String> {
        attached(py, || self.0.to_string())
    }

    fn html(&self, py: Python) -> PyResult<String> {
        attached(py, || self.0.html())
    }
}

#[pyclass(frozen, module = "ampsim._native")]
pub struct Spread(pub ampsim::Spread);

#[pymethods]
impl Spread {
    fn rows_per_amp(&self) -> Vec<u64> {
        self.0.rows_per_amp().to_vec()
    }

    fn skew(&self) -> f64 {
        self.0.skew()
    }

    fn text(&self, py: Python) -> PyResult<String> {
        attached(py, || self.0.to_string())
    }

    fn html(&self, py: Python) -> PyResult<String> {
        attached(py, || self.0.html())
    }
}
