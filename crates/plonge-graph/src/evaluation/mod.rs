//! How good a model is on held-out facts.

mod baseline;
mod calibration;
mod classify;
mod false_triples;
mod links;
mod questions;
mod weighed;

pub(crate) use calibration::Calibration;
pub use classify::Classification;
pub(crate) use classify::Classifier;
pub use links::{LinkPrediction, Part, Unseen};
pub(crate) use links::{Validation, affordable};
use plonge_data::graph::{Graph, HeldOut, Triple};
use plonge_engine::Result;
use serde::{Deserialize, Serialize};
pub use weighed::WithEvidence;

use crate::respondent::Respondent;
use crate::scan::Screen;
use crate::scoring::Embedding;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Evaluation {
    #[serde(flatten)]
    pub links: LinkPrediction,
    /// `links` are the embedding's own figures. None for a run without evidence.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub with_evidence: Option<WithEvidence>,
    /// Facts that were also trained on, which only a file given afterwards can hold.
    pub training_facts: usize,
    /// None if there were no validation facts to choose thresholds on.
    pub classification: Option<Classification>,
}

impl Evaluation {
    /// `ranked` are some or all of the split's facts. None if there are none.
    pub(crate) fn new(
        scorer: &dyn Embedding,
        respondent: Option<&Respondent<'_>>,
        screen: Option<Screen<'_>>,
        graph: &Graph,
        split: &HeldOut,
        ranked: &[Triple],
        classifier: Option<&Classifier<'_>>,
    ) -> Result<Option<Self>> {
        let Some(mut links) = LinkPrediction::new(scorer, graph, ranked, screen)? else { return Ok(None) };
        if ranked.len() < split.facts.len() {
            links.protocol +=
                &format!(" These are a random {} of the split's {} facts.", ranked.len(), split.facts.len());
        }
        let classification = classifier.map(|classifier| classifier.evaluate(scorer, split)).transpose()?.flatten();
        let training_facts = split.facts.iter().filter(|&&fact| graph.is_training_fact(fact)).count();
        let with_evidence =
            respondent.and_then(|own| Some(WithEvidence::new(own, own.evidence?, graph, ranked))).transpose()?;
        Ok(Some(Self { links, with_evidence, training_facts, classification }))
    }
}
