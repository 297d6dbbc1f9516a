//! Each f32 kernel against its definition, which Burn differentiates in f64.

use burn::tensor::{Device, Tensor};
use plonge_data::Seed;
use rand::RngExt;

use super::primitive::Primitive;
use super::*;
use crate::host::{Host, HostTensor, Real, is_cpu, matrix};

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

/// The devices whose kernels are checked.
struct Checker {
    devices: Vec<Device>,
    tolerance: f64,
}

impl Checker {
    fn check<const N: usize>(
        &self,
        name: &str,
        shapes: [[usize; 2]; N],
        operation: impl Fn([Tensor<2>; N]) -> Tensor<2>,
    ) {
        self.check_against(name, shapes, &operation, &operation);
    }

    fn check_against<const N: usize>(
        &self,
        name: &str,
        shapes: [[usize; 2]; N],
        operation: impl Fn([Tensor<2>; N]) -> Tensor<2>,
        definition: impl Fn([Tensor<2>; N]) -> Tensor<2>,
    ) {
        let expected = run::<f64, N>(shapes, &Device::flex(), &definition);
        for device in &self.devices {
            let in_f64 = is_cpu(device).then(|| run::<f64, N>(shapes, device, &operation));
            for found in [run::<f32, N>(shapes, device, &operation)].into_iter().chain(in_f64) {
                assert_eq!(found.len(), expected.len());
                for (i, (found, expected)) in found.iter().zip(&expected).enumerate() {
                    assert!(
                        (found - expected).abs() <= self.tolerance * (1.0 + expected.abs()),
                        "{name} of {shapes:?} on {device:?}, element {i}: {found} for {expected}"
                    );
                }
            }
        }
    }
}

macro_rules! on_each_device {
    ($($test:ident),*) => {
        mod on_cpu {$(
            #[test]
            #[allow(deprecated)]
            fn $test() {
                super::$test(&super::Checker { devices: vec![super::Device::ndarray(), super::Device::flex()], tolerance: 2e-5 });
            }
        )*}

        mod on_wgpu {$(
            #[test]
            #[ignore = "needs a graphics adapter"]
            fn $test() {
                super::$test(&super::Checker { devices: vec![crate::device::test_adapter()], tolerance: 1e-4 });
            }
        )*}
    };
}

on_each_device!(
    reductions_match_their_definitions,
    totals_match_their_definitions,
    extreme_scores_stay_finite,
    a_nan_is_never_hidden,
    products_and_distances_match_their_definitions,
    a_square_that_rounding_made_negative_has_no_gradient,
    listed_products_match_their_definitions,
    large_sums_match_their_definitions,
    the_parts_of_a_transformer_match_their_definitions
);

fn reductions_match_their_definitions(on: &Checker) {
    use Reduction::*;
    for reduction in [LogSumExp, Softplus, Hinge, Squares, Cubes, ComplexCubes] {
        for width in [2, 16, 70] {
            on.check(&format!("{reduction:?}"), [[5, width]], |[x]| reduce_rows(x, reduction));
            let columns = Columns {
                ids: (0..width as u32).map(|i| i % 7).collect(),
                bias: Some((0..width).map(|i| i as f32 / 64.0).collect()),
            };
            on.check(&format!("masked {reduction:?}"), [[3, width]], |[x]| {
                reduce_columns(x, reduction, &columns, &[0, 1, 9])
            });
        }
    }
}

fn totals_match_their_definitions(on: &Checker) {
    use Reduction::*;
    for rows in [3, 900] {
        on.check_against(
            "total",
            [[rows, 10], [2, 6], [rows, 1]],
            |[a, b, c]| {
                let of_a = Total::reduced(a.clone(), ComplexCubes) + Total::reduced(a, LogSumExp);
                let of_b = Total::reduced(b.clone(), Softplus) + Total::reduced(b, Squares);
                (of_a * 0.25 + of_b * -2.0 + Total::of(c)).value().unsqueeze()
            },
            |[a, b, c]| {
                let of_a = reduce_rows(a.clone(), ComplexCubes).sum() + a.exp().sum_dim(1).log().sum();
                let of_b = b.clone().exp().log1p().sum() + b.square().sum();
                (of_a * 0.25 - of_b * 2.0 + c.sum()).unsqueeze()
            },
        );
    }
}

fn extreme_scores_stay_finite(on: &Checker) {
    for device in &on.devices {
        let x = matrix(vec![-500.0f32, 0.0, 500.0], [1, 3], device);
        assert_eq!(Host::<f32>::of(reduce_rows(x.clone(), Reduction::LogSumExp))[0], 500.0);
        assert!((Host::<f32>::of(reduce_rows(x, Reduction::Softplus))[0] - 500.0 - 2f32.ln()).abs() < 1e-4);
    }
}

fn a_nan_is_never_hidden(on: &Checker) {
    for device in &on.devices {
        for reduction in [Reduction::LogSumExp, Reduction::Softplus, Reduction::Hinge] {
            let x = matrix(vec![1.0, f32::NAN, 2.0], [1, 3], device);
            assert!(Host::<f32>::of(reduce_rows(x, reduction))[0].is_nan(), "{reduction:?}");
        }
    }
}

