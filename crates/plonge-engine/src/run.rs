//! The run folder: self-contained, movable, and written by one process at a time.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use plonge_data::files;
use serde::{Deserialize, Serialize};

use crate::settings::Settings;
use crate::{Error, Result};

pub const FORMAT: u32 = 1;

/// The pictures that a family may draw.
pub const PICTURE: &str = "disk.svg";
pub const HEAT_MAP: &str = "attention.svg";

/// How far each of a model's scores is trusted.
pub const BLEND: &str = "blend.json";

/// The folders of the runs that a run may hold.
pub const INNER_RUNS: [&str; 2] = ["first", "second"];

const MARKER: &str = "run.json";
const CONFIG: &str = "config.toml";
const CHECKPOINT: &str = "checkpoint.safetensors";
const WEIGHTS: &str = "weights.safetensors";
const LOG: &str = "log.jsonl";
const METRICS: &str = "metrics.json";

/// Every file that a run of any family may hold. Overwriting a run removes these and no others.
const OWN_FILES: [&str; 16] = [
    METRICS,
    CONFIG,
    CHECKPOINT,
    WEIGHTS,
    files::SUMMARY,
    files::SPLITS,
    files::NAMES,
    files::RELATION_NAMES,
    files::TOKENS,
    files::OTHER_NAMES,
    files::VECTORS,
    files::PAIRS,
    PICTURE,
    HEAT_MAP,
    BLEND,
    LOG,
];

#[derive(Serialize, Deserialize)]
struct Marker {
    format: u32,
}

#[derive(Debug)]
pub struct Run {
    path: PathBuf,
    /// Held while this process writes the run. The system releases it however the process ends.
    lock: Option<File>,
}

impl Run {
    /// Whether `path` holds a run that can be opened or resumed.
    pub fn is_at(path: &Path) -> bool {
        path.join(MARKER).exists() && path.join(CONFIG).exists()
    }

    /// Refuses a place that [`Run::create`] would refuse, before any slow work.
    pub fn check_free(path: &Path, overwrite: bool) -> Result<()> {
        let shown = path.display();
        if path.join(MARKER).exists() {
            if !overwrite && Self::is_at(path) {
                return Err(Error::usage(format!(
                    "{shown} already holds a run; continue it with `plonge resume {shown}`, choose another --out, or replace it with --overwrite"
                )));
            }
        } else if path.is_file() || OWN_FILES.iter().chain(&INNER_RUNS).any(|name| path.join(name).exists()) {
            return Err(Error::usage(format!(
                "{shown} is not a run, and writing one there would replace your files; choose another --out"
            )));
        }
        Ok(())
    }

    pub fn create(path: &Path, overwrite: bool) -> Result<Self> {
        Self::check_free(path, overwrite)?;
        fs::create_dir_all(path).map_err(|cause| unwritable(path, cause))?;
        let run = Self { path: path.to_owned(), lock: None }.locked()?;
        Self::check_free(path, overwrite)?;
        let inner = INNER_RUNS.map(|name| path.join(name)).into_iter().filter(|inner| inner.join(MARKER).exists());
        for folder in std::iter::once(path.to_owned()).chain(inner) {
            OWN_FILES.iter().try_for_each(|name| remove(&folder.join(name)))?;
        }
        files::write_json(&path.join(MARKER), &Marker { format: FORMAT })?;
        Ok(run)
    }

    /// Opens a run for reading.
    pub fn open(path: &Path) -> Result<Self> {
        if !path.join(MARKER).exists() {
            return Err(Error::usage(format!(
                "{} is not a run folder: it has no {MARKER}; give the folder that `plonge train` wrote",
                path.display()
            )));
        }
        let Marker { format } = files::read_json(&path.join(MARKER))?;
        if format != FORMAT {
            return Err(Error::usage(format!(
                "{} has run format {format} and this plonge reads format {FORMAT}; upgrade plonge",
                path.display()
            )));
        }
        Ok(Self { path: path.to_owned(), lock: None })
    }

    /// Takes the right to write.
    pub fn locked(mut self) -> Result<Self> {
        let path = self.path.join(".lock");
        let file = File::options().create(true).append(true).open(&path).map_err(|cause| unwritable(&path, cause))?;
        // Some network file systems have no locks, and are still worth training on.
        if let Err(fs::TryLockError::WouldBlock) = file.try_lock() {
            return Err(Error::usage(format!(
                "another process is writing {}; wait for it, or choose another folder",
                self.path.display()
            )));
        }
        self.lock = Some(file);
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

    /// The best weights so far, which an unfinished run may not have.
    pub fn open_weights(&self) -> Result<plonge_data::tensor_file::TensorFile> {
        if !self.weights_path().exists() && !self.is_finished() {
            return Err(Error::usage(format!(
                "{0} has no weights yet; finish it with `plonge resume {0}`",
                self.path.display()
            )));
        }
        Ok(plonge_data::tensor_file::TensorFile::open(&self.weights_path())?)
    }

    pub fn settings(&self) -> Result<Settings> {
        Settings::from_file(&self.path.join(CONFIG))
    }

    pub fn write_config(&self, config: &impl Serialize) -> Result<()> {
        let text = toml::to_string(config)
            .map_err(|cause| Error::usage(format!("the config cannot be written as TOML: {cause}")))?;
        Ok(files::write_text(&self.path.join(CONFIG), &text)?)
    }

    /// The metrics are written last.
    pub fn is_finished(&self) -> bool {
        self.path.join(METRICS).exists()
    }

    pub fn write_metrics(&self, metrics: &impl Serialize) -> Result<()> {
        files::write_json(&self.path.join(METRICS), metrics)?;
        remove(&self.path.join(files::TOKENS))
    }

    pub fn metrics<T: serde::de::DeserializeOwned>(&self) -> Result<T> {
        Ok(files::read_json(&self.path.join(METRICS))?)
    }

    /// Adds a line to the log, and returns the log's length.
    pub(crate) fn log(&self, line: &impl Serialize) -> Result<u64> {
        self.with_log(|mut log| {
            log.write_all((serde_json::to_string(line)? + "\n").as_bytes())?;
            Ok(log.metadata()?.len())
        })
    }

    /// Forgets what was logged after a checkpoint, since it is about to be done again.
    pub(crate) fn cut_log(&self, length: u64) -> Result<()> {
        self.with_log(|log| {
            let length = length.min(log.metadata()?.len());
            File::options().write(true).open(self.path.join(LOG))?.set_len(length)
        })
    }

    fn with_log<T>(&self, work: impl FnOnce(File) -> std::io::Result<T>) -> Result<T> {
        let path = self.path.join(LOG);
        File::options().create(true).append(true).open(&path).and_then(work).map_err(|cause| unwritable(&path, cause))
    }
}

fn remove(path: &Path) -> Result<()> {
    if path.exists() { fs::remove_file(path).map_err(|cause| unwritable(path, cause)) } else { Ok(()) }
}

fn unwritable(path: &Path, cause: std::io::Error) -> Error {
    plonge_data::Error::unwritable(path, cause).into()
}
