//! Triple classification: is this triple true?

use plonge_data::graph::{Graph, HeldOut};
use plonge_engine::Result;
use plonge_engine::statistics::calibration_error;
use serde::{Deserialize, Serialize};

use super::calibration::{Calibration, Scale};
use super::false_triples::Falsifier;
use crate::scoring::Embedding;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Classification {
    pub accuracy: f64,
    pub f1: f64,
    /// Of the score less its relation's threshold.
    pub auc: f64,
    /// The mean gap between the probability and how often it holds, in ten bands.
    pub calibration_error: f64,
    /// The accuracy of always giving the commoner label.
    pub majority: f64,
    pub count: usize,
    /// False if the negatives came from a file.
    pub generated_negatives: bool,
    pub protocol: String,
}

impl Classification {
    /// From each triple's height above its threshold, and its label. None unless both labels occur.
    fn new(mut margins: Vec<(f64, bool)>, calibration_error: f64, generated_negatives: bool) -> Option<Self> {
        let count = |wanted: &dyn Fn(bool, bool) -> bool| {
            margins.iter().filter(|&&(margin, label)| wanted(margin > 0.0, label)).count() as f64
        };
        let all = margins.len() as f64;
        let positives = count(&|_, label| label);
        let right = count(&|said, label| said == label);
        let found = count(&|said, label| said && label);
        let claimed = count(&|said, _| said);
        margins.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut below = 0.0;
        let mut wins = 0.0;
        for tied in margins.chunk_by(|a, b| a.0 == b.0) {
            let false_ones = tied.iter().filter(|(_, label)| !label).count() as f64;
            wins += (tied.len() as f64 - false_ones) * (below + false_ones / 2.0);
            below += false_ones;
        }
        (positives > 0.0 && positives < all).then(|| Self {
            accuracy: right / all,
            f1: 2.0 * found / (positives + claimed),
            auc: wins / (positives * (all - positives)),
            calibration_error,
            majority: positives.max(all - positives) / all,
            count: margins.len(),
            generated_negatives,
            protocol: "A threshold for each relation, chosen for smoothed accuracy on validation data. A generated negative replaces the \
                head or the tail by another entity seen at that end of the relation, and is no fact of any split."
                .into(),
        })
    }
}

pub(crate) struct Classifier<'a> {
    scale: &'a Scale,
    falsifier: Falsifier<'a>,
}

impl<'a> Classifier<'a> {
    pub fn new(calibration: &'a Calibration, graph: &'a Graph, seed: u64) -> Self {
        Self { scale: &calibration.whole, falsifier: Falsifier::new(graph, seed) }
    }

    pub fn evaluate(&self, scorer: &dyn Embedding, split: &HeldOut) -> Result<Option<Classification>> {
        let triples = self.falsifier.triples(split);
        let scores = scorer.triples(&triples)?;
        let labelled = |of: fn(&Scale, u32, f64) -> f64| {
            triples
                .iter()
                .zip(&scores)
                .enumerate()
                .map(move |(i, (triple, &score))| (of(self.scale, triple.relation, score), i < split.facts.len()))
        };
        let error = calibration_error(labelled(Scale::probability));
        Ok(Classification::new(labelled(Scale::margin).collect(), error, split.negatives.is_empty()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_of_a_worked_example() {
        let margins = vec![(2.0, true), (1.0, false), (1.0, true), (-1.0, true), (-2.0, false)];
        let found = Classification::new(margins, 0.0, false).unwrap();
        // Of six (true, false) pairs, four are ordered rightly and one is tied.
        assert_eq!((found.accuracy, found.f1, found.auc, found.majority), (0.6, 2.0 / 3.0, 0.75, 0.6));
    }
}
