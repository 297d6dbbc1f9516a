//! A finished run as its files, and copies of it in memory or in another folder.

use std::io::Read;

use plonge_data::Store;
use plonge_data::layout::{CONFIG, MARKER};

use super::marker::METRICS;
use super::{Destination, Run};
use crate::guard::Protected;
use crate::{Error, Result};

/// The name and the bytes of each file. Those of an inner run have names such as `first/run.json`.
pub type Files = Vec<(String, Vec<u8>)>;

impl Run {
    /// The run that this one keeps under `name`, if it does.
    pub fn inner(&self, name: &str) -> Result<Option<Self>> {
        let inner = self.store.inner(name);
        inner.has(MARKER).then(|| Self::open_in(inner)).transpose()
    }

    /// The files and inner runs that are there, in an order in which a copy that is cut short is an unfinished run.
    fn parts(&self) -> Vec<&str> {
        let is_there = |name: &&str| self.store.has(name) || self.store.inner(name).has(MARKER);
        let mut names: Vec<&str> = self.marker.owned().filter(is_there).collect();
        names.sort_by_key(|&name| (name != CONFIG, name == METRICS, name));
        names.dedup();
        names
    }

    /// Refuses a folder that has changed since this was opened.
    pub fn require_unchanged(&self) -> Result<()> {
        // A finished run has recorded its metrics.
        if self.marker.files.contains_key(METRICS) && !self.is_finished() {
            return Err(Error::usage(format!("{} no longer holds this run; put it back", self.path().display())));
        }
        self.require_finished()?;
        self.verify_on_opening()
    }

    pub fn files(&self) -> Result<Files> {
        self.require_unchanged()?;
        let mut files = Files::new();
        for name in [MARKER].into_iter().chain(self.parts()) {
            if let Some(inner) = self.inner(name)? {
                files.extend(inner.files()?.into_iter().map(|(own, bytes)| (format!("{name}/{own}"), bytes)));
                continue;
            }
            let mut bytes = Vec::new();
            let read = self.store.open(name)?.read_to_end(&mut bytes);
            read.map_err(|cause| plonge_data::Error::unreadable(&self.store.path_of(name), cause))?;
            files.push((name.to_owned(), bytes));
        }
        Ok(files)
    }

    /// A run in memory, from what [`Run::files`] gave.
    pub fn of_files(files: Files) -> Result<Self> {
        let store = Store::memory();
        for (name, bytes) in files {
            store.write_bytes(&name, bytes)?;
        }
        Self::open_in(store)
    }

    /// Writes a finished run into a folder, as if it had been trained there. `protected` is what it has read.
    pub(crate) fn save_as(&self, out: Destination<'_>, protected: &Protected) -> Result<()> {
        if self.store.is_in_memory() {
            return self.copy_to(out, protected);
        }
        if out.overwrite
            && self.path().canonicalize().is_ok_and(|own| out.path.canonicalize().is_ok_and(|to| own == to))
        {
            return self.require_unchanged();
        }
        // The run that is replaced may be the one that holds this.
        Self::of_files(self.files()?)?.copy_to(out, protected)
    }

    fn copy_to(&self, out: Destination<'_>, protected: &Protected) -> Result<()> {
        self.require_finished()?;
        let names = self.parts();
        let copy = Self::claim(out, &names, protected)?;
        copy.remove_earlier()?;
        for name in [MARKER].into_iter().chain(names) {
            match self.inner(name)? {
                Some(inner) => inner.copy_to((&out.path.join(name)).into(), protected)?,
                None => {
                    let mut file = self.store.open(name)?;
                    copy.store.write(name, |out| std::io::copy(&mut file, out).map(drop))?;
                }
            }
        }
        Ok(())
    }
}
