//! A trained model.

use std::path::PathBuf;

use plonge::data::frame::Frame;
use plonge::data::text;
use plonge::engine::vectors::{Numbers, Vectors};
use plonge::words::WordSpace;
use plonge::{
    Destination, Error, EvaluationOptions, Export, Kind, Output, Parts, Picture, Protected, Query, Reply, page,
};
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes};

use crate::columns::{Columns, Table};
use crate::data::word_space;
use crate::failure::{Result, exception};
use crate::source::{Given, Source, given};
use crate::{json, pool};

#[pyclass(frozen, module = "plonge._native")]
pub struct Model(pub plonge::Model);

/// The answers, the failures of questions, and those of candidates.
type Answered<'py> = (Table<'py>, Vec<Bound<'py, PyAny>>);

type Replies = Vec<plonge::Result<Reply>>;

/// The bytes of a matrix, their NumPy type, and the width.
type Values<'py> = (Bound<'py, PyByteArray>, &'static str, usize);

fn values<'py>(py: Python<'py>, numbers: &Numbers, dim: usize) -> Values<'py> {
    match numbers {
        Numbers::F32(values) => (PyByteArray::new(py, bytemuck::cast_slice(values)), "float32", dim),
        Numbers::F64(values) => (PyByteArray::new(py, bytemuck::cast_slice(values)), "float64", dim),
    }
}

fn all_rows(vectors: &Vectors<'_>) -> (Numbers, usize) {
    (vectors.rows(&(0..vectors.count as u32).collect::<Vec<_>>()), vectors.dim())
}

fn paths<'a>(sources: impl IntoIterator<Item = &'a text::Source>) -> impl Iterator<Item = &'a std::path::Path> {
    sources.into_iter().filter_map(text::Source::path)
}

impl Model {
    /// The replies, and an exception for each unknown candidate. Those are left out, unless all are unknown.
    fn replies<'py>(
        &self,
        py: Python<'py>,
        queries: &[Query],
        wanted: &str,
    ) -> Result<(Replies, Vec<Bound<'py, PyAny>>)> {
        let wanted = json::wanted(wanted)?;
        let (replies, unknown) = pool::work(py, || {
            let (known, mut unknown) = self.0.sift_candidates(queries, &wanted);
            if !unknown.is_empty() && known.candidates.as_ref().is_some_and(Vec::is_empty) {
                return Err(unknown.remove(0));
            }
            Ok((self.0.ask(queries, &known)?, unknown))
        })?;
        Ok((replies, unknown.iter().map(|error| exception(py, error)).collect::<PyResult<_>>()?))
    }

    /// Each row begins with its question, after the `places` of those if they have any.
    fn ask_several<'py>(
        &self,
        py: Python<'py>,
        queries: &[Query],
        wanted: &str,
        places: Option<(&'static str, &[u64])>,
    ) -> Result<Answered<'py>> {
        let (mut replies, unknown) = self.replies(py, queries, wanted)?;
        // Only a name fails its own question alone.
        let fails_all = |error: &Error| matches!(error, Error::Unsupported(_)) || self.0.kind() == Kind::Database;
        if let Some(place) = replies.iter().position(|reply| reply.as_ref().is_err_and(fails_all)) {
            replies.swap_remove(place)?;
        }
        let mut columns = Columns::new(py);
        columns.declare(places.map(|(heading, _)| heading).as_slice());
        columns.declare_questions(queries);
        if self.0.kind() != Kind::Database {
            let is_graded = |query: &Query| matches!(query, Query::Judge { .. } | Query::IsA { .. });
            let has_names = queries.is_empty() || !queries.iter().all(is_graded);
            columns.declare(if has_names { &["name", "score"] } else { &["score"] });
        }
        for (number, (query, reply)) in queries.iter().zip(&replies).enumerate() {
            columns.begin_question(query, places.map(|(heading, places)| (heading, places[number])))?;
            match reply {
                Ok(reply) => columns.add(reply)?,
                Err(error) => columns.add_failure(error)?,
            }
        }
        Ok((columns.finish()?, unknown))
    }

    fn query(&self, parts: &str) -> plonge::Result<Option<Query>> {
        Ok(json::value::<Parts>("the question", parts)?.query(self.0.kind()))
    }
}

#[pymethods]
impl Model {
    #[staticmethod]
    fn open(py: Python<'_>, path: PathBuf, device: &str, encoding: Option<&str>) -> Result<Self> {
        let device = json::choice("device", device)?;
        pool::work(py, || plonge::Model::open(path, device, encoding).map(Self))
    }

    #[staticmethod]
    fn of_files(py: Python<'_>, files: Vec<(String, Vec<u8>)>) -> Result<Self> {
        pool::work(py, || plonge::Model::of_files(files).map(Self))
    }

