//! Training on threads of its own, while Python's thread shows its progress and listens for Ctrl-C.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::JoinHandle;
use std::time::Duration;

use plonge::engine::train::{EpochReport, Progress};
use plonge::{Error, Observer};
use pyo3::prelude::*;

use crate::failure::Result;
use crate::json;
use crate::model::Model;

/// The trained model, if there is one, and any further results as JSON.
pub type Outcome = (Option<plonge::Model>, Option<String>);

/// Its kind and its text. Training waits for as long as the sender is held.
type Event = (&'static str, String, Option<Sender<()>>);

#[derive(Default)]
struct Shared {
    should_stop: AtomicBool,
    progress: Mutex<Option<Progress>>,
}

struct Reporter {
    events: Sender<Event>,
    shared: Arc<Shared>,
    waits_for_epochs: bool,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("nothing panics under this lock")
}

impl Observer for Reporter {
    fn note(&self, message: &str) {
        self.events.send(("note", message.into(), None)).ok();
    }

    fn step(&self, progress: Progress) {
        *locked(&self.shared.progress) = Some(progress);
    }

    fn epoch(&self, report: &EpochReport) {
        let (hold, released) = mpsc::channel();
        self.events.send(("epoch", json::text(report), self.waits_for_epochs.then_some(hold))).ok();
        released.recv().ok();
    }

    fn should_stop(&self) -> bool {
        self.shared.should_stop.load(Ordering::Relaxed)
    }
}

#[pyclass(frozen, module = "plonge._native")]
pub struct Task {
    /// None once nobody listens.
    events: Mutex<Option<Receiver<Event>>>,
    /// Of the last event.
    hold: Mutex<Option<Sender<()>>>,
    shared: Arc<Shared>,
    worker: Mutex<Option<JoinHandle<plonge::Result<Outcome>>>>,
}

impl Task {
    /// With `waits_for_epochs`, training goes on after an epoch only once the next event is asked for.
    pub fn start(
        threads: Option<usize>,
        waits_for_epochs: bool,
        work: impl FnOnce(&dyn Observer) -> plonge::Result<Outcome> + Send + 'static,
    ) -> Self {
        let (sender, events) = mpsc::channel();
        let shared = Arc::new(Shared::default());
        let reporter = Reporter { events: sender, shared: shared.clone(), waits_for_epochs };
        let worker = std::thread::spawn(move || plonge::on_threads(threads, || work(&reporter)));
        Self { events: Some(events).into(), hold: Mutex::default(), shared, worker: Mutex::new(Some(worker)) }
    }
}

#[pymethods]
impl Task {
    /// A `note`, an `epoch` or `done`, or `nothing` after these many `seconds`.
    fn next_event(&self, py: Python<'_>, seconds: f64) -> (&'static str, String) {
        locked(&self.hold).take();
        let receive = |events: &Receiver<Event>| events.recv_timeout(Duration::from_secs_f64(seconds));
        match py.detach(|| locked(&self.events).as_ref().map_or(Err(RecvTimeoutError::Disconnected), receive)) {
            Ok((kind, text, hold)) => {
                *locked(&self.hold) = hold;
                (kind, text)
            }
            Err(RecvTimeoutError::Timeout) => ("nothing", String::new()),
            Err(RecvTimeoutError::Disconnected) => ("done", String::new()),
        }
    }

    /// The steps taken and planned, the epoch and the planned epochs, and the examples in a second. None before the
    /// first step.
    fn progress(&self) -> Option<(usize, usize, usize, usize, f64)> {
        let Progress { steps, total_steps, epoch, epochs, examples_per_second, .. } = (*locked(&self.shared.progress))?;
        Some((steps, total_steps, epoch, epochs, examples_per_second))
    }

    /// Has training end after its next step.
    fn stop(&self) {
        self.shared.should_stop.store(true, Ordering::Relaxed);
    }

    /// Lets a training that is still going on end without anyone listening.
    fn abandon(&self) {
        locked(&self.hold).take();
        locked(&self.events).take();
    }

    /// Once it is done.
    fn outcome(&self, py: Python<'_>) -> Result<(Option<Model>, Option<String>)> {
        let worker = locked(&self.worker).take().ok_or_else(|| Error::usage("this task has given its outcome"))?;
        let (model, results) = py.detach(|| worker.join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        Ok((model.map(Model), results))
    }
}
