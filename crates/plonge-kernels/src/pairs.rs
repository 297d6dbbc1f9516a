//! Each row of one matrix with a few rows of another.

use burn_cubecl::tensor::CubeTensor;
use cubecl::prelude::*;

use crate::grouped::Groups;
use crate::launch::{by_row, cube, dims, grid, optional, output, raw};
use crate::team::{combine, lanes_for};
use crate::term::{Term, add_term, slope};

#[derive(Clone, Copy, Debug)]
pub enum Pairs<'a> {
    Grouped(Groups),
    /// The two rows of each pair. The result is one row.
    Listed {
        owners: &'a CubeTensor,
        items: &'a CubeTensor,
    },
}

pub fn of_pairs(owners: &CubeTensor, items: &CubeTensor, pairs: Pairs<'_>, term: Term) -> CubeTensor {
    let [rows, width] = dims(owners);
    let (shape, in_group, lists) = match pairs {
        Pairs::Grouped(groups) => ([rows, groups.items], groups.owners, None),
        Pairs::Listed { owners, items } => ([1, owners.meta.num_elements()], 1, Some([owners, items])),
    };
    let out = output(owners, shape);
    let count = shape[0] * shape[1];
    let lanes = lanes_for(width);
    paired::launch(
        &out.client,
        grid(count * lanes),
        cube(),
        by_row(owners),
        by_row(items),
        optional(lists.map(|[owners, _]| owners), owners),
        optional(lists.map(|[_, items]| items), owners),
        raw(&out),
        count,
        shape[1],
        in_group,
        width,
        lists.is_some(),
        lanes,
        term,
    );
    out
}

#[cube(launch)]
fn paired(
    owners: &[f32],
    items: &[f32],
    owner_of_pair: &[u32],
    item_of_pair: &[u32],
    out: &mut [f32],
    count: usize,
    each: usize,
    in_group: usize,
    width: usize,
    #[comptime] is_listed: bool,
    #[comptime] lanes: usize,
    #[comptime] term: Term,
) {
    let pair = ABSOLUTE_POS / lanes;
    let lane = ABSOLUTE_POS % lanes;
    let mut sum = 0.0f32;
    if pair < count {
        let owner = if is_listed { owner_of_pair[pair] as usize } else { pair / each };
        let item = if is_listed { item_of_pair[pair] as usize } else { owner / in_group * each + pair % each };
        for column in range_stepped(lane, width, lanes) {
            sum = add_term(sum, owners[owner * width + column], items[item * width + column], term);
        }
    }
    let sum = combine(sum, lanes, false);
    if pair < count && lane == 0 {
        out[pair] = sum;
    }
}

/// The gradients of `a` and `b`, where each row meets only the row of its own number.
pub fn row_pair_gradients(a: &CubeTensor, b: &CubeTensor, gradient: &CubeTensor, term: Term) -> [CubeTensor; 2] {
    let [rows, width] = dims(a);
    let [of_a, of_b] = [a, b].map(|input| output(input, [rows, width]));
    let count = rows * width;
    derived::launch(
        &a.client,
        grid(count),
        cube(),
        by_row(a),
        by_row(b),
        by_row(gradient),
        raw(&of_a),
        raw(&of_b),
        count,
        width,
        term,
    );
    [of_a, of_b]
}

#[cube(launch)]
fn derived(
    a: &[f32],
    b: &[f32],
    gradient: &[f32],
    of_a: &mut [f32],
    of_b: &mut [f32],
    count: usize,
    width: usize,
    #[comptime] term: Term,
) {
    if ABSOLUTE_POS < count {
        let factor = gradient[ABSOLUTE_POS / width];
        of_a[ABSOLUTE_POS] = factor * slope(a[ABSOLUTE_POS], b[ABSOLUTE_POS], term);
        of_b[ABSOLUTE_POS] = factor * slope(b[ABSOLUTE_POS], a[ABSOLUTE_POS], term);
    }
}
