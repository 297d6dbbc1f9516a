//! The logistic loss of many scores, each with its own label and weight.

use burn::tensor::Tensor;
use burn::tensor::activation::log_sigmoid;

use super::primitive::Primitive;
use super::simd;
use crate::host::{Host, HostTensor, matrix};
use crate::vectorised;

/// Σ |w| ln(1 + e^(-sign(w) x)) as `[1, 1]`: a positive weight marks a true pair, a negative one a false pair.
pub fn logistic_loss(scores: Tensor<2>, weights: Vec<f32>) -> Tensor<2> {
    Logistic(weights).apply([scores])
}

#[derive(Debug)]
struct Logistic(Vec<f32>);

impl Primitive<1> for Logistic {
    /// The derivative.
    type Saved = Host;

    fn composed(&self, [scores]: [Tensor<2>; 1]) -> Tensor<2> {
        let weights = matrix(self.0.clone(), scores.dims(), &scores.device()).cast(scores.dtype());
        -(log_sigmoid(scores * weights.clone().sign()) * weights.abs()).sum().reshape([1, 1])
    }

    #[cfg(feature = "wgpu")]
    fn on_gpu(&self, [scores]: [Tensor<2>; 1]) -> Tensor<2> {
        super::Total::of(super::on_gpu::logistic(scores, &self.0)).value().unsqueeze()
    }

    fn forward(&self, [mut scores]: [Host; 1]) -> (Host, Host) {
        let mut terms = vec![0.0; self.0.len()];
        let total = vectorised!({
            for ((x, term), &weight) in scores.iter_mut().zip(&mut terms).zip(&self.0) {
                let (softplus, slope) = simd::softplus(if weight > 0.0 { -*x } else { *x });
                *term = weight.abs() * softplus;
                *x = -weight * slope;
            }
            simd::sum(&terms)
        });
        (scores.sibling(vec![total], [1, 1]), scores)
    }

    fn backward(&self, mut derivative: Host, gradient: Host) -> [Host; 1] {
        let factor = gradient[0];
        derivative.iter_mut().for_each(|x| *x *= factor);
        [derivative]
    }
}