fn products_and_distances_match_their_definitions(on: &Checker) {
    for pairing in [Pairing::Shared, Pairing::Own] {
        let shapes = [[19, 37], [57, 37]];
        on.check("dots", shapes, |[q, c]| dots(q, c, pairing));
        on.check("manhattan", shapes, |[q, c]| manhattan_closeness(q, c, pairing));
        on.check("euclidean", shapes, |[q, c]| {
            euclidean_closeness(dots(q.clone(), c.clone(), pairing), squared_norms(q), squared_norms(c), pairing)
        });
    }
    for shapes in [[[19, 37], [57, 37]], [[3, 2], [3, 2]]] {
        on.check_against(
            "own dots",
            shapes,
            |[q, c]| dots(q, c, Pairing::Own),
            |inputs| Primitive::<2>::composed(&dots::OwnDots, inputs),
        );
        for pairing in [Pairing::Shared, Pairing::Own] {
            let definition = |inputs| Primitive::<2>::composed(&differences::SquaredDistances(pairing), inputs);
            on.check_against("squared distances", shapes, |[q, c]| squared_distances(q, c, pairing), definition);
        }
    }
    for (pairing, candidates) in [(Pairing::Shared, 21), (Pairing::Own, 63)] {
        let definition = |inputs| Primitive::<3>::composed(&scale::Scaled(pairing), inputs);
        on.check_against(
            "scaled",
            [[3, 21], [3, 1], [candidates, 1]],
            |[x, q, c]| scaled(x, q, c, pairing),
            definition,
        );
    }
    on.check_against(
        "conformal factors",
        [[7, 10]],
        |[x]| conformal_factors(x / 5.0),
        |[x]| Primitive::<1>::composed(&conformal::Conformal, [x / 5.0]),
    );
    on.check_against("acosh", [[9, 30]], |[x]| acosh_1p((x * 9.0).exp()), |[x]| ((x * 9.0).exp() + 1.0).acosh());
    for conjugate in [false, true] {
        on.check("complex", [[4, 38], [4, 38]], |[a, b]| complex_product(a, b, conjugate));
    }
}

fn a_square_that_rounding_made_negative_has_no_gradient(on: &Checker) {
    for device in &on.devices {
        let input = |value: f32| matrix(vec![value], [1, 1], device).autodiff().require_grad();
        let inputs = [1.001, 1.0, 1.0].map(input);
        let [dots, queries, candidates] = inputs.clone();
        let gradients = euclidean_closeness(dots, queries, candidates, Pairing::Shared).sum().backward();
        assert_eq!(inputs.map(|input| Host::<f32>::of(input.grad(&gradients).unwrap())[0]), [0.0; 3]);
    }
}

fn listed_products_match_their_definitions(on: &Checker) {
    let mut pattern = Pattern::default();
    for (owner, items) in [(2, &[0, 4, 4][..]), (0, &[]), (1, &[3]), (2, &[1, 0])] {
        pattern.extend(items.iter().copied());
        pattern.close(owner);
    }
    let weights = vec![1.0, -0.5, 2.0, 0.25, -3.0, 1.0];
    for width in [1, 16, 100, 300] {
        on.check("listed dots", [[4, width], [6, width]], |[a, b]| listed_dots(a, b, pattern.clone()));
        on.check("listed sums", [[6, width]], |[x]| listed_sums(x, 4, pattern.clone(), weights.clone()));
    }
    on.check("selected rows", [[5, 7]], |[x]| select_rows(x, &[3, 0, 3, 3, 1]));
    on.check("logistic", [[1, 42]], |[x]| logistic_loss(x * 4.0, weights.repeat(7)));
    on.check("tanh", [[3, 21]], |[x]| tanh(x * 3.0));
}

/// A GPU cuts these into parts, and takes larger tiles.
fn large_sums_match_their_definitions(on: &Checker) {
    let on = Checker { devices: on.devices.clone(), tolerance: 2e-3 };
    for shapes in [[[70, 1300], [130, 1300]], [[2100, 70], [2030, 70]]] {
        on.check("dots", shapes, |[q, c]| dots(q, c, Pairing::Shared));
    }
    on.check("own dots", [[2, 300], [400, 300]], |[q, c]| dots(q, c, Pairing::Own));
    on.check("manhattan", [[150, 9], [200, 9]], |[q, c]| manhattan_closeness(q, c, Pairing::Shared));
    on.check("linear", [[3, 1300], [5, 1300], [1, 5]], |[x, weights, bias]| linear(x, weights, bias));
    on.check("linear", [[900, 5], [3, 5], [1, 3]], |[x, weights, bias]| linear(x, weights, bias));
    for width in [300, 5000] {
        on.check("softmax", [[3, width]], |[x]| reduce_rows(x, Reduction::LogSumExp));
    }
    let mut pattern = Pattern::default();
    for list in 0..600u32 {
        pattern.extend([0, list % 7, list % 50]);
        pattern.close(list % 3);
    }
    on.check("listed dots", [[4, 20], [60, 20]], |[a, b]| listed_dots(a, b, pattern.clone()));
}

fn the_parts_of_a_transformer_match_their_definitions(on: &Checker) {
    let dropout = Dropout { rate: 0.25, seed: Seed(5) };
    on.check("gelu", [[3, 21]], |[x]| gelu(x * 3.0));
    on.check("normalise", [[3, 21]], |[x]| normalise(x));
    on.check("linear", [[5, 19], [7, 19], [1, 7]], |[x, weights, bias]| linear(x, weights, bias));
    for (queries, dropout) in [(5, Dropout::OFF), (5, dropout), (23, dropout)] {
        on.check("attention", [[queries, 40], [23, 40], [23, 40]], |[q, k, v]| {
            let sequences = vec![Sequences { count: 3, length: 5 }, Sequences { count: 2, length: 4 }];
            Attention { sequences, heads: 2, dropout }.of(q, k, v)
        });
    }
    on.check("dropout", [[30, 21]], |[x]| dropout.of(x));
    let kept = Host::<f32>::of(dropout.of(matrix(vec![0.75f32; 40_000], [200, 200], &on.devices[0])));
    assert!((kept.iter().sum::<f32>() / 40_000.0 - 0.75).abs() < 0.01 && kept.iter().all(|&x| x == 0.0 || x == 1.0));
}
