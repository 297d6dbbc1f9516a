//! Word vectors: skip-gram, CBOW, a recurrent language model and LSA; two languages in one space
//! by CCA (Faruqui & Dyer 2014); their evaluation, and questions by name.
//!
//! [`models::word2vec`] takes any source of [`Sentences`], and other families build on it.

pub mod bilingual;
pub mod config;
mod defaults;
pub mod evaluation;
mod lexicon;
pub mod models;
mod run;
mod sample;
mod sentences;
mod space;
mod text_settings;

pub use lexicon::Lexicon;
pub use run::{Description, Metrics, WordRun};
pub use sentences::Sentences;
pub use space::WordSpace;
pub use text_settings::tokeniser;

#[cfg(test)]
mod tests;
