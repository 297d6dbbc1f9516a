//! The life of a run, which is the same for every family: configure, read, place, save, learn.

use std::path::Path;

use plonge_data::Store;
use plonge_data::text::Source;

use crate::device::{Compute, DeviceChoice, Requirements};
use crate::failure::guarded;
use crate::guard::Protected;
use crate::learner::{Learner, RunFiles};
use crate::run::{Destination, Run, WEIGHTS};
use crate::settings::{IN_MEMORY, Settings};
use crate::survey::Survey;
use crate::train::{Observer, Trainer};
use crate::{Result, grow};

/// A model that was trained in memory. It answers as the model does, and holds all that a run folder would.
pub struct Fitted<Model, Metrics> {
    pub model: Model,
    pub metrics: Metrics,
    run: Run,
    /// The files that it has read.
    protected: Protected,
}

impl<Model, Metrics> std::ops::Deref for Fitted<Model, Metrics> {
    type Target = Model;

    fn deref(&self) -> &Model {
        &self.model
    }
}

impl<Model, Metrics> Fitted<Model, Metrics> {
    /// Writes the run folder that training there would have written.
    pub fn save<'a>(&self, out: impl Into<Destination<'a>>) -> Result<()> {
        save(&self.run, out.into(), &self.protected)
    }

    /// The model, its metrics, its run, and the files that it has read.
    pub fn into_parts(self) -> (Model, Metrics, Run, Protected) {
        (self.model, self.metrics, self.run, self.protected)
    }

    /// For its config and its log.
    pub fn run(&self) -> &Run {
        &self.run
    }

    pub fn map<A, B>(self, model: impl FnOnce(Model) -> A, metrics: impl FnOnce(Metrics) -> B) -> Fitted<A, B> {
        Fitted { model: model(self.model), metrics: metrics(self.metrics), run: self.run, protected: self.protected }
    }
}

/// Writes a finished `run` into a folder. `protected` is what it has read.
pub fn save(run: &Run, out: Destination<'_>, protected: &Protected) -> Result<()> {
    grow::refuse_own_folder(&run.settings()?, out.path)?;
    run.save_as(out, protected)
}

/// Training, resuming and opening, for every [`Learner`].
pub trait Pipeline: Learner {
    /// Reads the data, trains, saves and evaluates.
    fn train<'a>(
        settings: &Settings,
        out: impl Into<Destination<'a>>,
        observer: &dyn Observer,
    ) -> Result<(Self, Self::Metrics)> {
        let Destination { path, overwrite } = out.into();
        let Fitted { model, metrics, .. } = train_in::<Self>(settings, None, Store::folder(path), overwrite, observer)?;
        Ok((model, metrics))
    }

    /// Trains on `data`, or with None on what `data.path` names, and writes no file.
    fn fit(
        settings: &Settings,
        data: impl Into<Option<Self::Input>>,
        observer: &dyn Observer,
    ) -> Result<Fitted<Self, Self::Metrics>> {
        train_in(settings, data.into(), Store::memory(), false, observer)
    }

    /// Continues from the last checkpoint, or from the start if there is none. A finished run is left as it is.
    fn resume(run: Run, observer: &dyn Observer) -> Result<Self::Metrics> {
        if run.is_finished() {
            run.open_weights()?;
            observer.note("this run is already finished");
            return run.metrics();
        }
        let mut run = run.reopen_locked()?;
        let settings = recorded::<Self>(&run)?;
        run.verify_inputs()?;
        let start = if run.has_data() {
            let (data, config) = load::<Self>(&run)?;
            Start::<Self>::placed(data, config)?
        } else {
            run.record_inputs(inputs::<Self>(&settings)?)?;
            Start::new(&settings, None, observer)?.save(&mut run)?
        };
        Ok(start.finish(&mut run, observer)?.1)
    }

    /// Opens a run on the CPU.
    fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_on(&Run::open(path.as_ref())?, DeviceChoice::Flex)
    }

    fn open_on(run: &Run, device: DeviceChoice) -> Result<Self> {
        run.require_weights()?;
        let (data, config) = load::<Self>(run)?;
        // Some models turn to a GPU only for large batches, and one that is not there should not wait for those.
        if device.is_gpu() {
            Compute::open(device, &Requirements::default())?;
        }
        guarded(|| Self::restore(data, config, run, device))
    }

    /// Reads the data and says what was understood, without training.
    fn check(settings: &Settings, data: Option<Self::Input>) -> Result<Survey<Self::Description>> {
        let (data, config) = prepare::<Self>(&complete::<Self>(settings, data.is_some())?, data)?;
        Self::requirements(&data, &config).check_memory()?;
        let mut survey = survey::<Self>(&data, &config);
        survey.details.extend(Self::ready(&data).err().map(|problem| format!("before training: {problem}")));
        Ok(survey)
    }

    /// What [`Pipeline::check`] said of a run's data.
    fn describe(run: &Run) -> Result<Survey<Self::Description>> {
        let (data, config) = load::<Self>(run)?;
        Ok(survey::<Self>(&data, &config))
    }

    /// Refuses wrong settings, without reading any data. Defaults that follow from the data are provisional.
    fn validate(settings: &Settings) -> Result<Self::Config> {
        Self::configure(&complete::<Self>(settings, false)?, None)
    }

    /// `settings` with every default, for which the data is read.
    fn resolve(settings: &Settings, data: Option<Self::Input>) -> Result<Settings> {
        let (_, config) = prepare::<Self>(&complete::<Self>(settings, data.is_some())?, data)?;
        Ok(Settings::of(&config)?.with_path_keys(Self::PATH_KEYS))
    }

    /// What a run has read, which nothing that is made from it may replace.
    fn protected(run: &Run) -> Result<Protected> {
        Ok(run.inputs().with_paths_of(&recorded::<Self>(run)?, Self::would_read))
    }
}

