//! Files that are replaced whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Error, Result};

/// What is added to the name of a file while it is being written.
pub const PARTIAL: &str = ".partial";

/// `path` with `suffix` added to its file name.
pub fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// Lets `fill` make a file beside `path`, and renames it into place once it is on disk.
///
/// That file's name is fixed, so what a killed process leaves is taken over by the next attempt.
pub fn replace(path: &Path, fill: impl FnOnce(&Path) -> io::Result<()>) -> Result<()> {
    replace_by_way_of(&with_suffix(path, PARTIAL), path, fill)
}

/// Like [`replace`], with the name of the file beside `path`.
pub fn replace_by_way_of(partial: &Path, path: &Path, fill: impl FnOnce(&Path) -> io::Result<()>) -> Result<()> {
    // A rename would put a plain file in the place of a pipe, a device or a link.
    if fs::symlink_metadata(path).is_ok_and(|existing| !existing.is_file()) {
        return fill(path).map_err(|cause| Error::unwritable(path, cause));
    }

    let attempt = || {
        let partial = tempfile::TempPath::try_from_path(partial)?;
        flushing(&partial, || fill(&partial))?;
        File::options().write(true).open(&partial)?.sync_all()?;
        Ok(partial.persist(path)?)
    };
    attempt().map_err(|cause| Error::unwritable(path, cause))
}

/// Sends `path` to the disk while `work` still writes it, so that little is left to wait for at the end.
fn flushing(path: &Path, work: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
    let (working, done) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        let flusher = scope.spawn(move || {
            while done.recv_timeout(Duration::from_millis(50)) == Err(mpsc::RecvTimeoutError::Timeout) {
                File::options().write(true).open(path).map_or(Ok(()), |file| file.sync_data())?;
            }
            Ok(())
        });
        let outcome = work();
        drop(working);
        outcome.and(flusher.join().expect("flushing does not panic"))
    })
}

/// Like [`replace`], through a buffered writer.
pub fn write(path: &Path, fill: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>) -> Result<()> {
    replace(path, |partial| create(partial, fill))
}

/// Writes `path` in place, through a buffer.
pub fn create(path: &Path, fill: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 18, File::create(path)?);
    fill(&mut out)?;
    out.flush()
}

pub fn write_text(path: &Path, text: &str) -> Result<()> {
    write(path, |out| out.write_all(text.as_bytes()))
}

pub fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    write(path, |out| json_into(out, value))
}

pub fn json_into(mut out: impl Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut out, value)?;
    writeln!(out)
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let bytes = fs::read(path).map_err(|cause| Error::unreadable(path, cause))?;
    serde_json::from_slice(&bytes).map_err(|cause| damaged(path, cause))
}

/// The error for a file that plonge wrote and no longer recognises.
pub fn damaged(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::in_file(path.display(), format!("is damaged ({cause}); restore it from a copy, or train again"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_write_leaves_the_old_file_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("file");
        write(&path, |out| out.write_all(b"old")).unwrap();
        let failed = write(&path, |out| {
            out.write_all(b"new")?;
            Err(io::ErrorKind::StorageFull.into())
        });
        assert!(matches!(failed, Err(Error::Write { .. })));
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
