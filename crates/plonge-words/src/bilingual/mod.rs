//! Two languages in one space, fitted on pairs of a word and its translation.

pub mod align;
mod commands;
pub mod config;
mod fit;
mod inputs;
mod pairs;
mod run;
mod shared;
pub mod translation;

pub use inputs::Inputs;
pub use run::{BilingualRun, Comparison, Metrics};
pub use shared::{Projection, SharedSpace};

/// Names the method of a [`BilingualRun`].
pub trait Method {
    const NAME: &'static str;
    const IS_CCA: bool;
}

/// Canonical correlation analysis.
pub struct Cca;

/// The best rotation of one space onto the other.
pub struct Procrustes;

impl Method for Cca {
    const NAME: &'static str = "cca";
    const IS_CCA: bool = true;
}

impl Method for Procrustes {
    const NAME: &'static str = "procrustes";
    const IS_CCA: bool = false;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// That of `data.path`.
    First,
    /// That of `data.second`.
    Second,
}

impl Language {
    pub const BOTH: [Self; 2] = [Self::First, Self::Second];

    pub fn other(self) -> Self {
        Self::BOTH[1 - self as usize]
    }

    /// What the run folder calls its parts.
    fn name(self) -> &'static str {
        plonge_engine::run::INNER_RUNS[self as usize]
    }
}
