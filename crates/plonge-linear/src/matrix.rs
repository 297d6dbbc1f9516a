//! A tall matrix of row vectors.

use std::ops::{Deref, DerefMut};

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatMut, MatRef, Par};
use rayon::prelude::*;

/// The rows that one thread takes at a time.
const BLOCK_ROWS: usize = 512;

/// Sums over rows are cut into at most this many parts.
const PARTS: usize = 16;

/// Values row by row, in a `Vec` or in any other `Storage` that is a slice, such as a tensor's memory.
#[derive(Clone, Debug, PartialEq)]
pub struct Matrix<Storage = Vec<f32>> {
    values: Storage,
    height: usize,
    width: usize,
}

impl<T, S: Deref<Target = [T]>> Matrix<S> {
    pub fn with_dims(values: S, [height, width]: [usize; 2]) -> Self {
        assert_eq!(values.len(), height * width, "the values fill the shape");
        Self { values, height, width }
    }

    pub fn dims(&self) -> [usize; 2] {
        [self.height, self.width]
    }

    pub fn height(&self) -> usize {
        self.height
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn values(&self) -> &S {
        &self.values
    }

    pub fn into_values(self) -> S {
        self.values
    }

    pub fn row(&self, index: u32) -> &[T] {
        &self.values[index as usize * self.width..][..self.width]
    }

    pub fn rows(&self) -> std::slice::ChunksExact<'_, T> {
        self.values.chunks_exact(self.width)
    }

    pub fn rows_mut(&mut self) -> std::slice::ChunksExactMut<'_, T>
    where
        S: DerefMut,
    {
        self.values.chunks_exact_mut(self.width)
    }
}

impl<S: Deref> Deref for Matrix<S> {
    type Target = S::Target;

    fn deref(&self) -> &S::Target {
        &self.values
    }
}

impl<S: DerefMut> DerefMut for Matrix<S> {
    fn deref_mut(&mut self) -> &mut S::Target {
        &mut self.values
    }
}

/// 0 if either vector is all zero.
#[inline(always)]
pub fn cosine<T: Copy + Into<f64>>(a: &[T], b: &[T]) -> f64 {
    inner_product(a, b) / (inner_product(a, a) * inner_product(b, b)).sqrt().max(f64::MIN_POSITIVE)
}

#[inline(always)]
fn inner_product<T: Copy + Into<f64>>(a: &[T], b: &[T]) -> f64 {
    const LANES: usize = 8;
    let (a_chunks, a_rest) = a.as_chunks::<LANES>();
    let (b_chunks, b_rest) = b.as_chunks::<LANES>();
    let mut lanes = [0.0; LANES];
    for (a, b) in a_chunks.iter().zip(b_chunks) {
        lanes = std::array::from_fn(|i| lanes[i] + a[i].into() * b[i].into());
    }
    lanes.into_iter().chain(a_rest.iter().zip(b_rest).map(|(&a, &b)| a.into() * b.into())).sum()
}

impl Matrix {
    /// `values` holds whole rows of `width` numbers.
    pub fn new(values: Vec<f32>, width: usize) -> Self {
        let height = values.len() / width;
        Self::with_dims(values, [height, width])
    }

    pub fn zeros(height: usize, width: usize) -> Self {
        Self::new(vec![0.0; height * width], width)
    }

