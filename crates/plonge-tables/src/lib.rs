//! Missing cells and joins in a relational database: RelBERT (Arora et al. 2021), and the baselines
//! Table2Vec and EmbDI.

mod baselines;
mod commands;
pub mod config;
mod defaults;
mod describe;
pub mod evaluation;
mod fill;
mod privacy;
mod problem;
pub mod relbert;
mod run;
mod sample;
mod scope;
mod sentences;
mod source;
mod tokens;
mod width;
mod world;

pub use fill::{Candidate, Completion};
pub use problem::Problem;
pub use run::{EmbDi, Metrics, RelBertA, RelBertJ, Table2Vec, TableModel, TablesRun};

use plonge_engine::family::{Family, FamilyOf};

/// The models that `--model` can name.
pub static FAMILIES: [&dyn Family; 4] = [
    &FamilyOf::<TablesRun<RelBertA>>::NEW,
    &FamilyOf::<TablesRun<RelBertJ>>::NEW,
    &FamilyOf::<TablesRun<Table2Vec>>::NEW,
    &FamilyOf::<TablesRun<EmbDi>>::NEW,
];
