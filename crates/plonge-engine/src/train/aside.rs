//! Trainings that leave nothing in a run: those of a model that serves the run's own.

use plonge_data::Store;

use super::{Observer, Progress, Stage, Task, Training};
use crate::device::Compute;
use crate::run::Run;
use crate::{Error, Result};

/// Where such a training runs. It cannot be resumed, and so begins again after an interruption.
#[derive(Clone, Copy)]
pub struct Aside<'a> {
    pub compute: &'a Compute,
    /// Hears of its steps and can stop it, but hears of no epoch, since those are not the run's.
    pub observer: &'a dyn Observer,
}

impl Observer for Aside<'_> {
    fn step(&self, progress: Progress) {
        self.observer.step(progress);
    }

    fn should_stop(&self) -> bool {
        self.observer.should_stop()
    }
}

impl Aside<'_> {
    pub fn train<T: Task>(&self, training: &Training, task: &T, model: T::Model) -> Result<T::Model> {
        let run = Run::in_memory(Store::memory(), &[]);
        let stage = Stage { number: 0, training, inheritance: None, compute: self.compute, run: &run, observer: self };
        Ok(stage.train(task, model)?.0)
    }

    /// For long work between steps.
    pub fn check_stop(&self) -> Result<()> {
        if self.should_stop() { Err(Error::Interrupted { run: Default::default() }) } else { Ok(()) }
    }
}
