//! Default recipes. They follow from the style of the model and the shape of the graph, and were
//! chosen on validation data.

use plonge_data::graph::Graph;
use plonge_engine::Result;
use plonge_engine::device::DeviceChoice;
use plonge_engine::grow::Growth;
use plonge_engine::settings::Settings;
use plonge_engine::train::{Schedule, Training};
use plonge_engine::update::Method;

use crate::config;
use crate::config::{
    Config, Data, Embedding, EntityLength, EvaluationOptions, EvidenceOptions, Loss, Negatives, Objective, Regulariser,
    Sampling, Strategy,
};
use crate::model::{Style, TripleModel};

/// Small graphs get enough epochs for this many steps.
const FEWEST_STEPS: usize = 1500;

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

    /// More reals always helped on validation data, so this is what the time allows.
    fn dim(self, style: Style) -> usize {
        match (style, self.facts) {
            (Style::Matrix, _) | (_, 2_000_001..) => 128,
            (Style::Diagonal, ..=100_000) => 512,
            _ => 256,
        }
    }

    /// A GPU has room for more, as long as an epoch keeps enough steps.
    fn batch_size(self, on_gpu: bool) -> usize {
        (self.facts / 160).next_power_of_two().clamp(128, if on_gpu { 16_384 } else { 1024 })
    }

    fn facts_per_entity(self) -> f64 {
        self.facts as f64 / self.entities as f64
    }

    /// An entity with few facts needs more passes to settle.
    pub fn epochs(self, style: Style, batch_size: usize) -> usize {
        let for_entities = if style == Style::Diagonal { 50.0 } else { 30.0 } / self.facts_per_entity().cbrt();
        let for_steps = FEWEST_STEPS.div_ceil((2 * self.facts).div_ceil(batch_size.max(1))).min(200);
        for_steps.max(for_entities.ceil() as usize)
    }

    /// In a sparse graph few paths are short, and in a dense one the long ones are too many to follow.
    fn evidence(self) -> EvidenceOptions {
        let (path_length, paths) = if self.facts_per_entity() < 8.0 { (4, 4000) } else { (2, 20_000) };
        EvidenceOptions { enabled: true, candidates: 100, path_length, paths }
    }

    /// The best penalty grows with the number of entities, and as each has fewer facts.
    fn penalty(self, regulariser: Regulariser) -> f64 {
        let n3 = (0.055 * (self.entities as f64 / 15_000.0).powf(0.7)).max(0.15 / self.facts_per_entity());
        let weight = n3.clamp(0.008, 0.1) * if regulariser == Regulariser::N3 { 1.0 } else { 0.4 };
        (weight * 1e4).round() / 1e4
    }
}

/// The config of model `M` on a graph of this shape, checked.
pub(crate) fn resolve<M: TripleModel>(settings: &Settings, shape: Shape) -> Result<Config<M::Options>> {
    config::resolve::<M>(settings, &defaults::<M>(settings, shape)?)
}

