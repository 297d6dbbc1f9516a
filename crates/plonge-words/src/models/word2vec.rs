//! Skip-gram and CBOW (Mikolov et al. 2013), on any source of sentences.
//!
//! A query q predicts a token t by the score q · output(t). In skip-gram q is the input vector of a
//! token, and predicts each of its neighbours. In CBOW it is a fixed multiple of the mean input vector of the
//! neighbours, and predicts the token.

use burn::module::Module;
use burn::tensor::Tensor;
use plonge_data::tensor_file::TensorFile;
use plonge_data::{Random, Seed};
use plonge_engine::Result;
use plonge_engine::device::Requirements;
use plonge_engine::host::matrix;
use plonge_engine::idle::{self, Idle};
use plonge_engine::ops::{Pairing, Pattern, Reduction, dots, listed_dots, listed_sums, logistic_loss, reduce_rows};
use plonge_engine::settings::Settings;
use plonge_engine::table::{Distinct, Init, Rows, Table};
use plonge_engine::tape::Tape;
use plonge_engine::train::{Negatives, Outcome, Schedule, Shard, Stage, Training};
use plonge_engine::update::Method;
use plonge_engine::upload::Upload;
use rand::RngExt;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::noise::Noise;
use super::prediction::{Prediction, PredictionTask};
use super::windows::{Window, Windows};
use crate::config::{Context, Sampling};
use crate::sentences::{Batch, Sentences};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Architecture {
    Skipgram,
    Cbow,
}

#[derive(Module, Debug)]
pub struct Word2Vec {
    pub input: Table,
    pub output: Table,
}

#[derive(Clone, Debug)]
pub struct Recipe {
    pub architecture: Architecture,
    pub dim: usize,
    pub seed: u64,
    pub context: Context,
    pub sampling: Sampling,
    pub training: Training,
}

/// Fewer tokens would repeat fewer words, and so move more rows for the same work.
const SHARD: usize = 2048;
const FEWEST_LARGE_STEPS: usize = 500;

/// A step moves a row by at most `max_step`, so a batch has no more tokens than twice the words, or most rows would lose.
fn batch_size(words: usize, tokens: usize, epochs: usize) -> usize {
    let examples = tokens.saturating_mul(epochs.min(5)).min(2 * words * FEWEST_LARGE_STEPS);
    (tokens / 64).clamp(1024, 4096).max(Training::large_batch(examples, FEWEST_LARGE_STEPS, SHARD))
}

impl Recipe {
    /// The defaults for this many distinct `words`, and `tokens` in an epoch.
    pub fn new(architecture: Architecture, words: usize, tokens: u64) -> Self {
        let tokens = tokens.max(1) as usize;
        let epochs = (10_000_000 / tokens).clamp(5, 30);
        let batch_size = batch_size(words, tokens, epochs);
        let (learning_rate, max_step) = if architecture == Architecture::Cbow { (0.08, 1.0) } else { (0.05, 0.4) };
        Self {
            architecture,
            dim: (words / 8).clamp(16, 100),
            seed: 0,
            context: Context { window: 5 },
            sampling: Sampling {
                negatives: Negatives::Count(5),
                power: 0.75,
                // In a small vocabulary every word is common, and skipping them would leave little.
                subsample: (10.0 / words as f64).clamp(1e-3, 1.0),
            },
            training: Training {
                epochs,
                batch_size,
                shards: Training::shards_of(batch_size, SHARD),
                optimiser: Method::Sgd,
                learning_rate,
                max_step: Some(max_step),
                schedule: Schedule::Linear,
                warmup: 0.0,
                validate_every: 1,
                patience: 0,
                checkpoint_seconds: 60.0,
            },
        }
    }

    /// The default `training` of that many `words` and `tokens`, with the batch and the shards that suit the epochs and
    /// the batch that a user has set.
    pub fn suited(training: Training, words: usize, tokens: u64, settings: &Settings) -> Result<Training> {
        let epochs = settings.get("training.epochs")?.unwrap_or(training.epochs);
        let batch_size = settings.get("training.batch_size")?.unwrap_or(batch_size(words, tokens as usize, epochs));
        Ok(Training { batch_size, shards: Training::shards_of(batch_size, SHARD), ..training })
    }

