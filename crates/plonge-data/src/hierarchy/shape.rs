//! Whether edges that were read as a hierarchy have the shape of one. Each refusal names the setting that decides.

use super::{Closure, Summary};
use crate::rows::check_first_row;
use crate::{Lists, Names};

/// With fewer nodes, a first edge that touches no other may be chance.
const FEWEST_NODES: usize = 11;

/// Refuses a `first` edge that may well be a header. `neighbours` lists each edge from both its ends.
pub(super) fn check_first_edge(first: [u32; 2], neighbours: &Lists, nodes: &Names) -> Result<(), String> {
    let is_apart = |edge: &[u32; 2]| edge.iter().all(|&node| neighbours.of(node).len() == 1);
    if nodes.len() < FEWEST_NODES || !is_apart(&first) {
        return Ok(());
    }
    let apart = neighbours.pairs().filter(is_apart).count() / 2;
    let row = first.map(|node| nodes.name(node).to_owned());
    check_first_row(&row, apart.saturating_sub(1), neighbours.items().len() / 2)
}

/// Refuses a network whose edges are each listed once, in an order that happens to make no cycle.
///
/// In both a network and an ontology most nodes have several parents. But a taxonomy of n nodes is about log₂ n deep,
/// has few roots, and gives a term two or three parents. A file that is its own closure is a hierarchy in any case.
pub(super) fn check_hierarchy(given: &Lists, closure: &Closure, summary: &Summary) -> Result<(), String> {
    let with_parents = |edges: &Lists, fewest| edges.owners().filter(|&node| edges.of(node).len() >= fewest).count();
    let nodes = given.owners().len();
    let children = with_parents(given, 1);
    let with_several = with_parents(given, 2);
    let edges = given.items().len();
    let pairs = closure.ancestors.items().len();
    if 2 * with_several <= children || edges == pairs {
        return Ok(());
    }
    let relative_depth = summary.depth as f64 / (nodes as f64).log2();
    let ordered_share = pairs as f64 / (nodes * (nodes - 1) / 2) as f64;
    let is_chain = relative_depth > 4.0 || (summary.depth >= 5 && ordered_share > 0.85);

    let has_many_roots = summary.roots >= 3 && 20 * summary.roots >= nodes;
    let has_many_parents = edges > 3 * children;
    // A sample of ancestors has many parents too, but most of them follow from the others.
    let is_tangled = 2 * with_parents(&closure.parents, 2) > children;
    let has_triangles = 4 * closure.parents.items().len() < 3 * edges;
    let is_web = (has_many_parents && (has_many_roots || is_tangled) && relative_depth > 1.3)
        || (has_many_roots && has_triangles && relative_depth > 1.0);
    if is_chain || is_web {
        return Err(format!(
            "{with_several} of the {nodes} nodes have several parents, and as a hierarchy its {edges} edges would give {pairs} pairs of node and ancestor, {} levels deep, so this may be a network; if so use --set data.undirected=true, and if it is a hierarchy --set data.undirected=false",
            summary.depth
        ));
    }
    Ok(())
}

/// `positions` are the columns that were taken for the child and the parent, from 0.
pub(super) fn check_direction(summary: &Summary, positions: [usize; 2]) -> Result<(), String> {
    let [child, parent] = positions.map(|position| position + 1);
    if summary.looks_reversed() {
        return Err(format!(
            "the edges look reversed, with {} roots and {} leaves; if parents come first use --set 'data.columns=[{parent},{child}]', and if they are right as they are --set 'data.columns=[{child},{parent}]'",
            summary.roots, summary.leaves
        ));
    }
    Ok(())
}
