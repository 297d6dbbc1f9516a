//! A reopened model, and what can be asked of it.

use std::path::{Path, PathBuf};

use plonge_data::FileOptions;

use crate::guard::Output;
use crate::report::{Exhibit, Report};
use crate::vectors::{Export, Neighbour, Vectors};
use crate::{Error, Result};

/// A model that has been reopened. It refuses the requests that mean nothing to its family.
pub trait Trained {
    fn evaluate(&self, exam: &Exam) -> Result<Report>;

    fn answer(&self, question: &Question, wanted: &Wanted) -> Result<Report>;

    fn gives_reasons(&self) -> bool {
        false
    }

    fn writes_answers(&self) -> bool {
        false
    }

    fn vectors(&self, set: VectorSet) -> Result<Vectors<'_>>;

    fn similar(&self, set: VectorSet, name: &str, top: usize) -> Result<Report> {
        Ok(Neighbour::report(&self.vectors(set)?.nearest(name, top)?, "cosine"))
    }

    /// Writes the `vectors` of a file as they come out of the run's map.
    fn project(&self, _set: VectorSet, _vectors: &Path, _encoding: Option<&str>, _export: &Export) -> Result<Report> {
        Err(Error::usage("only a run of two languages has a map to apply; leave out --apply-to"))
    }

    /// The family's own pictures, for a report.
    fn exhibits(&self) -> Result<Vec<Exhibit>> {
        Ok(Vec::new())
    }

    /// The sets that a report's map shows, which are in one space, and what to call each.
    fn mapped_sets(&self) -> &'static [(VectorSet, &'static str)] {
        &[(VectorSet::Entities, "")]
    }

    /// An SVG document.
    fn draw(&self, _picture: &Picture) -> Result<String> {
        Err(Error::usage("this run has no picture; poincare has its disk, and RelBERT its attention"))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum VectorSet {
    #[default]
    Entities,
    Relations,
    /// The words of the second language.
    Second,
    /// The rows of a database's target table, whose values are the main set.
    Rows,
}

impl VectorSet {
    pub fn of_language(second: bool) -> Self {
        if second { Self::Second } else { Self::Entities }
    }

    /// Refuses the other sets, for `reason`.
    pub fn require_main(self, reason: &str) -> Result<()> {
        match self {
            Self::Entities => Ok(()),
            Self::Relations => Err(Error::usage(format!("{reason}; leave out --relations"))),
            Self::Rows => Err(Error::usage(format!("{reason}; leave out --rows"))),
            Self::Second => Err(Error::usage(format!("{reason}; leave out --second"))),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Split {
    Valid,
    #[default]
    Test,
}

impl Split {
    pub fn name(self) -> &'static str {
        match self {
            Self::Valid => "valid",
            Self::Test => "test",
        }
    }
}

/// How to draw.
#[derive(Clone, Debug, Default)]
pub struct Picture {
    /// The name to put in the middle.
    pub centre: Option<String>,
    /// Multiplies every distance from the origin, before any recentring. Below 1 it draws points in from the rim.
    pub zoom: Option<f64>,
}

/// What to evaluate on.
#[derive(Clone, Debug, Default)]
pub struct Exam {
    pub split: Split,
    /// Takes the place of the split.
    pub file: Option<PathBuf>,
    /// False triples to classify beside the true ones.
    pub negatives: Option<PathBuf>,
    /// The nodes that each word of `file` may mean.
    pub senses: Option<PathBuf>,
    /// How to read those files, where that is not as the run read its data.
    pub reading: FileOptions,
    pub by_relation: bool,
}

impl Exam {
    /// Refuses each option that only some families know, unless its flag is `allowed` for this `subject`.
    pub fn allow_only(&self, allowed: &[&str], subject: &str) -> Result<()> {
        let given = [
            ("--negatives", self.negatives.is_some()),
            ("--senses", self.senses.is_some()),
            ("--by-relation", self.by_relation),
        ];
        match given.into_iter().find(|(flag, is_given)| *is_given && !allowed.contains(flag)) {
            Some((flag, _)) => Err(Error::usage(format!("{flag} is not for {subject}; leave it out"))),
            None => Ok(()),
        }
    }
}

#[derive(Clone, Debug)]
pub enum Question {
    /// A triple with one part missing, or with none.
    Triple { head: Option<String>, relation: Option<String>, tail: Option<String> },
    /// An edge of a hierarchy with one end missing, or with none.
    Edge { child: Option<String>, parent: Option<String> },
    /// A word, for its translations or else its neighbours.
    Word(String),
    /// a is to b as c is to what?
    Analogy([String; 3]),
    /// One question on each line.
    File { path: PathBuf, reading: FileOptions },
}

/// Which answers to give.
#[derive(Clone, Debug)]
pub struct Wanted {
    pub top: usize,
    /// In a graph, facts that were trained on are no answers unless this is set.
    pub include_known: bool,
    /// In a hierarchy they are answers unless this is set, since it is usually trained whole.
    pub exclude_known: bool,
    /// Only these names may be answers.
    pub candidates: Option<Vec<String>>,
    /// Whether the question is in the second of two languages.
    pub second: bool,
    /// In a graph, how many of the training facts that most resemble each answer to give with it.
    pub reasons: usize,
    /// A file to write the answers into, for a model that [`Trained::writes_answers`].
    pub out: Option<Output>,
}

impl Wanted {
    pub fn top(top: usize) -> Self {
        Self { top, include_known: false, exclude_known: false, candidates: None, second: false, reasons: 0, out: None }
    }
}
