//! Errors in the words of the command line.

use std::fmt::Display;

use plonge_engine::answer::Lookups;

use crate::report::grid::Section;
use crate::{Advice, Error, Result};

/// `error`, with its next step as flags and commands.
pub fn message(error: &Error) -> String {
    let resume = |run: &std::path::Path| format!("continue it with `plonge resume {}`", run.display());
    match error {
        Error::Refused { problem, advice } => {
            let advice = match advice {
                Advice::OtherDestination => "choose another --out".into(),
                Advice::Ending(endings) => format!("end --out in {}", endings.join(" or ")),
                Advice::Cpu => "use --device cpu".into(),
                Advice::Resume(run) => resume(run),
                Advice::ResumeOrOverwrite(run) => {
                    format!("{}, choose another --out, or replace it with --overwrite", resume(run))
                }
            };
            format!("{problem}; {advice}")
        }
        Error::Interrupted { run } => format!("interrupted and saved; continue with `plonge resume {}`", run.display()),
        Error::SweepInterrupted => "interrupted and saved; give the same command again to continue the sweep".into(),
        other => other.to_string(),
    }
}

/// Adds the next step to the refusal of something that the model does not have.
pub fn advising(next: &str) -> impl Fn(Error) -> Error {
    move |error| match error {
        Error::Unsupported(problem) => Error::usage(format!("{problem}; {next}")),
        other => other,
    }
}

/// The rows of one list that failed.
#[derive(Default)]
pub struct Failures {
    notes: Vec<String>,
    count: usize,
}

impl Failures {
    pub fn record(&mut self, place: impl Display, error: &Error) {
        self.count += 1;
        if self.count <= Lookups::EXPLAINED {
            self.notes.push(format!("{place}: {error}"));
        }
    }

    /// Refuses a list of these many `rows` of which none is left.
    pub fn require_some(&self, rows: usize) -> Result<()> {
        match self.notes.first() {
            Some(first) if self.count == rows => Err(Error::usage(first)),
            _ => Ok(()),
        }
    }

    /// On the failures among the `things`.
    pub fn notes(self, things: &str) -> impl Iterator<Item = Section> {
        let total =
            (self.count > 0).then(|| format!("{things} with an unknown name, which are left out: {}", self.count));
        self.notes.into_iter().chain(total).map(Section::Note)
    }
}
