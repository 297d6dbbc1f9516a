//! The one training loop.
//!
//! A step is cut into shards, each with its own forward and backward pass, and their gradients are
//! applied in shard order. The number of shards is a setting and every random stream derives from
//! the position, so neither the number of threads nor an interruption changes a byte.

mod aside;
mod awake;
mod checkpoint;
mod config;
mod progress;

use std::ops::Range;
use std::time::Instant;

pub use aside::Aside;
use burn::module::Module;
use burn::tensor::Tensor;
use checkpoint::{Checkpoint, Position};
pub use config::{Negatives, Schedule, Training};
pub use progress::{EpochReport, Observer, Outcome, Progress, TrainingSummary};

use crate::device::Compute;
use crate::grow::{Frozen, Inheritance};
use crate::host::{Host, HostTensor};
use crate::run::{Run, WEIGHTS};
use crate::tape::{Gradients, Tape};
use crate::update::Optimiser;
use crate::weights::{self, Piece, Snapshot};
use crate::{Error, Result, parallel};

/// Reading the loss makes a GPU wait, so it is read this many steps at a time.
const GPU_STEPS_BETWEEN_READS: usize = 64;

/// What the loop trains.
pub trait Task: Sync {
    type Model: Module + Sync;
    type Batch: Send + Sync;

    /// Whether a parameter that gets no gradient in the first epoch is an error.
    const TRAINS_ALL: bool = false;

    /// For the schedule and the progress bar; an estimate will do.
    fn steps_per_epoch(&self) -> usize;

    /// The batches of `epoch` from number `first` on, the same however often they are asked for.
    fn batches(&self, epoch: usize, first: usize) -> impl Iterator<Item = Result<Self::Batch>> + Send;

    fn examples(&self, batch: &Self::Batch) -> usize;

    /// One shard's part of the batch's loss, computed from rows that `tape` lends.
    fn loss(&self, model: &Self::Model, batch: &Self::Batch, shard: Shard, tape: &mut Tape) -> Tensor<1>;

    /// Multiplies the schedule's rate throughout `epoch`, as in a burn-in.
    fn rate_factor(&self, _epoch: usize) -> f64 {
        1.0
    }

    /// Takes the step. This is the place to constrain the rows that moved, or to move them on a manifold.
    fn update(&self, model: Self::Model, gradients: &Gradients, optimiser: &mut Optimiser) -> Self::Model {
        optimiser.apply(model, gradients)
    }

    /// A figure on validation data, higher being better, if there is any such data.
    fn validate(&self, _model: &Self::Model) -> Result<Option<f64>> {
        Ok(None)
    }

    /// How far below the best that figure may be by chance. Within that, the later weights are kept.
    fn validation_noise(&self) -> f64 {
        0.0
    }

    /// The task's own stopping rule, asked after each epoch.
    fn has_converged(&self, _model: &Self::Model) -> bool {
        false
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Shard {
    pub index: usize,
    pub count: usize,
}

impl Shard {
    pub const WHOLE: Self = Self { index: 0, count: 1 };

    /// This shard's part of `items`.
    pub fn range(self, items: usize) -> Range<usize> {
        items * self.index / self.count..items * (self.index + 1) / self.count
    }
}

/// Where a run is trained, and who hears of it.
#[derive(Clone, Copy)]
pub struct Trainer<'a> {
    pub run: &'a Run,
    pub compute: &'a Compute,
    pub observer: &'a dyn Observer,
}

impl<'a> Trainer<'a> {
    /// The first stage, which for most models is the only one.
    pub fn stage(self, training: &'a Training, inheritance: Option<&'a Inheritance>) -> Stage<'a> {
        let Self { run, compute, observer } = self;
        Stage { number: 0, training, inheritance, compute, run, observer }
    }

    /// Does `work` whose trainings are none of the run's stages. If that is interrupted, the run is.
    pub fn aside<T>(self, work: impl FnOnce(Aside<'_>) -> Result<T>) -> Result<T> {
        work(Aside { compute: self.compute, observer: self.observer }).map_err(|error| match error {
            Error::Interrupted { .. } => Error::Interrupted { run: self.run.path().to_owned() },
            other => other,
        })
    }

    pub fn summary(self, model: &str, outcome: Outcome) -> TrainingSummary {
        let device = self.compute.description.clone();
        let examples_per_second = outcome.examples_per_second();
        TrainingSummary { model: model.into(), device, outcome, examples_per_second }
    }
}

/// One stage of a run. Stages are trained in the order of their numbers.
#[derive(Clone, Copy)]
pub struct Stage<'a> {
    pub number: usize,
    pub training: &'a Training,
    pub inheritance: Option<&'a Inheritance>,
    pub compute: &'a Compute,
    pub run: &'a Run,
    pub observer: &'a dyn Observer,
}

