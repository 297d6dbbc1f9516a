//! Results on standard output.

use std::io::{self, BufWriter, IsTerminal, Write};

use serde::Serialize;

use crate::report::grid::{Grid, Section};

/// A command's result in both of its forms: data for programs, and tables for people.
pub struct Report {
    pub json: serde_json::Value,
    pub sections: Vec<Section>,
}

impl Report {
    pub fn new(data: &impl Serialize, sections: Vec<Section>) -> Self {
        Self { json: serde_json::to_value(data).expect("results have only text keys"), sections }
    }
}

pub fn report(report: &Report, json: bool) -> io::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    if json {
        // JSON must escape only the control characters below a space, but the others drive terminals too.
        let text = serde_json::to_string_pretty(&report.json)?;
        for piece in text.split_inclusive(|c: char| is_control(c) && c != '\n') {
            match piece.char_indices().next_back().filter(|&(_, last)| is_control(last)) {
                Some((at, last)) => write!(out, "{}\\u{:04x}", &piece[..at], last as u32)?,
                None => out.write_all(piece.as_bytes())?,
            }
        }
        writeln!(out)?;
        out.flush()?;
        notes(report);
        return Ok(());
    }
    for (i, section) in report.sections.iter().enumerate() {
        match section {
            Section::Text(text) => writeln!(out, "{}", printable(text))?,
            Section::Note(note) => _ = out.flush().and_then(|()| writeln!(io::stderr(), "{}", printable(note))),
            Section::Records(grid) if !io::stdout().is_terminal() => {
                lines(grid).iter().try_for_each(|cells| writeln!(out, "{}", cells.join("\t")))?;
            }
            Section::Figures(grid) | Section::Records(grid) => {
                out.write_all(if i > 0 { b"\n" } else { b"" })?;
                aligned(&mut out, grid)?;
            }
        }
    }
    out.flush()
}

/// Only what is said beside the results.
pub fn notes(report: &Report) {
    for section in &report.sections {
        if let Section::Note(note) = section {
            writeln!(io::stderr(), "{}", printable(note)).ok();
        }
    }
}

/// With the characters that break a line, or that change the direction of the rest of it.
fn is_control(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `text` with its control characters spelled out, so that a name cannot drive the terminal.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if is_control(c) { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    shown
}

fn lines(grid: &Grid) -> Vec<Vec<String>> {
    std::iter::once(&grid.headings)
        .chain(&grid.rows)
        .map(|cells| cells.iter().map(|cell| printable(cell)).collect())
        .collect()
}

/// Columns of numbers go to the right, the others to the left.
fn aligned(out: &mut impl Write, grid: &Grid) -> io::Result<()> {
    let lines = lines(grid);
    let layout = |column: usize| {
        let width = lines.iter().map(|cells| cells[column].chars().count()).max().unwrap_or(0);
        (width, grid.is_numeric(column))
    };
    let columns: Vec<(usize, bool)> = (0..grid.headings.len()).map(layout).collect();
    for cells in &lines {
        let pad = |(cell, &(width, is_number)): (&String, &(usize, bool))| {
            let spaces = " ".repeat(width - cell.chars().count());
            if is_number { spaces + cell } else { cell.clone() + &spaces }
        };
        writeln!(out, "{}", cells.iter().zip(&columns).map(pad).collect::<Vec<_>>().join("  ").trim_end())?;
    }
    Ok(())
}
