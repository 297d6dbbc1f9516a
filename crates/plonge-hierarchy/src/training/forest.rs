//! One parent for each node, picked from its training edges, for laying nodes out and batching them.

use plonge_data::Lists;

/// A node hangs from its most specific ancestor, or in a network from its best-linked neighbour.
pub(super) struct Forest {
    pub parents: Vec<Option<u32>>,
    /// Depth first.
    pub order: Vec<u32>,
    pub branch_sizes: Vec<usize>,
}

impl Forest {
    /// `below` is `above` reversed.
    pub fn new(above: &Lists, below: &Lists, undirected: bool) -> Self {
        let weight = |node: u32| (below.of(node).len(), node);
        let parent = |node: u32| match above.of(node).iter().copied() {
            linked if undirected => {
                linked.max_by_key(|&other| weight(other)).filter(|&other| weight(other) > weight(node))
            }
            linked => linked.min_by_key(|&other| weight(other)),
        };
        let parents: Vec<Option<u32>> = above.owners().map(parent).collect();
        let children = Lists::from_pairs(
            parents.len(),
            above.owners().filter_map(|node| Some([parents[node as usize]?, node])).collect(),
        );
        let mut order = Vec::new();
        let mut stack = above.owners().filter(|&node| parents[node as usize].is_none()).collect::<Vec<_>>();
        while let Some(node) = stack.pop() {
            order.push(node);
            stack.extend(children.of(node));
        }
        let mut sizes = vec![1; order.len()];
        for &node in order.iter().rev() {
            if let Some(parent) = parents[node as usize] {
                sizes[parent as usize] += sizes[node as usize];
            }
        }
        Self { parents, order, branch_sizes: sizes }
    }
}
