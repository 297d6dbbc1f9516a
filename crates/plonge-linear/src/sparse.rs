//! A sparse matrix, and its truncated SVD by subspace iteration (Halko, Martinsson & Tropp 2011).

use plonge_data::Seed;
use rand::RngExt;
use rayon::prelude::*;

use crate::Matrix;
use crate::decompose::{eigen, whitening};

/// A product takes this many columns at a time, so that their sums stay in registers and the
/// rows that it visits in the cache.
const TILE: usize = 64;

pub struct Sparse {
    /// The column and the value of each row's entries.
    pub rows: Vec<Vec<(u32, f32)>>,
    pub width: usize,
}

impl Sparse {
    fn transposed(&self) -> Self {
        let mut lengths = vec![0; self.width];
        self.rows.iter().flatten().for_each(|&(column, _)| lengths[column as usize] += 1);
        let mut rows: Vec<Vec<(u32, f32)>> = lengths.into_iter().map(Vec::with_capacity).collect();
        for (row, entries) in self.rows.iter().enumerate() {
            entries.iter().for_each(|&(column, value)| rows[column as usize].push((row as u32, value)));
        }
        Self { rows, width: self.rows.len() }
    }

    pub fn times(&self, right: &Matrix) -> Matrix {
        #[derive(Clone, Copy)]
        #[repr(align(64))]
        struct Tile([f32; TILE]);

        let mut product = Matrix::zeros(self.rows.len(), right.width());
        let mut tiles = vec![Tile([0.0; TILE]); right.height()];
        for first in (0..right.width()).step_by(TILE) {
            let count = TILE.min(right.width() - first);
            for (tile, row) in tiles.iter_mut().zip(right.rows()) {
                tile.0[..count].copy_from_slice(&row[first..][..count]);
            }
            product.par_rows_mut().zip(&self.rows).for_each(|(product, entries)| {
                let sums = pulp::Arch::new().dispatch(
                    #[inline(always)]
                    || {
                        let mut sums = [0.0; TILE];
                        for &(column, value) in entries {
                            for (sum, x) in sums.iter_mut().zip(&tiles[column as usize].0) {
                                *sum += value * x;
                            }
                        }
                        sums
                    },
                );
                product[first..][..count].copy_from_slice(&sums[..count]);
            });
        }
        product
    }

    /// U Σ^`power` for the `rank` largest singular values, after `rounds` of refinement. Columns
    /// beyond the matrix's own rank are zero.
    pub fn left_factor(&self, rank: usize, power: f64, rounds: usize, seed: Seed) -> Matrix {
        let transposed = self.transposed();
        let mut random = seed.random();
        // A few spare directions speed up the last ones that are kept.
        let span = (rank + rank / 8 + 8).min(self.width);
        let mut basis = Matrix::new((0..self.width * span).map(|_| random.random_range(-1.0..1.0)).collect(), span);
        for _ in 0..rounds {
            let stretched = transposed.times(&self.times(&basis));
            let orthonormalising = whitening(&stretched.cross(&stretched), 0.0);
            basis = stretched.times(&Matrix::from_columns(&orthonormalising, span, |_| 1.0));
        }
        let image = self.times(&basis);
        let (squares, rotation) = eigen(&image.cross(&image));
        let weight = |j: usize| squares.get(j).map_or(0.0, |square| square.powf((power - 1.0) / 2.0));
        image.times(&Matrix::from_columns(&rotation, rank, weight))
    }
}
