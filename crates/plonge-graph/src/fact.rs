//! Facts by name, as replies give them.

use plonge_data::graph::{Graph, Triple, iri};
use serde::{Deserialize, Serialize};

/// With whatever labels and types the graph has for its names.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fact {
    pub head: String,
    pub relation: String,
    pub tail: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub head_label: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub head_type: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub relation_label: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tail_label: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tail_type: Option<String>,
}

impl Fact {
    pub(crate) fn new(graph: &Graph, triple: Triple) -> Self {
        let names = triple.names(&graph.entities, &graph.relations);
        let [of_head, of_relation, of_tail] = names.map(|name| graph.nodes.about(name));
        let [head, relation, tail] = names.map(str::to_owned);
        Self {
            head,
            relation,
            tail,
            head_label: of_head.label,
            head_type: of_head.type_name,
            relation_label: of_relation.label,
            tail_label: of_tail.label,
            tail_type: of_tail.type_name,
        }
    }

    /// For a sentence: each label, or else the end of an IRI, or else the name.
    pub(crate) fn words(&self) -> [&str; 3] {
        fn word<'a>((name, label): (&'a String, &'a Option<String>)) -> &'a str {
            let local = Some(iri::local_name(name)).filter(|local| name.contains("://") && !local.is_empty());
            label.as_deref().or(local).unwrap_or(name)
        }
        [(&self.head, &self.head_label), (&self.relation, &self.relation_label), (&self.tail, &self.tail_label)]
            .map(word)
    }
}

impl std::fmt::Display for Fact {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.words().join(" "))
    }
}
