//! A model of any family together with its run, wherever that is kept.

use std::path::Path;

use plonge_data::FileOptions;
use plonge_data::text::Source;
use plonge_engine::device::DeviceChoice;
use plonge_engine::guard::{Output, Protected};
use plonge_engine::run::{Destination, Files, Run};
use plonge_engine::settings::Settings;
use plonge_engine::train::Observer;
use plonge_engine::{Error, Result, pipeline};
use plonge_words::WordSpace;

use crate::figures::Metrics;
use crate::input::Data;
use crate::kind::Kind;
use crate::registry::{family, family_of};
use crate::trained::Trained;

/// It answers as its [`Trained`] does, and can be saved whether it was trained, opened or sent here.
pub struct Model {
    trained: Box<dyn Trained>,
    /// None for word vectors that another tool made, and for a model with further facts.
    run: Option<Run>,
    /// None until the run is finished.
    metrics: Option<Metrics>,
    /// What it was made from.
    protected: Protected,
}

impl std::ops::Deref for Model {
    type Target = dyn Trained;

    fn deref(&self) -> &Self::Target {
        &*self.trained
    }
}

impl From<WordSpace> for Model {
    fn from(vectors: WordSpace) -> Self {
        Self { trained: Box::new(vectors), run: None, metrics: None, protected: Protected::default() }
    }
}

impl Model {
    /// Trains on `data` and evaluates. With a folder `out` the training can be resumed, and without one it writes no file.
    pub fn train(
        settings: &Settings,
        data: impl Into<Data>,
        out: Option<Destination<'_>>,
        observer: &dyn Observer,
    ) -> Result<Self> {
        let (trained, metrics, run, protected) =
            family(settings)?.fit(settings, data.into(), out, observer)?.into_parts();
        Ok(Self { trained, run: Some(run), metrics: Some(metrics), protected })
    }

    /// Opens a run, or a file of word vectors in this `encoding`.
    pub fn open(path: impl AsRef<Path>, device: DeviceChoice, encoding: Option<&str>) -> Result<Self> {
        let path = path.as_ref();
        if path.is_file() {
            let protected = Protected::default().with_files([path]);
            return Ok(Self { protected, ..WordSpace::open(path, encoding)?.on(device).into() });
        }
        Self::of_run(Run::open(path)?, device)
    }

    /// From what [`Run::files`] gave.
    pub fn of_files(files: Files) -> Result<Self> {
        Self::of_run(Run::of_files(files)?, DeviceChoice::Flex)
    }

    fn of_run(run: Run, device: DeviceChoice) -> Result<Self> {
        let family = family_of(&run)?;
        let metrics = run.is_finished().then(|| family.figures(&run)).transpose()?.map(|(metrics, _)| metrics);
        Ok(Self { trained: family.open(&run, device)?, metrics, protected: family.protected(&run)?, run: Some(run) })
    }

    /// [`Trained::with_facts`]. The copy answers, evaluates and exports, but has no run to save.
    pub fn with_facts(&self, facts: &Source, reading: &FileOptions) -> Result<(Self, Vec<String>)> {
        let (trained, placed) = self.trained.with_facts(facts, reading)?;
        let protected = self.protected.clone().with_files(facts.path());
        Ok((Self { trained, run: None, metrics: None, protected }, placed))
    }

    /// For its config, its log and its files.
    pub fn run(&self) -> Result<&Run> {
        let refusal = match self.kind() {
            Kind::Graph => {
                "a model with further facts has no run; keep the first model and the facts, or train with grow.from"
            }
            _ => "these are word vectors of another tool, which have no run; they can be asked, evaluated and exported",
        };
        self.run.as_ref().ok_or_else(|| Error::Unsupported(refusal.into()))
    }

    /// Every key that it was trained with.
    pub fn settings(&self) -> Result<Settings> {
        self.run()?.settings()
    }

    pub fn metrics(&self) -> Result<&Metrics> {
        match &self.metrics {
            Some(metrics) => Ok(metrics),
            None => Err(self.run()?.unfinished()),
        }
    }

    /// Writes the run folder that training there would have written.
    pub fn save<'a>(&self, out: impl Into<Destination<'a>>) -> Result<()> {
        pipeline::save(self.run()?, out.into(), &self.protected)
    }

    /// The files that it has read.
    pub fn protected(&self) -> &Protected {
        &self.protected
    }

    /// Like [`output`](crate::output), for something that is made from this model and from the `further` files.
    pub fn output(&self, path: &Path, further: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Output> {
        Output::new(path, crate::runs::protected(further)?.and(self.protected.clone()))
    }
}
