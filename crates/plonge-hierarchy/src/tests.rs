use burn::tensor::{Device, Tensor};
use plonge_data::hierarchy::Hierarchy;
use plonge_data::{Lists, Seed};
use plonge_engine::device::Compute;
use plonge_engine::host::{Host, HostTensor, Real, matrix};
use plonge_engine::learner::Learner;
use plonge_engine::ops::Pairing;
use plonge_engine::run::Run;
use plonge_engine::settings::Settings;
use plonge_engine::table::{Init, Table};
use plonge_engine::tape::Tape;
use plonge_engine::train::{Shard, Task};
use plonge_engine::update::{Method, Optimiser};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::config::{Ball, Config, Retraction};
use crate::disk::{geodesic_centre, recentre};
use crate::learning::build;
use crate::model::NodeModel;
use crate::models::{Euclidean, Poincare, Translational};
use crate::run::HierarchyRun;
use crate::training::{EdgeTask, start};

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn squared_distance(u: &[f64], v: &[f64]) -> f64 {
    u.iter().zip(v).map(|(u, v)| (u - v).powi(2)).sum()
}

fn distance(u: &[f64], v: &[f64]) -> f64 {
    (1.0 + 2.0 * squared_distance(u, v) / ((1.0 - dot(u, u)) * (1.0 - dot(v, v)))).acosh()
}

/// ∂d(θ, x)/∂θ, equation 4 of Nickel & Kiela 2017.
fn closed_form(theta: &[f64], x: &[f64]) -> Vec<f64> {
    let alpha = 1.0 - dot(theta, theta);
    let beta = 1.0 - dot(x, x);
    let gamma = 1.0 + 2.0 / (alpha * beta) * squared_distance(theta, x);
    let of_theta = (dot(x, x) - 2.0 * dot(theta, x) + 1.0) / (alpha * alpha);
    theta
        .iter()
        .zip(x)
        .map(|(theta, x)| 4.0 / (beta * (gamma * gamma - 1.0).sqrt()) * (of_theta * theta - x / alpha))
        .collect()
}

fn row<T: Real>(point: &[f64], device: &Device) -> Tensor<2> {
    matrix(point.iter().map(|&x| T::from_f64(x)).collect(), [1, point.len()], device)
}

/// The distance, then Burn's gradient for `u` and for `v`.
fn differentiated<T: Real>(u: &[f64], v: &[f64], pairing: Pairing) -> Vec<f64> {
    #[allow(deprecated)]
    let [u, v] = [u, v].map(|point| row::<T>(point, &Device::ndarray()).autodiff().require_grad());
    let model = Poincare::new(Table::new(u.clone().inner()));
    let distance = Poincare::distance(model.separation(u.clone(), v.clone(), pairing, &mut Tape::off()));
    let gradients = distance.clone().sum().backward();
    [distance, u.grad(&gradients).unwrap(), v.grad(&gradients).unwrap()]
        .into_iter()
        .flat_map(|values| Host::<f64>::of(values).to_vec())
        .collect()
}

fn point() -> impl Strategy<Value = Vec<f64>> {
    let scaled = |(direction, digits): (Vec<f64>, f64)| {
        let factor = (1.0 - 10f64.powf(-digits)) / dot(&direction, &direction).sqrt();
        direction.iter().map(|x| x * factor).collect()
    };
    (prop::collection::vec(-1.0..1.0, 3), 0.01..4.0).prop_map(scaled)
}

fn prepared<M: NodeModel>(assignments: &[&str]) -> (Hierarchy, Config) {
    let settings = assignments
        .iter()
        .fold(Settings::new(M::NAME, "sample:animals"), |settings, set| settings.with_assignment(set).unwrap());
    let data = HierarchyRun::<M>::read(&HierarchyRun::<M>::configure(&settings, None).unwrap(), None).unwrap();
    let config = HierarchyRun::<M>::configure(&settings, Some(&data)).unwrap();
    (data, config)
}

