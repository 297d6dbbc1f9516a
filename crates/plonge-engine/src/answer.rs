//! What the answers of every family share: the names that can be asked about, which answers are wanted, and their types.

use plonge_data::{Exact, Names, Spelling};
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// Which answers to give.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Wanted {
    pub top: usize,
    /// What was trained on is an answer, for a model that by default leaves it out.
    pub include_known: bool,
    /// What was trained on is no answer, for a model that by default gives it.
    pub exclude_known: bool,
    /// Only these names may be answers.
    pub candidates: Option<Vec<String>>,
    /// How many reasons to give with each answer, for a model that has any.
    pub reasons: usize,
}

impl Default for Wanted {
    fn default() -> Self {
        Self::top(10)
    }
}

impl Wanted {
    pub fn top(top: usize) -> Self {
        Self { top, include_known: false, exclude_known: false, candidates: None, reasons: 0 }
    }

    /// The same with only those candidates that `vocabulary` has.
    #[must_use]
    pub fn among(&self, vocabulary: Vocabulary<'_>) -> Self {
        let known =
            |names: &Vec<String>| names.iter().filter(|name| vocabulary.find(name).is_some()).cloned().collect();
        Self { candidates: self.candidates.as_ref().map(known), ..*self }
    }

    /// The ids that may be answers, ascending and distinct. An unknown candidate is an error.
    pub fn candidate_ids(&self, vocabulary: Vocabulary<'_>) -> Result<Vec<u32>> {
        let Some(names) = &self.candidates else { return Ok((0..vocabulary.count as u32).collect()) };
        let mut ids = names.iter().map(|name| vocabulary.id(name)).collect::<Result<Vec<_>>>()?;
        ids.sort_unstable();
        ids.dedup();
        Ok(ids)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Neighbour {
    pub name: String,
    /// Higher is nearer.
    pub score: f64,
}

/// A name that completes a question.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Answer<Reason = ()> {
    pub name: String,
    /// Higher is better. Scores compare only within one question.
    pub score: f64,
    /// Whether this answer was trained on.
    pub known: bool,
    /// The chance that it is true, for a model that was calibrated.
    pub probability: Option<f64>,
    #[serde(default = "Vec::new", skip_serializing_if = "Vec::is_empty")]
    pub reasons: Vec<Reason>,
}

/// The names of one kind that a model knows. The first `count` of them have a vector.
#[derive(Clone, Copy)]
pub struct Vocabulary<'a> {
    /// What the names are, for messages.
    pub kind: &'static str,
    pub names: &'a Names,
    pub count: usize,
    pub spelling: &'a dyn Spelling,
    /// What is said of a name past `count`.
    pub absence: &'static str,
}

impl<'a> Vocabulary<'a> {
    /// All of `names`, each as it is written.
    pub fn new(kind: &'static str, names: &'a Names) -> Self {
        let absence = "occurs only in held-out data, so it has no vector of its own";
        Self { kind, names, count: names.len(), spelling: &Exact, absence }
    }

    pub fn find(&self, name: &str) -> Option<u32> {
        self.spelling.find(self.names, name).filter(|&id| (id as usize) < self.count)
    }

    /// Like [`Vocabulary::find`], with an error that offers the nearest spellings.
    pub fn id(&self, name: &str) -> Result<u32> {
        self.find(name).ok_or_else(|| self.error(name, self.names.iter()))
    }

    fn error<'b>(&self, name: &str, spellings: impl IntoIterator<Item = &'b str>) -> Error {
        match self.spelling.find(self.names, name) {
            Some(_) => Error::usage(format!("the {} {name:?} {}", self.kind, self.absence)),
            None => plonge_data::Error::unknown(self.kind, name, spellings).into(),
        }
    }

    pub fn neighbours(&self, scored: impl IntoIterator<Item = (u32, f64)>) -> Vec<Neighbour> {
        scored.into_iter().map(|(id, score)| Neighbour { name: self.names.name(id).to_owned(), score }).collect()
    }
}

/// Looks up the names of one batch.
#[derive(Default)]
pub struct Lookups {
    failures: usize,
}

impl Lookups {
    /// Finding the nearest spellings reads every name, so only this many errors of a batch offer them.
    pub const EXPLAINED: usize = 10;

    pub fn id(&mut self, vocabulary: Vocabulary<'_>, name: &str) -> Result<u32> {
        vocabulary.find(name).ok_or_else(|| {
            self.failures += 1;
            let spellings = if self.failures <= Self::EXPLAINED { vocabulary.names.len() } else { 0 };
            vocabulary.error(name, vocabulary.names.iter().take(spellings))
        })
    }
}
