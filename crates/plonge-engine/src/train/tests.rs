use std::sync::atomic::{AtomicUsize, Ordering};

use burn::tensor::Device;

use super::*;
use crate::host::{Host, matrix};
use crate::table::Table;
use crate::update::Method;

/// One number, which SGD at rate 1 raises by 1 in each of an epoch's two steps.
struct Climb {
    /// Validation is best when the number is here.
    peak: Option<f64>,
    /// The loss is not finite from here up.
    cliff: f64,
}

fn value(table: &Table) -> f64 {
    Host::<f64>::of(table.all())[0]
}

impl Task for Climb {
    type Model = Table;
    type Batch = ();

    fn steps_per_epoch(&self) -> usize {
        2
    }

    fn batches(&self, _: usize, first: usize) -> impl Iterator<Item = Result<()>> {
        (first..2).map(|_| Ok(()))
    }

    fn examples(&self, (): &()) -> usize {
        1
    }

    fn loss(&self, model: &Table, (): &(), _: Shard, tape: &mut Tape) -> Tensor<1> {
        tape.rows(model, &[0]).sum() * if value(model) >= self.cliff { f32::NAN } else { -1.0 }
    }

    fn validate(&self, model: &Table) -> Result<Option<f64>> {
        Ok(self.peak.map(|peak| -(value(model) - peak).abs()))
    }
}

fn training() -> Training {
    Training {
        epochs: 10,
        batch_size: 1,
        shards: 1,
        optimiser: Method::Sgd,
        learning_rate: 1.0,
        max_step: None,
        schedule: Schedule::Constant,
        warmup: 0.0,
        validate_every: 1,
        patience: 2,
        checkpoint_seconds: 0.0,
    }
}

fn zero() -> Table {
    Table::new(matrix(vec![0.0f32], [1, 1], &Device::flex()))
}

fn climb(number: usize, task: &Climb, start: Table, run: &Run, observer: &dyn Observer) -> Result<(Table, Outcome)> {
    Stage { inheritance: None, number, training: &training(), compute: &Compute::flex(), run, observer }
        .train(task, start)
}

struct StopAfter(AtomicUsize);

impl Observer for StopAfter {
    fn should_stop(&self) -> bool {
        self.0.fetch_sub(1, Ordering::Relaxed) == 1
    }
}

#[test]
fn early_stopping_returns_the_best_weights() {
    let folder = tempfile::tempdir().unwrap();
    let run = Run::claim(folder.path().into(), &[], &Default::default()).unwrap();
    let (model, outcome) = climb(0, &Climb { peak: Some(6.0), cliff: 1e9 }, zero(), &run, &()).unwrap();
    assert_eq!((value(&model), outcome.best_epoch, outcome.epochs), (6.0, 3, 5));
}

#[test]
fn a_non_finite_loss_leaves_the_last_good_checkpoint() {
    let folder = tempfile::tempdir().unwrap();
    let run = Run::claim(folder.path().into(), &[], &Default::default()).unwrap();
    let stopped = climb(0, &Climb { peak: None, cliff: 5.0 }, zero(), &run, &());
    assert!(matches!(stopped, Err(Error::Diverged { epoch: 3, checkpoint: Some(_) })));
    assert_eq!(value(&weights::load(zero(), &run.open_checkpoint().unwrap().unwrap()).unwrap()), 5.0);
}

#[test]
fn two_stages_resume_from_any_step() {
    for stop in 1..=30 {
        let folder = tempfile::tempdir().unwrap();
        let run = Run::claim(folder.path().into(), &[], &Default::default()).unwrap();
        let both = |observer: &dyn Observer| {
            let (model, _) = climb(0, &Climb { peak: Some(6.0), cliff: 1e9 }, zero(), &run, observer)?;
            climb(1, &Climb { peak: None, cliff: 1e9 }, model, &run, observer)
        };
        assert!(matches!(both(&StopAfter(stop.into())), Err(Error::Interrupted { .. })));
        let (model, outcome) = both(&()).unwrap();
        assert_eq!((value(&model), outcome.examples), (26.0, 30), "stopped after {stop}");
        assert_eq!(std::fs::read_to_string(folder.path().join("log.jsonl")).unwrap().lines().count(), 15);
    }
}

#[test]
fn schedules_rise_and_fall() {
    let rate = |schedule, warmup, step| Training { schedule, warmup, ..training() }.rate_at(step, 100);
    assert_eq!(rate(Schedule::Constant, 0.1, 4), 0.5);
    assert_eq!(rate(Schedule::Linear, 0.0, 75), 0.25);
    assert!((rate(Schedule::Cosine, 0.0, 25) - 0.853_553).abs() < 1e-6);
}
