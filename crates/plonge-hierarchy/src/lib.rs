//! Embeddings of hierarchies and networks: the Poincaré ball and its two flat baselines (Nickel &
//! Kiela 2017), their evaluation, questions by name, and the picture of the disk.

mod answer;
pub mod config;
mod defaults;
mod describe;
mod disk;
pub mod evaluation;
mod learning;
mod model;
pub mod models;
mod run;
mod sample;
mod scoring;
mod space;
mod training;

pub use answer::Link;
pub use describe::Description;
pub use disk::Picture;
pub use learning::Metrics;
pub use model::NodeModel;
pub use run::HierarchyRun;

#[cfg(test)]
mod tests;
