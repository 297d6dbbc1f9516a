//! Graphs of (head, relation, tail) facts, split for training, validation and test.

mod read;
mod split;
mod store;
mod survey;

use serde::{Deserialize, Serialize};

pub use read::{ExtraColumn, GraphOptions, GraphSource, ROLES, read_labelled};
pub use survey::{Inverse, RelationKind, RelationShape};

use crate::Names;
use crate::rows::Reading;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Triple {
    pub head: u32,
    pub relation: u32,
    pub tail: u32,
}

/// Facts that training never sees, and triples known to be false.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct HeldOut {
    pub facts: Vec<Triple>,
    pub negatives: Vec<Triple>,
}

/// Names are numbered in byte order, those seen in training first, and triples are sorted and
/// distinct. So the same facts give the same graph, whatever the order or the format of the file.
#[derive(Clone, Debug)]
pub struct Graph {
    pub entities: Names,
    pub relations: Names,
    pub train: Vec<Triple>,
    /// One for each training fact, or none.
    pub weights: Vec<f32>,
    pub valid: HeldOut,
    pub test: HeldOut,
    pub summary: Summary,
}

/// What reading found.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub files: Vec<Reading>,
    /// Ids from these counts up occur only outside the training facts.
    pub trained_entities: usize,
    pub trained_relations: usize,
    pub repeated_facts: usize,
    /// Training facts left out because they are also held out.
    pub train_overlap: usize,
    /// Validation facts left out because they are also test facts.
    pub valid_overlap: usize,
    /// How many more facts should have been held out, had the graph been denser.
    pub hold_out_shortfall: usize,
    /// Rows of the training file labelled false. They serve triple classification, not training.
    pub false_training_rows: usize,
    /// The first row, if its names occur nowhere else, as with a header that was not recognised.
    pub suspected_header: Option<Vec<String>>,
}

impl Graph {
    pub fn facts(&self) -> impl Iterator<Item = &Triple> {
        self.train.iter().chain(&self.valid.facts).chain(&self.test.facts)
    }

    pub fn is_training_fact(&self, triple: Triple) -> bool {
        self.train.binary_search(&triple).is_ok()
    }

    pub fn is_fact(&self, triple: Triple) -> bool {
        [&self.train, &self.valid.facts, &self.test.facts].iter().any(|facts| facts.binary_search(&triple).is_ok())
    }

    /// Whether training saw all three names.
    pub fn is_seen(&self, triple: Triple) -> bool {
        (triple.head.max(triple.tail) as usize) < self.summary.trained_entities
            && (triple.relation as usize) < self.summary.trained_relations
    }
}

#[cfg(test)]
mod tests;
