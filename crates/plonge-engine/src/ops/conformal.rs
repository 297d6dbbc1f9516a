//! How the unit ball's metric stretches lengths.

use std::f64::consts::SQRT_2;

use burn::tensor::Tensor;

use super::primitive::Primitive;
use super::simd;
use crate::host::{Host, HostTensor, Real, with_real};
use crate::vectorised;

/// √2 / (1 - |x|²) for each row, as `[b, 1]`.
pub fn conformal_factors(points: Tensor<2>) -> Tensor<2> {
    with_real!(points, T => Primitive::<1, T>::apply(Conformal, [points]))
}

#[derive(Debug)]
pub(super) struct Conformal;

impl<T: Real> Primitive<1, T> for Conformal {
    /// The points, and the result.
    type Saved = [Host<T>; 2];

    fn composed(&self, [points]: [Tensor<2>; 1]) -> Tensor<2> {
        (-points.square().sum_dim(1) + 1.0).recip() * SQRT_2
    }

    #[cfg(feature = "wgpu")]
    fn on_gpu(&self, [points]: [Tensor<2>; 1]) -> Tensor<2> {
        super::on_gpu::reduce(points, plonge_kernels::Formula::Conformal, None, None, 0.0)
    }

    fn forward(&self, [points]: [Host<T>; 1]) -> (Host<T>, Self::Saved) {
        let mut factors = Vec::with_capacity(points.height());
        vectorised!(for point in points.rows() {
            factors.push(T::from_f64(SQRT_2 / (1.0 - simd::dot(point, point).into())));
        });
        let factors = points.sibling(factors, [points.height(), 1]);
        (factors.clone(), [points, factors])
    }

    fn backward(&self, [points, factors]: Self::Saved, gradient: Host<T>) -> [Host<T>; 1] {
        let mut of_points = Vec::with_capacity(points.len());
        vectorised!(for ((point, &factor), &gradient) in points.rows().zip(factors.iter()).zip(gradient.iter()) {
            let slope = T::from_f64(SQRT_2) * factor * factor * gradient;
            of_points.extend(point.iter().map(|&x| slope * x));
        });
        [points.sibling(of_points, points.dims())]
    }
}
