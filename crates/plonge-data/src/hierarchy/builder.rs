//! From edges by name to the splits of their closure. Every reader feeds this.

use rand::seq::SliceRandom;

use super::{Closure, ClosureError, Hierarchy, Summary, shape};
use crate::hierarchy::HierarchyOptions;
use crate::rows::Reading;
use crate::text::{IN_MEMORY, Source};
use crate::{Error, Lists, Names, Result, Seed};

/// From this many edges, all given in both directions, a file is a network and not a faulty hierarchy.
const MIRRORED_EDGES: usize = 10;

/// Collects edges. Their order and their repeats make no difference.
///
/// Any iterator of `[child, parent]` can be collected into one, and a [`Source`] converts into one.
#[derive(Default)]
pub struct HierarchyBuilder {
    pub(super) names: Names,
    /// Child and parent.
    pub(super) pairs: Vec<[u32; 2]>,
    /// Unset for edges that a program gave.
    pub(super) file: Option<EdgeFile>,
    /// A file or a frame, which is read once the options are known.
    pub(super) unread: Option<Source>,
}

impl From<Source> for HierarchyBuilder {
    fn from(source: Source) -> Self {
        Self { unread: Some(source), ..Self::default() }
    }
}

/// What a file leaves in doubt until all its edges are known.
pub(super) struct EdgeFile {
    pub source: Source,
    pub reading: Reading,
    /// The line and the name of each row whose parent is empty.
    pub without_parent: Vec<(u64, String)>,
    pub lone_nodes: usize,
    /// The columns that were taken for the child and the parent, from 0.
    pub positions: [usize; 2],
    /// Whether the headings are those of a hierarchy, such as `child` and `parent`.
    pub names_parents: bool,
}

impl EdgeFile {
    fn check(&self, given: &Lists, nodes: &Names) -> Result<()> {
        let is_root = |name: &str| nodes.id(name).is_some_and(|id| given.of(id).is_empty());
        let Some((line, name)) = self.without_parent.iter().find(|(_, name)| !is_root(name)) else { return Ok(()) };
        let or_delimiter = if self.reading.delimiter.is_some() { ", or set data.delimiter" } else { "" };
        let problem = format!(
            "the parent of {name:?} is missing, and other rows do not make it a root; complete or remove the row{or_delimiter}"
        );
        Err(self.source.error_in(*line, Some(self.positions[1]), problem))
    }
}

impl<S: AsRef<str>> FromIterator<[S; 2]> for HierarchyBuilder {
    fn from_iter<I: IntoIterator<Item = [S; 2]>>(edges: I) -> Self {
        let mut builder = Self::default();
        for [child, parent] in edges {
            builder.add(child.as_ref(), parent.as_ref());
        }
        builder
    }
}

impl HierarchyBuilder {
    /// In a network, the two ends of an edge in either order.
    pub fn add(&mut self, child: &str, parent: &str) {
        self.pairs.push([child, parent].map(|name| self.names.intern(name.trim())));
    }

    /// Closes the edges transitively, unless they are a network, and draws the splits.
    pub(super) fn finish(self, options: &HierarchyOptions, seed: Seed) -> Result<Hierarchy> {
        let Self { names, mut pairs, file, .. } = self;
        let source = file.as_ref().map_or(IN_MEMORY, |file| &file.reading.file);
        let refuse = |problem: String| Error::in_file(source, problem);
        if names.id("").is_some() {
            return Err(refuse(
                "an edge has an empty name; leave it out, since a root needs no edge of its own".into(),
            ));
        }
        let (nodes, new_ids) = names.sorted_by(|_| ());
        pairs.iter_mut().flatten().for_each(|id| *id = new_ids[*id as usize]);
        let first_edge = pairs.first().copied();
        let self_loops = pairs.extract_if(.., |[child, parent]| child == parent).count();
        let rows = pairs.len();
        let given = Lists::from_pairs(nodes.len(), pairs);
        let below = given.reversed();

        if let Some(file) = &file {
            file.check(&given, &nodes)?;
        }
        if rows == 0 {
            return Err(Error::in_file(
                source,
                "holds no edge between two nodes; each row should have a child and its parent",
            ));
        }

        if options.format.header.is_none() && file.as_ref().is_some_and(|file| file.reading.header.is_none()) {
            first_edge
                .map_or(Ok(()), |edge| shape::check_first_edge(edge, &given.union(&below), &nodes))
                .map_err(refuse)?;
        }

        let undirected = options.undirected.unwrap_or(given.items().len() >= 2 * MIRRORED_EDGES && given == below);
        let mut summary = Summary {
            file: file.as_ref().map(|file| file.reading.clone()),
            undirected,
            given_edges: given.items().len(),
            repeated_edges: rows - given.items().len(),
            self_loops,
            lone_nodes: file.as_ref().map_or(0, |file| file.lone_nodes),
            roots: 0,
            leaves: 0,
            depth: 0,
            hold_out_shortfall: 0,
            doubtful_edges: Vec::new(),
        };
        let edges: Vec<[u32; 2]> = if undirected {
            given.union(&below).pairs().filter(|[a, b]| a < b).collect()
        } else {
            let closure = Closure::of(&given).map_err(|error| refuse(explain(&error, &nodes, options)))?;
            summary.survey(&closure, &nodes);
            if options.undirected.is_none() && file.as_ref().is_none_or(|file| !file.names_parents) {
                shape::check_hierarchy(&given, &closure, &summary).map_err(refuse)?;
            }
            if let Some(file) = file.as_ref().filter(|file| options.format.columns.is_none() && !file.names_parents) {
                shape::check_direction(&summary, file.positions).map_err(refuse)?;
            }
            closure.ancestors.pairs().collect()
        };
        if options.earlier.as_ref().is_some_and(|earlier| nodes.iter().all(|name| earlier.nodes.id(name).is_none())) {
            let problem = "the run of grow.from has none of these nodes; give the old edges with the new";
            return Err(Error::in_file(source, problem));
        }
        let learnt = || options.earlier.iter().flat_map(Hierarchy::learnt);
        let own_ids = |[a, b]: [&str; 2]| Some([nodes.id(a)?, nodes.id(b)?]);
        let known = Lists::from_pairs(nodes.len(), learnt().filter_map(own_ids).collect());
        let is_learnt = |&[a, b]: &[u32; 2]| known.contains(a, b);
        let [train, valid, test] = split(edges, is_learnt, nodes.len(), options.hold_out, seed, &mut summary);
        let former = learnt().filter(|&edge| own_ids(edge).is_none_or(|[a, b]| !train.contains(a, b)));
        let former = former.map(|edge| edge.map(str::to_owned)).collect();
        Ok(Hierarchy { nodes, train, valid, test, former, summary })
    }
}

