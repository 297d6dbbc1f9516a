//! Knowledge-graph embeddings: six models of (head, relation, tail) facts and RDF2Vec, their training,
//! their evaluation, and questions by name.

mod answer;
mod answerer;
mod asked;
mod audit;
pub mod config;
mod defaults;
mod describe;
mod discovery;
pub mod evaluation;
mod evidence;
mod fact;
mod growth;
mod index;
mod learning;
mod model;
pub mod models;
mod placement;
pub mod rdf2vec;
mod reasons;
mod respondent;
mod run;
mod sample;
mod scan;
mod scoring;
mod sharpness;
mod training;
mod types;
mod vocabulary;

pub use answerer::{Answer, Gap, Verdict};
pub use audit::Suspect;
pub use describe::Description;
pub use discovery::NewFact;
pub use evidence::EvidenceSummary;
pub use fact::Fact;
pub use learning::Metrics;
pub use model::{Factors, NoOptions, RelationScores, Side, Sizes, Style, TripleModel, by_swapping};
pub use reasons::{LookAlike, Reason, Rule, RuleKind};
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
