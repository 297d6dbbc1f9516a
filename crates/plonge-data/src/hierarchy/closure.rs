//! The transitive closure of child-to-parent edges, and their reduction.

use crate::{Lists, limits};

/// The most pairs in a closure: the fixed limit, or what the memory holds.
pub(super) fn most_pairs() -> usize {
    limits::MAX_PAIRS.min((limits::memory() / 64) as usize)
}

#[derive(Clone, Debug)]
pub struct Closure {
    pub ancestors: Lists,
    /// The edges that follow from no others.
    pub parents: Lists,
    /// The most edges on a path from a root to each node.
    pub depths: Vec<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ClosureError {
    /// Each node is a child of the next, and the last of the first.
    Cycle(Vec<u32>),
    /// More pairs than [`limits::MAX_PAIRS`], or than the memory holds.
    TooLarge,
}

impl Closure {
    pub fn of(edges: &Lists) -> Result<Self, ClosureError> {
        let count = edges.owners().len();
        let (order, depths) = from_the_roots(edges)?;
        if depths.iter().map(|&depth| depth as usize).sum::<usize>() > most_pairs() {
            return Err(ClosureError::TooLarge);
        }
        let mut pairs = Vec::<[u32; 2]>::new();
        let mut direct = Vec::new();
        let mut spans = vec![0..0; count];
        let mut reached_by = vec![u32::MAX; count];
        for node in order {
            let start = pairs.len();
            let mut parents = edges.of(node).to_vec();
            // Deepest first: an edge that follows from others then finds its end already reached.
            parents.sort_by_key(|&parent| std::cmp::Reverse(depths[parent as usize]));
            for parent in parents {
                if reached_by[parent as usize] == node {
                    continue;
                }
                direct.push([node, parent]);
                pairs.push([node, parent]);
                for place in spans[parent as usize].clone() {
                    let [_, ancestor] = pairs[place];
                    if std::mem::replace(&mut reached_by[ancestor as usize], node) != node {
                        pairs.push([node, ancestor]);
                    }
                }
            }
            if pairs.len() > most_pairs() {
                return Err(ClosureError::TooLarge);
            }
            spans[node as usize] = start..pairs.len();
        }
        Ok(Self { ancestors: Lists::from_pairs(count, pairs), parents: Lists::from_pairs(count, direct), depths })
    }
}

/// The nodes with each after its parents, and their depths.
fn from_the_roots(edges: &Lists) -> Result<(Vec<u32>, Vec<u32>), ClosureError> {
    let children = edges.reversed();
    let mut waiting: Vec<usize> = edges.owners().map(|node| edges.of(node).len()).collect();
    let mut order: Vec<u32> = edges.owners().filter(|&node| waiting[node as usize] == 0).collect();
    let mut depths = vec![0; waiting.len()];
    let mut next = 0;
    while let Some(&parent) = order.get(next) {
        next += 1;
        for &child in children.of(parent) {
            depths[child as usize] = depths[child as usize].max(depths[parent as usize] + 1);
            waiting[child as usize] -= 1;
            if waiting[child as usize] == 0 {
                order.push(child);
            }
        }
    }
    let is_stuck = |node: &u32| waiting[*node as usize] > 0;
    let Some(mut node) = edges.owners().find(is_stuck) else { return Ok((order, depths)) };
    // A stuck node has a stuck parent, so walking up must come round.
    let mut path = Vec::new();
    let mut place = vec![None; waiting.len()];
    loop {
        if let Some(first) = place[node as usize].replace(path.len()) {
            return Err(ClosureError::Cycle(path.split_off(first)));
        }
        path.push(node);
        node = edges.of(node).iter().copied().find(is_stuck).expect("a stuck node waits for a parent");
    }
}
