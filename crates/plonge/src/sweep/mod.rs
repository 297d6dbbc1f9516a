//! A search over config keys. Each trial is a run of its own, and the runs are all the state there is.

mod space;
mod stopping;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use plonge_data::files;
use plonge_engine::learner::SelectionMetric;
use plonge_engine::run::open_lock;
use plonge_engine::settings::IN_MEMORY;
use plonge_engine::train::{EpochReport, Progress};
use serde::Serialize;
use space::Space;
use stopping::Field;

use crate::registry::with_paths_located;
use crate::{Data, Error, Model, Observer, Protected, Result, Run, Settings, family, family_of};

const PLAN: &str = "sweep.toml";
/// The first line of a plan, which tells it from a config of the user's.
const PLAN_HEADING: &str = "# The plan of the sweep in this folder. plonge writes this file.\n";
const BEST: &str = "best.toml";
const LOCK: &str = ".lock";
const TABLE: &str = "trials.json";
/// In the folder of a trial whose loss stopped being finite.
const DIVERGED: &str = "diverged";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Finished,
    Stopped,
    Diverged,
}

#[derive(Clone, Debug, Serialize)]
pub struct Trial {
    /// From 1.
    pub number: usize,
    pub values: toml::Table,
    pub status: Status,
    /// The epoch after which it was stopped.
    pub stopped_at: Option<usize>,
    /// On validation data. For a stopped trial, its best until then.
    pub figure: Option<f64>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Results {
    /// What the figures are.
    pub measure: Option<&'static str>,
    pub trials: Vec<Trial>,
    /// The number of the best finished trial. None where only one was asked for.
    pub best: Option<usize>,
}

pub struct Sweep {
    base: Settings,
    space: Space,
    /// For each trial, the keys that have no effect in it though they have in another.
    skipped: Vec<Vec<String>>,
    /// Its settings as a config file.
    plan: String,
    protected: Protected,
    folder: PathBuf,
    data: Box<DataOfTrial>,
}

/// Gives a trial with these settings its data.
type DataOfTrial = dyn Fn(&Settings) -> Result<Data> + Send + Sync;

/// What a trial's folder holds.
struct Record {
    log: Vec<EpochReport>,
    epochs: usize,
    selection: Option<SelectionMetric>,
    diverged: bool,
}

fn trial_name(number: usize) -> String {
    format!("trial-{number}")
}

fn planned_epochs(run: &Run) -> Result<usize> {
    Ok(run.settings()?.get("training.epochs")?.unwrap_or(0))
}

impl Sweep {
    /// Checks the settings of every trial, for a sweep in `folder`. It writes nothing.
    pub fn new(settings: &Settings, folder: impl AsRef<Path>) -> Result<Self> {
        let settings = &with_paths_located(settings);
        let mut base = settings.clone();
        let space = Space::take(&mut base)?;
        let protected = Protected::default().with_files(settings.config_files()).with_files(settings.paths());
        let folder = folder.as_ref().to_owned();
        let mut sweep = Self {
            base,
            space,
            skipped: Vec::new(),
            plan: settings.to_lasting_toml(),
            protected,
            folder,
            data: Box::new(|_| Ok(Data::AtPath)),
        };
        let mut idle = Vec::new();
        for trial in (1..=sweep.trials()).map(|number| sweep.settings(number)) {
            let own = family(&trial)?.idle(&trial)?;
            let reason = |key: &str| Some((key.to_owned(), own.iter().find(|idle| idle.covers(key))?.reason));
            idle.push(trial.given_keys().filter_map(reason).collect::<BTreeMap<_, _>>());
        }
        let is_always_idle = |key: &String| idle.iter().all(|keys| keys.contains_key(key));
        if let Some(key) = sweep.space.keys.iter().find(|key| is_always_idle(key)) {
            return Err(
                settings.refuse(&format!("sweep.space.{key}"), format!("has no effect {}; leave it out", idle[0][key]))
            );
        }
        sweep.skipped =
            idle.iter().map(|keys| keys.keys().filter(|key| !is_always_idle(key)).cloned().collect()).collect();
        Ok(sweep)
    }

    /// Like [`Sweep::new`], on `data` that a program gives. Nothing shows that it is the data of earlier trials, so a
    /// folder that has any is refused.
    pub fn of_data(
        settings: &Settings,
        data: impl Fn(&Settings) -> Result<Data> + Send + Sync + 'static,
        folder: impl AsRef<Path>,
    ) -> Result<Self> {
        let sweep = Self::new(&settings.clone().with("data.path", IN_MEMORY), folder)?;
        if sweep.has_begun() {
            return Err(Error::bad_destination(&sweep.folder, "holds a sweep, and only one on files can be continued"));
        }
        Ok(Self { data: Box::new(data), ..sweep })
    }

