//! `log.jsonl`, the one file of a run that grows in place.

use plonge_data::files::damaged;

use super::Run;
use super::marker::LOG;
use crate::Result;
use crate::train::EpochReport;

impl Run {
    /// The epochs so far, of all stages. A last line that a kill cut short is left out.
    pub fn epochs(&self) -> Result<Vec<EpochReport>> {
        if !self.store.has(LOG) {
            return Ok(Vec::new());
        }
        if self.is_finished() {
            self.verify(LOG)?;
        }
        let text = self.store.read_text(LOG)?;
        let parse = |line| serde_json::from_str(line).map_err(|cause| damaged(&self.store.path_of(LOG), cause).into());
        text.split_inclusive('\n').filter(|line| line.ends_with('\n')).map(parse).collect()
    }

    /// Adds a line to the log, and returns the log's length.
    pub(crate) fn log(&self, report: &EpochReport) -> Result<u64> {
        let line = serde_json::to_string(report).expect("a report is plain numbers") + "\n";
        Ok(self.store.write_from(LOG, u64::MAX, line.as_bytes())?)
    }

    /// Forgets what was logged after a checkpoint, since it is about to be done again.
    pub(crate) fn cut_log(&self, length: u64) -> Result<()> {
        Ok(self.store.write_from(LOG, length, &[]).map(drop)?)
    }
}
