//! Where a run keeps its files: in a folder, or in memory.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::fs::{self, File};
use std::io::{self, Cursor, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Error, Result, files};

/// An open file of a store.
pub trait Seekable: Read + Seek + Send + Debug {}

impl<T: Read + Seek + Send + Debug> Seekable for T {}

/// The bytes of a file in memory, which its readers share.
#[derive(Clone, Debug, Default)]
struct Bytes(Arc<Vec<u8>>);

impl AsRef<[u8]> for Bytes {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

type Files = BTreeMap<PathBuf, Bytes>;

/// Named files, each replaced whole or not at all. A clone is the same store.
#[derive(Clone, Debug)]
pub struct Store {
    folder: PathBuf,
    /// None for a folder on disk.
    memory: Option<Arc<Mutex<Files>>>,
}

impl Store {
    pub fn folder(path: impl Into<PathBuf>) -> Self {
        Self { folder: path.into(), memory: None }
    }

    pub fn memory() -> Self {
        Self { folder: PathBuf::new(), memory: Some(Arc::default()) }
    }

    /// The store of a run inside this one.
    #[must_use]
    pub fn inner(&self, name: &str) -> Self {
        Self { folder: self.path_of(name), memory: self.memory.clone() }
    }

    pub fn is_in_memory(&self) -> bool {
        self.memory.is_some()
    }

    /// In memory, paths serve only for messages.
    pub fn path(&self) -> &Path {
        &self.folder
    }

    pub fn path_of(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    fn files(&self) -> Option<MutexGuard<'_, Files>> {
        self.memory.as_ref().map(|files| files.lock().expect("nothing panics under this lock"))
    }

    pub fn has(&self, name: &str) -> bool {
        let path = self.path_of(name);
        self.files().map_or_else(|| path.exists(), |files| files.contains_key(&path))
    }

    pub fn open(&self, name: &str) -> Result<Box<dyn Seekable>> {
        let path = self.path_of(name);
        let unreadable = |cause: io::Error| Error::unreadable(&path, cause);
        Ok(match self.files() {
            Some(files) => {
                let bytes = files.get(&path).ok_or_else(|| unreadable(io::ErrorKind::NotFound.into()))?;
                Box::new(Cursor::new(bytes.clone()))
            }
            None => Box::new(File::open(&path).map_err(unreadable)?),
        })
    }

    pub fn read_text(&self, name: &str) -> Result<String> {
        io::read_to_string(self.open(name)?).map_err(|cause| files::damaged(&self.path_of(name), cause))
    }

    pub fn read_json<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        serde_json::from_str(&self.read_text(name)?).map_err(|cause| files::damaged(&self.path_of(name), cause))
    }

    pub fn write(&self, name: &str, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let path = self.path_of(name);
        if !self.is_in_memory() {
            return files::write(&path, |out| fill(out));
        }
        let mut bytes = Vec::new();
        fill(&mut bytes).map_err(|cause| Error::unwritable(&path, cause))?;
        self.write_bytes(name, bytes)
    }

    pub fn write_bytes(&self, name: &str, bytes: Vec<u8>) -> Result<()> {
        let path = self.path_of(name);
        let Some(mut files) = self.files() else { return files::write(&path, |out| out.write_all(&bytes)) };
        files.insert(path, Bytes(bytes.into()));
        Ok(())
    }

    pub fn write_json(&self, name: &str, value: &impl Serialize) -> Result<()> {
        self.write(name, |out| files::json_into(out, value))
    }

    /// Cuts a file to at most `length` bytes and adds `bytes`, in place. Returns its new length.
    pub fn write_from(&self, name: &str, length: u64, bytes: &[u8]) -> Result<u64> {
        let path = self.path_of(name);
        if let Some(mut files) = self.files() {
            let file = Arc::make_mut(&mut files.entry(path).or_default().0);
            file.truncate(length as usize);
            file.extend_from_slice(bytes);
            return Ok(file.len() as u64);
        }
        let attempt = || {
            let mut file = File::options().create(true).write(true).truncate(false).open(&path)?;
            file.set_len(length.min(file.metadata()?.len()))?;
            file.seek(io::SeekFrom::End(0))?;
            file.write_all(bytes)?;
            file.stream_position()
        };
        attempt().map_err(|cause| Error::unwritable(&path, cause))
    }

    /// A file that is not there is no fault.
    pub fn remove(&self, name: &str) -> Result<()> {
        let path = self.path_of(name);
        let Some(mut files) = self.files() else { return remove_file(&path) };
        files.remove(&path);
        Ok(())
    }
}

/// A file that is not there is no fault.
pub fn remove_file(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(cause) if cause.kind() != io::ErrorKind::NotFound => Err(Error::unwritable(path, cause)),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn memory_behaves_as_a_folder_does() {
        let folder = tempfile::tempdir().unwrap();
        for store in [Store::folder(folder.path()), Store::memory()] {
            assert!(!store.has("log") && store.open("log").is_err());
            assert_eq!(store.write_from("log", 9, b"one two").unwrap(), 7);
            assert_eq!(store.write_from("log", 4, b"three").unwrap(), 9);
            assert!(store.write("log", |_| Err(io::ErrorKind::StorageFull.into())).is_err());
            assert_eq!(store.clone().read_text("log").unwrap(), "one three");
            assert!(!store.inner("first").has("log"));
            store.remove("log").unwrap();
            assert!(!store.has("log") && store.remove("log").is_ok());
        }
    }
}
