//! Classes with their instances, and the taxonomy above them.

use plonge_data::graph::{Graph, GraphOptions, GraphSource, Locals, Syntax, iri};
use plonge_data::hierarchy::{Closure, Hierarchy, HierarchyOptions};
use plonge_data::text::Source;
use plonge_data::{FileOptions, Lists, Names, Seed};
use plonge_engine::{Error, Result};
use rand::seq::SliceRandom;
use serde::Serialize;

use crate::study::Study;

/// Where classes and their taxonomy come from.
#[derive(Clone, Debug, Default)]
pub struct ClassSource {
    /// An entity and one of its classes on each row. Unset, the graph's own facts of `relation`.
    pub file: Option<Source>,
    /// Unset, `rdf:type`.
    pub relation: Option<String>,
    /// Child and parent pairs, or RDF with `rdfs:subClassOf`. Unset, the graph's own such facts.
    pub taxonomy: Option<Source>,
}

pub(crate) struct Classes {
    pub names: Names,
    /// The instances that have features, in a random order.
    pub instances: Vec<Vec<u32>>,
    pub of_entity: Lists,
    pub memberships: Memberships,
}

pub(crate) struct Reference {
    pub closure: Closure,
    /// The node of each class, if the taxonomy has it.
    pub nodes: Vec<Option<u32>>,
}

/// How far the memberships of classes were a fair test.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Memberships {
    /// The share of them that are training facts.
    #[serde(rename = "memberships_trained_on")]
    pub trained_share: f64,
    /// Left out because the entity has no features.
    #[serde(rename = "memberships_left_out")]
    pub left_out: usize,
}

impl Study {
    pub(crate) fn classes(&self, source: &ClassSource) -> Result<Classes> {
        let graph = &self.graph;
        let relation = source.relation.as_deref().unwrap_or("rdf:type");
        let stated = graph.pairs_of(relation);
        let mut names = Names::default();
        let mut pairs = Vec::new();
        let mut left_out = 0;
        let mut add = |entity: Option<u32>, class: &str| match entity.filter(|&entity| self.trained[entity as usize]) {
            Some(entity) => pairs.push([entity, names.intern(class)]),
            None => left_out += 1,
        };
        match &source.file {
            Some(file) => graph
                .read_labels(file, &self.options.reading.format())?
                .iter()
                .for_each(|row| add(row.entity, &row.label)),
            None if stated.is_empty() => {
                return Err(Error::usage(format!(
                    "the graph has no facts of {relation}; name another with --type-relation, or give --classes a file"
                )));
            }
            None => stated.iter().for_each(|[entity, class]| add(graph.entities.id(entity), class)),
        }
        let (names, new_ids) = names.sorted_by(|_| ());
        let of_entity = Lists::from_pairs(
            graph.entities.len(),
            pairs.into_iter().map(|[entity, class]| [entity, new_ids[class as usize]]).collect(),
        );
        let mut instances = vec![Vec::new(); names.len()];
        of_entity.pairs().for_each(|[entity, class]| instances[class as usize].push(entity));
        let seed = Seed(self.options.seed).named("instances");
        instances.iter_mut().enumerate().for_each(|(class, instances)| instances.shuffle(&mut seed.at(class).random()));

        // Whatever relation links them, a fact between an entity and its class gives the label away.
        let linked: foldhash::HashSet<[u32; 2]> = graph.train.iter().map(|fact| [fact.head, fact.tail]).collect();
        let as_entities: Vec<_> =
            names.iter().map(|class| graph.summary.prefixes.find(&graph.entities, class)).collect();
        let trained = of_entity.pairs().filter(|&[entity, class]| {
            as_entities[class as usize].is_some_and(|class| linked.contains(&[entity, class]))
        });
        let trained_share = trained.count() as f64 / of_entity.items().len().max(1) as f64;
        Ok(Classes { names, instances, of_entity, memberships: Memberships { trained_share, left_out } })
    }

    /// None if neither `source` nor the graph has a taxonomy.
    pub(crate) fn reference(&self, source: &ClassSource, classes: &Names) -> Result<Option<Reference>> {
        let (nodes, edges) = match &source.taxonomy {
            Some(file) => read_taxonomy(file, &self.options.reading)?,
            None => subclasses(&self.graph),
        };
        let prefixes = &self.graph.summary.prefixes;
        let [locals, own_locals] = [&nodes, classes].map(Locals::new);
        let by_its_end = |class| {
            Some(iri::local_name(class))
                .filter(|local| own_locals.find(local).is_some())
                .and_then(|local| locals.find(local))
        };
        let nodes: Vec<_> =
            classes.iter().map(|class| prefixes.find(&nodes, class).or_else(|| by_its_end(class))).collect();
        let problem = match (Closure::of(&edges), &source.taxonomy) {
            (Ok(closure), _) if nodes.iter().any(Option::is_some) => return Ok(Some(Reference { closure, nodes })),
            (_, None) => return Ok(None),
            (Ok(_), Some(file)) => {
                format!("{file} names none of the classes, such as {:?}", classes.iter().next().unwrap_or_default())
            }
            (Err(_), Some(file)) => format!("{file} has a cycle of subclasses; remove it"),
        };
        Err(Error::usage(problem))
    }
}

fn subclasses(graph: &Graph) -> (Names, Lists) {
    let mut names = Names::default();
    let edges = graph.pairs_of(iri::SUBCLASS).into_iter().filter(|[child, parent]| child != parent);
    let edges = edges.map(|edge| edge.map(|name| names.intern(name))).collect();
    let edges = Lists::from_pairs(names.len(), edges);
    (names, edges)
}

fn read_taxonomy(source: &Source, reading: &FileOptions) -> Result<(Names, Lists)> {
    let format = reading.format();
    if reading.syntax.map_or_else(|| Syntax::of(source, format.encoding.as_deref()), Ok)? != Syntax::Rows {
        let options = GraphOptions { format, syntax: reading.syntax, hold_out: Some(0.0), ..GraphOptions::default() };
        return Ok(subclasses(&GraphSource::from(source.clone()).read(&options, Seed(0))?));
    }
    let hierarchy =
        Hierarchy::read(source, &HierarchyOptions { format, undirected: Some(false), ..Default::default() }, Seed(0))?;
    Ok((hierarchy.nodes, hierarchy.train))
}

impl Reference {
    /// The sum of 2^-depth over the edges of the path, by the deepest common ancestor. An edge has the
    /// depth of its upper end, and several roots hang from one more.
    pub fn distance(&self, classes: [u32; 2]) -> Option<f64> {
        let [a, b] = classes.map(|class| self.nodes[class as usize]);
        let Closure { ancestors, depths, .. } = &self.closure;
        let a = a?;
        let b = b?;
        let has_several_roots = depths.iter().filter(|&&depth| depth == 0).nth(1).is_some();
        let from_top =
            |node: u32| 2.0 - 2.0 * 0.5f64.powi((depths[node as usize] + u32::from(has_several_roots)) as i32);
        let common =
            ancestors.of(a).iter().copied().chain([a]).filter(|&node| node == b || ancestors.contains(b, node));
        Some(from_top(a) + from_top(b) - 2.0 * common.map(from_top).fold(0.0, f64::max))
    }
}
