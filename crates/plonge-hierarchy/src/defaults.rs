//! Default recipes. They follow from the model and the shape of the data.

use plonge_data::hierarchy::Hierarchy;
use plonge_engine::Result;
use plonge_engine::device::DeviceChoice;
use plonge_engine::settings::Settings;
use plonge_engine::train::{Schedule, Training};
use plonge_engine::update::Method;

use crate::config::{Ball, BurnIn, Config, Data, Embedding, Loss, Objective, Precision, Retraction, Sampling, Start};
use crate::model::NodeModel;

/// Settings that other defaults depend on are read first, so that changing one keeps the rest sensible.
pub(crate) fn config<M: NodeModel>(settings: &Settings, data: Option<&Hierarchy>) -> Result<Config> {
    let nodes = data.map_or(1, |data| data.nodes.len());
    let on_gpu = settings.get("device")? == Some(DeviceChoice::Wgpu);
    let precision = settings.get("embedding.precision")?.unwrap_or(if M::HYPERBOLIC && !on_gpu {
        Precision::F64
    } else {
        Precision::F32
    });
    let start = settings.get("embedding.start")?.unwrap_or(Start::Structure);
    let epochs: usize = settings.get("training.epochs")?.unwrap_or(300);
    let boundary = if precision == Precision::F64 { 1e-7 } else { 1e-5 };
    Ok(Config {
        model: M::NAME.into(),
        dim: 10,
        seed: 0,
        device: DeviceChoice::Auto,
        data: Data::default(),
        embedding: Embedding { start, init_scale: if start == Start::Random { 1e-4 } else { 0.7 }, precision },
        ball: M::HYPERBOLIC.then_some(Ball { retraction: Retraction::Exponential, max_step: 0.5, boundary }),
        objective: Objective { loss: Loss::Softmax, negative_weight: 50.0, radius: 2.0, temperature: 1.0 },
        sampling: Sampling { negatives: 128, related_share: 0.15, frequency_share: 0.0, relatives: 8 },
        burn_in: BurnIn { epochs: if start == Start::Random { 20.min(epochs / 10) } else { 0 }, rate_factor: 0.01 },
        training: Training {
            epochs,
            batch_size: (nodes / 8).clamp(16, 256),
            shards: 2,
            optimiser: if M::HYPERBOLIC { Method::Sgd } else { Method::Adagrad },
            learning_rate: 0.4,
            schedule: Schedule::Linear,
            warmup: 0.0,
            validate_every: epochs.div_ceil(10).max(1),
            patience: 0,
            checkpoint_seconds: 60.0,
        },
    })
}
