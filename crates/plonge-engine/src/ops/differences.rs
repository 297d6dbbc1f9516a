//! Squared distances from the differences themselves, which stay exact for points that nearly coincide.

use burn::tensor::Tensor;

use super::Pairing;
use super::primitive::Primitive;
use crate::host::{Host, HostTensor, Real, with_real};
use crate::vectorised;

/// Candidates that a kernel keeps in registers at once.
const LANES: usize = 16;

/// |q - c|² for `queries` `[b, k]` and `candidates` `[m, k]`. On a CPU both pairings add the same
/// terms in the same order, and so give the same bits.
pub fn squared_distances(queries: Tensor<2>, candidates: Tensor<2>, pairing: Pairing) -> Tensor<2> {
    with_real!(queries, T => Primitive::<2, T>::apply(SquaredDistances(pairing), [queries, candidates]))
}

#[derive(Debug)]
pub(super) struct SquaredDistances(pub Pairing);

/// The rows in groups of [`LANES`], each group coordinate by coordinate, and padded with zeros.
fn interleave<T: Real>(rows: &Host<T>) -> Vec<[T; LANES]> {
    let [count, width] = rows.dims();
    let mut groups = vec![[T::ZERO; LANES]; count.div_ceil(LANES) * width];
    for (j, row) in rows.rows().enumerate() {
        groups[j / LANES * width..].iter_mut().zip(row).for_each(|(lanes, &x)| lanes[j % LANES] = x);
    }
    groups
}

#[inline(always)]
fn to_group<T: Real>(query: &[T], group: &[[T; LANES]]) -> [T; LANES] {
    let mut sums = [T::ZERO; LANES];
    for (&q, c) in query.iter().zip(group) {
        for i in 0..LANES {
            sums[i] += (q - c[i]) * (q - c[i]);
        }
    }
    sums
}

/// Adds `factors` times the differences to the query's gradient, lane by lane, and takes them from the group's.
#[inline(always)]
fn pull_group<T: Real>(
    of_query: &mut [[T; LANES]],
    of_group: &mut [[T; LANES]],
    query: &[T],
    group: &[[T; LANES]],
    factors: [T; LANES],
) {
    for (((of_q, of_c), &q), c) in of_query.iter_mut().zip(of_group).zip(query).zip(group) {
        let pull: [T; LANES] = std::array::from_fn(
            #[inline(always)]
            |i| factors[i] * (q - c[i]),
        );
        let old_q = *of_q;
        let old_c = *of_c;
        *of_q = std::array::from_fn(
            #[inline(always)]
            |i| old_q[i] + pull[i],
        );
        *of_c = std::array::from_fn(
            #[inline(always)]
            |i| old_c[i] - pull[i],
        );
        // Keeps the optimiser from vectorising across coordinates, which needs slow gathers.
        std::hint::black_box(());
    }
}

impl<T: Real> Primitive<2, T> for SquaredDistances {
    type Saved = [Host<T>; 2];

    fn composed(&self, [queries, candidates]: [Tensor<2>; 2]) -> Tensor<2> {
        let candidates = self.0.stack(candidates, queries.dims()[0]);
        (queries.unsqueeze_dim(1) - candidates).square().sum_dim(2).squeeze_dim(2)
    }

    #[cfg(feature = "wgpu")]
    fn on_gpu(&self, inputs: [Tensor<2>; 2]) -> Tensor<2> {
        super::on_gpu::pair_terms(inputs, self.0, plonge_kernels::Term::SquaredDifference)
    }

    fn forward(&self, [queries, candidates]: [Host<T>; 2]) -> (Host<T>, Self::Saved) {
        let [count, width] = queries.dims();
        let (columns, _) = self.0.layout(count, candidates.dims()[0]);
        let mut squares = Vec::with_capacity(count * columns + LANES);
        if self.0 == Pairing::Own {
            for (query, own) in queries.rows().zip(candidates.chunks_exact(columns * width)) {
                squares.extend(
                    own.chunks_exact(width)
                        .map(|c| query.iter().zip(c).fold(T::ZERO, |sum, (&q, &c)| sum + (q - c) * (q - c))),
                );
            }
        } else {
            let groups = interleave(&candidates);
            vectorised!(for (i, query) in queries.rows().enumerate() {
                for group in groups.chunks_exact(width) {
                    squares.extend_from_slice(&to_group(query, group));
                }
                squares.truncate((i + 1) * columns);
            });
        }
        (queries.sibling(squares, [count, columns]), [queries, candidates])
    }

    fn backward(&self, [queries, candidates]: Self::Saved, gradient: Host<T>) -> [Host<T>; 2] {
        let width = queries.width();
        let columns = gradient.width();
        let two = T::from_f64(2.0);
        let mut of_queries = vec![T::ZERO; queries.len()];
        let mut of_candidates = vec![T::ZERO; candidates.len()];
        if self.0 == Pairing::Own {
            let mut pairs = candidates.rows().zip(of_candidates.chunks_exact_mut(width)).zip(gradient.iter());
            for (query, of_query) in queries.rows().zip(of_queries.chunks_exact_mut(width)) {
                for ((candidate, of_candidate), &factor) in pairs.by_ref().take(columns) {
                    for (((of_q, of_c), &q), &c) in of_query.iter_mut().zip(of_candidate).zip(query).zip(candidate) {
                        *of_c = two * factor * (c - q);
                        *of_q = *of_q - *of_c;
                    }
                }
            }
        } else {
            let groups = interleave(&candidates);
            let mut of_groups = vec![[T::ZERO; LANES]; groups.len()];
            let mut lanes = vec![[T::ZERO; LANES]; width];
            let mut factors = vec![[T::ZERO; LANES]; columns.div_ceil(LANES)];
            vectorised!(for ((query, of_query), row) in
                queries.rows().zip(of_queries.chunks_exact_mut(width)).zip(gradient.rows())
            {
                factors.as_flattened_mut()[..columns].copy_from_slice(row);
                for ((group, of_group), &factors) in
                    groups.chunks_exact(width).zip(of_groups.chunks_exact_mut(width)).zip(&factors)
                {
                    pull_group(&mut lanes, of_group, query, group, factors);
                }
                for (of_q, lanes) in of_query.iter_mut().zip(&mut lanes) {
                    *of_q = two
                        * std::mem::replace(lanes, [T::ZERO; LANES]).into_iter().fold(T::ZERO, |sum, lane| sum + lane);
                }
            });
            for (j, of_candidate) in of_candidates.chunks_exact_mut(width).enumerate() {
                of_candidate
                    .iter_mut()
                    .zip(&of_groups[j / LANES * width..])
                    .for_each(|(of_c, lanes)| *of_c = two * lanes[j % LANES]);
            }
        }
        [queries.sibling(of_queries, queries.dims()), queries.sibling(of_candidates, candidates.dims())]
    }
}