/// What changes as a stage goes on.
struct State<M> {
    model: M,
    optimiser: Optimiser,
    frozen: Frozen,
    at: Position,
    /// Losses that have not been read yet.
    pending: Vec<Tensor<1>>,
    saved: Instant,
}

impl Stage<'_> {
    /// Trains from the run's checkpoint, or else from `model`. Returns the best weights that
    /// validation saw, or the last ones, and leaves them in the run.
    pub fn train<T: Task>(&self, task: &T, model: T::Model) -> Result<(T::Model, Outcome)> {
        let checkpoint = Checkpoint::open(self.run)?;
        let mut at = checkpoint.as_ref().map_or_else(Position::default, |checkpoint| checkpoint.position.clone());
        if at.stage > self.number {
            return Ok((model, at.outcome));
        }
        let mut optimiser = Optimiser::new(self.training.optimiser, &model);
        let model = match (checkpoint.filter(|_| at.stage == self.number), self.inheritance) {
            (Some(checkpoint), _) => checkpoint.restore(model, &mut optimiser)?,
            (None, Some(inheritance)) => inheritance.apply(model, &mut optimiser)?,
            (None, None) => model,
        };
        let frozen = self.inheritance.map(|inheritance| inheritance.frozen(&model)).unwrap_or_default();
        self.run.cut_log(at.log_bytes)?;
        let is_new_stage = at.stage < self.number;
        if is_new_stage {
            at = Position { stage: self.number, log_bytes: at.log_bytes, outcome: at.outcome, ..Position::default() };
        }
        let mut state = State { model, optimiser, frozen, at, pending: Vec::new(), saved: Instant::now() };
        if is_new_stage {
            // This stage will overwrite the weights that it starts from.
            self.save(&mut state)?;
        }
        while !state.at.finished {
            state = self.epoch(task, state)?;
            self.end_epoch(task, &mut state)?;
        }
        let State { model, optimiser, at, .. } = state;
        drop(optimiser);
        let model = if at.best.is_some() { weights::load(model, &self.run.open_weights()?)? } else { model };
        Ok((model, at.outcome))
    }

    fn epoch<T: Task>(&self, task: &T, mut state: State<T::Model>) -> Result<State<T::Model>> {
        let total_steps = task.steps_per_epoch().saturating_mul(self.training.epochs);
        let mut clock = Instant::now();
        let mut batches = task.batches(state.at.epoch, state.at.step);
        let mut next = batches.next();
        let helpers = awake::Helpers::default();
        let has_layers = weights::has_dense(&state.model);
        let mut untrained =
            if T::TRAINS_ALL && state.at.steps == 0 { weights::pieces(&state.model) } else { Vec::new() };
        while let Some(batch) = next.transpose()? {
            helpers.rouse(if self.compute.is_gpu() { 2 } else { self.training.shards });
            let (losses, gradients) = self.differentiate(task, &state.model, &batch, has_layers);
            untrained.retain(|piece| gradients.blocks(piece.table).is_empty());
            state.pending.extend(losses);
            // Beside the shards, making the next batch would hold one of them up. The update has idle threads.
            (state, next) = parallel::join(|| self.update(task, state, gradients, total_steps), || batches.next());
            if !self.compute.is_gpu() || state.pending.len() >= GPU_STEPS_BETWEEN_READS {
                self.read_losses(&mut state)?;
            }

            let at = &mut state.at;
            at.step += 1;
            at.steps += 1;
            at.outcome.examples += task.examples(&batch) as u64;
            at.outcome.train_seconds += clock.elapsed().as_secs_f64();
            clock = Instant::now();
            let examples_per_second = at.outcome.examples_per_second();
            self.observer.step(Progress {
                steps: at.steps,
                total_steps,
                epoch: at.epoch + 1,
                epochs: self.training.epochs,
                examples: at.outcome.examples,
                examples_per_second,
            });
            let stop = self.observer.should_stop();
            if stop || state.saved.elapsed().as_secs_f64() >= self.training.checkpoint_seconds {
                self.save(&mut state)?;
                clock = Instant::now();
            }
            if stop {
                return Err(Error::Interrupted { run: self.run.path().to_owned() });
            }
        }
        if let Some(Piece { name, .. }) = untrained.first() {
            return Err(Error::usage(format!(
                "the parameter {name} got no gradient in a whole epoch, so it would never train; use it in the score, read a table only through the Tape, or remove it"
            )));
        }
        self.read_losses(&mut state)?;
        state.at.outcome.train_seconds += clock.elapsed().as_secs_f64();
        Ok(state)
    }

    fn update<T: Task>(
        &self,
        task: &T,
        mut state: State<T::Model>,
        gradients: Gradients,
        total_steps: usize,
    ) -> State<T::Model> {
        let rate = self.training.rate_at(state.at.steps, total_steps) * task.rate_factor(state.at.epoch);
        state.optimiser.prepare(rate, state.at.steps);
        state.optimiser.bound(self.training.max_step.map(|length| length * rate / self.training.learning_rate));
        state.model = task.update(state.model, &state.frozen.drop_gradients(gradients), &mut state.optimiser);
        state
    }

    /// The loss of each shard, and the gradients of all.
    fn differentiate<T: Task>(
        &self,
        task: &T,
        model: &T::Model,
        batch: &T::Batch,
        has_layers: bool,
    ) -> (Vec<Tensor<1>>, Gradients) {
        let of_shard = |shard| {
            let mut tape = Tape::recording();
            let lent = has_layers.then(|| tape.lend(model));
            let loss = task.loss(lent.as_ref().unwrap_or(model), batch, shard, &mut tape);
            let gradients = tape.backward(&loss);
            (loss.inner(), gradients)
        };
        let count = if self.compute.is_gpu() { 1 } else { self.training.shards.min(task.examples(batch)) };
        let shards: Vec<_> = match count {
            0 | 1 => vec![of_shard(Shard::WHOLE)],
            _ => parallel::map((0..count).collect(), |index| of_shard(Shard { index, count })),
        };
        let mut losses = Vec::new();
        let mut all = Gradients::default();
        for (loss, gradients) in shards {
            losses.push(loss);
            all.append(gradients);
        }
        (losses, all)
    }

    fn read_losses<M>(&self, state: &mut State<M>) -> Result<()> {
        if !state.pending.is_empty() {
            let losses = Host::<f64>::of(Tensor::cat(std::mem::take(&mut state.pending), 0).unsqueeze());
            state.at.epoch_loss += losses.iter().sum::<f64>();
        }
        if state.at.epoch_loss.is_finite() { Ok(()) } else { Err(self.diverged(state.at.epoch + 1)) }
    }

    fn end_epoch<T: Task>(&self, task: &T, state: &mut State<T::Model>) -> Result<()> {
        let training = self.training;
        let at = &mut state.at;
        let epoch = at.epoch + 1;
        at.finished = epoch >= training.epochs || task.has_converged(&state.model);
        let validation =
            match (at.finished || epoch.is_multiple_of(training.validate_every)).then(|| task.validate(&state.model)) {
                Some(Err(Error::NonFiniteScore)) => return Err(self.diverged(epoch)),
                other => other.transpose()?.flatten(),
            };
        // A tie goes to the later weights: on a small validation set the figure often stands still.
        let is_best =
            validation.is_some_and(|figure| at.best.is_none_or(|best| figure >= best - task.validation_noise()));
        if let Some(figure) = validation {
            at.stale = if at.best.is_none_or(|best| figure > best) { 0 } else { at.stale + 1 };
            at.finished |= training.patience > 0 && at.stale >= training.patience;
            at.best = Some(at.best.map_or(figure, |best| best.max(figure)));
        }
        if is_best || (at.finished && at.best.is_none()) {
            let snapshot = Snapshot::of(&state.model);
            if !snapshot.is_finite() {
                return Err(self.diverged(epoch));
            }
            snapshot.write(self.run.store(), WEIGHTS, None)?;
            at.outcome.best_epoch = epoch;
        }
        let loss = at.epoch_loss / at.step.max(1) as f64;
        let learning_rate = state.optimiser.rate();
        let train_seconds = at.outcome.train_seconds;
        let report = EpochReport { stage: self.number, epoch, loss, learning_rate, train_seconds, validation };
        at.log_bytes = self.run.log(&report)?;
        self.observer.epoch(&report);
        at.epoch = epoch;
        at.step = 0;
        at.epoch_loss = 0.0;
        at.outcome.epochs = epoch;
        if at.finished || epoch == 1 { self.save(state) } else { Ok(()) }
    }

    fn save<M: Module>(&self, state: &mut State<M>) -> Result<()> {
        self.read_losses(state)?;
        // Nothing can resume a run in memory. Its last checkpoint serves the next stage, and runs that grow from it.
        if self.run.store().is_in_memory() && !state.at.finished {
            return Ok(());
        }
        let snapshot = Checkpoint::snapshot(&state.model, &mut state.optimiser);
        if !snapshot.is_finite() {
            return Err(self.diverged(state.at.epoch + usize::from(state.at.step > 0)));
        }
        Checkpoint::write(self.run, &snapshot, &state.at)?;
        state.saved = Instant::now();
        Ok(())
    }

    fn diverged(&self, epoch: usize) -> Error {
        Error::Diverged { epoch, checkpoint: self.run.checkpoint_path() }
    }
}

#[cfg(test)]
mod tests;
