//! How well a model fills held-out cells.

use std::collections::BTreeMap;

use plonge_engine::Result;
use plonge_engine::ops::simd;
use plonge_engine::rank::{self, RankFigures};
use plonge_engine::statistics::calibration_error;
use serde::{Deserialize, Serialize};

use crate::blend::{Blend, sample};
use crate::model::{Model, map_rows};
use crate::signal::Signal;
use crate::world::World;

/// A split is sampled so that it has at most this many scores, but at least this many rows.
const MOST_SCORES: usize = 200_000_000;
const FEWEST_ROWS: usize = 2000;

/// Up to this many held-out rows, a join is also ranked from the parent's side.
const MOST_REVERSED: usize = 4096;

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
        let clock = std::time::Instant::now();
        let count = world.problem.candidates.len();
        let counts = world.counts(&world.problem.train);
        let rows = sample(split, (MOST_SCORES / count).max(FEWEST_ROWS));
        let answers: Vec<usize> = rows.iter().map(|&row| world.answer(row) as usize).collect();
        let is_reversed = world.problem.link.is_some() && rows.len() <= MOST_REVERSED;
        let ranked = map_rows(model, world, &rows, |row, signals| {
            let all = blend.log_chances(&signals);
            let answer = world.answer(row) as usize;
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
}
