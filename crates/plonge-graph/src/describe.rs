//! What `check` says about a graph. Its short form opens every training.

use plonge_data::graph::{Graph, ROLES, Summary};
use plonge_engine::device::Requirements;
use plonge_engine::survey::{Survey, first_row};
use serde::Serialize;

/// The figures of a graph.
#[derive(Clone, Debug, Serialize)]
pub struct Description {
    pub entities: usize,
    pub relations: usize,
    pub train: usize,
    pub valid: usize,
    pub test: usize,
    pub valid_negatives: usize,
    pub test_negatives: usize,
    /// Held-out facts with a name that training does not see.
    pub unseen_facts: usize,
    pub inverse_relations: Vec<[String; 2]>,
    pub symmetric_relations: Vec<String>,
    pub memory_bytes: u64,
    #[serde(flatten)]
    pub summary: Summary,
}

impl Description {
    fn new(graph: &Graph, requirements: &Requirements) -> Self {
        let mirrored = graph
            .inverse_relations()
            .into_iter()
            .map(|found| [found.relation, found.inverse].map(|id| graph.relations.name(id).to_owned()));
        let (symmetric, inverse_relations): (Vec<_>, Vec<_>) = mirrored.partition(|[a, b]| a == b);
        Self {
            entities: graph.entities.len(),
            relations: graph.relations.len(),
            train: graph.train.len(),
            valid: graph.valid.facts.len(),
            test: graph.test.facts.len(),
            valid_negatives: graph.valid.negatives.len(),
            test_negatives: graph.test.negatives.len(),
            unseen_facts: graph
                .valid
                .facts
                .iter()
                .chain(&graph.test.facts)
                .filter(|&&fact| !graph.is_seen(fact))
                .count(),
            inverse_relations,
            symmetric_relations: symmetric.into_iter().map(|[name, _]| name).collect(),
            memory_bytes: requirements.total_bytes,
            summary: graph.summary.clone(),
        }
    }
}

pub(crate) fn survey(graph: &Graph, requirements: &Requirements) -> Survey<Description> {
    let found = Description::new(graph, requirements);
    let Description { entities, relations, train, valid, test, .. } = found;
    let summary = &graph.summary;
    let mut survey = Survey::new(found.clone(), &summary.files, &ROLES);
    for file in &summary.rdf_files {
        survey.notes.push(format!("read {}: {} RDF statements", file.file, file.statements));
        survey.notes.extend(file.first_rows.first().map(|row| first_row(&ROLES, row)));
        survey.details.extend(file.first_rows.iter().map(|row| format!("  {}", row.join(" "))));
    }
    survey.notes.push(format!(
        "{entities} entities, {relations} relations; {train} training, {valid} validation and {test} test facts"
    ));
    let labelled = graph.nodes.labels(&graph.entities).count();
    let [typed, types] = graph.nodes.typed();
    if labelled + typed + summary.described > 0 {
        survey.notes.push(format!("{labelled} entities have a label, and {typed} have one of {types} types"));
    }
    survey.count([
        (
            summary.rdf_files.iter().map(|file| file.literals_left_out).sum(),
            "statements with a literal, left out unless data.literals is set",
        ),
        (summary.excluded_facts, "facts of data.exclude, not trained on"),
        (summary.off_target, "held-out facts of other relations than data.target, left out"),
        (summary.node_rows, "rows of nodes, left out"),
        (summary.repeated_facts, "repeated facts, counted once"),
        (summary.train_overlap, "training facts that are also held out, and so not trained on"),
        (summary.valid_overlap, "validation facts that are also test facts, and so not validated on"),
        (summary.learnt_earlier, "held-out facts that the earlier run trained on, and so not evaluated"),
        (summary.hold_out_shortfall, "facts that could not be held out, because a name would have left training"),
        (summary.false_training_rows, "false rows in the training file, not trained on"),
        (found.valid_negatives + found.test_negatives, "false triples for classification"),
        (found.unseen_facts, "held-out facts with a name that training does not see"),
        (found.inverse_relations.len(), "relations that are another's inverse, whose held-out facts are easy to guess"),
        (found.symmetric_relations.len(), "symmetric relations"),
    ]);
    survey.compare(&graph.entities);
    survey.compare(&graph.relations);
    if let Some(row) = &summary.suspected_header {
        survey.suspect_header(row);
    }
    survey.details.extend(
        found.inverse_relations.iter().map(|[relation, inverse]| format!("{relation} is the inverse of {inverse}")),
    );
    survey.details.extend(found.symmetric_relations.iter().map(|relation| format!("{relation} is symmetric")));
    survey
}
