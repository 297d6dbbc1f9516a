//! Results on standard output.

use std::io::{self, BufWriter, IsTerminal, Write};

use plonge::Report;
use plonge::engine::report::{Grid, Section};

pub fn report(report: &Report, json: bool) -> io::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    if json {
        serde_json::to_writer_pretty(&mut out, &report.json)?;
        writeln!(out)?;
        return out.flush();
    }
    for (i, section) in report.sections.iter().enumerate() {
        match section {
            Section::Text(text) => writeln!(out, "{}", printable(text))?,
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

/// `text` with its control characters spelled out, so that a name cannot drive the terminal.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() { shown.extend(c.escape_default()) } else { shown.push(c) }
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
        (width, column > 0 && grid.rows.iter().all(|cells| cells[column].parse::<f64>().is_ok()))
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
