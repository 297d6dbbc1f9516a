//! The life of a run, which is the same for every family: configure, read, place, save, fit, report.

use std::marker::PhantomData;
use std::path::Path;

use plonge_data::rows::{Reading, Role};
use plonge_data::{Names, files};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Result;
use crate::device::{Compute, Demand, DeviceChoice, check_memory};
use crate::family::{Destination, Family, Trained};
use crate::report::{Grid, Report, Section, bytes};
use crate::run::Run;
use crate::settings::{Settings, lasting_path};
use crate::train::Observer;

/// A trained model with its data and config. A family writes the steps, and gets [`Pipeline::train`],
/// [`Pipeline::resume`] and [`Pipeline::open`].
pub trait Pipeline: Sized {
    /// The value of `model` in a config.
    const MODEL: &'static str;
    type Data;
    type Config: Serialize;
    /// The contents of `metrics.json`.
    type Metrics: Serialize + DeserializeOwned;

    /// The checked config. It is first asked for without data, to refuse wrong settings before any reading.
    fn configure(settings: &Settings, data: Option<&Self::Data>) -> Result<Self::Config>;

    /// The device and the data's paths, which are settled before the config is saved.
    fn placement(config: &mut Self::Config) -> (&mut DeviceChoice, Vec<&mut String>);

    fn read(config: &Self::Config) -> Result<Self::Data>;

    /// Refuses data that `check` can describe but that cannot be trained on.
    fn ready(_data: &Self::Data) -> Result<()> {
        Ok(())
    }

    /// Must write [`files::SUMMARY`] last.
    fn save(data: &Self::Data, folder: &Path) -> Result<()>;

    fn load(folder: &Path) -> Result<Self::Data>;

    /// An estimate of what training takes.
    fn demand(data: &Self::Data, config: &Self::Config) -> Demand;

    fn survey(data: &Self::Data, demand: &Demand) -> Survey;

    /// Trains, or goes on training, and evaluates.
    fn fit(
        data: Self::Data,
        config: Self::Config,
        run: &Run,
        compute: &Compute,
        observer: &dyn Observer,
    ) -> Result<(Self, Self::Metrics)>;

    /// Loads the run's weights.
    fn restore(data: Self::Data, config: Self::Config, run: &Run, device: DeviceChoice) -> Result<Self>;

    fn report(metrics: &Self::Metrics) -> Report;

    /// Reads the data, trains, saves and evaluates.
    fn train<'a>(
        settings: &Settings,
        out: impl Into<Destination<'a>>,
        observer: &dyn Observer,
    ) -> Result<(Self, Self::Metrics)> {
        let out = out.into();
        Run::check_free(out.path, out.overwrite)?;
        let (data, mut config) = prepare::<Self>(settings)?;
        Self::ready(&data)?;
        let demand = Self::demand(&data, &config);
        Self::survey(&data, &demand).notes.iter().for_each(|note| observer.note(note));
        let (device, paths) = Self::placement(&mut config);
        let compute = Compute::open(*device, &demand)?;
        *device = compute.choice;
        paths.into_iter().for_each(|path| *path = lasting_path(path));
        let run = Run::create(out.path, out.overwrite)?;
        run.write_config(&config)?;
        Self::save(&data, run.path())?;
        finish(data, config, &run, &compute, observer)
    }

    /// Continues from the last checkpoint, or from the start if there is none. A finished run is left as it is.
    fn resume(run: Run, observer: &dyn Observer) -> Result<Self::Metrics> {
        if run.is_finished() {
            observer.note("this run is already finished");
            return run.metrics();
        }
        let run = run.locked()?;
        let mut config = Self::configure(&run.settings()?, None)?;
        if !run.path().join(files::SUMMARY).exists() {
            Self::save(&Self::read(&config)?, run.path())?;
        }
        let data = Self::load(run.path())?;
        let demand = Self::demand(&data, &config);
        let compute = Compute::open(*Self::placement(&mut config).0, &demand)?;
        Ok(finish::<Self>(data, config, &run, &compute, observer)?.1)
    }

    /// Opens a run on the CPU.
    fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_on(&Run::open(path.as_ref())?, DeviceChoice::Flex)
    }

    fn open_on(run: &Run, device: DeviceChoice) -> Result<Self> {
        let config = Self::configure(&run.settings()?, None)?;
        run.open_weights()?;
        Self::restore(Self::load(run.path())?, config, run, device)
    }
}

fn prepare<P: Pipeline>(settings: &Settings) -> Result<(P::Data, P::Config)> {
    let data = P::read(&P::configure(settings, None)?)?;
    let config = P::configure(settings, Some(&data))?;
    Ok((data, config))
}

fn finish<P: Pipeline>(
    data: P::Data,
    config: P::Config,
    run: &Run,
    compute: &Compute,
    observer: &dyn Observer,
) -> Result<(P, P::Metrics)> {
    observer.note(&format!("training {} on {}", P::MODEL, compute.description));
    let (trained, metrics) = P::fit(data, config, run, compute, observer)?;
    run.write_metrics(&metrics)?;
    Ok((trained, metrics))
}

/// What was understood of the data.
pub struct Survey {
    json: serde_json::Value,
    /// The short form, which opens every training.
    pub notes: Vec<String>,
    /// What only `check` adds.
    pub details: Vec<String>,
    /// The first rows, or the schema.
    pub grid: Grid,
}

impl Survey {
    /// Begins with how each of `files` was read.
    pub fn new(description: &impl Serialize, files: &[Reading], roles: &[Role]) -> Self {
        let mut grid = Grid::new(roles.iter().map(|role| role.name));
        grid.rows.extend(files.iter().take(1).flat_map(|file| file.first_rows.clone()));
        let notes = files.iter().map(Reading::to_string).collect();
        Self { json: Report::new(description, Vec::new()).json, notes, details: Vec::new(), grid }
    }

    /// Names are opaque, so a stray capital makes a second one. This points to it.
    pub fn compare(&mut self, names: &Names) {
        self.notes.extend(
            names.look_alikes().map(|[a, b]| {
                format!("some names differ only in case or spacing, and are kept apart: {a:?} and {b:?}")
            }),
        );
    }

    /// Notes each count that is not zero.
    pub fn count<'a>(&mut self, counts: impl IntoIterator<Item = (usize, &'a str)>) {
        self.notes
            .extend(counts.into_iter().filter(|&(count, _)| count > 0).map(|(count, what)| format!("{what}: {count}")));
    }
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

    fn check(&self, settings: &Settings) -> Result<Report> {
        let (data, config) = prepare::<P>(settings)?;
        let demand = P::demand(&data, &config);
        check_memory(demand.total_bytes)?;
        let Survey { json, notes, details, grid } = P::survey(&data, &demand);
        let memory = format!("training needs about {} for weights, optimiser and batches", bytes(demand.total_bytes));
        let lines = notes.into_iter().chain(details).chain([memory]);
        Ok(Report {
            json,
            sections: lines
                .map(Section::Text)
                .chain((!grid.rows.is_empty()).then_some(Section::Figures(grid)))
                .collect(),
        })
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
}
