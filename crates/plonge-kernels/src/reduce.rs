//! Rows reduced to one number each, with some of their columns left out.

use std::f32::consts::SQRT_2;

use burn_cubecl::tensor::CubeTensor;
use cubecl::prelude::*;

use crate::formula::{Formula, addend, derivative, partner};
use crate::launch::{by_row, cube, dims, grid, optional, output, raw};
use crate::team::{combine, lanes_for};

#[derive(Clone, Debug)]
pub struct Reduction {
    pub formula: Formula,
    /// A number for each column, added before the formula.
    pub bias: Option<CubeTensor>,
    /// The id of each column, and the id that each row leaves out.
    pub mask: Option<[CubeTensor; 2]>,
    /// Stands for an element that is left out.
    pub neutral: f32,
}

impl Reduction {
    /// `[b, n]` to `[b, 1]`.
    pub fn forward(&self, x: &CubeTensor) -> CubeTensor {
        let [rows, width] = dims(x);
        let out = output(x, [rows, 1]);
        let lanes = lanes_for(width);
        reduced::launch(
            &out.client,
            grid(rows * lanes),
            cube(),
            self.elements(x),
            raw(&out),
            rows,
            lanes,
            self.formula,
        );
        out
    }

    /// The gradient of `x`, given the `result` and its gradient.
    pub fn backward(&self, x: &CubeTensor, result: &CubeTensor, gradient: &CubeTensor) -> CubeTensor {
        let [rows, width] = dims(x);
        let out = output(x, [rows, width]);
        derived::launch(
            &out.client,
            grid(rows * width),
            cube(),
            self.elements(x),
            by_row(result),
            raw(gradient),
            gradient.meta.strides()[0],
            raw(&out),
            rows,
            self.formula,
        );
        out
    }

    fn elements(&self, x: &CubeTensor) -> ElementsLaunch {
        ElementsLaunch::new(
            by_row(x),
            optional(self.bias.as_ref(), x),
            optional(self.mask.as_ref().map(|[ids, _]| ids), x),
            optional(self.mask.as_ref().map(|[_, left_out]| left_out), x),
            dims(x)[1],
            self.neutral,
            self.bias.is_some(),
            self.mask.is_some(),
        )
    }
}

#[derive(CubeLaunch, CubeType)]
struct Elements {
    x: Box<[f32]>,
    bias: Box<[f32]>,
    ids: Box<[u32]>,
    left_out: Box<[u32]>,
    width: usize,
    neutral: f32,
    #[cube(comptime)]
    has_bias: bool,
    #[cube(comptime)]
    has_mask: bool,
}

#[cube]
impl Elements {
    fn at(&self, row: usize, column: usize) -> f32 {
        let mut value = self.x[row * self.width + column];
        if comptime!(self.has_bias) {
            value += self.bias[column];
        }
        if comptime!(self.has_mask) {
            value = select(self.ids[column] == self.left_out[row], self.neutral, value);
        }
        value
    }

    fn other(&self, row: usize, column: usize) -> f32 {
        self.at(row, partner(column, self.width))
    }
}

#[cube(launch)]
fn reduced(elements: Elements, out: &mut [f32], rows: usize, #[comptime] lanes: usize, #[comptime] formula: Formula) {
    let row = ABSOLUTE_POS / lanes;
    let lane = ABSOLUTE_POS % lanes;
    let end = select(row < rows, elements.width, 0usize);
    let mut largest = 0.0f32;
    if comptime!(formula == Formula::LogSumExp) {
        largest = elements.neutral;
        for column in range_stepped(lane, end, lanes) {
            largest = max(largest, elements.at(row, column));
        }
        largest = combine(largest, lanes, true);
    }
    let mut sum = 0.0f32;
    for column in range_stepped(lane, end, lanes) {
        sum += addend(elements.at(row, column) - largest, elements.other(row, column), formula);
    }
    let sum = combine(sum, lanes, false);
    if row < rows && lane == 0 {
        out[row] = if comptime!(formula == Formula::LogSumExp) {
            largest + sum.ln()
        } else if comptime!(formula == Formula::Conformal) {
            SQRT_2 / (1.0 - sum)
        } else {
            sum
        };
    }
}

#[cube(launch)]
fn derived(
    elements: Elements,
    result: &[f32],
    gradient: &[f32],
    gradient_stride: usize,
    out: &mut [f32],
    rows: usize,
    #[comptime] formula: Formula,
) {
    let row = ABSOLUTE_POS / elements.width;
    let column = ABSOLUTE_POS % elements.width;
    if row < rows {
        let x = elements.at(row, column);
        let other = elements.other(row, column);
        let slope = if comptime!(formula == Formula::LogSumExp) {
            select(x == elements.neutral, 0.0f32, derivative(x - result[row], other, formula))
        } else if comptime!(formula == Formula::Conformal) {
            derivative(x, other, formula) * result[row] * result[row] / SQRT_2
        } else {
            derivative(x, other, formula)
        };
        out[ABSOLUTE_POS] = slope * gradient[row * gradient_stride];
    }
}
