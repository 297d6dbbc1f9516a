//! The parts of a dense network: a linear layer, layer normalisation and dropout.

use burn::tensor::Tensor;
use plonge_data::Seed;

use super::primitive::Primitive;
use super::simd;
use crate::host::{Host, HostTensor, matrix};
use crate::vectorised;

const EPSILON: f32 = 1e-5;

/// `x` `[b, k]` times the transpose of `weights` `[m, k]`, plus `bias` `[1, m]`.
pub fn linear(x: Tensor<2>, weights: Tensor<2>, bias: Tensor<2>) -> Tensor<2> {
    Linear.apply([x, weights, bias])
}

/// Each row at mean 0 and variance 1.
pub fn normalise(x: Tensor<2>) -> Tensor<2> {
    Normalise.apply([x])
}

#[derive(Debug)]
struct Linear;

impl Primitive<3> for Linear {
    type Saved = [Tensor<2>; 2];

    fn composed(&self, [x, weights, bias]: [Tensor<2>; 3]) -> Tensor<2> {
        x.matmul(weights.transpose()) + bias
    }

    #[cfg(feature = "wgpu")]
    fn on_gpu(&self, inputs: [Tensor<2>; 3]) -> Tensor<2> {
        super::on_gpu::linear(inputs)
    }

    fn forward(&self, [x, weights, bias]: [Host; 3]) -> (Host, Self::Saved) {
        let [x, weights] = [x, weights].map(Host::into_tensor);
        let mut product = Host::of(x.clone().matmul(weights.clone().transpose()));
        let bias = &*bias;
        vectorised!(for row in product.rows_mut() {
            simd::add_scaled(row, 1.0, bias);
        });
        (product, [x, weights])
    }

    fn backward(&self, [x, weights]: Self::Saved, gradient: Host) -> [Host; 3] {
        let mut of_bias = vec![0.0; gradient.width()];
        vectorised!(for row in gradient.rows() {
            simd::add_scaled(&mut of_bias, 1.0, row);
        });
        let of_bias = gradient.sibling(of_bias, [1, gradient.width()]);
        let gradient = gradient.into_tensor();
        [Host::of(gradient.clone().matmul(weights)), Host::of(gradient.transpose().matmul(x)), of_bias]
    }
}

#[derive(Debug)]
struct Normalise;

impl Primitive<1> for Normalise {
    /// The result, and what each row was multiplied by.
    type Saved = (Host, Vec<f32>);

    fn composed(&self, [x]: [Tensor<2>; 1]) -> Tensor<2> {
        let centred = x.clone() - x.mean_dim(1);
        centred.clone() / (centred.square().mean_dim(1) + EPSILON).sqrt()
    }

    #[cfg(feature = "wgpu")]
    fn on_gpu(&self, [x]: [Tensor<2>; 1]) -> Tensor<2> {
        super::on_gpu::normalise(x, EPSILON)
    }

    fn forward(&self, [mut x]: [Host; 1]) -> (Host, Self::Saved) {
        let width = x.width() as f32;
        let mut scales = Vec::with_capacity(x.dims()[0]);
        vectorised!(for row in x.rows_mut() {
            let mean = simd::sum(row) / width;
            row.iter_mut().for_each(|x| *x -= mean);
            let scale = (simd::dot(row, row) / width + EPSILON).sqrt().recip();
            row.iter_mut().for_each(|x| *x *= scale);
            scales.push(scale);
        });
        (x.clone(), (x, scales))
    }

    fn backward(&self, (result, scales): Self::Saved, mut gradient: Host) -> [Host; 1] {
        let width = result.width() as f32;
        vectorised!(for ((gradient, result), scale) in gradient.rows_mut().zip(result.rows()).zip(&scales) {
            let mean = simd::sum(gradient) / width;
            let along = simd::dot(gradient, result) / width;
            for (gradient, y) in gradient.iter_mut().zip(result) {
                *gradient = scale * (*gradient - mean - along * y);
            }
        });
        [gradient]
    }
}

/// Zeroes a share of the numbers and scales up the rest. Which ones is a hash of the seed and their
/// place, so threads share no generator.
#[derive(Clone, Copy, Debug)]
pub struct Dropout {
    pub rate: f32,
    pub seed: Seed,
}

impl Dropout {
    pub const OFF: Self = Self { rate: 0.0, seed: Seed(0) };

    /// An independent one.
    #[must_use]
    pub fn at(self, index: usize) -> Self {
        Self { seed: self.seed.at(index), ..self }
    }

    pub fn of(self, x: Tensor<2>) -> Tensor<2> {
        if self.rate == 0.0 {
            return x;
        }
        #[cfg(feature = "wgpu")]
        if crate::gpu::suits(&x) {
            return super::on_gpu::dropout(x, self.for_kernel());
        }
        let mut factors = vec![1.0; x.shape().num_elements()];
        self.multiply(&mut factors);
        x.clone() * matrix(factors, x.dims(), &x.device()).cast(x.dtype())
    }

    #[cfg(feature = "wgpu")]
    pub(super) fn for_kernel(self) -> plonge_kernels::Dropout {
        plonge_kernels::Dropout { key: self.seed.0, bar: self.bar(), kept: self.kept() }
    }

    /// A number whose hash is below this is dropped.
    fn bar(self) -> u32 {
        (f64::from(self.rate) * f64::from(u32::MAX)) as u32
    }

    /// The factor of a number that stays.
    fn kept(self) -> f32 {
        (1.0 - self.rate).recip()
    }

    pub(super) fn multiply(self, values: &mut [f32]) {
        let bar = self.bar();
        let kept = self.kept();
        let key = self.seed.0;
        vectorised!(for (i, x) in values.iter_mut().enumerate() {
            let mut hash = (i as u32).wrapping_add(key as u32).wrapping_mul(0x9e37_79b1) ^ (key >> 32) as u32;
            hash = (hash ^ (hash >> 16)).wrapping_mul(0x7feb_352d);
            hash = (hash ^ (hash >> 15)).wrapping_mul(0x846c_a68b);
            *x *= if hash < bar { 0.0 } else { kept };
        });
    }
}
