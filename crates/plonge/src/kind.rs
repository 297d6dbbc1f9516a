//! The kinds of model, as those who ask them see them.

use plonge_engine::{Error, Result};
use serde::Serialize;

/// What a model is of, which decides what it can be asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Kind {
    Graph,
    /// RDF2Vec, which has the vectors of a graph and scores no triples.
    Walks,
    Hierarchy,
    Words,
    Languages,
    Database,
}

impl std::fmt::Display for Kind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Graph => "a knowledge graph",
            Self::Walks => "rdf2vec",
            Self::Hierarchy => "a hierarchy",
            Self::Words => "word vectors",
            Self::Languages => "two languages",
            Self::Database => "a database",
        })
    }
}

impl Kind {
    pub(crate) fn queries(self) -> &'static str {
        match self {
            Self::Graph => "tails, heads, relations, judge, facts, similar",
            Self::Walks => "similar",
            Self::Hierarchy => "ancestors, descendants, is_a, similar",
            Self::Words => "analogy, similar",
            Self::Languages => "translate, analogy, similar",
            Self::Database => "blanks, rows, similar",
        }
    }

    pub(crate) fn unsupported<T>(self, request: &str) -> Result<T> {
        Err(Error::Unsupported(format!("{request} is not for {self}")))
    }
}
