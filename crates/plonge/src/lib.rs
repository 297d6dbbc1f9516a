//! plonge turns structured data into vectors and answers questions with them.
//!
//! ```
//! use plonge::graph::{GraphRun, models::ComplEx};
//! use plonge::{Pipeline, Settings, Wanted};
//!
//! # let folder = tempfile::tempdir()?;
//! # let out = folder.path();
//! let settings = Settings::new("complex", "sample:world").with("dim", 32);
//! let (_, metrics) = GraphRun::<ComplEx>::train(&settings, out, &())?;
//! assert!(metrics.test.is_some_and(|test| test.links.figures.mrr > test.links.baseline.mrr));
//!
//! let run = GraphRun::<ComplEx>::open(out)?;
//! let answers = run.tails("Lyon", "continent", &Wanted { include_known: true, ..Wanted::top(1) })?;
//! assert_eq!(answers[0].name, "Europe");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The library prints nothing; an [`Observer`] hears of progress. Work runs on the current rayon
//! pool. A step allocates many large buffers, so use a fast allocator, as the binary does with mimalloc.

mod bench;
pub mod cli;
mod family;
mod figures;
mod input;
mod job;
mod kind;
mod model;
pub mod page;
mod query;
mod questions;
mod registry;
mod report;
mod runs;
mod scaffold;
pub mod sweep;
mod trained;

pub use bench::{Bench, BenchOptions, BenchRow, bench};
pub use burn;
pub use family::{Family, Fitted};
pub use figures::{Description, Evaluation, Metrics};
pub use input::{Data, DataKind};
pub use job::{Job, MAX_THREADS, on_threads, thread_pool};
pub use kind::Kind;
pub use model::Model;
pub use plonge_data as data;
pub use plonge_data::{Split, VectorSet};
pub use plonge_engine as engine;
pub use plonge_engine::answer::{Neighbour, Wanted};
pub use plonge_engine::device::{DeviceChoice, Devices, devices};
pub use plonge_engine::guard::{Output, Protected};
pub use plonge_engine::pipeline::Pipeline;
pub use plonge_engine::run::{Destination, Run};
pub use plonge_engine::settings::Settings;
pub use plonge_engine::train::Observer;
pub use plonge_engine::vectors::Export;
pub use plonge_engine::{Advice, Error, Result};
pub use plonge_hierarchy as hierarchy;
pub use plonge_hierarchy::Picture;
pub use plonge_linear::Matrix;
pub use plonge_tables as tables;
pub use plonge_words as words;
pub use query::{Parts, Query, Reply};
pub use questions::Question;
pub use registry::{families, family, family_of, register};
pub use runs::{fit, open, open_encoded, output, resume, study, train};
pub use scaffold::{commented_config, key_reference, write_config};
pub use trained::{EvaluationOptions, Exhibit, Terms, Trained};

/// Knowledge graphs, and what their vectors know about classes.
pub mod graph {
    pub use plonge_classes as classes;
    pub use plonge_graph::*;
}
