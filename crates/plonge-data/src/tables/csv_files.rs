//! Tables as delimited files with a header, or as frames.

use std::path::Path;

use rayon::prelude::*;

use super::{Column, Notation, Sheet, Table, headings};
use crate::frame::Frame;
use crate::rows::{self, Format, Record};
use crate::tables::blanks::BLANKS;
use crate::text::Source;
use crate::{Error, Result};

const TOTALS: [&str; 4] = ["total", "totals", "sum", "grand total"];
/// How far down the header may be, below titles.
const HEADER_DEPTH: usize = 10;

/// The file's name without its extensions, and whether those are a table's.
fn stem(source: &Source) -> (String, bool) {
    let name = Path::new(&source.to_string()).file_name().unwrap_or_default().to_string_lossy().into_owned();
    let name = name.strip_suffix(".gz").unwrap_or(&name);
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    (stem.into(), ["csv", "tsv", "tab", "psv"].contains(&extension.to_lowercase().as_str()))
}

/// The name of the table that `source` holds.
pub fn table_name(source: &Source) -> String {
    stem(source).0
}

/// Whether a file of this name is a table of the folder that holds it.
pub fn is_table_file(path: &Path) -> bool {
    stem(&path.into()).1
}

/// The files of the database at `path`.
pub fn sources(path: &Path) -> Result<Vec<Source>> {
    let mut sources = Source::from(path).files()?;
    let is_here = |source: &Source| matches!(source, Source::File(file) if file.parent() == Some(path));
    sources.retain(|source| !path.is_dir() || (is_here(source) && stem(source).1));
    if sources.is_empty() {
        return Err(Error::in_file(
            path.display(),
            "has no .csv or .tsv file; give a folder of those, or a SQLite file",
        ));
    }
    Ok(sources)
}

impl Table {
    /// With no rows. `first` is its header, or if `is_header` is false, a row as wide as it.
    fn headed(name: String, first: &Record, is_header: bool) -> Result<Self, String> {
        let heading = |i: usize| match first.field(i) {
            heading if is_header && !heading.is_empty() => heading.to_owned(),
            _ => format!("column {}", i + 1),
        };
        let headings: Vec<String> = (0..if is_header { first.len() } else { first.written() }).map(heading).collect();
        let distinct: crate::Names = headings.iter().map(String::as_str).collect();
        if distinct.len() < headings.len() {
            return Err(
                "two columns have the same heading; rename one, or if this row is data use --set data.header=false"
                    .into(),
            );
        }
        Ok(Self { name, columns: distinct.iter().map(Column::new).collect(), primary_key: Vec::new(), reading: None })
    }

    /// Every row of the frame is a row of the table, in the same place.
    fn of_frame(frame: &Frame) -> Result<Self> {
        let header = frame.header().unwrap_or_default();
        let heading = |i: usize| match header.field(i) {
            "" => format!("column {}", i + 1),
            heading => heading.to_owned(),
        };
        let headings: Vec<String> = (0..frame.columns.len()).map(heading).collect();
        let headings: Vec<&str> = headings.iter().map(String::as_str).collect();
        let mut table = Self::of_rows(&frame.name, &headings, [[""; 0]; 0])?;
        (0..headings.len()).try_for_each(|column| frame.require_values(column))?;
        table.columns.par_iter_mut().zip(&frame.columns).for_each(|(column, cells)| {
            for text in cells.iter() {
                column.push(Some(text).filter(|text| !BLANKS.contains(&text.trim())));
            }
        });
        table.finish_reading(&frame.name, "");
        Ok(table)
    }

    /// `separated` says how the rows of the `source` were cut, as in "tab-separated ".
    fn finish_reading(&mut self, source: &str, separated: &str) {
        let total = if self.drop_total() { ", and a row of totals that is left out" } else { "" };
        self.reading = Some(format!("read {source}: {} {separated}rows{total}", self.rows()));
    }

    /// A spreadsheet's last row: one cell says that it is a total, and the others are sums of their columns or blank.
    fn drop_total(&mut self) -> bool {
        let Some(last @ 2..) = self.rows().checked_sub(1) else { return false };
        let (labels, sums): (Vec<&Column>, Vec<&Column>) =
            (self.columns.iter().filter(|column| column.text(last).is_some())).partition(|column| {
                column.text(last).is_some_and(|text| TOTALS.contains(&&*text.trim_end_matches(':').to_lowercase()))
            });
        let is_sum = |column: &&Column| {
            let (notation, _) = Notation::of(column.values.iter(), Default::default());
            let number = |row| column.text(row).and_then(|text| notation.number(text));
            number(last)
                .is_some_and(|total| (total - (0..last).filter_map(number).sum::<f64>()).abs() <= 0.01 * total.abs())
        };
        let is_total = labels.len() == 1 && !sums.is_empty() && sums.iter().all(is_sum);
        for column in self.columns.iter_mut().filter(|_| is_total) {
            *column = column.filtered(|row, _| row < last);
            column.cells.pop();
        }
        is_total
    }

