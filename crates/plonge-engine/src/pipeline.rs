//! The life of a run, which is the same for every family: configure, read, place, save, fit, report.

use std::path::Path;

use plonge_data::graph::Graph;
use plonge_data::hierarchy::Hierarchy;
use plonge_data::text::Source;
use plonge_data::words::Corpus;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::device::{Compute, Demand, DeviceChoice};
use crate::family::{Destination, Merit};
use crate::guard::Protected;
use crate::idle::{self, Idle};
use crate::report::Report;
use crate::run::Run;
use crate::settings::{SAMPLE_PREFIX, Settings};
use crate::survey::Survey;
use crate::train::{Observer, Site};
use crate::{Result, grow};

/// Data that a run folder can hold.
pub trait Dataset: Sized {
    /// The names that [`Dataset::save`] writes.
    const FILES: &[&str];

    fn save(&self, folder: &Path) -> Result<()>;

    fn load(folder: &Path) -> Result<Self>;
}

macro_rules! datasets {
    ($($data:ty),*) => {$(
        impl Dataset for $data {
            const FILES: &[&str] = &<$data>::FILES;

            fn save(&self, folder: &Path) -> Result<()> {
                Ok(self.save(folder)?)
            }

            fn load(folder: &Path) -> Result<Self> {
                Ok(Self::load(folder)?)
            }
        }
    )*};
}

datasets!(Graph, Hierarchy, Corpus);

/// A trained model with its data and config. A family writes the steps, and gets [`Pipeline::train`],
/// [`Pipeline::resume`] and [`Pipeline::open`].
pub trait Pipeline: Sized {
    /// The value of `model` in a config.
    const MODEL: &'static str;
    /// A value of `data.path` for which the model needs no other setting.
    const SAMPLE: &'static str;
    type Data: Dataset;
    /// It has a `device`, and the comment on each field is what users read of that key.
    type Config: Serialize + JsonSchema;
    /// The contents of `metrics.json`.
    type Metrics: Serialize + DeserializeOwned;

    /// The checked config. It is first asked for without data, to refuse wrong settings before any reading.
    fn configure(settings: &Settings, data: Option<&Self::Data>) -> Result<Self::Config>;

    /// The files that [`Pipeline::read`] reads.
    fn inputs(config: &Self::Config) -> Result<Vec<Source>>;

    /// Whether a new file would be read too, given its path inside the folder of the data.
    fn would_read(_file: &Path) -> bool {
        false
    }

    /// What [`Pipeline::fit`] writes in the run folder, beside the weights, the checkpoint and the log.
    fn outputs(_config: &Self::Config) -> Vec<&'static str> {
        Vec::new()
    }

    fn read(config: &Self::Config) -> Result<Self::Data>;

    /// The keys that have no effect. Without `data`, those that have none on any data.
    fn idle(config: &Self::Config, data: Option<&Self::Data>) -> Vec<Idle>;

    /// Refuses each of those to which the user gave another value than its default.
    fn refuse_idle(settings: &Settings, config: &Self::Config, data: &Self::Data) -> Result<()> {
        let resolve = |settings: &Settings| Settings::of(&Self::configure(settings, Some(data))?);
        idle::refuse(settings, &Self::idle(config, Some(data)), resolve)
    }

    /// Refuses data that `check` can describe but that cannot be trained on.
    fn ready(_data: &Self::Data) -> Result<()> {
        Ok(())
    }

    /// An estimate of what training takes.
    fn demand(data: &Self::Data, config: &Self::Config) -> Demand;

    fn survey(data: &Self::Data, demand: &Demand) -> Survey;

    /// Trains, or goes on training, and evaluates.
    fn fit(data: Self::Data, config: Self::Config, site: Site<'_>) -> Result<(Self, Self::Metrics)>;

    /// Loads the run's weights.
    fn restore(data: Self::Data, config: Self::Config, run: &Run, device: DeviceChoice) -> Result<Self>;

    fn report(metrics: &Self::Metrics) -> Report;

    /// What a sweep chooses by. It never comes from test data.
    fn merit(metrics: &Self::Metrics) -> Option<Merit>;

    /// Reads the data, trains, saves and evaluates.
    fn train<'a>(
        settings: &Settings,
        out: impl Into<Destination<'a>>,
        observer: &dyn Observer,
    ) -> Result<(Self, Self::Metrics)> {
        let Destination { path, overwrite } = out.into();
        grow::refuse_own_folder(settings, path)?;
        let settings = &grow::inherit(settings)?;
        let inputs = inputs::<Self>(settings)?;
        let paths = inputs.iter().filter_map(Source::path);
        // A run's own config may be what describes the run that replaces it.
        let configs = settings.config_files().filter(|config| !config.parent().is_some_and(Run::is_at));
        let protected = Protected::default().with_files(paths.chain(configs)).with_paths_of(settings, Self::would_read);
        let files = [Self::Data::FILES, &Self::outputs(&Self::configure(settings, None)?)].concat();
        let had_folder = path.exists();
        let mut run = Run::claim(path, overwrite, &files, &protected)?;
        // A run that is to be replaced stays until the new data has proved usable.
        let earlier = Run::is_at(path).then(|| Start::<Self>::new(settings, observer)).transpose()?;
        run.begin(settings)?;
        let start = run.record_inputs(inputs).and_then(|()| earlier.map_or_else(|| Start::new(settings, observer), Ok));
        match start {
            Ok(start) => start.save(&mut run)?.finish(run, observer),
            Err(error) => {
                run.abandon(had_folder);
                Err(error)
            }
        }
    }

    /// Continues from the last checkpoint, or from the start if there is none. A finished run is left as it is.
    fn resume(run: Run, observer: &dyn Observer) -> Result<Self::Metrics> {
        if run.is_finished() {
            run.open_weights()?;
            observer.note("this run is already finished");
            return run.metrics();
        }
        let mut run = run.reopen_locked()?;
        let settings = run.settings()?;
        run.verify_inputs()?;
        let start = if run.has_data() {
            Start::<Self>::placed(Self::Data::load(run.path())?, Self::configure(&settings, None)?)?
        } else {
            run.record_inputs(inputs::<Self>(&settings)?)?;
            Start::new(&settings, observer)?.save(&mut run)?
        };
        Ok(start.finish(run, observer)?.1)
    }

    /// Opens a run on the CPU.
    fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_on(&Run::open(path.as_ref())?, DeviceChoice::Flex)
    }

    fn open_on(run: &Run, device: DeviceChoice) -> Result<Self> {
        let config = Self::configure(&run.settings()?, None)?;
        run.require_weights()?;
        Self::restore(Self::Data::load(run.path())?, config, run, device)
    }
}

