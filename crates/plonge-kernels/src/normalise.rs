//! Each row at mean 0 and variance 1.

use burn_cubecl::tensor::CubeTensor;
use cubecl::prelude::*;

use crate::launch::{by_row, cube, dims, grid, output, raw};
use crate::team::{combine, lanes_for};

/// The result, and what each row was multiplied by. `epsilon` is added to the variance.
pub fn normalise(x: &CubeTensor, epsilon: f32) -> [CubeTensor; 2] {
    let [rows, width] = dims(x);
    let [out, scales] = [width, 1].map(|width| output(x, [rows, width]));
    let lanes = lanes_for(width);
    normalised::launch(
        &x.client,
        grid(rows * lanes),
        cube(),
        by_row(x),
        raw(&out),
        raw(&scales),
        rows,
        width,
        epsilon,
        lanes,
    );
    [out, scales]
}

/// That of the input, given what [`normalise`] gave and the `gradient` of its result.
pub fn normalise_gradient([result, scales]: &[CubeTensor; 2], gradient: &CubeTensor) -> CubeTensor {
    let [rows, width] = dims(result);
    let out = output(result, [rows, width]);
    let lanes = lanes_for(width);
    derived::launch(
        &out.client,
        grid(rows * lanes),
        cube(),
        raw(result),
        raw(scales),
        by_row(gradient),
        raw(&out),
        rows,
        width,
        lanes,
    );
    out
}

#[cube(launch)]
fn normalised(
    x: &[f32],
    out: &mut [f32],
    scales: &mut [f32],
    rows: usize,
    width: usize,
    epsilon: f32,
    #[comptime] lanes: usize,
) {
    let row = ABSOLUTE_POS / lanes;
    let start = row * width + ABSOLUTE_POS % lanes;
    let end = select(row < rows, (row + 1) * width, 0usize);
    let mut sum = 0.0f32;
    for place in range_stepped(start, end, lanes) {
        sum += x[place];
    }
    let mean = combine(sum, lanes, false) / f32::cast_from(width);
    let mut squares = 0.0f32;
    for place in range_stepped(start, end, lanes) {
        squares += (x[place] - mean) * (x[place] - mean);
    }
    let scale = (combine(squares, lanes, false) / f32::cast_from(width) + epsilon).sqrt().recip();
    for place in range_stepped(start, end, lanes) {
        out[place] = (x[place] - mean) * scale;
    }
    if row < rows && start == row * width {
        scales[row] = scale;
    }
}

#[cube(launch)]
fn derived(
    result: &[f32],
    scales: &[f32],
    gradient: &[f32],
    out: &mut [f32],
    rows: usize,
    width: usize,
    #[comptime] lanes: usize,
) {
    let row = ABSOLUTE_POS / lanes;
    let start = row * width + ABSOLUTE_POS % lanes;
    let end = select(row < rows, (row + 1) * width, 0usize);
    let mut sum = 0.0f32;
    let mut product = 0.0f32;
    for place in range_stepped(start, end, lanes) {
        sum += gradient[place];
        product += gradient[place] * result[place];
    }
    let mean = combine(sum, lanes, false) / f32::cast_from(width);
    let along = combine(product, lanes, false) / f32::cast_from(width);
    for place in range_stepped(start, end, lanes) {
        out[place] = scales[row] * (gradient[place] - mean - along * result[place]);
    }
}
