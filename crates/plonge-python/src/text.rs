//! Sentences that arrive a batch at a time.

use std::sync::Mutex;

use plonge::Error;
use plonge::data::words::{CorpusBuilder, Tokenised};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;

use crate::failure::Result;
use crate::pool;

/// Sentences, as they are collected. None once they are finished.
#[pyclass(frozen, module = "plonge._native")]
pub struct Text(Mutex<Option<CorpusBuilder>>);

impl Text {
    pub fn new(builder: CorpusBuilder) -> Self {
        Self(Mutex::new(Some(builder)))
    }

    fn with<T>(&self, change: impl FnOnce(&mut Option<CorpusBuilder>) -> Option<T>) -> plonge::Result<T> {
        let changed = self.0.lock().ok().and_then(|mut builder| change(&mut builder));
        changed.ok_or_else(|| Error::usage("this text is finished"))
    }

    pub fn finish(&self) -> plonge::Result<Tokenised> {
        Ok(self.with(Option::take)?.finish()?)
    }
}

#[pymethods]
impl Text {
    fn add_sentences(&self, py: Python<'_>, sentences: Vec<PyBackedStr>) -> Result<()> {
        pool::work(py, || Ok(self.with(|builder| Some(builder.as_mut()?.add_sentences(&sentences)))??))
    }

    /// Sentences that are already cut into words.
    fn add_words(&self, py: Python<'_>, sentences: Vec<Vec<PyBackedStr>>) -> Result<()> {
        let add = |builder: &mut CorpusBuilder| sentences.iter().try_for_each(|words| builder.add_words(words));
        pool::work(py, || Ok(self.with(|builder| builder.as_mut().map(add))??))
    }
}
