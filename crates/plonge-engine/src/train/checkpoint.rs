//! All that resuming needs, in one file that is replaced whole.

use burn::module::Module;
use plonge_data::files::damaged;
use plonge_data::tensor_file::TensorFile;
use serde::{Deserialize, Serialize};

use super::Outcome;
use crate::Result;
use crate::run::{CHECKPOINT, Run};
use crate::update::Optimiser;
use crate::weights::{self, Snapshot};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Position {
    pub stage: usize,
    /// Whole epochs of this stage, and steps of the epoch after them.
    pub epoch: usize,
    pub step: usize,
    /// Steps of this stage.
    pub steps: usize,
    pub epoch_loss: f64,
    /// The best validation figure, and how many validations have not beaten it.
    pub best: Option<f64>,
    pub stale: usize,
    pub finished: bool,
    pub log_bytes: u64,
    pub outcome: Outcome,
}

pub(super) struct Checkpoint {
    file: TensorFile,
    pub position: Position,
}

impl Checkpoint {
    pub fn open(run: &Run) -> Result<Option<Self>> {
        let Some(file) = run.open_checkpoint()? else { return Ok(None) };
        let position =
            serde_json::from_str(file.note().unwrap_or_default()).map_err(|cause| damaged(file.path(), cause))?;
        Ok(Some(Self { file, position }))
    }

    pub fn restore<M: Module>(&self, model: M, optimiser: &mut Optimiser) -> Result<M> {
        for (name, piece, slot) in optimiser.slots() {
            *slot = weights::read_piece(slot.extract(), &name, piece, &self.file)?;
        }
        weights::load(model, &self.file)
    }

    pub fn snapshot(model: &impl Module, optimiser: &mut Optimiser) -> Snapshot {
        let mut snapshot = Snapshot::of(model);
        for (name, _, slot) in optimiser.slots() {
            snapshot.add(name, slot.clone());
        }
        snapshot
    }

    pub fn write(run: &Run, snapshot: &Snapshot, position: &Position) -> Result<()> {
        snapshot.write(
            run.store(),
            CHECKPOINT,
            Some(serde_json::to_string(position).expect("a position is plain numbers")),
        )
    }
}
