//! A recurrent language model (Mikolov et al. 2010), whose input table is the result.
//!
//! hₜ = tanh(input(wₜ) + R hₜ₋₁), and the next word w has the score hₜ · output(w) + ln q(w),
//! where q is the distribution of the negatives: the state need not learn which words are common. The
//! text is cut into rows of `context.window` tokens, and each row starts from h = 0.

use burn::module::Module;
use burn::tensor::Tensor;
use plonge_data::Seed;
use plonge_data::words::BREAK;
use plonge_engine::Result;
use plonge_engine::host::matrix;
use plonge_engine::ops::{Columns, Pairing, Reduction, Total, dots, reduce_columns, reduce_rows, row_dots, tanh};
use plonge_engine::table::{Init, Rows, Table};
use plonge_engine::tape::Tape;
use plonge_engine::train::{Negatives, Outcome, Shard, Stage};
use rand::RngExt;
use rand_distr::weighted::WeightedAliasIndex;

use super::noise::Noise;
use super::prediction::{Prediction, PredictionTask};
use super::word2vec::Recipe;
use crate::sentences::{Batch, Sentences};

#[derive(Module, Debug)]
pub(crate) struct Recurrent {
    /// The words, and then the end of a sentence.
    pub input: Table,
    pub output: Table,
    pub recurrence: Table,
}

impl Recurrent {
    pub fn new(words: usize, dim: usize, init: &mut Init) -> Self {
        let scale = 0.1 / (dim as f64).sqrt();
        let [input, output, recurrence] = [words + 1, words, dim].map(|rows| init.normal(rows, dim, scale));
        Self { input, output, recurrence }
    }

    /// The states after each of `steps`, one step under another. A step has a token for each row.
    pub fn states(&self, steps: &[Vec<u32>], tape: &mut Tape) -> Tensor<2> {
        let recurrence = tape.rows(&self.recurrence, Rows::All);
        let mut states = Vec::<Tensor<2>>::new();
        for tokens in steps {
            let mut sum = tape.rows(&self.input, tokens);
            if let Some(before) = states.last() {
                sum = sum + dots(before.clone(), recurrence.clone(), Pairing::Shared);
            }
            states.push(tanh(sum));
        }
        Tensor::cat(states, 0)
    }
}

pub(crate) fn train(recipe: &Recipe, sentences: &impl Sentences, stage: &Stage<'_>) -> Result<Outcome> {
    let mut init = Init::random(Seed(recipe.seed), &stage.compute.device);
    let model = Recurrent::new(sentences.counts().len(), recipe.dim, &mut init);
    Ok(stage.train(&NextWords::task(recipe, sentences), model)?.1)
}

pub(crate) struct NextWords<'a> {
    recipe: &'a Recipe,
    noise: Noise,
    negatives: WeightedAliasIndex<f32>,
}

impl<'a> NextWords<'a> {
    pub fn task<S: Sentences>(recipe: &'a Recipe, sentences: &'a S) -> PredictionTask<'a, S, Self> {
        let noise = Noise::new(sentences.counts(), &recipe.sampling);
        let negatives = WeightedAliasIndex::new(noise.chances.clone()).expect("every word has a chance");
        PredictionTask::new(&recipe.training, recipe.seed, sentences, Self { recipe, noise, negatives })
    }
}

impl Prediction for NextWords<'_> {
    type Model = Recurrent;

    /// The cross-entropy of each next word, summed. The shard shares its negatives, weighted so that
    /// they stand for all other words.
    fn loss(&self, model: &Recurrent, batch: &Batch, shard: Shard, tape: &mut Tape) -> Tensor<1> {
        let (text, mut random) = self.noise.thin(batch, shard);
        let words = self.noise.chances.len() as u32;
        let window = self.recipe.context.window;
        let rows = text.len().div_ceil(window).max(1);
        let column = |step: usize| (0..rows).map(move |row| row * window + step);
        let token = |at: usize| text.get(at).copied().unwrap_or(BREAK);
        let steps: Vec<Vec<u32>> =
            (0..window).map(|step| column(step).map(|at| token(at).min(words)).collect()).collect();
        let states = model.states(&steps, tape);

        // The end of a sentence is read but not predicted.
        let next: Vec<u32> = (1..=window).flat_map(column).map(token).collect();
        let counted =
            matrix(next.iter().map(|&word| f32::from(word != BREAK)).collect(), [next.len(), 1], &states.device());
        let next: Vec<u32> = next.into_iter().map(|word| word.min(words - 1)).collect();
        let log_chances = |ids: &[u32]| ids.iter().map(|&id| self.noise.chances[id as usize].ln()).collect::<Vec<_>>();
        let (ids, bias): (Vec<u32>, _) = match self.recipe.sampling.negatives {
            Negatives::All => ((0..words).collect(), log_chances(&(0..words).collect::<Vec<_>>())),
            // A negative's own ln q cancels against the weight that makes up for how it was drawn.
            Negatives::Count(count) => {
                ((0..count).map(|_| random.sample(&self.negatives) as u32).collect(), vec![-(count as f32).ln(); count])
            }
        };
        let drawn = Columns { ids: ids.into(), bias: Some(bias.into()) };
        let own = row_dots(states.clone(), tape.rows(&model.output, &next))
            + matrix(log_chances(&next), counted.dims(), &states.device());
        let others = dots(states, tape.rows(&model.output, &drawn.ids[..]), Pairing::Shared);
        let others = reduce_columns(others, Reduction::LogSumExp, &drawn, &next);
        Total::of(reduce_rows(others - own, Reduction::Softplus) * counted).value()
    }
}
