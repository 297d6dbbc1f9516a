//! Rows as complex vectors: the real parts, then the imaginary parts.

use burn_cubecl::tensor::CubeTensor;
use cubecl::prelude::*;

use crate::launch::{by_row, cube, dims, grid, output, raw};

/// The element-wise product. `sign` multiplies the imaginary parts of `b`.
pub fn complex_product(a: &CubeTensor, b: &CubeTensor, sign: f32) -> CubeTensor {
    let [rows, width] = dims(a);
    let out = output(a, [rows, width]);
    let count = rows * width / 2;
    multiplied::launch(&out.client, grid(count), cube(), by_row(a), by_row(b), raw(&out), sign, count, width / 2);
    out
}

/// The gradients of `a` and `b`, given that of their [`complex_product`].
pub fn complex_gradients(a: &CubeTensor, b: &CubeTensor, sign: f32, gradient: &CubeTensor) -> [CubeTensor; 2] {
    let [rows, width] = dims(a);
    let [of_a, of_b] = [a, b].map(|input| output(input, [rows, width]));
    let count = rows * width / 2;
    let gradient = by_row(gradient);
    derived::launch(
        &a.client,
        grid(count),
        cube(),
        by_row(a),
        by_row(b),
        gradient,
        raw(&of_a),
        raw(&of_b),
        sign,
        count,
        width / 2,
    );
    [of_a, of_b]
}

/// This thread's number. The signs multiply the imaginary parts.
#[cube]
fn multiply(a: &[f32], a_sign: f32, b: &[f32], b_sign: f32, out: &mut [f32], half: usize) {
    let re = ABSOLUTE_POS + ABSOLUTE_POS / half * half;
    let a_im = a_sign * a[re + half];
    let b_im = b_sign * b[re + half];
    out[re] = a[re] * b[re] - a_im * b_im;
    out[re + half] = a[re] * b_im + a_im * b[re];
}

#[cube(launch)]
fn multiplied(a: &[f32], b: &[f32], out: &mut [f32], sign: f32, count: usize, half: usize) {
    if ABSOLUTE_POS < count {
        multiply(a, 1.0f32, b, sign, out, half);
    }
}

#[cube(launch)]
fn derived(
    a: &[f32],
    b: &[f32],
    gradient: &[f32],
    of_a: &mut [f32],
    of_b: &mut [f32],
    sign: f32,
    count: usize,
    half: usize,
) {
    if ABSOLUTE_POS < count {
        multiply(gradient, 1.0f32, b, -sign, of_a, half);
        multiply(gradient, sign, a, -sign, of_b, half);
    }
}
