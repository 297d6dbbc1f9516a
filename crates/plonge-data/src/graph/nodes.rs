//! The label and the types of each name of a graph.

use std::sync::OnceLock;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::{Graph, iri};
use crate::{Lists, Names};

/// What an answer shows beside its name.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct About {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// Of several, the one with the fewest members.
    #[serde(default, rename = "type", skip_serializing_if = "Option::is_none")]
    pub type_name: Option<String>,
}

/// The entities and relations that have a label or a type. No held-out fact gives one a type.
#[derive(Debug, Default)]
pub struct Nodes {
    names: Names,
    labels: Vec<Option<Box<str>>>,
    type_names: Names,
    /// Numbered from the rarest.
    types: Lists,
    /// By the label in lower case.
    by_label: OnceLock<HashMap<String, Vec<u32>>>,
}

impl Nodes {
    pub(super) fn of(graph: &Graph) -> Self {
        let is_used = |name: &str| graph.entities.id(name).or_else(|| graph.relations.id(name)).is_some();
        let mut names = Names::default();
        let mut labels = Vec::new();
        for (name, label) in graph.labels().into_iter().filter(|(name, _)| is_used(name)) {
            names.intern(name);
            labels.push(Some(label.into()));
        }

        let relation = graph.summary.prefixes.find(&graph.relations, iri::TYPE);
        let aside_relation = graph.summary.prefixes.find(&graph.aside.names, iri::TYPE);
        let trained = graph.train.iter().filter(|fact| Some(fact.relation) == relation);
        let aside = graph.aside.triples.iter().filter(|fact| Some(fact.relation) == aside_relation);
        let typed = trained
            .map(|fact| fact.names(&graph.entities, &graph.relations))
            .chain(aside.map(|fact| fact.names(&graph.aside.names, &graph.aside.names)));
        let mut type_names = Names::default();
        let mut pairs: Vec<[u32; 2]> = typed
            .filter(|[name, ..]| graph.entities.id(name).is_some())
            .map(|[name, _, type_name]| [names.intern(name), type_names.intern(type_name)])
            .collect();
        let mut members = vec![0u32; type_names.len()];
        pairs.iter().for_each(|&[_, own]| members[own as usize] += 1);
        let (type_names, renumbered) = type_names.sorted_by(|own| members[own as usize]);
        pairs.iter_mut().for_each(|[_, own]| *own = renumbered[*own as usize]);
        labels.resize(names.len(), None);
        Self { types: Lists::from_pairs(names.len(), pairs), names, labels, type_names, by_label: OnceLock::new() }
    }

    pub fn label(&self, name: &str) -> Option<&str> {
        self.labels[self.names.id(name)? as usize].as_deref()
    }

    /// Those of the names that are `among` these.
    pub fn labels<'a>(&'a self, among: &'a Names) -> impl Iterator<Item = &'a str> {
        let labelled = self.names.iter().zip(&self.labels).filter(|(name, _)| among.id(name).is_some());
        labelled.filter_map(|(_, label)| label.as_deref())
    }

    /// How many entities have a type, and how many types there are.
    pub fn typed(&self) -> [usize; 2] {
        [self.types.owners().filter(|&id| !self.types.of(id).is_empty()).count(), self.type_names.len()]
    }

    /// As numbers, ascending.
    pub fn types(&self, name: &str) -> &[u32] {
        self.names.id(name).map_or(&[], |id| self.types.of(id))
    }

    pub fn has_types(&self) -> bool {
        !self.type_names.is_empty()
    }

    pub fn about(&self, name: &str) -> About {
        let type_name = self.types(name).first().map(|&own| self.type_names.name(own).to_owned());
        About { label: self.label(name).map(str::to_owned), type_name }
    }

    /// Those of `among` that have this label, ascending. Case counts only where it tells some of them apart.
    pub fn labelled(&self, label: &str, among: &Names) -> Vec<u32> {
        let by_label = self.by_label.get_or_init(|| {
            let mut by_label = HashMap::<String, Vec<u32>>::default();
            for (id, label) in (0..).zip(&self.labels).filter_map(|(id, label)| Some((id, label.as_ref()?))) {
                by_label.entry(label.trim().to_lowercase()).or_default().push(id);
            }
            by_label
        });
        let label = label.trim();
        let alike = by_label.get(&label.to_lowercase()).into_iter().flatten();
        let mut found: Vec<u32> = alike.filter_map(|&id| among.id(self.names.name(id))).collect();
        let is_exact = |id: &u32| self.label(among.name(*id)) == Some(label);
        if found.iter().any(is_exact) {
            found.retain(is_exact);
        }
        found.sort_unstable();
        found
    }
}
