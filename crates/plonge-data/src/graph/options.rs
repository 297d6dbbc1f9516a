//! How files of triples are read and split.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::graph::{Graph, Syntax};
use crate::rows::{Format, Role};
use crate::text::Source;

pub const ROLES: [Role; 3] = [
    Role {
        name: "head",
        headings: &["head", "subject", "source", "subj", "src", "from", "start", "entity1", "node1", "e1", "h", "s"],
        may_be_empty: false,
        is_name: true,
    },
    Role {
        name: "relation",
        headings: &[
            "relation",
            "predicate",
            "relationship",
            "rel",
            "pred",
            "property",
            "edge",
            "metaedge",
            "interaction",
            "type",
            "label",
            "r",
            "p",
        ],
        may_be_empty: false,
        is_name: true,
    },
    Role {
        name: "tail",
        headings: &[
            "tail",
            "object",
            "target",
            "obj",
            "dst",
            "destination",
            "to",
            "end",
            "entity2",
            "node2",
            "e2",
            "t",
            "o",
        ],
        may_be_empty: false,
        is_name: true,
    },
];

/// What a fourth column means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ExtraColumn {
    /// `1` or `true` for a fact; `0`, `-1` or `false` for a false triple.
    Label,
    /// A positive number that multiplies the fact's loss.
    Weight,
    Ignore,
}

#[derive(Clone, Debug, Default)]
pub struct GraphOptions {
    pub format: Format,
    /// Unset, each file shows its own.
    pub syntax: Option<Syntax>,
    /// Whether RDF literals become entities.
    pub literals: bool,
    /// Relations whose facts are set aside.
    pub exclude: Vec<String>,
    /// If there are any, only facts of these relations are held out.
    pub target: Vec<String>,
    /// A table of ids with their labels and types.
    pub nodes: Option<Source>,
    /// Unset, a fourth column is a label in held-out files and is refused in the training file.
    pub extra_column: Option<ExtraColumn>,
    /// Whether a name is joined to the type in the column beside it. Unset, a name with two types is refused.
    pub typed_names: Option<bool>,
    /// The share of the training file that makes the missing splits, half for each. Unset, a tenth,
    /// or a fifth of the targets' facts, and at most 20,000 facts a split.
    pub hold_out: Option<f64>,
    /// The graph of a run that this one grows from. What that trained on is never held out.
    pub earlier: Option<Graph>,
}

/// What the facts of a file are for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Training,
    Evaluation,
}
