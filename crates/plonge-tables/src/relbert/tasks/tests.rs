//! Each stage's loss against its formula in f64, and its gradient against finite differences.

use burn::tensor::Device;
use plonge_engine::host::{Host, HostTensor};
use plonge_engine::table::{Init, Table};
use plonge_engine::weights;

use super::*;
use crate::config::Config;
use crate::examples::{assert_near, one_table, sales};

struct Example {
    world: World,
    layout: Layout,
    model: RelBert,
}

impl Example {
    fn new((world, config): (World, Config)) -> Self {
        let layout = Layout::new(&world, &config);
        let mut init = Init::random(Seed(1), &Device::flex());
        let mut model = RelBert::new(&layout, config.dim, &mut init);
        model.matches = init.normal(1, layout.matches.len(), 0.5);
        Self { world, layout, model }
    }

    fn task(&self, phase: Phase) -> (RelBertTask<'_>, Batch) {
        let task = RelBertTask {
            world: &self.world,
            layout: &self.layout,
            phase,
            seed: Seed(2),
            batch_size: 8,
            steps_per_epoch: 1,
        };
        let batch = task.batches(0, 0).next().unwrap().unwrap();
        (task, batch)
    }

    fn loss(&self, phase: Phase, model: &RelBert) -> f64 {
        let (task, batch) = self.task(phase);
        numbers(task.loss(model, &batch, Shard::WHOLE, &mut Tape::off()).unsqueeze())[0]
    }

    fn scorer(&self) -> Scorer<'_> {
        Scorer { model: &self.model, layout: &self.layout, world: &self.world, dropout: Dropout::OFF }
    }

    /// The mean of -ln softmax at the answer of each of `rows`.
    fn cross_entropy(&self, scores: &[f64], rows: &[u32]) -> f64 {
        let of_row = |(scores, &row): (&[f64], &u32)| {
            scores.iter().map(|score| score.exp()).sum::<f64>().ln() - scores[self.world.answer(row) as usize]
        };
        scores.chunks(scores.len() / rows.len()).zip(rows).map(of_row).sum::<f64>() / rows.len() as f64
    }
}

fn numbers(tensor: Tensor<2>) -> Vec<f64> {
    Host::<f64>::of(tensor).to_vec()
}

#[test]
fn completion_is_the_cross_entropy_of_the_masked_target() {
    let example = Example::new(one_table());
    let (_, Batch { rows, .. }) = example.task(Phase::Completion);
    let scorer = example.scorer();
    let candidates = scorer.candidate_vectors(&[0, 1, 2], &mut Tape::off());
    let scores = numbers(scorer.masked_target(&rows, candidates, &mut Tape::off()));
    assert_near(example.loss(Phase::Completion, &example.model), example.cross_entropy(&scores, &rows), 1e-5);
}

#[test]
fn pretraining_costs_a_model_that_knows_nothing_the_logarithm_of_the_number_of_values() {
    let example = Example::new(one_table());
    let blank = RelBert { values: Table::new(example.model.values.all() * 0.0), ..example.model.clone() };
    assert_near(example.loss(Phase::Pretraining { on_pairs: true }, &blank), 3f64.ln(), 1e-5);
}

#[test]
fn joining_is_the_logistic_loss_of_the_true_parent_and_its_negatives() {
    // With two shops, every negative is the other one.
    let example = Example::new(sales(&[]));
    let (_, Batch { rows, .. }) = example.task(Phase::Joining);
    let of_row = |&row: &u32| {
        let own = example.world.answer(row);
        let scores = numbers(example.scorer().next_row(0, &[[row, own], [row, 1 - own]], &mut Tape::off()));
        (-scores[0]).exp().ln_1p() + example.layout.config.negatives as f64 * scores[1].exp().ln_1p()
    };
    let expected = rows.iter().map(of_row).sum::<f64>() / rows.len() as f64;
    assert_near(example.loss(Phase::Joining, &example.model), expected, 1e-5);
}

#[test]
fn matching_is_a_logistic_regression_with_a_normal_prior() {
    let example = Example::new(one_table());
    let (_, Batch { rows, index, .. }) = example.task(Phase::Matching);
    let features = example.layout.matches.features(&example.world, &index.unwrap(), &rows, &[0, 1, 2]);
    let weights = numbers(example.model.matches.all());
    let pairs = 3 * rows.len();
    let score = |pair: usize| {
        weights.iter().enumerate().map(|(k, weight)| weight * f64::from(features[k * pairs + pair])).sum()
    };
    let scores: Vec<f64> = (0..pairs).map(score).collect();
    let variance = example.layout.config.matching_scale.powi(2);
    let prior = weights.iter().map(|weight| weight * weight).sum::<f64>() / (2.0 * variance);
    let expected = example.cross_entropy(&scores, &rows) + prior / example.world.problem.train.len() as f64;
    assert_near(example.loss(Phase::Matching, &example.model), expected, 1e-5);
}

#[test]
fn a_sampled_softmax_estimates_the_whole_one() {
    let count = 50_000;
    let candidates = Candidates::new(count, &[7], &mut Seed(0).random());
    let scores = matrix(vec![0f32; candidates.ids.len()], [1, candidates.ids.len()], &Device::flex());
    assert!(candidates.ids.len() <= SAMPLED + 1);
    assert_near(numbers(candidates.cross_entropy(scores, &[7]).unsqueeze())[0], (count as f64).ln(), 2e-3);
}

#[test]
fn each_gradient_matches_a_finite_difference() {
    const STEP: f64 = 2e-3;
    let phases = [
        (Phase::Pretraining { on_pairs: true }, one_table()),
        (Phase::Completion, one_table()),
        (Phase::Joining, sales(&[])),
        (Phase::Matching, one_table()),
    ];
    for (phase, data) in phases {
        let example = Example::new(data);
        let (task, batch) = example.task(phase);
        let mut tape = Tape::recording();
        let loss = task.loss(&example.model, &batch, Shard::WHOLE, &mut tape);
        let table = if phase == Phase::Matching { &example.model.matches } else { &example.model.values };
        let (rows, gradient) = tape.backward(&loss).summed(table).unwrap();
        let length = numbers(gradient.clone()).iter().map(|slope| slope * slope).sum::<f64>().sqrt();
        // Along its own gradient, the loss rises by the gradient's length.
        let moved = |step: f64| {
            let change = |values| values + gradient.clone() * (step / length);
            example.loss(phase, &weights::change_rows(example.model.clone(), table.id(), &rows, change))
        };
        assert!(length > 0.01, "{phase:?}");
        assert_near((moved(STEP) - moved(-STEP)) / (2.0 * STEP) / length, 1.0, 5e-3);
    }
}
