//! What every triple model must satisfy, run on each of them.

use std::collections::HashMap;

use burn::module::Module;
use burn::tensor::{DType, Device, Tensor};
use plonge_data::graph::{Graph, Triple};
use plonge_data::tensor_file::TensorFile;
use plonge_data::{Seed, Store};
use plonge_engine::device::{Compute, DeviceChoice, Requirements};
use plonge_engine::host::{Host, HostTensor};
use plonge_engine::ops::Pairing;
use plonge_engine::run::Run;
use plonge_engine::settings::Settings;
use plonge_engine::table::{Init, Rows};
use plonge_engine::tape::{Gradients, Tape};
use plonge_engine::train::{Shard, Task, Trainer};
use plonge_engine::update::{Method, Optimiser};
use plonge_engine::weights;

use crate::config::Config;
use crate::defaults;
use crate::defaults::Shape;
use crate::model::{Side, TripleModel};
use crate::models::*;
use crate::scoring::{Embedding, Layout, Scorer};
use crate::training::TripleTask;

/// A small model on a small graph.
pub(crate) struct Case<M: TripleModel> {
    pub graph: Graph,
    pub config: Config<M::Options>,
}

impl<M: TripleModel> Case<M> {
    pub fn new(assignments: &[&str]) -> Self {
        let small = [
            "dim=6",
            "embedding.init_scale=0.5",
            "training.batch_size=9",
            "sampling.negatives=5",
            "embedding.reciprocal=false",
        ];
        let settings = small
            .iter()
            .chain(assignments)
            .fold(Settings::new(M::NAME, "unused"), |settings, set| settings.with_assignment(set).unwrap());
        let text = (0..30).map(|i| format!("e{} r{} e{}\n", i % 11, i % 3, i * i % 7)).collect();
        let source =
            plonge_data::graph::GraphSource::from(plonge_data::text::Source::Memory { name: "case".into(), text });
        let graph = source.read(&Default::default(), Seed(0)).unwrap();
        Self { config: defaults::resolve::<M>(&settings, Shape::of(&graph)).unwrap(), graph }
    }

    pub fn task(&self) -> TripleTask<'_, M> {
        TripleTask::new(&self.graph, &self.config)
    }

    pub fn layout(&self) -> Layout {
        Layout::new(&self.graph, &self.config)
    }

    pub fn model(&self, choice: DeviceChoice) -> M {
        let device = Compute::open(choice, &Requirements::default()).unwrap().device;
        self.task().constrained(M::new(
            self.layout().sizes(&self.config),
            &self.config.options,
            &mut Init::random(Seed(1), &device),
        ))
    }

    pub fn model_in_f64(&self) -> M {
        weights::map(self.model(DeviceChoice::Flex), |_, _, values| values.cast(DType::F64))
    }

    /// The loss of one batch and its gradients.
    pub fn differentiate(&self, model: &M, step: usize) -> (f64, Gradients) {
        let task = self.task();
        let mut tape = Tape::recording();
        let loss = task.loss(model, &task.batches(0, step).next().unwrap().unwrap(), Shard::WHOLE, &mut tape);
        (loss.clone().into_scalar(), tape.backward(&loss))
    }

    /// Every weight's gradient, from a step of SGD at rate 1.
    fn dense_gradient(&self, model: &M) -> Vec<f64> {
        let mut optimiser = Optimiser::new(Method::Sgd, model);
        optimiser.prepare(1.0, 0);
        let moved = optimiser.apply(model.clone(), &self.differentiate(model, 0).1);
        flat(model).iter().zip(flat(&moved)).map(|(before, after)| before - after).collect()
    }

    fn after_steps(&self, mut model: M, steps: usize) -> M {
        let mut optimiser = Optimiser::new(self.config.training.optimiser, &model);
        for step in 0..steps {
            optimiser.prepare(0.1, step);
            let (_, gradients) = self.differentiate(&model, step);
            model = self.task().update(model, &gradients, &mut optimiser);
        }
        model
    }
}

