//! The reader of delimited files and of frames that every family uses.
//!
//! The caller names the columns that it needs; the reader finds the delimiter and the header, and
//! hands over each row in the caller's order.

mod columns;
mod delimiter;
mod format;
mod frame_columns;
mod header;
mod lines;
mod record;
mod records;

use columns::Columns;
pub use columns::Row;
pub use delimiter::Delimiter;
pub use format::{Column, Format, Role};
use header::Recurrence;
pub(crate) use header::{check_first_row, is_number, simplify};
use lines::TextRecords;
pub use record::Record;
use records::Records;
use serde::{Deserialize, Serialize};

use crate::frame::FIRST_LINE;
use crate::text::Source;
use crate::{Error, Result};

/// How a file was understood.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    pub file: String,
    /// A frame has none.
    pub delimiter: Option<Delimiter>,
    pub header: Option<Vec<String>>,
    /// The heading of each role's column, if there is a header.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub role_headings: Vec<String>,
    pub rows: usize,
    /// Titles and comments.
    pub skipped_lines: usize,
    pub first_rows: Vec<Vec<String>>,
}

impl std::fmt::Display for Reading {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let separated = self.delimiter.map(|delimiter| format!("{delimiter}-separated ")).unwrap_or_default();
        write!(f, "read {}: {} {separated}rows", self.file, self.rows)?;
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
    each: impl FnMut(Row<'_, N>) -> Result<(), String>,
) -> Result<Reading> {
    Reader::open(source, format, roles)?.read(|_| true, each)
}

/// A file whose delimiter and columns are settled, for a caller that looks at its first rows before it reads on.
pub(crate) struct Reader<'a, const N: usize> {
    source: &'a Source,
    format: &'a Format,
    roles: &'a [Role; N],
    records: Records<'a>,
    columns: Columns<N>,
}

impl<'a, const N: usize> Reader<'a, N> {
    pub fn open(source: &'a Source, format: &'a Format, roles: &'a [Role; N]) -> Result<Self> {
        let records = Records::open(source, format, N)?;
        let mut preview = records.preview();
        if let Some(frame) = source.frame() {
            let columns = Columns::of_frame(frame, &preview, format, roles)?;
            return Ok(Self { source, format, roles, records, columns });
        }
        if format.header != Some(false) {
            header::head_row_numbers(
                &mut preview,
                records.first_lines().next().is_some_and(|line| line.starts_with('"')),
            );
        }
        let columns = Columns::find(&preview, format, roles).map_err(|problem| Error::in_file(source, problem))?;
        Ok(Self { source, format, roles, records, columns })
    }

    pub fn header(&self) -> Option<&Record> {
        self.columns.header.as_ref()
    }

    /// The heading of each role's column, if that is what gave it its role.
    pub fn headings(&self) -> Option<[String; N]> {
        let header = self.header().filter(|_| self.columns.is_headed)?;
        Some(self.columns.positions.map(|position| simplify(header.field(position))))
    }

    /// Where each role is, from 0.
    pub fn positions(&self) -> [usize; N] {
        self.columns.positions
    }

    /// The value of `data.columns` that says the same.
    pub fn columns_setting(&self) -> String {
        self.columns.setting()
    }

    pub fn first_lines(&self) -> impl Iterator<Item = &str> {
        self.records.first_lines()
    }

    /// The first rows from the header on, without comments.
    pub fn first_rows(&self) -> Vec<Record> {
        let mut rows = self.records.preview();
        rows.retain(|row| row.line >= self.columns.first_line && !row.field(0).starts_with('#'));
        rows
    }

