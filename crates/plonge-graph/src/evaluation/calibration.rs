//! From a score to a verdict and a probability, as the validation split has them.

use plonge_data::graph::Graph;
use plonge_engine::Result;
use plonge_engine::statistics::Logistic;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::false_triples::Falsifier;
use crate::model::Side;
use crate::scoring::Embedding;

/// A relation with fewer validation triples takes the threshold of all relations together.
const TRIPLES_FOR_OWN_THRESHOLD: usize = 4;

/// How many thresholds are tried, and the blur of each as a share of the scores' standard deviation.
const THRESHOLDS: usize = 200;
const BLUR: f64 = 0.15;
/// How firmly a relation's curve is held to that of all relations.
const SHRINKAGE: f64 = 1.0;

/// The threshold above which calling triples true is right most often, each call being softened over
/// `blur`. The unsoftened count jumps at every score, and its peak does less well on new triples.
fn best_threshold(scored: &[(f64, bool)], blur: f64) -> f64 {
    let (low, high) =
        scored.iter().fold((f64::MAX, f64::MIN), |(low, high), &(score, _)| (low.min(score), high.max(score)));
    let rightness = |threshold: f64| -> f64 {
        let soft = |&(score, label): &(f64, bool)| {
            1.0 / (1.0 + (if label { threshold - score } else { score - threshold } / blur).exp())
        };
        scored.iter().map(soft).sum()
    };
    let thresholds =
        (0..=THRESHOLDS).map(|i| low - 3.0 * blur + (high - low + 6.0 * blur) * i as f64 / THRESHOLDS as f64);
    thresholds
        .map(|threshold| (rightness(threshold), threshold))
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map_or(low, |best| best.1)
}

/// For one kind of score. The probability is a logistic curve of its height above the threshold.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Scale {
    /// Of each relation, and then of any other.
    thresholds: Vec<f64>,
    curves: Vec<Logistic>,
}

impl Scale {
    /// From the relation, the score and the label of each triple.
    fn fit(relations: usize, scored: &[(u32, f64, bool)]) -> Self {
        let mut by_relation = vec![Vec::new(); relations + 1];
        scored.iter().for_each(|&(relation, score, label)| by_relation[relation as usize].push((score, label)));
        let all = by_relation.concat();
        let moment = |power| all.iter().map(|(score, _)| score.powi(power)).sum::<f64>() / all.len() as f64;
        let blur = BLUR * (moment(2) - moment(1).powi(2)).max(1e-20).sqrt();
        let common = best_threshold(&all, blur);
        let threshold =
            |own: &Vec<_>| if own.len() < TRIPLES_FOR_OWN_THRESHOLD { common } else { best_threshold(own, blur) };
        let thresholds: Vec<f64> = by_relation.par_iter().map(threshold).collect();
        for (own, threshold) in by_relation.iter_mut().zip(&thresholds) {
            own.iter_mut().for_each(|(score, _)| *score -= threshold);
        }
        // A higher score is never less likely.
        let rising = |curve: Logistic, otherwise| if curve.slope > 0.0 { curve } else { otherwise };
        let common = rising(Logistic::fit(&by_relation.concat(), Logistic::FLAT, 0.1), Logistic::FLAT);
        let curves = by_relation.par_iter().map(|own| rising(Logistic::fit(own, common, SHRINKAGE), common)).collect();
        Self { thresholds, curves }
    }

    pub fn margin(&self, relation: u32, score: f64) -> f64 {
        score - self.thresholds[(relation as usize).min(self.thresholds.len() - 1)]
    }

    pub fn probability(&self, relation: u32, score: f64) -> f64 {
        self.curves[(relation as usize).min(self.curves.len() - 1)].at(self.margin(relation, score))
    }
}

/// With reciprocal relations a triple has a score as the answer to each question, and their mean.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Calibration {
    pub whole: Scale,
    tail: Scale,
    head: Scale,
}

impl Calibration {
    /// None without validation triples of both labels.
    pub fn fit(scorer: &dyn Embedding, graph: &Graph, seed: u64) -> Result<Option<Self>> {
        let facts = graph.valid.facts.len();
        let triples = if facts > 0 { Falsifier::new(graph, seed).triples(&graph.valid) } else { Vec::new() };
        if triples.len() == facts {
            return Ok(None);
        }
        let scale = |scores: Result<Vec<f64>>| -> Result<Scale> {
            let scored: Vec<_> =
                scores?.into_iter().enumerate().map(|(i, score)| (triples[i].relation, score, i < facts)).collect();
            Ok(Scale::fit(graph.relations.len(), &scored))
        };
        let of_side = |side| scale(scorer.as_answers(&triples, &[side]));
        let (whole, (tail, head)) = rayon::join(
            || scale(scorer.triples(&triples)),
            || rayon::join(|| of_side(Side::Tail), || of_side(Side::Head)),
        );
        Ok(Some(Self { whole: whole?, tail: tail?, head: head? }))
    }

    pub fn of_side(&self, side: Side) -> &Scale {
        if side == Side::Tail { &self.tail } else { &self.head }
    }

    pub fn covers(&self, graph: &Graph) -> bool {
        [&self.whole, &self.tail, &self.head]
            .iter()
            .all(|scale| scale.thresholds.len().min(scale.curves.len()) > graph.relations.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_threshold_parts_the_labels_in_spite_of_an_outlier() {
        let scored = [(0.0, true), (1.0, false), (2.0, false), (4.0, true), (5.0, true)];
        assert!((best_threshold(&scored, 0.2) - 3.0).abs() < 0.05);
        assert!(best_threshold(&[(1.0, true), (2.0, true)], 0.2) < 1.0);
        assert!(best_threshold(&[(1.0, false), (2.0, false)], 0.2) > 2.0);
    }
}
