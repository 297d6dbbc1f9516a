//! Functions of single numbers that would each take Burn many launches.

use burn_cubecl::tensor::CubeTensor;
use cubecl::prelude::*;

use crate::launch::{by_row, cube, dims, grid, optional, output, raw};

/// Each has two constants, a and b.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Function {
    /// x σ(a x + b x³)
    Gelu,
    /// acosh(1 + x), with a added under the root
    Acosh1p,
    /// -√(max(x, 0) + a)
    NegatedRoot,
}

impl Function {
    /// The function of each of `x`. Given the gradient of that, it is the gradient of `x`.
    pub fn of(self, [a, b]: [f32; 2], x: &CubeTensor, gradient: Option<&CubeTensor>) -> CubeTensor {
        let out = output(x, dims(x));
        let count = x.meta.num_elements();
        let is_backward = gradient.is_some();
        mapped::launch(
            &out.client,
            grid(count),
            cube(),
            by_row(x),
            optional(gradient, x),
            raw(&out),
            count,
            a,
            b,
            self,
            is_backward,
        );
        out
    }
}

/// ln(1 + x). An adapter's logarithm is too coarse near 1, where the series takes over.
#[cube]
fn ln_1p(x: f32) -> f32 {
    let series = x - x * x * 0.5 + x * x * x / 3.0 - x * x * x * x * 0.25;
    select(x < 0.03, series, (x + 1.0).ln())
}

#[cube]
pub(crate) fn softplus(x: f32) -> f32 {
    select(x <= 0.0, 0.0f32, x) + ln_1p((-x.abs()).exp())
}

#[cube]
pub(crate) fn sigmoid(x: f32) -> f32 {
    let small = (-x.abs()).exp();
    select(x > 0.0, 1.0f32, small) / (1.0 + small)
}

#[cube(launch)]
fn mapped(
    values: &[f32],
    gradient: &[f32],
    out: &mut [f32],
    count: usize,
    a: f32,
    b: f32,
    #[comptime] function: Function,
    #[comptime] is_backward: bool,
) {
    if ABSOLUTE_POS < count {
        let x = values[ABSOLUTE_POS];
        let result = match function {
            Function::Gelu => {
                let gate = sigmoid(x * (a + b * x * x));
                if is_backward { gate + x * (gate - gate * gate) * (a + b * x * x * 3.0) } else { x * gate }
            }
            Function::Acosh1p => {
                // Two roots, since x² may not fit an f32.
                let sinh = (x + a).sqrt() * (x + 2.0).sqrt();
                if is_backward { sinh.recip() } else { ln_1p(x + sinh) }
            }
            Function::NegatedRoot => {
                let root = (select(x < 0.0, 0.0f32, x) + a).sqrt();
                if is_backward { select(x <= 0.0, 0.0f32, -root.recip() * 0.5) } else { -root }
            }
        };
        out[ABSOLUTE_POS] = if is_backward { gradient[ABSOLUTE_POS] * result } else { result };
    }
}

/// |w| ln(1 + e^(-sign(w) x)) for each of `x` and its weight. Given the gradient of that, it is the gradient of `x`.
pub fn logistic(x: &CubeTensor, weights: &CubeTensor, gradient: Option<&CubeTensor>) -> CubeTensor {
    let out = output(x, dims(x));
    let count = x.meta.num_elements();
    judged::launch(
        &out.client,
        grid(count),
        cube(),
        by_row(x),
        raw(weights),
        optional(gradient, x),
        raw(&out),
        count,
        gradient.is_some(),
    );
    out
}

#[cube(launch)]
fn judged(
    values: &[f32],
    weights: &[f32],
    gradient: &[f32],
    out: &mut [f32],
    count: usize,
    #[comptime] is_backward: bool,
) {
    if ABSOLUTE_POS < count {
        let weight = weights[ABSOLUTE_POS];
        let x = select(weight > 0.0, -values[ABSOLUTE_POS], values[ABSOLUTE_POS]);
        out[ABSOLUTE_POS] =
            if is_backward { -weight * sigmoid(x) * gradient[ABSOLUTE_POS] } else { weight.abs() * softplus(x) };
    }
}

/// A number is multiplied by `kept`, or by zero where a hash of `key` and its place is below `bar`.
#[derive(Clone, Copy, Debug)]
pub struct Dropout {
    pub key: u64,
    pub bar: u32,
    pub kept: f32,
}

impl Dropout {
    pub fn of(self, x: &CubeTensor) -> CubeTensor {
        let out = output(x, dims(x));
        let count = x.meta.num_elements();
        dropped::launch(&out.client, grid(count), cube(), by_row(x), raw(&out), count, self.argument());
        out
    }

    pub(crate) fn argument(self) -> MaskLaunch {
        MaskLaunch::new(self.key as u32, (self.key >> 32) as u32, self.bar, self.kept)
    }
}

#[derive(CubeLaunch, CubeType)]
pub(crate) struct Mask {
    low_key: u32,
    high_key: u32,
    bar: u32,
    kept: f32,
}

#[cube]
impl Mask {
    pub(crate) fn factor(&self, place: usize) -> f32 {
        let mut hash = ((place as u32 + self.low_key) * 0x9e37_79b1u32) ^ self.high_key;
        hash = (hash ^ (hash >> 16)) * 0x7feb_352du32;
        hash = (hash ^ (hash >> 15)) * 0x846c_a68bu32;
        select(hash < self.bar, 0.0f32, self.kept)
    }
}

#[cube(launch)]
fn dropped(values: &[f32], out: &mut [f32], count: usize, mask: Mask) {
    if ABSOLUTE_POS < count {
        out[ABSOLUTE_POS] = values[ABSOLUTE_POS] * mask.factor(ABSOLUTE_POS);
    }
}
