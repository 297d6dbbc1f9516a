//! What a caller and a user say about a file before it is read.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::rows::Delimiter;

/// A column that a reader needs.
#[derive(Clone, Copy, Debug)]
pub struct Role {
    pub name: &'static str,
    /// What headers call it, in lower case and without punctuation, likeliest first.
    pub headings: &'static [&'static str],
    pub may_be_empty: bool,
    /// Whether it holds names, which are never fractions.
    pub is_name: bool,
}

/// A column by its position from 1, or by its heading.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a heading, or a column number from 1")]
pub enum Column {
    Position(std::num::NonZeroUsize),
    Heading(String),
}

/// What the user may say about a file. Whatever is left out is read from the file itself.
#[derive(Clone, Debug, Default)]
pub struct Format {
    pub encoding: Option<String>,
    pub delimiter: Option<Delimiter>,
    pub header: Option<bool>,
    /// Where each role is, then optionally the extra column. Other columns are left out.
    pub columns: Option<Vec<Column>>,
    /// For files that are known to have further columns: those under a header are then left out,
    /// except that this one, if it is there, is the extra column.
    pub extra_heading: Option<&'static str>,
    /// For a frame of questions: the heading that each role had in training.
    pub role_headings: Vec<String>,
}

impl Format {
    /// Takes from `other` whatever is not set here.
    #[must_use]
    pub fn or(self, other: Self) -> Self {
        Self {
            encoding: self.encoding.or(other.encoding),
            delimiter: self.delimiter.or(other.delimiter),
            header: self.header.or(other.header),
            columns: self.columns.or(other.columns),
            extra_heading: self.extra_heading.or(other.extra_heading),
            role_headings: if self.role_headings.is_empty() { other.role_headings } else { self.role_headings },
        }
    }
}
