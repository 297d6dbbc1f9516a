//! The inverse hyperbolic cosine, in the form that is exact near 1.

use burn::tensor::Tensor;

use super::primitive::Primitive;
use super::simd;
use crate::host::Host;
use crate::vectorised;

/// Added under the root, which has no derivative at zero.
const FLOOR: f32 = 1e-30;

/// acosh(1 + x) for x ≥ 0.
pub fn acosh_1p(x: Tensor<2>) -> Tensor<2> {
    Acosh1p.apply([x])
}

#[derive(Debug)]
struct Acosh1p;

impl Primitive<1> for Acosh1p {
    /// The sinh of the result, whose inverse is the derivative.
    type Saved = Vec<f32>;

    fn composed(&self, [x]: [Tensor<2>; 1]) -> Tensor<2> {
        // Two roots, since x² may not fit an f32.
        (x.clone() + (x.clone() + FLOOR).sqrt() * (x + 2.0).sqrt()).log1p()
    }

    #[cfg(feature = "wgpu")]
    fn on_gpu(&self, [x]: [Tensor<2>; 1]) -> Tensor<2> {
        super::on_gpu::function(x, plonge_kernels::Function::Acosh1p, [FLOOR, 0.0])
    }

    fn forward(&self, [mut values]: [Host; 1]) -> (Host, Vec<f32>) {
        let mut sinhs = vec![0.0; values.len()];
        vectorised!(for (x, sinh) in values.iter_mut().zip(&mut sinhs) {
            *sinh = if *x > 1e18 { *x } else { ((*x + FLOOR) * (*x + 2.0)).sqrt() };
            *x = simd::ln_1p(*x + *sinh);
        });
        (values, sinhs)
    }

    fn backward(&self, sinhs: Vec<f32>, mut gradient: Host) -> [Host; 1] {
        vectorised!(for (gradient, sinh) in gradient.iter_mut().zip(&sinhs) {
            *gradient /= sinh;
        });
        [gradient]
    }
}