    /// The keys that have no effect.
    pub fn idle(&self) -> Vec<Idle> {
        let takes_all = self.sampling.negatives == Negatives::All;
        let own = idle::when(&[(takes_all, &["sampling.power"], "where sampling.negatives is \"all\"")]);
        [own, self.training.idle(false)].concat()
    }

    pub fn requirements(&self, words: usize) -> Requirements {
        let words = words as f64;
        let dim = self.dim as f64;
        let batch = self.training.batch_size as f64;
        let (scores, scored_rows) = match self.sampling.negatives {
            Negatives::Count(count) => (batch * (self.context.window + 1 + count) as f64, dim),
            Negatives::All => (batch * words, 1.0),
        };
        let gathered = if self.sampling.negatives == Negatives::All { words } else { batch };
        let tables = 2.0 * words * dim * (1 + self.training.optimiser.slots()) as f64;
        Requirements {
            total_bytes: (4.0 * (tables + 8.0 * batch * dim + 4.0 * scores)) as u64,
            largest_tensor_bytes: (4.0 * (gathered * dim).max(scores * scored_rows)) as u64,
            work: None,
            to_lower: Some("dim, training.batch_size or sampling.negatives"),
        }
    }

    /// Trains from the checkpoint of `stage`, whose `training` must be this recipe's.
    pub fn train(&self, sentences: &impl Sentences, stage: &Stage<'_>) -> Result<(Word2Vec, Outcome)> {
        let words = sentences.counts().len();
        let mut init = Init::random(Seed(self.seed), &stage.compute.device);
        let model = Word2Vec {
            input: init.normal(words, self.dim, 0.5 / self.dim as f64),
            output: init.table::<f32>(words, self.dim, |_, _, _| {}),
        };
        stage.train(&Neighbours::task(self, sentences), model)
    }
}

/// Those of the first `tokens` that training met, their input vectors, and the width of those.
/// The output vector of any other token is still zero.
pub fn trained_rows(weights: &TensorFile, tokens: usize) -> Result<(Vec<u32>, Vec<f32>, usize)> {
    let (outputs, dim) = weights.read_first_rows::<f32>(super::OUTPUT_TABLE, tokens)?;
    let met: Vec<u32> = (0..)
        .zip(outputs.chunks_exact(dim))
        .filter(|(_, row)| row.iter().any(|&x| x != 0.0))
        .map(|(token, _)| token)
        .collect();
    drop(outputs);
    let (mut inputs, dim) = weights.read_first_rows(super::INPUT_TABLE, tokens)?;
    for (place, token) in met.iter().map(|&token| token as usize).enumerate() {
        inputs.copy_within(token * dim..(token + 1) * dim, place * dim);
    }
    inputs.truncate(met.len() * dim);
    Ok((met, inputs, dim))
}

impl Architecture {
    /// The queries, given the input vectors of the shard's distinct tokens.
    fn queries(self, inputs: Tensor<2>, windows: &Windows, widest: usize) -> Tensor<2> {
        if self == Self::Skipgram {
            return inputs;
        }
        // word2vec gives each neighbour the whole gradient of the mean. This factor has the same effect.
        let gain = (widest as f32 + 1.0).sqrt();
        let mut neighbours = Pattern::with_capacity(windows.iter().len(), windows.iter().len() * (widest.min(100) + 2));
        let mut weights = Vec::new();
        for (Window { sides, .. }, position) in windows.iter().zip(0..) {
            sides.iter().for_each(|side| neighbours.extend(side.iter().copied()));
            neighbours.close(position);
            weights.resize(neighbours.len(), gain / (neighbours.len() - weights.len()) as f32);
        }
        listed_sums(inputs, windows.iter().len(), neighbours, weights)
    }

    /// The row of the query that belongs to a window, and the tokens that it predicts.
    fn question<'a>(self, position: usize, window: &Window<'a>) -> (u32, [&'a [u32]; 2]) {
        match self {
            Self::Skipgram => (*window.centre, window.sides),
            Self::Cbow => (position as u32, [std::slice::from_ref(window.centre), &[]]),
        }
    }
}