/// Settings that other defaults depend on are read first, so that changing one keeps the rest sensible.
fn defaults<M: TripleModel>(settings: &Settings, shape: Shape) -> Result<Config<M::Options>> {
    let loss = settings.get("objective.loss")?.unwrap_or(Loss::Softmax);
    let whole_tensor = loss == Loss::WholeTensor;
    let is_distance = M::STYLE == Style::Distance;
    let strategy = settings.get("sampling.strategy")?.unwrap_or(Strategy::Shared);
    let regulariser = settings.get("objective.regulariser")?.unwrap_or(match M::STYLE {
        _ if whole_tensor => Regulariser::L2,
        Style::Diagonal => Regulariser::N3,
        Style::Matrix => Regulariser::Dura,
        Style::Distance => Regulariser::None,
    });
    let regulariser_weight = match (regulariser, loss) {
        (Regulariser::None, _) => 0.0,
        (_, Loss::WholeTensor) => 1.0,
        (_, Loss::Softmax) if !is_distance => shape.penalty(regulariser),
        _ => 1e-3,
    };
    let margin = match loss {
        Loss::Margin => 1.0,
        Loss::Logistic if is_distance => 6.0,
        Loss::Squared if is_distance => 1.0,
        _ => 0.0,
    };
    let on_gpu = settings.get("device")? == Some(DeviceChoice::Wgpu);
    let negatives = match strategy {
        Strategy::Shared if shape.entities <= 512 => Negatives::All,
        Strategy::Shared if on_gpu => Negatives::Count(shape.entities.next_power_of_two().min(2048)),
        Strategy::Shared => Negatives::Count(if M::STYLE == Style::Diagonal { 512 } else { 256 }),
        Strategy::Unif | Strategy::Bern => Negatives::Count(8),
    };
    let relation_weight = settings.get("objective.relation_weight")?.unwrap_or(0.0);
    let relation_negatives = if relation_weight > 0.0 && M::RELATION_SCORES.is_none() { 2 } else { 0 };
    let optimiser =
        settings.get("training.optimiser")?.unwrap_or(if whole_tensor { Method::Adam } else { Method::Adagrad });
    let batch_size =
        settings.get("training.batch_size")?.unwrap_or(if whole_tensor { 1 << 15 } else { shape.batch_size(on_gpu) });
    let learning_rate = match optimiser {
        // The loss is a mean, so a row's gradient shrinks as the batch grows.
        Method::Sgd => {
            (if M::STYLE == Style::Diagonal { 0.1 } else { 0.02 }) * batch_size.min(2 * shape.facts).max(1) as f64
        }
        Method::Adagrad => match M::STYLE {
            Style::Matrix if shape.facts_per_entity() > 30.0 => 0.03,
            _ if loss == Loss::Squared => 0.1,
            Style::Matrix => 0.1,
            Style::Diagonal => 0.2,
            Style::Distance => 0.3,
        },
        Method::Adam => 0.01,
    };
    // A run that grows keeps Adagrad's sums of squares, which shorten every step, so it raises the learning rate.
    let is_held = optimiser == Method::Adagrad
        && settings.get::<f64>("training.learning_rate")?.is_none()
        && Growth::brings_state(settings, optimiser);
    let learning_rate = if is_held { 2.5 * learning_rate } else { learning_rate };
    let epochs =
        settings.get("training.epochs")?.unwrap_or(Growth::epochs(settings, shape.epochs(M::STYLE, batch_size))?);
    let init_scale = if is_distance || whole_tensor || optimiser == Method::Sgd { 0.1 } else { 1e-3 };
    let typed = settings.get("sampling.typed")?.unwrap_or(false);
    Ok(Config {
        model: M::NAME.into(),
        dim: shape.dim(M::STYLE),
        seed: 0,
        device: DeviceChoice::Auto,
        data: Data::default(),
        embedding: Embedding { reciprocal: !whole_tensor, init_scale, entity_length: EntityLength::Free },
        options: M::Options::default(),
        objective: Objective {
            loss,
            margin,
            regulariser,
            regulariser_weight,
            relation_weight,
            dropout: 0.0,
            tolerance: 1e-5,
        },
        sampling: Sampling {
            strategy,
            negatives,
            frequency_share: 0.5,
            relation_negatives,
            anchor_negative: false,
            typed,
        },
        training: Training {
            epochs,
            batch_size,
            // The rows of 256 examples fit a core's cache.
            shards: batch_size.div_ceil(256).clamp(2, 64),
            optimiser,
            learning_rate,
            max_step: None,
            schedule: Schedule::Linear,
            warmup: 0.0,
            validate_every: epochs.div_ceil(10).max(1),
            patience: 5,
            checkpoint_seconds: 60.0,
        },
        evidence: shape.evidence(),
        // Training with typed negatives says nothing of the other types.
        evaluation: EvaluationOptions { typed },
        grow: Growth::default(),
    })
}
