//! Which of two languages.

use plonge_data::VectorSet;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    /// That of `data.path`.
    #[default]
    First,
    /// That of `data.second`.
    Second,
}

impl Language {
    pub const BOTH: [Self; 2] = [Self::First, Self::Second];

    pub fn set(self) -> VectorSet {
        match self {
            Self::First => VectorSet::Entities,
            Self::Second => VectorSet::Second,
        }
    }

    pub fn other(self) -> Self {
        Self::BOTH[1 - self as usize]
    }

    /// What a run calls this language's parts, and the inner run that makes its vectors from text.
    pub fn name(self) -> &'static str {
        match self {
            Self::First => "first",
            Self::Second => "second",
        }
    }
}