pub(crate) struct Neighbours<'a> {
    recipe: &'a Recipe,
    noise: Noise,
}

impl<'a> Neighbours<'a> {
    pub fn task<S: Sentences>(recipe: &'a Recipe, sentences: &'a S) -> PredictionTask<'a, S, Self> {
        let noise = Noise::new(sentences.counts(), &recipe.sampling);
        PredictionTask::new(&recipe.training, recipe.seed, sentences, Self { recipe, noise })
    }

    /// Each query with the tokens that it predicts, at weight 1, and with `negatives` others, whose
    /// weight stands for drawing them anew for each of those tokens.
    ///
    /// The negatives are the shard's own tokens, at a few fixed distances that reach into other
    /// pieces. They bring no further rows, and a row is pushed as often as it is pulled.
    fn pairs(
        &self,
        windows: &Windows,
        rows: &[u32],
        negatives: usize,
        piece: usize,
        random: &mut Random,
    ) -> (Pattern, Vec<f32>) {
        let count = windows.tokens.len();
        let nearest = piece.min(count / 3).max(1);
        let distances: Vec<usize> = (0..negatives).map(|_| random.random_range(nearest..=count - nearest)).collect();
        let weighted = windows.tokens.iter().map(|&token| (token, -self.noise.weights[rows[token as usize] as usize]));
        let twice: Vec<(u32, f32)> = weighted.collect::<Vec<_>>().repeat(2);
        let expected = count * (self.recipe.context.window.min(100) + 2 + negatives);
        let mut pattern = Pattern::with_capacity(count, expected);
        let mut weights = Vec::with_capacity(expected);
        for (position, window) in windows.iter().enumerate() {
            let (query, [before, after]) = self.recipe.architecture.question(position, &window);
            let predicted = before.len() + after.len();
            let drawn = distances.iter().map(|distance| twice[position + distance]);
            pattern.extend(before.iter().chain(after).copied());
            pattern.extend(drawn.clone().map(|(token, _)| token));
            pattern.close(query);
            weights.extend(std::iter::repeat_n(1.0, predicted));
            weights.extend(drawn.map(|(_, weight)| weight * predicted as f32));
        }
        (pattern, weights)
    }
}

impl Prediction for Neighbours<'_> {
    type Model = Word2Vec;

    fn loss(&self, model: &Word2Vec, batch: &Batch, shard: Shard, tape: &mut Tape) -> Tensor<1> {
        let (text, mut random) = self.noise.thin(batch, shard);
        let mut distinct = Distinct::with_capacity(text.len());
        let windows = Windows::new(&text, self.recipe.context.window, &mut distinct, &mut random);
        if distinct.rows().is_empty() {
            return tape.rows(&model.input, &[0]).sum() * 0.0;
        }
        let negatives = match self.recipe.sampling.negatives {
            Negatives::Count(count) => count,
            Negatives::All => 0,
        };
        let (pattern, weights) = self.pairs(&windows, distinct.rows(), negatives, batch.pieces[0].len(), &mut random);
        Upload::beside(&model.input).ids([distinct.rows()]).values([&weights[..]]).send();
        let queries = self.recipe.architecture.queries(
            tape.rows(&model.input, distinct.rows()),
            &windows,
            self.recipe.context.window,
        );
        let outputs = tape.rows(&model.output, distinct.rows());
        if negatives > 0 {
            return logistic_loss(listed_dots(queries, outputs, pattern), weights).reshape([1]);
        }
        // Each prediction costs ln Σ e^score over all tokens, less the score of the true one.
        let mut predictions = vec![0f32; queries.dims()[0]];
        pattern.lists().for_each(|(query, pairs)| predictions[query] += pairs.len() as f32);
        let scores = dots(queries.clone(), tape.rows(&model.output, Rows::All), Pairing::Shared);
        let totals = reduce_rows(scores, Reduction::LogSumExp);
        let predictions = matrix(predictions, totals.dims(), &totals.device());
        (totals * predictions).sum() - listed_dots(queries, outputs, pattern).sum()
    }
}
