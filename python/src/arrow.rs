//! Arrow's C stream interface, by which frames and results cross without a copy.

use std::ffi::CStr;

use arrow_array::ffi_stream::{FFI_ArrowArrayStream, RecordBatchStreamReader};
use arrow_array::{RecordBatch, RecordBatchReader};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use ampsim::arrow_schema::{ArrowError, SchemaRef};

use crate::errors::{BAD_DATA, Failure, detached};

const STREAM: &CStr = c"arrow_array_stream";

/// The consumer moves the stream out of the capsule. If none does, the capsule releases it.
pub fn export(
    py: Python<'_>,
    batches: impl RecordBatchReader + Send + 'static,
) -> PyResult<Bound<'_, PyCapsule>> {
    PyCapsule::new_with_value(py, FFI_ArrowArrayStream::new(Box::new(batches)), STREAM)
}

/// Reads the whole stream before any request begins, since its producer may send requests too.
pub fn import(capsule: &Bound<PyCapsule>) -> PyResult<(SchemaRef, Vec<RecordBatch>)> {
    let (py, pointer) = (capsule.py(), capsule.pointer_checked(Some(STREAM))?);
    // SAFETY: Arrow's PyCapsule interface says that a capsule of this name points to a stream, and
    // the capsule is alive. This leaves a released stream in its place, which its destructor skips.
    #[allow(unsafe_code, reason = "a foreign pointer can be taken over in no other way")]
    let stream = unsafe { FFI_ArrowArrayStream::from_raw(pointer.as_ptr().cast()) };
    let mut reader = detached(py, || RecordBatchStreamReader::try_new(stream).map_err(unreadable))?;
    let mut batches = Vec::new();
    while let Some(batch) = detached(py, || next_batch(&mut reader))? {
        py.check_signals()?;
        batches.push(batch);
    }
    Ok((reader.schema(), batches))
}

fn next_batch(reader: &mut RecordBatchStreamReader) -> Result<Option<RecordBatch>, Failure> {
    reader.next().transpose().map_err(unreadable)
}

fn unreadable(error: ArrowError) -> Failure {
    Failure::Other(BAD_DATA, format!("The data cannot be read as a table: {error}"))
}
