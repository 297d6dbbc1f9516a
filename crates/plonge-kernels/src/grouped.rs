//! Sums over the rows of a group. A long sum is cut into parts, so that no thread walks all of it.

use burn_cubecl::tensor::CubeTensor;
use cubecl::prelude::*;

use crate::launch::{by_row, cube, dims, grid, optional, output, raw};
use crate::term::{Term, slope};

/// The most rows that are never cut into parts.
const SHORT: usize = 64;
/// Each part is a copy of the whole result, and a result of this many numbers has threads enough.
const BUSY_THREADS: usize = 1 << 22;

/// Two matrices come in groups of this many consecutive rows, and each owner meets each item of its group. The pairs
/// form a matrix with a row for each owner.
#[derive(Clone, Copy, Debug)]
pub struct Groups {
    pub owners: usize,
    pub items: usize,
}

/// The side that gets a sum.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    Owners,
    Items,
}

impl Groups {
    /// For each row of `side`, the sum of the `others` that it meets, each times the weight of their pair. Given the
    /// side's own rows and a term, it sums the derivatives of that term instead.
    pub fn sum(
        self,
        side: Side,
        own: Option<(&CubeTensor, Term)>,
        others: &CubeTensor,
        weights: &CubeTensor,
    ) -> CubeTensor {
        let (in_group, count) =
            if side == Side::Owners { (self.owners, self.items) } else { (self.items, self.owners) };
        let [other_rows, width] = dims(others);
        let shape = [other_rows / count * in_group, width];
        let sums = Sums { shape, in_group, count, parts: parts(count, shape) };
        sum_parts(sums.launch(others, own, Some((weights, side))), shape)
    }
}

/// `[b, n]` to `[1, n]`.
pub fn column_sums(matrix: &CubeTensor) -> CubeTensor {
    let [count, width] = dims(matrix);
    let shape = [1, width];
    sum_parts(Sums { shape, in_group: 1, count, parts: parts(count, shape) }.launch(matrix, None, None), shape)
}

/// The sum of the matrices of this `shape` that lie one under another.
pub(crate) fn sum_parts(stacked: CubeTensor, shape: [usize; 2]) -> CubeTensor {
    if dims(&stacked) == shape {
        return stacked;
    }
    let count = dims(&stacked)[0] / shape[0];
    let sums = Sums { shape: [1, shape[0] * shape[1]], in_group: 1, count, parts: 1 }.launch(&stacked, None, None);
    CubeTensor::new_contiguous(sums.client, sums.device, shape.into(), sums.handle, sums.dtype)
}

fn parts(count: usize, [rows, width]: [usize; 2]) -> usize {
    if count > SHORT { count.isqrt().min(BUSY_THREADS.div_ceil((rows * width).max(1))) } else { 1 }
}

struct Sums {
    shape: [usize; 2],
    /// The rows of the result that share a group, and the rows that each of them sums.
    in_group: usize,
    count: usize,
    parts: usize,
}

impl Sums {
    fn launch(
        self,
        others: &CubeTensor,
        own: Option<(&CubeTensor, Term)>,
        weights: Option<(&CubeTensor, Side)>,
    ) -> CubeTensor {
        let Self { shape: [rows, width], in_group, count, parts } = self;
        let out = output(others, [parts * rows, width]);
        let own = own.filter(|&(_, term)| term != Term::Product);
        grouped::launch(
            &out.client,
            grid(parts * rows * width),
            cube(),
            by_row(others),
            optional(own.map(|(rows, _)| rows), others),
            optional(weights.map(|(weights, _)| weights), others),
            raw(&out),
            rows,
            width,
            parts,
            in_group,
            count,
            own.map(|(_, term)| term),
            weights.map(|(_, side)| side),
        );
        out
    }
}

#[cube(launch)]
fn grouped(
    others: &[f32],
    own: &[f32],
    weights: &[f32],
    out: &mut [f32],
    rows: usize,
    width: usize,
    parts: usize,
    in_group: usize,
    count: usize,
    #[comptime] term: Option<Term>,
    #[comptime] side: Option<Side>,
) {
    let column = ABSOLUTE_POS % width;
    let row = ABSOLUTE_POS / width % rows;
    let part = ABSOLUTE_POS / (width * rows);
    if part < parts {
        let span = count.div_ceil(parts);
        let first = row / in_group * count;
        let mut sum = 0.0f32;
        for i in part * span..min(part * span + span, count) {
            let mut value = others[(first + i) * width + column];
            if comptime!(term.is_some()) {
                value = slope(own[row * width + column], value, comptime!(term.unwrap()));
            }
            if comptime!(side == Some(Side::Owners)) {
                value *= weights[row * count + i];
            }
            if comptime!(side == Some(Side::Items)) {
                value *= weights[(first + i) * in_group + row % in_group];
            }
            sum += value;
        }
        out[ABSOLUTE_POS] = sum;
    }
}
