//! Python's values as cells, and back. Those that a cell holds as text are spelled and read by
//! `ampsim.values`.

use ampsim::{Cell, TypeKind};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyBytes, PyFloat, PyInt, PyList, PyString, PyTuple};

use crate::errors::{BAD_DATA, Failure};

const KIND_NAMES: [(TypeKind, &str); 14] = [
    (TypeKind::Decimal, "decimal"),
    (TypeKind::Date, "date"),
    (TypeKind::Timestamp, "timestamp"),
    (TypeKind::Time, "time"),
    (TypeKind::TimeInterval, "time_interval"),
    (TypeKind::MonthInterval, "month_interval"),
    (TypeKind::Uuid, "uuid"),
    (TypeKind::Period, "period"),
    (TypeKind::Json, "json"),
    (TypeKind::Boolean, "boolean"),
    (TypeKind::Integer, "integer"),
    (TypeKind::Float, "float"),
    (TypeKind::Text, "text"),
    (TypeKind::Bytes, "bytes"),
];

pub fn kind_name(kind: TypeKind) -> &'static str {
    KIND_NAMES.iter().find(|(known, _)| *known == kind).map_or("text", |(_, name)| name)
}

/// The values of one request's `?` markers.
pub fn record(values: &Bound<PyAny>) -> PyResult<Vec<Cell>> {
    static CHECK: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    if !values.is_instance_of::<PyTuple>() && !values.is_instance_of::<PyList>() {
        CHECK.import(values.py(), "ampsim.values", "check_sequence")?.call1((values,))?;
    }
    values.try_iter()?.map(|value| cell(&value?)).collect()
}

fn cell(value: &Bound<PyAny>) -> PyResult<Cell> {
    static BINDABLE: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    if let Some(cell) = plain_cell(value)? {
        return Ok(cell);
    }
    let bindable = BINDABLE.import(value.py(), "ampsim.values", "bindable")?.call1((value,))?;
    if let Some(cell) = plain_cell(&bindable)? {
        return Ok(cell);
    }
    let (name, text): (Bound<PyString>, String) = bindable.extract()?;
    let name = name.to_str()?;
    let kind = KIND_NAMES.iter().find(|(_, known)| *known == name);
    Ok(Cell::Typed(kind.map_or(TypeKind::Text, |(kind, _)| *kind), text))
}

fn plain_cell(value: &Bound<PyAny>) -> PyResult<Option<Cell>> {
    Ok(if value.is_none() {
        Some(Cell::Null)
    } else if let Ok(boolean) = value.cast::<PyBool>() {
        Some(boolean.is_true().into())
    } else if value.is_instance_of::<PyInt>() {
        value.extract::<i64>().ok().map(Cell::Integer)
    } else if let Ok(text) = value.cast::<PyString>() {
        let invalid = |_| {
            let message = "A text has a lone surrogate, which is no Unicode character.";
            Failure::Other(BAD_DATA, message.into()).raise(value.py())
        };
        Some(text.to_str().map_err(invalid)?.into())
    } else if let Ok(float) = value.cast::<PyFloat>() {
        Some(float.value().into())
    } else {
        value.cast::<PyBytes>().ok().map(|bytes| bytes.as_bytes().into())
    })
}

/// Each column may have a function that reads its text.
pub fn row<'py>(
    py: Python<'py>,
    cells: Vec<Cell>,
    readers: &[Option<Bound<'py, PyAny>>],
) -> PyResult<Bound<'py, PyTuple>> {
    let value = |(cell, reader): (Cell, &Option<Bound<'py, PyAny>>)| match (cell, reader) {
        (Cell::Null, _) => Ok(py.None().into_bound(py)),
        (Cell::Boolean(value), _) => value.into_bound_py_any(py),
        (Cell::Integer(value), _) => value.into_bound_py_any(py),
        (Cell::Float(value), _) => value.into_bound_py_any(py),
        (Cell::Text(text), Some(reader)) => reader.call1((text,)),
        (Cell::Text(text), None) => text.into_bound_py_any(py),
        (other, _) => other.to_string().into_bound_py_any(py),
    };
    let values: Vec<_> = cells.into_iter().zip(readers).map(value).collect::<PyResult<_>>()?;
    PyTuple::new(py, values)
}
