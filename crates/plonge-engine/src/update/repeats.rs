//! Summing the gradients of rows that a step used more than once.

use burn::tensor::Tensor;

use crate::block::Block;
use crate::host::{Host, HostTensor, Real, is_cpu, with_real};
use crate::table::gather;

/// How many rows one round of [`sum_by_gathers`] adds together.
const FAN_IN: usize = 8;

/// A table's row in the high half, and which gradient is meant in the low half. Sorting these
/// groups a row's gradients and keeps their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Occurrence(u64);

impl Occurrence {
    fn sorted(blocks: &[&Block]) -> Vec<Self> {
        let ids = blocks.iter().flat_map(|block| &block.ids);
        let mut all: Vec<Self> =
            ids.enumerate().map(|(index, &row)| Self((u64::from(row) << 32) | index as u64)).collect();
        all.sort_unstable();
        all
    }

    pub fn row(self) -> usize {
        (self.0 >> 32) as usize
    }

    fn index(self) -> u32 {
        self.0 as u32
    }

    pub fn runs(sorted: &[Self]) -> impl Iterator<Item = &[Self]> {
        sorted.chunk_by(|a, b| a.row() == b.row())
    }
}

pub(super) struct Repeats<'a, T> {
    sorted: Vec<Occurrence>,
    gradients: Vec<&'a [T]>,
}

impl<'a, T: Real> Repeats<'a, T> {
    pub fn new(blocks: &[&Block], gradients: &'a [Host<T>]) -> Self {
        Self { sorted: Occurrence::sorted(blocks), gradients: gradients.iter().flat_map(Host::rows).collect() }
    }

    pub fn len(&self) -> usize {
        self.sorted.len()
    }

    /// At most `count` similar parts that share no row.
    pub fn parts(&self, count: usize) -> Vec<&[Occurrence]> {
        let mut rest = &self.sorted[..];
        let mut parts = Vec::new();
        while !rest.is_empty() {
            let last_row = rest[self.len().div_ceil(count).min(rest.len()) - 1].row();
            let (part, after) = rest.split_at(rest.partition_point(|occurrence| occurrence.row() <= last_row));
            parts.push(part);
            rest = after;
        }
        parts
    }

    #[inline(always)]
    pub fn gradient(&self, occurrence: Occurrence) -> &'a [T] {
        self.gradients[occurrence.index() as usize]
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

/// The distinct rows of `blocks`, ascending, and the sum of each one's values.
pub(crate) fn sum_repeats(blocks: &[&Block]) -> Option<(Vec<u32>, Tensor<2>)> {
    let first = &blocks.first()?.values;
    if !is_cpu(&first.device()) {
        return Some(sum_by_gathers(blocks));
    }
    with_real!(first, T => {
            let gradients: Vec<Host<T>> = blocks.iter().map(|block| Host::of(block.values.clone())).collect();
    let repeats = Repeats::new(blocks, &gradients);
    let width = gradients[0].width();
    let mut ids = Vec::new();
    let mut sums = Vec::with_capacity(repeats.len() * width);
    let mut scratch = vec![0.0; width];
            for run in Occurrence::runs(&repeats.sorted) {
                ids.push(run[0].row() as u32);
                sums.extend_from_slice(repeats.sum(run, &mut scratch));
            }
            let sums = gradients[0].sibling(sums, [ids.len(), width]).into_tensor();
            Some((ids, sums))
        })
}

/// A GPU has no cheap scatter that adds. So each round gathers repeated rows in groups, padded with
/// a row of zeros, and appends the groups' sums, until every row has one value left.
pub(super) fn sum_by_gathers(blocks: &[&Block]) -> (Vec<u32>, Tensor<2>) {
    let sorted = Occurrence::sorted(blocks);
    let ids = Occurrence::runs(&sorted).map(|run| run[0].row() as u32).collect();
    let mut places: Vec<Vec<u32>> =
        Occurrence::runs(&sorted).map(|run| run.iter().map(|occurrence| occurrence.index()).collect()).collect();
    let first = &blocks[0].values;
    let zero = sorted.len() as u32;
    let width = first.dims()[1];
    let zeros = Tensor::zeros([1, width], (&first.device(), first.dtype()));
    let mut values = Tensor::cat(blocks.iter().map(|block| block.values.clone()).chain([zeros]).collect(), 0);
    loop {
        let mut groups = Vec::new();
        let stored = values.dims()[0];
        for places in places.iter_mut().filter(|places| places.len() > 1) {
            let first_sum = stored + groups.len() / FAN_IN;
            groups.append(places);
            groups.resize(groups.len().next_multiple_of(FAN_IN), zero);
            places.extend(first_sum as u32..(stored + groups.len() / FAN_IN) as u32);
        }
        if groups.is_empty() {
            return (ids, gather(values, &places.concat()));
        }
        let sums =
            gather(values.clone(), &groups).reshape([groups.len() / FAN_IN, FAN_IN, width]).sum_dim(1).squeeze_dim(1);
        values = Tensor::cat(vec![values, sums], 0);
    }
}