impl<L: Learner> Pipeline for L {}

/// Trains a new run in `store`, on `given` or else on what `data.path` names.
pub fn train_in<L: Learner>(
    settings: &Settings,
    given: Option<L::Input>,
    store: Store,
    overwrite: bool,
    observer: &dyn Observer,
) -> Result<Fitted<L, L::Metrics>> {
    let path = store.path();
    let is_on_disk = !store.is_in_memory();
    if is_on_disk {
        grow::refuse_own_folder(settings, path)?;
    }
    let settings = &complete::<L>(settings, given.is_some())?;
    let inputs = inputs::<L>(settings)?;
    // A run's own config may be what describes the run that replaces it.
    let configs = settings.config_files().filter(|config| !config.parent().is_some_and(Run::is_at));
    let protected = Protected::default()
        .with_files(inputs.iter().filter_map(Source::path).chain(configs))
        .with_paths_of(settings, L::would_read);
    let RunFiles { data, results, others, .. } = L::files(&L::configure(settings, None)?);
    let names = [data, results, others].concat();
    let had_folder = is_on_disk && path.exists();
    let mut run = match is_on_disk {
        true => Run::claim(Destination { path, overwrite }, &names, &protected)?,
        false => Run::in_memory(store.clone(), &names),
    };

    // A run that is to be replaced stays until the new data has proved usable. Otherwise the run begins first, so that
    // it can be resumed if reading is cut short.
    let start = if is_on_disk && Run::is_at(path) {
        let start = Start::<L>::new(settings, given, observer)?;
        run.begin(settings)?;
        run.record_inputs(inputs).map(|()| start)
    } else {
        run.begin(settings)?;
        run.record_inputs(inputs).and_then(|()| Start::new(settings, given, observer))
    };
    match start {
        Ok(start) => {
            let (model, metrics) = start.save(&mut run)?.finish(&mut run, observer)?;
            run.unlock();
            Ok(Fitted { model, metrics, run, protected })
        }
        Err(error) => {
            if is_on_disk {
                run.abandon(had_folder);
            }
            Err(error)
        }
    }
}

