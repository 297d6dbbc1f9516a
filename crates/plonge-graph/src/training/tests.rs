//! The objectives against their plain formulas, and the samplers against their distributions.

use plonge_data::graph::Triple;
use plonge_engine::device::DeviceChoice;

use super::sampler::Candidates;
use super::*;
use crate::contract::{Case, Plain, assert_close, distmult};
use crate::model::Side;
use crate::models::DistMult;

type Formula = fn(f64, &[f64]) -> f64;

fn softplus(x: f64) -> f64 {
    x.exp().ln_1p()
}

#[test]
fn losses_and_penalties_follow_their_formulas() {
    // With a margin of 0.5, against all twelve rows, of which one is the answer.
    let losses: [(&str, Formula); 4] = [
        ("softmax", |p, n| -(p.exp() / (p.exp() + n.iter().map(|n| n.exp()).sum::<f64>())).ln()),
        ("margin", |p, n| n.iter().map(|n| (0.5 - p + n).max(0.0)).sum::<f64>() / 12.0),
        ("logistic", |p, n| softplus(-p - 0.5) + n.iter().map(|n| softplus(n + 0.5)).sum::<f64>() / 12.0),
        ("squared", |p, n| ((0.5 - p).powi(2) + n.iter().map(|n| (n + 0.5).powi(2)).sum::<f64>() / 12.0) / 2.0),
    ];
    type Penalty = fn(f64, f64, f64) -> f64;
    let penalties: [(&str, Penalty); 4] = [
        ("none", |_, _, _| 0.0),
        ("l2", |h, r, t| h * h + r * r + t * t),
        ("n3", |h, r, t| h.abs().powi(3) + r.abs().powi(3) + t.abs().powi(3)),
        ("dura", |h, r, t| h * h + t * t + (h * r).powi(2) + (t * r).powi(2)),
    ];
    for ((loss, formula), (regulariser, penalty)) in losses.into_iter().zip(penalties) {
        let set_loss = format!("objective.loss={loss}");
        let set_regulariser = format!("objective.regulariser={regulariser}");
        let fixed = [
            "objective.margin=0.5",
            "objective.regulariser_weight=0.1",
            "sampling.negatives=all",
            "training.batch_size=999",
        ];
        let case = Case::<DistMult>::new(&[&[&set_loss[..], &set_regulariser], &fixed[..]].concat());
        let model = case.model(DeviceChoice::Ndarray);
        let plain = Plain::of(&model);
        let mut total = 0.0;
        for (&fact, side) in case.graph.train.iter().flat_map(|fact| Side::BOTH.map(|side| (fact, side))) {
            let others = (0..12)
                .filter(|&id| id != side.answer(fact))
                .map(|id| side.triple(side.anchor(fact), fact.relation, id));
            total +=
                formula(distmult(&plain, fact), &others.map(|triple| distmult(&plain, triple)).collect::<Vec<_>>());
            let h = plain.row("entities", fact.head);
            let r = plain.row("relations", fact.relation);
            let t = plain.row("entities", fact.tail);
            total += 0.1 * (0..h.len()).map(|i| penalty(h[i], r[i], t[i])).sum::<f64>();
        }
        assert_close(&[case.differentiate(&model, 0).0], &[total / (2 * case.graph.train.len()) as f64], 1e-5, loss);
    }
}

#[test]
fn relation_prediction_follows_its_formula() {
    let loss = |more: &[&str]| {
        let case = Case::<DistMult>::new(&[&["training.batch_size=999", "objective.regulariser=none"], more].concat());
        case.differentiate(&case.model(DeviceChoice::Ndarray), 0).0
    };
    let case = Case::<DistMult>::new(&[]);
    let plain = Plain::of(&case.model(DeviceChoice::Ndarray));
    let facts = &case.graph.train;
    // Three relations and the neutral row.
    let surprise = |&fact: &Triple| {
        (0..4).map(|relation| distmult(&plain, Triple { relation, ..fact }).exp()).sum::<f64>().ln()
            - distmult(&plain, fact)
    };
    let expected = 0.7 * facts.iter().map(surprise).sum::<f64>() / facts.len() as f64;
    assert_close(
        &[loss(&["objective.relation_weight=0.7"]) - loss(&["objective.relation_weight=0"])],
        &[expected],
        1e-5,
        "relations",
    );
    assert!(loss(&["objective.dropout=0.5"]) != loss(&[]));
}

#[test]
fn dropout_leaves_relation_prediction_alone() {
    let relation_term = |dropout: &str| {
        let [with, without] = ["objective.relation_weight=1", "objective.relation_weight=0"].map(|weight| {
            let case = Case::<DistMult>::new(&[dropout, weight]);
            case.differentiate(&case.model(DeviceChoice::Ndarray), 0).0
        });
        [with - without]
    };
    assert_close(&relation_term("objective.dropout=0.5"), &relation_term("objective.dropout=0"), 1e-4, "loss");
}

