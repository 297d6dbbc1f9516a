//! Questions and replies, as values.

use std::mem::{Discriminant, discriminant};

use plonge_data::VectorSet;
use plonge_engine::answer::Neighbour;
use plonge_graph::{Answer, NewFact, Verdict};
use plonge_hierarchy::Link;
use plonge_tables::Completion;
use plonge_words::bilingual::Language;
use serde::{Deserialize, Serialize};

use crate::kind::Kind;

/// One question, by name. In JSON it is an object such as `{"tails": {"head": "Lyon", "relation": "city_in"}}`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Query {
    /// Of any model: the names whose vectors are nearest to this one's.
    Similar {
        name: String,
        #[serde(default)]
        set: VectorSet,
    },
    Tails {
        head: String,
        relation: String,
    },
    Heads {
        relation: String,
        tail: String,
    },
    Relations {
        head: String,
        tail: String,
    },
    /// Is this triple true?
    Judge {
        head: String,
        relation: String,
        tail: String,
    },
    /// The likeliest new facts of this relation, over the whole graph.
    Facts {
        relation: String,
    },
    /// In a network, these are its neighbours.
    Ancestors {
        child: String,
    },
    Descendants {
        parent: String,
    },
    IsA {
        child: String,
        parent: String,
    },
    /// a is to b as c is to what?
    Analogy {
        words: [String; 3],
        #[serde(default)]
        language: Language,
    },
    Translate {
        word: String,
        #[serde(default)]
        from: Language,
    },
    /// The value of each blank cell of a database's target.
    Blanks,
    /// The target's value for new rows of its table. An empty cell is blank, and so is a column that is left out.
    Rows {
        columns: Vec<String>,
        rows: Vec<Vec<String>>,
    },
}

/// Each list has the best first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Reply {
    /// To `Tails`, `Heads`, `Relations`, `Ancestors` and `Descendants`.
    Answers(Vec<Answer>),
    /// To `Judge`.
    Verdict(Verdict),
    /// To `Facts`.
    Facts(Vec<NewFact>),
    /// To `IsA`.
    Link(Link),
    /// To `Similar`, `Analogy` and `Translate`.
    Neighbours(Vec<Neighbour>),
    /// To `Blanks` and `Rows`.
    Completions(Vec<Completion>),
}

/// The names that a person gives, of which those that are missing say what is asked for.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Parts {
    pub head: Option<String>,
    pub relation: Option<String>,
    pub tail: Option<String>,
    pub child: Option<String>,
    pub parent: Option<String>,
    pub word: Option<String>,
    pub analogy: Option<[String; 3]>,
    pub language: Language,
}

impl Parts {
    /// The question that they put to a model of this `kind`. None if they make none, or more than one.
    pub fn query(self, kind: Kind) -> Option<Query> {
        let Self { head, relation, tail, child, parent, word, analogy, language } = self;
        let triple = [&head, &relation, &tail].map(Option::as_deref);
        let given = [triple != [None; 3], child.is_some() || parent.is_some(), word.is_some(), analogy.is_some()];
        match given {
            [true, false, false, false] if head.is_none() && tail.is_none() => {
                Some(Query::Facts { relation: relation? })
            }
            [true, false, false, false] => Query::of_triple(triple),
            [false, true, false, false] => Query::of_edge(child.as_deref(), parent.as_deref()),
            [false, false, true, false] if kind == Kind::Words => {
                Some(Query::Similar { name: word?, set: language.set() })
            }
            [false, false, true, false] => Some(Query::Translate { word: word?, from: language }),
            [false, false, false, true] => Some(Query::Analogy { words: analogy?, language }),
            [false, false, false, false] if kind == Kind::Database => Some(Query::Blanks),
            _ => None,
        }
    }
}

impl Query {
    /// A triple with one part missing, or with none. None if more are missing.
    pub fn of_triple(parts: [Option<&str>; 3]) -> Option<Self> {
        Some(match parts.map(|part| part.map(str::to_owned)) {
            [Some(head), Some(relation), Some(tail)] => Self::Judge { head, relation, tail },
            [Some(head), Some(relation), None] => Self::Tails { head, relation },
            [None, Some(relation), Some(tail)] => Self::Heads { relation, tail },
            [Some(head), None, Some(tail)] => Self::Relations { head, tail },
            _ => return None,
        })
    }

    /// An edge with one end missing, or with none. None if both are missing.
    pub fn of_edge(child: Option<&str>, parent: Option<&str>) -> Option<Self> {
        Some(match [child, parent].map(|end| end.map(str::to_owned)) {
            [Some(child), Some(parent)] => Self::IsA { child, parent },
            [Some(child), None] => Self::Ancestors { child },
            [None, Some(parent)] => Self::Descendants { parent },
            [None, None] => return None,
        })
    }

    /// The names that it asks about, in order.
    pub fn names(&self) -> Vec<&str> {
        match self {
            Self::Similar { name, .. } => vec![name],
            Self::Tails { head, relation } => vec![head, relation],
            Self::Heads { relation, tail } => vec![relation, tail],
            Self::Relations { head, tail } => vec![head, tail],
            Self::Judge { head, relation, tail } => vec![head, relation, tail],
            Self::Facts { relation } => vec![relation],
            Self::Ancestors { child } => vec![child],
            Self::Descendants { parent } => vec![parent],
            Self::IsA { child, parent } => vec![child, parent],
            Self::Analogy { words, .. } => words.iter().map(String::as_str).collect(),
            Self::Translate { word, .. } => vec![word],
            Self::Blanks | Self::Rows { .. } => Vec::new(),
        }
    }

    /// Queries of one form differ only in their names, and are answered together.
    pub(crate) fn form(&self) -> (Discriminant<Self>, VectorSet) {
        let set = match *self {
            Self::Similar { set, .. } => set,
            Self::Analogy { language, .. } | Self::Translate { from: language, .. } => language.set(),
            _ => VectorSet::Entities,
        };
        (discriminant(self), set)
    }
}
