//! What a family writes for each of its models.

use std::path::Path;

use plonge_data::Store;
use plonge_data::text::Source;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Result;
use crate::device::{DeviceChoice, Requirements};
use crate::grow::InheritedKeys;
use crate::idle::{self, Idle};
use crate::run::Run;
use crate::settings::{self, Settings};
use crate::survey::Survey;
use crate::train::Trainer;

/// The figure that runs of one model on one data set are compared by. Higher is better.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SelectionMetric {
    pub name: &'static str,
    pub figure: f64,
}

/// The files that a model adds to a run, beside the config, the weights, the checkpoint, the log and the metrics.
#[derive(Clone, Debug, Default)]
pub struct RunFiles {
    /// What [`Learner::save_data`] writes.
    pub data: Vec<&'static str>,
    /// Those of `data` that only training needs, and that are then removed.
    pub spent: Vec<&'static str>,
    /// What [`Learner::learn`] writes and opening the run needs. They get a checksum.
    pub results: Vec<&'static str>,
    /// Its pictures and inner runs.
    pub others: Vec<&'static str>,
}

/// A trained model with its data and config. A family writes these steps, and gets a
/// [`Pipeline`](crate::pipeline::Pipeline).
pub trait Learner: Sized + Send + Sync {
    /// The value of `model` in a config.
    const MODEL: &'static str;
    /// A value of `data.path` for which the model needs no other setting.
    const SAMPLE: &'static str;
    /// The keys that hold a path or a list of them, other than `data.path` and `grow.from`.
    const PATH_KEYS: &'static [&'static str] = &[];
    const INHERITED_KEYS: InheritedKeys = InheritedKeys::COMMON;

    /// Data as a program gives it.
    type Input;
    /// Data that is ready for training.
    type Data;
    /// It has a `device`, and the comment on each field is what users read of that key.
    type Config: Serialize + JsonSchema;
    /// The figures of the data.
    type Description: Serialize;
    /// The contents of `metrics.json`.
    type Metrics: Serialize + DeserializeOwned;

    /// The checked config. It is first asked for without data, to refuse wrong settings before any reading.
    fn configure(settings: &Settings, data: Option<&Self::Data>) -> Result<Self::Config>;

    /// The files that [`Learner::read`] reads.
    fn inputs(config: &Self::Config) -> Result<Vec<Source>>;

    /// Whether a new file would be read too, given its path inside the folder of the data.
    fn would_read(_file: &Path) -> bool {
        false
    }

    /// Builds the data from `given`, or else from what `data.path` names.
    fn read(config: &Self::Config, given: Option<Self::Input>) -> Result<Self::Data>;

    fn files(config: &Self::Config) -> RunFiles;

    fn save_data(data: &Self::Data, store: &Store) -> Result<()>;

    fn load_data(store: &Store) -> Result<Self::Data>;

    /// The keys that have no effect. Without `data`, those that have none on any data.
    fn idle(config: &Self::Config, data: Option<&Self::Data>) -> Vec<Idle>;

    /// Refuses each of those to which the user gave another value than its default.
    fn refuse_idle(settings: &Settings, config: &Self::Config, data: &Self::Data) -> Result<()> {
        let resolve = |settings: &Settings| Settings::of(&Self::configure(settings, Some(data))?);
        idle::refuse(settings, &Self::idle(config, Some(data)), resolve)
    }

    /// Refuses data that can be described but not trained on.
    fn ready(_data: &Self::Data) -> Result<()> {
        Ok(())
    }

    /// An estimate of what training takes.
    fn requirements(data: &Self::Data, config: &Self::Config) -> Requirements;

    fn survey(data: &Self::Data, requirements: &Requirements) -> Survey<Self::Description>;

    /// Trains, or goes on training, and evaluates.
    fn learn(data: Self::Data, config: Self::Config, trainer: Trainer<'_>) -> Result<(Self, Self::Metrics)>;

    /// Loads the run's weights.
    fn restore(data: Self::Data, config: Self::Config, run: &Run, device: DeviceChoice) -> Result<Self>;

    /// What a sweep chooses by. It never comes from test data.
    fn selection_metric(metrics: &Self::Metrics) -> Option<SelectionMetric>;
}

/// The files at `paths`, of which a folder stands for all under it, and a sample for none.
pub fn files_at<'a>(paths: impl IntoIterator<Item = &'a String>) -> Result<Vec<Source>> {
    let paths = paths.into_iter().filter(|path| settings::is_path(path));
    Ok(paths.map(|path| Source::File(path.into()).files()).collect::<Result<Vec<_>, _>>()?.concat())
}

/// Declares a type for each `Name` of a family's `Kind`, so that `FamilyRun<Name>` is a [`Learner`].
#[macro_export]
macro_rules! model_names {
    ($named:ident: $kind:ident = $($name:ident),*) => {
        /// Names the model of a run.
        pub trait $named {
            const KIND: $kind;
        }
        $(
            pub struct $name;

            impl $named for $name {
                const KIND: $kind = $kind::$name;
            }
        )*
    };
}
