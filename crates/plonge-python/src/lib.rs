//! `plonge._native`: the library's values as Python's, and back. Settings and figures cross as JSON.

mod columns;
mod data;
mod failure;
mod job;
mod json;
mod model;
mod pool;
mod source;
mod study;
mod task;
mod text;

use std::ffi::OsString;

use pyo3::prelude::*;

/// A training step allocates and frees many large buffers, which the system allocator maps afresh each time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The command line, which returns its exit code.
#[pyfunction]
fn run_command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| plonge::cli::run(arguments))
}

#[pyfunction]
fn models() -> Vec<&'static str> {
    plonge::families().map(plonge::Family::name).collect()
}

#[pyfunction]
fn devices(py: Python<'_>) -> String {
    json::text(&py.detach(plonge::devices))
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add_function(wrap_pyfunction!(run_command, module)?)?;
    module.add_function(wrap_pyfunction!(models, module)?)?;
    module.add_function(wrap_pyfunction!(devices, module)?)?;
    module.add_function(wrap_pyfunction!(job::bench, module)?)?;
    module.add_function(wrap_pyfunction!(job::resume, module)?)?;
    module.add_function(wrap_pyfunction!(job::audit, module)?)?;
    module.add_function(wrap_pyfunction!(model::report, module)?)?;
    module.add_class::<data::Data>()?;
    module.add_class::<data::Language>()?;
    module.add_class::<text::Text>()?;
    module.add_class::<job::Job>()?;
    module.add_class::<model::Model>()?;
    module.add_class::<source::Source>()?;
    module.add_class::<study::Study>()?;
    module.add_class::<task::Task>()
}
