//! A block of scores times a factor for each query and one for each candidate.

use burn::tensor::Tensor;

use super::primitive::Primitive;
use super::{Pairing, simd};
use crate::host::{Host, HostTensor, Real, with_real};
use crate::vectorised;

/// `block` `[b, n]` times `queries` `[b, 1]` and `candidates` `[m, 1]`.
pub fn scaled(block: Tensor<2>, queries: Tensor<2>, candidates: Tensor<2>, pairing: Pairing) -> Tensor<2> {
    with_real!(block, T => Primitive::<3, T>::apply(Scaled(pairing), [block, queries, candidates]))
}

#[derive(Debug)]
pub(super) struct Scaled(pub Pairing);

impl Scaled {
    fn multiply<T: Real>(&self, block: &mut Host<T>, queries: &Host<T>, candidates: &Host<T>) {
        let (_, stride) = self.0.layout(queries.len(), candidates.len());
        let queries = &**queries;
        let candidates = &**candidates;
        vectorised!(for (i, (row, &query)) in block.rows_mut().zip(queries).enumerate() {
            for (x, &candidate) in row.iter_mut().zip(&candidates[i * stride..]) {
                *x = *x * query * candidate;
            }
        });
    }
}

impl<T: Real> Primitive<3, T> for Scaled {
    type Saved = [Host<T>; 3];

    fn composed(&self, [block, queries, candidates]: [Tensor<2>; 3]) -> Tensor<2> {
        let candidates = self.0.spread(candidates, queries.dims()[0]);
        block * queries * candidates
    }

    #[cfg(feature = "wgpu")]
    fn on_gpu(&self, [block, queries, candidates]: [Tensor<2>; 3]) -> Tensor<2> {
        use super::on_gpu::broadcast;
        let dims = block.dims();
        block * broadcast(queries, dims) * broadcast(self.0.spread(candidates, dims[0]), dims)
    }

    fn forward(&self, [block, queries, candidates]: [Host<T>; 3]) -> (Host<T>, Self::Saved) {
        let mut product = block.clone();
        self.multiply(&mut product, &queries, &candidates);
        (product, [block, queries, candidates])
    }

    fn backward(&self, [mut block, queries, candidates]: Self::Saved, mut gradient: Host<T>) -> [Host<T>; 3] {
        let (columns, stride) = self.0.layout(queries.len(), candidates.len());
        let mut of_queries = Vec::with_capacity(queries.len());
        let mut of_candidates = vec![T::ZERO; candidates.len()];
        let q = &*queries;
        let c = &*candidates;
        vectorised!(for (i, (row, gradient)) in block.rows_mut().zip(gradient.rows()).enumerate() {
            for (x, &gradient) in row.iter_mut().zip(gradient) {
                *x = *x * gradient;
            }
            of_queries.push(simd::dot(row, &c[i * stride..][..columns]));
            simd::add_scaled(&mut of_candidates[i * stride..], q[i], row);
        });
        self.multiply(&mut gradient, &queries, &candidates);
        [gradient, queries.sibling(of_queries, queries.dims()), queries.sibling(of_candidates, candidates.dims())]
    }
}
