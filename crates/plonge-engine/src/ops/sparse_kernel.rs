//! The three loops over a [`Pattern`], of which the sparse products and their derivatives are made.
//!
//! The owner's row stays in registers while its list is walked, a tile of columns at a time.

use std::ops::Range;

use pulp::{Simd, WithSimd};

use crate::ops::Pattern;

/// The most registers in a tile.
const TILE: usize = 8;

pub(super) enum Job<'a> {
    /// dots[pair] += owner · item
    Dots { owners: &'a [f32], items: &'a [f32], dots: &'a mut [f32] },
    /// owner += weights[pair] item
    Collect { owners: &'a mut [f32], items: &'a [f32], weights: &'a [f32] },
    /// item += weights[pair] owner
    Spread { owners: &'a [f32], items: &'a mut [f32], weights: &'a [f32] },
}

/// `N` whole registers, and one that the row may not fill.
#[derive(Clone, Copy)]
struct Tile<S: Simd, const N: usize>([S::f32s; N], S::f32s);

impl<S: Simd, const N: usize> Tile<S, N> {
    #[inline(always)]
    fn load(simd: S, row: &[f32]) -> Self {
        let (whole, rest) = row.split_at(N * S::F32_LANES);
        Self(S::as_simd_f32s(whole).0.try_into().expect("N registers"), simd.partial_load_f32s(rest))
    }

    #[inline(always)]
    fn store(self, simd: S, row: &mut [f32]) {
        let (whole, rest) = row.split_at_mut(N * S::F32_LANES);
        S::as_mut_simd_f32s(whole).0.copy_from_slice(&self.0);
        simd.partial_store_f32s(rest, self.1);
    }

    #[inline(always)]
    fn plus(mut self, simd: S, weight: f32, other: Self) -> Self {
        let weight = simd.splat_f32s(weight);
        for i in 0..N {
            self.0[i] = simd.mul_add_e_f32s(weight, other.0[i], self.0[i]);
        }
        Self(self.0, simd.mul_add_e_f32s(weight, other.1, self.1))
    }

    #[inline(always)]
    fn dot(self, simd: S, other: Self) -> f32 {
        let mut sum = simd.mul_f32s(self.1, other.1);
        for i in 0..N {
            sum = simd.mul_add_e_f32s(self.0[i], other.0[i], sum);
        }
        simd.reduce_sum_f32s(sum)
    }
}

impl Job<'_> {
    /// The rows have `width` numbers.
    pub fn run(self, pattern: &Pattern, width: usize) {
        pulp::Arch::new().dispatch(Tiles { job: self, pattern, width });
    }
}

struct Tiles<'a> {
    job: Job<'a>,
    pattern: &'a Pattern,
    width: usize,
}

impl Tiles<'_> {
    #[inline(always)]
    fn run<S: Simd, const N: usize>(&mut self, simd: S, columns: Range<usize>) {
        let pattern = self.pattern;
        let width = self.width;
        let place = |row: usize| row * width + columns.start..row * width + columns.end;
        for (owner, pairs) in pattern.lists() {
            let listed = &pattern.items()[pairs.clone()];
            match &mut self.job {
                Job::Dots { owners, items, dots } => {
                    let owner = Tile::<S, N>::load(simd, &owners[place(owner)]);
                    for (&item, dot) in listed.iter().zip(&mut dots[pairs]) {
                        *dot += owner.dot(simd, Tile::load(simd, &items[place(item as usize)]));
                    }
                }
                Job::Collect { owners, items, weights } => {
                    let mut sum = Tile::<S, N>::load(simd, &owners[place(owner)]);
                    for (&item, &weight) in listed.iter().zip(&weights[pairs]) {
                        sum = sum.plus(simd, weight, Tile::load(simd, &items[place(item as usize)]));
                    }
                    sum.store(simd, &mut owners[place(owner)]);
                }
                Job::Spread { owners, items, weights } => {
                    let owner = Tile::<S, N>::load(simd, &owners[place(owner)]);
                    for (&item, &weight) in listed.iter().zip(&weights[pairs]) {
                        let item = &mut items[place(item as usize)];
                        Tile::load(simd, item).plus(simd, weight, owner).store(simd, item);
                    }
                }
            }
        }
    }
}

impl WithSimd for Tiles<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        for start in (0..self.width).step_by(TILE * S::F32_LANES) {
            let columns = start..self.width.min(start + TILE * S::F32_LANES);
            match (columns.len() - 1) / S::F32_LANES {
                0 => self.run::<S, 0>(simd, columns),
                1 => self.run::<S, 1>(simd, columns),
                2 => self.run::<S, 2>(simd, columns),
                3 => self.run::<S, 3>(simd, columns),
                4 => self.run::<S, 4>(simd, columns),
                5 => self.run::<S, 5>(simd, columns),
                6 => self.run::<S, 6>(simd, columns),
                _ => self.run::<S, 7>(simd, columns),
            }
        }
    }
}
