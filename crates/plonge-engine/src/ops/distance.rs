//! Distances between queries and their candidates, negated so that higher is better.

use burn::tensor::Tensor;

use super::primitive::Primitive;
use super::{Pairing, simd};
use crate::host::{Host, HostTensor};
use crate::vectorised;

/// Added under the root. The expanded square is no more exact than this, and it bounds the gradient.
const FLOOR: f32 = 1e-6;

/// The most elements of a `[queries, candidates, width]` difference that is built at once.
const BROADCAST_ELEMENTS: usize = 1 << 24;

/// -|q - c| from its expansion: `dots` holds q·c, `queries` `[b, 1]` holds |q|², and `candidates`
/// `[m, 1]` holds |c|².
pub fn euclidean_closeness(dots: Tensor<2>, queries: Tensor<2>, candidates: Tensor<2>, pairing: Pairing) -> Tensor<2> {
    Euclidean(pairing).apply([dots, queries, candidates])
}

/// -|q - c|₁ for `queries` `[b, k]` and `candidates` `[m, k]`.
pub fn manhattan_closeness(queries: Tensor<2>, candidates: Tensor<2>, pairing: Pairing) -> Tensor<2> {
    Manhattan(pairing).apply([queries, candidates])
}

#[derive(Debug)]
struct Euclidean(Pairing);

impl Primitive<3> for Euclidean {
    /// The result, and the number of candidates.
    type Saved = (Host, usize);

    fn composed(&self, [dots, queries, candidates]: [Tensor<2>; 3]) -> Tensor<2> {
        let candidates = self.0.spread(candidates, queries.dims()[0]);
        -((dots * -2.0 + queries + candidates).clamp_min(0.0) + FLOOR).sqrt()
    }

    #[cfg(feature = "wgpu")]
    fn on_gpu(&self, [dots, queries, candidates]: [Tensor<2>; 3]) -> Tensor<2> {
        use super::on_gpu::{broadcast, function};
        let dims = dots.dims();
        let squares = dots * -2.0 + broadcast(queries, dims) + broadcast(self.0.spread(candidates, dims[0]), dims);
        function(squares, plonge_kernels::Function::NegatedRoot, [FLOOR, 0.0])
    }

    fn forward(&self, [mut dots, queries, candidates]: [Host; 3]) -> (Host, Self::Saved) {
        let (_, stride) = self.0.layout(queries.len(), candidates.len());
        vectorised!(for (i, (row, query)) in dots.rows_mut().zip(queries.iter()).enumerate() {
            for (dot, candidate) in row.iter_mut().zip(&candidates[i * stride..]) {
                let square = query + candidate - 2.0 * *dot;
                *dot = -(if square < 0.0 { 0.0 } else { square } + FLOOR).sqrt();
            }
        });
        (dots.clone(), (dots, candidates.len()))
    }

    fn backward(&self, (closeness, candidates): Self::Saved, mut gradient: Host) -> [Host; 3] {
        let queries = closeness.dims()[0];
        let (_, stride) = self.0.layout(queries, candidates);
        let mut of_queries = Vec::with_capacity(queries);
        let mut of_candidates = vec![0.0; candidates];
        vectorised!(for (i, (row, closeness)) in gradient.rows_mut().zip(closeness.rows()).enumerate() {
            for (gradient, closeness) in row.iter_mut().zip(closeness) {
                // Where rounding made the square negative, the definition clamps it, and so has no gradient.
                *gradient = if *closeness < -FLOOR.sqrt() { *gradient / -closeness } else { 0.0 };
            }
            of_queries.push(-0.5 * simd::sum(row));
            simd::add_scaled(&mut of_candidates[i * stride..], -0.5, row);
        });
        [gradient, closeness.sibling(of_queries, [queries, 1]), closeness.sibling(of_candidates, [candidates, 1])]
    }
}

#[derive(Debug)]
struct Manhattan(Pairing);

/// Queries that meet each candidate together, so that it is read from memory once for all of them.
const QUERY_BLOCK: usize = 16;

impl Primitive<2> for Manhattan {
    type Saved = [Host; 2];

    fn composed(&self, [queries, candidates]: [Tensor<2>; 2]) -> Tensor<2> {
        let count = queries.dims()[0];
        let at_once =
            if self.0 == Pairing::Own { count } else { BROADCAST_ELEMENTS.div_ceil(candidates.shape().num_elements()) };
        let candidates = self.0.stack(candidates, count);
        let block =
            |queries: Tensor<2>| -(queries.unsqueeze_dim(1) - candidates.clone()).abs().sum_dim(2).squeeze_dim::<2>(2);
        Tensor::cat(queries.split(at_once, 0).into_iter().map(block).collect(), 0)
    }

    #[cfg(feature = "wgpu")]
    fn on_gpu(&self, inputs: [Tensor<2>; 2]) -> Tensor<2> {
        super::on_gpu::pair_terms(inputs, self.0, plonge_kernels::Term::Closeness)
    }

    fn forward(&self, [queries, candidates]: [Host; 2]) -> (Host, Self::Saved) {
        let [count, width] = queries.dims();
        let (columns, stride) = self.0.layout(count, candidates.dims()[0]);
        let mut closeness = vec![0.0; count * columns];
        let q = &*queries;
        let c = &*candidates;
        vectorised!(for first in (0..count).step_by(QUERY_BLOCK) {
            for j in 0..columns {
                for i in first..count.min(first + QUERY_BLOCK) {
                    closeness[i * columns + j] =
                        -simd::manhattan(&q[i * width..][..width], &c[(i * stride + j) * width..][..width]);
                }
            }
        });
        (queries.sibling(closeness, [count, columns]), [queries, candidates])
    }

    fn backward(&self, [queries, candidates]: Self::Saved, gradient: Host) -> [Host; 2] {
        let [count, width] = queries.dims();
        let (columns, stride) = self.0.layout(count, candidates.dims()[0]);
        let mut of_queries = vec![0.0; queries.len()];
        let mut of_candidates = vec![0.0; candidates.len()];
        let q = &*queries;
        let c = &*candidates;
        let gradient = &*gradient;
        vectorised!(for first in (0..count).step_by(QUERY_BLOCK) {
            for j in 0..columns {
                for i in first..count.min(first + QUERY_BLOCK) {
                    let query = i * width..(i + 1) * width;
                    let candidate = (i * stride + j) * width..(i * stride + j + 1) * width;
                    let factor = gradient[i * columns + j];
                    if factor != 0.0 {
                        pull(
                            &mut of_queries[query.clone()],
                            &mut of_candidates[candidate.clone()],
                            &q[query],
                            &c[candidate],
                            factor,
                        );
                    }
                }
            }
        });
        [queries.sibling(of_queries, queries.dims()), queries.sibling(of_candidates, candidates.dims())]
    }
}

#[inline(always)]
fn pull(of_query: &mut [f32], of_candidate: &mut [f32], query: &[f32], candidate: &[f32], factor: f32) {
    for (((of_query, of_candidate), q), c) in of_query.iter_mut().zip(of_candidate).zip(query).zip(candidate) {
        let towards = if q > c { factor } else { 0.0 } - if q < c { factor } else { 0.0 };
        *of_query -= towards;
        *of_candidate += towards;
    }
}
