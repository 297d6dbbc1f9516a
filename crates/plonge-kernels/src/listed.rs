//! Sums over rows that are listed.

use burn_cubecl::tensor::CubeTensor;
use cubecl::prelude::*;

use crate::launch::{by_row, cube, dims, grid, optional, output, raw};

/// Lists of pairs, each of which names a row. One thread walks a list, so none should be long.
#[derive(Clone, Copy, Debug)]
pub struct Lists<'a> {
    /// Where each list starts in `pairs`, and where the last one ends.
    pub starts: &'a CubeTensor,
    /// None if the pairs are in order.
    pub pairs: Option<&'a CubeTensor>,
    /// The row of each pair, or None if that is its own number.
    pub rows: Option<&'a CubeTensor>,
    pub weights: Option<&'a CubeTensor>,
}

/// How many blocks one sum can take on the device of `like`. An adapter may allow a kernel as few as eight buffers.
pub fn most_blocks(like: &CubeTensor) -> usize {
    (like.client.properties().hardware.max_bindings as usize).saturating_sub(5).clamp(3, 8)
}

/// A row for each list. The `blocks` count as one matrix.
pub fn sum_lists(blocks: &[CubeTensor], Lists { starts, pairs, rows, weights }: Lists<'_>) -> CubeTensor {
    let count = starts.meta.num_elements() - 1;
    let width = dims(&blocks[0])[1];
    let out = output(&blocks[0], [count, width]);
    let mut values = SequenceArg::new();
    let mut sizes = SequenceArg::new();
    for block in blocks {
        values.push(by_row(block));
        sizes.push(block.meta.num_elements());
    }
    listed::launch(
        &out.client,
        grid(count * width),
        cube(),
        values,
        sizes,
        raw(starts),
        optional(pairs, starts),
        optional(rows, starts),
        optional(weights, starts),
        raw(&out),
        count,
        width,
        pairs.is_some(),
        rows.is_some(),
        weights.is_some(),
    );
    out
}

#[cube(launch)]
fn listed(
    blocks: Sequence<Box<[f32]>>,
    sizes: Sequence<usize>,
    starts: &[u32],
    pairs: &[u32],
    rows: &[u32],
    weights: &[f32],
    out: &mut [f32],
    count: usize,
    width: usize,
    #[comptime] has_pairs: bool,
    #[comptime] has_rows: bool,
    #[comptime] has_weights: bool,
) {
    let list = ABSOLUTE_POS / width;
    if list < count {
        let mut sum = 0.0f32;
        for i in starts[list] as usize..starts[list + 1] as usize {
            let pair = if has_pairs { pairs[i] as usize } else { i };
            let row = if has_rows { rows[pair] as usize } else { pair };
            let place = row * width + ABSOLUTE_POS % width;
            let mut value = 0.0f32;
            let mut first = 0usize;
            #[unroll]
            for block in 0..blocks.len() {
                if place >= first && place < first + sizes[block] {
                    value = blocks[block][place - first];
                }
                first += sizes[block];
            }
            sum += if has_weights { weights[pair] * value } else { value };
        }
        out[ABSOLUTE_POS] = sum;
    }
}
