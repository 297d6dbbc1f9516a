//! Knowledge-graph embeddings: six models of (head, relation, tail) facts, their training, their
//! evaluation, and questions by name.

mod answer;
mod commands;
pub mod config;
mod defaults;
mod describe;
pub mod evaluation;
mod model;
pub mod models;
mod run;
mod sample;
mod scoring;
mod training;

pub use answer::{Answer, Verdict};
pub use commands::TripleFamily;
pub use model::{Factors, NoOptions, Side, Sizes, Style, TripleModel};
pub use run::{GraphRun, Metrics};

use plonge_engine::family::Family;

/// The models that `--model` can name.
pub const FAMILIES: [&dyn Family; 6] = [
    &TripleFamily::<models::Rescal>::NEW,
    &TripleFamily::<models::DistMult>::NEW,
    &TripleFamily::<models::ComplEx>::NEW,
    &TripleFamily::<models::TransE>::NEW,
    &TripleFamily::<models::TransH>::NEW,
    &TripleFamily::<models::TransD>::NEW,
];

#[cfg(test)]
mod contract;