    pub fn par_rows_mut(&mut self) -> rayon::slice::ChunksExactMut<'_, f32> {
        self.values.par_chunks_exact_mut(self.width)
    }

    pub fn select(&self, rows: impl IntoIterator<Item = u32>) -> Self {
        let mut values = Vec::new();
        rows.into_iter().for_each(|row| values.extend_from_slice(self.row(row)));
        Self::new(values, self.width)
    }

    /// Each row scaled to length 1. A row of zeros stays so.
    #[must_use]
    pub fn unit_rows(mut self) -> Self {
        self.par_rows_mut().for_each(to_unit_length);
        self
    }

    /// The mean row.
    pub fn mean(&self) -> Vec<f32> {
        self.weighted_mean(|_| 1.0)
    }

    /// The mean of the rows at length 1.
    pub fn mean_direction(&self) -> Vec<f32> {
        self.weighted_mean(inverse_length)
    }

    fn weighted_mean(&self, weight: impl Fn(&[f32]) -> f64) -> Vec<f32> {
        let add = |mut sums: Vec<f64>, row: &[f32]| {
            let weight = weight(row);
            sums.iter_mut().zip(row).for_each(|(sum, &x)| *sum += weight * f64::from(x));
            sums
        };
        let sums = self.rows().fold(vec![0.0; self.width], add);
        sums.into_iter().map(|sum| (sum / self.height().max(1) as f64) as f32).collect()
    }

    /// Each row less `centre`.
    #[must_use]
    pub fn less(mut self, centre: &[f32]) -> Self {
        self.par_rows_mut().for_each(|row| subtract(row, centre));
        self
    }

    pub fn times(&self, right: &Self) -> Self {
        self.blocks_times(right, |_| {})
    }

    /// Each row scaled to length 1, less `centre`, times `map`, and scaled to length 1 again.
    pub fn projected(&self, centre: &[f32], map: &Self) -> Self {
        let prepare = |row: &mut [f32]| {
            to_unit_length(row);
            subtract(row, centre);
        };
        self.blocks_times(map, prepare).unit_rows()
    }

    fn blocks_times(&self, right: &Self, prepare: impl Fn(&mut [f32]) + Sync) -> Self {
        let mut product = Self::zeros(self.height(), right.width);
        let blocks = product.values.par_chunks_mut(BLOCK_ROWS * right.width);
        blocks.zip(self.values.par_chunks(BLOCK_ROWS * self.width)).for_each(|(product, left)| {
            let mut left = left.to_vec();
            left.chunks_exact_mut(self.width).for_each(&prepare);
            multiply(product, view(&left, self.width), view(&right.values, right.width));
        });
        product
    }

    /// selfᵀ other, in f64.
    pub(crate) fn cross(&self, other: &Self) -> Mat<f64> {
        let part = self.height().div_ceil(PARTS).max(BLOCK_ROWS);
        let of_part = |(left, right): (&[f32], &[f32])| {
            let mut sum = Mat::zeros(self.width, other.width);
            for (left, right) in left.chunks(BLOCK_ROWS * self.width).zip(right.chunks(BLOCK_ROWS * other.width)) {
                let [left, right] = [left, right].map(|rows| rows.iter().map(|&x| x.into()).collect::<Vec<f64>>());
                let left = view(&left, self.width).transpose();
                let right = view(&right, other.width);
                matmul(&mut sum, Accum::Add, left, right, 1.0, Par::Seq);
            }
            sum
        };
        let parts = self.values.par_chunks(part * self.width).zip(other.values.par_chunks(part * other.width));
        let sums: Vec<Mat<f64>> = parts.map(of_part).collect();
        sums.into_iter().fold(Mat::zeros(self.width, other.width), |total, sum| total + sum)
    }

    /// The first `width` columns of `matrix`, each times its `weight`.
    pub(crate) fn from_columns(matrix: &Mat<f64>, width: usize, weight: impl Fn(usize) -> f64) -> Self {
        let weights: Vec<f64> = (0..width).map(weight).collect();
        let value =
            |(i, j): (usize, usize)| if j < matrix.ncols() { (matrix[(i, j)] * weights[j]) as f32 } else { 0.0 };
        Self::new((0..matrix.nrows() * width).map(|at| value((at / width, at % width))).collect(), width)
    }
}

/// 0 for a row of zeros.
fn inverse_length(row: &[f32]) -> f64 {
    let length = inner_product(row, row).sqrt();
    if length > 0.0 { length.recip() } else { 0.0 }
}

fn to_unit_length(row: &mut [f32]) {
    let factor = inverse_length(row);
    row.iter_mut().for_each(|x| *x = (f64::from(*x) * factor) as f32);
}

fn subtract(row: &mut [f32], centre: &[f32]) {
    row.iter_mut().zip(centre).for_each(|(x, centre)| *x -= centre);
}

pub(crate) fn view<T>(values: &[T], width: usize) -> MatRef<'_, T> {
    MatRef::from_row_major_slice(values, values.len() / width, width)
}

/// Writes the product, row by row, at the start of `product`.
pub(crate) fn multiply(product: &mut [f32], left: MatRef<'_, f32>, right: MatRef<'_, f32>) {
    let height = left.nrows();
    let width = right.ncols();
    let product = MatMut::from_row_major_slice_mut(&mut product[..height * width], height, width);
    matmul(product, Accum::Replace, left, right, 1.0, Par::Seq);
}
