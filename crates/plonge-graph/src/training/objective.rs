//! The losses and the regularisers, for any model.

use burn::tensor::Tensor;
use plonge_engine::host::matrix;
use plonge_engine::ops::{Columns, Dropout, Pairing, Reduction, Total, reduce_columns, reduce_rows};
use plonge_engine::table::Rows;
use plonge_engine::tape::Tape;
use plonge_engine::upload::Upload;

use super::sampler::{Candidates, Group};
use crate::config::{Loss, Objective, Regulariser};
use crate::model::{Factors, Side, TripleModel};

/// `[b, n]` scores of negatives. Where columns are shared, one may be an example's own answer.
struct Negatives<'a> {
    scores: Tensor<2>,
    shared: Option<(&'a Columns, &'a [u32])>,
}

/// The loss and the penalty, summed over the group's examples.
pub(super) fn loss<M: TripleModel>(model: &M, objective: &Objective, group: &Group<'_>, tape: &mut Tape) -> Total {
    upload(model, group);
    let anchors = model.entities((&group.anchors).into(), tape);
    let relations = model.relations(&group.relations, tape);
    let answers = model.entities((&group.answers).into(), tape);
    let whole = model.query(&anchors, &relations, group.side);
    let queries = Dropout { rate: objective.dropout, seed: group.seed }.of(whole.clone());
    let score = |candidates: &M::Entities, pairing| model.score(queries.clone(), &relations, candidates, pairing);
    let positive = score(&answers, Pairing::Own);

    let (rows, pairing, columns) = match &group.negatives {
        Candidates::All(columns) => (Rows::All, Pairing::Shared, Some(*columns)),
        Candidates::Shared(columns) => (Rows::Listed(&columns.ids), Pairing::Shared, Some(columns)),
        Candidates::Own(ids) => (Rows::Listed(ids), Pairing::Own, None),
    };
    let mut scores = score(&model.entities(rows, tape), pairing);
    if let Some(fitting) = &group.fitting {
        scores = counting_only(scores, fitting, objective);
    }
    let mut negatives = vec![Negatives { scores, shared: columns.map(|columns| (columns, &group.answers[..])) }];
    if let Some(are_wrong) = &group.wrong_anchors {
        negatives.push(Negatives {
            scores: counting_only(score(&anchors, Pairing::Own), are_wrong, objective),
            shared: None,
        });
    }
    let wrong_relations = (!group.wrong_relations.is_empty()).then(|| score_wrong_relations(model, group, tape));
    let negative_relations = match (objective.relation_weight > 0.0, wrong_relations, M::RELATION_SCORES) {
        (true, Some(scores), _) => Some(reduce_rows(scores, Reduction::LogSumExp)),
        (true, None, Some(of_all)) => {
            let (heads, tails) = if group.side == Side::Tail { (&anchors, &answers) } else { (&answers, &anchors) };
            let scores = of_all(model, heads, tails, &model.relations(&group.all_relations.ids, tape));
            Some(reduce_columns(scores, Reduction::LogSumExp, group.all_relations, &group.relations))
        }
        (_, scores, _) => {
            negatives.extend(scores.map(|scores| Negatives { scores, shared: None }));
            None
        }
    };

    let mut losses = example_losses(objective, positive.clone(), negatives);
    if let Some(of_relations) = negative_relations {
        // The negative relations are scored without dropout.
        let positive = if objective.dropout > 0.0 {
            model.score(whole.clone(), &relations, &answers, Pairing::Own)
        } else {
            positive
        };
        losses = losses + reduce_rows(of_relations - positive, Reduction::Softplus) * objective.relation_weight;
    }
    if let Some(weights) = &group.weights {
        losses = losses.clone() * matrix(weights.clone(), losses.dims(), &losses.device()).cast(losses.dtype());
    }
    let of_factors = |reduction| anchors.penalty(reduction) + relations.penalty(reduction) + answers.penalty(reduction);
    let penalty = match objective.regulariser {
        Regulariser::None => return Total::of(losses),
        Regulariser::L2 => of_factors(Reduction::Squares),
        Regulariser::N3 => of_factors(M::CUBES),
        Regulariser::Dura => {
            let mapped = [whole, model.query(&answers, &relations, group.side.opposite())];
            anchors.penalty(Reduction::Squares)
                + answers.penalty(Reduction::Squares)
                + mapped.penalty(Reduction::Squares)
        }
    };
    Total::of(losses) + penalty * objective.regulariser_weight
}