fn started<M: NodeModel>(data: &Hierarchy, config: &Config) -> M {
    let points = start::points(&data.train, &data.train.reversed(), false, config);
    build(data.nodes.len(), config, &points, Init::random(Seed(0), &Device::flex()))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 48, ..ProptestConfig::default() })]

    #[test]
    fn burn_differentiates_the_distance_as_the_paper_does(u in point(), v in point()) {
        let expected = [vec![distance(&u, &v)], closed_form(&u, &v), closed_form(&v, &u)].concat();
        let scale = dot(&expected, &expected).sqrt();
        for (found, tolerance) in [
            (differentiated::<f64>(&u, &v, Pairing::Own), 1e-9),
            (differentiated::<f64>(&u, &v, Pairing::Shared), 1e-9),
            (differentiated::<f32>(&u, &v, Pairing::Shared), 5e-3),
        ] {
            prop_assert!(squared_distance(&found, &expected).sqrt() < tolerance * scale, "{found:?} for {expected:?}");
        }
    }

    #[test]
    fn a_step_follows_the_inverse_metric(x in point(), g in point()) {
        let step = |retraction, rate, max_step| {
            let ball = Ball { retraction, max_step, boundary: 0.0 };
            let mut moved = x.clone();
            plonge_engine::update::Ball::from(&ball).step(&mut moved, &g, rate);
            moved
        };
        let room = 1.0 - dot(&x, &x);
        let added: Vec<f64> = x.iter().zip(&g).map(|(x, g)| x - 0.01 * room * room / 4.0 * g).collect();
        prop_assert!(squared_distance(&step(Retraction::Addition, 0.01, 0.0), &added) < 1e-28);
        prop_assert!(squared_distance(&step(Retraction::Exponential, 0.01, 0.0), &added) < 1e-4 * squared_distance(&x, &added));
        // The exponential map travels exactly the step's length, which is bounded.
        let rate = 3.0 / (room * dot(&g, &g).sqrt());
        prop_assert!((distance(&x, &step(Retraction::Exponential, rate, 0.0)) - 1.5).abs() < 1e-8);
        prop_assert!((distance(&x, &step(Retraction::Exponential, rate, 0.5)) - 0.5).abs() < 1e-8);
    }

    #[test]
    fn every_norm_is_below_one_after_every_step(log_rate in -2.0..4.0f64, addition: bool, single: bool, random: bool, seed in 0..99u64) {
        let (data, config) = prepared::<Poincare>(&[
            "ball.max_step=0",
            if addition { "ball.retraction=addition" } else { "dim=2" },
            if single { "embedding.precision=f32" } else { "embedding.precision=f64" },
            if random { "embedding.start=random" } else { "embedding.init_scale=9" },
            &format!("seed={seed}"),
        ]);
        let below = data.train.reversed();
        let task = EdgeTask::<Poincare>::new(&data, &below, &config);
        let mut model = started::<Poincare>(&data, &config);
        let mut optimiser = Optimiser::new(Method::Sgd, &model);
        optimiser.prepare(10f64.powf(log_rate), 0);
        for batch in (0..2).flat_map(|epoch| task.batches(epoch, 0)) {
            let mut tape = Tape::recording();
            let loss = task.loss(&model, &batch.unwrap(), Shard::WHOLE, &mut tape);
            prop_assert!(loss.clone().into_scalar::<f64>().is_finite());
            model = task.update(model, &tape.backward(&loss), &mut optimiser);
            prop_assert!(Host::<f64>::of(model.points().all()).rows().all(|point| dot(point, point) < 1.0));
        }
    }

    #[test]
    fn the_picture_keeps_distances_and_draws_geodesics(a in point(), b in point(), c in point()) {
        let [a, b, c] = [a, b, c].map(|point| [point[0], point[1]]);
        prop_assert!((distance(&recentre(a, c), &recentre(b, c)) - distance(&a, &b)).abs() < 1e-6);
        prop_assert_eq!(recentre(c, c), [0.0, 0.0]);
        if let Some(centre) = geodesic_centre(a, b) {
            // Through both points, and at right angles to the rim.
            let square = dot(&centre, &centre) - 1.0;
            prop_assert!([a, b].iter().all(|end| (squared_distance(end, &centre) - square).abs() < 1e-6));
        }
    }
}

#[test]
fn equal_points_and_the_boundary_are_finite() {
    for pairing in [Pairing::Own, Pairing::Shared] {
        for (u, v) in [(0.0, 0.0), (0.3, 0.3), (1.0, 1.0), (1.0, -1.0), (1.0, 0.0)] {
            let double = differentiated::<f64>(&[u * (1.0 - 1e-13), 0.0], &[v * (1.0 - 1e-13), 0.0], pairing);
            let single = differentiated::<f32>(&[u * (1.0 - 1e-6), 0.0], &[v * (1.0 - 1e-6), 0.0], pairing);
            assert!(
                double.iter().chain(&single).all(|x| x.is_finite() && (u != v || x.abs() < 1e-9)),
                "{u} and {v}: {double:?}, {single:?}"
            );
        }
    }
}