fn flat(model: &impl Module) -> Vec<f64> {
    weights::list(model).into_iter().flat_map(|(_, _, values)| Host::<f64>::of(values).to_vec()).collect()
}

/// `model` with `change` applied to each weight and its position in [`flat`].
fn changed<M: Module>(model: &M, mut change: impl FnMut(usize, f64) -> f64) -> M {
    let mut position = 0..;
    weights::map(model.clone(), |_, _, values| {
        let mut values = Host::<f64>::of(values);
        values.iter_mut().zip(&mut position).for_each(|(weight, position)| *weight = change(position, *weight));
        values.into_tensor()
    })
}

#[track_caller]
pub(crate) fn assert_close(found: &[f64], expected: &[f64], tolerance: f64, what: &str) {
    assert!(found.len() == expected.len() && expected.iter().any(|&x| x != 0.0), "{what}: nothing to compare");
    for (i, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!(
            (found - expected).abs() <= tolerance * (1.0 + expected.abs()),
            "{what}, number {i}: {found} for {expected}"
        );
    }
}

/// A model's tables as plain numbers.
pub(crate) struct Plain(HashMap<String, Host<f64>>);

impl Plain {
    pub fn of(model: &impl Module) -> Self {
        Self(weights::list(model).into_iter().map(|(name, _, values)| (name, Host::of(values))).collect())
    }

    pub fn row(&self, table: &str, id: u32) -> &[f64] {
        self.0[&format!("{table}.weight")].row(id)
    }

    fn hrt(&self, triple: Triple) -> [&[f64]; 3] {
        [self.row("entities", triple.head), self.row("relations", triple.relation), self.row("entities", triple.tail)]
    }
}

type Formula = fn(&Plain, Triple) -> f64;

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn translation(h: &[f64], r: &[f64], t: &[f64], p: f64) -> f64 {
    -(0..r.len()).map(|i| (h[i] + r[i] - t[i]).abs().powf(p)).sum::<f64>().powf(1.0 / p)
}

fn rescal(plain: &Plain, triple: Triple) -> f64 {
    let [h, w, t] = plain.hrt(triple);
    w.chunks(t.len()).zip(h).map(|(row, h)| h * dot(row, t)).sum()
}

pub(crate) fn distmult(plain: &Plain, triple: Triple) -> f64 {
    let [h, r, t] = plain.hrt(triple);
    (0..h.len()).map(|i| h[i] * r[i] * t[i]).sum()
}

fn complex(plain: &Plain, triple: Triple) -> f64 {
    let [(a, b), (c, d), (e, f)] = plain.hrt(triple).map(|row| row.split_at(row.len() / 2));
    (0..a.len()).map(|i| a[i] * c[i] * e[i] + a[i] * d[i] * f[i] + b[i] * c[i] * f[i] - b[i] * d[i] * e[i]).sum()
}

fn transe<const P: u8>(plain: &Plain, triple: Triple) -> f64 {
    let [h, r, t] = plain.hrt(triple);
    translation(h, r, t, P.into())
}

fn transh(plain: &Plain, triple: Triple) -> f64 {
    let [h, r, t] = plain.hrt(triple);
    let w = plain.row("normals", triple.relation);
    let project = |x: &[f64]| -> Vec<f64> { (0..x.len()).map(|i| x[i] - dot(w, x) * w[i]).collect() };
    translation(&project(h), r, &project(t), 2.0)
}

fn transd(plain: &Plain, triple: Triple) -> f64 {
    let r_p = plain.row("relation_projections", triple.relation);
    let project = |id: u32| -> Vec<f64> {
        let e = plain.row("entities", id);
        let e_p = plain.row("entity_projections", id);
        (0..r_p.len()).map(|i| (0..e.len()).map(|j| (r_p[i] * e_p[j] + f64::from(i == j)) * e[j]).sum()).collect()
    };
    translation(&project(triple.head), plain.row("relations", triple.relation), &project(triple.tail), 2.0)
}

