//! From a model's several scores to one probability for each candidate.

use plonge_engine::Result;
use plonge_engine::ops::simd;
use plonge_engine::statistics::Logistic;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::model::{Model, map_rows};
use crate::signal::Signal;
use crate::world::World;

/// The signals are weighed on at most this many scores of validation rows, but on at least this many rows.
const MOST_FITTED: usize = 20_000_000;
const FEWEST_FITTED: usize = 200;

/// A candidate's probability is the softmax of the weighted sum of its signals.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Blend {
    pub weights: Vec<(Signal, f32)>,
    /// From the log-odds of the best candidate to its confidence.
    pub sharpening: Logistic,
    /// The share of the validation rows whose answer is a candidate at all, which is what confidences sum to.
    #[serde(default = "whole")]
    pub coverage: f64,
}

fn whole() -> f64 {
    1.0
}

/// At most `most` of `rows`, evenly spread.
pub(crate) fn sample(rows: &[u32], most: usize) -> Vec<u32> {
    (0..rows.len().min(most)).map(|i| rows[i * rows.len() / rows.len().min(most)]).collect()
}

fn log_odds(log_chance: f32) -> f64 {
    let chance = f64::from(log_chance).exp().min(1.0 - 1e-6);
    (chance / (1.0 - chance)).ln()
}

/// The sharpening that changes nothing.
const UNSHARPENED: Logistic = Logistic { slope: 1.0, intercept: 0.0 };

impl Blend {
    /// The logarithm of each candidate's probability.
    pub(crate) fn log_chances(&self, signals: &[impl AsRef<[f32]>]) -> Vec<f32> {
        let mut sums = vec![0.0; signals[0].as_ref().len()];
        self.weights
            .iter()
            .zip(signals)
            .for_each(|(&(_, weight), scores)| simd::add_scaled(&mut sums, weight, scores.as_ref()));
        let max = simd::max(&sums);
        let total = max + sums.iter().map(|sum| (sum - max).exp()).sum::<f32>().ln();
        sums.into_iter().map(|sum| sum - total).collect()
    }

    /// The weights that make the validation answers likeliest, by damped Newton steps on one at a time.
    pub(crate) fn fit(model: &Model, world: &World) -> Result<Self> {
        let valid = &world.problem.valid;
        let count = world.problem.candidates.len();
        let answerable: Vec<u32> = valid.iter().copied().filter(|&row| (world.answer(row) as usize) < count).collect();
        let coverage = (answerable.len() + 1) as f64 / (valid.len() + 1) as f64;
        let rows = sample(&answerable, (MOST_FITTED / count).max(FEWEST_FITTED));
        let kept = map_rows(model, world, &rows, |row, signals| {
            Ok((world.answer(row) as usize, signals.iter().map(|scores| scores.to_vec()).collect::<Vec<_>>()))
        })?;
        let start = model.signals();
        let mut blend = Self { weights: model.signals(), sharpening: UNSHARPENED, coverage };
        for i in (0..start.len()).cycle().take(25 * start.len()) {
            let derivatives = |(answer, signals): &(usize, Vec<Vec<f32>>)| {
                let terms = blend
                    .log_chances(signals)
                    .into_iter()
                    .zip(&signals[i])
                    .map(|(log, &score)| (f64::from(log.exp()), f64::from(score - signals[i][*answer])));
                terms.fold([0.0; 2], |[mean, square], (chance, lead)| {
                    [mean + chance * lead, square + chance * lead * lead]
                })
            };
            // A weak prior at the start keeps a handful of rows from driving a weight to infinity.
            let usual = f64::from(start[i].1);
            let weight = f64::from(blend.weights[i].1);
            let firmness = usual.max(0.5).powi(-2);
            let all: Vec<[f64; 2]> = kept.par_iter().map(derivatives).collect();
            let (slope, curve) =
                all.iter().fold((firmness * (weight - usual), firmness), |(slope, curve), [mean, square]| {
                    (slope + mean, curve + square - mean * mean)
                });
            let longest = 0.5 * weight.max(0.2 * usual);
            blend.weights[i].1 = (weight - (slope / curve).clamp(-longest, longest)).max(0.0) as f32;
        }
        let outcome = |(answer, signals): &(usize, Vec<Vec<f32>>)| {
            let all = blend.log_chances(signals);
            let best = simd::max(&all);
            (log_odds(best), all[*answer] == best)
        };
        Ok(Self { sharpening: Logistic::fit(&kept.iter().map(outcome).collect::<Vec<_>>(), UNSHARPENED, 4.0), ..blend })
    }

    /// From [`Blend::log_chances`] to confidences, which keep their order.
    pub(crate) fn confidence(&self, log_chances: &[f32]) -> impl Fn(f32) -> f64 + use<> {
        let best = simd::max(log_chances);
        let mut tied = 0.0;
        let mut rest = 1e-300;
        let mut second = 0f64;
        for &log in log_chances {
            let chance = if log == best { 0.0 } else { f64::from(log).exp() };
            tied += f64::from(log == best);
            rest += chance;
            second = second.max(chance);
        }
        let top = self.sharpening.at(log_odds(best)).clamp(second / (rest + tied * second), 1.0 / tied);
        let coverage = self.coverage;
        move |log| coverage * if log == best { top } else { f64::from(log).exp() * (1.0 - tied * top) / rest }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::examples::assert_near;

    #[test]
    fn confidences_are_a_sharpened_softmax_that_sums_to_the_coverage() {
        let weights = vec![(Signal::Encoder, 2.0), (Signal::Matches, 0.5)];
        let blend = Blend { weights, sharpening: Logistic { slope: 2.0, intercept: 0.0 }, coverage: 0.9 };
        let log_chances = blend.log_chances(&[[1.0, 0.0, 0.5], [0.0, 2.0, -2.0]]);
        let powers = [2f64, 1.0, 0.0].map(f64::exp);
        let chances = powers.map(|power| power / powers.iter().sum::<f64>());
        let odds = (chances[0] / (1.0 - chances[0])).powi(2);
        let best = odds / (1.0 + odds);
        let others = |i: usize| (1.0 - best) * chances[i] / (chances[1] + chances[2]);
        for (i, expected) in [best, others(1), others(2)].into_iter().enumerate() {
            assert_near(log_chances[i], chances[i].ln(), 1e-6);
            assert_near(blend.confidence(&log_chances)(log_chances[i]), 0.9 * expected, 1e-6);
        }
    }
}