/// `settings` with their paths located, and with what an earlier run decides.
fn complete<L: Learner>(settings: &Settings, is_data_given: bool) -> Result<Settings> {
    let settings = settings.clone().with_path_keys(L::PATH_KEYS);
    let settings = if is_data_given { settings.with("data.path", IN_MEMORY) } else { settings };
    grow::inherit(&settings, L::INHERITED_KEYS)
}

fn recorded<L: Learner>(run: &Run) -> Result<Settings> {
    Ok(run.settings()?.with_path_keys(L::PATH_KEYS))
}

fn load<L: Learner>(run: &Run) -> Result<(L::Data, L::Config)> {
    let config = L::configure(&recorded::<L>(run)?, None)?;
    // A finished run was verified when it was opened.
    if !run.is_finished() {
        L::files(&config).data.iter().try_for_each(|name| run.verify(name))?;
    }
    Ok((L::load_data(run.store())?, config))
}

fn inputs<L: Learner>(settings: &Settings) -> Result<Vec<Source>> {
    let mut inputs = L::inputs(&L::configure(settings, None)?)?;
    inputs.extend(grow::earlier(settings)?.map(|run| Source::File(run.store().path_of(WEIGHTS))));
    Ok(inputs)
}

/// The data, and the config with the defaults that follow from it.
fn prepare<L: Learner>(settings: &Settings, given: Option<L::Input>) -> Result<(L::Data, L::Config)> {
    let data = L::read(&L::configure(settings, None)?, given)?;
    let config = L::configure(settings, Some(&data))?;
    L::refuse_idle(settings, &config, &data)?;
    Ok((data, config))
}

fn survey<L: Learner>(data: &L::Data, config: &L::Config) -> Survey<L::Description> {
    let requirements = L::requirements(data, config);
    let mut survey = L::survey(data, &requirements);
    survey.note_memory(requirements.total_bytes);
    survey
}

/// All that training begins with.
struct Start<L: Learner> {
    data: L::Data,
    config: L::Config,
    compute: Compute,
}

impl<L: Learner> Start<L> {
    fn new(settings: &Settings, given: Option<L::Input>, observer: &dyn Observer) -> Result<Self> {
        let (data, config) = prepare::<L>(settings, given)?;
        L::ready(&data)?;
        for note in survey::<L>(&data, &config).notes {
            observer.note(&note);
        }
        // `auto` judges the job by a CPU's defaults, and then takes those of the GPU.
        if settings.get("device")?.unwrap_or(DeviceChoice::Auto) == DeviceChoice::Auto
            && L::requirements(&data, &config).is_long()
            && let Ok(config) = L::configure(&settings.clone().with("device", DeviceChoice::Wgpu), Some(&data))
            && let Some(compute) = Compute::gainful_gpu(&L::requirements(&data, &config))
        {
            return Ok(Self { data, config, compute });
        }
        Self::placed(data, config)
    }

    fn placed(data: L::Data, config: L::Config) -> Result<Self> {
        let device = Settings::of(&config)?.get("device")?.unwrap_or_default();
        Ok(Self { compute: Compute::open(device, &L::requirements(&data, &config))?, data, config })
    }

    fn save(self, run: &mut Run) -> Result<Self> {
        // A default that has no effect may follow from other keys, and would be refused in a copy that changes those.
        let idle = L::idle(&self.config, Some(&self.data));
        let used = Settings::of(&self.config)?.without(|key| idle.iter().any(|idle| idle.covers(key)));
        run.write_config(&used.with_path_keys(L::PATH_KEYS).with("device", self.compute.choice))?;
        L::save_data(&self.data, run.store())?;
        run.seal_data(&L::files(&self.config).data).map(|()| self)
    }

    fn finish(self, run: &mut Run, observer: &dyn Observer) -> Result<(L, L::Metrics)> {
        let Self { data, config, compute } = self;
        let files = L::files(&config);
        observer.note(&format!("training {} on {}", L::MODEL, compute.description));
        let (model, metrics) = guarded(|| L::learn(data, config, Trainer { run, compute: &compute, observer }))?;
        run.finish(&metrics, &files.results, &files.spent)?;
        Ok((model, metrics))
    }
}
