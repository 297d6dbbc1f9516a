//! What word2vec and the recurrent model share as tasks of the training loop: all but the loss.

use burn::module::Module;
use burn::tensor::Tensor;
use plonge_engine::Result;
use plonge_engine::tape::Tape;
use plonge_engine::train::{Shard, Task, Training};

use crate::sentences::{Batch, Batches, Sentences};

/// A way to predict tokens from the tokens near them.
pub(crate) trait Prediction: Sync {
    type Model: Module + Sync;

    /// Summed over the shard's predictions.
    fn loss(&self, model: &Self::Model, batch: &Batch, shard: Shard, tape: &mut Tape) -> Tensor<1>;
}

pub(crate) struct PredictionTask<'a, S, P> {
    batches: Batches<'a, S>,
    prediction: P,
}

impl<'a, S: Sentences, P> PredictionTask<'a, S, P> {
    pub fn new(training: &Training, seed: u64, sentences: &'a S, prediction: P) -> Self {
        Self { batches: Batches::new(sentences, training, seed), prediction }
    }
}

impl<S: Sentences, P: Prediction> Task for PredictionTask<'_, S, P> {
    type Model = P::Model;
    type Batch = Batch;

    fn steps_per_epoch(&self) -> usize {
        self.batches.steps
    }

    fn batches(&self, epoch: usize, first: usize) -> impl Iterator<Item = Result<Batch>> + Send {
        self.batches.of(epoch, first)
    }

    fn examples(&self, batch: &Batch) -> usize {
        batch.tokens()
    }

    fn loss(&self, model: &P::Model, batch: &Batch, shard: Shard, tape: &mut Tape) -> Tensor<1> {
        self.prediction.loss(model, batch, shard, tape)
    }
}