    fn has_begun(&self) -> bool {
        (1..=self.trials()).any(|number| self.path(number).exists())
    }

    /// Refuses a folder that holds another sweep, or files of the user's that this one would replace. True if the plan
    /// is there already.
    fn check_folder(&self) -> Result<bool> {
        let earlier = fs::read_to_string(self.folder.join(PLAN)).unwrap_or_default();
        let is_planned = earlier.strip_prefix(PLAN_HEADING).unwrap_or(&earlier) == self.plan;
        let has_begun = self.has_begun();
        // The plans of the first release have no heading.
        let is_sweep = earlier.starts_with(PLAN_HEADING) || (is_planned && has_begun);
        if !is_planned && is_sweep && has_begun {
            return Err(Error::bad_destination(&self.folder, "holds a sweep with other settings"));
        }
        let trials: Vec<String> = (1..=self.trials()).map(trial_name).collect();
        let results = [BEST, TABLE].into_iter().chain(trials.iter().map(String::as_str));
        let wanted: Vec<&str> = results.chain((!is_planned).then_some(PLAN)).collect();
        self.protected.claim(&self.folder, &wanted, |_| is_sweep).map(|()| is_planned)
    }

    /// Begins the sweep in its folder, or takes it up again.
    fn begin(&self) -> Result<()> {
        // Other processes may be beginning the same sweep, and what they write is seen whole only under the lock.
        if !self.folder.join(LOCK).exists() {
            self.check_folder()
                .or_else(|error| if self.folder.join(LOCK).exists() { Ok(false) } else { Err(error) })?;
        }
        let _alone = self.lock()?;
        if !self.check_folder()? {
            files::write_text(&self.folder.join(PLAN), &format!("{PLAN_HEADING}{}", self.plan))?;
        }
        Ok(())
    }

    /// Waits for the other processes that write the sweep's own files.
    fn lock(&self) -> Result<File> {
        fs::create_dir_all(&self.folder).map_err(|cause| plonge_data::Error::unwritable(&self.folder, cause))?;
        open_lock(&self.folder.join(LOCK)).inspect(|file| _ = file.lock())
    }

    pub fn trials(&self) -> usize {
        self.space.trials.len()
    }

    fn values(&self, number: usize) -> toml::Table {
        self.space.keys.iter().cloned().zip(self.space.trials[number - 1].iter().cloned()).collect()
    }

    fn settings(&self, number: usize) -> Settings {
        let is_skipped = |key: &str| self.skipped.get(number - 1).is_some_and(|keys| keys.iter().any(|own| own == key));
        self.base.clone().with("", self.values(number)).without(is_skipped)
    }

    /// The run folder of a trial.
    pub fn path(&self, number: usize) -> PathBuf {
        self.folder.join(trial_name(number))
    }

    fn record(&self, number: usize) -> Result<Option<Record>> {
        let path = self.path(number);
        if !Run::is_at(&path) {
            return Ok(None);
        }
        let run = Run::open(&path)?;
        run.verify_inputs()?;
        let unmeasured = || {
            Error::usage(
                "this run has no validation figure to choose by; hold data out, or for words set evaluation.sets",
            )
        };
        let selection =
            run.is_finished().then(|| family_of(&run)?.figures(&run)?.1.ok_or_else(unmeasured)).transpose()?;
        Ok(Some(Record {
            log: run.epochs()?,
            epochs: planned_epochs(&run)?,
            selection,
            diverged: path.join(DIVERGED).exists(),
        }))
    }

    /// None until the trial is over. It then joins the `field`.
    fn settle(&self, number: usize, field: &mut Field) -> Result<Option<(Trial, Option<SelectionMetric>)>> {
        let Some(Record { log, epochs, selection, diverged }) = self.record(number)? else { return Ok(None) };
        let (status, stopped_at, figure) = match (field.stop(&log, epochs), selection) {
            (Some((_, mark)), _) => (Status::Stopped, Some(mark.epoch), Some(mark.figure)),
            (None, Some(selection)) => (Status::Finished, None, Some(selection.figure)),
            (None, None) if diverged => (Status::Diverged, None, None),
            (None, None) => return Ok(None),
        };
        if self.space.stop_early {
            field.add(&log, epochs);
        }
        let selection = selection.filter(|_| status == Status::Finished);
        Ok(Some((Trial { number, values: self.values(number), status, stopped_at, figure }, selection)))
    }