    #[staticmethod]
    fn of_vectors(words: Vec<String>, values: &[u8], dim: usize) -> Result<Self> {
        Ok(Self(word_space(&words, values, dim)?.into()))
    }

    fn files<'py>(&self, py: Python<'py>) -> Result<Vec<(String, Bound<'py, PyBytes>)>> {
        let files = pool::work(py, || self.0.run()?.files())?;
        Ok(files.into_iter().map(|(name, bytes)| (name, PyBytes::new(py, &bytes))).collect())
    }

    fn kind(&self) -> String {
        json::text(&self.0.kind())
    }

    fn has_run(&self) -> bool {
        self.0.run().is_ok()
    }

    /// None unless its run is in a folder.
    fn path(&self) -> Option<PathBuf> {
        self.0.run().ok().filter(|run| !run.store().is_in_memory()).map(|run| run.path().to_owned())
    }

    fn settings(&self) -> Result<String> {
        let settings = self.0.settings()?;
        Ok(json::text(&settings.iter().map(|(key, value)| (key.to_owned(), value.clone())).collect::<toml::Table>()))
    }

    fn metrics(&self) -> Result<String> {
        Ok(json::text(self.0.metrics()?))
    }

    fn metrics_html(&self) -> Result<String> {
        Ok(page::of_metrics(self.0.metrics()?))
    }

    fn epochs(&self) -> Result<String> {
        Ok(json::text(&self.0.run()?.epochs()?))
    }

    fn save(&self, py: Python<'_>, path: PathBuf, overwrite: bool) -> Result<()> {
        pool::work(py, || self.0.save(Destination { path: &path, overwrite }))
    }

    /// The library's own queries and replies. A question that fails has its message under `error`.
    fn ask(&self, py: Python<'_>, queries: &str, wanted: &str) -> Result<String> {
        let queries: Vec<Query> = json::value("queries", queries)?;
        let wanted = json::wanted(wanted)?;
        let replies = pool::work(py, || self.0.ask(&queries, &wanted))?;
        let outcome = |reply| match reply {
            Ok::<_, Error>(reply) => serde_json::json!(reply),
            Err(error) => serde_json::json!({ "error": error.to_string() }),
        };
        Ok(json::text(&replies.into_iter().map(outcome).collect::<Vec<_>>()))
    }

    /// None if the `parts` make no question.
    fn predict<'py>(&self, py: Python<'py>, parts: &str, wanted: &str) -> Result<Option<Answered<'py>>> {
        let Some(query) = self.query(parts)? else { return Ok(None) };
        let (mut replies, unknown) = self.replies(py, &[query], wanted)?;
        let mut columns = Columns::new(py);
        columns.add(&replies.remove(0)?)?;
        Ok(Some((columns.finish()?, unknown)))
    }

    fn known_answers(&self, parts: &str) -> Result<Vec<String>> {
        let Some(query) = self.query(parts)? else { return Ok(Vec::new()) };
        Ok(self.0.known_answers(&query)?.into_iter().map(str::to_owned).collect())
    }

    fn predict_rows<'py>(
        &self,
        py: Python<'py>,
        source: &Source,
        language: &str,
        reading: &str,
        wanted: &str,
    ) -> Result<Answered<'py>> {
        let language = json::choice("language", language)?;
        let reading = json::reading(reading)?;
        let questions = pool::work(py, || self.0.read_questions(&source.0, &reading, language))?;
        let is_frame = source.0.frame().is_some();
        let place = |line| Frame::row_at(line).filter(|_| is_frame).map_or(line, |row| row as u64);
        let (places, queries): (Vec<u64>, Vec<Query>) =
            questions.into_iter().map(|question| (place(question.line), question.query)).unzip();
        // New rows of a table are one question, whose reply numbers them.
        let places = (self.0.kind() != Kind::Database).then_some((if is_frame { "row" } else { "line" }, &places[..]));
        self.ask_several(py, &queries, wanted, places)
    }

    /// With None, of every name.
    fn similar<'py>(
        &self,
        py: Python<'py>,
        names: Option<Vec<String>>,
        set: &str,
        wanted: &str,
    ) -> Result<Answered<'py>> {
        let names = names.map_or_else(|| self.names(set), Ok)?;
        let set = json::choice("of", set)?;
        let queries: Vec<Query> = names.into_iter().map(|name| Query::Similar { name, set }).collect();
        self.ask_several(py, &queries, wanted, None)
    }

    /// With the entities that are new.
    fn with_facts(&self, py: Python<'_>, facts: &Source, reading: &str) -> Result<(Self, Vec<String>)> {
        let reading = json::reading(reading)?;
        let (model, placed) = pool::work(py, || self.0.with_facts(&facts.0, &reading))?;
        Ok((Self(model), placed))
    }

    fn write_filled(
        &self,
        py: Python<'_>,
        rows: Given<'_>,
        reading: &str,
        wanted: &str,
        out: PathBuf,
    ) -> Result<usize> {
        let rows = given(rows);
        let wanted = json::wanted(wanted)?;
        let reading = json::reading(reading)?;
        let out = self.0.output(&out, paths(&rows))?;
        pool::work(py, || self.0.write_filled(rows.as_ref(), &reading, &wanted, &out))
    }

    fn names(&self, set: &str) -> Result<Vec<String>> {
        let vocabulary = self.0.vocabulary(json::choice("of", set)?)?;
        Ok(vocabulary.names.iter().take(vocabulary.count).map(str::to_owned).collect())
    }

    /// Whether each of `names` has a vector.
    fn knows(&self, names: Vec<String>, set: &str) -> Result<Vec<bool>> {
        let vocabulary = self.0.vocabulary(json::choice("of", set)?)?;
        Ok(names.iter().map(|name| vocabulary.find(name).is_some()).collect())
    }

    /// With None, of every name.
    fn vectors<'py>(&self, py: Python<'py>, names: Option<Vec<String>>, set: &str) -> Result<Values<'py>> {
        let set = json::choice("of", set)?;
        let (numbers, dim) = pool::work(py, || {
            let vectors = self.0.vectors(set)?;
            let Some(names) = names else { return Ok(all_rows(&vectors)) };
            let ids = names.iter().map(|name| vectors.id(name)).collect::<plonge::Result<Vec<_>>>()?;
            Ok((vectors.rows(&ids), vectors.dim()))
        })?;
        Ok(values(py, &numbers, dim))
    }

    fn project<'py>(
        &self,
        py: Python<'py>,
        words: Vec<String>,
        given: &[u8],
        dim: usize,
        set: &str,
    ) -> Result<Values<'py>> {
        let set = json::choice("language", set)?;
        let project = || Ok(all_rows(&self.0.project(set, &word_space(&words, given, dim)?)?.vectors()));
        let (numbers, dim) = pool::work(py, project)?;
        Ok(values(py, &numbers, dim))
    }

    fn export(
        &self,
        py: Python<'_>,
        out: PathBuf,
        format: Option<&str>,
        set: &str,
        apply_to: Option<PathBuf>,
    ) -> Result<String> {
        let set = json::choice("of", set)?;
        let format = format.map(|format| json::choice("format", format)).transpose()?;
        let export = Export::new(self.0.output(&out, &apply_to)?, format)?;
        let exported = pool::work(py, || match &apply_to {
            Some(path) => self.0.project(set, &WordSpace::open_utf8(path)?)?.vectors().export(&export),
            None => self.0.vectors(set)?.export(&export),
        })?;
        Ok(json::text(&exported))
    }

    fn evaluate(
        &self,
        py: Python<'_>,
        split: &str,
        file: Given<'_>,
        negatives: Given<'_>,
        senses: Given<'_>,
        reading: &str,
    ) -> Result<String> {
        let options = EvaluationOptions {
            split: json::choice("split", split)?,
            file: given(file),
            negatives: given(negatives),
            senses: given(senses),
            reading: json::reading(reading)?,
        };
        Ok(json::text(&pool::work(py, || self.0.evaluate(&options))?))
    }

    fn draw(&self, py: Python<'_>, centre: Option<String>, zoom: Option<f64>, out: Option<PathBuf>) -> Result<String> {
        let out = out.map(|out| self.0.output(&out, paths([]))).transpose()?;
        pool::work(py, || written(out, &["svg"], || self.0.draw(&Picture { centre, zoom })))
    }
}

/// What `make` gives, which also goes to `out` if that has one of these `endings`.
fn written(
    out: Option<Output>,
    endings: &[&str],
    make: impl FnOnce() -> plonge::Result<String>,
) -> plonge::Result<String> {
    out.iter().try_for_each(|out| out.require_ending(endings))?;
    let text = make()?;
    out.iter().try_for_each(|out| out.write_text(&text))?;
    Ok(text)
}

#[pyfunction]
pub fn report(py: Python<'_>, models: Vec<PyRef<'_, Model>>, out: Option<PathBuf>) -> Result<String> {
    let runs = models.iter().map(|model| model.0.run()).collect::<plonge::Result<Vec<_>>>()?;
    let protected = models.iter().fold(Protected::default(), |all, model| all.and(model.0.protected().clone()));
    let out = out.map(|out| Output::new(out, protected)).transpose()?;
    pool::work(py, || written(out, &page::ENDINGS, || page::of(&runs)))
}
