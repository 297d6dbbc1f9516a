//! Summing, on a CPU, the gradients of rows that a step used more than once.

use std::ops::Range;

use burn::tensor::Tensor;

use crate::block::{Block, occurrences};
use crate::host::{Host, HostTensor, Real, with_real};

const ALL_ROWS: Range<u32> = 0..u32::MAX;

/// The ids that [`even_ranges`] looks at for each range.
const SAMPLES_PER_RANGE: usize = 24;

/// A table's row in the high half, and which gradient is meant in the low half. Sorting these
/// groups a row's gradients and keeps their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Occurrence(u64);

impl Occurrence {
    pub fn row(self) -> usize {
        (self.0 >> 32) as usize
    }
}

/// The gradients of a range of rows.
pub(super) struct Repeats<'a, T> {
    sorted: Vec<Occurrence>,
    gradients: Vec<&'a [T]>,
}

impl<'a, T: Real> Repeats<'a, T> {
    /// `values` are those of the `blocks`.
    pub fn new(blocks: &[&Block], values: &'a [Host<T>], rows: &Range<u32>) -> Self {
        let mut sorted = Vec::new();
        let mut gradients = Vec::new();
        for (block, values) in blocks.iter().zip(values) {
            let width = values.width();
            let values = &**values;
            for (place, &row) in block.ids.iter().enumerate().filter(|(_, row)| rows.contains(row)) {
                sorted.push(Occurrence((u64::from(row) << 32) | gradients.len() as u64));
                gradients.push(&values[place * width..][..width]);
            }
        }
        sorted.sort_unstable();
        Self { sorted, gradients }
    }

    /// The occurrences of each row.
    pub fn runs(&self) -> impl Iterator<Item = &[Occurrence]> {
        self.sorted.chunk_by(|a, b| a.row() == b.row())
    }

    #[inline(always)]
    pub fn gradient(&self, occurrence: Occurrence) -> &'a [T] {
        self.gradients[occurrence.0 as u32 as usize]
    }

    /// The whole gradient of one row, kept in `scratch` if it takes any adding.
    #[inline(always)]
    pub fn sum<'b>(&'b self, run: &[Occurrence], scratch: &'b mut [T]) -> &'b [T] {
        if let [only] = run {
            return self.gradient(*only);
        }
        scratch.copy_from_slice(self.gradient(run[0]));
        for &occurrence in &run[1..] {
            for (sum, &term) in scratch.iter_mut().zip(self.gradient(occurrence)) {
                *sum += term;
            }
        }
        scratch
    }
}

/// All rows in at most `count` ascending ranges, which hold similar shares of the blocks' ids. They come from a sample,
/// so that each thread can sort its own range.
pub(super) fn even_ranges(blocks: &[&Block], count: usize) -> Vec<Range<u32>> {
    let stride = (occurrences(blocks) / (count * SAMPLES_PER_RANGE)).max(1);
    let mut sample: Vec<u32> = blocks.iter().flat_map(|block| block.ids.iter().step_by(stride)).copied().collect();
    sample.sort_unstable();
    let inner = (1..count).filter_map(|range| sample.get(range * sample.len() / count).copied());
    let mut cuts: Vec<u32> = [ALL_ROWS.start].into_iter().chain(inner).chain([ALL_ROWS.end]).collect();
    cuts.dedup();
    cuts.windows(2).map(|pair| pair[0]..pair[1]).collect()
}

/// The distinct rows of some `blocks`, ascending, and the sum of each one's values.
pub(crate) fn sum_repeats(blocks: &[&Block]) -> (Vec<u32>, Tensor<2>) {
    with_real!(blocks[0].values, T => sum_as::<T>(blocks))
}

fn sum_as<T: Real>(blocks: &[&Block]) -> (Vec<u32>, Tensor<2>) {
    let values: Vec<Host<T>> = blocks.iter().map(|block| Host::of(block.values.clone())).collect();
    let repeats = Repeats::new(blocks, &values, &ALL_ROWS);
    let width = values[0].width();
    let mut ids = Vec::new();
    let mut sums = Vec::with_capacity(repeats.sorted.len() * width);
    let mut scratch = vec![T::ZERO; width];
    for run in repeats.runs() {
        ids.push(run[0].row() as u32);
        sums.extend_from_slice(repeats.sum(run, &mut scratch));
    }
    let sums = values[0].sibling(sums, [ids.len(), width]).into_tensor();
    (ids, sums)
}
