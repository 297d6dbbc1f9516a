//! What a graph's vectors know about classes.

use std::path::PathBuf;

use plonge::Query;
use plonge::Reply;
use plonge::data::text;
use plonge::graph::classes::{self, ClassSource, StudyOptions, TaxonomyOptions};
use pyo3::prelude::*;

use crate::columns::{Columns, Table};
use crate::failure::Result;
use crate::model::Model;
use crate::source::{Given, Source, given};
use crate::{json, pool};

#[pyclass(frozen, module = "plonge._native")]
pub struct Study {
    study: classes::Study,
    model: Py<Model>,
    words: Option<PathBuf>,
}

/// The classes of entities, the relation to them, and the true taxonomy.
type Classes<'py> = (Given<'py>, Option<String>, Given<'py>);

fn class_source((classes, relation, reference): Classes<'_>) -> ClassSource {
    ClassSource { file: given(classes), relation, taxonomy: given(reference) }
}

#[pymethods]
impl Study {
    #[new]
    fn new(
        py: Python<'_>,
        model: Py<Model>,
        baseline: Option<&str>,
        words: Option<PathBuf>,
        reading: &str,
        seed: u64,
    ) -> Result<Self> {
        let baseline = baseline.map(|baseline| json::choice("baseline", baseline)).transpose()?;
        let options = StudyOptions { baseline, words: words.clone(), reading: json::reading(reading)?, seed };
        Ok(Self { study: pool::work(py, || model.get().0.study(options))?, model, words })
    }

    fn similar<'py>(&self, py: Python<'py>, names: Vec<String>, top: usize) -> Result<Table<'py>> {
        let lists = pool::work(py, || Ok(names.iter().map(|name| self.study.nearest(name, top)).collect::<Vec<_>>()))?;
        let mut columns = Columns::new(py);
        columns.declare(&["query"]);
        for (name, list) in names.into_iter().zip(lists) {
            columns.begin_question(&Query::Similar { name, set: Default::default() }, None)?;
            match list {
                Ok(neighbours) => columns.add(&Reply::Neighbours(neighbours))?,
                Err(error) => columns.add_failure(&error)?,
            }
        }
        Ok(columns.finish()?)
    }

    fn classify(&self, py: Python<'_>, labels: &Source, test_labels: Given<'_>) -> Result<String> {
        let test_labels = given(test_labels);
        Ok(json::text(&pool::work(py, || self.study.classify(&labels.0, test_labels.as_ref()))?))
    }

    /// With None, of all the entities that have no label.
    fn label<'py>(&self, py: Python<'py>, labels: &Source, names: Option<Vec<String>>) -> Result<Table<'py>> {
        let labelling = pool::work(py, || self.study.label(&labels.0, names.as_deref()))?;
        let mut columns = Columns::new(py);
        columns.declare(&["name", "label", "score"]);
        for (place, guess) in labelling.guesses.iter().enumerate() {
            match guess {
                Ok(guess) => {
                    columns.set("name", &guess.name)?;
                    columns.set("label", &guess.label)?;
                    columns.set("score", guess.score)?;
                    columns.end_row()?;
                }
                Err(error) => {
                    columns.set("name", names.as_ref().map(|names| &names[place]))?;
                    columns.add_failure(error)?;
                }
            }
        }
        Ok(columns.finish()?)
    }

    fn separability(&self, py: Python<'_>, classes: Classes<'_>) -> Result<String> {
        let source = class_source(classes);
        Ok(json::text(&pool::work(py, || self.study.separability(&source))?))
    }

    /// The edges of this `mapping`, and the figures.
    fn taxonomy(
        &self,
        py: Python<'_>,
        classes: Classes<'_>,
        mapping: &str,
        min_instances: Option<usize>,
        per_class: Option<usize>,
        out: Option<PathBuf>,
    ) -> Result<(Vec<[String; 2]>, String)> {
        let source = class_source(classes);
        let mapping = json::choice("mapping", mapping)?;
        let inputs =
            source.file.iter().chain(&source.taxonomy).filter_map(text::Source::path).chain(self.words.as_deref());
        let out = out.map(|out| self.model.get().0.output(&out, inputs)).transpose()?;
        pool::work(py, || {
            out.iter().try_for_each(|out| classes::Taxonomy::is_turtle(out).map(drop))?;
            let found = self.study.taxonomy(&source, TaxonomyOptions::new(min_instances, per_class))?;
            out.iter().try_for_each(|out| found.write(mapping, out))?;
            Ok((found.edges(mapping).map(|edge| edge.map(str::to_owned)).collect(), json::text(&found)))
        })
    }
}
