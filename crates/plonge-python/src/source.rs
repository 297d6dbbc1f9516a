//! Files and tables as sources of rows.

use std::path::PathBuf;

use plonge::data::frame::arrow_array::ffi_stream::{FFI_ArrowArrayStream, RecordBatchStreamReader};
use plonge::data::frame::{Cell, Cells, Frame};
use plonge::data::{Error, text};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyCapsule, PyFloat, PyInt, PyString};

use crate::failure::Result;
use crate::pool;

const STREAM: &str = "__arrow_c_stream__";

#[pyclass(frozen, module = "plonge._native")]
pub struct Source(pub text::Source);

pub type Given<'py> = Option<PyRef<'py, Source>>;

pub fn given(source: Given<'_>) -> Option<text::Source> {
    source.map(|source| source.0.clone())
}

#[pymethods]
impl Source {
    #[staticmethod]
    fn of_file(path: PathBuf) -> Self {
        Self(path.into())
    }

    /// Each of `parts` is a table with Arrow's stream interface, or one column as a list. `plain` turns a value of
    /// another type into text, a number or None, where it can.
    #[staticmethod]
    fn of_columns(
        py: Python<'_>,
        name: &str,
        headings: Option<Vec<String>>,
        parts: Vec<Bound<'_, PyAny>>,
        plain: &Bound<'_, PyAny>,
    ) -> Result<Self> {
        let mut columns = Vec::new();
        for part in &parts {
            if part.hasattr(STREAM)? {
                let batches = batches(name, part)?;
                columns.extend(pool::work(py, || Ok(Cells::of_arrow(name, batches)?))?);
            } else {
                columns.push(cells(part, plain)?);
            }
        }
        Ok(Self(Frame::new(name, headings, columns)?.into()))
    }

    #[staticmethod]
    fn of_arrow(py: Python<'_>, name: &str, table: &Bound<'_, PyAny>) -> Result<Self> {
        let batches = batches(name, table)?;
        pool::work(py, || Ok(Self(Frame::of_arrow(name, batches)?.into())))
    }

    /// The names of a file with one on each line, or of a table's one column.
    fn names(&self, encoding: Option<&str>) -> Result<Vec<String>> {
        Ok(self.0.names(encoding)?)
    }
}

#[expect(unsafe_code, reason = "Arrow's C interface hands over a pointer")]
fn batches(name: &str, table: &Bound<'_, PyAny>) -> Result<RecordBatchStreamReader> {
    let capsule = table.call_method0(STREAM)?.cast_into::<PyCapsule>().map_err(PyErr::from)?;
    let stream = capsule.pointer_checked(Some(c"arrow_array_stream"))?.cast::<FFI_ArrowArrayStream>();
    // SAFETY: A capsule of this name holds a valid stream. The reader moves it out, and leaves one that is released.
    let reader = unsafe { RecordBatchStreamReader::from_raw(stream.as_ptr()) };
    Ok(reader.map_err(|cause| Error::in_file(name, format!("is no table that Arrow can read: {cause}")))?)
}

fn cells(column: &Bound<'_, PyAny>, plain: &Bound<'_, PyAny>) -> PyResult<Cells> {
    let mut cells = Cells::default();
    for value in column.try_iter()? {
        let value = value?;
        if let Some(cell) = cell(&value) {
            cells.push(cell);
            continue;
        }
        let converted = plain.call1((&value,))?;
        cells.push(cell(&converted).unwrap_or(Cell::Unfit(value.get_type().name()?.to_string())));
    }
    Ok(cells)
}

fn cell<'a>(value: &'a Bound<'_, PyAny>) -> Option<Cell<'a>> {
    if let Ok(text) = value.cast::<PyString>() {
        Some(
            text.to_str()
                .map_or_else(|_| Cell::Unfit("str with a lone surrogate".into()), |text| Cell::Text(text.into())),
        )
    } else if value.is_none() {
        Some(Cell::Blank)
    } else if let Ok(truth) = value.cast::<PyBool>() {
        Some(Cell::Truth(truth.is_true()))
    } else if value.is_instance_of::<PyInt>() {
        value.extract::<i64>().ok().map(|number| Cell::Integer(number.into()))
    } else {
        value.cast::<PyFloat>().ok().map(|number| Cell::Number(number.value()))
    }
}
