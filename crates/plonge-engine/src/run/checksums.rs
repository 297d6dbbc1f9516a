//! Recording the checksums of a run's files and inputs, and holding them to those.

use std::collections::BTreeSet;
use std::path::Path;

use plonge_data::checksum::Checksum;
use plonge_data::layout::{CONFIG, MARKER};
use plonge_data::text::Source;
use plonge_data::{files, tensor_file};
use rayon::prelude::*;
use serde::Serialize;

use super::Run;
use super::marker::{LOG, METRICS, WEIGHTS};
use crate::guard::Protected;
use crate::settings::lasting_path;
use crate::{Error, Result};

impl Run {
    pub(super) fn write_marker(&self) -> Result<()> {
        Ok(self.store.write_json(MARKER, &self.marker)?)
    }

    /// Whether the data and the resolved config are saved.
    pub(crate) fn has_data(&self) -> bool {
        !self.marker.files.is_empty()
    }

    /// A file of tensors is read whole when it is opened, and held to its claim then.
    fn checksum(&self, name: &str) -> Result<Checksum> {
        if name.ends_with(".safetensors") {
            return Ok(tensor_file::claimed_checksum(&self.store, name)?);
        }
        let unreadable = |cause| plonge_data::Error::unreadable(&self.store.path_of(name), cause);
        Ok(Checksum::of_reader(self.store.open(name)?).map_err(unreadable)?)
    }

    /// A file that is missing is left to whoever needs it.
    pub(crate) fn verify(&self, name: &str) -> Result<()> {
        let Some(&recorded) = self.marker.files.get(name) else { return Ok(()) };
        if !self.store.has(name) || self.checksum(name)? == recorded {
            return Ok(());
        }
        let path = self.store.path_of(name);
        Err(Error::Data(match name {
            CONFIG => plonge_data::Error::in_file(
                path.display(),
                "has changed since it was written; undo that, or train a new run from it",
            ),
            _ => files::damaged(&path, format!("its checksum is not the one in {MARKER}")),
        }))
    }

    /// The log is verified when it is read. The results of a run that is not finished are still changing.
    pub(super) fn verify_on_opening(&self) -> Result<()> {
        if !self.is_finished() {
            return self.verify(CONFIG);
        }
        self.marker
            .owned()
            .filter(|&name| name != LOG)
            .collect::<BTreeSet<_>>()
            .into_iter()
            .try_for_each(|name| self.verify(name))
    }

    fn record(&mut self, names: &[&str]) -> Result<()> {
        for &name in names.iter().filter(|name| self.store.has(name)) {
            self.marker.files.insert(name.into(), self.checksum(name)?);
        }
        Ok(())
    }

    /// Records the config and the `data`, which never change from here on.
    pub(crate) fn seal_data(&mut self, data: &[&str]) -> Result<()> {
        self.record(&[&[CONFIG], data].concat())?;
        self.write_marker()
    }

    /// Records the `results`, writes the metrics, and removes the files that are `spent`.
    pub(crate) fn finish(&mut self, metrics: &impl Serialize, results: &[&str], spent: &[&str]) -> Result<()> {
        let mut text = Vec::new();
        files::json_into(&mut text, metrics)
            .map_err(|cause| plonge_data::Error::unwritable(&self.store.path_of(METRICS), cause))?;
        self.record(&[&[WEIGHTS, LOG], results].concat())?;
        self.marker.files.insert(METRICS.into(), Checksum::of_bytes(&text));
        // Until a spent file is removed, its checksum says whose it is.
        let is_there = |name: &str| self.store.has(name) || self.store.inner(name).has(MARKER);
        self.marker.written.retain(|name| name == METRICS || (is_there(name) && !spent.contains(&name.as_str())));
        self.write_marker()?;
        self.store.write_bytes(METRICS, text)?;
        Ok(spent.iter().try_for_each(|name| self.store.remove(name))?)
    }

    /// Pipes, samples and files that are not there are passed over.
    pub(crate) fn record_inputs(&mut self, inputs: Vec<Source>) -> Result<()> {
        let of_file = |source: Source| match source {
            Source::File(path) if path.is_file() => {
                Some(Checksum::of_file(&path).map(|checksum| (lasting_path(&path.to_string_lossy()), checksum)))
            }
            _ => None,
        };
        self.marker.inputs = inputs.into_par_iter().filter_map(of_file).collect::<Result<_, _>>()?;
        if self.marker.inputs.is_empty() { Ok(()) } else { self.write_marker() }
    }

    /// The files that the run has read.
    pub fn inputs(&self) -> Protected {
        let inputs = self.marker.inputs.iter();
        inputs.fold(Protected::default(), |all, (path, &checksum)| all.with_input(path.as_ref(), checksum))
    }

    /// An input that is gone is no fault, since the run has its own copy.
    pub fn verify_inputs(&self) -> Result<()> {
        for (path, &recorded) in self.marker.inputs.iter().filter(|(path, _)| Path::new(path).is_file()) {
            if Checksum::of_file(path.as_ref())? != recorded {
                let problem = "has changed since the run began; restore it, or start again in another folder";
                return Err(plonge_data::Error::in_file(path, problem).into());
            }
        }
        Ok(())
    }
}
