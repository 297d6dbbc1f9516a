//! Inner products between queries and their candidates.

use burn::tensor::Tensor;

use super::primitive::Primitive;
use super::{Pairing, simd};
use crate::host::{Host, HostTensor, Real, with_real};
use crate::vectorised;

/// Inner products of `queries` `[b, k]` with `candidates` `[m, k]`.
pub fn dots(queries: Tensor<2>, candidates: Tensor<2>, pairing: Pairing) -> Tensor<2> {
    match pairing {
        Pairing::Shared => SharedDots.apply([queries, candidates]),
        Pairing::Own => with_real!(queries, T => Primitive::<2, T>::apply(OwnDots, [queries, candidates])),
    }
}

/// `[b, k]` and `[b, k]` to `[b, 1]`.
pub fn row_dots(a: Tensor<2>, b: Tensor<2>) -> Tensor<2> {
    dots(a, b, Pairing::Own)
}

/// `[b, k]` to `[b, 1]`.
pub fn squared_norms(rows: Tensor<2>) -> Tensor<2> {
    row_dots(rows.clone(), rows)
}

/// Burn's own product. Differentiated through the transpose, the candidates' gradient would come
/// out column-major, and turning it into rows costs as much as the product.
#[derive(Debug)]
struct SharedDots;

impl Primitive<2> for SharedDots {
    type Saved = [Tensor<2>; 2];

    fn composed(&self, [queries, candidates]: [Tensor<2>; 2]) -> Tensor<2> {
        queries.matmul(candidates.transpose())
    }

    #[cfg(feature = "wgpu")]
    fn on_gpu(&self, inputs: [Tensor<2>; 2]) -> Tensor<2> {
        super::on_gpu::pair_terms(inputs, Pairing::Shared, plonge_kernels::Term::Product)
    }

    fn forward(&self, inputs: [Host; 2]) -> (Host, Self::Saved) {
        let inputs = inputs.map(Host::into_tensor);
        (Host::of(self.composed(inputs.clone())), inputs)
    }

    fn backward(&self, [queries, candidates]: Self::Saved, gradient: Host) -> [Host; 2] {
        let gradient = gradient.into_tensor();
        [gradient.clone().matmul(candidates), gradient.transpose().matmul(queries)].map(Host::of)
    }
}

#[derive(Debug)]
pub(super) struct OwnDots;

impl<T: Real> Primitive<2, T> for OwnDots {
    type Saved = [Host<T>; 2];

    fn composed(&self, [queries, candidates]: [Tensor<2>; 2]) -> Tensor<2> {
        let count = queries.dims()[0];
        (queries.unsqueeze_dim(1) * Pairing::Own.stack(candidates, count)).sum_dim(2).squeeze_dim(2)
    }

    #[cfg(feature = "wgpu")]
    fn on_gpu(&self, inputs: [Tensor<2>; 2]) -> Tensor<2> {
        super::on_gpu::pair_terms(inputs, Pairing::Own, plonge_kernels::Term::Product)
    }

    fn forward(&self, [queries, candidates]: [Host<T>; 2]) -> (Host<T>, Self::Saved) {
        let [count, width] = queries.dims();
        let each = candidates.dims()[0] / count;
        let mut products = Vec::with_capacity(count * each);
        vectorised!(for (query, own) in queries.rows().zip(candidates.chunks_exact(each * width)) {
            for candidate in own.chunks_exact(width) {
                products.push(simd::dot(query, candidate));
            }
        });
        (queries.sibling(products, [count, each]), [queries, candidates])
    }

    fn backward(&self, [queries, candidates]: Self::Saved, gradient: Host<T>) -> [Host<T>; 2] {
        let width = queries.width();
        let each = gradient.width();
        let mut of_queries = vec![T::ZERO; queries.len()];
        let mut of_candidates = vec![T::ZERO; candidates.len()];
        let mut pairs = candidates.rows().zip(of_candidates.chunks_exact_mut(width)).zip(gradient.iter());
        vectorised!(for (query, of_query) in queries.rows().zip(of_queries.chunks_exact_mut(width)) {
            for ((candidate, of_candidate), &factor) in pairs.by_ref().take(each) {
                simd::add_scaled(of_query, factor, candidate);
                simd::add_scaled(of_candidate, factor, query);
            }
        });
        [queries.sibling(of_queries, queries.dims()), queries.sibling(of_candidates, candidates.dims())]
    }
}
