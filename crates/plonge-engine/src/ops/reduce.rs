//! Rows reduced to one number each: the heart of every loss and penalty.

use std::sync::Arc;

use burn::tensor::Tensor;
use burn::tensor::activation::{log_sigmoid, relu};

use super::complex::halves;
use super::primitive::Primitive;
use super::simd;
use crate::host::{Host, HostTensor, indices, matrix};
use crate::vectorised;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reduction {
    /// ln Σ eˣ
    LogSumExp,
    /// Σ ln(1 + eˣ)
    Softplus,
    /// Σ max(0, x)
    Hinge,
    /// Σ x²
    Squares,
    /// Σ |x|³
    Cubes,
    /// Σ |z|³, the row being real parts and then imaginary parts.
    ComplexCubes,
}

/// What the columns of a block of scores stand for.
#[derive(Clone, Debug)]
pub struct Columns {
    pub ids: Arc<[u32]>,
    /// Added to each row before it is reduced.
    pub bias: Option<Arc<[f32]>>,
}

/// `[b, n]` to `[b, 1]`.
pub fn reduce_rows(rows: Tensor<2>, reduction: Reduction) -> Tensor<2> {
    Reduce { reduction, columns: None }.apply([rows])
}

/// Like [`reduce_rows`], leaving out of row `i` every column whose id is `left_out[i]`.
pub fn reduce_columns(rows: Tensor<2>, reduction: Reduction, columns: &Columns, left_out: &[u32]) -> Tensor<2> {
    Reduce { reduction, columns: Some((columns.clone(), left_out.to_vec())) }.apply([rows])
}

#[derive(Debug)]
struct Reduce {
    reduction: Reduction,
    columns: Option<(Columns, Vec<u32>)>,
}

impl Reduction {
    /// An element that adds nothing and has no gradient. Finite, so that a whole row of them is safe.
    fn neutral(self) -> f32 {
        match self {
            Self::LogSumExp | Self::Softplus | Self::Hinge => -1e30,
            Self::Squares | Self::Cubes | Self::ComplexCubes => 0.0,
        }
    }

    #[cfg(feature = "wgpu")]
    pub(super) fn formula(self) -> plonge_kernels::Formula {
        use plonge_kernels::Formula;
        match self {
            Self::LogSumExp => Formula::LogSumExp,
            Self::Softplus => Formula::Softplus,
            Self::Hinge => Formula::Hinge,
            Self::Squares => Formula::Squares,
            Self::Cubes => Formula::Cubes,
            Self::ComplexCubes => Formula::ComplexCubes,
        }
    }

    /// Returns the value and a scale, and leaves in `row` the derivative divided by that scale.
    #[inline(always)]
    fn kernel(self, row: &mut [f32], terms: &mut [f32]) -> (f32, f32) {
        match self {
            Self::LogSumExp => {
                let max = simd::max(row);
                for x in row.iter_mut() {
                    *x = simd::exp_of_negative(*x - max);
                }
                let sum = simd::sum(row);
                (max + sum.ln(), 1.0 / sum)
            }
            Self::Softplus => {
                for (x, term) in row.iter_mut().zip(terms.iter_mut()) {
                    (*term, *x) = simd::softplus(*x);
                }
                (simd::sum(terms), 1.0)
            }
            Self::Hinge => {
                for (x, term) in row.iter_mut().zip(terms.iter_mut()) {
                    (*term, *x) = if *x <= 0.0 { (0.0, 0.0) } else { (*x, 1.0) };
                }
                (simd::sum(terms), 1.0)
            }
            Self::Squares => (simd::dot(row, row), 2.0),
            Self::Cubes => {
                for (x, term) in row.iter_mut().zip(terms.iter_mut()) {
                    *term = *x;
                    *x *= x.abs();
                }
                (simd::dot(row, terms), 3.0)
            }
            Self::ComplexCubes => {
                let half = row.len() / 2;
                let (re, im) = row.split_at_mut(half);
                for ((re, im), term) in re.iter_mut().zip(im).zip(terms.iter_mut()) {
                    let square = *re * *re + *im * *im;
                    let modulus = square.sqrt();
                    *term = square * modulus;
                    *re *= modulus;
                    *im *= modulus;
                }
                (simd::sum(&terms[..half]), 3.0)
            }
        }
    }
}

impl Primitive<1> for Reduce {
    /// The derivative of each row, and the scale that it still needs.
    type Saved = (Host, Vec<f32>);

    fn composed(&self, [mut x]: [Tensor<2>; 1]) -> Tensor<2> {
        if let Some((columns, left_out)) = &self.columns {
            let [rows, width] = x.dims();
            let device = x.device();
            if let Some(bias) = &columns.bias {
                x = x.clone() + matrix(bias.to_vec(), [1, width], &device).cast(x.dtype());
            }
            let ids = indices(&columns.ids, &device).reshape([1, width]).expand([rows, width]);
            x = x.mask_fill(
                ids.equal(indices(left_out, &device).reshape([rows, 1]).expand([rows, width])),
                self.reduction.neutral(),
            );
        }
        match self.reduction {
            Reduction::LogSumExp => {
                let max = x.clone().without_autodiff().max_dim(1);
                (x - max.clone()).exp().sum_dim(1).log() + max
            }
            Reduction::Softplus => -log_sigmoid(-x).sum_dim(1),
            Reduction::Hinge => relu(x).sum_dim(1),
            Reduction::Squares => x.square().sum_dim(1),
            Reduction::Cubes => (x.clone().square() * x.abs()).sum_dim(1),
            Reduction::ComplexCubes => {
                let (re, im) = halves(x);
                let square = re.square() + im.square();
                // The root has no derivative at zero.
                (square.clone() * (square + 1e-20).sqrt()).sum_dim(1)
            }
        }
    }

    #[cfg(feature = "wgpu")]
    fn on_gpu(&self, [x]: [Tensor<2>; 1]) -> Tensor<2> {
        let bias = self.columns.as_ref().and_then(|(columns, _)| columns.bias.as_deref());
        let mask = self.columns.as_ref().map(|(columns, left_out)| [&columns.ids[..], left_out]);
        super::on_gpu::reduce(x, self.reduction.formula(), bias, mask, self.reduction.neutral())
    }

    fn forward(&self, [mut x]: [Host; 1]) -> (Host, Self::Saved) {
        let [rows, width] = x.dims();
        let mut values = Vec::with_capacity(rows);
        let mut scales = Vec::with_capacity(rows);
        let mut terms = vec![0.0; width];
        let neutral = self.reduction.neutral();
        vectorised!(for (i, row) in x.rows_mut().enumerate() {
            if let Some((columns, left_out)) = &self.columns {
                if let Some(bias) = &columns.bias {
                    simd::add_scaled(row, 1.0, bias);
                }
                let left_out = left_out[i];
                for (x, &id) in row.iter_mut().zip(columns.ids.iter()) {
                    *x = if id == left_out { neutral } else { *x };
                }
            }
            let (value, scale) = self.reduction.kernel(row, &mut terms);
            values.push(value);
            scales.push(scale);
        });
        (x.sibling(values, [rows, 1]), (x, scales))
    }

    fn backward(&self, (mut derivative, scales): Self::Saved, gradient: Host) -> [Host; 1] {
        vectorised!(for ((row, scale), gradient) in derivative.rows_mut().zip(&scales).zip(gradient.iter()) {
            let factor = scale * gradient;
            for x in row {
                *x *= factor;
            }
        });
        [derivative]
    }
}
