//! Replies as the columns of a DataFrame.

use plonge::engine::answer::About;
use plonge::graph::{Fact, Reason};
use plonge::{Error, Query, Reply};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList};

use crate::failure::exception;

type Value<'py> = Bound<'py, PyAny>;

/// A row that does not set a column has None there.
pub struct Columns<'py> {
    py: Python<'py>,
    columns: Vec<(&'static str, Vec<Value<'py>>)>,
    rows: usize,
    /// What each row of the present question begins with.
    question: Vec<(&'static str, Value<'py>)>,
    /// An exception for each question that failed.
    failures: Vec<Value<'py>>,
}

/// The headings of the names of a query, in the order of [`Query::names`].
fn headings(query: &Query) -> &'static [&'static str] {
    match query {
        Query::Similar { .. } => &["query"],
        Query::Tails { .. } => &["head", "relation"],
        Query::Heads { .. } => &["relation", "tail"],
        Query::Relations { .. } => &["head", "tail"],
        Query::Judge { .. } => &["head", "relation", "tail"],
        Query::Facts { .. } => &["relation"],
        Query::Ancestors { .. } => &["child"],
        Query::Descendants { .. } => &["parent"],
        Query::IsA { .. } => &["child", "parent"],
        Query::Translate { .. } => &["word"],
        _ => &["a", "b", "c"],
    }
}

impl<'py> Columns<'py> {
    pub fn new(py: Python<'py>) -> Self {
        Self { py, columns: Vec::new(), rows: 0, question: Vec::new(), failures: Vec::new() }
    }

