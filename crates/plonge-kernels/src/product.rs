//! Every row of one matrix with every row of another.
//!
//! A cube of 16 by 16 threads makes one square tile of the result. It copies 16 columns of its rows at a time into
//! shared memory, and each thread keeps one or four blocks of 4 by 4 sums in registers.

use burn_cubecl::kernel::into_contiguous;
use burn_cubecl::tensor::CubeTensor;
use cubecl::prelude::*;

use crate::grouped::sum_parts;
use crate::launch::{UNITS, cube, dims, grid, optional, output, raw};
use crate::term::{Term, add_term};

type Quad = Vector<f32, Const<4>>;

/// A large card needs about this many cubes to be busy. With fewer tiles, the columns are cut into parts too.
const BUSY_CUBES: usize = 256;
const NARROWEST_PART: usize = 128;
const SHORT_ROWS: usize = 1024;

/// `[m, n]` from `a` `[m, k]` and `b` `[n, k]`. Neither is copied if it is a transposed view.
pub fn of_all_pairs(a: &CubeTensor, b: &CubeTensor, term: Term) -> CubeTensor {
    launch(a, b, None, term)
}

/// The products of all pairs, with `bias` `[1, n]` added to each row.
pub fn products_with_bias(a: &CubeTensor, b: &CubeTensor, bias: &CubeTensor) -> CubeTensor {
    launch(a, b, Some(bias), Term::Product)
}

fn launch(a: &CubeTensor, b: &CubeTensor, bias: Option<&CubeTensor>, term: Term) -> CubeTensor {
    let [m, depth] = dims(a);
    let [n, _] = dims(b);
    let tiles = |quads: usize| m.div_ceil(64 * quads) * n.div_ceil(64 * quads);
    // A product with short rows is not worth the second launch.
    let most_parts = if depth > SHORT_ROWS { depth.div_ceil(NARROWEST_PART) } else { 1 };
    let quads = if m.min(n) > 64 && tiles(2) * most_parts >= BUSY_CUBES { 2 } else { 1 };
    let parts = (BUSY_CUBES / tiles(quads).max(1)).clamp(1, most_parts);
    let out = output(a, [parts * m, n]);
    let [(a, a_by_row), (b, b_by_row)] = [a, b].map(laid_out);
    tiled::launch(
        &out.client,
        grid(parts * tiles(quads) * UNITS),
        cube(),
        raw(&a),
        raw(&b),
        optional(bias, &b),
        raw(&out),
        m,
        n,
        depth,
        parts,
        a_by_row,
        b_by_row,
        bias.is_some(),
        quads,
        term,
    );
    sum_parts(out, [m, n])
}

/// The matrix, stored row by row or else column by column, and whether it is the first.
fn laid_out(matrix: &CubeTensor) -> (CubeTensor, bool) {
    let is_transposed = !matrix.is_contiguous() && matrix.meta.strides()[..] == [1, dims(matrix)[0]];
    if is_transposed { (matrix.clone(), false) } else { (into_contiguous(matrix.clone()), true) }
}

/// One column of four rows from `first` on, with zeros past the last row and from the column `end`.
#[cube]
fn fetch(
    values: &[f32],
    first: usize,
    column: usize,
    rows: usize,
    depth: usize,
    end: usize,
    #[comptime] by_row: bool,
) -> Quad {
    let mut quad = Quad::new(0.0f32);
    #[unroll]
    for i in 0..4usize {
        if first + i < rows && column < end {
            let place = if by_row { (first + i) * depth + column } else { column * rows + first + i };
            quad.insert(i, values[place]);
        }
    }
    quad
}

#[cube(launch)]
fn tiled(
    a: &[f32],
    b: &[f32],
    bias: &[f32],
    out: &mut [f32],
    m: usize,
    n: usize,
    depth: usize,
    parts: usize,
    #[comptime] a_by_row: bool,
    #[comptime] b_by_row: bool,
    #[comptime] has_bias: bool,
    #[comptime] quads: usize,
    #[comptime] term: Term,
) {
    let side = comptime!(64 * quads);
    let across = n.div_ceil(side);
    let down = m.div_ceil(side);
    let left = CUBE_POS % across * side;
    let top = CUBE_POS / across % down * side;
    let part = CUBE_POS / (across * down);
    let span = depth.div_ceil(parts);
    let mut column = part * span;
    let end = min(column + span, depth);

    // Neighbouring threads fetch neighbouring addresses.
    let low = UNIT_POS as usize % 16;
    let high = UNIT_POS as usize / 16;
    let a_column = if a_by_row { low } else { high };
    let a_quad = if a_by_row { high } else { low };
    let b_column = if b_by_row { low } else { high };
    let b_quad = if b_by_row { high } else { low };
    // The spare quad spreads a column over the memory's banks.
    let pitch = comptime!(16 * quads + 1);
    let mut a_tile = Shared::<[Quad]>::new_slice(comptime!(16 * pitch));
    let mut b_tile = Shared::<[Quad]>::new_slice(comptime!(16 * pitch));
    let mut a_next = Array::<Quad>::new(quads);
    let mut b_next = Array::<Quad>::new(quads);
    let mut sums = Array::<f32>::new(comptime!(16 * quads * quads));
    #[unroll]
    for i in 0..comptime!(16 * quads * quads) {
        sums[i] = 0.0;
    }
    #[unroll]
    for i in 0..quads {
        a_next[i] = fetch(a, top + 4 * (a_quad + 16 * i), column + a_column, m, depth, end, a_by_row);
        b_next[i] = fetch(b, left + 4 * (b_quad + 16 * i), column + b_column, n, depth, end, b_by_row);
    }

    while column < end {
        #[unroll]
        for i in 0..quads {
            a_tile[a_column * pitch + a_quad + 16 * i] = a_next[i];
            b_tile[b_column * pitch + b_quad + 16 * i] = b_next[i];
        }
        sync_cube();
        // The next columns arrive while these are multiplied.
        column += 16;
        #[unroll]
        for i in 0..quads {
            a_next[i] = fetch(a, top + 4 * (a_quad + 16 * i), column + a_column, m, depth, end, a_by_row);
            b_next[i] = fetch(b, left + 4 * (b_quad + 16 * i), column + b_column, n, depth, end, b_by_row);
        }
        for k in 0..16usize {
            #[unroll]
            for block in 0..comptime!(quads * quads) {
                let of_a = a_tile[k * pitch + high + comptime!(16 * (block / quads))];
                let of_b = b_tile[k * pitch + low + comptime!(16 * (block % quads))];
                #[unroll]
                for i in 0..16usize {
                    let place = comptime!(16 * block + i);
                    sums[place] =
                        add_term(sums[place], of_a.extract(comptime!(i / 4)), of_b.extract(comptime!(i % 4)), term);
                }
            }
        }
        sync_cube();
    }

    #[unroll]
    for place in 0..comptime!(16 * quads * quads) {
        let i = top + 4 * high + comptime!(64 * (place / 16 / quads) + place % 16 / 4);
        let j = left + 4 * low + comptime!(64 * (place / 16 % quads) + place % 4);
        if i < m && j < n && part < parts {
            let mut sum = sums[place];
            if has_bias {
                sum += select(part == 0, bias[j], 0.0f32);
            }
            out[(part * m + i) * n + j] = sum;
        }
    }
}
