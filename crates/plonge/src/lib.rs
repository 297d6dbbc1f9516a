//! plonge turns structured data into vectors and answers questions with them.
//!
//! ```
//! use plonge::graph::{GraphRun, models::ComplEx};
//! use plonge::{Pipeline, Settings, Wanted};
//!
//! # let folder = tempfile::tempdir()?;
//! # let out = folder.path();
//! let settings = Settings::new("complex", "sample:world").with("dim", 32);
//! let (_, metrics) = GraphRun::<ComplEx>::train(&settings, out, &())?;
//! assert!(metrics.test.is_some_and(|test| test.links.figures.mrr > test.links.baseline.mrr));
//!
//! let run = GraphRun::<ComplEx>::open(out)?;
//! let answers = run.tails("Lyon", "continent", &Wanted { include_known: true, ..Wanted::top(1) })?;
//! assert_eq!(answers[0].name, "Europe");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The library prints nothing; an [`Observer`] hears of progress. Work runs on the current rayon
//! pool. A step allocates many large buffers, so use a fast allocator, as the binary does with mimalloc.

pub mod page;
mod scaffold;
pub mod sweep;

pub use burn;
pub use plonge_data as data;
pub use plonge_engine as engine;
pub use plonge_engine::device::DeviceChoice;
pub use plonge_engine::family::{Destination, Exam, Family, Picture, Question, Split, Trained, VectorSet, Wanted};
pub use plonge_engine::guard::{Output, Protected};
pub use plonge_engine::pipeline::Pipeline;
pub use plonge_engine::report::Report;
pub use plonge_engine::settings::Settings;
pub use plonge_engine::train::Observer;
pub use plonge_engine::vectors::Export;
pub use plonge_engine::{Error, Result};
pub use plonge_graph as graph;
pub use plonge_hierarchy as hierarchy;
pub use plonge_tables as tables;
pub use plonge_words as words;
pub use scaffold::{commented_config, key_reference};

use std::path::Path;

pub use plonge_engine::run::Run;

/// Every built-in model.
pub fn families() -> impl Iterator<Item = &'static dyn Family> {
    plonge_graph::FAMILIES
        .into_iter()
        .chain(plonge_hierarchy::FAMILIES)
        .chain(plonge_words::FAMILIES)
        .chain(plonge_tables::FAMILIES)
}

/// The built-in model that `settings` name, or else that of the run that they grow from.
pub fn family(settings: &Settings) -> Result<&'static dyn Family> {
    named_family(&engine::grow::inherit(settings)?)
}

/// The built-in model of a run.
pub fn family_of(run: &Run) -> Result<&'static dyn Family> {
    named_family(&run.settings()?)
}

fn named_family(settings: &Settings) -> Result<&'static dyn Family> {
    let all = || families().map(Family::name).collect::<Vec<_>>().join(", ");
    let name: String = settings
        .get("model")?
        .ok_or_else(|| Error::usage(format!("no model is named; give --model one of {}", all())))?;
    families().find(|family| family.name() == name).ok_or_else(|| {
        let nearest = data::nearest(&name, families().map(Family::name));
        let hint = nearest.first().map(|nearest| format!("did you mean {nearest}? ")).unwrap_or_default();
        settings.refuse("model", format!("there is no model {name:?}; {hint}The models are {}", all()))
    })
}

/// Trains any built-in model, saves it and evaluates it.
pub fn train<'a>(settings: &Settings, out: impl Into<Destination<'a>>, observer: &dyn Observer) -> Result<Report> {
    family(settings)?.train(settings, out.into(), observer)
}

/// Finishes an interrupted run of any built-in model.
pub fn resume(path: impl AsRef<Path>, observer: &dyn Observer) -> Result<Report> {
    let run = Run::open(path.as_ref())?;
    family_of(&run)?.resume(run, observer)
}

/// Opens a run of any built-in model, or a file of word vectors.
pub fn open(path: impl AsRef<Path>, device: DeviceChoice) -> Result<Box<dyn Trained>> {
    if path.as_ref().is_file() {
        return Ok(Box::new(words::WordSpace::open_utf8(path)?));
    }
    let run = Run::open(path.as_ref())?;
    family_of(&run)?.open(&run, device)
}

/// Like [`open`], where a file of word vectors is in this `encoding`.
pub fn open_encoded(path: impl AsRef<Path>, device: DeviceChoice, encoding: Option<&str>) -> Result<Box<dyn Trained>> {
    if path.as_ref().is_file() { Ok(Box::new(words::WordSpace::open(path, encoding)?)) } else { open(path, device) }
}

/// `path` as the destination of something that is made from `sources`, which are runs and files. It is refused if
/// it is one of those files, if one of those runs has read it, or if it is a file of any run.
pub fn output(path: impl AsRef<Path>, sources: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Output> {
    let mut protected = Protected::default();
    for source in sources {
        let source = source.as_ref();
        protected = if Run::is_at(source) {
            let run = Run::open(source)?;
            protected.and(family_of(&run)?.inputs(&run)?)
        } else {
            protected.with_files([source])
        };
    }
    Output::new(path.as_ref(), protected)
}

/// Opens a run of any built-in model of graphs, to study what it knows about classes.
pub fn study(path: impl AsRef<Path>, options: graph::classes::StudyOptions) -> Result<graph::classes::Study> {
    let run = Run::open(path.as_ref())?;
    let family = family_of(&run)?;
    if !plonge_graph::FAMILIES.iter().any(|of_graphs| of_graphs.name() == family.name()) {
        return Err(Error::usage(format!(
            "this is for runs of a knowledge graph, and {} is of {}",
            run.path().display(),
            family.name()
        )));
    }
    let trained = family.open(&run, DeviceChoice::Flex)?;
    graph::classes::Study::new(data::graph::Graph::load(run.path())?, trained.vectors(VectorSet::Entities)?, options)
}