    /// Like [`read`], passing over the rows that are not `wanted`.
    pub fn read(
        self,
        mut wanted: impl FnMut(&Record) -> bool,
        mut each: impl FnMut(Row<'_, N>) -> Result<(), String>,
    ) -> Result<Reading> {
        let Self { source, format, roles, mut records, columns } = self;
        let mut reading = Reading {
            file: source.to_string(),
            delimiter: records.delimiter(),
            header: columns.header.as_ref().map(|header| header.fields().map(str::to_owned).collect()),
            role_headings: columns
                .header
                .iter()
                .flat_map(|header| columns.positions.map(|at| header.field(at).to_owned()))
                .collect(),
            rows: 0,
            skipped_lines: records.skip_to(columns.first_line),
            first_rows: Vec::new(),
        };
        let names_headings = format.columns.iter().flatten().any(|column| matches!(column, Column::Heading(_)));
        let has_own_headings = source.frame().is_some_and(|frame| frame.headings.is_some());
        let is_guessed = format.header.is_none() && !names_headings && !has_own_headings;
        let guessed_header = columns.header.as_ref().filter(|_| is_guessed);
        // What a caller finds wrong with a row that has a further column is that column.
        let further =
            |record: &Record| columns.extra.filter(|&at| format.extra_heading.is_none() && at < record.written());
        let mut recurrence =
            guessed_header.map(|header| Recurrence::new(columns.positions.map(|position| header.field(position))));
        while let Some(record) = records.next_record()? {
            if record.is_blank_line() || columns.is_header(record) || !wanted(record) {
                continue;
            }
            if record.is_comment(N, reading.rows == 0) {
                reading.skipped_lines += 1;
                continue;
            }
            let row = columns.pick(record, roles, reading.delimiter);
            let row = row.map_err(|(column, problem)| source.error_in(record.line, column, problem))?;
            if reading.first_rows.len() < 3 {
                reading.first_rows.push(row.fields.map(str::to_owned).into());
            }
            if let Some(recurrence) = &mut recurrence {
                recurrence.see(&row.fields);
            }
            reading.rows += 1;
            each(row).map_err(|problem| source.error_in(record.line, further(record), problem))?;
        }
        if let Some(recurrence) = recurrence {
            recurrence.check(reading.rows).map_err(|problem| source.error_at(columns.first_line, problem))?;
        }
        Ok(reading)
    }
}

/// Calls `each` on every row of a table that is not blank, its titles and its header included.
pub(crate) fn cells(
    source: &Source,
    format: &Format,
    mut each: impl FnMut(&Record) -> Result<()>,
) -> Result<Delimiter> {
    let mut records = TextRecords::open(source, format, 2)?;
    // Spaces never separate the cells of a table: a file with no delimiter has one column.
    let is_spaced = format.delimiter.is_none() && records.delimiter() == Delimiter::Space;
    let delimiter = if is_spaced { Delimiter::Comma } else { records.delimiter() };
    records.cut_at(delimiter);
    let mut at_top = true;
    while let Some(record) = records.next_record()? {
        if !record.is_empty() && !record.is_comment(0, at_top) {
            at_top = false;
            each(record)?;
        }
    }
    Ok(delimiter)
}

/// Calls `each` on every row that is not blank or a comment, a header included. This is for files
/// whose columns have no fixed roles; most rows have at least `fewest` fields. Titles are left out
/// where a row that `is_header` follows them. A frame has no delimiter, and its headings are no row.
pub fn records(
    source: &Source,
    format: &Format,
    fewest: usize,
    is_header: impl Fn(&Record) -> bool,
    mut each: impl FnMut(&Record, Option<Delimiter>) -> Result<(), String>,
) -> Result<Option<Delimiter>> {
    let mut records = Records::open(source, format, fewest)?;
    let mut at_top = true;
    if let Some(frame) = source.frame() {
        (0..frame.columns.len()).try_for_each(|column| frame.require_values(column))?;
    }
    let delimiter = records.delimiter();
    let below_titles = |delimiter| columns::first_below_titles(&records.preview(), delimiter, is_header);
    records.skip_to(delimiter.map_or(FIRST_LINE, below_titles));
    while let Some(record) = records.next_record()? {
        if !record.is_blank_line() && !record.is_comment(fewest, at_top) {
            at_top = false;
            each(record, delimiter).map_err(|problem| source.error_at(record.line, problem))?;
        }
    }
    Ok(delimiter)
}

#[cfg(test)]
mod tests;
