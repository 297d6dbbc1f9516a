//! Triple classification: is this triple true?

use plonge_data::Seed;
use plonge_data::graph::{Graph, HeldOut, Triple};
use plonge_engine::Result;
use plonge_engine::report::{Grid, Section};
use rand::RngExt;
use rand::seq::IndexedRandom;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::model::{Side, TripleModel};
use crate::scoring::Scorer;

/// Draws for one negative: this many among the relation's own entities, then as many among all.
const DRAWS: usize = 20;

/// A relation with fewer validation triples takes the threshold of all relations together.
const TRIPLES_FOR_OWN_THRESHOLD: usize = 4;

/// How many thresholds are tried, and the blur of each as a share of the scores' standard deviation.
const THRESHOLDS: usize = 200;
const BLUR: f64 = 0.15;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Classification {
    pub accuracy: f64,
    pub f1: f64,
    /// Of the score less its relation's threshold.
    pub auc: f64,
    /// The accuracy of always giving the commoner label.
    pub majority: f64,
    pub count: usize,
    /// False if the negatives came from a file.
    pub generated_negatives: bool,
    pub protocol: String,
}

impl Classification {
    /// From each triple's height above its threshold, and its label. None unless both labels occur.
    fn new(mut margins: Vec<(f64, bool)>, generated_negatives: bool) -> Option<Self> {
        let count = |wanted: &dyn Fn(bool, bool) -> bool| {
            margins.iter().filter(|&&(margin, label)| wanted(margin > 0.0, label)).count() as f64
        };
        let (all, positives) = (margins.len() as f64, count(&|_, label| label));
        let (right, found, claimed) =
            (count(&|said, label| said == label), count(&|said, label| said && label), count(&|said, _| said));
        margins.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (mut below, mut wins) = (0.0, 0.0);
        for tied in margins.chunk_by(|a, b| a.0 == b.0) {
            let false_ones = tied.iter().filter(|(_, label)| !label).count() as f64;
            wins += (tied.len() as f64 - false_ones) * (below + false_ones / 2.0);
            below += false_ones;
        }
        (positives > 0.0 && positives < all).then(|| Self {
            accuracy: right / all,
            f1: 2.0 * found / (positives + claimed),
            auc: wins / (positives * (all - positives)),
            majority: positives.max(all - positives) / all,
            count: margins.len(),
            generated_negatives,
            protocol: "A threshold for each relation, chosen for smoothed accuracy on validation data. A generated negative replaces the \
                head or the tail by another entity seen at that end of the relation, and is no fact of any split."
                .into(),
        })
    }

    pub(crate) fn section(&self, split: &str) -> Section {
        let mut grid = Grid::new(["triple classification", "accuracy", "F1", "AUC", "majority", "triples"]);
        let label = format!("{split}, {} negatives", if self.generated_negatives { "generated" } else { "labelled" });
        let shares = [self.accuracy, self.f1, self.auc, self.majority].map(|share| format!("{share:.3}"));
        grid.push(label, shares.into_iter().chain([self.count.to_string()]));
        Section::Figures(grid)
    }
}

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

/// A threshold for each relation, from the validation split.
pub(crate) struct Classifier<'a> {
    graph: &'a Graph,
    seed: Seed,
    /// The distinct tails, then heads, of each relation in training.
    ends: Vec<[Vec<u32>; 2]>,
    thresholds: Vec<f64>,
}

