//! Linear maps that bring two spaces together, fitted on pairs of rows.

use faer::Mat;

use crate::Matrix;
use crate::decompose::{svd, whitening};

/// Row `i` of one side is paired with row `i` of the other.
pub struct Paired(pub [Matrix; 2]);

/// Of each side, and between the two.
pub struct Covariances {
    own: [Mat<f64>; 2],
    between: Mat<f64>,
}

/// Canonical correlation analysis.
pub struct Cca {
    /// Falling. There are as many as the lower of the two sides' ranks.
    pub correlations: Vec<f64>,
    directions: [Mat<f64>; 2],
    whitenings: [Mat<f64>; 2],
}

impl Paired {
    pub fn covariances(self) -> Covariances {
        let count = self.0[0].height() as f64;
        let [x, y] = self.0.map(|side| {
            let mean = side.mean();
            side.less(&mean)
        });
        let covariance = |a: &Matrix, b: &Matrix| a.cross(b) * faer::Scale(count.recip());
        Covariances { own: [covariance(&x, &x), covariance(&y, &y)], between: covariance(&x, &y) }
    }

    /// The two maps with `count` orthonormal columns that bring the pairs closest. At full
    /// width, they amount to the best rotation of one onto the other.
    pub fn procrustes(&self, count: usize) -> [Matrix; 2] {
        svd(&self.0[0].cross(&self.0[1])).1.map(|map| Matrix::from_columns(&map, count, |_| 1.0))
    }
}

impl Covariances {
    /// Each side's covariance first gets `ridge` times its mean variance added to its diagonal.
    pub fn cca(&self, ridge: f64) -> Cca {
        let whiten = |own: &Mat<f64>| whitening(own, ridge * own.diagonal().column_vector().sum() / own.nrows() as f64);
        let [of_x, of_y] = self.own.each_ref().map(whiten);
        let (correlations, [u, v]) = svd(&(of_x.transpose() * &self.between * &of_y));
        Cca { correlations, directions: [&of_x * u, &of_y * v], whitenings: [of_x, of_y] }
    }
}

impl Cca {
    /// Each side's first `count` directions, weighted by their correlation to the `power`.
    pub fn maps(&self, count: usize, power: f64) -> [Matrix; 2] {
        let weight = |j: usize| self.correlations.get(j).map_or(0.0, |correlation| correlation.powf(power));
        self.directions.each_ref().map(|directions| Matrix::from_columns(directions, count, weight))
    }

    /// Each side's `count` principal directions, whitened: what CCA does without the other side.
    pub fn whitenings(&self, count: usize) -> [Matrix; 2] {
        self.whitenings.each_ref().map(|whitening| Matrix::from_columns(whitening, count, |_| 1.0))
    }
}
