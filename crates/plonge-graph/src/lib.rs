//! Knowledge-graph embeddings: six models of (head, relation, tail) facts and RDF2Vec, their training,
//! their evaluation, what they know about classes, and questions by name.

mod answer;
pub mod classes;
mod commands;
pub mod config;
mod defaults;
mod describe;
pub mod evaluation;
mod growth;
mod model;
pub mod models;
pub mod rdf2vec;
mod reasons;
mod run;
mod sample;
mod scoring;
mod training;

pub use answer::{Answer, Verdict};
pub use model::{Factors, NoOptions, RelationScores, Side, Sizes, Style, TripleModel, by_swapping};
pub use reasons::Reason;
pub use run::{GraphRun, Metrics};

use plonge_engine::family::{Family, FamilyOf};

/// All that a model of triples needs, for one that is written outside this crate.
pub mod prelude {
    pub use burn::{self, module::Module, tensor::Tensor};
    pub use plonge_engine::ops::{self, Pairing};
    pub use plonge_engine::table::{Init, Rows, Table};
    pub use plonge_engine::tape::Tape;

    pub use crate::{GraphRun, NoOptions, Side, Sizes, Style, TripleModel};
}

/// The models that `--model` can name.
pub static FAMILIES: [&dyn Family; 7] = [
    &FamilyOf::<GraphRun<models::Rescal>>::NEW,
    &FamilyOf::<GraphRun<models::DistMult>>::NEW,
    &FamilyOf::<GraphRun<models::ComplEx>>::NEW,
    &FamilyOf::<GraphRun<models::TransE>>::NEW,
    &FamilyOf::<GraphRun<models::TransH>>::NEW,
    &FamilyOf::<GraphRun<models::TransD>>::NEW,
    &FamilyOf::<rdf2vec::Rdf2VecRun>::NEW,
];

#[cfg(test)]
mod contract;
