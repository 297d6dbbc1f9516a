//! The kinds of score that are blended.

use serde::{Deserialize, Serialize};

/// A score that a model gives each candidate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Signal {
    /// RelBERT's masked cell or next row.
    Encoder,
    /// RelBERT's equal cells.
    Matches,
    /// Between the vectors of the row and the candidate.
    Cosine,
    /// word2vec's own score of the candidate, given the row.
    Prediction,
    /// The logarithm of the candidate's count.
    Frequency,
}
