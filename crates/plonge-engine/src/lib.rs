//! What every family of models stands on: devices, embedding tables, fused operations, optimisers,
//! the training loop, ranking and the run folder.
//!
//! Two traits carry the design. [`train::Task`] is what the loop trains, and [`family::Family`] is
//! what the commands call.

pub mod batch;
pub mod device;
mod error;
pub mod family;
pub mod grow;
pub mod guard;
pub mod host;
pub mod idle;
pub mod keys;
pub mod ops;
pub mod pipeline;
pub mod rank;
pub mod report;
pub mod run;
pub mod settings;
pub mod statistics;
pub mod survey;
pub mod table;
pub mod tape;
pub mod train;
mod trained;
pub mod update;
pub mod vectors;
pub mod weights;

pub use error::{Error, Result};
