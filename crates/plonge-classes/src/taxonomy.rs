//! A taxonomy read from the vectors: cluster typed entities, then find each class in the tree.

use plonge_data::Lists;
use plonge_data::export::escape;
use plonge_data::graph::iri::{Prefixes, taxonomy_as_turtle};
use plonge_data::hierarchy::Closure;
use plonge_engine::device::check_memory;
use plonge_engine::guard::Output;
use plonge_engine::{Error, Result, vectorised};
use rayon::prelude::*;
use serde::Serialize;

use crate::members::{ClassSource, Classes, Memberships};
use crate::study::Study;

/// The soft mapping is a softmax of F times this, and keeps the edges that are likelier than [`LIKELY`].
const SHARPNESS: f64 = 100.0;
const LIKELY: f64 = 0.1;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mapping {
    /// Each class takes one cluster of its own
    Hard,
    /// Each class is spread over the clusters
    #[default]
    Soft,
}

#[derive(Clone, Copy, Debug)]
pub struct TaxonomyOptions {
    /// Smaller classes are left out.
    pub min_instances: usize,
    /// How many entities are drawn for each class.
    pub per_class: usize,
}

impl TaxonomyOptions {
    pub const MIN_INSTANCES: usize = 50;

    /// Unset, as many entities are drawn as the smallest class may have.
    pub fn new(min_instances: Option<usize>, per_class: Option<usize>) -> Self {
        let min_instances = min_instances.unwrap_or(Self::MIN_INSTANCES);
        Self { min_instances, per_class: per_class.unwrap_or(min_instances) }
    }
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Agreement {
    pub precision: f64,
    pub recall: f64,
    pub f1: f64,
    pub reference_edges: usize,
}

#[derive(Clone, Debug, Serialize)]
pub struct Extracted {
    /// Child and parent.
    pub edges: Vec<[String; 2]>,
    pub direct: Option<Agreement>,
    pub closure: Option<Agreement>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Taxonomy {
    pub features: &'static str,
    pub classes: usize,
    pub entities: usize,
    #[serde(flatten)]
    pub memberships: Memberships,
    pub hard: Extracted,
    pub soft: Extracted,
    #[serde(skip)]
    prefixes: Prefixes,
}

/// The entities are its first nodes, and each later node joins two earlier ones.
struct Tree {
    parents: Vec<Option<usize>>,
    /// For each class and node, F = 2 n(C, t) / (|C| + n(t)).
    fits: Vec<Vec<f64>>,
}

/// The classes take turns, the smallest first, and each entity is drawn once, with that one label.
fn draw(classes: &Classes, chosen: &[u32], per_class: usize) -> Vec<(u32, usize)> {
    let mut turns: Vec<_> =
        chosen.iter().enumerate().map(|(label, &class)| (label, classes.instances[class as usize].iter())).collect();
    turns.sort_by_key(|(_, instances)| instances.len());
    let mut taken = foldhash::HashSet::default();
    let mut drawn = Vec::new();
    for _ in 0..per_class.min(turns.last().map_or(0, |(_, instances)| instances.len())) {
        for (label, instances) in &mut turns {
            drawn.extend(instances.find(|&&entity| taken.insert(entity)).map(|&entity| (entity, *label)));
        }
    }
    // Ties in the clustering go by position, which must not follow the labels.
    drawn.sort_unstable_by_key(|&(entity, _)| plonge_data::Seed(0).at(entity as usize).0);
    drawn
}

impl Tree {
    /// By average linkage.
    fn new(study: &Study, drawn: &[(u32, usize)], labels: usize) -> Self {
        let distances = |(i, &(a, _)): (usize, &(u32, usize))| {
            let mut row = Vec::with_capacity(drawn.len() - i);
            vectorised!(for &(b, _) in &drawn[i + 1..] {
                row.push(1.0 - study.features.similarity(a, b));
            });
            row
        };
        let mut distances: Vec<f32> = drawn.par_iter().enumerate().flat_map_iter(distances).collect();
        let merges = kodama::linkage(&mut distances, drawn.len(), kodama::Method::Average);
        let mut parents = vec![None; drawn.len() + merges.len()];
        for (step, node) in merges.steps().iter().zip(drawn.len()..) {
            parents[step.cluster1] = Some(node);
            parents[step.cluster2] = Some(node);
        }
        let mut tree = Self { parents, fits: Vec::new() };
        let within = |counted: &dyn Fn(usize) -> bool| {
            tree.within(drawn.iter().map(|&(_, label)| f64::from(counted(label))).collect())
        };
        let sizes = within(&|_| true);
        let fits = |wanted| {
            let counts = within(&|label| label == wanted);
            counts.iter().zip(&sizes).map(|(count, size)| 2.0 * count / (size + counts[counts.len() - 1])).collect()
        };
        tree.fits = (0..labels).map(fits).collect();
        tree
    }

