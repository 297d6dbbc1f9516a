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
fn gradients(table: &Table, ids: &[u32]) -> Gradients {
    let mut tape = Tape::recording();
    let (first, second) = ids.split_at(400);
    let loss = (tape.rows(table, first).square().sum() + tape.rows(table, second).square().sum()) / 2.0;
    tape.backward(&loss)
}

fn trained<T: Real>(method: Method) -> Vec<f64> {
    let mut table = Table::new(matrix(start().into_iter().map(T::from_f64).collect(), [ROWS, WIDTH], &Device::flex()));
    let mut optimiser = Optimiser::new(method, &table);
    for step in 0..3 {
        optimiser.prepare(1e-3, step);
        let gradients = gradients(&table, &ids(step));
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

#[test]
fn a_bounded_step_moves_no_row_further() {
    let mut step = Step::new(Method::Sgd, 0.5, 0);
    step.longest = Some(1.0);
    let gradient = [6.0f32, 8.0, 0.6, 0.8];
    let expected = [0.6, 0.8, 0.3, 0.4];
    let on_tensors = Host::<f32>::of(step.on_tensors(matrix(gradient.into(), [2, 2], &Device::flex()), &mut []));
    let mut weights = [0.0; 4];
    [0..2, 2..4].into_iter().for_each(|row| step.on_slices(&gradient[row.clone()], &mut [&mut weights], row));
    assert!((0..4).all(|i| (on_tensors[i] - expected[i]).abs() < 1e-6 && (weights[i] + expected[i]).abs() < 1e-6));
}

#[test]
fn kernel_and_tensor_forms_follow_the_textbook() {
    for method in [Method::Sgd, Method::Adagrad, Method::Adam] {
        let expected = textbook(method);
        for found in [trained::<f32>(method), trained::<f64>(method)] {
            let worst = found.iter().zip(&expected).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max);
            assert!(worst < 1e-5, "{method:?} is off by {worst}");
        }
    }
}

#[test]
fn the_gpu_way_of_summing_gives_the_same_sums() {
    let table = Table::new(matrix(start(), [ROWS, WIDTH], &Device::flex()));
    let gradients = gradients(&table, &ids(0));
    let (ids, sums) = repeats::sum_by_gathers(&gradients.blocks(table.id()));
    let (expected_ids, expected) = gradients.summed(&table).unwrap();
    assert_eq!(ids, expected_ids);
    assert!((sums - expected).abs().max().into_scalar::<f64>() < 1e-9);
}
