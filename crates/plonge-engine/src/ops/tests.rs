//! Each f32 kernel against its definition, which Burn differentiates in f64.

use burn::tensor::{Device, Tensor};
use plonge_data::Seed;
use rand::RngExt;

use super::primitive::Primitive;
use super::*;
use crate::host::{Host, HostTensor, Real, matrix};

fn random<T: Real>(dims: [usize; 2], seed: usize, device: &Device) -> Tensor<2> {
    let mut random = Seed(7).at(seed).random();
    matrix((0..dims[0] * dims[1]).map(|_| T::from_f64(random.random_range(-2.0..2.0))).collect(), dims, device)
}

/// The output, then the gradient of each input.
fn run<T: Real, const N: usize>(
    shapes: [[usize; 2]; N],
    device: &Device,
    operation: &impl Fn([Tensor<2>; N]) -> Tensor<2>,
) -> Vec<f64> {
    let inputs: [_; N] = std::array::from_fn(|i| random::<T>(shapes[i], i, device).autodiff().require_grad());
    let output = operation(inputs.clone());
    let gradients = (output.clone() * random::<T>(output.dims(), 99, device)).sum().backward();
    let all = std::iter::once(output).chain(inputs.iter().map(|input| input.grad(&gradients).unwrap()));
    all.flat_map(|tensor| Host::<f64>::of(tensor).to_vec()).collect()
}

fn check<const N: usize>(name: &str, shapes: [[usize; 2]; N], operation: impl Fn([Tensor<2>; N]) -> Tensor<2>) {
    check_against(name, shapes, &operation, &operation);
}

#[allow(deprecated)]
fn check_against<const N: usize>(
    name: &str,
    shapes: [[usize; 2]; N],
    operation: impl Fn([Tensor<2>; N]) -> Tensor<2>,
    definition: impl Fn([Tensor<2>; N]) -> Tensor<2>,
) {
    let expected = run::<f64, N>(shapes, &Device::flex(), &definition);
    for device in [Device::ndarray(), Device::flex()] {
        let found = [run::<f32, N>(shapes, &device, &operation), run::<f64, N>(shapes, &device, &operation)].concat();
        assert_eq!(found.len(), 2 * expected.len());
        for (i, (found, expected)) in found.iter().zip(expected.iter().cycle()).enumerate() {
            assert!(
                (found - expected).abs() <= 2e-5 * (1.0 + expected.abs()),
                "{name} on {device:?}, element {i}: {found} for {expected}"
            );
        }
    }
}

#[test]
fn reductions_match_their_definitions() {
    use Reduction::*;
    for reduction in [LogSumExp, Softplus, Hinge, Squares, Cubes, ComplexCubes] {
        for width in [2, 16, 70] {
            check(&format!("{reduction:?}"), [[5, width]], |[x]| reduce_rows(x, reduction));
            let columns = Columns {
                ids: (0..width as u32).map(|i| i % 7).collect(),
                bias: Some((0..width).map(|i| i as f32 / 64.0).collect()),
            };
            check(&format!("masked {reduction:?}"), [[3, width]], |[x]| {
                reduce_columns(x, reduction, &columns, &[0, 1, 9])
            });
        }
    }
}

#[test]
fn extreme_scores_stay_finite() {
    let x = matrix(vec![-500.0f32, 0.0, 500.0], [1, 3], &Device::flex());
    assert_eq!(Host::<f32>::of(reduce_rows(x.clone(), Reduction::LogSumExp))[0], 500.0);
    assert!((Host::<f32>::of(reduce_rows(x, Reduction::Softplus))[0] - 500.0 - 2f32.ln()).abs() < 1e-4);
}

#[test]
fn a_nan_is_never_hidden() {
    for reduction in [Reduction::LogSumExp, Reduction::Softplus, Reduction::Hinge] {
        let x = matrix(vec![1.0, f32::NAN, 2.0], [1, 3], &Device::flex());
        assert!(Host::<f32>::of(reduce_rows(x, reduction))[0].is_nan(), "{reduction:?}");
    }
}

