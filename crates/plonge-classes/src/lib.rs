//! What a graph's vectors know about classes: node classification, separability, and taxonomy
//! (Martel & Zouaq 2021). These work on any graph run, and on two baselines that need no training.

mod classification;
mod features;
mod members;
mod separability;
mod study;
mod svm;
mod taxonomy;

pub use classification::{Classification, Guess, Labelling};
pub use members::{ClassSource, Memberships};
pub use separability::{Band, Scores, Separability};
pub use study::{Baseline, Study, StudyOptions};
pub use taxonomy::{Agreement, Extracted, Mapping, Taxonomy, TaxonomyOptions};