/// The files at `paths`, of which a folder stands for all under it, and a sample for none.
pub fn files_at<'a>(paths: impl IntoIterator<Item = &'a String>) -> Result<Vec<Source>> {
    let paths = paths.into_iter().filter(|path| !path.starts_with(SAMPLE_PREFIX));
    Ok(paths.map(|path| Source::File(path.into()).files()).collect::<Result<Vec<_>, _>>()?.concat())
}

fn inputs<P: Pipeline>(settings: &Settings) -> Result<Vec<Source>> {
    let mut inputs = P::inputs(&P::configure(settings, None)?)?;
    inputs.extend(grow::earlier(settings)?.map(|run| Source::File(run.weights_path())));
    Ok(inputs)
}

/// The data, and the config with the defaults that follow from it.
pub(crate) fn prepare<P: Pipeline>(settings: &Settings) -> Result<(P::Data, P::Config)> {
    let data = P::read(&P::configure(settings, None)?)?;
    let config = P::configure(settings, Some(&data))?;
    P::refuse_idle(settings, &config, &data)?;
    Ok((data, config))
}

/// All that training begins with.
struct Start<P: Pipeline> {
    data: P::Data,
    config: P::Config,
    compute: Compute,
}

impl<P: Pipeline> Start<P> {
    fn new(settings: &Settings, observer: &dyn Observer) -> Result<Self> {
        let (data, config) = prepare::<P>(settings)?;
        P::ready(&data)?;
        let demand = P::demand(&data, &config);
        P::survey(&data, &demand).short_form(&demand).iter().for_each(|note| observer.note(note));
        Self::placed(data, config)
    }

    fn placed(data: P::Data, config: P::Config) -> Result<Self> {
        let device = Settings::of(&config)?.get("device")?.unwrap_or_default();
        Ok(Self { compute: Compute::open(device, &P::demand(&data, &config))?, data, config })
    }

    fn save(self, run: &mut Run) -> Result<Self> {
        // A default that has no effect may follow from other keys, and would be refused in a copy that changes those.
        let idle = P::idle(&self.config, Some(&self.data));
        let used = Settings::of(&self.config)?.without(|key| idle.iter().any(|idle| idle.covers(key)));
        run.write_config(&used.with("device", self.compute.choice))?;
        self.data.save(run.path())?;
        run.seal_data().map(|()| self)
    }

    fn finish(self, mut run: Run, observer: &dyn Observer) -> Result<(P, P::Metrics)> {
        let Self { data, config, compute } = self;
        observer.note(&format!("training {} on {}", P::MODEL, compute.description));
        let (trained, metrics) = P::fit(data, config, Site { run: &run, compute: &compute, observer })?;
        run.finish(&metrics)?;
        Ok((trained, metrics))
    }
}

/// Declares a type for each `Name` of a family's `Kind`, so that `FamilyRun<Name>` is a [`Pipeline`].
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
