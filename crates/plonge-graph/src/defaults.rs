//! Default recipes. They follow from the style of the model and the shape of the graph, and were
//! chosen on validation data.

use plonge_data::graph::Graph;
use plonge_engine::Result;
use plonge_engine::device::DeviceChoice;
use plonge_engine::settings::Settings;
use plonge_engine::train::{Schedule, Training};
use plonge_engine::update::Method;

use crate::config::{
    Config, Data, Embedding, EntityLength, Loss, Negatives, Objective, Regulariser, Sampling, Strategy,
};
use crate::model::{Style, TripleModel};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Shape {
    pub entities: usize,
    pub facts: usize,
}

impl Shape {
    /// For checking the settings before the data is read.
    pub const UNKNOWN: Self = Self { entities: 1, facts: 1 };

    pub fn of(graph: &Graph) -> Self {
        Self { entities: graph.summary.trained_entities, facts: graph.train.len() }
    }
}

/// Settings that other defaults depend on are read first, so that changing one keeps the rest sensible.
pub(crate) fn config<M: TripleModel>(settings: &Settings, shape: Shape) -> Result<Config<M::Options>> {
    let loss = settings.get("objective.loss")?.unwrap_or(Loss::Softmax);
    let strategy = settings.get("sampling.strategy")?.unwrap_or(Strategy::Shared);
    let optimiser = settings.get("training.optimiser")?.unwrap_or(Method::Adagrad);
    let epochs: usize = settings.get("training.epochs")?.unwrap_or(20);
    let batch_size: usize = settings.get("training.batch_size")?.unwrap_or(1024);
    Ok(Config {
        model: M::NAME.into(),
        dim: if M::STYLE == Style::Matrix { 128 } else { 200 },
        seed: 0,
        device: DeviceChoice::Auto,
        data: Data::default(),
        embedding: Embedding {
            reciprocal: loss != Loss::WholeTensor,
            init_scale: 1e-3,
            entity_length: EntityLength::Free,
        },
        options: M::Options::default(),
        objective: Objective {
            loss,
            margin: 0.0,
            regulariser: Regulariser::N3,
            regulariser_weight: 0.05,
            tolerance: 1e-5,
        },
        sampling: Sampling {
            strategy,
            negatives: if shape.entities <= 1024 { Negatives::ALL } else { Negatives::Count(1024) },
            frequency_share: 0.5,
            relation_negatives: 0,
        },
        training: Training {
            epochs,
            batch_size,
            shards: batch_size.div_ceil(256).clamp(2, 64),
            optimiser,
            learning_rate: 0.1,
            schedule: Schedule::Constant,
            warmup: 0.0,
            validate_every: epochs.div_ceil(10).max(1),
            patience: 3,
            checkpoint_seconds: 60.0,
        },
    })
}
