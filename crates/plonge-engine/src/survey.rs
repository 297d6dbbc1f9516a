//! What was understood of the data: all of it on request, and a short form that opens every training.

use plonge_data::Names;
use plonge_data::limits::bytes;
use plonge_data::rows::{Reading, Role};

/// `description` has the figures, and the sentences point to what a user should check.
#[derive(Clone, Debug)]
pub struct Survey<D> {
    pub description: D,
    /// For both forms.
    pub notes: Vec<String>,
    /// What only the long form adds.
    pub details: Vec<String>,
}

impl<D> Survey<D> {
    /// Begins with how each of `files` was read.
    pub fn new(description: D, files: &[Reading], roles: &[Role]) -> Self {
        let mut notes: Vec<String> = files.iter().map(Reading::to_string).collect();
        notes.extend(files.first().and_then(|file| file.first_rows.first()).map(|row| first_row(roles, row)));
        Self { description, notes, details: Vec::new() }
    }

    pub fn map<T>(self, change: impl FnOnce(D) -> T) -> Survey<T> {
        Survey { description: change(self.description), notes: self.notes, details: self.details }
    }

    /// Names are opaque, so a stray capital makes a second one. This points to it.
    pub fn compare(&mut self, names: &Names) {
        self.notes.extend(names.look_alikes().map(look_alike_note));
    }

    pub fn suspect_header(&mut self, row: &[String]) {
        self.notes.push(format!("the first row, {row:?}, was read as data but its names occur nowhere else; if it is a header, set data.header=true"));
    }

    /// Notes each count that is not zero.
    pub fn count<'a>(&mut self, counts: impl IntoIterator<Item = (usize, &'a str)>) {
        self.notes
            .extend(counts.into_iter().filter(|&(count, _)| count > 0).map(|(count, what)| format!("{what}: {count}")));
    }

    pub(crate) fn note_memory(&mut self, total_bytes: u64) {
        if total_bytes > 0 {
            self.notes.push(format!("training needs about {} for weights, optimiser and batches", bytes(total_bytes)));
        }
    }
}

pub fn first_row(roles: &[Role], row: &[String]) -> String {
    let parts: Vec<String> = roles.iter().zip(row).map(|(role, name)| format!("{} {name:?}", role.name)).collect();
    format!("the first row is {}", parts.join(", "))
}

pub fn look_alike_note([a, b]: [&str; 2]) -> String {
    format!("some names look alike, and are kept apart: {a:?} and {b:?}")
}
