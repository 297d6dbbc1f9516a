//! How a file of edges is read and split.

use crate::hierarchy::Hierarchy;
use crate::rows::{Format, Role};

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
        is_name: true,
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
        is_name: true,
    },
];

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
