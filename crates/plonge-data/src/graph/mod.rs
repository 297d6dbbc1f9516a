//! Graphs of (head, relation, tail) facts, split for training, validation and test.

mod builder;
mod delimited;
mod earlier;
pub mod iri;
mod labels;
mod node_table;
mod nodes;
mod openke;
mod options;
mod rdf;
mod read;
mod shape;
mod source;
mod split;
mod store;
mod survey;
mod triple;
mod variants;
mod xml_guard;

use std::sync::Arc;

pub use builder::GraphBuilder;
pub use labels::{Labelled, Locals};
pub use nodes::{About, Nodes};
pub use options::{ExtraColumn, GraphOptions, ROLES};
pub use rdf::{RdfReading, Syntax};
pub use read::{error_about, read_labelled};
use serde::{Deserialize, Serialize};
pub use source::GraphSource;
pub use survey::{Inverse, RelationKind, RelationShape};
pub use triple::{Aside, HeldOut, Triple};

use crate::rows::Reading;
use crate::{Names, Split};

/// Names are numbered in byte order, those seen in training first, and triples are sorted and
/// distinct. So the same facts give the same graph, whatever the order or the format of the file.
#[derive(Clone, Debug)]
pub struct Graph {
    pub entities: Names,
    pub relations: Names,
    pub train: Vec<Triple>,
    /// One for each training fact, or none.
    pub weights: Vec<f32>,
    pub valid: HeldOut,
    pub test: HeldOut,
    pub aside: Aside,
    /// Facts that are not in `train`, and that a run from which this one grew trained on.
    pub former: Vec<[String; 3]>,
    /// The entities that walks start from, if a run lists them.
    pub starts: Vec<u32>,
    pub summary: Summary,
    /// It follows from the training facts and from what is set aside.
    pub nodes: Arc<Nodes>,
}

/// What reading found.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub files: Vec<Reading>,
    pub rdf_files: Vec<RdfReading>,
    pub prefixes: iri::Prefixes,
    /// Facts of the relations that `data.exclude` names.
    pub excluded_facts: usize,
    /// Ids from these counts up occur only outside the training facts.
    pub trained_entities: usize,
    pub trained_relations: usize,
    pub repeated_facts: usize,
    /// Training facts left out because they are also held out.
    pub train_overlap: usize,
    /// Validation facts left out because they are also test facts.
    pub valid_overlap: usize,
    /// Held-out facts that are not evaluated, because the run that this one grows from trained on them.
    pub learnt_earlier: usize,
    /// How many more facts should have been held out, had the graph been denser.
    pub hold_out_shortfall: usize,
    /// Rows of the training file labelled false. They serve triple classification, not training.
    pub false_training_rows: usize,
    /// Rows of a Neo4j export that describe a node, and so hold no fact.
    #[serde(default)]
    pub node_rows: usize,
    /// The relations that `data.target` names, as the graph spells them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub targets: Vec<String>,
    /// Facts of held-out files that are left out because their relation is no target.
    #[serde(default)]
    pub off_target: usize,
    /// Entities and relations that `data.nodes` lists.
    #[serde(default)]
    pub described: usize,
    /// The first row, if its names occur nowhere else, as with a header that was not recognised.
    pub suspected_header: Option<Vec<String>>,
}

impl Summary {
    /// Whether `data.target` names this relation, or names none.
    fn is_target(&self, relation: &str) -> bool {
        self.targets.is_empty() || self.targets.iter().any(|target| target == relation)
    }
}

impl Graph {
    pub fn facts(&self) -> impl Iterator<Item = &Triple> {
        self.train.iter().chain(&self.valid.facts).chain(&self.test.facts)
    }

    /// The head and tail of each fact of `relation`, whether it is trained on, held out or left out.
    pub fn pairs_of(&self, relation: &str) -> Vec<[&str; 2]> {
        let prefixes = &self.summary.prefixes;
        let aside = &self.aside;
        let [own, other] = [&self.relations, &aside.names].map(|names| names.id(prefixes.meant(names, relation)));
        let facts = self
            .facts()
            .filter(|fact| Some(fact.relation) == own)
            .map(|fact| fact.names(&self.entities, &self.relations));
        let others = aside
            .triples
            .iter()
            .filter(|fact| Some(fact.relation) == other)
            .map(|fact| fact.names(&aside.names, &aside.names));
        facts.chain(others).map(|[head, _, tail]| [head, tail]).collect()
    }

    /// The label of each name that has one: from `data.nodes`, or else in English, or else in no language, or else in any.
    pub fn labels(&self) -> foldhash::HashMap<&str, &str> {
        let mut labels: Vec<[&str; 3]> =
            self.aside.iter().filter(|[_, relation, _]| relation.starts_with('@')).collect();
        labels.sort_unstable_by_key(|&[_, language, label]| {
            (language == Aside::GIVEN_LABEL, language.starts_with("@en"), language == "@", language, label)
        });
        labels.into_iter().map(|[name, _, label]| (name, label)).collect()
    }

    pub fn held_out(&self, split: Split) -> &HeldOut {
        match split {
            Split::Valid => &self.valid,
            Split::Test => &self.test,
        }
    }

    pub fn is_target(&self, relation: u32) -> bool {
        self.summary.is_target(self.relations.name(relation))
    }

    pub fn held_out_in(&self, triple: Triple) -> Option<Split> {
        [Split::Valid, Split::Test].into_iter().find(|&split| self.held_out(split).facts.binary_search(&triple).is_ok())
    }

    pub fn is_training_fact(&self, triple: Triple) -> bool {
        self.train.binary_search(&triple).is_ok()
    }

    pub fn is_fact(&self, triple: Triple) -> bool {
        self.is_training_fact(triple) || self.held_out_in(triple).is_some()
    }

    /// Whether training saw all three names.
    pub fn is_seen(&self, triple: Triple) -> bool {
        (triple.head.max(triple.tail) as usize) < self.summary.trained_entities
            && (triple.relation as usize) < self.summary.trained_relations
    }
}

#[cfg(test)]
mod tests;