/// Each loss, regulariser and way of sampling at least once.
const RECIPES: [&[&str]; 7] = [
    &["objective.relation_weight=0.5", "objective.dropout=0.2"],
    &["objective.loss=softmax", "objective.regulariser=n3", "embedding.reciprocal=true"],
    &[
        "objective.loss=softmax",
        "objective.regulariser=dura",
        "sampling.negatives=all",
        "sampling.relation_negatives=1",
    ],
    &["objective.loss=softmax", "objective.regulariser=none", "sampling.strategy=unif"],
    &["objective.loss=margin", "objective.regulariser=none", "sampling.strategy=bern", "sampling.relation_negatives=2"],
    &["objective.loss=logistic", "objective.regulariser=l2", "sampling.strategy=unif"],
    &["objective.loss=squared", "objective.regulariser=l2"],
];

fn each_recipe<M: TripleModel>(options: &[&str], check: impl Fn(&Case<M>, &str)) {
    for recipe in RECIPES {
        check(&Case::new(&[options, recipe, &["objective.regulariser_weight=0.1"]].concat()), &recipe.join(" "));
    }
}

/// After some steps, so that constraints which the expansions rely on are tested too.
fn score_follows_the_formula<M: TripleModel>(options: &[&str], formula: Formula) {
    let case = Case::<M>::new(options);
    for device in [DeviceChoice::Ndarray, DeviceChoice::Flex] {
        let model = case.after_steps(case.model(device), 3);
        let scorer = Scorer::new(&model, case.layout());
        let plain = Plain::of(&model);
        let facts = &case.graph.train;
        let candidates: Vec<u32> = (0..case.layout().entity_rows()).collect();
        for side in Side::BOTH {
            let triples: Vec<Triple> = facts
                .iter()
                .flat_map(|&fact| candidates.iter().map(move |&id| side.triple(side.anchor(fact), fact.relation, id)))
                .collect();
            let block = Host::<f64>::of(scorer.paired(facts, side, Pairing::Shared)(&candidates));
            assert_close(
                &block,
                &triples.iter().map(|&triple| formula(&plain, triple)).collect::<Vec<_>>(),
                1e-4,
                "formula",
            );
            let own = Host::<f64>::of(scorer.paired(facts, side, Pairing::Own)(&candidates.repeat(facts.len())));
            assert_close(&own, &block, 1e-4, "own candidates");
            assert_close(
                &triples.iter().map(|&triple| scorer.triples(&[triple]).unwrap()[0]).collect::<Vec<_>>(),
                &block,
                1e-4,
                "single triples",
            );
        }
    }
}

fn gradients_match_finite_differences<M: TripleModel>(options: &[&str]) {
    each_recipe::<M>(options, |case, recipe| {
        let model = case.model_in_f64();
        let loss_at = |moved: usize, by: f64| {
            case.differentiate(&changed(&model, |i, weight| if i == moved { weight + by } else { weight }), 0).0
        };
        let differences: Vec<f64> =
            (0..model.num_params()).map(|i| (loss_at(i, 1e-6) - loss_at(i, -1e-6)) / 2e-6).collect();
        assert_close(&case.dense_gradient(&model), &differences, 1e-6, recipe);
        for device in [DeviceChoice::Ndarray, DeviceChoice::Flex] {
            assert_close(&case.dense_gradient(&case.model(device)), &differences, 2e-4, recipe);
        }
    });
}

