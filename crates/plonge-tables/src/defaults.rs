//! Default recipes. They follow from the model and the size of the database.

use plonge_engine::Result;
use plonge_engine::device::DeviceChoice;
use plonge_engine::settings::Settings;
use plonge_engine::train::{Schedule, Training};
use plonge_engine::update::Method;
use plonge_words::models::word2vec::{Architecture, Recipe};

use crate::Problem;
use crate::config::{Config, Context, Data, Kind, RelBert};

/// The rows that one thread encodes together.
const SHARD: usize = 32;
/// A batch grows beyond the usual one only where an epoch keeps this many steps.
const FEWEST_LARGE_STEPS: usize = 400;

pub(crate) fn config(model: Kind, settings: &Settings, problem: Option<&Problem>) -> Result<Config> {
    let examples = problem.map_or(1, |problem| problem.train.len());
    let cells =
        problem.map_or(1, |problem| problem.database.columns().map(|id| problem.database[id].cells.len()).sum());
    let usual_batch = (examples / 32).next_power_of_two().clamp(32, 256);
    let large_batch = Training::large_batch(examples, FEWEST_LARGE_STEPS, SHARD);
    let batch_size = settings.get("training.batch_size")?.unwrap_or(usual_batch.max(large_batch));
    let relbert = RelBert {
        layers: 2,
        heads: 4,
        widening: 2,
        dropout: 0.1,
        cell_dropout: 0.25,
        min_count: 2,
        word2vec_epochs: (2_000_000 / cells.max(1)).clamp(1, 10),
        pretraining_steps: (cells / 200).clamp(50, 1000),
        matching_steps: 500,
        matching_scale: 2.0,
        negatives: if model == Kind::RelBertJ { 8 } else { 1 },
        candidate_rows: true,
        shortlist: 64,
    };
    let config = Config {
        model,
        dim: 64,
        seed: 0,
        device: DeviceChoice::Auto,
        data: Data { hold_out: 0.3, ..Data::default() },
        schema: Default::default(),
        context: Context { depth: 2, rows: 32, columns: 64, split_cells: true, window: 5 },
        relbert: Some(relbert),
        sampling: None,
        training: Training {
            epochs: (100_000 / examples.max(1)).clamp(1, 20),
            batch_size,
            shards: Training::shards_of(batch_size, SHARD),
            optimiser: Method::Adam,
            learning_rate: 0.003,
            max_step: None,
            schedule: Schedule::Linear,
            warmup: 0.05,
            validate_every: 1,
            patience: 0,
            checkpoint_seconds: 60.0,
        },
    };
    if matches!(model, Kind::RelBertA | Kind::RelBertJ) {
        return Ok(config);
    }
    let tokens = cells as u64 * if model == Kind::EmbDi { 20 } else { 4 };
    let Recipe { sampling, training, .. } = Recipe::new(Architecture::Skipgram, cells / 4, tokens);
    let context = Context { window: if model == Kind::EmbDi { 5 } else { 15 }, ..config.context };
    let values =
        problem.map_or(1, |problem| problem.database.columns().map(|id| problem.database[id].values.len()).sum());
    let training = Recipe::suited(training, values, tokens, settings)?;
    Ok(Config { dim: 100, relbert: None, sampling: Some(sampling), training, context, ..config })
}
