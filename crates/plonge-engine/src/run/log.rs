//! `log.jsonl`, the one file of a run that grows in place.

use std::fs::File;
use std::io::Write;

use plonge_data::files::damaged;

use super::{LOG, Run, unwritable};
use crate::Result;
use crate::train::EpochReport;

impl Run {
    /// The epochs so far, of all stages. A last line that a kill cut short is left out.
    pub fn epochs(&self) -> Result<Vec<EpochReport>> {
        let path = self.path.join(LOG);
        if !path.exists() {
            return Ok(Vec::new());
        }
        if self.is_finished() {
            self.verify(LOG)?;
        }
        let text = std::fs::read_to_string(&path).map_err(|cause| plonge_data::Error::unreadable(&path, cause))?;
        let lines = text.split_inclusive('\n').filter(|line| line.ends_with('\n'));
        lines.map(|line| serde_json::from_str(line).map_err(|cause| damaged(&path, cause).into())).collect()
    }

    /// Adds a line to the log, and returns the log's length.
    pub(crate) fn log(&self, line: &EpochReport) -> Result<u64> {
        self.with_log(|mut log| {
            log.write_all((serde_json::to_string(line)? + "\n").as_bytes())?;
            Ok(log.metadata()?.len())
        })
    }

    /// Forgets what was logged after a checkpoint, since it is about to be done again.
    pub(crate) fn cut_log(&self, length: u64) -> Result<()> {
        self.with_log(|log| {
            let length = length.min(log.metadata()?.len());
            File::options().write(true).open(self.path.join(LOG))?.set_len(length)
        })
    }

    fn with_log<T>(&self, work: impl FnOnce(File) -> std::io::Result<T>) -> Result<T> {
        let path = self.path.join(LOG);
        File::options().create(true).append(true).open(&path).and_then(work).map_err(|cause| unwritable(&path, cause))
    }
}
