//! How far the corrections are trusted, and how the corrected scores become probabilities.

use plonge_engine::statistics::minimise;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::lessons::Lesson;
use crate::index::spread;
use crate::scan::log_sum_exp;

/// A gain in reciprocal rank counts from this many standard errors.
const SURE_GAIN: f64 = 1.0;
/// With fewer lessons of the run's own embedding, those of its stand-ins calibrate too.
const OWN_LESSONS: usize = 400;
/// A likelihood is taken over at most this many lessons.
const MOST_LESSONS: usize = 4000;
/// How firmly the calibration is held to changing nothing.
const PRIOR: f64 = 5.0;

/// A row's score is its base plus `share` times its correction. With g as its gap to the best of the shortlist, its
/// logit is -sharpness × (g - evenness × (1 - e^-g)).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Blend {
    pub share: f64,
    sharpness: f64,
    /// Where a question has several true answers, small gaps between them are noise. Below 1, it changes no order.
    evenness: f64,
}

/// A lesson with the corrections of a weigher that did not learn from it.
#[derive(Clone, Copy)]
pub(super) struct Trial<'a> {
    pub lesson: Lesson,
    pub bases: &'a [f32],
    pub corrections: &'a [f32],
    /// The rows of the answers of all lessons on its case.
    pub answers: &'a [usize],
}

impl Blend {
    const PLAIN: Self = Self { share: 0.0, sharpness: 1.0, evenness: 0.0 };

    pub fn with_share(self, share: f64) -> Self {
        Self { share, ..self }
    }

    fn scores(self, bases: &[f32], corrections: &[f32]) -> Vec<f64> {
        bases
            .iter()
            .zip(corrections)
            .map(|(&base, &correction)| f64::from(base) + self.share * f64::from(correction))
            .collect()
    }

    pub fn log_probabilities(self, bases: &[f32], corrections: &[f32]) -> Vec<f64> {
        let mut logits = self.scores(bases, corrections);
        let best = logits[..logits.len() - 1].iter().copied().reduce(f64::max).unwrap_or(0.0);
        for logit in &mut logits {
            let gap = best - *logit;
            let evened = if self.evenness > 0.0 && gap > 0.0 { self.evenness * (1.0 - (-gap).exp()) } else { 0.0 };
            *logit = -self.sharpness * (gap - evened);
        }
        let mass = log_sum_exp(logits.iter().copied());
        logits.into_iter().map(|logit| logit - mass).collect()
    }

    fn surprise(self, trials: &[Trial<'_>]) -> f64 {
        let of = |trial: &Trial<'_>| -self.log_probabilities(trial.bases, trial.corrections)[trial.lesson.answer];
        trials.par_iter().map(of).collect::<Vec<f64>>().into_iter().sum()
    }

    /// Among the shortlist, without the question's other answers. An answer outside it has 0.
    fn reciprocal_rank(self, trial: &Trial<'_>) -> f64 {
        let mut scores = self.scores(trial.bases, trial.corrections);
        scores.pop();
        let Some(own) = scores.get(trial.lesson.answer) else { return 0.0 };
        let better = scores.iter().enumerate().filter(|&(row, other)| other >= own && !trial.answers.contains(&row));
        (1.0 + better.count() as f64).recip()
    }

    /// The likeliest, or 0 if that ranks no better than the embedding alone.
    pub(super) fn choose_share(trials: &[Trial<'_>]) -> f64 {
        let sample: Vec<Trial<'_>> = spread(trials, MOST_LESSONS).collect();
        let mixed =
            Self::PLAIN.with_share(minimise(0.0..=1.0, |share| Self::PLAIN.with_share(share).surprise(&sample)));
        let gain = |trial: &Trial<'_>| mixed.reciprocal_rank(trial) - Self::PLAIN.reciprocal_rank(trial);
        let gains: Vec<f64> = trials.par_iter().map(gain).collect();
        let error = gains.iter().map(|gain| gain * gain).sum::<f64>().sqrt();
        if gains.iter().sum::<f64>() > SURE_GAIN * error { mixed.share } else { 0.0 }
    }

    pub(super) fn choose(trials: &[Trial<'_>]) -> Self {
        let own: Vec<Trial<'_>> = trials.iter().copied().filter(|trial| trial.lesson.is_own).collect();
        let sample: Vec<Trial<'_>> =
            spread(if own.len() >= OWN_LESSONS { &own } else { trials }, MOST_LESSONS).collect();
        let cost =
            |blend: Self| blend.surprise(&sample) + PRIOR * (blend.sharpness.ln().powi(2) + blend.evenness.powi(2));
        let mut blend = Self::PLAIN.with_share(Self::choose_share(trials));
        for _ in 0..2 {
            blend.evenness = minimise(0.0..=0.9, |evenness| cost(Self { evenness, ..blend }));
            blend.sharpness = minimise(0.4..=2.5, |sharpness| cost(Self { sharpness, ..blend }));
        }
        blend
    }
}
