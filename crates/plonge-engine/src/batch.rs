//! Lists of questions and of candidates, in which an unknown name fails its own row and no other.

use std::fmt::Display;

use crate::family::Wanted;
use crate::report::{Report, Section};
use crate::{Error, Result};

/// Finding the nearest spellings reads every name, so only this many failures get them, and a note each.
const EXPLAINED: usize = 10;

/// The rows of one list that failed.
#[derive(Default)]
pub struct Failures {
    notes: Vec<String>,
    count: usize,
}

impl Failures {
    /// Counts a row that holds the unknown `name`, and gives its error. `look_up` is a search for it that fails.
    pub fn record<T>(&mut self, place: impl Display, name: &str, look_up: impl FnOnce() -> Result<T>) -> String {
        self.count += 1;
        let Some(error) = (self.count <= EXPLAINED).then(look_up).and_then(Result::err) else {
            return format!("unknown name {name:?}");
        };
        self.notes.push(format!("{place}: {error}"));
        error.to_string()
    }

    /// Refuses a list of these many `rows` of which none is left.
    pub fn require_some(&self, rows: usize) -> Result<()> {
        match self.notes.first() {
            Some(first) if self.count == rows => Err(Error::usage(first)),
            _ => Ok(()),
        }
    }

    /// `report` with a note on the failures among the `things`.
    pub fn noted(self, mut report: Report, things: &str) -> Report {
        let total =
            (self.count > 0).then(|| format!("{things} with an unknown name, which are left out: {}", self.count));
        report.sections.extend(self.notes.into_iter().chain(total).map(Section::Note));
        report
    }
}

impl Wanted {
    /// Calls `answer` with only the candidates that are known, and notes the others.
    pub fn among_known<T>(
        &self,
        is_known: impl Fn(&str) -> bool,
        look_up: impl Fn(&str) -> Result<T>,
        answer: impl FnOnce(&Self) -> Result<Report>,
    ) -> Result<Report> {
        let Some(listed) = &self.candidates else { return answer(self) };
        let (known, unknown): (Vec<String>, Vec<String>) = listed.iter().cloned().partition(|name| is_known(name));
        let mut failures = Failures::default();
        for name in &unknown {
            failures.record("among the candidates", name, || look_up(name));
        }
        failures.require_some(listed.len())?;
        let report = answer(&Self { candidates: Some(known), ..self.clone() })?;
        Ok(failures.noted(report, "candidates"))
    }
}
