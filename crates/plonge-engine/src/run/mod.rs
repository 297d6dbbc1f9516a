//! The run folder: self-contained, movable, and written by one process at a time.

mod log;
mod marker;

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use plonge_data::files::{self, MARKER};
use plonge_data::tensor_file::TensorFile;
use serde::Serialize;

pub use marker::FORMAT;

use crate::device::DeviceChoice;
use crate::settings::Settings;
use crate::{Error, Result};
use marker::Marker;

/// The pictures that a family may draw.
pub const PICTURE: &str = "disk.svg";
pub const HEAT_MAP: &str = "attention.svg";
pub const REPORT: &str = "report.html";
pub const COMPARISON: &str = "comparison.html";
/// What was fitted on validation data to turn scores into probabilities.
pub const CALIBRATION: &str = "calibration.json";
/// The folders of the runs that a run may hold.
pub const INNER_RUNS: [&str; 2] = ["first", "second"];

const CONFIG: &str = "config.toml";
const CHECKPOINT: &str = "checkpoint.safetensors";
const WEIGHTS: &str = "weights.safetensors";
const LOG: &str = "log.jsonl";
const METRICS: &str = "metrics.json";
const LOCK: &str = ".lock";

/// What is written before training, and never changes.
const DATA: [&str; 10] = [
    CONFIG,
    files::SUMMARY,
    files::SPLITS,
    files::NAMES,
    files::RELATION_NAMES,
    files::TOKENS,
    files::OTHER_NAMES,
    files::FORMER,
    files::VECTORS,
    files::PAIRS,
];
/// What stops changing when the run is finished.
const RESULTS: [&str; 3] = [WEIGHTS, CALIBRATION, LOG];

/// Every file that a run of any family may hold. Overwriting a run removes these and no others.
fn own_files() -> impl Iterator<Item = &'static str> {
    [METRICS].into_iter().chain(DATA).chain(RESULTS).chain([CHECKPOINT, PICTURE, HEAT_MAP, REPORT, COMPARISON])
}

#[derive(Debug)]
pub struct Run {
    path: PathBuf,
    marker: Marker,
    /// Held while this process writes the run. The system releases it however the process ends.
    lock: Option<Lock>,
    /// In place of the config's.
    device: Option<DeviceChoice>,
}

#[derive(Debug)]
struct Lock(File);

/// Closing would not do: a child that another thread is just starting holds the file too.
impl Drop for Lock {
    fn drop(&mut self) {
        self.0.unlock().ok();
    }
}

impl Run {
    /// Whether `path` holds a run that can be opened or resumed.
    pub fn is_at(path: &Path) -> bool {
        path.join(MARKER).exists() && path.join(CONFIG).exists()
    }

    /// Takes the folder for a new run. A run that is there stays whole until [`Run::begin`].
    pub fn claim(path: &Path, overwrite: bool) -> Result<Self> {
        let check = || {
            let shown = path.display();
            if Self::is_at(path) && !overwrite {
                Err(Error::usage(format!(
                    "{shown} already holds a run; continue it with `plonge resume {shown}`, choose another --out, or replace it with --overwrite"
                )))
            } else if !path.join(MARKER).exists()
                && (path.is_file() || own_files().chain(INNER_RUNS).any(|name| path.join(name).exists()))
            {
                Err(Error::usage(format!(
                    "{shown} is not a run, and writing one there would replace your files; choose another --out"
                )))
            } else {
                Ok(())
            }
        };
        check()?;
        fs::create_dir_all(path).map_err(|cause| unwritable(path, cause))?;
        let run = Self { path: path.to_owned(), marker: Marker::default(), lock: None, device: None }.locked()?;
        check().map(|()| run)
    }

    /// Empties the run, and records what is asked of it. From here on it can be resumed.
    pub fn begin(&mut self, settings: &Settings) -> Result<()> {
        let inner = INNER_RUNS.map(|name| self.path.join(name)).into_iter().filter(|inner| inner.join(MARKER).exists());
        for folder in std::iter::once(self.path.clone()).chain(inner) {
            own_files().try_for_each(|name| remove(&folder.join(name)))?;
        }
        self.marker = Marker::default();
        self.write_marker()?;
        self.write_config(settings)
    }