#[test]
fn products_and_distances_match_their_definitions() {
    for pairing in [Pairing::Shared, Pairing::Own] {
        let shapes = [[19, 37], [57, 37]];
        check("dots", shapes, |[q, c]| dots(q, c, pairing));
        check("manhattan", shapes, |[q, c]| manhattan_closeness(q, c, pairing));
        check("euclidean", shapes, |[q, c]| {
            euclidean_closeness(dots(q.clone(), c.clone(), pairing), squared_norms(q), squared_norms(c), pairing)
        });
    }
    for shapes in [[[19, 37], [57, 37]], [[3, 2], [3, 2]]] {
        check_against(
            "own dots",
            shapes,
            |[q, c]| dots(q, c, Pairing::Own),
            |inputs| Primitive::<2>::composed(&dots::OwnDots, inputs),
        );
        for pairing in [Pairing::Shared, Pairing::Own] {
            let definition = |inputs| Primitive::<2>::composed(&differences::SquaredDistances(pairing), inputs);
            check_against("squared distances", shapes, |[q, c]| squared_distances(q, c, pairing), definition);
        }
    }
    for (pairing, candidates) in [(Pairing::Shared, 21), (Pairing::Own, 63)] {
        let definition = |inputs| Primitive::<3>::composed(&scale::Scaled(pairing), inputs);
        check_against("scaled", [[3, 21], [3, 1], [candidates, 1]], |[x, q, c]| scaled(x, q, c, pairing), definition);
    }
    check_against("acosh", [[9, 30]], |[x]| acosh_1p((x * 9.0).exp()), |[x]| ((x * 9.0).exp() + 1.0).acosh());
    for conjugate in [false, true] {
        check("complex", [[4, 38], [4, 38]], |[a, b]| complex_product(a, b, conjugate));
    }
}

#[test]
fn a_square_that_rounding_made_negative_has_no_gradient() {
    let input = |value: f32| matrix(vec![value], [1, 1], &Device::flex()).autodiff().require_grad();
    let inputs = [1.001, 1.0, 1.0].map(input);
    let [dots, queries, candidates] = inputs.clone();
    let gradients = euclidean_closeness(dots, queries, candidates, Pairing::Shared).sum().backward();
    assert_eq!(inputs.map(|input| Host::<f32>::of(input.grad(&gradients).unwrap())[0]), [0.0; 3]);
}

#[test]
fn listed_products_match_their_definitions() {
    let mut pattern = Pattern::default();
    for (owner, items) in [(2, &[0, 4, 4][..]), (0, &[]), (1, &[3]), (2, &[1, 0])] {
        pattern.extend(items.iter().copied());
        pattern.close(owner);
    }
    let weights = vec![1.0, -0.5, 2.0, 0.25, -3.0, 1.0];
    for width in [1, 16, 100, 300] {
        check("listed dots", [[4, width], [6, width]], |[a, b]| listed_dots(a, b, pattern.clone()));
        check("listed sums", [[6, width]], |[x]| listed_sums(x, 4, pattern.clone(), weights.clone()));
    }
    check("logistic", [[1, 42]], |[x]| logistic_loss(x * 4.0, weights.repeat(7)));
    check("tanh", [[3, 21]], |[x]| tanh(x * 3.0));
}

#[test]
fn the_parts_of_a_transformer_match_their_definitions() {
    let dropout = Dropout { rate: 0.25, seed: Seed(5) };
    check("gelu", [[3, 21]], |[x]| gelu(x * 3.0));
    check("normalise", [[3, 21]], |[x]| normalise(x));
    check("linear", [[5, 19], [7, 19], [1, 7]], |[x, weights, bias]| linear(x, weights, bias));
    for (queries, dropout) in [(3, Dropout::OFF), (15, dropout)] {
        check("attention", [[queries, 40], [15, 40], [15, 40]], |[q, k, v]| {
            Attention { sequences: 3, heads: 2, dropout }.of(q, k, v)
        });
    }
    let kept = Host::<f32>::of(dropout.of(matrix(vec![0.75f32; 40_000], [200, 200], &Device::flex())));
    assert!((kept.iter().sum::<f32>() / 40_000.0 - 0.75).abs() < 0.01 && kept.iter().all(|&x| x == 0.0 || x == 1.0));
}
