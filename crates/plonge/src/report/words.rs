//! The figures of word vectors, of one language or of two.

use plonge_words::Metrics;
use plonge_words::bilingual::translation::{Precision, Translation};
use plonge_words::bilingual::{self, Comparison};
use plonge_words::evaluation::{Accuracy, Analogies, Evaluation};

use super::grid::{Grid, Section, share, training};

/// A set, or a part of one.
struct Line {
    label: String,
    figure: Option<f64>,
    known: usize,
    total: usize,
}

fn lines(evaluation: &Evaluation, by_section: bool) -> Vec<Line> {
    let sets = evaluation.similarity.iter();
    let mut lines: Vec<Line> = sets
        .map(|set| Line { label: set.name.clone(), figure: set.spearman, known: set.count, total: set.total })
        .collect();
    let line = |indent: &str, part: &Accuracy| Line {
        label: format!("{indent}{}", part.name),
        figure: part.accuracy,
        known: part.count,
        total: part.total,
    };
    for Analogies { all, kinds, sections } in &evaluation.analogies {
        lines.push(line("", all));
        lines.extend(kinds.iter().map(|kind| line("  ", kind)));
        if by_section && sections.len() > 1 {
            lines.extend(sections.iter().map(|section| line("    ", section)));
        }
    }
    lines
}

/// A column for each of `evaluations`, which are of the same words on the same sets.
pub fn sets(evaluations: &[(&str, &Evaluation)], by_section: bool) -> Section {
    let headings = evaluations.iter().map(|&(heading, _)| heading);
    let mut grid = Grid::new(["Spearman or accuracy; chance is 0"].into_iter().chain(headings).chain(["known", "of"]));
    let columns: Vec<_> = evaluations.iter().map(|(_, evaluation)| lines(evaluation, by_section)).collect();
    for (row, Line { label, known, total, .. }) in columns[0].iter().enumerate() {
        let figures = columns.iter().map(|lines| lines[row].figure.map_or("-".into(), share));
        grid.push(label, figures.chain([known.to_string(), total.to_string()]));
    }
    Section::Figures(grid)
}

pub fn metrics(metrics: &Metrics) -> Vec<Section> {
    let figures = match &metrics.evaluation {
        Some(evaluation) => sets(&[("figure", evaluation)], false),
        None => {
            Section::Text(format!("{} words have a vector; `plonge eval RUN --file SETS` scores them", metrics.words))
        }
    };
    vec![training(&metrics.training), figures]
}

pub fn comparison(model: &str, comparison: &Comparison, by_section: bool) -> Section {
    let after = format!("after {model}");
    let mut columns = vec![("alone", &comparison.alone)];
    columns.extend(comparison.whitened.iter().map(|whitened| ("whitened", whitened)));
    columns.push((&after, &comparison.shared));
    sets(&columns, by_section)
}

pub fn translations(all: &[(&str, &Option<Translation>)]) -> Option<Section> {
    let mut grid = Grid::new(["translation of unseen words", "P@1", "P@5", "P@10", "words"]);
    let shares = |at: &Precision| [at.precision_at_1, at.precision_at_5, at.precision_at_10];
    for (label, translation) in all {
        let Some(Translation { csls, count, cosine, baseline, .. }) = translation else { continue };
        grid.push_shares(format!("{label}, by CSLS"), &shares(csls), *count);
        grid.push_shares("  by cosine", &shares(cosine), *count);
        if let Some(baseline) = baseline {
            grid.push_shares("  Procrustes baseline", &shares(baseline), *count);
        }
    }
    grid.unless_empty()
}

pub fn bilingual_metrics(metrics: &bilingual::Metrics) -> Vec<Section> {
    let bilingual::Metrics { model, examples, components, .. } = metrics;
    let kept = metrics.correlations.as_ref().map(|all| &all[..all.len().min(*components)]);
    let range = kept.map(|kept| format!(", with correlations from {:.3} to {:.3}", kept[0], kept[kept.len() - 1]));
    let whose = if metrics.aligned { "of the aligner's pairs" } else { "pairs" };
    let fitted = format!("{model}: {components} components from {examples} {whose}{}", range.unwrap_or_default());
    let mut sections = vec![Section::Text(fitted), Section::Text(metrics.coverage.to_string())];
    sections.extend(translations(&[("valid", &metrics.valid), ("test", &metrics.test)]));
    sections.extend(metrics.first_language.iter().map(|found| comparison(model, found, false)));
    sections
}