impl<'a> Classifier<'a> {
    /// None without validation triples of both labels.
    pub fn fit<M: TripleModel>(scorer: &Scorer<'_, M>, graph: &'a Graph, seed: u64) -> Result<Option<Self>> {
        if graph.valid.facts.is_empty() {
            return Ok(None);
        }
        let mut ends = vec![[Vec::new(), Vec::new()]; graph.relations.len()];
        for &fact in &graph.train {
            ends[fact.relation as usize]
                .iter_mut()
                .zip(Side::BOTH)
                .for_each(|(ends, side)| ends.push(side.answer(fact)));
        }
        for ends in ends.iter_mut().flatten() {
            ends.sort_unstable();
            ends.dedup();
        }
        let mut classifier = Self { graph, seed: Seed(seed).named("negatives"), ends, thresholds: Vec::new() };
        let mut by_relation = vec![Vec::new(); graph.relations.len()];
        for (triple, score, label) in classifier.scored(scorer, &graph.valid)? {
            by_relation[triple.relation as usize].push((score, label));
        }
        let all = by_relation.concat();
        if all.iter().all(|&(_, label)| label) {
            return Ok(None);
        }
        let moment = |power| all.iter().map(|(score, _)| score.powi(power)).sum::<f64>() / all.len() as f64;
        let blur = BLUR * (moment(2) - moment(1).powi(2)).max(1e-20).sqrt();
        let common = best_threshold(&all, blur);
        let threshold =
            |own: &Vec<_>| if own.len() < TRIPLES_FOR_OWN_THRESHOLD { common } else { best_threshold(own, blur) };
        classifier.thresholds = by_relation.par_iter().map(threshold).collect();
        Ok(Some(classifier))
    }

    pub fn threshold(&self, relation: u32) -> f64 {
        self.thresholds[relation as usize]
    }

    pub fn evaluate<M: TripleModel>(&self, scorer: &Scorer<'_, M>, split: &HeldOut) -> Result<Option<Classification>> {
        let margins = self
            .scored(scorer, split)?
            .into_iter()
            .map(|(triple, score, label)| (score - self.threshold(triple.relation), label));
        Ok(Classification::new(margins.collect(), split.negatives.is_empty()))
    }

    fn scored<M: TripleModel>(&self, scorer: &Scorer<'_, M>, split: &HeldOut) -> Result<Vec<(Triple, f64, bool)>> {
        let mut triples = [&split.facts[..], &split.negatives].concat();
        if split.negatives.is_empty() {
            triples.extend(split.facts.iter().filter_map(|&fact| self.corrupt(fact, split)));
        }
        Ok(scorer
            .triples(&triples)?
            .into_iter()
            .enumerate()
            .map(|(i, score)| (triples[i], score, i < split.facts.len()))
            .collect())
    }

    fn corrupt(&self, fact: Triple, split: &HeldOut) -> Option<Triple> {
        let mut random = self.seed.at(fact.head as usize).at(fact.relation as usize).at(fact.tail as usize).random();
        let draw = |attempt: usize| {
            let end = random.random_range(0..2);
            let typical = self.ends[fact.relation as usize][end].choose(&mut random).filter(|_| attempt < DRAWS);
            let entity =
                typical.copied().unwrap_or_else(|| random.random_range(0..self.graph.summary.trained_entities as u32));
            Side::BOTH[end].triple(Side::BOTH[end].anchor(fact), fact.relation, entity)
        };
        (0..2 * DRAWS)
            .map(draw)
            .find(|&triple| !self.graph.is_fact(triple) && split.facts.binary_search(&triple).is_err())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_of_a_worked_example() {
        let margins = vec![(2.0, true), (1.0, false), (1.0, true), (-1.0, true), (-2.0, false)];
        let found = Classification::new(margins, false).unwrap();
        // Of six (true, false) pairs, four are ordered rightly and one is tied.
        assert_eq!((found.accuracy, found.f1, found.auc, found.majority), (0.6, 2.0 / 3.0, 0.75, 0.6));
    }

    #[test]
    fn the_threshold_parts_the_labels_in_spite_of_an_outlier() {
        let scored = [(0.0, true), (1.0, false), (2.0, false), (4.0, true), (5.0, true)];
        assert!((best_threshold(&scored, 0.2) - 3.0).abs() < 0.05);
        assert!(best_threshold(&[(1.0, true), (2.0, true)], 0.2) < 1.0);
        assert!(best_threshold(&[(1.0, false), (2.0, false)], 0.2) > 2.0);
    }
}
