//! Two languages in one space, fitted on pairs of a word and its translation.

pub mod align;
pub mod config;
mod evaluation;
mod fit;
mod inputs;
mod language;
mod method;
mod pairs;
mod run;
mod shared;
pub mod translation;

pub use evaluation::{BilingualEvaluation, DictionaryEvaluation};
pub use inputs::{Given, Inputs, Languages, Summary};
pub use language::Language;
pub use method::{Cca, Method, Procrustes};
pub use run::{BilingualRun, Comparison, Metrics};
pub use shared::{Projection, SharedSpace};
