//! The reader of delimited files that every family uses.
//!
//! The caller names the columns that it needs; the reader finds the delimiter and the header, and
//! hands over each row in the caller's order.

mod columns;
mod delimiter;
mod records;

use serde::{Deserialize, Serialize};

pub use columns::{Column, Role};
pub use delimiter::Delimiter;
pub use records::Record;

use crate::text::Source;
use crate::{Error, Result};
use columns::Columns;
use records::Records;

/// What the user may say about a file. Whatever is left out is read from the file itself.
#[derive(Clone, Debug, Default)]
pub struct Format {
    pub encoding: Option<String>,
    pub delimiter: Option<Delimiter>,
    pub header: Option<bool>,
    /// Where each role is, then optionally the extra column. Other columns are left out.
    pub columns: Option<Vec<Column>>,
    /// For files that are known to have further columns: those under a header are then left out,
    /// except that this one, if it is there, is the extra column.
    pub extra_heading: Option<&'static str>,
}

pub struct Row<'a, const N: usize> {
    pub line: u64,
    pub fields: [&'a str; N],
    /// Where those are in the row, from 0.
    pub positions: [usize; N],
    /// The one column that no role claims, if the row has it. The caller uses it or refuses it.
    pub extra: Option<&'a str>,
}

/// How a file was understood.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    pub file: String,
    pub delimiter: Delimiter,
    pub header: Option<Vec<String>>,
    pub rows: usize,
    /// Titles and comments.
    pub skipped_lines: usize,
    pub first_rows: Vec<Vec<String>>,
}

impl std::fmt::Display for Reading {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "read {}: {} {}-separated rows", self.file, self.rows, self.delimiter)?;
        if let Some(header) = &self.header {
            write!(f, ", header {header:?}")?;
        }
        if self.skipped_lines > 0 {
            write!(f, ", title or comment lines: {}", self.skipped_lines)?;
        }
        Ok(())
    }
}

/// Calls `each` on every row of data. A problem that it returns is given the file and the line.
pub fn read<const N: usize>(
    source: &Source,
    format: &Format,
    roles: &[Role; N],
    mut each: impl FnMut(Row<'_, N>) -> Result<(), String>,
) -> Result<Reading> {
    let mut records = Records::open(source, format, N)?;
    let columns =
        Columns::find(&records.preview(), format, roles).map_err(|problem| Error::in_file(source, problem))?;
    let mut reading = Reading {
        file: source.to_string(),
        delimiter: records.delimiter(),
        header: columns.header.as_ref().map(|header| header.fields().map(str::to_owned).collect()),
        rows: 0,
        skipped_lines: records.skip_to(columns.first_line),
        first_rows: Vec::new(),
    };
    while let Some(record) = records.next_record()? {
        if record.is_empty() || columns.is_header(record) {
            continue;
        }
        if record.is_comment(N, reading.rows == 0) {
            reading.skipped_lines += 1;
            continue;
        }
        let at_line = |problem| Error::at_line(source, record.line, problem);
        let row = columns.pick(record, roles, reading.delimiter).map_err(at_line)?;
        if reading.first_rows.len() < 3 {
            reading.first_rows.push(row.fields.map(str::to_owned).into());
        }
        reading.rows += 1;
        each(row).map_err(at_line)?;
    }
    Ok(reading)
}

/// What separates the fields of `source`, most of whose rows have at least `fewest`.
pub fn delimiter(source: &Source, format: &Format, fewest: usize) -> Result<Delimiter> {
    Ok(Records::open(source, format, fewest)?.delimiter())
}

/// Calls `each` on every row that is not blank or a comment, a header included. This is for files
/// whose columns have no fixed roles; most rows have at least `fewest` fields. Titles are left out
/// where a row that `is_header` follows them.
pub fn records(
    source: &Source,
    format: &Format,
    fewest: usize,
    is_header: impl Fn(&Record) -> bool,
    mut each: impl FnMut(&Record, Delimiter) -> Result<(), String>,
) -> Result<Delimiter> {
    let (mut records, mut at_top) = (Records::open(source, format, fewest)?, true);
    records.skip_to(columns::first_below_titles(&records.preview(), records.delimiter(), is_header));
    let delimiter = records.delimiter();
    while let Some(record) = records.next_record()? {
        if !record.is_empty() && !record.is_comment(fewest, at_top) {
            at_top = false;
            each(record, delimiter).map_err(|problem| Error::at_line(source, record.line, problem))?;
        }
    }
    Ok(delimiter)
}

#[cfg(test)]
mod tests;
