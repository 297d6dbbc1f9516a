//! The library's errors as the exceptions of `plonge.errors`.

use plonge::Error;
use plonge::data::Error as DataError;
use pyo3::prelude::*;
use serde_json::json;

pub type Result<T> = std::result::Result<T, Failure>;

pub enum Failure {
    Library(Error),
    Python(PyErr),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Library(error)
    }
}

impl From<DataError> for Failure {
    fn from(error: DataError) -> Self {
        Self::Library(error.into())
    }
}

impl From<PyErr> for Failure {
    fn from(error: PyErr) -> Self {
        Self::Python(error)
    }
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Library(error) => {
                Python::attach(|py| exception(py, &error).map_or_else(|cause| cause, Self::from_value))
            }
            Failure::Python(error) => error,
        }
    }
}

pub fn exception<'py>(py: Python<'py>, error: &Error) -> PyResult<Bound<'py, PyAny>> {
    let (class, attributes) = match error {
        Error::Data(DataError::Input { file, line, .. }) => ("DataError", json!({ "source": file, "line": line })),
        Error::Data(DataError::Row { table, row, column, .. }) => {
            ("DataError", json!({ "source": table, "row": row, "column": column }))
        }
        Error::Data(DataError::UnknownName { name, nearest, .. }) => {
            ("UnknownNameError", json!({ "name": name, "nearest": nearest }))
        }
        Error::Data(DataError::Write { .. }) => ("WriteError", json!({})),
        Error::Setting { key, .. } => ("SettingError", json!({ "key": key })),
        Error::Usage(_) => ("UsageError", json!({})),
        Error::Refused { .. } => ("RefusedError", json!({})),
        Error::Unsupported(_) => ("UnsupportedError", json!({})),
        Error::Diverged { .. } | Error::NonFiniteScore => ("DivergedError", json!({})),
        _ => ("Error", json!({})),
    };
    py.import("plonge.errors")?.call_method1("_of_library", (class, error.to_string(), attributes.to_string()))
}
