//! The files that a command has read, and the names that it may take in a folder.

use std::fs;
use std::path::{Component, Path, PathBuf};

use plonge_data::checksum::Checksum;
use plonge_data::{files, layout};

use crate::settings::Settings;
use crate::{Error, Result};

pub(super) const STANDARD_OUTPUT: &str = "-";

pub(super) const NOT_OURS: &str = "was not written by plonge here, and going on would replace your files";

/// The files beside a SQLite file that hold its latest changes.
pub(super) const SQLITE_LOGS: [&str; 2] = ["-wal", "-journal"];

/// Whether a model would read a new file, given its path inside the folder of the data.
pub type WouldRead = fn(&Path) -> bool;

/// What a command or its run reads, and so must not write.
#[derive(Clone, Debug, Default)]
pub struct Protected {
    files: Vec<PathBuf>,
    /// Of a run's inputs that are no longer where it read them.
    moved: Vec<Checksum>,
    folders: Vec<(PathBuf, WouldRead)>,
}

fn is_same_file(a: &Path, b: &Path) -> bool {
    // The comparison opens both, and would wait for a pipe.
    a.is_file() && b.is_file() && same_file::is_same_file(a, b).is_ok_and(|same| same)
}

/// `path` without links, whether or not its last part is there yet.
pub(super) fn resolved(path: &Path) -> Option<PathBuf> {
    let in_its_folder = || Some(std::path::absolute(path).ok()?.parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_its_folder)
}

/// The [`WouldRead`] of a model that reads all the files under a folder.
pub fn is_shown(path: &Path) -> bool {
    path.components().all(|part| !matches!(part, Component::Normal(name) if name.as_encoded_bytes().starts_with(b".")))
}

impl Protected {
    #[must_use]
    pub fn with_files(mut self, files: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        self.files.extend(files.into_iter().map(Into::into));
        self
    }

    /// A file that a run has read. If it has been moved since, it is known by its checksum.
    pub(crate) fn with_input(mut self, path: &Path, checksum: Checksum) -> Self {
        if path.is_file() {
            self.files.push(path.to_owned())
        } else {
            self.moved.push(checksum)
        }
        self
    }

    /// The files and the folders of data that `settings` name.
    #[must_use]
    pub fn with_paths_of(mut self, settings: &Settings, would_read: WouldRead) -> Self {
        for path in settings.paths() {
            match path.canonicalize() {
                Ok(folder) if folder.is_dir() && !layout::is_run(&folder) => self.folders.push((folder, would_read)),
                _ => self.files.push(path),
            }
        }
        self
    }

    #[must_use]
    pub fn and(mut self, other: Self) -> Self {
        self.files.extend(other.files);
        self.moved.extend(other.moved);
        self.folders.extend(other.folders);
        self
    }

    fn is_input(&self, path: &Path) -> bool {
        let was_moved_here = || Checksum::of_file(path).is_ok_and(|checksum| self.moved.contains(&checksum));
        path.is_file()
            && (self.files.iter().any(|file| is_same_file(file, path)) || (!self.moved.is_empty() && was_moved_here()))
    }

    /// The folder of data whose next reading would take in a file at `path`.
    pub(super) fn reader_of(&self, path: &Path) -> Option<&Path> {
        let path = resolved(path)?;
        let takes_in = |(folder, would_read): &&(PathBuf, WouldRead)| {
            let is_in_a_run = || path.ancestors().skip(1).take_while(|above| above != folder).any(layout::is_run);
            path.strip_prefix(folder).is_ok_and(would_read) && !is_in_a_run()
        };
        self.folders.iter().find(takes_in).map(|(folder, _)| folder.as_path())
    }

    /// Refuses to replace or delete an input.
    pub(crate) fn check(&self, path: &Path) -> Result<()> {
        let text = path.to_string_lossy();
        let database = SQLITE_LOGS.iter().chain(&["-shm"]).find_map(|suffix| text.strip_suffix(suffix));
        if self.is_input(path) || database.is_some_and(|database| self.is_input(database.as_ref())) {
            return Err(Error::bad_destination(path, "is an input, and so part of the data, which is never changed"));
        }
        Ok(())
    }

    /// Refuses `folder` unless each of the `wanted` names is free there, or is `owned` and no input.
    pub fn claim(&self, folder: &Path, wanted: &[&str], owned: impl Fn(&str) -> bool) -> Result<()> {
        if folder == Path::new(STANDARD_OUTPUT) || folder.is_file() {
            return Err(Error::bad_destination(folder, "is not a folder, and this writes several files"));
        }
        let is_data_folder = |data: &Path| folder.canonicalize().is_ok_and(|folder| folder == data);
        for &name in wanted {
            let path = folder.join(name);
            let partial = files::with_suffix(&path, files::PARTIAL);
            let taken = [fs::symlink_metadata(&path).is_ok().then_some(&path), partial.is_file().then_some(&partial)];
            if let Some(taken) = taken.into_iter().flatten().find(|_| !owned(name)) {
                return Err(Error::bad_destination(taken, NOT_OURS));
            }
            self.check(&path)?;
            if self.reader_of(&path).is_some_and(is_data_folder) {
                return Err(Error::bad_destination(
                    folder,
                    "is the folder of the data, and new files there would be read as data",
                ));
            }
        }
        Ok(())
    }
}
