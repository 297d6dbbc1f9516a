//! The `[training]` section of a config.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::idle::{self, Idle};
use crate::settings::Settings;
use crate::update::Method;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Training {
    /// Passes over the data.
    pub epochs: usize,
    /// Examples in a step, at most. An epoch is cut into equal batches.
    pub batch_size: usize,
    /// The pieces that a step is cut into on a CPU, and so the most threads that training uses. It follows
    /// the batch size, and never the machine. It changes the result: the order of sums, and any negatives that a shard draws.
    pub shards: usize,
    /// Adam is the lazy kind: a row's moments decay only in the steps that use the row.
    pub optimiser: Method,
    /// For a loss that is the mean over the batch in a model of triples and in RelBERT, and else the sum over its
    /// pairs.
    pub learning_rate: f64,
    /// The furthest that SGD moves a row at the full rate. A common row sums many gradients, and would otherwise
    /// overshoot.
    pub max_step: Option<f64>,
    /// How the rate falls to zero over all steps.
    pub schedule: Schedule,
    /// The share of all steps over which the rate first rises from zero.
    pub warmup: f64,
    /// Epochs between validations. The weights with the best figure are kept, or in a graph the latest that are as good
    /// but for chance.
    pub validate_every: usize,
    /// Stop after this many validations without a gain; 0 never stops.
    pub patience: usize,
    /// Time between checkpoints. One is also written after the first and the last epoch, and on Ctrl-C.
    pub checkpoint_seconds: f64,
}

/// How the rate falls from `learning_rate` over the steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Schedule {
    Constant,
    Linear,
    Cosine,
}

/// What `sampling.negatives` holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase", expecting = "must be a count, or \"all\"")]
pub enum Negatives {
    All,
    #[serde(untagged)]
    Count(usize),
}

impl Negatives {
    pub fn count(self, candidates: usize) -> usize {
        match self {
            Self::All => candidates,
            Self::Count(count) => count,
        }
    }
}

/// The most threads that a default step has work for.
const MOST_SHARDS: usize = 32;

impl Training {
    /// For shards of at most `each` examples.
    pub fn shards_of(batch_size: usize, each: usize) -> usize {
        batch_size.div_ceil(each).clamp(2, MOST_SHARDS)
    }

    /// The largest power of two that leaves `examples` at least these many `steps`, as far as threads gain from it.
    pub fn large_batch(examples: usize, steps: usize, each: usize) -> usize {
        (1 << (examples / steps).max(1).ilog2()).min(MOST_SHARDS * each)
    }

    pub fn check(&self, settings: &Settings) -> Result<()> {
        settings.within("training.epochs", self.epochs, 1..=100_000_000)?;
        settings.within("training.batch_size", self.batch_size, 1..=100_000_000)?;
        settings.within("training.shards", self.shards, 1..=4096)?;
        settings.within("training.validate_every", self.validate_every, 1..=100_000_000)?;
        settings.within("training.warmup", self.warmup, 0.0..=1.0)?;
        settings.require("training.learning_rate", self.learning_rate > 0.0, "must be above 0")?;
        settings.require("training.max_step", self.max_step.is_none_or(|length| length > 0.0), "must be above 0")?;
        settings.require("training.checkpoint_seconds", self.checkpoint_seconds >= 0.0, "must not be negative")
    }

    /// The keys of this section that have no effect. `validates` is false if nothing is validated during training.
    pub fn idle(&self, validates: bool) -> Vec<Idle> {
        idle::when(&[
            (self.optimiser != Method::Sgd, &["training.max_step"], "unless training.optimiser is \"sgd\""),
            (!validates, &["training.patience", "training.validate_every"], "where training validates nothing"),
        ])
    }

    /// The rate of the step that follows `steps` others. It never quite reaches zero.
    pub fn rate_at(&self, steps: usize, total_steps: usize) -> f64 {
        let total = total_steps.max(steps + 1) as f64;
        let done = steps as f64 / total;
        let rise = ((steps + 1) as f64 / (self.warmup * total)).min(1.0);
        let fall = match self.schedule {
            Schedule::Constant => 1.0,
            Schedule::Linear => 1.0 - done,
            Schedule::Cosine => 0.5 + 0.5 * (std::f64::consts::PI * done).cos(),
        };
        self.learning_rate * rise * fall
    }
}
