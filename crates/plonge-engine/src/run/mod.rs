//! A run, in a folder or in memory: self-contained, movable, and written by one process at a time.

mod checksums;
mod copies;
mod log;
mod marker;

mod ownership;

use std::fs::{self, File};
use std::path::{Path, PathBuf};

pub use copies::Files;
pub(crate) use marker::CHECKPOINT;
pub use marker::{FORMAT, WEIGHTS};
use marker::{LOCK, METRICS, Marker};
pub use ownership::Destination;
use plonge_data::Store;
use plonge_data::layout::{self, CONFIG, MARKER};
use plonge_data::tensor_file::TensorFile;

use crate::device::DeviceChoice;
use crate::settings::Settings;
use crate::{Advice, Error, Result};

#[derive(Debug)]
pub struct Run {
    store: Store,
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
        layout::is_run(path) && path.join(CONFIG).exists()
    }

    /// Opens a run for reading, and refuses one whose files have changed.
    pub fn open(path: &Path) -> Result<Self> {
        Self::open_in(Store::folder(path))
    }

    pub fn open_in(store: Store) -> Result<Self> {
        if !store.has(MARKER) {
            return Err(Error::usage(format!(
                "{} is not a run folder: it has no {MARKER}; give the folder that training wrote",
                store.path().display()
            )));
        }
        let run = Self { marker: Marker::read(&store)?, store, lock: None, device: None };
        run.verify_on_opening().map(|()| run)
    }

    /// Has `resume` go on with another device than the config names.
    #[must_use]
    pub fn on_device(self, device: Option<DeviceChoice>) -> Self {
        Self { device, ..self }
    }

    /// Takes the right to write, and takes in what was written until then.
    pub(crate) fn reopen_locked(self) -> Result<Self> {
        let mut run = self.locked()?;
        run.marker = Marker::read(&run.store)?;
        Ok(run)
    }

    fn locked(mut self) -> Result<Self> {
        let path = self.store.path_of(LOCK);
        let file = open_lock(&path)?;
        // Some network file systems have no locks, and are still worth training on.
        if let Err(fs::TryLockError::WouldBlock) = file.try_lock() {
            return Err(Error::usage(format!(
                "another process is writing {}; wait for it, or choose another folder",
                self.path().display()
            )));
        }
        self.lock = Some(Lock(file));
        Ok(self)
    }

    /// Empty for a run in memory.
    pub fn path(&self) -> &Path {
        self.store.path()
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    /// Whether this file is one that the run has written or will write. A run of an earlier release has fewer.
    pub fn lists(&self, name: &str) -> bool {
        self.marker.owned().any(|own| own == name)
    }

    /// None unless there is one on disk.
    pub(crate) fn checkpoint_path(&self) -> Option<PathBuf> {
        (!self.store.is_in_memory() && self.store.has(CHECKPOINT)).then(|| self.store.path_of(CHECKPOINT))
    }

    pub(crate) fn open_checkpoint(&self) -> Result<Option<TensorFile>> {
        Ok(self.store.has(CHECKPOINT).then(|| TensorFile::open(&self.store, CHECKPOINT)).transpose()?)
    }

    /// Refuses a run that has nothing to answer with yet.
    pub fn require_weights(&self) -> Result<()> {
        if self.store.has(WEIGHTS) { Ok(()) } else { self.require_finished() }
    }

    pub fn require_finished(&self) -> Result<()> {
        if self.is_finished() { Ok(()) } else { Err(self.unfinished()) }
    }

    /// The refusal of what only a finished run can do.
    pub fn unfinished(&self) -> Error {
        Error::refused(format!("{} is not finished", self.path().display()), Advice::Resume(self.path().into()))
    }

    /// Lets other processes write the folder again.
    pub(crate) fn unlock(&mut self) {
        self.lock = None;
    }

    /// The best weights so far.
    pub fn open_weights(&self) -> Result<TensorFile> {
        self.require_weights()?;
        Ok(TensorFile::open(&self.store, WEIGHTS)?)
    }

    pub fn settings(&self) -> Result<Settings> {
        let saved = Settings::parse(&self.store.read_text(CONFIG)?, &self.store.path_of(CONFIG))?.recorded();
        Ok(match self.device {
            Some(device) => saved.with("device", device),
            None => saved,
        })
    }

    pub(crate) fn write_config(&self, settings: &Settings) -> Result<()> {
        Ok(self.store.write_bytes(CONFIG, settings.to_lasting_toml().into())?)
    }

    /// The metrics are written last.
    pub fn is_finished(&self) -> bool {
        self.store.has(METRICS)
    }

    pub fn metrics<T: serde::de::DeserializeOwned>(&self) -> Result<T> {
        self.require_finished()?;
        Ok(self.store.read_json(METRICS)?)
    }
}

/// Opens a file that is only ever locked. Windows locks none that is open for appending alone.
pub fn open_lock(path: &Path) -> Result<File> {
    File::options()
        .create(true)
        .read(true)
        .append(true)
        .open(path)
        .map_err(|cause| plonge_data::Error::unwritable(path, cause).into())
}
