//! The three loops over a [`Pattern`], of which the sparse products and their derivatives are made.
//!
//! A row is visited many times, so it pays to copy it to whole cache lines first. The owner's
//! row then stays in registers while its list is walked.

use pulp::{Simd, WithSimd};

use super::sparse::Pattern;
use crate::host::Host;

/// Numbers in a cache line, and in the widest register.
const LINE: usize = 16;

/// Rows that start on a cache line and are filled up with zeros.
#[derive(Debug)]
pub(super) struct Padded {
    buffer: Vec<f32>,
    start: usize,
    dims: [usize; 2],
}

impl Padded {
    pub fn zeros(dims: [usize; 2]) -> Self {
        let buffer = vec![0.0; dims[0] * dims[1].next_multiple_of(LINE) + LINE];
        Self { start: buffer.as_ptr().align_offset(LINE * size_of::<f32>()), buffer, dims }
    }

    pub fn of(host: &Host) -> Self {
        let mut padded = Self::zeros(host.dims());
        let stride = padded.stride();
        for (to, from) in padded.buffer[padded.start..].chunks_exact_mut(stride).zip(host.rows()) {
            to[..from.len()].copy_from_slice(from);
        }
        padded
    }

    pub fn dims(&self) -> [usize; 2] {
        self.dims
    }

    /// The rows without their padding, on the device of `other`.
    pub fn beside(mut self, other: &Host) -> Host {
        let ([height, width], stride) = (self.dims, self.stride());
        for row in 0..height {
            self.buffer.copy_within(self.start + row * stride..self.start + row * stride + width, row * width);
        }
        self.buffer.truncate(height * width);
        other.sibling(self.buffer, self.dims)
    }

    fn stride(&self) -> usize {
        self.dims[1].next_multiple_of(LINE)
    }

    #[inline(always)]
    fn registers<S: Simd>(&self) -> &[S::f32s] {
        S::as_simd_f32s(&self.buffer[self.start..]).0
    }

    #[inline(always)]
    fn registers_mut<S: Simd>(&mut self) -> &mut [S::f32s] {
        S::as_mut_simd_f32s(&mut self.buffer[self.start..]).0
    }
}

pub(super) enum Job<'a> {
    /// dots[pair] += owner · item
    Dots { owners: &'a Padded, items: &'a Padded, dots: &'a mut [f32] },
    /// owner += weights[pair] item
    Collect { owners: &'a mut Padded, items: &'a Padded, weights: &'a [f32] },
    /// item += weights[pair] owner
    Spread { owners: &'a Padded, items: &'a mut Padded, weights: &'a [f32] },
}

impl Job<'_> {
    pub fn run(self, pattern: &Pattern) {
        pulp::Arch::new().dispatch(Tiles(self, pattern));
    }

    /// Does the job on `N` registers of each row, from register `first` on.
    #[inline(always)]
    fn tile<S: Simd, const N: usize>(&mut self, simd: S, pattern: &Pattern, stride: usize, first: usize) {
        let place = |row: usize| row * stride + first..row * stride + first + N;
        let load = |rows: &[S::f32s], row: usize| -> [S::f32s; N] { rows[place(row)].try_into().expect("N registers") };
        match self {
            Self::Dots { owners, items, dots } => {
                let (owners, items) = (owners.registers::<S>(), items.registers::<S>());
                for (owner, pairs) in pattern.lists() {
                    let owner = load(owners, owner);
                    for (&item, dot) in pattern.items()[pairs.clone()].iter().zip(&mut dots[pairs]) {
                        let item = load(items, item as usize);
                        let mut sum = simd.mul_f32s(owner[0], item[0]);
                        for i in 1..N {
                            sum = simd.mul_add_e_f32s(owner[i], item[i], sum);
                        }
                        *dot += simd.reduce_sum_f32s(sum);
                    }
                }
            }
            Self::Collect { owners, items, weights } => {
                let (owners, items) = (owners.registers_mut::<S>(), items.registers::<S>());
                for (owner, pairs) in pattern.lists() {
                    let mut sum = load(owners, owner);
                    for (&item, &weight) in pattern.items()[pairs.clone()].iter().zip(&weights[pairs]) {
                        let (item, weight) = (load(items, item as usize), simd.splat_f32s(weight));
                        for i in 0..N {
                            sum[i] = simd.mul_add_e_f32s(weight, item[i], sum[i]);
                        }
                    }
                    owners[place(owner)].copy_from_slice(&sum);
                }
            }
            Self::Spread { owners, items, weights } => {
                let (owners, items) = (owners.registers::<S>(), items.registers_mut::<S>());
                for (owner, pairs) in pattern.lists() {
                    let owner = load(owners, owner);
                    for (&item, &weight) in pattern.items()[pairs.clone()].iter().zip(&weights[pairs]) {
                        let (item, weight) = (&mut items[place(item as usize)], simd.splat_f32s(weight));
                        for i in 0..N {
                            item[i] = simd.mul_add_e_f32s(weight, owner[i], item[i]);
                        }
                    }
                }
            }
        }
    }
}

struct Tiles<'a>(Job<'a>, &'a Pattern);

impl WithSimd for Tiles<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self(mut job, pattern) = self;
        let stride = match &job {
            Job::Dots { items, .. } | Job::Collect { items, .. } => items.stride(),
            Job::Spread { owners, .. } => owners.stride(),
        } / S::F32_LANES;
        for first in (0..stride).step_by(8) {
            match stride - first {
                1 => job.tile::<S, 1>(simd, pattern, stride, first),
                2 => job.tile::<S, 2>(simd, pattern, stride, first),
                3 => job.tile::<S, 3>(simd, pattern, stride, first),
                4 => job.tile::<S, 4>(simd, pattern, stride, first),
                5 => job.tile::<S, 5>(simd, pattern, stride, first),
                6 => job.tile::<S, 6>(simd, pattern, stride, first),
                7 => job.tile::<S, 7>(simd, pattern, stride, first),
                _ => job.tile::<S, 8>(simd, pattern, stride, first),
            }
        }
    }
}