/// The whole-table step is plain Burn: the tables are the leaves, and Adagrad runs on every weight.
fn row_steps_equal_whole_table_steps<M: TripleModel>(options: &[&str]) {
    // The penalty keeps gradients off zero, where Adagrad would magnify mere rounding.
    let recipe = ["training.optimiser=adagrad", "objective.regulariser=l2", "objective.regulariser_weight=0.1"];
    let case = Case::<M>::new(&[options, &recipe].concat());
    let task = case.task();
    let mut by_row = case.model(DeviceChoice::Ndarray);
    let mut whole = case.model_in_f64();
    let mut optimiser = Optimiser::new(Method::Adagrad, &by_row);
    let mut squares = vec![0.0; whole.num_params()];
    for (step, batch) in task.batches(0, 0).take(4).enumerate() {
        optimiser.prepare(0.1, step);
        let (_, gradients) = case.differentiate(&by_row, step);
        by_row = optimiser.apply(by_row, &gradients);

        let leaves = weights::map(whole.clone(), |_, _, values| values.autodiff().require_grad());
        let gradients = task.loss(&leaves, &batch.unwrap(), Shard::WHOLE, &mut Tape::off()).backward();
        let of_table = |(_, _, table): (_, _, Tensor<2>)| Host::<f64>::of(table.grad(&gradients).unwrap()).to_vec();
        let gradient: Vec<f64> = weights::list(&leaves).into_iter().flat_map(of_table).collect();
        whole = changed(&whole, |i, weight| {
            squares[i] += gradient[i] * gradient[i];
            weight - 0.1 * gradient[i] / (squares[i].sqrt() + 1e-10)
        });
    }
    assert_close(&flat(&by_row), &flat(&whole), 1e-3, "weights");
}

fn saved_weights_load_unchanged<M: TripleModel>(options: &[&str]) {
    let case = Case::<M>::new(options);
    let model = case.model(DeviceChoice::Ndarray);
    let store = Store::memory();
    weights::save(&model, &store, "weights").unwrap();
    let blank = M::new(case.layout().sizes(&case.config), &case.config.options, &mut Init::blank(&Device::flex()));
    assert_close(
        &flat(&weights::load(blank, &TensorFile::open(&store, "weights").unwrap()).unwrap()),
        &flat(&model),
        0.0,
        "weights",
    );
}

/// Through the whole loop, with a checkpoint that the other layout takes up.
fn pieces_change_nothing<M: TripleModel>(options: &[&str], choice: DeviceChoice, tolerance: f64) {
    let case = Case::<M>::new(&[options, &["training.epochs=2", "embedding.entity_length=one"]].concat());
    let compute = Compute::open(choice, &Requirements::default()).unwrap();
    let train = |run: &Run, piece_bytes: u64| {
        let mut init = Init::random(Seed(1), &compute.device).in_pieces_of(piece_bytes);
        let model = case.task().constrained(M::new(case.layout().sizes(&case.config), &case.config.options, &mut init));
        let trainer = Trainer { run, compute: &compute, observer: &() };
        trainer.stage(&case.config.training, None).train(&case.task(), model).unwrap().0
    };
    let folders = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let runs = folders.each_ref().map(|folder| Run::claim(folder.path().into(), &[], &Default::default()).unwrap());
    let whole = train(&runs[0], u64::MAX);
    let cut = train(&runs[1], 130);
    assert!(weights::list(&cut).len() > weights::list(&whole).len() + 1);
    assert_close(&flat(&cut), &flat(&whole), tolerance, "in pieces");
    assert_close(&flat(&train(&runs[0], 130)), &flat(&whole), 0.0, "loaded into pieces");
    assert_close(&flat(&train(&runs[1], u64::MAX)), &flat(&cut), 0.0, "loaded from pieces");
    assert_eq!(*Host::<f32>::of(cut.vectors()[0].all()), *Host::<f32>::of(cut.vectors()[0].rows(Rows::All)));
}

#[test]
#[ignore = "needs a graphics adapter"]
fn pieces_change_nothing_on_wgpu() {
    pieces_change_nothing::<TransH>(&[], DeviceChoice::Wgpu, 1e-3);
}

