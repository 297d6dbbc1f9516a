//! Multi-head attention within many short sequences.

use std::sync::Arc;

use burn::tensor::Tensor;
use burn::tensor::activation::softmax;

use super::primitive::Primitive;
use super::sparse_kernel::Job;
use super::{Dropout, Pattern, simd};
use crate::host::{Host, HostTensor};
use crate::vectorised;

/// Queries, keys and values hold one sequence after another, and a row holds its heads side by side.
#[derive(Clone, Copy, Debug)]
pub struct Attention {
    pub sequences: usize,
    pub heads: usize,
    /// Of the weights.
    pub dropout: Dropout,
}

impl Attention {
    /// softmax(q kᵀ / √width) v, in the shape of the queries.
    pub fn of(self, queries: Tensor<2>, keys: Tensor<2>, values: Tensor<2>) -> Tensor<2> {
        self.apply([queries, keys, values])
    }

    /// A row for each sequence, head and query, in that order, and a column for each key.
    pub fn weights(self, queries: Tensor<2>, keys: Tensor<2>) -> Tensor<2> {
        let scale = ((queries.dims()[1] / self.heads) as f32).sqrt();
        let length = keys.dims()[0] / self.sequences;
        let scores = self.by_head(queries).matmul(self.by_head(keys).swap_dims(1, 2)) / scale;
        softmax(scores.reshape([-1, length as i32]), 1)
    }

    fn by_head(self, rows: Tensor<2>) -> Tensor<3> {
        let length = rows.dims()[0] / self.sequences;
        let width = rows.dims()[1] / self.heads;
        rows.reshape([self.sequences, length, self.heads, width]).swap_dims(1, 2).reshape([
            self.sequences * self.heads,
            length,
            width,
        ])
    }

    /// Each head of a row is a row of its own, which meets that head of each key of its sequence.
    fn pattern(self, queries: usize, keys: usize) -> Pattern {
        let [queries, keys, heads] =
            [queries / self.sequences, keys / self.sequences, self.heads].map(|count| count as u32);
        let lists = self.sequences * (heads * queries) as usize;
        let mut pattern = Pattern::with_capacity(lists, lists * keys as usize);
        for (sequence, head) in
            (0..self.sequences as u32).flat_map(|sequence| (0..heads).map(move |head| (sequence, head)))
        {
            for query in 0..queries {
                pattern.extend((0..keys).map(|key| (sequence * keys + key) * heads + head));
                pattern.close((sequence * queries + query) * heads + head);
            }
        }
        pattern
    }
}

#[derive(Debug)]
pub(super) struct Saved {
    inputs: [Host; 3],
    pattern: Pattern,
    weights: Vec<f32>,
    dropped: Vec<f32>,
}

impl Primitive<3> for Attention {
    type Saved = Arc<Saved>;

    fn composed(&self, [queries, keys, values]: [Tensor<2>; 3]) -> Tensor<2> {
        let [rows, width] = queries.dims();
        let Self { sequences, heads, dropout } = *self;
        let weights = dropout.of(self.weights(queries, keys)).reshape([
            (sequences * heads) as i32,
            (rows / sequences) as i32,
            -1,
        ]);
        let mixed = weights.matmul(self.by_head(values)).reshape([sequences, heads, rows / sequences, width / heads]);
        mixed.swap_dims(1, 2).reshape([rows, width])
    }

    #[cfg(feature = "wgpu")]
    fn on_gpu(&self, [queries, keys, values]: [Tensor<2>; 3]) -> Tensor<2> {
        use super::on_gpu::{broadcast, group_sums, within_groups};
        let [rows, width] = queries.dims();
        let Self { sequences, heads, dropout } = *self;
        let groups = plonge_kernels::Groups { owners: rows / sequences, items: keys.dims()[0] / sequences };
        let [queries, keys, values] = [queries, keys, values].map(|rows| self.by_head(rows).flatten::<2>(0, 1));
        let scores =
            within_groups([queries, keys], groups, plonge_kernels::Term::Product) / ((width / heads) as f32).sqrt();
        let totals = broadcast(super::reduce_rows(scores.clone(), super::Reduction::LogSumExp), scores.dims());
        let mixed = group_sums(dropout.of((scores - totals).exp()), values, groups);
        mixed.reshape([sequences, heads, groups.owners, width / heads]).swap_dims(1, 2).reshape([rows, width])
    }

    fn forward(&self, inputs: [Host; 3]) -> (Host, Self::Saved) {
        let [queries, keys, values] = &inputs;
        let pattern = self.pattern(queries.dims()[0], keys.dims()[0]);
        let width = queries.width() / self.heads;
        let mut weights = vec![0.0; pattern.len()];
        let length = keys.dims()[0] / self.sequences;
        let scale = (width as f32).sqrt().recip();
        Job::Dots { owners: queries, items: keys, dots: &mut weights }.run(&pattern, width);
        vectorised!({
            for row in weights.chunks_exact_mut(length) {
                let max = simd::max(row);
                row.iter_mut().for_each(|x| *x -= max);
            }
            // The rows are short, so all of them go through one loop.
            for x in &mut weights {
                *x = simd::exp_of_negative(*x * scale);
            }
            for row in weights.chunks_exact_mut(length) {
                let factor = simd::sum(row).recip();
                row.iter_mut().for_each(|x| *x *= factor);
            }
        });
        let mut dropped = weights.clone();
        let mut mixed = queries.sibling_of_zeros(queries.dims());
        self.dropout.multiply(&mut dropped);
        Job::Collect { owners: &mut mixed, items: values, weights: &dropped }.run(&pattern, width);
        (mixed, Arc::new(Saved { inputs, pattern, weights, dropped }))
    }

    fn backward(&self, saved: Self::Saved, gradient: Host) -> [Host; 3] {
        let Saved { inputs: inputs @ [queries, keys, values], pattern, weights, dropped } = &*saved;
        let [mut of_queries, mut of_keys, mut of_values] =
            inputs.each_ref().map(|input| input.sibling_of_zeros(input.dims()));
        let width = queries.width() / self.heads;
        let length = keys.dims()[0] / self.sequences;
        let mut of_scores = vec![0.0; weights.len()];
        Job::Spread { owners: &gradient, items: &mut of_values, weights: dropped }.run(pattern, width);
        Job::Dots { owners: &gradient, items: values, dots: &mut of_scores }.run(pattern, width);
        self.dropout.multiply(&mut of_scores);
        let scale = (width as f32).sqrt().recip();
        vectorised!(for (row, weights) in of_scores.chunks_exact_mut(length).zip(weights.chunks_exact(length)) {
            let mean = simd::dot(row, weights);
            row.iter_mut().zip(weights).for_each(|(x, weight)| *x = scale * weight * (*x - mean));
        });
        Job::Collect { owners: &mut of_queries, items: keys, weights: &of_scores }.run(pattern, width);
        Job::Spread { owners: queries, items: &mut of_keys, weights: &of_scores }.run(pattern, width);
        [of_queries, of_keys, of_values]
    }
}