#[test]
fn many_sampled_negatives_give_the_full_softmax() {
    let loss = |negatives: &str| {
        let case = Case::<DistMult>::new(&[negatives, "training.batch_size=999", "sampling.frequency_share=0.9"]);
        case.differentiate(&case.model(DeviceChoice::Flex), 0).0
    };
    assert_close(&[loss("sampling.negatives=200000")], &[loss("sampling.negatives=all")], 3e-3, "loss");
}

#[test]
fn the_anchor_is_a_negative_unless_it_is_a_true_answer() {
    let mut case = Case::<DistMult>::new(&[
        "training.batch_size=999",
        "objective.regulariser=none",
        "sampling.anchor_negative=true",
    ]);
    case.graph.train = [[0, 0], [0, 1], [2, 3]].map(|[head, tail]| Triple { head, relation: 0, tail }).into();
    let model = case.model(DeviceChoice::Ndarray);
    let plain = Plain::of(&model);
    let task = case.task();
    let batch = task.sampler.batches(0, 0).next().unwrap();
    let mut total = 0.0;
    for group in task.sampler.groups(&batch, Shard::WHOLE) {
        let Candidates::Shared(columns) = &group.negatives else { panic!("negatives are shared by default") };
        for (&anchor, &answer) in group.anchors.iter().zip(&group.answers) {
            let score = |entity| distmult(&plain, group.side.triple(anchor, 0, entity));
            let drawn = columns.ids.iter().zip(columns.bias.as_deref().unwrap()).filter(|&(&id, _)| id != answer);
            let of_drawn: f64 = drawn.map(|(&id, &bias)| (score(id) + f64::from(bias)).exp()).sum();
            let of_anchor = if anchor == 0 { 0.0 } else { score(anchor).exp() };
            total += (score(answer).exp() + of_drawn + of_anchor).ln() - score(answer);
        }
    }
    assert_close(&[case.differentiate(&model, 0).0], &[total / 6.0], 1e-5, "loss");
}

#[test]
fn shards_add_up_to_the_whole_batch_and_weights_scale_it() {
    let mut case = Case::<DistMult>::new(&["objective.regulariser=none"]);
    let model = case.model(DeviceChoice::Flex);
    let whole = case.differentiate(&model, 0).0;
    case.graph.weights = vec![3.0; case.graph.train.len()];
    let task = case.task();
    let batch = task.batches(0, 0).next().unwrap().unwrap();
    let parts =
        (0..4).map(|index| task.loss(&model, &batch, Shard { index, count: 4 }, &mut Tape::off()).into_scalar::<f64>());
    assert_close(&[parts.sum()], &[3.0 * whole], 1e-5, "loss");
}

#[test]
fn only_in_a_large_batch_do_shards_draw_negatives_of_their_own() {
    for (examples, are_equal) in [(1024, true), (1026, false)] {
        let mut case = Case::<DistMult>::new(&["training.batch_size=2000"]);
        case.graph.train = case.graph.train.iter().copied().cycle().take(examples / 2).collect();
        let task = case.task();
        let batch = task.batches(0, 0).next().unwrap().unwrap();
        let negatives = |index| match &task.sampler.groups(&batch, Shard { index, count: 2 })[0].negatives {
            Candidates::Shared(columns) => columns.ids.clone(),
            _ => panic!("negatives are shared by default"),
        };
        assert_eq!(negatives(0) == negatives(1), are_equal);
    }
}

#[test]
fn bern_prefers_the_safer_side_and_never_draws_the_answer() {
    let mut case = Case::<DistMult>::new(&["sampling.strategy=bern", "sampling.relation_negatives=1"]);
    // One head with nine tails, so nine times in ten the head is replaced.
    case.graph.train = (1..10).map(|tail| plonge_data::graph::Triple { head: 0, relation: 0, tail }).collect();
    let task = case.task();
    let mut heads = 0;
    for batch in (0..1000).flat_map(|epoch| task.sampler.batches(epoch, 0)) {
        for group in task.sampler.groups(&batch, Shard::WHOLE) {
            let Candidates::Own(negatives) = &group.negatives else { panic!("bern draws for each fact") };
            assert!(negatives.chunks(5).zip(&group.answers).all(|(own, answer)| !own.contains(answer)));
            assert!(group.wrong_relations.iter().all(|relation| [1, 2].contains(relation)));
            heads += if group.side == Side::Head { group.answers.len() } else { 0 };
        }
    }
    assert!((8000..8200).contains(&heads), "{heads} of 9000");
}
