//! Tables for spreadsheets: cells as they are written, and files in which they stay text.

use std::borrow::Cow;
use std::io::{self, Write};

use super::{Column, Table};

/// A table as it is read, and its cells as its file has them.
pub struct Sheet {
    pub table: Table,
    /// Untrimmed, with marks such as `N/A`, and with the row of totals if there is one.
    pub written: Vec<Column>,
}

impl Sheet {
    pub fn written_rows(&self) -> impl Iterator<Item = Vec<&str>> {
        let rows = self.written.first().map_or(0, |column| column.cells.len() as u32);
        (0..rows).map(|row| self.written.iter().map(|column| column.text(row).unwrap_or_default()).collect())
    }
}

/// Whether a spreadsheet would run `cell`. A signed number or a telephone number is no formula.
fn is_formula(cell: &str) -> bool {
    let cell = cell.trim();
    let Some(rest) = cell.strip_prefix(['+', '-']) else { return cell.starts_with(['=', '@']) };
    let is_number = rest.replace(',', "").parse::<f64>().is_ok_and(f64::is_finite);
    // Two numbers side by side, as in +1 555-0100, make no formula whatever else follows.
    let has_groups =
        rest.as_bytes().windows(3).any(|three| matches!(three, [b'0'..=b'9' | b')', b' ', b'0'..=b'9' | b'(']));
    let is_plain =
        |c: char| c.is_ascii_digit() || c.is_whitespace() || "().,%$€£".contains(c) || (has_groups && "-/".contains(c));
    !is_number && !rest.chars().all(is_plain)
}

/// A cell that a spreadsheet would run as a formula gets an apostrophe before it.
pub fn write_sheet(
    out: impl Write,
    delimiter: u8,
    rows: impl IntoIterator<Item = Vec<impl AsRef<str>>>,
) -> io::Result<()> {
    // In TSV a quote is a part of the text, so cells are quoted here, and only where nothing else would do.
    let is_tsv = delimiter == b'\t';
    let style = if is_tsv { csv::QuoteStyle::Never } else { csv::QuoteStyle::Necessary };
    let mut out = csv::WriterBuilder::new().delimiter(delimiter).quote_style(style).from_writer(out);
    // The crate's own conversion would hide a closed pipe.
    let plain = |error: csv::Error| match error.into_kind() {
        csv::ErrorKind::Io(cause) => cause,
        other => io::Error::other(format!("{other:?}")),
    };
    for row in rows {
        for cell in row.iter().map(AsRef::as_ref) {
            let mut text: Cow<'_, str> = if is_formula(cell) { format!("'{cell}").into() } else { cell.into() };
            if is_tsv && (text.starts_with('"') || text.contains(['\t', '\n', '\r'])) {
                text = format!("\"{}\"", text.replace('"', "\"\"")).into();
            }
            out.write_field(text.as_bytes()).map_err(plain)?;
        }
        out.write_record(None::<&[u8]>).map_err(plain)?;
    }
    out.flush()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_what_a_spreadsheet_would_run_is_a_formula() {
        for cell in ["=1+1", " =A1", "@SUM(A1)", "+SUM(A1)", "-2+3", "-A1", "+1-555-0100", "\t=1", "-inf"] {
            assert!(super::is_formula(cell), "{cell}");
        }
        for cell in ["+44 20 7946 0958", "+1 (555) 010-0100", "-5", "-1,5", "-1e-3", "-12%", "-", "a=b", ""] {
            assert!(!super::is_formula(cell), "{cell}");
        }
    }
}
