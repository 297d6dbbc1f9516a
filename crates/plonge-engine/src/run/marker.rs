//! `run.json`: the format's version, the names of a run's files, and the checksums of those and of its inputs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use plonge_data::checksum::Checksum;
use plonge_data::files::{self, MARKER};
use plonge_data::tensor_file;
use plonge_data::text::Source;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{CONFIG, DATA, METRICS, RESULTS, Run, migration};
use crate::guard::Protected;
use crate::settings::lasting_path;
use crate::{Error, Result};

pub const FORMAT: u32 = 2;

type Checksums = BTreeMap<String, Checksum>;

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Marker {
    format: u32,
    /// The user's files, by absolute path.
    inputs: Checksums,
    /// Empty until the data is saved.
    files: Checksums,
    /// The files and inner runs that are the run's own, from before the first is written.
    #[serde(default)]
    written: BTreeSet<String>,
}

impl Marker {
    pub fn new(written: &[&str]) -> Self {
        let written = written.iter().map(|&name| name.to_owned()).collect();
        Self { format: FORMAT, inputs: Checksums::new(), files: Checksums::new(), written }
    }

    /// A run may come from anyone, so a name that leads out of its folder is passed over.
    pub fn owned(&self) -> impl Iterator<Item = &str> {
        let names = self.written.iter().chain(self.files.keys()).map(String::as_str);
        names.filter(|&name| Path::new(name).file_name().is_some_and(|last| last == name))
    }

    pub fn read(folder: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Version {
            format: u32,
        }
        let path = folder.join(MARKER);
        match files::read_json::<Version>(&path)?.format {
            FORMAT => Ok(files::read_json(&path)?),
            1 => {
                Ok(Self { format: FORMAT, written: migration::written_in_format_1(folder), ..files::read_json(&path)? })
            }
            0 => Err(files::damaged(&path, "there is no format 0").into()),
            newer => Err(Error::usage(format!(
                "{} has run format {newer} and this plonge reads up to format {FORMAT}; upgrade plonge",
                folder.display()
            ))),
        }
    }
}

/// A file of tensors is read whole when it is opened, and held to its claim then.
fn checksum(path: &Path) -> Result<Checksum> {
    let has_own = path.extension().is_some_and(|extension| extension == "safetensors");
    Ok(if has_own { tensor_file::claimed_checksum(path) } else { Checksum::of_file(path) }?)
}

impl Run {
    pub(super) fn write_marker(&self) -> Result<()> {
        Ok(files::write_json(&self.path.join(MARKER), &self.marker)?)
    }

    /// Whether the data and the resolved config are in the folder.
    pub(crate) fn has_data(&self) -> bool {
        !self.marker.files.is_empty()
    }

    /// A file that is missing is left to whoever needs it.
    pub(super) fn verify(&self, name: &str) -> Result<()> {
        let path = self.path.join(name);
        match self.marker.files.get(name) {
            Some(&recorded) if path.exists() && checksum(&path)? != recorded => Err(match name {
                CONFIG => plonge_data::Error::in_file(
                    path.display(),
                    "has changed since it was written; undo that, or make a new run of it with `plonge train`",
                ),
                _ => files::damaged(&path, format!("its checksum is not the one in {MARKER}")),
            }
            .into()),
            _ => Ok(()),
        }
    }

    fn record<'a>(&mut self, names: impl IntoIterator<Item = &'a str>) -> Result<()> {
        for name in
            names.into_iter().filter(|&name| self.marker.written.contains(name) && self.path.join(name).exists())
        {
            self.marker.files.insert(name.into(), checksum(&self.path.join(name))?);
        }
        Ok(())
    }

    pub(crate) fn seal_data(&mut self) -> Result<()> {
        self.record(DATA)?;
        self.write_marker()
    }

    pub(super) fn seal_results(&mut self, metrics: &[u8]) -> Result<()> {
        // Two languages are split only once they have vectors.
        self.record(RESULTS.into_iter().chain([files::SPLITS]))?;
        self.marker.files.insert(METRICS.into(), Checksum::of_bytes(metrics));
        // The tokens are about to be removed, and until then their checksum says whose they are.
        self.marker.written.retain(|name| name == METRICS || (name != files::TOKENS && self.path.join(name).exists()));
        self.write_marker()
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
                let problem = "has changed since the run began; restore it, or start again with another --out";
                return Err(plonge_data::Error::in_file(path, problem).into());
            }
        }
        Ok(())
    }
}