    /// Removes a run that was begun on data that proved unusable.
    pub(crate) fn abandon(self, keep_folder: bool) {
        [CONFIG, MARKER, LOCK].iter().for_each(|name| _ = fs::remove_file(self.path.join(name)));
        if !keep_folder {
            fs::remove_dir(&self.path).ok();
        }
    }

    /// Opens a run for reading, and refuses one whose files have changed.
    pub fn open(path: &Path) -> Result<Self> {
        if !path.join(MARKER).exists() {
            return Err(Error::usage(format!(
                "{} is not a run folder: it has no {MARKER}; give the folder that `plonge train` wrote",
                path.display()
            )));
        }
        let run = Self { path: path.to_owned(), marker: Marker::read(path)?, lock: None, device: None };
        let results = [METRICS, WEIGHTS, CALIBRATION].into_iter().filter(|_| run.is_finished());
        DATA.into_iter().chain(results).try_for_each(|name| run.verify(name))?;
        Ok(run)
    }

    /// Has `resume` go on with another device than the config names.
    #[must_use]
    pub fn on_device(self, device: Option<DeviceChoice>) -> Self {
        Self { device, ..self }
    }

    /// Takes the right to write, and takes in what was written until then.
    pub(crate) fn reopen_locked(self) -> Result<Self> {
        let mut run = self.locked()?;
        run.marker = Marker::read(&run.path)?;
        Ok(run)
    }

    fn locked(mut self) -> Result<Self> {
        let path = self.path.join(LOCK);
        let file = File::options().create(true).append(true).open(&path).map_err(|cause| unwritable(&path, cause))?;
        // Some network file systems have no locks, and are still worth training on.
        if let Err(fs::TryLockError::WouldBlock) = file.try_lock() {
            return Err(Error::usage(format!(
                "another process is writing {}; wait for it, or choose another folder",
                self.path.display()
            )));
        }
        self.lock = Some(Lock(file));
        Ok(self)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn checkpoint_path(&self) -> PathBuf {
        self.path.join(CHECKPOINT)
    }

    pub fn weights_path(&self) -> PathBuf {
        self.path.join(WEIGHTS)
    }

    /// Refuses a run that has nothing to answer with yet.
    pub fn require_weights(&self) -> Result<()> {
        if self.weights_path().exists() { Ok(()) } else { self.require_finished() }
    }

    pub fn require_finished(&self) -> Result<()> {
        let unfinished = format!("{0} is not finished; continue it with `plonge resume {0}`", self.path.display());
        if self.is_finished() { Ok(()) } else { Err(Error::usage(unfinished)) }
    }

    /// The best weights so far.
    pub fn open_weights(&self) -> Result<TensorFile> {
        self.require_weights()?;
        Ok(TensorFile::open(&self.weights_path())?)
    }

    pub fn settings(&self) -> Result<Settings> {
        let saved = Settings::from_file(&self.path.join(CONFIG))?;
        Ok(self.device.into_iter().fold(saved, |settings, device| settings.with("device", device)))
    }

    pub(crate) fn write_config(&self, settings: &Settings) -> Result<()> {
        Ok(files::write_text(&self.path.join(CONFIG), &settings.to_lasting_toml())?)
    }

    /// The metrics are written last.
    pub fn is_finished(&self) -> bool {
        self.path.join(METRICS).exists()
    }

    pub(crate) fn finish(&mut self, metrics: &impl Serialize) -> Result<()> {
        let (path, mut text) = (self.path.join(METRICS), Vec::new());
        files::json_into(&mut text, metrics).map_err(|cause| unwritable(&path, cause))?;
        self.seal_results(&text)?;
        files::write(&path, |out| std::io::Write::write_all(out, &text))?;
        remove(&self.path.join(files::TOKENS))
    }

    pub fn metrics<T: serde::de::DeserializeOwned>(&self) -> Result<T> {
        self.require_finished()?;
        Ok(files::read_json(&self.path.join(METRICS))?)
    }
}

fn remove(path: &Path) -> Result<()> {
    if path.exists() { fs::remove_file(path).map_err(|cause| unwritable(path, cause)) } else { Ok(()) }
}

fn unwritable(path: &Path, cause: std::io::Error) -> Error {
    plonge_data::Error::unwritable(path, cause).into()
}
