//! What the commands call, so that they hold no branch for any family of models.

use std::path::{Path, PathBuf};

use crate::Result;
use crate::device::DeviceChoice;
use crate::report::Report;
use crate::run::Run;
use crate::settings::Settings;
use crate::train::Observer;
use crate::vectors::{Neighbour, Vectors};

/// One model, with its family's way of reading data, training and reopening.
pub trait Family: Sync {
    /// The value of `--model`.
    fn name(&self) -> &'static str;

    /// Reads the data and says what was understood, without training.
    fn check(&self, settings: &Settings) -> Result<Report>;

    fn train(&self, settings: &Settings, out: Destination<'_>, observer: &dyn Observer) -> Result<Report>;

    /// Finishes a run. A finished one is only reported.
    fn resume(&self, run: Run, observer: &dyn Observer) -> Result<Report>;

    fn open(&self, run: &Run, device: DeviceChoice) -> Result<Box<dyn Trained>>;
}

/// Where a new run goes.
#[derive(Clone, Copy, Debug)]
pub struct Destination<'a> {
    pub path: &'a Path,
    /// Whether a run that is already there may be replaced.
    pub overwrite: bool,
}

impl<'a, P: AsRef<Path> + ?Sized> From<&'a P> for Destination<'a> {
    fn from(path: &'a P) -> Self {
        Self { path: path.as_ref(), overwrite: false }
    }
}

/// A model that has been reopened. It refuses the requests that mean nothing to its family.
pub trait Trained {
    fn evaluate(&self, exam: &Exam) -> Result<Report>;

    fn answer(&self, question: &Question, wanted: &Wanted) -> Result<Report>;

    fn vectors(&self, set: VectorSet) -> Result<Vectors<'_>>;

    fn similar(&self, set: VectorSet, name: &str, top: usize) -> Result<Report> {
        Ok(Neighbour::report(&self.vectors(set)?.nearest(name, top)?, "cosine"))
    }

    /// An SVG document.
    fn draw(&self, _picture: &Picture) -> Result<String> {
        Err(crate::Error::usage("only a disk can be drawn; train with --model poincare --dim 2"))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum VectorSet {
    #[default]
    Entities,
    Relations,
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
    /// Of those files, if it is not UTF-8.
    pub encoding: Option<String>,
    pub by_relation: bool,
}

#[derive(Clone, Debug)]
pub enum Question {
    /// A triple with one part missing, or with none.
    Triple { head: Option<String>, relation: Option<String>, tail: Option<String> },
    /// An edge of a hierarchy with one end missing, or with none.
    Edge { child: Option<String>, parent: Option<String> },
    /// One question on each line.
    File { path: PathBuf, encoding: Option<String> },
}

/// Which answers to give.
#[derive(Clone, Debug)]
pub struct Wanted {
    pub top: usize,
    /// Whether facts that were trained on may be answers.
    pub include_known: bool,
    /// Only these names may be answers.
    pub candidates: Option<Vec<String>>,
}

impl Wanted {
    pub fn top(top: usize) -> Self {
        Self { top, include_known: false, candidates: None }
    }
}
