use burn::tensor::Device;
use plonge_data::Seed;
use rand::RngExt;

use super::*;
use crate::table::Table;
use crate::tape::Tape;

const ROWS: usize = 300;
const WIDTH: usize = 70;

fn ids(step: usize) -> Vec<u32> {
    let mut random = Seed(1).at(step).random();
    (0..1500).map(|_| (random.random::<f64>().powi(4) * ROWS as f64) as u32).collect()
}

fn start() -> Vec<f64> {
    (0..ROWS * WIDTH).map(|i| 2.0 + (i as f64).sin()).collect()
}

/// The loss is half the sum of squares, so a row's gradient is the row times its number of uses.
fn gradients(table: &Table, ids: &[u32], blocks: usize) -> Gradients {
    let mut tape = Tape::recording();
    let losses = ids.chunks(ids.len().div_ceil(blocks)).map(|ids| tape.rows(table, ids).square().sum());
    let loss = losses.reduce(|sum, loss| sum + loss).unwrap() / 2.0;
    tape.backward(&loss)
}

fn table<T: Real>(device: &Device) -> Table {
    Table::new(matrix(start().into_iter().map(T::from_f64).collect(), [ROWS, WIDTH], device))
}

fn trained<T: Real>(method: Method, device: &Device) -> Vec<f64> {
    let mut table = table::<T>(device);
    let mut optimiser = Optimiser::new(method, &table);
    for (step, blocks) in [1, 2, 10].into_iter().enumerate() {
        optimiser.prepare(1e-3, step);
        let gradients = gradients(&table, &ids(step), blocks);
        table = optimiser.apply(table, &gradients);
    }
    Host::<f64>::of(table.all()).to_vec()
}

fn textbook(method: Method) -> Vec<f64> {
    let mut weights = start();
    let mut means = vec![0.0; weights.len()];
    let mut squares = vec![0.0f64; weights.len()];
    for step in 0..3 {
        let mut uses = [0.0; ROWS];
        ids(step).iter().for_each(|&id| uses[id as usize] += 1.0);
        for i in (0..weights.len()).filter(|i| uses[i / WIDTH] > 0.0) {
            let g = weights[i] * uses[i / WIDTH];
            weights[i] -= 1e-3
                * match method {
                    Method::Sgd => g,
                    Method::Adagrad => {
                        squares[i] += g * g;
                        g / squares[i].sqrt()
                    }
                    Method::Adam => {
                        means[i] = 0.9 * means[i] + 0.1 * g;
                        squares[i] = 0.999 * squares[i] + 0.001 * g * g;
                        let t = step as i32 + 1;
                        means[i] / (1.0 - 0.9f64.powi(t)) / (squares[i] / (1.0 - 0.999f64.powi(t))).sqrt()
                    }
                };
        }
    }
    weights
}

fn assert_close(found: &[f64], expected: &[f64], tolerance: f64, what: impl std::fmt::Debug) {
    let is_close = found
        .iter()
        .zip(expected)
        .all(|(found, expected)| (found - expected).abs() < tolerance * (1.0 + expected.abs()));
    assert!(is_close && found.len() == expected.len(), "{what:?}");
}

fn follows_the_textbook<T: Real>(device: &Device) {
    for method in [Method::Sgd, Method::Adagrad, Method::Adam] {
        assert_close(&trained::<T>(method, device), &textbook(method), 3e-6, method);
    }
}

fn a_bounded_step_moves_no_row_further<T: Real>(device: &Device) {
    // The gradient is the row, with the lengths 10 and 1.
    let table = Table::new(matrix([6.0, 8.0, 0.6, 0.8].map(T::from_f64).into(), [2, 2], device));
    let mut optimiser = Optimiser::new(Method::Sgd, &table);
    optimiser.prepare(0.5, 0);
    optimiser.bound(Some(1.0));
    let gradients = gradients(&table, &[1, 0], 1);
    assert_close(&Host::<f64>::of(optimiser.apply(table, &gradients).all()), &[5.4, 7.2, 0.3, 0.4], 1e-6, "bounded");
}

/// The gradient of a row is the row times its uses, so it moves towards the centre, where distances are 2 atanh |x|.
fn a_step_in_the_ball_has_its_hyperbolic_length<T: Real>(device: &Device) {
    let ids = ids(0);
    let points: Vec<f64> = start().iter().map(|x| x / 20.0).collect();
    let rate = 0.05;
    for (follows_geodesic, radius) in [(true, 0.99), (false, 0.99), (true, 0.5)] {
        let expected = points.chunks(WIDTH).zip(0..).flat_map(|(point, row)| {
            let uses = ids.iter().filter(|&&id| id == row).count() as f64;
            let norm = point.iter().map(|x| x * x).sum::<f64>().sqrt();
            let room = 1.0 - norm * norm;
            let length = (rate * uses * norm * room / 2.0).min(0.3);
            let moved =
                if follows_geodesic { (norm.atanh() - length / 2.0).tanh() } else { norm - length * room / 2.0 };
            let factor = if uses > 0.0 { moved.min(radius) / norm } else { 1.0 };
            point.iter().map(move |x| x * factor)
        });
        let table = Table::new(matrix(points.iter().copied().map(T::from_f64).collect(), [ROWS, WIDTH], device));
        let mut optimiser = Optimiser::new(Method::Sgd, &table);
        optimiser.prepare(rate, 0);
        optimiser.keep_in(Ball { follows_geodesic, longest: 0.3, radius });
        let gradients = gradients(&table, &ids, 4);
        let found = Host::<f64>::of(optimiser.apply(table, &gradients).all());
        assert_close(&found, &expected.collect::<Vec<_>>(), 3e-6, (follows_geodesic, radius));
    }
}

fn check<T: Real>(device: &Device) {
    follows_the_textbook::<T>(device);
    a_bounded_step_moves_no_row_further::<T>(device);
    a_step_in_the_ball_has_its_hyperbolic_length::<T>(device);
}

#[test]
fn as_a_kernel() {
    check::<f32>(&Device::flex());
}

#[test]
fn on_tensors() {
    check::<f64>(&Device::flex());
}

#[test]
#[ignore = "needs a graphics adapter"]
fn on_wgpu() {
    check::<f32>(&crate::device::test_adapter());
}