    /// Trains the trial until it is over, if it is not.
    fn complete(
        &self,
        number: usize,
        field: &mut Field,
        observer: &dyn Observer,
    ) -> Result<(Trial, Option<SelectionMetric>)> {
        if let Some(settled) = self.settle(number, field)? {
            return Ok(settled);
        }
        let path = self.path(number);
        let values = toml::Value::Table(self.values(number));
        observer.note(&format!("trial {number} of {}: {values}", self.trials()));
        let referee = Referee { path: &path, field, observer, is_stopped: AtomicBool::new(false) };
        let outcome = match Run::is_at(&path) {
            true => crate::resume(&path, &referee).map(drop),
            false => {
                let settings = self.settings(number);
                Model::train(&settings, (self.data)(&settings)?, Some((&path).into()), &referee).map(drop)
            }
        };
        match outcome {
            Err(Error::Diverged { .. } | Error::NonFiniteScore) => files::write_text(&path.join(DIVERGED), "")?,
            Err(Error::Interrupted { .. }) if !observer.should_stop() => {}
            Err(Error::Interrupted { .. }) => return Err(Error::SweepInterrupted),
            other => other?,
        }
        self.settle(number, field)?.ok_or(Error::SweepInterrupted)
    }

    /// Runs each trial that is not over, and writes the table and the best config.
    pub fn run(&self, observer: &dyn Observer) -> Result<Results> {
        self.begin()?;
        let mut field = Field::default();
        let settled = (1..=self.trials()).map(|number| self.complete(number, &mut field, observer));
        let (trials, selections): (Vec<Trial>, Vec<Option<SelectionMetric>>) = settled.collect::<Result<_>>()?;
        let finished = selections.iter().enumerate().filter_map(|(i, selection)| Some((i + 1, (*selection)?)));
        let best = finished.rev().max_by(|a, b| a.1.figure.total_cmp(&b.1.figure));
        let results = Results {
            measure: best.map(|(_, selection)| selection.name),
            trials,
            best: best.map(|(number, _)| number),
        };
        let _alone = self.lock()?;
        files::write_json(&self.folder.join(TABLE), &results)?;
        if let Some(number) = results.best {
            // A sweep has one outcome, so a config that is there is either this one or the user's edit of it.
            if !self.folder.join(BEST).exists() {
                files::write_text(&self.folder.join(BEST), &self.settings(number).to_lasting_toml())?;
            }
            observer.note(&format!(
                "the best config is {}, and its run {}",
                self.folder.join(BEST).display(),
                self.path(number).display()
            ));
        }
        Ok(results)
    }

    /// Runs one trial. It can be stopped early only if all before it are over.
    pub fn run_trial(&self, number: usize, observer: &dyn Observer) -> Result<Results> {
        if !(1..=self.trials()).contains(&number) {
            return Err(Error::usage(format!("the trial must be from 1 to {}", self.trials())));
        }
        self.begin()?;
        let mut field = Field::default();
        // A trial that another process is just beginning or saving counts as not over.
        if !(1..number).all(|earlier| matches!(self.settle(earlier, &mut field), Ok(Some(_)))) {
            field = Field::default();
        }
        let (trial, selection) = self.complete(number, &mut field, observer)?;
        Ok(Results { measure: selection.map(|selection| selection.name), trials: vec![trial], best: None })
    }
}

/// Passes progress on, and ends a trial that the rule stops.
struct Referee<'a> {
    path: &'a Path,
    field: &'a Field,
    observer: &'a dyn Observer,
    is_stopped: AtomicBool,
}

impl Observer for Referee<'_> {
    fn step(&self, progress: Progress) {
        self.observer.step(progress);
    }

    fn epoch(&self, report: &EpochReport) {
        let is_stopped = |run: Run| Ok(self.field.stop(&run.epochs()?, planned_epochs(&run)?).is_some());
        if report.validation.is_some() && Run::open(self.path).and_then(is_stopped).is_ok_and(|stop| stop) {
            self.is_stopped.store(true, Ordering::Relaxed);
        }
    }

    fn should_stop(&self) -> bool {
        self.is_stopped.load(Ordering::Relaxed) || self.observer.should_stop()
    }
}
