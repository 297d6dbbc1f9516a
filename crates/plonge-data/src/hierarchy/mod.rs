//! Hierarchies of child and parent pairs, and undirected networks.

mod builder;
mod closure;
mod options;
mod read;
mod shape;
mod store;

pub use builder::HierarchyBuilder;
pub use closure::{Closure, ClosureError};
pub use options::{HierarchyOptions, ROLES};
use serde::{Deserialize, Serialize};

use crate::rows::Reading;
use crate::{Lists, Names};

/// Nodes are numbered in byte order of their names, so direct edges and their closure give the same
/// hierarchy. Each split lists a node's ancestors, or in a network its neighbours.
#[derive(Clone, Debug)]
pub struct Hierarchy {
    pub nodes: Names,
    pub train: Lists,
    pub valid: Lists,
    pub test: Lists,
    /// Edges that are not in `train`, and that a run from which this one grew trained on.
    pub former: Vec<[String; 2]>,
    pub summary: Summary,
}

/// What reading found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    /// None for edges that a program gave.
    pub file: Option<Reading>,
    pub undirected: bool,
    /// Distinct edges in the file, before the closure.
    pub given_edges: usize,
    pub repeated_edges: usize,
    pub self_loops: usize,
    /// Rows whose parent is a mark such as `NULL`, and whose node has no child either.
    #[serde(default)]
    pub lone_nodes: usize,
    pub roots: usize,
    pub leaves: usize,
    /// The most edges on a path from a root.
    pub depth: usize,
    /// How many more edges should have been held out, had that cut no node off.
    pub hold_out_shortfall: usize,
    /// Edges, as child and parent, whose parent has no other edge while the child has children and another parent.
    pub doubtful_edges: Vec<[String; 2]>,
}

impl Summary {
    /// A hierarchy fans out towards its leaves, so one that fans in was probably written parent first.
    pub fn looks_reversed(&self) -> bool {
        !self.undirected && self.roots > 2 * self.leaves
    }
}

impl Hierarchy {
    /// The edges of all three splits.
    pub fn all_edges(&self) -> Lists {
        self.train.union(&self.valid.union(&self.test))
    }

    /// The number of edges in `split`. A network lists each of them twice.
    pub fn count(&self, split: &Lists) -> usize {
        split.items().len() / (1 + usize::from(self.summary.undirected))
    }
}

#[cfg(test)]
mod tests;
