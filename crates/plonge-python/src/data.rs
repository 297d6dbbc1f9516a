//! What a model trains on.

use std::collections::HashMap;
use std::sync::Arc;

use plonge::data::graph::{GraphBuilder, GraphSource};
use plonge::data::hierarchy::HierarchyBuilder;
use plonge::data::rows::Format;
use plonge::data::tables::{DatabaseBuilder, Table, read_table};
use plonge::data::words::Dictionary;
use plonge::words::WordSpace;
use plonge::words::bilingual::{Given, Languages};
use plonge::{Error, Matrix, Settings, Split};
use pyo3::prelude::*;

use crate::failure::Result;
use crate::source::{self, Source};
use crate::text::Text;

/// Makes the data from the settings of a run, as often as a sweep asks.
pub type Maker<T> = Arc<dyn Fn(&Settings) -> plonge::Result<T> + Send + Sync>;

#[pyclass(frozen, module = "plonge._native")]
pub struct Data(pub Maker<plonge::Data>);

/// One of two languages.
#[pyclass(frozen, module = "plonge._native")]
pub struct Language(Maker<Given>);

/// How the files among the data are read.
fn format(settings: &Settings) -> plonge::Result<Format> {
    Ok(Format {
        encoding: settings.get("data.encoding")?,
        delimiter: settings.get("data.delimiter")?,
        header: settings.get("data.header")?,
        ..Format::default()
    })
}

#[pymethods]
impl Data {
    #[staticmethod]
    fn at_path() -> Self {
        Self(Arc::new(|_| Ok(plonge::Data::AtPath)))
    }

    /// `others` has any of `valid`, `test`, `valid_negatives`, `test_negatives` and `nodes`.
    #[staticmethod]
    fn of_graph(train: &Source, others: HashMap<String, PyRef<'_, Source>>) -> Self {
        let part = |name: &str| others.get(name).map(|source| source.0.clone());
        let graph = GraphSource::from(train.0.clone())
            .with_split(Split::Valid, part("valid"), part("valid_negatives"))
            .with_split(Split::Test, part("test"), part("test_negatives"));
        let nodes = part("nodes");
        Self(Arc::new(move |_| Ok(GraphBuilder::from(graph.clone()).with_nodes(nodes.clone()).into())))
    }

    #[staticmethod]
    fn of_hierarchy(edges: &Source) -> Self {
        let edges = edges.0.clone();
        Self(Arc::new(move |_| Ok(HierarchyBuilder::from(edges.clone()).into())))
    }

    #[staticmethod]
    fn of_database(tables: Vec<(String, PyRef<'_, Source>)>) -> Self {
        let tables: Vec<_> = tables.into_iter().map(|(name, source)| (name, source.0.clone())).collect();
        Self(Arc::new(move |settings| {
            let mut database = DatabaseBuilder::default();
            for (name, source) in &tables {
                database.add(Table { name: name.clone(), ..read_table(source, &format(settings)?)? });
            }
            Ok(database.into())
        }))
    }

    #[staticmethod]
    fn of_text(text: &Text) -> Result<Self> {
        let text = text.finish()?;
        Ok(Self(Arc::new(move |_| Ok(text.clone().into()))))
    }

    #[staticmethod]
    fn of_languages(first: &Language, second: &Language, pairs: source::Given<'_>) -> Self {
        let [first, second] = [first, second].map(|language| language.0.clone());
        let pairs = source::given(pairs);
        Self(Arc::new(move |settings| {
            let format = format(settings)?;
            let pairs = pairs.as_ref().map(|pairs| Dictionary::read(pairs, &format)).transpose()?.unwrap_or_default();
            Ok(Languages { first: first(settings)?, second: second(settings)?, pairs: pairs.pairs }.into())
        }))
    }
}

/// `values` holds a row of `dim` 32-bit floats for each of `words`.
pub fn word_space(words: &[String], values: &[u8], dim: usize) -> plonge::Result<WordSpace> {
    if dim == 0 {
        return Err(Error::usage("the vectors have no numbers; give a matrix with a row for each word"));
    }
    let values = Matrix::new(bytemuck::pod_collect_to_vec(values), dim);
    WordSpace::new(words.iter().map(String::as_str).collect(), values).checked()
}

#[pymethods]
impl Language {
    #[staticmethod]
    fn at_path(path: String) -> Self {
        Self(Arc::new(move |settings| Given::read(&path, settings)))
    }

    #[staticmethod]
    fn of_text(text: &Text) -> Result<Self> {
        let text = text.finish()?;
        Ok(Self(Arc::new(move |_| Ok(Given::Text(text.clone())))))
    }

    #[staticmethod]
    fn of_vectors(words: Vec<String>, values: Vec<u8>, dim: usize) -> Self {
        Self(Arc::new(move |_| word_space(&words, &values, dim).map(Given::Vectors)))
    }
}
