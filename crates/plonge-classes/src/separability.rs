//! How well a hyperplane tells the instances of two classes apart, over all pairs of classes.

use plonge_data::Seed;
use plonge_data::graph::iri;
use plonge_engine::{Error, Result};
use rayon::prelude::*;
use serde::Serialize;

use crate::features::mean_word;
use crate::members::{ClassSource, Classes, Memberships};
use crate::study::Study;
use crate::svm::Svm;

const FEWEST: usize = 10;
const MOST: usize = 1000;
const CONSTANT: f32 = 10.0;

const MOST_PAIRS: usize = 50_000;

const PROTOCOL: &str = "For each pair of classes, up to 1,000 instances of each that are not in the other; a pair that leaves \
    a class under 10 is skipped. A linear SVM (C = 10, vectors of length 1) is fitted on three quarters of each class and \
    tested on the rest. Precision, recall and F1 are averaged over the two classes, and then over the pairs.";

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Scores {
    pub precision: f64,
    pub recall: f64,
    pub f1: f64,
    pub pairs: usize,
}

/// The pairs whose measure is at least `from`, and below the next band's.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Band {
    pub from: f64,
    #[serde(flatten)]
    pub scores: Scores,
}

#[derive(Clone, Debug, Serialize)]
pub struct Separability {
    pub features: &'static str,
    #[serde(flatten)]
    pub overall: Scores,
    /// Of always giving the larger class.
    pub majority: Scores,
    pub classes: usize,
    #[serde(flatten)]
    pub memberships: Memberships,
    pub by_taxonomic_distance: Vec<Band>,
    pub by_lexical_distance: Vec<Band>,
    /// By the harmonic mean of the two classes' sizes.
    pub by_size: Vec<Band>,
    pub protocol: &'static str,
    /// The pairs of classes that there are, and how many of them were drawn.
    pub class_pairs: usize,
    pub drawn_pairs: usize,
}

struct Pair {
    classes: [u32; 2],
    scores: Scores,
    majority: Scores,
}

impl Scores {
    /// From how many test instances of each class were given their own, and how many there are.
    fn new(right: [usize; 2], all: [usize; 2]) -> Self {
        let of_class = |own: usize| {
            let claimed = right[own] + all[1 - own] - right[1 - own];
            let share = |of: usize| right[own] as f64 / of.max(1) as f64;
            Self { precision: share(claimed), recall: share(all[own]), f1: 2.0 * share(claimed + all[own]), pairs: 1 }
        };
        Self { pairs: 1, ..Self::mean([0, 1].map(of_class)) }
    }

    fn mean(all: impl IntoIterator<Item = Self>) -> Self {
        let all: Vec<Self> = all.into_iter().collect();
        let mean = |figure: fn(&Self) -> f64| all.iter().map(figure).sum::<f64>() / all.len() as f64;
        Self { precision: mean(|s| s.precision), recall: mean(|s| s.recall), f1: mean(|s| s.f1), pairs: all.len() }
    }
}

/// `starts` are where the bands begin. Unset, five bands hold equally many pairs.
fn bands(pairs: &[Pair], starts: Option<&[f64]>, measure: impl Fn([u32; 2]) -> Option<f64>) -> Vec<Band> {
    let mut measured: Vec<(f64, Scores)> =
        pairs.iter().filter_map(|pair| Some((measure(pair.classes)?, pair.scores))).collect();
    measured.sort_by(|a, b| a.0.total_cmp(&b.0));
    let quintiles: Vec<f64> = (0..5).filter_map(|i| Some(measured.get(i * measured.len() / 5)?.0)).collect();
    let start = |value: f64| starts.unwrap_or(&quintiles).iter().copied().rfind(|&start| start <= value).unwrap_or(0.0);
    let band = |run: &[(f64, Scores)]| Band {
        from: start(run[0].0),
        scores: Scores::mean(run.iter().map(|&(_, scores)| scores)),
    };
    measured.chunk_by(|a, b| start(a.0) == start(b.0)).map(band).collect()
}

/// The pairs of places are numbered [1, 0], [2, 0], [2, 1], [3, 0] and so on.
fn nth_pair(number: usize) -> [usize; 2] {
    let first = (8 * number + 1).isqrt().div_ceil(2);
    [first, number - first * (first - 1) / 2]
}