impl Hierarchy {
    /// What its run and those before it trained on.
    fn learnt(&self) -> impl Iterator<Item = [&str; 2]> {
        let own = self.train.pairs().map(|edge| edge.map(|node| self.nodes.name(node)));
        own.chain(self.former.iter().map(|edge| edge.each_ref().map(String::as_str)))
    }
}

fn explain(error: &ClosureError, nodes: &Names, options: &HierarchyOptions) -> String {
    let as_network =
        if options.undirected.is_none() { ", or for a network use --set data.undirected=true" } else { "" };
    let ClosureError::Cycle(cycle) = error else {
        let most = super::closure::most_pairs();
        return format!("has more than the limit of {most} pairs of node and ancestor; use a part of it{as_network}");
    };
    let shown: Vec<String> =
        cycle.iter().chain(&cycle[..1]).take(50).map(|&node| format!("{:?}", nodes.name(node))).collect();
    let more = if cycle.len() >= 50 { " -> ..." } else { "" };
    format!("has a cycle, from child to parent: {}{more}; remove one of those edges{as_network}", shown.join(" -> "))
}

impl Summary {
    fn survey(&mut self, Closure { parents, depths, .. }: &Closure, nodes: &Names) {
        let children = parents.reversed();
        let ends = |none: &Lists, some: &Lists| {
            none.owners().filter(|&node| none.of(node).is_empty() && !some.of(node).is_empty()).count()
        };
        self.roots = ends(parents, &children);
        self.leaves = ends(&children, parents);
        self.depth = depths.iter().max().map_or(0, |&depth| depth as usize);
        // What becomes of a leaf's edge when it is written the wrong way round.
        let is_doubtful = |&[child, parent]: &[u32; 2]| {
            let is_lone_root = parents.of(parent).is_empty() && children.of(parent).len() == 1;
            is_lone_root && parents.of(child).len() > 1 && !children.of(child).is_empty()
        };
        if !self.looks_reversed() {
            self.doubtful_edges = parents
                .pairs()
                .filter(is_doubtful)
                .take(10)
                .map(|edge| edge.map(|node| nodes.name(node).to_owned()))
                .collect();
        }
    }
}

/// Holds edges out at random. Both ends of each keep a training edge, and a child keeps an ancestor.
fn split(
    mut edges: Vec<[u32; 2]>,
    is_learnt: impl Fn(&[u32; 2]) -> bool,
    nodes: usize,
    share: f64,
    seed: Seed,
    summary: &mut Summary,
) -> [Lists; 3] {
    let wanted = 2 * (share / 2.0 * edges.iter().filter(|edge| !is_learnt(edge)).count() as f64).round() as usize;
    let mut as_child = vec![0u32; nodes];
    let mut in_all = vec![0u32; nodes];
    for &[child, parent] in &edges {
        as_child[child as usize] += 1;
        in_all[child as usize] += 1;
        in_all[parent as usize] += 1;
    }
    if wanted > 0 {
        edges.shuffle(&mut seed.named("split").random());
    }
    let mut splits = [Vec::new(), Vec::new(), Vec::new()];
    let mut drawn = 0;
    for edge in edges {
        let [child, parent] = edge.map(|node| node as usize);
        let spare = drawn < wanted
            && !is_learnt(&edge)
            && in_all[child] > 1
            && in_all[parent] > 1
            && (summary.undirected || as_child[child] > 1);
        let split = &mut splits[if spare { 2 - drawn % 2 } else { 0 }];
        split.push(edge);
        split.extend(summary.undirected.then_some([edge[1], edge[0]]));
        if spare {
            as_child[child] -= 1;
            in_all[child] -= 1;
            in_all[parent] -= 1;
            drawn += 1;
        }
    }
    summary.hold_out_shortfall = wanted - drawn;
    splits.map(|pairs| Lists::from_pairs(nodes, pairs))
}
