//! `run.json`: the format's version, the names of a run's files, and the checksums of those and of its inputs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use plonge_data::checksum::Checksum;
use plonge_data::layout::{self, CONFIG, MARKER};
use plonge_data::{Store, files};
use serde::{Deserialize, Serialize};

use crate::settings::Settings;
use crate::{Error, Result};

pub const FORMAT: u32 = 2;

/// What a run of any model may write, beside its config.
pub const WEIGHTS: &str = "weights.safetensors";
pub(crate) const CHECKPOINT: &str = "checkpoint.safetensors";
pub(super) const LOG: &str = "log.jsonl";
pub(super) const METRICS: &str = "metrics.json";
pub(super) const LOCK: &str = ".lock";

type Checksums = BTreeMap<String, Checksum>;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Marker {
    format: u32,
    /// The user's files, by absolute path.
    pub inputs: Checksums,
    /// Empty until the data is saved.
    pub files: Checksums,
    /// The files and inner runs that are the run's own, from before the first is written.
    #[serde(default)]
    pub written: BTreeSet<String>,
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

    pub fn read(store: &Store) -> Result<Self> {
        #[derive(Deserialize)]
        struct Version {
            format: u32,
        }
        match store.read_json::<Version>(MARKER)?.format {
            FORMAT => Ok(store.read_json(MARKER)?),
            1 => {
                let config = Settings::from_file(&store.path_of(CONFIG)).unwrap_or_default();
                let model: String = config.get("model").ok().flatten().unwrap_or_default();
                let written = layout::written_in_format_1(&model, config.get("dim").ok().flatten(), store.has(METRICS));
                Ok(Self { format: FORMAT, written, ..store.read_json(MARKER)? })
            }
            0 => Err(files::damaged(&store.path_of(MARKER), "there is no format 0").into()),
            newer => Err(Error::usage(format!(
                "{} has run format {newer} and this plonge reads up to format {FORMAT}; upgrade plonge",
                store.path().display()
            ))),
        }
    }
}