impl Study {
    fn separate(&self, all: &Classes, classes: [u32; 2]) -> Option<Pair> {
        let drawn = [0, 1].map(|own| {
            let instances = all.instances[classes[own] as usize].iter().copied();
            instances.filter(|&entity| !all.of_entity.contains(entity, classes[1 - own])).take(MOST).collect::<Vec<_>>()
        });
        if drawn.iter().any(|instances| instances.len() < FEWEST) {
            return None;
        }
        let parts = drawn.each_ref().map(|instances| instances.split_at(instances.len() * 3 / 4));
        let examples: Vec<_> =
            (0..2).flat_map(|own| parts[own].0.iter().map(move |&entity| (entity, own == 0))).collect();
        let svm = Svm::fit(&self.features, &examples, CONSTANT);
        let right = [0, 1].map(|own| {
            parts[own].1.iter().filter(|&&entity| (svm.score(&self.features, entity) > 0.0) == (own == 0)).count()
        });
        let tested = parts.map(|(_, test)| test.len());
        let larger = if tested[0] >= tested[1] { [tested[0], 0] } else { [0, tested[1]] };
        Some(Pair { classes, scores: Scores::new(right, tested), majority: Scores::new(larger, tested) })
    }

    pub fn separability(&self, source: &ClassSource) -> Result<Separability> {
        self.separability_of(source, MOST_PAIRS)
    }

    /// Of more pairs of classes than `most_pairs`, a random sample is fitted.
    pub fn separability_of(&self, source: &ClassSource, most_pairs: usize) -> Result<Separability> {
        let classes = self.classes(source)?;
        let reference = self.reference(source, &classes.names)?;
        let size = |class: u32| classes.instances[class as usize].len();
        let large: Vec<u32> = (0..classes.names.len() as u32).filter(|&class| size(class) >= FEWEST).collect();
        let count = large.len() * large.len().saturating_sub(1) / 2;
        let mut random = Seed(self.options.seed).named("pairs of classes").random();
        let mut drawn = rand::seq::index::sample(&mut random, count, count.min(most_pairs)).into_vec();
        drawn.sort_unstable();
        let separate = |&number: &usize| self.separate(&classes, nth_pair(number).map(|place| large[place]));
        let pairs: Vec<Pair> = drawn.par_iter().filter_map(separate).collect();

        if pairs.is_empty() {
            return Err(Error::usage(format!(
                "no two classes each have {FEWEST} instances of their own with a vector; give --classes others"
            )));
        }
        let labels = self.graph.labels();
        let name_vector =
            |class: &str| mean_word(labels.get(class).copied().unwrap_or(iri::local_name(class)), self.words.as_ref()?);
        let name_vectors: Vec<_> = classes.names.iter().map(name_vector).collect();
        let lexical = |pair: [u32; 2]| {
            let [a, b] = pair.map(|class| name_vectors[class as usize].as_ref());
            Some(a?.iter().zip(b?).map(|(a, b)| f64::from(a - b).powi(2)).sum::<f64>().sqrt())
        };
        let harmonic_mean =
            |pair: [u32; 2]| Some(2.0 / pair.map(|class| (size(class) as f64).recip()).iter().sum::<f64>());
        Ok(Separability {
            features: self.subject(),
            overall: Scores::mean(pairs.iter().map(|pair| pair.scores)),
            majority: Scores::mean(pairs.iter().map(|pair| pair.majority)),
            classes: large.len(),
            memberships: classes.memberships,
            by_taxonomic_distance: bands(&pairs, Some(&[0.0, 0.5, 1.0, 2.0, 3.0]), |pair| {
                reference.as_ref()?.distance(pair)
            }),
            by_lexical_distance: bands(&pairs, None, lexical),
            by_size: bands(&pairs, Some(&[10.0, 30.0, 100.0, 300.0, 1000.0]), harmonic_mean),
            protocol: PROTOCOL,
            class_pairs: count,
            drawn_pairs: drawn.len(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_pair_has_one_number() {
        assert!((0..40).flat_map(|a| (0..a).map(move |b| [a, b])).eq((0..780).map(nth_pair)));
    }

    #[test]
    fn scores_of_a_worked_example() {
        // 3 of 4 and 4 of 6 are right, so the classes claim 5 instances each.
        let Scores { precision, recall, f1, .. } = Scores::new([3, 4], [4, 6]);
        let expected = [(0.6 + 0.8) / 2.0, (0.75 + 4.0 / 6.0) / 2.0, (6.0 / 9.0 + 8.0 / 11.0) / 2.0];
        assert!([precision, recall, f1].iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-12));
    }
}
