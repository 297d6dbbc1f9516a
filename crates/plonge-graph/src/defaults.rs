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
/// A batch above this is a large one, which many cores can share. It is taken where it leaves this many steps.
const SMALL_BATCH: usize = 1024;
const FEWEST_LARGE_STEPS: usize = 1200;
/// The rows of this many examples fit a core's cache.
const SHARD: usize = 256;
const WHOLE_TENSOR_BATCH: usize = 1 << 15;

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

    /// `epochs` is None for a recipe that is not tuned for large batches. A GPU's one shard has fewer negatives in all,
    /// and so keeps more steps.
    fn batch_size(self, style: Style, epochs: Option<usize>, on_gpu: bool) -> usize {
        let usual = (self.facts / 160).next_power_of_two().max(128);
        let large =
            Training::large_batch((2 * self.facts).saturating_mul(epochs.unwrap_or(0)), FEWEST_LARGE_STEPS, SHARD);
        // Where a graph is too small for more, a distance model loses a twentieth of its MRR to twice the batch.
        let is_worth_it = large > if style == Style::Distance { 2 * SMALL_BATCH } else { SMALL_BATCH };
        match on_gpu {
            true => usual.min(16_384),
            false if is_worth_it => large,
            false => usual.min(SMALL_BATCH),
        }
    }

    fn facts_per_entity(self) -> f64 {
        self.facts as f64 / self.entities as f64
    }

    /// An entity with few facts needs more passes to settle.
    fn epochs_to_settle(self, style: Style) -> usize {
        (if style == Style::Diagonal { 50.0 } else { 30.0 } / self.facts_per_entity().cbrt()).ceil() as usize
    }

    pub fn epochs(self, style: Style, batch_size: usize) -> usize {
        let steps =
            if (SMALL_BATCH + 1..WHOLE_TENSOR_BATCH).contains(&batch_size) { FEWEST_LARGE_STEPS } else { FEWEST_STEPS };
        steps.div_ceil((2 * self.facts).div_ceil(batch_size.max(1))).min(200).max(self.epochs_to_settle(style))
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
    let on_gpu = settings.get("device")?.is_some_and(DeviceChoice::is_gpu);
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
    let given_epochs = settings.get("training.epochs")?;
    // More epochs than the graph needs make its batches no larger.
    let planned_epochs =
        Growth::epochs(settings, shape.epochs_to_settle(M::STYLE))?.min(given_epochs.unwrap_or(usize::MAX));
    let may_be_large = (loss, strategy, optimiser) == (Loss::Softmax, Strategy::Shared, Method::Adagrad);
    let batch_size = settings.get("training.batch_size")?.unwrap_or(if whole_tensor {
        WHOLE_TENSOR_BATCH
    } else {
        shape.batch_size(M::STYLE, may_be_large.then_some(planned_epochs), on_gpu)
    });
    let is_large = may_be_large && batch_size > SMALL_BATCH;
    let learning_rate = match optimiser {
        // The loss is a mean, so a row's gradient shrinks as the batch grows.
        Method::Sgd => {
            (if M::STYLE == Style::Diagonal { 0.1 } else { 0.02 }) * batch_size.min(2 * shape.facts).max(1) as f64
        }
        Method::Adagrad => match M::STYLE {
            Style::Matrix if shape.facts_per_entity() > 30.0 => 0.03,
            _ if loss == Loss::Squared => 0.1,
            Style::Matrix if is_large => 0.16,
            Style::Matrix => 0.1,
            Style::Diagonal if is_large => 0.3,
            Style::Diagonal => 0.2,
            Style::Distance if is_large => 0.2,
            Style::Distance => 0.3,
        },
        Method::Adam => 0.01,
    };
    // A run that grows keeps Adagrad's sums of squares, which shorten every step, so it raises the learning rate.
    let is_held = optimiser == Method::Adagrad
        && settings.get::<f64>("training.learning_rate")?.is_none()
        && Growth::brings_state(settings, optimiser);
    let learning_rate = if is_held { 2.5 * learning_rate } else { learning_rate };
    let epochs = given_epochs.unwrap_or(Growth::epochs(settings, shape.epochs(M::STYLE, batch_size))?);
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
            shards: Training::shards_of(batch_size, SHARD),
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::models::ComplEx;

    #[test]
    fn a_large_graph_has_work_for_many_cores_where_enough_steps_remain() {
        let of = |facts: usize, assignment: &str| {
            let settings = Settings::new("complex", "unused").with_assignment(assignment).unwrap();
            let training = resolve::<ComplEx>(&settings, Shape { entities: facts / 20, facts }).unwrap().training;
            [training.batch_size, training.shards]
        };
        assert_eq!(of(5000, "seed=1"), [128, 2]);
        assert_eq!(of(300_000, "seed=1"), [8192, 32]);
        assert_eq!(of(300_000, "training.epochs=2"), [1024, 4]);
        assert_eq!(of(300_000, "training.optimiser=sgd"), [1024, 4]);
        assert_eq!(of(30_000_000, "device=wgpu:1")[0], 16_384);
    }
}
