//! Embeddings of hierarchies and networks: the Poincaré ball and its two flat baselines (Nickel &
//! Kiela 2017), their evaluation, questions by name, and the picture of the disk.

mod answer;
mod commands;
pub mod config;
mod defaults;
mod describe;
mod disk;
pub mod evaluation;
mod model;
pub mod models;
mod run;
mod sample;
mod space;
mod training;

pub use answer::Link;
pub use model::NodeModel;
pub use run::{HierarchyRun, Metrics};

use plonge_engine::family::{Family, FamilyOf};

/// The models that `--model` can name.
pub static FAMILIES: [&dyn Family; 3] = [
    &FamilyOf::<HierarchyRun<models::Poincare>>::NEW,
    &FamilyOf::<HierarchyRun<models::Euclidean>>::NEW,
    &FamilyOf::<HierarchyRun<models::Translational>>::NEW,
];

#[cfg(test)]
mod tests;
