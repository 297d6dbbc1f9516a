//! Knowledge-graph embeddings: six models of (head, relation, tail) facts and RDF2Vec, their training,
//! their evaluation, and questions by name.

mod answer;
pub mod config;
mod defaults;
mod describe;
pub mod evaluation;
mod growth;
mod learning;
mod model;
pub mod models;
pub mod rdf2vec;
mod reasons;
mod run;
mod sample;
mod scoring;
mod training;
mod vocabulary;

pub use answer::{Answer, Gap, Verdict};
pub use describe::Description;
pub use learning::Metrics;
pub use model::{Factors, NoOptions, RelationScores, Side, Sizes, Style, TripleModel, by_swapping};
pub use reasons::Reason;
pub use run::{EvaluationFiles, GraphRun};

/// All that a model of triples needs, for one that is written outside this crate.
pub mod prelude {
    pub use burn::module::Module;
    pub use burn::tensor::Tensor;
    pub use burn::{self};
    pub use plonge_engine::ops::{self, Pairing};
    pub use plonge_engine::table::{Init, Rows, Table};
    pub use plonge_engine::tape::Tape;

    pub use crate::{GraphRun, NoOptions, Side, Sizes, Style, TripleModel};
}

#[cfg(test)]
mod contract;