fn upload(model: &impl TripleModel, group: &Group<'_>) {
    let (negatives, bias) = match &group.negatives {
        Candidates::All(columns) => (&columns.ids[..], None),
        Candidates::Shared(columns) => (&columns.ids[..], columns.bias.as_deref()),
        Candidates::Own(ids) => (&ids[..], None),
    };
    let values = [bias, group.weights.as_deref(), group.wrong_anchors.as_deref()];
    Upload::beside(model.vectors()[0])
        .ids([&group.anchors, &group.relations, &group.answers, negatives])
        .values(values.into_iter().flatten())
        .send();
}

/// Gives each negative that has a 0 in `counts` a score that costs nothing.
fn counting_only(scores: Tensor<2>, counts: &[f32], objective: &Objective) -> Tensor<2> {
    let free = if objective.loss == Loss::Squared { -objective.margin } else { -1e4 };
    let counts = matrix(counts.to_vec(), scores.dims(), &scores.device()).cast(scores.dtype());
    scores * counts.clone() + (counts - 1.0) * -free
}

fn score_wrong_relations<M: TripleModel>(model: &M, group: &Group<'_>, tape: &mut Tape) -> Tensor<2> {
    let each = group.wrong_relations.len() / group.anchors.len();
    let mut repeated = |ids: &[u32]| {
        model.entities((&ids.iter().flat_map(|&id| std::iter::repeat_n(id, each)).collect::<Vec<_>>()).into(), tape)
    };
    let anchors = repeated(&group.anchors);
    let answers = repeated(&group.answers);
    let relations = model.relations(&group.wrong_relations, tape);
    model
        .score(model.query(&anchors, &relations, group.side), &relations, &answers, Pairing::Own)
        .reshape([group.anchors.len(), each])
}

/// `[b, 1]`. Outside the softmax, an example's negatives together weigh as much as its answer.
fn example_losses(objective: &Objective, positive: Tensor<2>, negatives: Vec<Negatives<'_>>) -> Tensor<2> {
    let margin = objective.margin;
    let count = negatives.iter().map(|block| block.scores.dims()[1]).sum::<usize>() as f64;
    let reduce = |reduction, shift: &dyn Fn(Tensor<2>) -> Tensor<2>| {
        let of_block = |Negatives { scores, shared }| match shared {
            Some((columns, answers)) => reduce_columns(shift(scores), reduction, columns, answers),
            None => reduce_rows(shift(scores), reduction),
        };
        let merge = |a, b| {
            if reduction == Reduction::LogSumExp { reduce_rows(Tensor::cat(vec![a, b], 1), reduction) } else { a + b }
        };
        negatives.into_iter().map(of_block).reduce(merge).expect("there are always negative entities")
    };
    match objective.loss {
        // -ln(e^p / (e^p + Σ e^n))
        Loss::Softmax => reduce_rows(reduce(Reduction::LogSumExp, &|scores| scores) - positive, Reduction::Softplus),
        Loss::Margin => reduce(Reduction::Hinge, &|scores| scores - (positive.clone() - margin)) / count,
        Loss::Logistic => {
            reduce_rows(-(positive + margin), Reduction::Softplus)
                + reduce(Reduction::Softplus, &|scores| scores + margin) / count
        }
        Loss::Squared | Loss::WholeTensor => {
            (reduce_rows(positive + (margin - 1.0), Reduction::Squares)
                + reduce(Reduction::Squares, &|scores| scores + margin) / count)
                / 2.0
        }
    }
}