/// Very many negatives stand for every node that is not linked.
#[test]
fn the_losses_follow_their_formulas() {
    for loss in ["softmax", "fermi-dirac"] {
        let uniform =
            ["sampling.negatives=40000", "sampling.related_share=0", "sampling.correction=1", "training.batch_size=16"];
        let fixed = [
            "objective.negative_weight=7",
            "objective.focus=0.5",
            "objective.radius=4",
            "objective.temperature=2",
            &format!("objective.loss={loss}"),
        ];
        let (data, config) = prepared::<Poincare>(&[&uniform[..], &fixed].concat());
        let below = data.train.reversed();
        let model = started::<Poincare>(&data, &config);
        let task = EdgeTask::<Poincare>::new(&data, &below, &config);
        let points = Host::<f64>::of(model.points().all());
        let batch = task.batches(0, 0).next().unwrap().unwrap();
        let d = |u: u32, v: u32| distance(points.row(u), points.row(v));
        let of_pair = |u: u32, v: u32| {
            let unlinked = data
                .train
                .owners()
                .filter(|&other| other != u && !data.train.contains(u, other))
                .map(|other| d(u, other));
            let weight = 7.0 / data.nodes.len() as f64;
            let edge = |d: f64| 1.0 / (((d - 4.0) / 2.0).exp() + 1.0);
            match loss {
                "softmax" => {
                    let plain = d(u, v) + ((-d(u, v)).exp() + weight * unlinked.map(|d| (-d).exp()).sum::<f64>()).ln();
                    plain + 0.5 * plain * plain
                }
                _ => -edge(d(u, v)).ln() - weight * unlinked.map(|d| (1.0 - edge(d)).ln()).sum::<f64>(),
            }
        };
        let expected: f64 = batch
            .nodes
            .iter()
            .flat_map(|&u| data.train.of(u).iter().map(move |&v| (u, v)))
            .map(|(u, v)| of_pair(u, v))
            .sum();
        let found = task.loss(&model, &batch, Shard::WHOLE, &mut Tape::off()).into_scalar::<f64>();
        assert!((found / expected - 1.0).abs() < 0.03, "{loss}: {found} for {expected}");
    }
}

fn fitted<M: NodeModel>(data: Hierarchy, config: Config) -> (HierarchyRun<M>, crate::Metrics, Vec<u8>) {
    let folder = tempfile::tempdir().unwrap();
    let run = Run::claim(folder.path().into(), &[], &Default::default()).unwrap();
    let (trained, metrics) = HierarchyRun::<M>::learn(
        data,
        config,
        plonge_engine::train::Trainer { run: &run, compute: &Compute::flex(), observer: &() },
    )
    .unwrap();
    (trained, metrics, std::fs::read(run.store().path_of(plonge_engine::run::WEIGHTS)).unwrap())
}

#[test]
fn held_out_edges_change_no_trained_byte() {
    fn check<M: NodeModel>(dim: &str) {
        let (data, config) =
            prepared::<M>(&["data.hold_out=0.3", "training.epochs=6", "training.validate_every=1", dim]);
        let none = Lists::from_pairs(data.nodes.len(), Vec::new());
        assert!(
            fitted::<M>(data.clone(), config.clone()).2
                == fitted::<M>(Hierarchy { test: none.clone(), ..data.clone() }, config.clone()).2
        );
        // Validation edges choose among epochs, and do nothing else.
        let mut config = config;
        config.training.validate_every = 6;
        assert!(
            fitted::<M>(data.clone(), config.clone()).2
                == fitted::<M>(Hierarchy { valid: none.clone(), test: none, ..data }, config).2
        );
    }
    check::<Poincare>("dim=2");
    check::<Poincare>("dim=5");
    check::<Euclidean>("dim=5");
    check::<Translational>("dim=5");
}

#[test]
fn the_metrics_match_sorting_all_nodes() {
    let (data, config) = prepared::<Poincare>(&["data.hold_out=0.3", "training.epochs=3", "dim=3"]);
    let (run, metrics, _) = fitted::<Poincare>(data, config);
    let points = Host::<f64>::of(run.vectors().values);
    let all = run.data.all_edges();
    for (split, found) in [(&run.data.train, metrics.reconstruction), (&run.data.test, metrics.test)] {
        let mut ranks = Vec::new();
        let mut precisions = Vec::new();
        for u in split.owners().filter(|&u| !split.of(u).is_empty()) {
            let mut order: Vec<u32> =
                all.owners().filter(|&v| v != u && (split.contains(u, v) || !all.contains(u, v))).collect();
            let d = |v: u32| distance(points.row(u), points.row(v));
            order.sort_by(|&a, &b| d(a).total_cmp(&d(b)));
            let places: Vec<(f64, f64)> = (0..order.len())
                .filter(|&place| split.contains(u, order[place]))
                .zip(1..)
                .map(|(place, hits)| (place as f64 + 1.0, f64::from(hits)))
                .collect();
            ranks.extend(places.iter().map(|(place, hits)| place - hits + 1.0));
            precisions.push(places.iter().map(|(place, hits)| hits / place).sum::<f64>() / places.len() as f64);
        }
        let found = found.unwrap().figures;
        let mean = |values: &[f64]| values.iter().sum::<f64>() / values.len() as f64;
        assert!(
            (found.mean_rank - mean(&ranks)).abs() < 1e-9 && (found.map - mean(&precisions)).abs() < 1e-9,
            "{found:?}"
        );
    }
}
