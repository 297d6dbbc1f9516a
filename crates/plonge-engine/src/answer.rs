//! What the answers of every family share: the names that can be asked about, which answers are wanted, and their types.

pub use plonge_data::graph::About;
use plonge_data::graph::Nodes;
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
    /// Whether a model of triples weighs its evidence, if it has any, or answers from its embedding alone.
    pub evidence: bool,
}

impl Default for Wanted {
    fn default() -> Self {
        Self::top(10)
    }
}

impl Wanted {
    pub fn top(top: usize) -> Self {
        Self { top, include_known: false, exclude_known: false, candidates: None, reasons: 0, evidence: true }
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
    #[serde(flatten)]
    pub about: About,
}

/// A name that completes a question.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Answer<Reason = ()> {
    pub name: String,
    /// Higher is better. Scores compare only within one question.
    pub score: f64,
    /// Whether this answer was trained on.
    pub known: bool,
    /// Whether it is a validation or test answer: true, but not trained on.
    #[serde(default)]
    pub held_out: bool,
    /// The chance that it is the missing answer, for a model that was calibrated.
    pub probability: Option<f64>,
    #[serde(flatten)]
    pub about: About,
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
    /// The labels and types of a graph's names. A label can be asked in place of its name.
    pub nodes: Option<&'a Nodes>,
}

impl<'a> Vocabulary<'a> {
    /// All of `names`, each as it is written.
    pub fn new(kind: &'static str, names: &'a Names) -> Self {
        let absence = "occurs only in held-out data, so it has no vector of its own";
        Self { kind, names, count: names.len(), spelling: &Exact, absence, nodes: None }
    }

    /// Those that `name` can mean: one that is spelled so, or else all that have it as their label.
    pub fn meanings(&self, name: &str) -> Vec<u32> {
        // A spelling may read every name, so a label that is no name comes first.
        let labelled = self.nodes.filter(|_| self.names.id(name.trim()).is_none());
        let labelled = labelled.map(|nodes| nodes.labelled(name, self.names)).unwrap_or_default();
        if labelled.len() == 1 {
            labelled
        } else {
            self.spelling.find(self.names, name).map_or(labelled, |id| vec![id])
        }
    }

    pub fn find(&self, name: &str) -> Option<u32> {
        match self.meanings(name)[..] {
            [id] if (id as usize) < self.count => Some(id),
            _ => None,
        }
    }

    /// Like [`Vocabulary::find`], with an error that offers the nearest spellings.
    pub fn id(&self, name: &str) -> Result<u32> {
        self.find(name).ok_or_else(|| self.error(name, usize::MAX))
    }

    /// It chooses the nearest among at most this many `spellings`.
    fn error(&self, name: &str, spellings: usize) -> Error {
        const SHOWN_MEANINGS: usize = 5;
        let kind = self.kind;
        match &self.meanings(name)[..] {
            [] => {
                let labels = self.nodes.into_iter().flat_map(|nodes| nodes.labels(self.names));
                plonge_data::Error::unknown(kind, name, self.names.iter().chain(labels).take(spellings)).into()
            }
            [_] => Error::usage(format!("the {kind} {name:?} {}", self.absence)),
            several => {
                let shown = |&id: &u32| {
                    let of_type = self.about(id).type_name.map(|own| format!(" ({own})")).unwrap_or_default();
                    format!("{:?}{of_type}", self.names.name(id))
                };
                let listed = several.iter().take(SHOWN_MEANINGS).map(shown).collect::<Vec<_>>().join(", ");
                Error::usage(format!("{} names have the label {name:?}; ask for one of them: {listed}", several.len()))
            }
        }
    }

    pub fn about(&self, id: u32) -> About {
        self.nodes.map(|nodes| nodes.about(self.names.name(id))).unwrap_or_default()
    }

    pub fn neighbours(&self, scored: impl IntoIterator<Item = (u32, f64)>) -> Vec<Neighbour> {
        let named = |(id, score)| Neighbour { name: self.names.name(id).to_owned(), score, about: self.about(id) };
        scored.into_iter().map(named).collect()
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
            vocabulary.error(name, if self.failures <= Self::EXPLAINED { usize::MAX } else { 0 })
        })
    }
}
