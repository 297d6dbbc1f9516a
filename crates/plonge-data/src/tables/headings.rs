//! Whether the first row of a table, which was taken for its header, is a row like the others.

use super::{Column, Notation, Table};
use crate::tables::blanks::NO_QUANTITY;

/// A column is judged on this many of its values.
const SAMPLE: usize = 200;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Sign {
    /// A word above numbers or dates.
    Heading,
    /// A number above numbers, or a date above dates.
    Quantity,
    /// A word that this many cells below it hold too.
    Recurs(u32),
    Nothing,
}

fn sign(column: &Column) -> Sign {
    let notations = Notation::BOTH;
    let is_number = |text: &str| notations.iter().any(|notation| notation.number(text).is_some());
    let is_date = |text: &str| notations.iter().any(|notation| notation.date(text).is_some());
    let values: Vec<&str> = column.values.iter().filter(|value| !NO_QUANTITY.contains(value)).take(SAMPLE).collect();
    let are_all = |fits: &dyn Fn(&str) -> bool| !values.is_empty() && values.iter().all(|value| fits(value));
    let heading = column.name.as_str();
    if are_all(&is_number) || are_all(&is_date) {
        // A table may have a column for each year or each day.
        let is_year = |text: &str| text.parse().is_ok_and(|year: u32| (1800..2200).contains(&year));
        let is_period = is_year(heading) && !values.iter().any(|value| is_year(value));
        return if (is_number(heading) && are_all(&is_number) && !is_period) || (is_date(heading) && are_all(&is_date)) {
            Sign::Quantity
        } else if is_period || heading.starts_with("column ") || super::is_blank_mark(heading) {
            Sign::Nothing
        } else {
            Sign::Heading
        };
    }
    column.values.id(heading).map_or(Sign::Nothing, |value| Sign::Recurs(column.counts()[value as usize]))
}

pub(super) fn check(table: &Table) -> Result<(), String> {
    let signs: Vec<Sign> = table.columns.iter().map(sign).collect();
    // pandas numbers the columns that have no names.
    let are_positions =
        table.columns.len() > 1 && table.columns.iter().enumerate().all(|(i, column)| column.name == i.to_string());
    let weight = |sign: &Sign| match sign {
        Sign::Quantity => 2,
        Sign::Recurs(count) => *count,
        Sign::Heading | Sign::Nothing => 0,
    };
    if signs.contains(&Sign::Heading) || are_positions || signs.iter().map(weight).sum::<u32>() < 2 {
        return Ok(());
    }
    let like_cells: Vec<&str> = table
        .columns
        .iter()
        .zip(&signs)
        .filter(|(_, sign)| weight(sign) > 0)
        .map(|(column, _)| column.name.as_str())
        .take(5)
        .collect();
    Err(format!(
        "the table seems to have no header: its first row looks like data, since the headings {like_cells:?} are like the cells below them; add a header, or to number the columns use --set data.header=false. If the row is a header, use --set data.header=true"
    ))
}