fn wgpu_agrees_with_ndarray<M: TripleModel>(options: &[&str]) {
    each_recipe::<M>(options, |case, recipe| {
        let [gpu, cpu] = [DeviceChoice::Wgpu, DeviceChoice::Ndarray].map(|device| case.model(device));
        assert_close(&[case.differentiate(&gpu, 0).0], &[case.differentiate(&cpu, 0).0], 1e-4, recipe);
        assert_close(&case.dense_gradient(&gpu), &case.dense_gradient(&cpu), 2e-4, recipe);
    });
}

macro_rules! contract {
    ($($name:ident: $model:ty, $formula:expr, $options:expr;)*) => {$(
        mod $name {
            use super::*;

            #[test]
            fn score() {
                score_follows_the_formula::<$model>($options, $formula);
            }

            #[test]
            fn gradients() {
                gradients_match_finite_differences::<$model>($options);
            }

            #[test]
            fn row_steps() {
                row_steps_equal_whole_table_steps::<$model>($options);
            }

            #[test]
            fn pieces() {
                pieces_change_nothing::<$model>($options, DeviceChoice::Ndarray, 0.0);
            }

            #[test]
            fn save_and_load() {
                saved_weights_load_unchanged::<$model>($options);
            }

            #[test]
            #[ignore = "needs a graphics adapter"]
            fn wgpu() {
                wgpu_agrees_with_ndarray::<$model>($options);
            }
        }
    )*};
}

contract! {
    of_rescal: Rescal, rescal, &[];
    of_distmult: DistMult, distmult, &[];
    of_complex: ComplEx, complex, &[];
    of_transe: TransE, transe::<2>, &[];
    of_transe_l1: TransE, transe::<1>, &["options.norm=l1"];
    of_transh: TransH, transh, &[];
    of_transd: TransD, transd, &[];
    of_transd_narrow: TransD, transd, &["options.relation_dim=4"];
    of_transd_wide: TransD, transd, &["options.relation_dim=9"];
}

#[test]
fn constraints_hold_after_steps() {
    for (length, shortest) in [("one", 1.0 - 1e-5), ("at-most-one", 0.0)] {
        let case = Case::<TransH>::new(&[&format!("embedding.entity_length={length}")]);
        let plain = Plain::of(&case.after_steps(case.model(DeviceChoice::Ndarray), 5));
        for e in (0..case.layout().entity_rows()).map(|id| plain.row("entities", id)) {
            assert!((shortest..1.0 + 1e-5).contains(&dot(e, e)));
        }
        for (r, w) in (0..case.layout().relations).map(|id| (plain.row("relations", id), plain.row("normals", id))) {
            assert!((dot(w, w) - 1.0).abs() < 1e-5 && dot(r, w).abs() < 1e-5);
        }
    }
}

#[test]
fn the_whole_tensor_loss_equals_the_dense_one() {
    let case = Case::<Rescal>::new(&[
        "objective.loss=whole-tensor",
        "objective.regulariser_weight=0.3",
        "training.batch_size=100",
    ]);
    let model = case.model(DeviceChoice::Ndarray);
    let facts = case.graph.train.len() as f64;
    let plain = Plain::of(&model);
    let entities = case.layout().entity_rows();
    let all = (0..entities * entities * (case.layout().relations + 1)).map(|i| Triple {
        head: i % entities,
        tail: i / entities % entities,
        relation: i / entities / entities,
    });
    let error = all
        .map(|triple| (f64::from(case.graph.is_training_fact(triple)) - rescal(&plain, triple)).powi(2))
        .sum::<f64>()
        / 2.0;
    let penalty = 0.3 / 2.0 * dot(&flat(&model), &flat(&model));
    assert_close(&[case.differentiate(&model, 0).0], &[(error + penalty) / facts], 1e-5, "loss");

    for (factor, stops) in [(1.01, true), (0.99, false)] {
        let case = Case::<Rescal>::new(&[
            "objective.loss=whole-tensor",
            &format!("objective.tolerance={}", factor * error / facts),
        ]);
        assert_eq!(case.task().has_converged(&model), stops);
    }
}
