//! How often a word's translation is among its nearest words in the other language.

use plonge_engine::Result;
use plonge_engine::answer::Wanted;
use serde::{Deserialize, Serialize};

pub use super::pairs::Coverage;
use super::pairs::by_word;
use super::{Language, SharedSpace};
use crate::WordSpace;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Precision {
    pub precision_at_1: f64,
    pub precision_at_5: f64,
    pub precision_at_10: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Translation {
    #[serde(flatten)]
    pub csls: Precision,
    /// Words that were translated.
    pub count: usize,
    pub cosine: Precision,
    /// Procrustes with CSLS, fitted on the same pairs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline: Option<Precision>,
    pub protocol: String,
}

impl Precision {
    fn new(shared: &SharedSpace, own: &[WordSpace; 2], pairs: &[[u32; 2]], by_csls: bool) -> Result<Self> {
        let words: Vec<u32> = by_word(pairs).map(|pairs| pairs[0][0]).collect();
        let hits = shared.hits(own, Language::First, &words, by_csls, &Wanted::top(10))?;
        let at = |top: usize| {
            let found = hits.iter().zip(by_word(pairs)).filter(|(hits, pairs)| {
                hits.iter().take(top).any(|hit| pairs.iter().any(|&[_, other]| own[1].words.same(hit.id, other)))
            });
            found.count() as f64 / words.len() as f64
        };
        Ok(Self { precision_at_1: at(1), precision_at_5: at(5), precision_at_10: at(10) })
    }
}

impl Translation {
    /// None if there are no `pairs`.
    pub(super) fn new(
        shared: &SharedSpace,
        baseline: Option<&SharedSpace>,
        own: &[WordSpace; 2],
        pairs: &[[u32; 2]],
    ) -> Result<Option<Self>> {
        if pairs.is_empty() {
            return Ok(None);
        }
        let protocol = format!(
            "Words that the fit never saw are translated among all {} words of the second language, and any listed translation \
            is right. The main figures are by CSLS, with neighbourhoods among {} of the first language's {} words.",
            own[1].values.height(),
            shared.sample(own, Language::First),
            own[0].values.height(),
        );
        Ok(Some(Self {
            csls: Precision::new(shared, own, pairs, true)?,
            count: by_word(pairs).count(),
            cosine: Precision::new(shared, own, pairs, false)?,
            baseline: baseline.map(|baseline| Precision::new(baseline, own, pairs, true)).transpose()?,
            protocol,
        }))
    }
}
