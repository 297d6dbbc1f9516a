//! Activation functions.

use burn::tensor::Tensor;

use super::primitive::Primitive;
use super::simd;
use crate::host::Host;
use crate::vectorised;

pub fn tanh(x: Tensor<2>) -> Tensor<2> {
    Tanh.apply([x])
}

/// In its usual approximation, x σ(a x + b x³).
pub fn gelu(x: Tensor<2>) -> Tensor<2> {
    Gelu.apply([x])
}

#[derive(Debug)]
struct Gelu;

const A: f32 = 1.595_769;
const B: f32 = 0.044_715 * A;

impl Primitive<1> for Gelu {
    /// The derivative.
    type Saved = Vec<f32>;

    fn composed(&self, [x]: [Tensor<2>; 1]) -> Tensor<2> {
        x.clone() * burn::tensor::activation::sigmoid(x.clone() * (x.square() * B + A))
    }

    #[cfg(feature = "wgpu")]
    fn on_gpu(&self, [x]: [Tensor<2>; 1]) -> Tensor<2> {
        super::on_gpu::function(x, plonge_kernels::Function::Gelu, [A, B])
    }

    fn forward(&self, [mut x]: [Host; 1]) -> (Host, Vec<f32>) {
        let mut slopes = vec![0.0; x.len()];
        vectorised!(for (x, slope) in x.iter_mut().zip(&mut slopes) {
            let square = *x * *x;
            let small = simd::exp_of_negative(-x.abs() * (A + B * *x * *x));
            let gate = if *x > 0.0 { 1.0 } else { small } / (1.0 + small);
            (*x, *slope) = (*x * gate, gate + *x * gate * (1.0 - gate) * (A + 3.0 * B * square));
        });
        (x, slopes)
    }

    fn backward(&self, slopes: Vec<f32>, mut gradient: Host) -> [Host; 1] {
        vectorised!(for (gradient, slope) in gradient.iter_mut().zip(&slopes) {
            *gradient *= slope;
        });
        [gradient]
    }
}

#[derive(Debug)]
struct Tanh;

impl Primitive<1> for Tanh {
    /// The result.
    type Saved = Host;

    fn composed(&self, [x]: [Tensor<2>; 1]) -> Tensor<2> {
        x.tanh()
    }

    fn forward(&self, [mut x]: [Host; 1]) -> (Host, Host) {
        vectorised!(for x in x.iter_mut() {
            let small = simd::exp_of_negative(-2.0 * x.abs());
            *x = ((1.0 - small) / (1.0 + small)).copysign(*x);
        });
        (x.clone(), x)
    }

    fn backward(&self, result: Host, mut gradient: Host) -> [Host; 1] {
        vectorised!(for (gradient, y) in gradient.iter_mut().zip(result.iter()) {
            *gradient *= 1.0 - y * y;
        });
        [gradient]
    }
}
