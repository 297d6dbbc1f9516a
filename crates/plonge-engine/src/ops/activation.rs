//! Activation functions.

use burn::tensor::Tensor;

use super::primitive::Primitive;
use super::simd;
use crate::host::Host;
use crate::vectorised;

pub fn tanh(x: Tensor<2>) -> Tensor<2> {
    Tanh.apply([x])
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