    fn column(&mut self, heading: &'static str) -> &mut Vec<Value<'py>> {
        let place = self.columns.iter().position(|&(own, _)| own == heading).unwrap_or_else(|| {
            self.columns.push((heading, Vec::new()));
            self.columns.len() - 1
        });
        &mut self.columns[place].1
    }

    /// Has these columns there, in this order, even if no row follows.
    pub fn declare(&mut self, headings: &[&'static str]) {
        for heading in headings {
            self.column(heading);
        }
    }

    pub fn set(&mut self, heading: &'static str, value: impl IntoPyObject<'py>) -> PyResult<()> {
        let value = value.into_bound_py_any(self.py)?;
        let none = self.py.None().into_bound(self.py);
        let row = self.rows;
        let column = self.column(heading);
        column.resize(row, none);
        column.push(value);
        Ok(())
    }

    fn set_any(&mut self, heading: &'static str, value: Option<impl IntoPyObject<'py>>) -> PyResult<()> {
        value.map_or(Ok(()), |value| self.set(heading, value))
    }

    fn set_reasons(&mut self, reasons: &[Reason]) -> PyResult<()> {
        let texts: Vec<String> = reasons.iter().map(Reason::to_string).collect();
        self.set_any("reasons", (!texts.is_empty()).then_some(texts))
    }

    fn set_about(&mut self, about: &About) -> PyResult<()> {
        self.set_any("label", about.label.as_ref())?;
        self.set_any("type", about.type_name.as_ref())
    }

    fn set_fact(&mut self, fact: &Fact, score: f64) -> PyResult<()> {
        self.set("head", &fact.head)?;
        self.set("relation", &fact.relation)?;
        self.set("tail", &fact.tail)?;
        self.set("score", score)?;
        self.set_any("head_label", fact.head_label.as_ref())?;
        self.set_any("head_type", fact.head_type.as_ref())?;
        self.set_any("relation_label", fact.relation_label.as_ref())?;
        self.set_any("tail_label", fact.tail_label.as_ref())?;
        self.set_any("tail_type", fact.tail_type.as_ref())
    }

    pub fn end_row(&mut self) -> PyResult<()> {
        let question = std::mem::take(&mut self.question);
        question.iter().try_for_each(|(heading, value)| self.set(heading, value))?;
        self.question = question;
        self.rows += 1;
        Ok(())
    }

    /// The rows from here on begin with the names of `query`, after its `place` if it has one.
    pub fn begin_question(&mut self, query: &Query, place: Option<(&'static str, u64)>) -> PyResult<()> {
        self.question.clear();
        if let Some((heading, number)) = place {
            self.question.push((heading, number.into_bound_py_any(self.py)?));
        }
        for (&heading, name) in headings(query).iter().zip(query.names()) {
            self.question.push((heading, name.into_bound_py_any(self.py)?));
        }
        Ok(())
    }

    /// Puts the columns of all the questions first, and the parts of a triple or an edge in their usual order.
    pub fn declare_questions(&mut self, queries: &[Query]) {
        let order = ["head", "relation", "tail", "child", "parent", "query", "word", "a", "b", "c"];
        let is_asked =
            |heading: &&str| queries.iter().any(|query| headings(query)[..query.names().len()].contains(heading));
        self.declare(&order.into_iter().filter(is_asked).collect::<Vec<_>>());
    }

    pub fn add_failure(&mut self, error: &Error) -> PyResult<()> {
        self.failures.push(exception(self.py, error)?);
        self.set("error", error.to_string())?;
        self.end_row()
    }

    pub fn add(&mut self, reply: &Reply) -> PyResult<()> {
        match reply {
            Reply::Answers(answers) => {
                self.declare(&["name", "score", "known"]);
                for answer in answers {
                    self.set("name", &answer.name)?;
                    self.set("score", answer.score)?;
                    self.set("known", answer.known)?;
                    self.set_any("probability", answer.probability)?;
                    self.set("held_out", answer.held_out)?;
                    self.set_about(&answer.about)?;
                    self.set_reasons(&answer.reasons)?;
                    self.end_row()?;
                }
            }
            Reply::Neighbours(neighbours) => {
                self.declare(&["name", "score"]);
                for neighbour in neighbours {
                    self.set("name", &neighbour.name)?;
                    self.set("score", neighbour.score)?;
                    self.set_about(&neighbour.about)?;
                    self.end_row()?;
                }
            }
            Reply::Verdict(verdict) => {
                self.set("score", verdict.score)?;
                self.set("known", verdict.known)?;
                self.set_any("plausible", verdict.plausible)?;
                self.set_any("probability", verdict.probability)?;
                self.set("held_out", verdict.held_out)?;
                self.set_reasons(&verdict.reasons)?;
                self.end_row()?;
            }
            Reply::Facts(facts) => {
                self.declare(&["head", "relation", "tail", "score"]);
                for new in facts {
                    self.set_fact(&new.fact, new.score)?;
                    self.set("held_out", new.held_out)?;
                    self.set_reasons(&new.reasons)?;
                    self.end_row()?;
                }
            }
            Reply::Link(link) => {
                self.set("score", link.score)?;
                self.set("distance", link.distance)?;
                self.set("known", link.known)?;
                self.end_row()?;
            }
            Reply::Completions(completions) => {
                self.declare(&["row", "key", "name", "confidence"]);
                for completion in completions {
                    for answer in &completion.answers {
                        self.set("row", completion.row - 1)?;
                        self.set("key", &completion.key)?;
                        self.set("name", &answer.name)?;
                        self.set("confidence", answer.confidence)?;
                        self.end_row()?;
                    }
                }
            }
            other => {
                self.set("reply", crate::json::text(other))?;
                self.end_row()?;
            }
        }
        Ok(())
    }

    /// A list for each heading, and the failures.
    pub fn finish(mut self) -> PyResult<Table<'py>> {
        self.columns.sort_by_key(|&(heading, _)| heading == "error");
        let columns = PyDict::new(self.py);
        for (heading, mut values) in self.columns {
            values.resize(self.rows, self.py.None().into_bound(self.py));
            columns.set_item(heading, PyList::new(self.py, values)?)?;
        }
        Ok((columns, self.failures))
    }
}

pub type Table<'py> = (Bound<'py, PyDict>, Vec<Value<'py>>);