    fn add(&mut self, record: &Record, header: &Record) -> Result<(), String> {
        let found = record.written();
        let expected = self.columns.len();
        if record.len() > expected || found < expected {
            return Err(format!(
                "expected {expected} fields but found {found}; correct the row, or quote a cell that holds the delimiter"
            ));
        }
        for (i, column) in self.columns.iter_mut().enumerate() {
            column.push(
                Some(record.field(i)).filter(|text| !BLANKS.contains(text) && !record.is_missing_in_r(i, header)),
            );
        }
        Ok(())
    }
}

/// The table is named after the file or the frame.
pub fn read_table(source: &Source, format: &Format) -> Result<Table> {
    source.frame().map_or_else(|| read_rows(source, format, |_| {}).map(|(_, table)| table), Table::of_frame)
}

/// The table, and beside it the cells as they are written.
pub fn read_sheet(source: &Source, format: &Format) -> Result<Sheet> {
    if let Some(frame) = source.frame() {
        let table = Table::of_frame(frame)?;
        let mut written: Vec<Column> = table.columns.iter().map(|column| Column::new(&column.name)).collect();
        for (column, cells) in written.iter_mut().zip(&frame.columns) {
            cells.iter().for_each(|text| column.push_as_written(text));
        }
        return Ok(Sheet { table, written });
    }
    let mut written: Vec<Column> = Vec::new();
    let (header, table) = read_rows(source, format, |record| {
        // Columns past the header are empty, and are cut off below.
        written.resize_with(written.len().max(record.written()), || Column::new(""));
        written.iter_mut().enumerate().for_each(|(i, column)| column.push_as_written(record.untrimmed(i)));
    })?;
    written.resize_with(table.columns.len(), || Column::new(""));
    for (i, (column, read)) in written.iter_mut().zip(&table.columns).enumerate() {
        column.name = if format.header == Some(false) { &read.name } else { header.untrimmed(i) }.into();
    }
    Ok(Sheet { table, written })
}

/// Builds a table from one record after another.
struct Builder<'a, F> {
    source: &'a Source,
    has_header: bool,
    /// The first records, until it is clear which is the header.
    top: Vec<Record>,
    started: Option<(Record, Table)>,
    each_row: F,
}

impl<F: FnMut(&Record)> Builder<'_, F> {
    fn add(&mut self, record: &Record) -> Result<()> {
        let Some((header, table)) = &mut self.started else {
            self.top.push(record.clone());
            return if self.top.len() == HEADER_DEPTH { self.start() } else { Ok(()) };
        };
        // Files that were joined end to end repeat their header.
        let is_repeated = header.len() > 1 && header.fields().eq(record.fields());
        if self.has_header && (is_repeated || (table.rows() == 0 && record.is_rule())) {
            return Ok(());
        }
        table.add(record, header).map_err(|problem| Error::at_line(self.source, record.line, problem))?;
        (self.each_row)(record);
        Ok(())
    }

    fn start(&mut self) -> Result<()> {
        let top = std::mem::take(&mut self.top);
        // A title has one field, and the header of a wider table has more.
        let titles = top
            .iter()
            .position(|record| record.len() > 1)
            .filter(|&start| start > 0 && top[start..].iter().all(|row| row.written() > 1));
        let records = &top[titles.unwrap_or(0)..];
        let first = records.first().ok_or_else(|| Error::in_file(self.source, "is empty; a table needs a header"))?;
        let table = Table::headed(table_name(self.source), first, self.has_header);
        let table = table.map_err(|problem| Error::at_line(self.source, first.line, problem))?;
        self.started = Some((first.clone(), table));
        records[usize::from(self.has_header)..].iter().try_for_each(|record| self.add(record))
    }
}

/// The first record, and the table.
fn read_rows(source: &Source, format: &Format, each_row: impl FnMut(&Record)) -> Result<(Record, Table)> {
    let mut builder =
        Builder { source, has_header: format.header != Some(false), top: Vec::new(), started: None, each_row };
    let delimiter = rows::cells(source, format, |record| builder.add(record))?;
    if builder.started.is_none() {
        builder.start()?;
    }
    let (header, mut table) = builder.started.expect("a table that has started has a header");
    if format.header.is_none() {
        headings::check(&table).map_err(|problem| Error::at_line(source, header.line, problem))?;
    }
    table.finish_reading(&source.to_string(), &format!("{delimiter}-separated "));
    Ok((header, table))
}
