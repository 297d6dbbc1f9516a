//! Word vectors: skip-gram, CBOW, a recurrent language model and LSA; two languages in one space
//! by CCA (Faruqui & Dyer 2014); their evaluation, and questions by name.
//!
//! [`models::word2vec`] takes any source of [`Sentences`], and other families build on it.

pub mod bilingual;
mod commands;
pub mod config;
mod defaults;
pub mod evaluation;
mod lexicon;
pub mod models;
mod run;
mod sample;
mod sentences;
mod space;

pub use lexicon::Lexicon;
pub use run::{Metrics, WordRun};
pub use sentences::Sentences;
pub use space::WordSpace;

use plonge_engine::family::{Family, FamilyOf};

/// The models that `--model` can name.
pub static FAMILIES: [&dyn Family; 6] = [
    &FamilyOf::<WordRun<models::Skipgram>>::NEW,
    &FamilyOf::<WordRun<models::Cbow>>::NEW,
    &FamilyOf::<WordRun<models::Rnn>>::NEW,
    &FamilyOf::<WordRun<models::Lsa>>::NEW,
    &FamilyOf::<bilingual::BilingualRun<bilingual::Cca>>::NEW,
    &FamilyOf::<bilingual::BilingualRun<bilingual::Procrustes>>::NEW,
];

#[cfg(test)]
mod tests;
