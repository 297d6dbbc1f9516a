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

/// The rows that have a gradient.
#[derive(Clone, Copy, Debug)]
pub struct Touched<'a> {
    /// Distinct. None for all rows in order.
    pub rows: Option<&'a CubeTensor>,
    /// Where the parts of each row's gradient start, and where the last ones end. None if each has one.
    pub starts: Option<&'a CubeTensor>,
    pub gradient: &'a CubeTensor,
}

impl Touched<'_> {
    pub(crate) fn count(self) -> usize {
        self.rows.map_or(dims(self.gradient)[0], |rows| rows.meta.num_elements())
    }

    pub(crate) fn argument(self) -> GradientsLaunch {
        let Self { rows, starts, gradient } = self;
        let width = dims(gradient)[1];
        let [rows_or_filler, starts_or_filler] = [rows, starts].map(|list| optional(list, gradient));
        GradientsLaunch::new(
            by_row(gradient),
            rows_or_filler,
            starts_or_filler,
            self.count(),
            width,
            rows.is_some(),
            starts.is_some(),
        )
    }
}

#[derive(CubeLaunch, CubeType)]
pub(crate) struct Gradients {
    values: Box<[f32]>,
    rows: Box<[u32]>,
    starts: Box<[u32]>,
    count: usize,
    width: usize,
    #[cube(comptime)]
    has_rows: bool,
    #[cube(comptime)]
    has_parts: bool,
}

#[cube]
impl Gradients {
    /// The width, or 0 for a thread that is left over.
    pub(crate) fn columns(&self, row: usize) -> usize {
        select(row < self.count, self.width, 0usize)
    }

    /// In the table.
    pub(crate) fn place(&self, row: usize, column: usize) -> usize {
        let mut own = row;
        if comptime!(self.has_rows) {
            own = self.rows[row] as usize;
        }
        own * self.width + column
    }

    pub(crate) fn whole(&self, row: usize, column: usize) -> f32 {
        let mut sum = 0.0f32;
        if comptime!(self.has_parts) {
            for part in self.starts[row] as usize..self.starts[row + 1] as usize {
                sum += self.values[part * self.width + column];
            }
        } else {
            sum = self.values[row * self.width + column];
        }
        sum
    }
}

/// `table`, or a copy if anything else can read it.
pub(crate) fn writable(table: CubeTensor) -> CubeTensor {
    into_contiguous(if table.can_mut() { table } else { table.copy() })
}

/// `tables` are the weights and then their state.
pub fn update(tables: Vec<CubeTensor>, touched: Touched<'_>, rule: Rule) -> Vec<CubeTensor> {
    let tables: Vec<CubeTensor> = tables.into_iter().map(writable).collect();
    let gradient = touched.gradient;
    let width = dims(gradient)[1];
    // Only the length of a step needs a team. Otherwise each number has a thread.
    let team = rule.longest.filter(|_| tables.len() == 1).map(|_| lanes_for(width));
    let lanes = team.unwrap_or(width);
    updated::launch(
        &gradient.client,
        grid(touched.count() * lanes),
        cube(),
        raw(&tables[0]),
        optional(tables.get(1), gradient),
        optional(tables.get(2), gradient),
        touched.argument(),
        lanes,
        rule.size,
        rule.longest.unwrap_or(0.0),
        rule.epsilon,
        rule.decays[0],
        rule.decays[1],
        tables.len() - 1,
        team,
    );
    tables
}

#[cube(launch)]
fn updated(
    weights: &mut [f32],
    first_state: &mut [f32],
    second_state: &mut [f32],
    gradients: Gradients,
    lanes: usize,
    size: f32,
    longest: f32,
    epsilon: f32,
    first_decay: f32,
    second_decay: f32,
    #[comptime] states: usize,
    #[comptime] team: Option<usize>,
) {
    let row = ABSOLUTE_POS / lanes;
    let lane = ABSOLUTE_POS % lanes;
    let end = gradients.columns(row);
    let mut rate = size;
    if comptime!(team.is_some()) {
        let mut squares = 0.0f32;
        for column in range_stepped(lane, end, lanes) {
            let g = gradients.whole(row, column);
            squares += g * g;
        }
        let length = combine(squares, comptime!(team.unwrap()), false).sqrt();
        rate = select(size * length > longest, longest / length, size);
    }
    for column in range_stepped(lane, end, lanes) {
        let place = gradients.place(row, column);
        let g = gradients.whole(row, column);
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
