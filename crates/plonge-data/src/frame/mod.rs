//! A table that a program holds, such as a DataFrame. It is read as a delimited file is, with no text to parse.

mod arrow;
mod cells;

pub use arrow_array;
pub use cells::{Cell, Cells};

use crate::{Error, Result};

/// Readers number the rows of a frame as the lines of a file that has a header.
pub(crate) const HEADINGS_LINE: u64 = 1;
pub(crate) const FIRST_LINE: u64 = 2;

#[derive(Debug)]
pub struct Frame {
    /// What messages call it, and in a database the name of its table.
    pub(crate) name: String,
    pub(crate) headings: Option<Vec<String>>,
    pub(crate) columns: Vec<Cells>,
}

impl Frame {
    /// Without `headings`, the columns count by their order.
    pub fn new(name: &str, headings: Option<Vec<String>>, columns: Vec<Cells>) -> Result<Self> {
        let frame = Self { name: name.into(), headings, columns };
        let problem = if frame.columns.is_empty() {
            "is empty; give it at least one row"
        } else if frame.columns.iter().any(|column| column.len() != frame.rows()) {
            "its columns differ in length; give each a cell for every row"
        } else if frame.headings.as_ref().is_some_and(|headings| headings.len() != frame.columns.len()) {
            "has not as many headings as columns; give each column one"
        } else {
            return Ok(frame);
        };
        Err(Error::in_file(name, problem))
    }

    pub fn rows(&self) -> usize {
        self.columns[0].len()
    }

    /// The row, from 0, that a reader reports as this line. None for the headings.
    pub fn row_at(line: u64) -> Option<usize> {
        line.checked_sub(FIRST_LINE).map(|row| row as usize)
    }

    /// Its heading, or else its number from 1, as `data.columns` counts.
    fn label(&self, column: usize) -> String {
        let heading = self.headings.as_ref().and_then(|headings| headings.get(column));
        heading.cloned().unwrap_or_else(|| (column + 1).to_string())
    }

    /// Such as `the columns ["a", "b"]`, or `2 columns`.
    pub(crate) fn shape(&self) -> String {
        let count = self.columns.len();
        let noun = if count == 1 { "column" } else { "columns" };
        match &self.headings {
            Some(headings) => format!("the {noun} {headings:?}"),
            None => format!("{count} {noun}"),
        }
    }

    pub(crate) fn error(&self, row: usize, column: Option<usize>, problem: impl ToString) -> Error {
        let is_a_list = self.headings.is_none() && self.columns.len() == 1;
        let column = column.filter(|_| !is_a_list).map(|column| self.label(column));
        Error::Row { table: self.name.clone(), row, column, problem: problem.to_string() }
    }

    /// Refuses a column that holds something other than text, numbers, truth values and dates.
    pub(crate) fn require_values(&self, column: usize) -> Result<()> {
        let Some((row, kind)) = self.columns.get(column).and_then(|cells| cells.first_unfit.as_ref()) else {
            return Ok(());
        };
        let problem =
            format!("a value of the type {kind} is not text, a number or a date; convert the column, or leave it out");
        Err(self.error(*row, Some(column), problem))
    }

    /// Of a frame that is a list of things of this `role`, none of which may be missing.
    pub(crate) fn only_column(&self, role: &str) -> Result<&Cells> {
        let [cells] = &self.columns[..] else {
            return Err(Error::in_file(
                &self.name,
                format!("has {}; give one, with a {role} in each row", self.shape()),
            ));
        };
        self.require_names(0, role)?;
        match cells.first_blank {
            Some(row) => Err(self.error(row, Some(0), format!("the {role} is missing; fill it in or remove the row"))),
            None => Ok(cells),
        }
    }

    /// Also refuses fractions, which are measurements in the place of the `role`.
    pub(crate) fn require_names(&self, column: usize, role: &str) -> Result<()> {
        self.require_values(column)?;
        let Some((cells, row)) = self.columns.get(column).and_then(|cells| Some((cells, cells.first_inexact?))) else {
            return Ok(());
        };
        let problem = format!(
            "the {role} is the floating-point number {}, which is no name; give another column, or convert this one to text",
            cells.text(row)
        );
        Err(self.error(row, Some(column), problem))
    }
}

#[cfg(test)]
mod tests;
