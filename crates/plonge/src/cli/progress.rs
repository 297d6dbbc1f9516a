//! Notes and progress on standard error, and Ctrl-C.

use std::io::{self, Write};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use indicatif::{HumanCount, HumanDuration, ProgressBar, ProgressFinish, ProgressStyle};

use super::print::printable;
use crate::Observer;
use crate::engine::train::{EpochReport, Progress};

/// How often a log file gets a line when no validation gives it one.
const QUIET: Duration = Duration::from_secs(10);

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

pub struct Terminal {
    bar: ProgressBar,
    last_line: Mutex<Instant>,
    signals: std::sync::Once,
}

impl Terminal {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{wide_bar} {msg}, {eta} left").expect("the template is valid");
        let bar = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
        Self { bar, last_line: Mutex::new(Instant::now()), signals: std::sync::Once::new() }
    }
}

impl Observer for Terminal {
    fn note(&self, message: &str) {
        self.bar.suspend(|| writeln!(io::stderr(), "{}", printable(message)).ok());
        if let Ok(mut last_line) = self.last_line.lock() {
            *last_line = Instant::now();
        }
    }

    fn step(&self, progress: Progress) {
        // Before the first step there is nothing to save, and a signal ends the process as usual.
        self.signals.call_once(|| {
            let first_asks_second_ends = || {
                if INTERRUPTED.swap(true, Ordering::Relaxed) {
                    std::process::exit(1);
                }
            };
            ctrlc::set_handler(first_asks_second_ends).ok();
        });
        let Progress { steps, total_steps, epoch, epochs, examples_per_second, .. } = progress;
        let message = format!("epoch {epoch}/{epochs}, {} examples/s", HumanCount(examples_per_second as u64));
        if self.bar.length() != Some(total_steps as u64) {
            self.bar.set_length(total_steps as u64);
            self.bar.set_position(steps as u64);
            self.bar.reset_eta();
        }
        self.bar.set_position(steps as u64);
        if !self.bar.is_hidden() {
            self.bar.set_message(message);
        } else if self.last_line.lock().is_ok_and(|last_line| last_line.elapsed() > QUIET) {
            self.note(&format!("{message}, {} left", HumanDuration(self.bar.eta())));
        }
    }

    fn epoch(&self, report: &EpochReport) {
        if let Some(figure) = report.validation {
            self.note(&format!("epoch {}: loss {:.4}, validation {figure:.4}", report.epoch, report.loss));
        }
    }

    fn should_stop(&self) -> bool {
        INTERRUPTED.load(Ordering::Relaxed)
    }
}
