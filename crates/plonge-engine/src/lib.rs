//! What every family of models stands on: devices, embedding tables, fused operations, optimisers,
//! the training loop, ranking and runs.
//!
//! Two traits carry the design. [`train::Task`] is what the loop trains, and [`learner::Learner`] is
//! what a family writes to get a [`pipeline::Pipeline`].

pub mod answer;
mod block;
pub mod common;
pub mod device;
mod error;
pub mod failure;
#[cfg(feature = "wgpu")]
mod gpu;
pub mod grow;
pub mod guard;
pub mod host;
pub mod idle;
pub mod keys;
mod lazy;
pub mod learner;
pub mod ops;
pub mod parallel;
pub mod pipeline;
pub mod rank;
pub mod run;
pub mod settings;
pub mod statistics;
pub mod survey;
pub mod table;
pub mod tape;
pub mod train;
pub mod update;
pub mod upload;
pub mod vectors;
pub mod weights;

pub use error::{Advice, Error, Result};
pub use lazy::Lazy;
