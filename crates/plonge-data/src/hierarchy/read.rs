//! From a file of edges to the splits of their closure.

use rand::seq::SliceRandom;

use super::edges::Edges;
use super::{Closure, ClosureError, Hierarchy, Summary, shape};
use crate::rows::{Format, Role};
use crate::text::Source;
use crate::{Error, Lists, Names, Result, Seed};

/// A root may have a row of its own, with no parent.
pub const ROLES: [Role; 2] = [
    Role {
        name: "child",
        headings: &[
            "child",
            "hyponym",
            "subclass",
            "descendant",
            "narrower",
            "source",
            "src",
            "from",
            "id1",
            "node1",
            "node",
            "employee",
            "subcategory",
            "id",
            "name",
            "category",
            "term",
            "concept",
            "code",
        ],
        may_be_empty: false,
    },
    Role {
        name: "parent",
        headings: &[
            "parent",
            "hypernym",
            "superclass",
            "ancestor",
            "broader",
            "target",
            "dst",
            "to",
            "id2",
            "node2",
            "manager",
            "reportsto",
            "supervisor",
            "boss",
            "category",
        ],
        may_be_empty: true,
    },
];

/// From this many edges, all given in both directions, a file is a network and not a faulty hierarchy.
const MIRRORED_EDGES: usize = 10;

#[derive(Clone, Debug, Default)]
pub struct HierarchyOptions {
    pub format: Format,
    /// Unset, the file is undirected if it gives every edge in both directions.
    pub undirected: Option<bool>,
    /// The share of the edges that is held out, half for validation and half for the test.
    pub hold_out: f64,
    /// That of a run that this one grows from. What that trained on is never held out.
    pub earlier: Option<Hierarchy>,
}

impl Hierarchy {
    pub fn read(source: &Source, options: &HierarchyOptions, seed: Seed) -> Result<Self> {
        let refuse = |problem: String| Error::in_file(source, problem);
        let Edges { names, mut pairs, without_parent, lone_nodes, file, order } = Edges::read(source, options)?;
        let (nodes, new_ids) = names.sorted_by(|_| ());
        pairs.iter_mut().flatten().for_each(|id| *id = new_ids[*id as usize]);
        let first_edge = pairs.first().copied();
        let self_loops = pairs.extract_if(.., |[child, parent]| child == parent).count();
        let rows = pairs.len();
        let given = Lists::from_pairs(nodes.len(), pairs);
        let below = given.reversed();

        let is_root = |name: &str| nodes.id(name).is_some_and(|id| given.of(id).is_empty());
        if let Some((line, name)) = without_parent.iter().find(|(_, name)| !is_root(name)) {
            let problem = format!(
                "the parent of {name:?} is missing, and other rows do not make it a root; complete or remove the row, or set data.delimiter"
            );
            return Err(Error::at_line(source, *line, problem));
        }
        if rows == 0 {
            return Err(Error::in_file(
                source,
                "holds no edge between two nodes; each line should have a child and its parent",
            ));
        }

        if options.format.header.is_none() && file.header.is_none() {
            first_edge
                .map_or(Ok(()), |edge| shape::check_first_edge(edge, &given.union(&below), &nodes))
                .map_err(refuse)?;
        }

        let undirected = options.undirected.unwrap_or(given.items().len() >= 2 * MIRRORED_EDGES && given == below);
        let mut summary = Summary {
            file,
            undirected,
            given_edges: given.items().len(),
            repeated_edges: rows - given.items().len(),
            self_loops,
            lone_nodes,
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
            if options.undirected.is_none() && !order.names_parents {
                shape::check_hierarchy(&given, &closure, &summary).map_err(refuse)?;
            }
            if options.format.columns.is_none() && !order.names_parents {
                shape::check_direction(&summary, order.positions).map_err(refuse)?;
            }
            closure.ancestors.pairs().collect()
        };
        if options.earlier.as_ref().is_some_and(|earlier| nodes.iter().all(|name| earlier.nodes.id(name).is_none())) {
            let problem = "the run of grow.from has none of these nodes; give the old edges with the new";
            return Err(Error::in_file(source, problem));
        }
        let learnt = || options.earlier.iter().flat_map(Self::learnt);
        let own_ids = |[a, b]: [&str; 2]| Some([nodes.id(a)?, nodes.id(b)?]);
        let known = Lists::from_pairs(nodes.len(), learnt().filter_map(own_ids).collect());
        let is_learnt = |&[a, b]: &[u32; 2]| known.contains(a, b);
        let [train, valid, test] = split(edges, is_learnt, nodes.len(), options.hold_out, seed, &mut summary);
        let former = learnt().filter(|&edge| own_ids(edge).is_none_or(|[a, b]| !train.contains(a, b)));
        let former = former.map(|edge| edge.map(str::to_owned)).collect();
        Ok(Self { nodes, train, valid, test, former, summary })
    }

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
        (self.roots, self.leaves) = (ends(parents, &children), ends(&children, parents));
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
    let (mut as_child, mut in_all) = (vec![0u32; nodes], vec![0u32; nodes]);
    for &[child, parent] in &edges {
        as_child[child as usize] += 1;
        in_all[child as usize] += 1;
        in_all[parent as usize] += 1;
    }
    if wanted > 0 {
        edges.shuffle(&mut seed.named("split").random());
    }
    let (mut splits, mut drawn) = ([Vec::new(), Vec::new(), Vec::new()], 0);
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
