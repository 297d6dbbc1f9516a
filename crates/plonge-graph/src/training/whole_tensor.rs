//! RESCAL's loss, ½|X - X̂|² + ½λ|Θ|² over every possible triple, divided by the number of facts.
//!
//! X is 1 at the facts and 0 elsewhere, so |X - X̂|² = facts - 2 Σ (scores of facts) + |X̂|². The
//! model gives the last term exactly, and the middle one is estimated on the batch.

use burn::tensor::Tensor;
use plonge_data::graph::Triple;
use plonge_engine::Result;
use plonge_engine::ops::{Pairing, Reduction};
use plonge_engine::table::Rows;
use plonge_engine::tape::Tape;

use super::sampler::Group;
use crate::config::{Objective, Regulariser};
use crate::model::{Factors, TripleModel};
use crate::scoring::{Embedding, Scorer};

fn squared_scores<M: TripleModel>(model: &M, tape: &mut Tape) -> Tensor<1> {
    M::SQUARED_SCORES.expect("the config was checked")(model, tape)
}

/// One shard's part. The terms that do not depend on the batch belong to the first.
pub(super) fn loss<M: TripleModel>(
    model: &M,
    objective: &Objective,
    group: &Group<'_>,
    (batch, facts): (usize, usize),
    is_first: bool,
    tape: &mut Tape,
) -> Tensor<1> {
    let relations = model.relations(&group.relations, tape);
    let queries = model.query(&model.entities((&group.anchors).into(), tape), &relations, group.side);
    let fit = model.score(queries, &relations, &model.entities((&group.answers).into(), tape), Pairing::Own).sum()
        / -(batch as f64);
    if !is_first {
        return fit;
    }
    let mut rest = squared_scores(model, tape) + facts as f64;
    if objective.regulariser == Regulariser::L2 {
        let [entities, relations] = model.vectors().map(|table| tape.rows(table, Rows::All));
        rest = rest + [entities, relations].penalty(Reduction::Squares).value() * objective.regulariser_weight;
    }
    fit + rest / (2 * facts) as f64
}

/// ½|X - X̂|² / |X|², which the stopping rule compares with the tolerance.
pub(super) fn relative_error<M: TripleModel>(scorer: &Scorer<M>, facts: &[Triple]) -> Result<f64> {
    let scores: f64 = scorer.triples(facts)?.iter().sum();
    let squares = squared_scores(&scorer.model, &mut Tape::off()).into_scalar::<f64>();
    Ok((facts.len() as f64 - 2.0 * scores + squares) / (2 * facts.len()) as f64)
}
