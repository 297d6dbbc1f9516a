//! Which files of a folder are its run's. Those alone are ever deleted or replaced.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use plonge_data::files::{self, MARKER};

use super::marker::Marker;
use super::{CHECKPOINT, COMPARISON, CONFIG, LOCK, LOG, METRICS, REPORT, Run, WEIGHTS, remove, unwritable};
use crate::guard::Protected;
use crate::settings::Settings;
use crate::{Error, Result};

/// What a run of any model may write.
const COMMON: [&str; 5] = [CONFIG, WEIGHTS, CHECKPOINT, LOG, METRICS];

/// How the title of each page that `report` writes ends.
pub const PAGE_TITLE_END: &str = " · plonge";

/// Whether `report` wrote this file. Pages are not in the marker, because reporting on a run does not change it.
pub fn is_page(path: &Path) -> bool {
    let mut start = Vec::new();
    let is_read = path.is_file() && File::open(path).and_then(|file| file.take(4096).read_to_end(&mut start)).is_ok();
    is_read && String::from_utf8_lossy(&start).contains(&format!("{PAGE_TITLE_END}</title>"))
}

/// The names that the run in `folder` has written or is about to, without its marker.
fn owned_names(folder: &Path) -> Result<BTreeSet<String>> {
    if !files::is_run(folder) {
        return Ok(BTreeSet::new());
    }
    let pages = [REPORT, COMPARISON].into_iter().filter(|name| is_page(&folder.join(name)));
    let marker = Marker::read(folder)?;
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
        } else if files::is_run(&path) {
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
        files::is_run(folder) && Marker::read(folder).map_or(path.exists(), has)
    }

    /// Takes the folder for a new run, which writes the `further` files beside those that all runs have.
    /// A run that is there stays whole until [`Run::begin`].
    pub fn claim(path: &Path, overwrite: bool, further: &[&str], protected: &Protected) -> Result<Self> {
        let wanted = [&COMMON, further].concat();
        let check = || {
            let shown = path.display();
            if Self::is_at(path) && !overwrite {
                return Err(Error::usage(format!(
                    "{shown} already holds a run; continue it with `plonge resume {shown}`, choose another --out, or replace it with --overwrite"
                )));
            }
            // A kill may leave the marker half written, before there is a run.
            let is_marker_free = files::is_run(path) || !path.join(MARKER).exists();
            protected.claim(path, &[MARKER], |_| is_marker_free)?;
            let owned = owned_names(path)?;
            protected.claim(path, &wanted, |name| owned.contains(name))?;
            owned_files(path)?.iter().try_for_each(|file| protected.check(file))
        };
        check()?;
        fs::create_dir_all(path).map_err(|cause| unwritable(path, cause))?;
        let run = Self { path: path.to_owned(), marker: Marker::new(&wanted), lock: None, device: None }.locked()?;
        check().map(|()| run)
    }

    /// Removes the run that is there, and records what is asked of the new one. From here on it can be resumed.
    pub fn begin(&mut self, settings: &Settings) -> Result<()> {
        let names = owned_names(&self.path)?;
        owned_files(&self.path)?.iter().try_for_each(|file| remove(file))?;
        // The folder of an inner run stays if the user has put files in it.
        names.iter().for_each(|name| _ = fs::remove_dir(self.path.join(name)));
        self.write_marker()?;
        self.write_config(settings)
    }

    /// Removes a run that was begun on data that proved unusable.
    pub(crate) fn abandon(self, keep_folder: bool) {
        let is_lock_ours = fs::metadata(self.path.join(LOCK)).is_ok_and(|lock| lock.len() == 0);
        for name in [CONFIG, MARKER].into_iter().chain(is_lock_ours.then_some(LOCK)) {
            fs::remove_file(self.path.join(name)).ok();
        }
        if !keep_folder {
            fs::remove_dir(&self.path).ok();
        }
    }
}
