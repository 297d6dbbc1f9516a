//! How a weigher is trained, whatever it is taught.

use burn::tensor::Tensor;
use plonge_data::Seed;
use plonge_engine::Result;
use plonge_engine::ops::Total;
use plonge_engine::table::Init;
use plonge_engine::tape::Tape;
use plonge_engine::train::{Aside, Schedule, Shard, Task, Training};
use plonge_engine::update::Method;
use rand::seq::SliceRandom;

use super::weigher::Weigher;
use crate::index::Directed;

const BATCH: usize = 128;
const SHARDS: usize = 4;
const LEARNING_RATE: f64 = 0.01;
/// Training takes about this many steps, unless that is more than this many epochs.
const STEPS: usize = 1200;
const MOST_EPOCHS: usize = 16;
/// Times the squared weights, once for all lessons, so that it counts for less as they grow.
const PRIOR: f64 = 3.0;
/// Times a relation's squared bias, for each of its lessons.
const RELATION_PENALTY: f64 = 0.003;

/// What a weigher is taught.
pub(crate) trait Syllabus: Sync {
    type Lesson: Clone + Send + Sync;

    fn directed(&self, lesson: &Self::Lesson) -> Directed;

    /// Summed over `lessons`.
    fn loss(&self, model: &Weigher, lessons: &[Self::Lesson], seed: Seed, tape: &mut Tape) -> Total;
}

struct Course<'a, S: Syllabus> {
    syllabus: &'a S,
    lessons: Vec<S::Lesson>,
    seed: Seed,
}

pub(crate) fn teach<S: Syllabus>(
    syllabus: &S,
    lessons: Vec<S::Lesson>,
    directions: usize,
    seed: Seed,
    aside: Aside<'_>,
) -> Result<Weigher> {
    let model = Weigher::new(directions, &mut Init::random(seed, &aside.compute.device));
    if lessons.is_empty() {
        return Ok(model);
    }
    let course = Course { syllabus, lessons, seed };
    let training = Training {
        epochs: STEPS.div_ceil(course.steps_per_epoch()).min(MOST_EPOCHS),
        batch_size: BATCH,
        shards: SHARDS,
        optimiser: Method::Adam,
        learning_rate: LEARNING_RATE,
        max_step: None,
        schedule: Schedule::Linear,
        warmup: 0.05,
        validate_every: 1,
        patience: 0,
        checkpoint_seconds: f64::INFINITY,
    };
    aside.train(&training, &course, model)
}

impl<S: Syllabus> Task for Course<'_, S> {
    type Model = Weigher;
    type Batch = (Vec<S::Lesson>, Seed);

    fn steps_per_epoch(&self) -> usize {
        self.lessons.len().div_ceil(BATCH)
    }

    fn batches(&self, epoch: usize, first: usize) -> impl Iterator<Item = Result<Self::Batch>> + Send {
        let seed = self.seed.at(epoch);
        let mut order = self.lessons.clone();
        order.shuffle(&mut seed.random());
        let count = self.steps_per_epoch();
        (first..count).map(move |index| Ok((order[Shard { index, count }.range(order.len())].to_vec(), seed.at(index))))
    }

    fn examples(&self, (lessons, _): &Self::Batch) -> usize {
        lessons.len()
    }

    fn loss(&self, model: &Weigher, (batch, seed): &Self::Batch, shard: Shard, tape: &mut Tape) -> Tensor<1> {
        let lessons = &batch[shard.range(batch.len())];
        let directions: Vec<u32> = lessons.iter().map(|lesson| self.syllabus.directed(lesson).0).collect();
        let sum = self.syllabus.loss(model, lessons, seed.at(shard.index), tape)
            + model.relation_penalty(&directions, tape) * RELATION_PENALTY;
        let mean = sum * (batch.len() as f64).recip();
        let loss =
            if shard.index == 0 { mean + model.penalty(tape) * (PRIOR / self.lessons.len() as f64) } else { mean };
        loss.value()
    }
}
