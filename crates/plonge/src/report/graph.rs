//! The figures of a knowledge graph.

use plonge_classes::Separability;
use plonge_graph::evaluation::{Classification, Evaluation};
use plonge_graph::{EvidenceSummary, Metrics};

use super::grid::{Grid, Section, training};

const TITLE: &str = "filtered link prediction";
const WITH_EVIDENCE: &str = "  with evidence";

fn push_headline(grid: &mut Grid, split: &str, Evaluation { links, with_evidence, .. }: &Evaluation) {
    grid.push_ranks(split, &links.figures);
    with_evidence.iter().for_each(|weighed| grid.push_ranks(WITH_EVIDENCE, &weighed.figures));
    grid.push_ranks("  frequency baseline", &links.baseline);
    if let Some(figures) = &links.unseen.without {
        grid.push_ranks(format!("  without {} facts with unseen names", links.unseen.facts), figures);
    }
}

fn classification(split: &str, found: &Classification) -> Section {
    let mut grid =
        Grid::new(["triple classification", "accuracy", "F1", "AUC", "calibration error", "majority", "triples"]);
    let label = format!("{split}, {} negatives", if found.generated_negatives { "generated" } else { "labelled" });
    grid.push_shares(
        label,
        &[found.accuracy, found.f1, found.auc, found.calibration_error, found.majority],
        found.count,
    );
    Section::Figures(grid)
}

fn evidence(&EvidenceSummary { rules, validation_facts, training_facts, share, seconds }: &EvidenceSummary) -> Section {
    let outcome = if share > 0.0 { "" } else { "; it showed no gain, so the embedding's order stays" };
    Section::Text(format!(
        "evidence: {rules} rules, weighed on {validation_facts} validation and {training_facts} training facts in {seconds:.1} s{outcome}"
    ))
}

pub fn metrics(metrics: &Metrics) -> Vec<Section> {
    let mut grid = Grid::of_ranks(TITLE);
    for (split, evaluation) in [("valid", &metrics.valid), ("test", &metrics.test)] {
        if let Some(evaluation) = evaluation {
            push_headline(&mut grid, split, evaluation);
        }
    }
    let none = || Section::Text("no facts were held out, so there is nothing to evaluate".into());
    let mut sections = vec![training(&metrics.training)];
    sections.extend(metrics.evidence.iter().map(evidence));
    sections.push(grid.unless_empty().unwrap_or_else(none));
    sections
        .extend(metrics.test.iter().flat_map(|test| &test.classification).map(|found| classification("test", found)));
    sections
}

pub fn evaluation(label: &str, evaluation: &Evaluation, by_relation: bool) -> Vec<Section> {
    let links = &evaluation.links;
    let mut grid = Grid::of_ranks(TITLE);
    push_headline(&mut grid, label, evaluation);
    for (prefix, parts) in [("asking for the ", &links.by_side), ("relations ", &links.by_kind)] {
        parts.iter().for_each(|part| grid.push_ranks(format!("{prefix}{}", part.name), &part.figures));
    }
    for (place, part) in links.by_relation.iter().enumerate().filter(|_| by_relation) {
        grid.push_ranks(&part.name, &part.figures);
        let weighed = evaluation.with_evidence.iter().filter_map(|weighed| weighed.by_relation.get(place));
        weighed.for_each(|part| grid.push_ranks(WITH_EVIDENCE, &part.figures));
    }
    let mut sections = vec![Section::Figures(grid)];
    sections.extend(evaluation.classification.iter().map(|found| classification(label, found)));
    if evaluation.training_facts > 0 {
        sections.push(Section::Text(format!(
            "{} of these facts were trained on, so the figures flatter the model",
            evaluation.training_facts
        )));
    }
    sections
}

pub fn memberships(memberships: &plonge_classes::Memberships) -> String {
    format!(
        "{:.0}% of the class memberships were trained on; memberships left out for want of a vector: {}",
        100.0 * memberships.trained_share,
        memberships.left_out
    )
}

/// What a reader must know to judge the figures.
pub fn separability_note(found: &Separability) -> String {
    let note = memberships(&found.memberships);
    if found.drawn_pairs < found.class_pairs {
        format!("{note}; of {} pairs of classes, {} were drawn at random", found.class_pairs, found.drawn_pairs)
    } else {
        note
    }
}
