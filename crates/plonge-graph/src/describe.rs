//! What `check` says about a graph. Its short form opens every training.

use plonge_data::graph::{Graph, Summary};
use plonge_engine::device::Demand;
use plonge_engine::report::{Grid, Report, Section, bytes};
use serde::Serialize;

#[derive(Serialize)]
pub(crate) struct Description<'a> {
    entities: usize,
    relations: usize,
    train: usize,
    valid: usize,
    test: usize,
    valid_negatives: usize,
    test_negatives: usize,
    /// Held-out facts with a name that training does not see.
    unseen_facts: usize,
    inverse_relations: Vec<[&'a str; 2]>,
    symmetric_relations: Vec<&'a str>,
    memory_bytes: u64,
    #[serde(flatten)]
    summary: &'a Summary,
}

impl<'a> Description<'a> {
    pub fn new(graph: &'a Graph, demand: &Demand) -> Self {
        let mirrored = graph
            .inverse_relations()
            .into_iter()
            .map(|found| [found.relation, found.inverse].map(|id| graph.relations.name(id)));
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
            memory_bytes: demand.total_bytes,
            summary: &graph.summary,
        }
    }

    pub fn short_form(&self) -> Vec<String> {
        let Self { entities, relations, train, valid, test, summary, .. } = self;
        let mut lines = Vec::new();
        for file in &summary.files {
            let header = file.header.as_ref().map(|header| format!(", header {header:?}")).unwrap_or_default();
            let skipped = if file.skipped_lines > 0 {
                format!(", title or comment lines: {}", file.skipped_lines)
            } else {
                String::new()
            };
            lines.push(format!("read {}: {} {}-separated rows{header}{skipped}", file.file, file.rows, file.delimiter));
        }
        lines.push(format!(
            "{entities} entities, {relations} relations; {train} training, {valid} validation and {test} test facts"
        ));
        let counts = [
            (summary.repeated_facts, "repeated facts, counted once"),
            (summary.train_overlap, "training facts that are also held out, and so not trained on"),
            (summary.valid_overlap, "validation facts that are also test facts, and so not validated on"),
            (summary.hold_out_shortfall, "facts that could not be held out, because a name would have left training"),
            (summary.false_training_rows, "false rows in the training file, not trained on"),
            (self.valid_negatives + self.test_negatives, "false triples for classification"),
            (self.unseen_facts, "held-out facts with a name that training does not see"),
            (
                self.inverse_relations.len(),
                "relations that are another's inverse, whose held-out facts are easy to guess",
            ),
            (self.symmetric_relations.len(), "symmetric relations"),
        ];
        lines
            .extend(counts.into_iter().filter(|&(count, _)| count > 0).map(|(count, what)| format!("{what}: {count}")));
        if let Some(row) = &summary.suspected_header {
            lines.push(format!("the first row, {row:?}, was read as a fact but its names occur nowhere else; if it is a header, set data.header=true"));
        }
        lines
    }

    pub fn report(&self) -> Report {
        let mut lines = self.short_form();
        lines.extend(
            self.inverse_relations.iter().map(|[relation, inverse]| format!("{relation} is the inverse of {inverse}")),
        );
        lines.extend(self.symmetric_relations.iter().map(|relation| format!("{relation} is symmetric")));
        lines.push(format!("training needs about {} for weights, optimiser and batches", bytes(self.memory_bytes)));
        let mut first_rows = Grid::new(["head", "relation", "tail"]);
        first_rows.rows.clone_from(&self.summary.files[0].first_rows);
        Report::new(self, lines.into_iter().map(Section::Text).chain([Section::Figures(first_rows)]).collect())
    }
}
