//! Decompositions of small matrices, largest value first.

use faer::{Mat, Side};

/// An eigenvalue below this share of the largest is rounding noise of the f32 data.
const NOISE: f64 = 1e-11;

/// Values and the columns that belong to them, for a positive semi-definite matrix. Those that
/// are only noise are left out.
pub(crate) fn eigen(symmetric: &Mat<f64>) -> (Vec<f64>, Mat<f64>) {
    let eigen = symmetric.self_adjoint_eigen(Side::Lower).expect("the matrix is finite");
    let all: Vec<f64> = eigen.S().column_vector().iter().rev().copied().collect();
    let values: Vec<f64> = all.iter().copied().take_while(|&value| value > (NOISE * all[0]).max(0.0)).collect();
    let vectors = Mat::from_fn(all.len(), values.len(), |i, j| eigen.U()[(i, all.len() - 1 - j)]);
    (values, vectors)
}

/// W such that Wᵀ (covariance + ridge I) W = I, over the directions in which the data varies.
pub(crate) fn whitening(covariance: &Mat<f64>, ridge: f64) -> Mat<f64> {
    let (values, vectors) = eigen(covariance);
    Mat::from_fn(vectors.nrows(), values.len(), |i, j| vectors[(i, j)] / (values[j] + ridge).sqrt())
}

/// The singular values, and the left and right singular vectors as columns.
pub(crate) fn svd(matrix: &Mat<f64>) -> (Vec<f64>, [Mat<f64>; 2]) {
    if matrix.nrows().min(matrix.ncols()) == 0 {
        return (Vec::new(), [matrix.nrows(), matrix.ncols()].map(|height| Mat::zeros(height, 0)));
    }
    let svd = matrix.thin_svd().expect("the matrix is finite");
    (svd.S().column_vector().iter().copied().collect(), [svd.U().to_owned(), svd.V().to_owned()])
}
