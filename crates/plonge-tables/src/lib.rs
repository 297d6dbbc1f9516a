//! Missing cells and joins in a relational database: RelBERT (Arora et al. 2021), and the baselines
//! Table2Vec and EmbDI.

mod baselines;
mod blend;
pub mod config;
mod defaults;
mod describe;
pub mod evaluation;
mod fill;
mod idle;
mod joins;
mod model;
mod original;
mod privacy;
mod problem;
pub mod relbert;
mod run;
mod sample;
mod scope;
mod sentences;
mod signal;
mod source;
mod tokens;
mod vectors;
mod width;
mod world;

pub use blend::Blend;
pub use describe::{ColumnDescription, Description};
pub use fill::{Candidate, Completion};
pub use problem::Problem;
pub use run::{EmbDi, Metrics, RelBertA, RelBertJ, Table2Vec, TableModel, TablesRun};
pub use signal::Signal;

#[cfg(test)]
mod examples;
