//! What was understood of the data: all of it for `check`, and a short form that opens every training.

use plonge_data::Names;
use plonge_data::limits::bytes;
use plonge_data::rows::{Reading, Role};
use serde::Serialize;

use crate::device::Demand;
use crate::report::{Grid, Report, Section};

pub struct Survey {
    json: serde_json::Value,
    /// For both forms.
    pub notes: Vec<String>,
    /// What only `check` adds.
    pub details: Vec<String>,
    /// The first rows, or the schema.
    pub grid: Grid,
}

impl Survey {
    /// Begins with how each of `files` was read.
    pub fn new(description: &impl Serialize, files: &[Reading], roles: &[Role]) -> Self {
        let mut grid = Grid::new(roles.iter().map(|role| role.name));
        grid.rows.extend(files.iter().take(1).flat_map(|file| file.first_rows.clone()));
        let notes =
            files.iter().map(Reading::to_string).chain(grid.rows.first().map(|row| first_row(roles, row))).collect();
        Self { json: Report::new(description, Vec::new()).json, notes, details: Vec::new(), grid }
    }

    /// Names are opaque, so a stray capital makes a second one. This points to it.
    pub fn compare(&mut self, names: &Names) {
        self.notes.extend(look_alike_note(names));
    }

    pub fn suspect_header(&mut self, row: &[String]) {
        self.notes.push(format!("the first row, {row:?}, was read as data but its names occur nowhere else; if it is a header, set data.header=true"));
    }

    /// Notes each count that is not zero.
    pub fn count<'a>(&mut self, counts: impl IntoIterator<Item = (usize, &'a str)>) {
        self.notes
            .extend(counts.into_iter().filter(|&(count, _)| count > 0).map(|(count, what)| format!("{what}: {count}")));
    }

    pub(crate) fn short_form(&self, demand: &Demand) -> Vec<String> {
        let memory = format!("training needs about {} for weights, optimiser and batches", bytes(demand.total_bytes));
        self.notes.iter().cloned().chain((demand.total_bytes > 0).then_some(memory)).collect()
    }

    pub(crate) fn report(self, demand: &Demand) -> Report {
        let lines = self.short_form(demand).into_iter().chain(self.details).map(Section::Text);
        let grid = (!self.grid.rows.is_empty()).then_some(Section::Figures(self.grid));
        Report { json: self.json, sections: lines.chain(grid).collect() }
    }
}

pub fn first_row(roles: &[Role], row: &[String]) -> String {
    let parts: Vec<String> = roles.iter().zip(row).map(|(role, name)| format!("{} {name:?}", role.name)).collect();
    format!("the first row is {}", parts.join(", "))
}

pub fn look_alike_note(names: &Names) -> Option<String> {
    names.look_alikes().map(|[a, b]| format!("some names look alike, and are kept apart: {a:?} and {b:?}"))
}
