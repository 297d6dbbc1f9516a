//! The run folder: self-contained, movable, and written by one process at a time.

mod log;
mod marker;
mod migration;
mod ownership;

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use plonge_data::files::{self, MARKER};
use plonge_data::tensor_file::TensorFile;
use serde::Serialize;

pub use marker::FORMAT;
pub use ownership::{PAGE_TITLE_END, is_page};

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

pub(crate) const CONFIG: &str = "config.toml";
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
        files::is_run(path) && path.join(CONFIG).exists()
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
        let file = open_lock(&path)?;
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
        if self.marker.owned().any(|name| name == files::TOKENS) {
            remove(&self.path.join(files::TOKENS))
        } else {
            Ok(())
        }
    }

    pub fn metrics<T: serde::de::DeserializeOwned>(&self) -> Result<T> {
        self.require_finished()?;
        Ok(files::read_json(&self.path.join(METRICS))?)
    }
}

/// Opens a file that is only ever locked. Windows locks none that is open for appending alone.
pub fn open_lock(path: &Path) -> Result<File> {
    File::options().create(true).read(true).append(true).open(path).map_err(|cause| unwritable(path, cause))
}

fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(cause) if cause.kind() != std::io::ErrorKind::NotFound => Err(unwritable(path, cause)),
        _ => Ok(()),
    }
}

fn unwritable(path: &Path, cause: std::io::Error) -> Error {
    plonge_data::Error::unwritable(path, cause).into()
}
