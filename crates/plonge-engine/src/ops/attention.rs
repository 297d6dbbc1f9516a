//! Multi-head attention within many short sequences.

use std::ops::Range;
use std::sync::Arc;

use burn::tensor::Tensor;
use burn::tensor::activation::softmax;

use super::primitive::Primitive;
use super::sparse_kernel::Job;
use super::{Dropout, Pattern, simd};
use crate::host::{Host, HostTensor};
use crate::vectorised;

/// Sequences of one length.
#[derive(Clone, Copy, Debug)]
pub struct Sequences {
    pub count: usize,
    pub length: usize,
}

/// Keys and values hold one sequence after another, and a row holds its heads side by side. The queries are as many
/// as the keys, or one for each sequence.
#[derive(Clone, Debug)]
pub struct Attention {
    pub sequences: Vec<Sequences>,
    pub heads: usize,
    /// Of the weights.
    pub dropout: Dropout,
}

/// The rows of some [`Sequences`].
struct Run {
    count: usize,
    queries: Range<usize>,
    keys: Range<usize>,
}

impl Run {
    /// `[sequences × heads, length, width]`, from the rows `own` of `all`.
    fn by_head(&self, all: &Tensor<2>, own: &Range<usize>, heads: usize) -> Tensor<3> {
        let length = own.len() / self.count;
        let width = all.dims()[1] / heads;
        let rows = all.clone().narrow(0, own.start, own.len());
        rows.reshape([self.count, length, heads, width]).swap_dims(1, 2).reshape([self.count * heads, length, width])
    }

    /// Of each sequence, the queries and the keys.
    fn lengths(&self) -> [usize; 2] {
        [self.queries.len(), self.keys.len()].map(|rows| rows / self.count)
    }
}

impl Attention {
    /// softmax(q kᵀ / √width) v, in the shape of the queries.
    pub fn of(self, queries: Tensor<2>, keys: Tensor<2>, values: Tensor<2>) -> Tensor<2> {
        self.apply([queries, keys, values])
    }

    /// One row, by sequence, head, query and key.
    pub fn weights(&self, queries: &Tensor<2>, keys: &Tensor<2>) -> Tensor<2> {
        let scale = ((queries.dims()[1] / self.heads) as f32).sqrt();
        let of_run = |run: Run| {
            let keys = run.by_head(keys, &run.keys, self.heads).swap_dims(1, 2);
            softmax(run.by_head(queries, &run.queries, self.heads).matmul(keys) / scale, 2).reshape([1, -1])
        };
        Tensor::cat(self.runs(queries.dims()[0]).map(of_run).collect(), 1)
    }

    fn runs(&self, queries: usize) -> impl Iterator<Item = Run> {
        let is_one_each = queries == self.sequences.iter().map(|sequences| sequences.count).sum::<usize>();
        self.sequences.iter().scan([0, 0], move |[query, key], &Sequences { count, length }| {
            let queries = *query..*query + if is_one_each { count } else { count * length };
            let keys = *key..*key + count * length;
            [*query, *key] = [queries.end, keys.end];
            Some(Run { count, queries, keys })
        })
    }

    /// Each head of a row is a row of its own, which meets that head of each key of its sequence.
    fn pattern(&self, queries: usize) -> Pattern {
        let pairs = self.runs(queries).map(|run| self.heads * run.queries.len() * run.lengths()[1]).sum();
        let mut pattern = Pattern::with_capacity(self.heads * queries, pairs);
        for run in self.runs(queries) {
            let [queries, keys] = run.lengths();
            for (sequence, head) in
                (0..run.count).flat_map(|sequence| (0..self.heads).map(move |head| (sequence, head)))
            {
                let row = |first: usize, place: usize| ((first + place) * self.heads + head) as u32;
                for query in 0..queries {
                    pattern.extend((0..keys).map(|key| row(run.keys.start + sequence * keys, key)));
                    pattern.close(row(run.queries.start + sequence * queries, query));
                }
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
        let weights = self.dropout.of(self.weights(&queries, &keys));
        let mut first = 0;
        let of_run = |run: Run| {
            let [queries, keys] = run.lengths();
            let pairs = run.count * self.heads * queries * keys;
            let own = weights.clone().narrow(1, first, pairs).reshape([run.count * self.heads, queries, keys]);
            first += pairs;
            let mixed = own.matmul(run.by_head(&values, &run.keys, self.heads));
            mixed
                .reshape([run.count, self.heads, queries, width / self.heads])
                .swap_dims(1, 2)
                .reshape([run.queries.len(), width])
        };
        Tensor::cat(self.runs(rows).map(of_run).collect(), 0)
    }

    #[cfg(feature = "wgpu")]
    fn on_gpu(&self, inputs: [Tensor<2>; 3]) -> Tensor<2> {
        let for_kernel = |run: Run| {
            let [queries, keys] = run.lengths();
            plonge_kernels::Run { sequences: run.count, queries, keys }
        };
        let runs = self.runs(inputs[0].dims()[0]).map(for_kernel).collect();
        super::on_gpu::attention(
            inputs,
            plonge_kernels::Attention { runs, heads: self.heads, dropout: self.dropout.for_kernel() },
        )
    }

    fn forward(&self, inputs: [Host; 3]) -> (Host, Self::Saved) {
        let [queries, keys, values] = &inputs;
        let pattern = self.pattern(queries.height());
        let width = queries.width() / self.heads;
        let mut weights = vec![0.0; pattern.len()];
        let scale = (width as f32).sqrt().recip();
        Job::Dots { owners: queries, items: keys, dots: &mut weights }.run(&pattern, width);
        vectorised!({
            for (_, pairs) in pattern.lists() {
                let row = &mut weights[pairs];
                let max = simd::max(row);
                row.iter_mut().for_each(|x| *x -= max);
            }
            // The rows are short, so all of them go through one loop.
            for x in &mut weights {
                *x = simd::exp_of_negative(*x * scale);
            }
            for (_, pairs) in pattern.lists() {
                let row = &mut weights[pairs];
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
        let mut of_scores = vec![0.0; weights.len()];
        Job::Spread { owners: &gradient, items: &mut of_values, weights: dropped }.run(pattern, width);
        Job::Dots { owners: &gradient, items: values, dots: &mut of_scores }.run(pattern, width);
        self.dropout.multiply(&mut of_scores);
        let scale = (width as f32).sqrt().recip();
        vectorised!(for (_, pairs) in pattern.lists() {
            let row = &mut of_scores[pairs.clone()];
            let weights = &weights[pairs];
            let mean = simd::dot(row, weights);
            row.iter_mut().zip(weights).for_each(|(x, weight)| *x = scale * weight * (*x - mean));
        });
        Job::Collect { owners: &mut of_queries, items: keys, weights: &of_scores }.run(pattern, width);
        Job::Spread { owners: queries, items: &mut of_keys, weights: &of_scores }.run(pattern, width);
        [of_queries, of_keys, of_values]
    }
}
