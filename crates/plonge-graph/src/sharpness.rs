//! The factor that makes the softmax of an embedding's scores a probability.
//!
//! It is near 1 after the softmax loss, and can be anything after another.

use plonge_data::graph::Triple;
use plonge_engine::Result;
use plonge_engine::rank::Leaders;
use plonge_engine::statistics::minimise;

use crate::asked::in_blocks;
use crate::index::{Question, spread};
use crate::model::Side;
use crate::scan::{Scanner, is_answer, log_sum_exp};

const FACTS: usize = 500;
/// A question's candidates are stood for by its best ones and a sample of the others.
const BEST: usize = 64;
const SAMPLED: usize = 128;

/// Scores, each with the logarithm of how many candidates it stands for.
type Row = Vec<(f64, f64)>;

fn rows(scanner: &Scanner<'_>, questions: &[Question]) -> Result<Vec<Row>> {
    let step = scanner.entities.len().div_ceil(SAMPLED);
    let mut kept: Vec<_> = questions.iter().map(|_| (Leaders::new(BEST), Vec::new(), 0)).collect();
    scanner.rows(questions, |place, ids, row| {
        let (best, sampled, seen) = &mut kept[place];
        scanner.take_known(questions[place], ids, row, drop);
        sampled.extend(ids.iter().copied().zip(row.iter().copied()).skip((step - *seen % step) % step).step_by(step));
        *seen += ids.len();
        best.offer_all(ids, row, |_| true)
    })?;
    let row = |(best, sampled, _): (Leaders, Vec<(u32, f32)>, usize)| {
        let best = best.finish()?;
        let others = sampled.into_iter().filter(|&(id, _)| best.iter().all(|&(own, _)| own != id));
        let others = others.map(|(_, score)| (score.into(), (step as f64).ln()));
        Ok(best.iter().map(|&(_, score)| (score, 0.0)).chain(others).filter(|&(score, _)| is_answer(score)).collect())
    };
    kept.into_iter().map(row).collect()
}

/// The likeliest for these held-out `facts`, under a weak prior around 1. None without any that fit their types.
pub(crate) fn fit(scanner: &Scanner<'_>, facts: &[Triple]) -> Result<Option<f64>> {
    let mut lessons: Vec<(f64, Row)> = Vec::new();
    for side in Side::BOTH {
        let facts: Vec<Triple> =
            spread(facts, FACTS).filter(|&fact| scanner.fits(Question::of(fact, side), side.answer(fact))).collect();
        let questions: Vec<Question> = facts.iter().map(|&fact| Question::of(fact, side)).collect();
        let rows = in_blocks(&questions, |block| rows(scanner, block))?;
        lessons.extend(scanner.embedding.as_answers(&facts, &[side])?.into_iter().zip(rows));
    }
    let cost = |logarithm: f64| {
        let sharpness = logarithm.exp();
        let surprise = |(answer, row): &(f64, Row)| {
            log_sum_exp(row.iter().map(|(score, weight)| sharpness * (score - answer) + weight)).max(0.0)
        };
        lessons.iter().map(surprise).sum::<f64>() + logarithm.powi(2) / 2.0
    };
    Ok((!lessons.is_empty()).then(|| minimise(-4.0..=5.0, cost).exp()))
}
