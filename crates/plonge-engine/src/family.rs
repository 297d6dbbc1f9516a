//! What the commands call, so that they hold no branch for any family of models.

use std::marker::PhantomData;
use std::path::Path;

use crate::device::DeviceChoice;
use crate::guard::Protected;
use crate::idle::Idle;
use crate::keys::{self, Key};
use crate::pipeline::{Dataset, Pipeline, prepare};
use crate::report::Report;
use crate::run::Run;
use crate::settings::Settings;
use crate::train::Observer;
pub use crate::trained::{Exam, Picture, Question, Split, Trained, VectorSet, Wanted};
use crate::{Result, grow};

/// One model, with its family's way of reading data, training and reopening.
pub trait Family: Sync {
    /// The value of `--model`.
    fn name(&self) -> &'static str;

    /// The built-in data that the model can be tried on.
    fn sample(&self) -> &'static str;

    /// Reads the data and says what was understood, without training.
    fn check(&self, settings: &Settings) -> Result<Report>;

    fn train(&self, settings: &Settings, out: Destination<'_>, observer: &dyn Observer) -> Result<Report>;

    /// Finishes a run. A finished one is only reported.
    fn resume(&self, run: Run, observer: &dyn Observer) -> Result<Report>;

    fn open(&self, run: &Run, device: DeviceChoice) -> Result<Box<dyn Trained>>;

    /// Every key of the model's config.
    fn keys(&self) -> Vec<Key>;

    /// Refuses wrong settings, without reading any data.
    fn validate(&self, settings: &Settings) -> Result<()>;

    /// The keys that have no effect with `settings`, whatever the data.
    fn idle(&self, settings: &Settings) -> Result<Vec<Idle>>;

    /// What a run has read, which no command on it may write.
    fn inputs(&self, run: &Run) -> Result<Protected>;

    /// `settings` with every default, for which the data is read.
    fn resolve(&self, settings: &Settings) -> Result<Settings>;

    /// What `check` said of a run's data.
    fn describe(&self, run: &Run) -> Result<Report>;

    /// What `train` printed for a finished run, and its merit.
    fn figures(&self, run: &Run) -> Result<(Report, Option<Merit>)>;
}

/// The figure that runs of one model on one data set are compared by. Higher is better.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Merit {
    pub name: &'static str,
    pub figure: f64,
}

/// A pipeline as the commands see it.
pub struct FamilyOf<P>(PhantomData<fn() -> P>);

impl<P> FamilyOf<P> {
    pub const NEW: Self = Self(PhantomData);
}

impl<P: Pipeline + Trained + 'static> Family for FamilyOf<P> {
    fn name(&self) -> &'static str {
        P::MODEL
    }

    fn sample(&self) -> &'static str {
        P::SAMPLE
    }

    fn check(&self, settings: &Settings) -> Result<Report> {
        let (data, config) = prepare::<P>(&grow::inherit(settings)?)?;
        let demand = P::demand(&data, &config);
        demand.check_memory()?;
        let mut survey = P::survey(&data, &demand);
        survey.details.extend(P::ready(&data).err().map(|problem| format!("before `train`: {problem}")));
        Ok(survey.report(&demand))
    }

    fn train(&self, settings: &Settings, out: Destination<'_>, observer: &dyn Observer) -> Result<Report> {
        Ok(P::report(&P::train(settings, out, observer)?.1))
    }

    fn resume(&self, run: Run, observer: &dyn Observer) -> Result<Report> {
        Ok(P::report(&P::resume(run, observer)?))
    }

    fn open(&self, run: &Run, device: DeviceChoice) -> Result<Box<dyn Trained>> {
        Ok(Box::new(P::open_on(run, device)?))
    }

    fn keys(&self) -> Vec<Key> {
        keys::of(&P::configure(&Settings::new(P::MODEL, P::SAMPLE), None).expect("the defaults are valid"))
    }

    fn validate(&self, settings: &Settings) -> Result<()> {
        P::configure(&grow::inherit(settings)?, None).map(drop)
    }

    fn idle(&self, settings: &Settings) -> Result<Vec<Idle>> {
        Ok(P::idle(&P::configure(&grow::inherit(settings)?, None)?, None))
    }

    fn inputs(&self, run: &Run) -> Result<Protected> {
        Ok(run.inputs().with_paths_of(&run.settings()?, P::would_read))
    }

    fn resolve(&self, settings: &Settings) -> Result<Settings> {
        Settings::of(&prepare::<P>(&grow::inherit(settings)?)?.1)
    }

    fn describe(&self, run: &Run) -> Result<Report> {
        let data = P::Data::load(run.path())?;
        let demand = P::demand(&data, &P::configure(&run.settings()?, None)?);
        Ok(P::survey(&data, &demand).report(&demand))
    }

    fn figures(&self, run: &Run) -> Result<(Report, Option<Merit>)> {
        run.metrics().map(|metrics| (P::report(&metrics), P::merit(&metrics)))
    }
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
