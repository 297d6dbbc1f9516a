//! The parts of a data set that a caller can name.

use serde::{Deserialize, Serialize};

/// A part that is held out from training.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Split {
    Valid,
    #[default]
    Test,
}

impl Split {
    pub fn name(self) -> &'static str {
        match self {
            Self::Valid => "valid",
            Self::Test => "test",
        }
    }
}

/// A set of names that have vectors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum VectorSet {
    /// The main set of any model: entities, nodes, words, or the values of a database.
    #[default]
    Entities,
    Relations,
    /// The words of the second language.
    Second,
    /// The rows of a database's target table.
    Rows,
}
