//! Rows as complex vectors: the real parts, then the imaginary parts.

use burn::tensor::Tensor;

use super::primitive::Primitive;
use crate::host::{Host, HostTensor};
use crate::vectorised;

/// The element-wise product of `a` with `b`, or with its conjugate. All three are `[n, 2k]`.
pub fn complex_product(a: Tensor<2>, b: Tensor<2>, conjugate_b: bool) -> Tensor<2> {
    ComplexProduct { sign: if conjugate_b { -1.0 } else { 1.0 } }.apply([a, b])
}

pub(super) fn halves(rows: Tensor<2>) -> (Tensor<2>, Tensor<2>) {
    let half = rows.dims()[1] / 2;
    (rows.clone().narrow(1, 0, half), rows.narrow(1, half, half))
}

#[derive(Debug)]
struct ComplexProduct {
    /// Multiplies the imaginary parts of `b`.
    sign: f32,
}

/// The signs multiply the imaginary parts of `a` and of `b`.
fn multiply(a: &Host, a_sign: f32, b: &Host, b_sign: f32) -> Host {
    let half = a.width() / 2;
    let mut product = vec![0.0; a.len()];
    vectorised!(for ((out, a), b) in product.chunks_exact_mut(2 * half).zip(a.rows()).zip(b.rows()) {
        let (re, im) = out.split_at_mut(half);
        multiply_row(re, im, (a, a_sign), (b, b_sign));
    });
    a.sibling(product, a.dims())
}

#[inline(always)]
fn multiply_row(re: &mut [f32], im: &mut [f32], (a, a_sign): (&[f32], f32), (b, b_sign): (&[f32], f32)) {
    let half = re.len();
    let im = &mut im[..half];
    let a_re = &a[..half];
    let a_im = &a[half..][..half];
    let b_re = &b[..half];
    let b_im = &b[half..][..half];
    for i in 0..half {
        let a_im = a_sign * a_im[i];
        let b_im = b_sign * b_im[i];
        re[i] = a_re[i] * b_re[i] - a_im * b_im;
        im[i] = a_re[i] * b_im + a_im * b_re[i];
    }
}

impl Primitive<2> for ComplexProduct {
    type Saved = [Host; 2];

    fn composed(&self, [a, b]: [Tensor<2>; 2]) -> Tensor<2> {
        let (a_re, a_im) = halves(a);
        let (b_re, b_im) = halves(b);
        let b_im = b_im * self.sign;
        Tensor::cat(vec![a_re.clone() * b_re.clone() - a_im.clone() * b_im.clone(), a_re * b_im + a_im * b_re], 1)
    }

    #[cfg(feature = "wgpu")]
    fn on_gpu(&self, inputs: [Tensor<2>; 2]) -> Tensor<2> {
        super::on_gpu::complex_product(inputs, self.sign)
    }

    fn forward(&self, [a, b]: [Host; 2]) -> (Host, Self::Saved) {
        (multiply(&a, 1.0, &b, self.sign), [a, b])
    }

    fn backward(&self, [a, b]: Self::Saved, gradient: Host) -> [Host; 2] {
        [multiply(&gradient, 1.0, &b, -self.sign), multiply(&gradient, self.sign, &a, -self.sign)]
    }
}
