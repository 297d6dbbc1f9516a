//! What training tells of itself, while it runs and afterwards.

use serde::{Deserialize, Serialize};

/// How much training has been done.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Outcome {
    /// Optimisation only, over all stages: no reading, validation or saving.
    pub train_seconds: f64,
    pub examples: u64,
    pub epochs: usize,
    /// The epoch whose weights were kept.
    pub best_epoch: usize,
}

impl Outcome {
    pub fn examples_per_second(&self) -> f64 {
        self.examples as f64 / self.train_seconds.max(1e-9)
    }
}

/// What `metrics.json` begins with for every trained model.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TrainingSummary {
    pub model: String,
    pub device: String,
    #[serde(flatten)]
    pub outcome: Outcome,
    pub examples_per_second: f64,
}

/// One line of `log.jsonl`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct EpochReport {
    pub stage: usize,
    /// From 1.
    pub epoch: usize,
    pub loss: f64,
    pub learning_rate: f64,
    pub train_seconds: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub validation: Option<f64>,
}

#[derive(Clone, Copy, Debug)]
pub struct Progress {
    pub steps: usize,
    pub total_steps: usize,
    pub epoch: usize,
    pub epochs: usize,
    /// So far, over all stages.
    pub examples: u64,
    pub examples_per_second: f64,
}

/// Hears what happens, since the library prints nothing. `()` ignores it all.
pub trait Observer: Sync {
    fn note(&self, _message: &str) {}
    fn step(&self, _progress: Progress) {}
    fn epoch(&self, _report: &EpochReport) {}
    /// Asked after each step. True saves a checkpoint and ends with [`Error::Interrupted`](crate::Error::Interrupted).
    fn should_stop(&self) -> bool {
        false
    }
}

impl Observer for () {}
