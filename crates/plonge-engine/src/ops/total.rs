//! The end of a loss: one number from several matrices.

use std::ops::{Add, Mul};

use burn::tensor::Tensor;

use super::{Reduction, reduce_rows};

/// A weighted sum that is put off until all its terms are known, so that a GPU takes them together.
#[derive(Debug)]
#[must_use]
pub struct Total(Vec<Term>);

#[derive(Debug)]
struct Term {
    values: Tensor<2>,
    reduction: Option<Reduction>,
    weight: f64,
}

impl Total {
    /// The sum of all elements.
    pub fn of(values: Tensor<2>) -> Self {
        Self(vec![Term { values, reduction: None, weight: 1.0 }])
    }

    /// The sum of the reductions of all rows.
    pub fn reduced(rows: Tensor<2>, reduction: Reduction) -> Self {
        if reduction == Reduction::LogSumExp {
            return Self::of(reduce_rows(rows, reduction));
        }
        Self(vec![Term { values: rows, reduction: Some(reduction), weight: 1.0 }])
    }

    pub fn value(self) -> Tensor<1> {
        #[cfg(feature = "wgpu")]
        if crate::gpu::suits(&self.0[0].values) {
            return sum(self.0.chunks(4).map(on_gpu)).reshape([1]);
        }
        let plain = |term: &Term| match term.reduction {
            Some(reduction) => reduce_rows(term.values.clone(), reduction).sum(),
            None => term.values.clone().sum(),
        };
        let weighted = |terms: &[Term]| match terms[0].weight {
            1.0 => sum(terms.iter().map(plain)),
            weight => sum(terms.iter().map(plain)) * weight,
        };
        sum(self.0.chunk_by(|a, b| a.weight == b.weight).map(weighted))
    }
}

fn sum<const D: usize>(tensors: impl Iterator<Item = Tensor<D>>) -> Tensor<D> {
    tensors.reduce(Add::add).expect("a total has a term")
}

/// Of one to four terms.
#[cfg(feature = "wgpu")]
fn on_gpu(terms: &[Term]) -> Tensor<2> {
    use super::on_gpu::total;
    let term = |i: usize| {
        let Term { values, reduction, weight } = &terms[i];
        (values.clone(), reduction.map_or(plonge_kernels::Formula::Sum, Reduction::formula), *weight as f32)
    };
    match terms.len() {
        1 => total([0].map(term)),
        2 => total([0, 1].map(term)),
        3 => total([0, 1, 2].map(term)),
        _ => total([0, 1, 2, 3].map(term)),
    }
}

impl Add for Total {
    type Output = Self;

    fn add(mut self, other: Self) -> Self {
        self.0.extend(other.0);
        self
    }
}

impl Mul<f64> for Total {
    type Output = Self;

    fn mul(mut self, factor: f64) -> Self {
        self.0.iter_mut().for_each(|term| term.weight *= factor);
        self
    }
}
