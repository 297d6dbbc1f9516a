//! From a model's several scores to one probability for each candidate, and how good that is.

use std::collections::BTreeMap;

use plonge_engine::ops::simd;
use plonge_engine::rank::{self, RankFigures};
use plonge_engine::report::Grid;
use plonge_engine::statistics::{Logistic, calibration_error};
use plonge_engine::{Error, Result};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::run::Model;
use crate::world::World;

/// A split is sampled so that it has at most this many scores, but at least this many rows.
const MOST_SCORES: usize = 200_000_000;
const FEWEST_ROWS: usize = 2000;

/// The same for the validation rows that the weights of the signals are fitted on.
const MOST_FITTED: usize = 20_000_000;
const FEWEST_FITTED: usize = 200;

/// Up to this many held-out rows, a join is also ranked from the parent's side.
const MOST_REVERSED: usize = 4096;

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

/// For each signal, one row's score of each candidate.
pub(crate) type Signals<'a> = Vec<&'a [f32]>;

/// Calls `each` with every one of `rows` and its signals.
pub(crate) fn map_rows<T: Send>(
    model: &Model,
    world: &World,
    rows: &[u32],
    each: impl Fn(u32, Signals<'_>) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let count = world.problem.candidates.len();
    let of_block = |rows: &[u32]| {
        let scores = model.scores(world, rows)?;
        if !scores.iter().flatten().all(|score| score.is_finite()) {
            return Err(Error::NonFiniteScore);
        }
        rows.iter()
            .enumerate()
            .map(|(i, &row)| each(row, scores.iter().map(|scores| &scores[i * count..][..count]).collect()))
            .collect()
    };
    let blocks: Vec<Vec<T>> = rows.par_chunks(((1 << 21) / count).clamp(1, 64)).map(of_block).collect::<Result<_>>()?;
    Ok(blocks.into_iter().flatten().collect())
}

fn sample(rows: &[u32], most: usize) -> Vec<u32> {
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
        let (valid, count) = (&world.problem.valid, world.problem.candidates.len());
        let answerable: Vec<u32> = valid.iter().copied().filter(|&row| (world.answer(row) as usize) < count).collect();
        let coverage = (answerable.len() + 1) as f64 / (valid.len() + 1) as f64;
        let rows = sample(&answerable, (MOST_FITTED / count).max(FEWEST_FITTED));
        let kept = map_rows(model, world, &rows, |row, signals| {
            Ok((world.answer(row) as usize, signals.iter().map(|scores| scores.to_vec()).collect::<Vec<_>>()))
        })?;
        let (start, mut blend) =
            (model.signals(), Self { weights: model.signals(), sharpening: UNSHARPENED, coverage });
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
            let (usual, weight) = (f64::from(start[i].1), f64::from(blend.weights[i].1));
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
        let (mut tied, mut rest, mut second) = (0.0, 1e-300, 0f64);
        for &log in log_chances {
            let chance = if log == best { 0.0 } else { f64::from(log).exp() };
            (tied, rest, second) = (tied + f64::from(log == best), rest + chance, second.max(chance));
        }
        let top = self.sharpening.at(log_odds(best)).clamp(second / (rest + tied * second), 1.0 / tied);
        let coverage = self.coverage;
        move |log| coverage * if log == best { top } else { f64::from(log).exp() * (1.0 - tied * top) / rest }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Evaluation {
    #[serde(flatten)]
    pub figures: RankFigures,
    pub seconds: f64,
    /// Candidates by their count in training.
    pub baseline: RankFigures,
    /// The MRR of each signal alone, and of ranking at random.
    pub signals: BTreeMap<Signal, f64>,
    pub chance: f64,
    /// Rows whose answer no training row has. They stay in the count, and unless the target is a foreign key they
    /// are misses, since no question could get that answer.
    pub unseen: usize,
    pub without_unseen: Option<RankFigures>,
    /// The mean gap between the confidence in the best candidate and how often it is right, in ten bands.
    pub calibration_error: f64,
    /// For a join: each row among the split's rows, given its parent.
    pub reversed: Option<RankFigures>,
    pub protocol: String,
}

struct Ranked {
    /// By the blend, by frequency, and by each signal.
    ranks: Vec<f64>,
    confidence: f64,
    /// For the answer of each evaluated row.
    log_chances: Vec<f32>,
}

impl Evaluation {
    /// None if `split` has no rows.
    pub(crate) fn new(model: &Model, blend: &Blend, world: &World, split: &[u32]) -> Result<Option<Self>> {
        let (clock, count, counts) =
            (std::time::Instant::now(), world.problem.candidates.len(), world.counts(&world.problem.train));
        let rows = sample(split, (MOST_SCORES / count).max(FEWEST_ROWS));
        let answers: Vec<usize> = rows.iter().map(|&row| world.answer(row) as usize).collect();
        let is_reversed = world.problem.link.is_some() && rows.len() <= MOST_REVERSED;
        let ranked = map_rows(model, world, &rows, |row, signals| {
            let (all, answer) = (blend.log_chances(&signals), world.answer(row) as usize);
            let rank = |scores: &[f32]| {
                let others = scores.iter().enumerate().filter(|&(i, _)| i != answer).map(|(_, &score)| score);
                scores.get(answer).map_or(f64::INFINITY, |&own| rank::among(own, others))
            };
            Ok(Ranked {
                ranks: [&all[..], &counts].into_iter().chain(signals).map(rank).collect(),
                confidence: blend.confidence(&all)(simd::max(&all)),
                log_chances: answers.iter().filter(|_| is_reversed).map(|&answer| all[answer]).collect(),
            })
        })?;
        let by = |i: usize| RankFigures::with_misses(ranked.iter().map(|row| row.ranks[i]), count);
        let (Some(figures), Some(baseline)) = (by(0), by(1)) else { return Ok(None) };
        let seen = ranked
            .iter()
            .zip(&answers)
            .filter(|&(_, &answer)| counts.get(answer).is_some_and(|&count| count > 0.0))
            .map(|(row, _)| row.ranks[0]);
        let reversed = (0..rows.len()).filter(|_| is_reversed).map(|i| {
            let others = (0..rows.len()).filter(|&other| answers[other] != answers[i]);
            rank::among(ranked[i].log_chances[i], others.map(|other| ranked[other].log_chances[i]))
        });
        let answerable = answers.iter().filter(|&&answer| answer < count).count() as f64 / rows.len() as f64;
        Ok(Some(Self {
            figures,
            baseline,
            signals: blend.weights.iter().zip(2..).filter_map(|(&(signal, _), i)| Some((signal, by(i)?.mrr))).collect(),
            chance: answerable * (1..=count).map(|rank| (rank as f64).recip()).sum::<f64>() / count as f64,
            unseen: rows.len() - seen.clone().count(),
            without_unseen: RankFigures::of(seen),
            calibration_error: calibration_error(ranked.iter().map(|row| (row.confidence, row.ranks[0] == 1.0))),
            reversed: RankFigures::of(reversed),
            seconds: clock.elapsed().as_secs_f64(),
            protocol: format!(
                "{} of the split's {} rows, each against all {count} candidates; a tie takes the middle rank, and an answer that is no candidate is a miss. The weights of the signals were fitted on the validation rows.",
                rows.len(),
                split.len()
            ),
        }))
    }

    pub(crate) fn grid<'a>(all: impl IntoIterator<Item = (&'a str, &'a Self)>) -> Grid {
        let mut grid = Grid::new(["ranking against all candidates"].into_iter().chain(RankFigures::HEADINGS));
        for (label, evaluation) in all {
            grid.push(label, evaluation.figures.cells());
            grid.push("  frequency baseline", evaluation.baseline.cells());
            let without = evaluation.without_unseen.filter(|_| evaluation.unseen > 0);
            without.iter().for_each(|figures| {
                grid.push(format!("  without {} rows with unseen answers", evaluation.unseen), figures.cells())
            });
        }
        grid
    }
}
