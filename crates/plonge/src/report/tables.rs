//! The figures of a database.

use plonge_tables::evaluation::Evaluation;
use plonge_tables::{ColumnDescription, Metrics};

use super::grid::{Grid, Section, training};

const TITLE: &str = "ranking against all candidates";

fn push_headline(grid: &mut Grid, split: &str, evaluation: &Evaluation) {
    grid.push_ranks(split, &evaluation.figures);
    grid.push_ranks("  frequency baseline", &evaluation.baseline);
    if let Some(figures) = evaluation.without_unseen.filter(|_| evaluation.unseen > 0) {
        grid.push_ranks(format!("  without {} rows with unseen answers", evaluation.unseen), &figures);
    }
}

pub fn metrics(metrics: &Metrics) -> Vec<Section> {
    let mut ranks = Grid::of_ranks(TITLE);
    for (split, evaluation) in [("valid", &metrics.valid), ("test", &metrics.test)] {
        if let Some(evaluation) = evaluation {
            push_headline(&mut ranks, split, evaluation);
        }
    }
    let mut evidence = Grid::new(["equal cells that count most", "weight"]);
    for (columns, weight) in &metrics.evidence {
        evidence.push(columns, [format!("{weight:.1}")]);
    }
    [training(&metrics.training)].into_iter().chain(ranks.unless_empty()).chain(evidence.unless_empty()).collect()
}

pub fn evaluation(split: &str, evaluation: &Evaluation) -> Vec<Section> {
    let mut grid = Grid::of_ranks(TITLE);
    push_headline(&mut grid, split, evaluation);
    if let Some(figures) = &evaluation.reversed {
        grid.push_ranks("  the split's rows, given the parent", figures);
    }
    let alone: Vec<String> =
        evaluation.signals.iter().map(|(signal, mrr)| format!("{signal:?} {mrr:.3}").to_lowercase()).collect();
    let notes = format!(
        "MRR at random: {:.3}; by each signal alone: {}. Calibration error: {:.3}",
        evaluation.chance,
        alone.join(", "),
        evaluation.calibration_error
    );
    vec![Section::Figures(grid), Section::Text(notes)]
}

pub fn columns(columns: &[ColumnDescription]) -> Grid {
    let mut grid = Grid::new(["column", "kind", "key", "rows", "values", "first values"]);
    for ColumnDescription { name, kind, primary_key, refers_to, rows, values, first_values, .. } in columns {
        let roles = [primary_key.then(|| "primary".into()), refers_to.as_ref().map(|key| format!("-> {key}"))];
        let key = roles.into_iter().flatten().collect::<Vec<String>>().join(" ");
        grid.push(
            name,
            [format!("{kind:?}").to_lowercase(), key, rows.to_string(), values.to_string(), first_values.join(" | ")],
        );
    }
    grid
}
