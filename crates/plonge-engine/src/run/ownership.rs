//! Which files of a folder are its run's. Those alone are ever deleted or replaced.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use plonge_data::layout::{self, CONFIG, MARKER};
use plonge_data::store::remove_file;
use plonge_data::{Store, files};

use super::Run;
use super::marker::{CHECKPOINT, LOCK, LOG, METRICS, Marker, WEIGHTS};
use crate::guard::Protected;
use crate::settings::Settings;
use crate::{Advice, Error, Result};

/// What a run of any model may write.
const COMMON: [&str; 5] = [CONFIG, WEIGHTS, CHECKPOINT, LOG, METRICS];

/// The folder of a new run.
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

/// The names that the run in `folder` has written or is about to, without its marker.
fn owned_names(folder: &Path) -> Result<BTreeSet<String>> {
    if !layout::is_run(folder) {
        return Ok(BTreeSet::new());
    }
    let pages = layout::PAGES.into_iter().filter(|name| layout::is_page(&folder.join(name)));
    let marker = Marker::read(&Store::folder(folder))?;
    Ok(marker.owned().map(str::to_owned).chain(pages.map(str::to_owned)).collect())
}

/// The files of the run in `folder`, with all those of the runs inside it. The metrics come first, so that a run
/// whose removal is cut short does not pass for finished.
fn owned_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut names: Vec<String> = owned_names(folder)?.into_iter().collect();
    names.sort_by_key(|name| name != METRICS);
    let mut all = Vec::new();
    for path in names.iter().map(|name| folder.join(name)) {
        if !fs::symlink_metadata(&path).is_ok_and(|found| found.is_dir()) {
            let partial = files::with_suffix(&path, files::PARTIAL);
            all.push(path);
            all.push(partial);
        } else if layout::is_run(&path) {
            all.extend(owned_files(&path)?);
            all.extend([path.join(LOCK), path.join(MARKER)]);
        }
    }
    Ok(all)
}

impl Run {
    /// Whether `path` is a file of the run in its folder. Of a run that cannot be read, any file may be.
    pub(crate) fn owns(path: &Path) -> bool {
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { return false };
        let has = |marker: Marker| marker.owned().chain([MARKER, LOCK]).any(|own| name == own);
        layout::is_run(folder) && Marker::read(&Store::folder(folder)).map_or(path.exists(), has)
    }

    /// Takes the folder for a new run, which writes the `further` files beside those that all runs have.
    /// A run that is there stays whole until [`Run::begin`].
    pub fn claim(
        Destination { path, overwrite }: Destination<'_>,
        further: &[&str],
        protected: &Protected,
    ) -> Result<Self> {
        let wanted = [&COMMON, further].concat();
        let check = || {
            if Self::is_at(path) && !overwrite {
                let problem = format!("{} already holds a run", path.display());
                return Err(Error::refused(problem, Advice::ResumeOrOverwrite(path.into())));
            }
            // A kill may leave the marker half written, before there is a run.
            let is_marker_free = layout::is_run(path) || !path.join(MARKER).exists();
            protected.claim(path, &[MARKER], |_| is_marker_free)?;
            let owned = owned_names(path)?;
            protected.claim(path, &wanted, |name| owned.contains(name))?;
            owned_files(path)?.iter().try_for_each(|file| protected.check(file))
        };
        check()?;
        fs::create_dir_all(path).map_err(|cause| plonge_data::Error::unwritable(path, cause))?;
        let run =
            Self { store: Store::folder(path), marker: Marker::new(&wanted), lock: None, device: None }.locked()?;
        check().map(|()| run)
    }

    /// Like [`Run::claim`], in a store in memory.
    pub(crate) fn in_memory(store: Store, further: &[&str]) -> Self {
        Self { store, marker: Marker::new(&[&COMMON, further].concat()), lock: None, device: None }
    }

    pub(super) fn remove_earlier(&self) -> Result<()> {
        if self.store.is_in_memory() {
            return Ok(());
        }
        let names = owned_names(self.path())?;
        owned_files(self.path())?.iter().try_for_each(|file| remove_file(file))?;
        for name in names {
            // The folder of an inner run stays if the user has put files in it.
            fs::remove_dir(self.store.path_of(&name)).ok();
        }
        Ok(())
    }

    /// Removes the run that is there, and records what is asked of the new one. From here on it can be resumed.
    pub fn begin(&mut self, settings: &Settings) -> Result<()> {
        self.remove_earlier()?;
        self.write_marker()?;
        self.write_config(settings)
    }

    /// Removes a run that was begun on data that proved unusable.
    pub(crate) fn abandon(self, keep_folder: bool) {
        let is_lock_ours = fs::metadata(self.store.path_of(LOCK)).is_ok_and(|lock| lock.len() == 0);
        for name in [CONFIG, MARKER].into_iter().chain(is_lock_ours.then_some(LOCK)) {
            fs::remove_file(self.store.path_of(name)).ok();
        }
        if !keep_folder {
            fs::remove_dir(self.path()).ok();
        }
    }
}
