//! Tables as delimited files with a header.

use std::path::Path;

use super::{Column, Notation, Table};
use crate::rows::{self, Delimiter, Format, Record};
use crate::text::Source;
use crate::{Error, Result, files};

/// What programs write for an empty cell. `NA` is not here, for it is also a name.
const BLANKS: [&str; 6] = ["NULL", "null", "N/A", "n/a", "#N/A", "\\N"];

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
    fn headed(name: String, header: &Record) -> Result<Self, String> {
        let heading =
            |(i, heading): (usize, &str)| if heading.is_empty() { format!("column {}", i + 1) } else { heading.into() };
        let headings: Vec<String> = header.fields().enumerate().map(heading).collect();
        let distinct: crate::Names = headings.iter().map(String::as_str).collect();
        if distinct.len() < headings.len() {
            return Err("two columns have the same heading; rename one, or add a header if this row is data".into());
        }
        Ok(Self { name, columns: distinct.iter().map(Column::new).collect(), primary_key: Vec::new(), reading: None })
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

    fn add(&mut self, record: &Record) -> Result<(), String> {
        let (found, expected) = (record.written(), self.columns.len());
        if record.len() > expected || found < expected {
            return Err(format!(
                "expected {expected} fields but found {found}; correct the row, or quote a cell that holds the delimiter"
            ));
        }
        for (i, column) in self.columns.iter_mut().enumerate() {
            column.push(Some(record.field(i)).filter(|text| !BLANKS.contains(text)));
        }
        Ok(())
    }
}

/// The table is named after the file.
pub fn read_table(source: &Source, format: &Format) -> Result<Table> {
    let (name, _) = stem(source);
    let (mut top, mut table) = (Vec::<Record>::new(), None::<Table>);
    let begin = |top: &[Record]| -> Result<Table> {
        let at = |record: &Record, problem| Error::at_line(source, record.line, problem);
        // A title has one field, and the header of a wider table has more.
        let start = top
            .iter()
            .position(|record| record.len() > 1)
            .filter(|&start| start > 0 && top[start..].iter().all(|row| row.written() > 1));
        let (header, rows) = top[start.unwrap_or(0)..]
            .split_first()
            .ok_or_else(|| Error::in_file(source, "is empty; a table needs a header"))?;
        let mut table = Table::headed(name.clone(), header).map_err(|problem| at(header, problem))?;
        rows.iter().try_for_each(|row| table.add(row).map_err(|problem| at(row, problem)))?;
        Ok(table)
    };
    // Spaces never separate the cells of a table: a file with no delimiter has one column.
    let delimiter = Some(rows::delimiter(source, format, 2)?)
        .map(|found| if found == Delimiter::Space && format.delimiter.is_none() { Delimiter::Comma } else { found });
    let mut failure = None;
    let outcome = rows::records(
        source,
        &Format { delimiter, ..format.clone() },
        0,
        |_| false,
        |record, _| {
            if let Some(table) = &mut table {
                return table.add(record);
            }
            top.push(record.clone());
            if top.len() == HEADER_DEPTH {
                table = Some(begin(&top).map_err(|error| failure.insert(error).to_string())?);
            }
            Ok(())
        },
    );
    let delimiter = failure.map_or(outcome, Err)?;
    let mut table = table.map_or_else(|| begin(&top), Ok)?;
    let total = if table.drop_total() { ", and a row of totals that is left out" } else { "" };
    Ok(Table { reading: Some(format!("read {source}: {} {delimiter}-separated rows{total}", table.rows())), ..table })
}

/// A cell that a spreadsheet would run as a formula gets an apostrophe before it.
pub fn write_csv(path: &Path, rows: impl IntoIterator<Item = Vec<String>>) -> Result<()> {
    let as_text = |cell: String| {
        if cell.starts_with(['=', '+', '-', '@', '\t', '\r']) && cell.replace(',', "").parse::<f64>().is_err() {
            format!("'{cell}")
        } else {
            cell
        }
    };
    files::write(path, |out| {
        let mut out = csv::Writer::from_writer(out);
        rows.into_iter().try_for_each(|row| out.write_record(row.into_iter().map(as_text)))?;
        out.flush()
    })
}
