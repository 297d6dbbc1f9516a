//! The names of a graph that can be asked about.

use plonge_data::VectorSet;
use plonge_data::graph::Graph;
use plonge_engine::answer::Vocabulary;
use plonge_engine::{Error, Result};

pub(crate) fn entities(graph: &Graph) -> Vocabulary<'_> {
    Vocabulary {
        count: graph.summary.trained_entities,
        spelling: &graph.summary.prefixes,
        nodes: Some(&graph.nodes),
        ..Vocabulary::new("entity", &graph.entities)
    }
}

pub(crate) fn relations(graph: &Graph) -> Vocabulary<'_> {
    Vocabulary {
        count: graph.summary.trained_relations,
        spelling: &graph.summary.prefixes,
        nodes: Some(&graph.nodes),
        ..Vocabulary::new("relation", &graph.relations)
    }
}

/// The place of `set` among a graph's entities and relations.
pub(crate) fn place(set: VectorSet) -> Result<usize> {
    match set {
        VectorSet::Entities => Ok(0),
        VectorSet::Relations => Ok(1),
        VectorSet::Second | VectorSet::Rows => Err(Error::Unsupported("a graph has entities and relations".into())),
    }
}