    /// For each node, the sum of `values` over it and the nodes inside it. Missing values are 0.
    fn within(&self, mut values: Vec<f64>) -> Vec<f64> {
        values.resize(self.parents.len(), 0.0);
        for (node, &parent) in self.parents.iter().enumerate() {
            if let Some(parent) = parent {
                values[parent] += values[node];
            }
        }
        values
    }

    /// Classes take distinct nodes with the largest total F, and a class's parent is the nearest class above it.
    fn hard(&self) -> Vec<[u32; 2]> {
        let (classes, nodes) =
            lsap::solve(self.fits.len(), self.parents.len(), &self.fits.concat(), true).expect("the fits are finite");
        let mut class_at = vec![None; self.parents.len()];
        classes.iter().zip(&nodes).for_each(|(&class, &node)| class_at[node] = Some(class as u32));
        let parent = |node: usize| {
            std::iter::successors(self.parents[node], |&node| self.parents[node]).find_map(|above| class_at[above])
        };
        classes.into_iter().zip(nodes).filter_map(|(class, node)| Some([class as u32, parent(node)?])).collect()
    }

    /// Edges enter by the falling chance that the child's node lies strictly inside the parent's, unless they close a cycle.
    fn soft(&self) -> Vec<[u32; 2]> {
        let softmax = |fits: &Vec<f64>| {
            let total: f64 = fits.iter().map(|fit| (SHARPNESS * fit).exp()).sum();
            fits.iter().map(|fit| (SHARPNESS * fit).exp() / total).collect()
        };
        let places: Vec<Vec<f64>> = self.fits.iter().map(softmax).collect();
        let count = self.fits.len();
        let of_child = |child: usize| {
            let inside: Vec<f64> =
                self.within(places[child].clone()).iter().zip(&places[child]).map(|(all, own)| all - own).collect();
            let chances = places.iter().map(move |parent| plonge_engine::ops::simd::dot(parent, &inside)).enumerate();
            chances
                .filter(move |&(parent, chance)| parent != child && chance > LIKELY)
                .map(move |(parent, chance)| (chance, [child, parent]))
        };
        let mut likely: Vec<(f64, [usize; 2])> = (0..count).into_par_iter().flat_map_iter(of_child).collect();
        likely.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut reaches: Vec<Vec<bool>> =
            (0..count).map(|class| (0..count).map(|other| other == class).collect()).collect();
        likely.retain(|&(_, [child, parent])| {
            let above = reaches[parent].clone();
            let is_new = !reaches[child][parent];
            for row in reaches.iter_mut().filter(|row| is_new && !above[child] && row[child]) {
                row.iter_mut().zip(&above).for_each(|(reached, above)| *reached |= above);
            }
            is_new && !above[child]
        });
        likely.into_iter().map(|(_, edge)| edge.map(|class| class as u32)).collect()
    }
}

impl Agreement {
    fn new(found: &Lists, reference: &Lists) -> Self {
        let shared = found.pairs().filter(|&[child, parent]| reference.contains(child, parent)).count() as f64;
        let [found, reference_edges] = [found, reference].map(|edges| edges.items().len());
        let share = |of: usize| shared / of.max(1) as f64;
        Self {
            precision: share(found),
            recall: share(reference_edges),
            f1: 2.0 * share(found + reference_edges),
            reference_edges,
        }
    }
}

impl Study {
    /// With a file as the reference, only its classes take part.
    pub fn taxonomy(&self, source: &ClassSource, options: TaxonomyOptions) -> Result<Taxonomy> {
        let classes = self.classes(source)?;
        let reference = self.reference(source, &classes.names)?;
        let node = |class: u32| reference.as_ref()?.nodes[class as usize];
        let takes_part = |&class: &u32| {
            classes.instances[class as usize].len() >= options.min_instances
                && (source.taxonomy.is_none() || node(class).is_some())
        };
        let chosen: Vec<u32> = (0..classes.names.len() as u32).filter(takes_part).collect();
        let drawn = draw(&classes, &chosen, options.per_class);
        if chosen.len() < 2 || drawn.len() < 2 {
            return Err(Error::usage(format!(
                "fewer than two classes have {} instances with a vector; lower --min-instances",
                options.min_instances
            )));
        }
        check_memory((drawn.len() * (4 * drawn.len() + 64 * chosen.len())) as u64).map_err(|_| {
            Error::usage(format!(
                "clustering {} entities needs more memory than there is; lower --per-class",
                drawn.len()
            ))
        })?;
        let close = |edges: Vec<[u32; 2]>| {
            Closure::of(&Lists::from_pairs(chosen.len(), edges)).expect("the edges have no cycle")
        };
        let expected = reference.as_ref().map(|reference| {
            let labels = 0..chosen.len() as u32;
            let all = labels.clone().flat_map(|child| labels.clone().map(move |parent| [child, parent]));
            let holds = |edge: &[u32; 2]| match edge.map(|label| node(chosen[label as usize])) {
                [Some(child), Some(parent)] => reference.closure.ancestors.contains(child, parent),
                _ => false,
            };
            close(all.filter(holds).collect())
        });
        let extracted = |edges| {
            let Closure { ancestors, parents, .. } = close(edges);
            Extracted {
                edges: parents
                    .pairs()
                    .map(|edge| edge.map(|label| classes.names.name(chosen[label as usize]).into()))
                    .collect(),
                direct: expected.as_ref().map(|expected| Agreement::new(&parents, &expected.parents)),
                closure: expected.as_ref().map(|expected| Agreement::new(&ancestors, &expected.ancestors)),
            }
        };
        let tree = Tree::new(self, &drawn, chosen.len());
        Ok(Taxonomy {
            features: self.subject(),
            classes: chosen.len(),
            entities: drawn.len(),
            memberships: classes.memberships,
            hard: extracted(tree.hard()),
            soft: extracted(tree.soft()),
            prefixes: self.graph.summary.prefixes.clone(),
        })
    }
}

impl Taxonomy {
    pub fn edges(&self, mapping: Mapping) -> impl Iterator<Item = [&str; 2]> {
        if mapping == Mapping::Hard { &self.hard } else { &self.soft }
            .edges
            .iter()
            .map(|edge| edge.each_ref().map(String::as_str))
    }

    /// Whether `out` is to be Turtle. Any ending but that and those of tab-separated rows is refused.
    pub fn is_turtle(out: &Output) -> Result<bool> {
        Ok(out.format(&[("tsv", false), ("tab", false), ("txt", false), ("ttl", true)])?.unwrap_or(false))
    }

    /// As Turtle if `out` ends in `.ttl`, and else as tab-separated child and parent.
    pub fn write(&self, mapping: Mapping, out: &Output) -> Result<()> {
        let is_turtle = Self::is_turtle(out)?;
        out.write(|out| {
            if is_turtle {
                return out.write_all(&taxonomy_as_turtle(self.edges(mapping), &self.prefixes)?);
            }
            writeln!(out, "child\tparent")?;
            self.edges(mapping)
                .try_for_each(|[child, parent]| writeln!(out, "{}\t{}", escape(child, b'\t'), escape(parent, b'\t')))
        })
    }
}
