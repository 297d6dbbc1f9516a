//! Attention costs the square of a row's width, so of a very wide table the encoder reads only some columns.

use foldhash::HashMap;
use plonge_data::tables::{BLANK, Column, ColumnId, Kind};

use crate::Problem;

/// A column is judged on this many training rows, with its quantities in this many bands.
const JUDGED_ROWS: usize = 5000;
const BANDS: usize = 4;

/// The columns of each table past the `most` that the encoder reads. The target's table keeps those that say most
/// about the target in the training rows, and any other its first ones.
pub(crate) fn unread_columns(problem: &Problem, most: usize) -> Vec<ColumnId> {
    let database = &problem.database;
    let target = problem.target();
    let rows: Vec<u32> = problem.train.iter().copied().step_by(problem.train.len().div_ceil(JUDGED_ROWS)).collect();
    let answers: Vec<u32> = rows.iter().map(|&row| problem.answers[row as usize]).collect();
    let mut unread = Vec::new();
    for (i, table) in database.tables.iter().enumerate() {
        let ids = (0..table.columns.len()).map(|column| ColumnId { table: i, column });
        let informs =
            |&id: &ColumnId| id != target && database[id].kind != Kind::Ignored && table.primary_key != [id.column];
        let mut columns: Vec<(ColumnId, f64)> = ids.filter(informs).map(|id| (id, 0.0)).collect();
        if i == target.table && columns.len() > most {
            columns
                .iter_mut()
                .for_each(|(id, strength)| *strength = dependence(&classes(&database[*id], &rows), &answers));
            columns.sort_by(|a, b| b.1.total_cmp(&a.1));
        }
        unread.extend(columns.iter().skip(most).map(|&(id, _)| id));
    }
    unread
}

/// The value of each of `rows`, or of a quantity its band.
fn classes(column: &Column, rows: &[u32]) -> Vec<u32> {
    if !matches!(column.kind, Kind::Number | Kind::Date) {
        return rows.iter().map(|&row| column.cells[row as usize]).collect();
    }
    let quantities: Vec<Option<f64>> =
        rows.iter().map(|&row| crate::tokens::quantity(column, column.text(row)?)).collect();
    let mut ascending: Vec<f64> = quantities.iter().flatten().copied().collect();
    ascending.sort_by(f64::total_cmp);
    let band = |quantity: f64| (BANDS * ascending.partition_point(|&other| other < quantity) / ascending.len()) as u32;
    quantities.into_iter().map(|quantity| quantity.map_or(BLANK, band)).collect()
}

/// Pearson's χ² of the two lists, in standard deviations above what chance gives.
fn dependence(classes: &[u32], answers: &[u32]) -> f64 {
    let mut of_class = HashMap::<u32, f64>::default();
    let mut of_answer = HashMap::<u32, f64>::default();
    // Ordered, so that the sum is the same in every run.
    let mut together = std::collections::BTreeMap::<[u32; 2], f64>::new();
    for (&class, &answer) in classes.iter().zip(answers) {
        *of_class.entry(class).or_default() += 1.0;
        *of_answer.entry(answer).or_default() += 1.0;
        *together.entry([class, answer]).or_default() += 1.0;
    }
    let terms = together.iter().map(|([class, answer], count)| count * count / (of_class[class] * of_answer[answer]));
    let chi_squared = classes.len() as f64 * (terms.sum::<f64>() - 1.0);
    let freedom = ((of_class.len() - 1) * (of_answer.len() - 1)) as f64;
    (chi_squared - freedom) / (2.0 * freedom).sqrt().max(1.0)
}
