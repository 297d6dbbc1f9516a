//! A weigher that tells facts from made-up mistakes. Two are trained, and each judges the other's half of the facts.

use burn::tensor::Tensor;
use plonge_data::Seed;
use plonge_engine::Result;
use plonge_engine::ops::{Total, logistic_loss};
use plonge_engine::tape::Tape;
use plonge_engine::train::Aside;
use rayon::prelude::*;

use crate::evidence::course::{self, Syllabus};
use crate::evidence::features::Row;
use crate::evidence::weigher::{Standard, Weigher};
use crate::index::Directed;

const JUDGED_AT_ONCE: usize = 4096;

/// A training fact as the answer to one of its questions.
pub(super) struct Described {
    pub place: usize,
    pub directed: Directed,
    pub row: Row,
    /// Wrong answers to the same question.
    pub mistakes: Vec<Row>,
}

struct TrueOrNot<'a>(&'a [Described]);

impl Syllabus for TrueOrNot<'_> {
    /// A place among the described.
    type Lesson = usize;

    fn directed(&self, &lesson: &usize) -> Directed {
        self.0[lesson].directed
    }

    /// A fact weighs as much as all its mistakes, so the logit is that of a ratio of likelihoods.
    fn loss(&self, model: &Weigher, lessons: &[usize], _: Seed, tape: &mut Tape) -> Total {
        let mut rows = Vec::new();
        let mut directions = Vec::new();
        let mut weights = Vec::new();
        for Described { directed, row, mistakes, .. } in lessons.iter().map(|&lesson| &self.0[lesson]) {
            rows.extend([row].into_iter().chain(mistakes));
            weights.push(1.0);
            weights.resize(rows.len(), -1.0 / mistakes.len() as f32);
            directions.resize(rows.len(), directed.0);
        }
        let logits: Tensor<2> = model.corrections(rows, &directions, tape);
        Total::of(logistic_loss(logits.reshape([1, weights.len()]), weights))
    }
}

/// The place and the logit of each of `described`.
pub(super) fn scores(
    mut described: Vec<Described>,
    directions: usize,
    seed: Seed,
    aside: Aside<'_>,
) -> Result<Vec<(usize, f64)>> {
    let standard = Standard::of(described.iter().flat_map(|own| own.mistakes.iter().chain([&own.row])).copied());
    described
        .par_iter_mut()
        .for_each(|own| own.mistakes.iter_mut().chain([&mut own.row]).for_each(|row| *row = standard.applied(*row)));
    let mut scores = Vec::new();
    for half in 0..2 {
        let is_judged = |own: &Described| seed.at(own.place).0 % 2 == half;
        let teaches = |&lesson: &usize| !is_judged(&described[lesson]) && !described[lesson].mistakes.is_empty();
        let lessons = (0..described.len()).filter(teaches).collect();
        let judge = course::teach(&TrueOrNot(&described), lessons, directions, seed.at(half as usize), aside)?;
        let judged: Vec<&Described> = described.iter().filter(|own| is_judged(own)).collect();
        scores.par_extend(judged.par_chunks(JUDGED_AT_ONCE).flat_map_iter(|block| {
            let directions: Vec<u32> = block.iter().map(|own| own.directed.0).collect();
            let logits = judge.weigh(block.iter().map(|own| own.row).collect(), &directions);
            block.iter().zip(logits).map(|(own, logit)| (own.place, logit.into()))
        }));
    }
    Ok(scores)
}
