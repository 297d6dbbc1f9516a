//! Default recipes. They follow from the model and the shape of the data.

use plonge_data::hierarchy::Hierarchy;
use plonge_engine::Result;
use plonge_engine::device::DeviceChoice;
use plonge_engine::grow::Growth;
use plonge_engine::settings::Settings;
use plonge_engine::train::{Schedule, Training};
use plonge_engine::update::Method;

use crate::config::{Ball, BurnIn, Config, Data, Embedding, Loss, Objective, Precision, Retraction, Sampling, Start};
use crate::model::NodeModel;

/// Small data gets enough epochs for this many steps.
const FEWEST_STEPS: usize = 6000;

/// Large data gets no more epochs than visit this many pairs, or else 30.
const MOST_PAIRS: usize = 200_000_000;

/// From here, an epoch has few steps, which many cores can share.
const MANY_NODES: usize = 16_384;
/// The nodes that share their negatives.
const SHARD: usize = 128;

fn rounded(value: f64) -> f64 {
    (value * 100.0).round() / 100.0
}

/// Settings that other defaults depend on are read first, so that changing one keeps the rest sensible.
pub(crate) fn config<M: NodeModel>(settings: &Settings, data: Option<&Hierarchy>) -> Result<Config> {
    let (nodes, pairs) = data.map_or((2, 1), |data| (data.nodes.len(), data.train.items().len()));
    let undirected = data.is_some_and(|data| data.summary.undirected);
    let has_gaps = !undirected && data.is_some_and(|data| !data.test.items().is_empty());
    let on_gpu = settings.get("device")?.is_some_and(DeviceChoice::is_gpu);
    let precision = settings.get("embedding.precision")?.unwrap_or(if M::HYPERBOLIC && !on_gpu {
        Precision::F64
    } else {
        Precision::F32
    });
    let start = settings.get("embedding.start")?.unwrap_or(if has_gaps { Start::Parent } else { Start::Structure });
    let loss = settings.get("objective.loss")?.unwrap_or(Loss::Softmax);
    let related_share = settings.get("sampling.related_share")?.unwrap_or(if M::HYPERBOLIC { 0.15 } else { 0.0 });
    let large_batch = if nodes >= MANY_NODES { Training::large_batch(nodes, 16, SHARD) } else { 0 };
    let batch_size: usize = settings.get("training.batch_size")?.unwrap_or((nodes / 8).clamp(16, 256).max(large_batch));
    let for_steps = FEWEST_STEPS.div_ceil(nodes.div_ceil(batch_size.max(1))).clamp(300, 1000);
    let epochs = settings
        .get("training.epochs")?
        .unwrap_or(Growth::epochs(settings, for_steps.min((MOST_PAIRS / pairs).max(30)))?);

    // Tight branches rank best, but the more nodes there are, the more room they need.
    let log_nodes = (nodes as f64).ln();
    let cohesion = (1.98 - 0.14 * log_nodes).max(4.5 / log_nodes).min(1.0);
    let init_scale = match start {
        Start::Random => 1e-4,
        _ if undirected => 0.25,
        _ if !M::HYPERBOLIC => 0.5,
        _ if precision == Precision::F32 => rounded((0.6 + 1.5 * cohesion).min(11.0 / log_nodes)),
        _ => rounded(0.6 + 1.5 * cohesion),
    };
    // Long steps let a node reach a second parent. In a network they only throw neighbours apart.
    let max_step = if undirected { 0.5 } else { 2.5 };
    let boundary = if precision == Precision::F64 { 1e-12 } else { 1e-6 };
    // The flat models do best with the paper's plain loss and uniform negatives.
    let negative_weight = if M::HYPERBOLIC { (nodes as f64 / 800.0).clamp(20.0, 100.0).round() } else { 50.0 };
    let focus = if M::HYPERBOLIC && !has_gaps { 0.5 } else { 0.0 };
    let by_frequency = M::HYPERBOLIC && loss == Loss::Softmax;
    Ok(Config {
        model: M::NAME.into(),
        dim: 10,
        seed: 0,
        device: DeviceChoice::Auto,
        data: Data::default(),
        embedding: Embedding { start, init_scale, cohesion: rounded(cohesion), precision },
        ball: M::HYPERBOLIC.then_some(Ball { retraction: Retraction::Exponential, max_step, boundary }),
        objective: Objective { loss, negative_weight, focus, radius: 8.0, temperature: 1.0 },
        sampling: Sampling {
            negatives: 128,
            related_share,
            frequency_share: if by_frequency { f64::min(0.5, 1.0 - related_share) } else { 0.0 },
            correction: 0.75,
            relatives: 8,
        },
        burn_in: BurnIn { epochs: if start == Start::Random { 20.min(epochs / 10) } else { 0 }, rate_factor: 0.01 },
        training: Training {
            epochs,
            batch_size,
            shards: Training::shards_of(batch_size, SHARD),
            optimiser: if M::HYPERBOLIC { Method::Sgd } else { Method::Adagrad },
            learning_rate: if undirected && !M::HYPERBOLIC { 0.1 } else { 0.7 },
            max_step: None,
            schedule: Schedule::Linear,
            warmup: 0.0,
            validate_every: epochs.div_ceil(10).max(1),
            patience: 0,
            checkpoint_seconds: 60.0,
        },
        grow: Growth::default(),
    })
}
