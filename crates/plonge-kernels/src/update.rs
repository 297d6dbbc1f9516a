//! An optimiser's step on some rows of a table, in place.

use burn_cubecl::kernel::into_contiguous;
use burn_cubecl::tensor::CubeTensor;
use cubecl::prelude::*;

use crate::launch::{by_row, cube, dims, grid, optional, raw};
use crate::team::{combine, lanes_for};

/// SGD if the weights have no state, Adagrad if they have one table of it, and Adam if they have two.
#[derive(Clone, Copy, Debug)]
pub struct Rule {
    pub size: f32,
    /// The furthest that SGD moves a row.
    pub longest: Option<f32>,
    pub epsilon: f32,
    /// Of Adam's two moments.
    pub decays: [f32; 2],
}

/// Distinct rows, whose gradients each come in consecutive parts.
#[derive(Clone, Copy, Debug)]
pub struct Touched<'a> {
    pub rows: &'a CubeTensor,
    /// Where the parts of each row start, and where the last ones end.
    pub starts: &'a CubeTensor,
}

/// `tables` are the weights and then their state. Without `touched`, the gradient has the shape of the weights.
pub fn update(
    tables: Vec<CubeTensor>,
    gradient: &CubeTensor,
    touched: Option<Touched<'_>>,
    rule: Rule,
) -> Vec<CubeTensor> {
    let own = |table: CubeTensor| into_contiguous(if table.can_mut() { table } else { table.copy() });
    let tables: Vec<CubeTensor> = tables.into_iter().map(own).collect();
    let [height, width] = dims(&tables[0]);
    let count = touched.map_or(height, |touched| touched.rows.meta.num_elements());
    // Only the length of a step needs a team. Otherwise each number has a thread.
    let team = rule.longest.filter(|_| tables.len() == 1).map(|_| lanes_for(width));
    let lanes = team.unwrap_or(width);
    updated::launch(
        &gradient.client,
        grid(count * lanes),
        cube(),
        raw(&tables[0]),
        optional(tables.get(1), gradient),
        optional(tables.get(2), gradient),
        by_row(gradient),
        optional(touched.map(|touched| touched.rows), gradient),
        optional(touched.map(|touched| touched.starts), gradient),
        count,
        width,
        lanes,
        rule.size,
        rule.longest.unwrap_or(0.0),
        rule.epsilon,
        rule.decays[0],
        rule.decays[1],
        tables.len() - 1,
        touched.is_some(),
        team,
    );
    tables
}

#[cube]
fn whole(
    gradient: &[f32],
    starts: &[u32],
    row: usize,
    column: usize,
    width: usize,
    #[comptime] is_listed: bool,
) -> f32 {
    let mut sum = 0.0f32;
    if is_listed {
        for part in starts[row] as usize..starts[row + 1] as usize {
            sum += gradient[part * width + column];
        }
    } else {
        sum = gradient[row * width + column];
    }
    sum
}

#[cube(launch)]
fn updated(
    weights: &mut [f32],
    first_state: &mut [f32],
    second_state: &mut [f32],
    gradient: &[f32],
    rows: &[u32],
    starts: &[u32],
    count: usize,
    width: usize,
    lanes: usize,
    size: f32,
    longest: f32,
    epsilon: f32,
    first_decay: f32,
    second_decay: f32,
    #[comptime] states: usize,
    #[comptime] is_listed: bool,
    #[comptime] team: Option<usize>,
) {
    let row = ABSOLUTE_POS / lanes;
    let lane = ABSOLUTE_POS % lanes;
    let end = select(row < count, width, 0usize);
    let mut rate = size;
    if comptime!(team.is_some()) {
        let mut squares = 0.0f32;
        for column in range_stepped(lane, end, lanes) {
            let g = whole(gradient, starts, row, column, width, is_listed);
            squares += g * g;
        }
        let length = combine(squares, comptime!(team.unwrap()), false).sqrt();
        rate = select(size * length > longest, longest / length, size);
    }
    for column in range_stepped(lane, end, lanes) {
        let place = if is_listed { rows[row] as usize } else { row } * width + column;
        let g = whole(gradient, starts, row, column, width, is_listed);
        if comptime!(states == 0) {
            weights[place] -= rate * g;
        } else if comptime!(states == 1) {
            let square = first_state[place] + g * g;
            first_state[place] = square;
            weights[place] -= rate * g / (square.sqrt() + epsilon);
        } else {
            let mean = first_state[place] * first_decay + g * (1.0 - first_decay);
            let square = second_state[place] * second_decay + g * g * (1.0 - second_decay);
            first_state[place] = mean;
            second_state[place] = square;
            weights[place] -= rate * mean / (square.sqrt() + epsilon);
        }
    }
}
