//! Multi-head attention within short sequences. A thread walks one sequence at most.

use burn_cubecl::tensor::CubeTensor;
use cubecl::prelude::*;

use crate::function::{Dropout, Mask};
use crate::launch::{by_row, cube, dims, grid, output, raw};

/// Sequences that follow each other, and have these many rows each.
#[derive(Clone, Copy, Debug)]
pub struct Run {
    pub sequences: usize,
    pub queries: usize,
    pub keys: usize,
}

/// The weights of a run lie by sequence, head, query and key, after those of the run before.
#[derive(Clone, Debug)]
pub struct Attention {
    pub runs: Vec<Run>,
    pub heads: usize,
    pub dropout: Dropout,
}

impl Attention {
    /// The result, and the weights before dropout.
    pub fn forward(&self, [queries, keys, values]: &[CubeTensor; 3]) -> [CubeTensor; 2] {
        let [rows, width] = dims(queries);
        let pairs = self.runs.iter().map(|run| run.sequences * self.heads * run.queries * run.keys).sum();
        let [out, weights] = [[rows, width], [1, pairs]].map(|dims| output(queries, dims));
        let client = &out.client;
        for (number, run) in self.runs.iter().enumerate() {
            let layout = || self.layout(number, width);
            let rows = run.sequences * run.queries;
            weighed::launch(
                client,
                grid(rows * self.heads),
                cube(),
                by_row(queries),
                by_row(keys),
                raw(&weights),
                layout(),
            );
            mixed::launch(
                client,
                grid(rows * width),
                cube(),
                raw(&weights),
                by_row(values),
                raw(&out),
                layout(),
                self.dropout.argument(),
            );
        }
        [out, weights]
    }

    /// The gradients of the inputs, given the `weights` and the `gradient` of the result.
    pub fn backward(&self, inputs: &[CubeTensor; 3], weights: &CubeTensor, gradient: &CubeTensor) -> [CubeTensor; 3] {
        let [queries, keys, values] = inputs;
        let [of_queries, of_keys, of_values, of_scores] =
            [queries, keys, values, weights].map(|like| output(like, dims(like)));
        let width = dims(queries)[1];
        for (number, run) in self.runs.iter().enumerate() {
            queries_derived::launch(
                &weights.client,
                grid(run.sequences * run.queries * self.heads),
                cube(),
                by_row(keys),
                by_row(values),
                raw(weights),
                by_row(gradient),
                raw(&of_scores),
                raw(&of_queries),
                self.layout(number, width),
                self.dropout.argument(),
            );
            keys_derived::launch(
                &weights.client,
                grid(run.sequences * run.keys * width),
                cube(),
                by_row(queries),
                raw(weights),
                raw(&of_scores),
                by_row(gradient),
                raw(&of_keys),
                raw(&of_values),
                self.layout(number, width),
                self.dropout.argument(),
            );
        }
        [of_queries, of_keys, of_values]
    }

    fn layout(&self, run: usize, width: usize) -> LayoutLaunch {
        let before =
            |each: fn(&Run) -> usize| self.runs[..run].iter().map(|run| run.sequences * each(run)).sum::<usize>();
        let Run { sequences, queries, keys } = self.runs[run];
        let first_pair = self.heads * before(|run| run.queries * run.keys);
        let (first_query, first_key) = (before(|run| run.queries), before(|run| run.keys));
        LayoutLaunch::new(sequences, queries, keys, self.heads, width / self.heads, first_query, first_key, first_pair)
    }
}

/// Where one run lies. A group is one head of one sequence.
#[derive(CubeLaunch, CubeType)]
struct Layout {
    sequences: usize,
    queries: usize,
    keys: usize,
    heads: usize,
    /// Of a head.
    width: usize,
    first_query: usize,
    first_key: usize,
    first_pair: usize,
}

#[cube]
impl Layout {
    fn has(&self, group: usize) -> bool {
        group < self.sequences * self.heads
    }

    /// Where the numbers of a query begin.
    fn query(&self, group: usize, query: usize) -> usize {
        ((self.first_query + group / self.heads * self.queries + query) * self.heads + group % self.heads) * self.width
    }

    fn key(&self, group: usize, key: usize) -> usize {
        ((self.first_key + group / self.heads * self.keys + key) * self.heads + group % self.heads) * self.width
    }

    fn pair(&self, group: usize, query: usize, key: usize) -> usize {
        self.first_pair + (group * self.queries + query) * self.keys + key
    }

    fn dot(&self, of_queries: &[f32], of_keys: &[f32], group: usize, query: usize, key: usize) -> f32 {
        let left = self.query(group, query);
        let right = self.key(group, key);
        let mut sum = 0.0f32;
        for column in 0..self.width {
            sum += of_queries[left + column] * of_keys[right + column];
        }
        sum
    }

    fn scale(&self) -> f32 {
        f32::cast_from(self.width).sqrt().recip()
    }
}

#[cube(launch)]
fn weighed(queries: &[f32], keys: &[f32], weights: &mut [f32], layout: Layout) {
    let group = ABSOLUTE_POS / layout.queries;
    let query = ABSOLUTE_POS % layout.queries;
    if layout.has(group) {
        let first = layout.pair(group, query, 0usize);
        let mut largest = f32::new(-3.0e38f32);
        for key in 0..layout.keys {
            let score = layout.dot(queries, keys, group, query, key) * layout.scale();
            weights[first + key] = score;
            largest = max(largest, score);
        }
        let mut sum = 0.0f32;
        for key in 0..layout.keys {
            sum += (weights[first + key] - largest).exp();
        }
        for key in 0..layout.keys {
            weights[first + key] = (weights[first + key] - largest).exp() / sum;
        }
    }
}

#[cube(launch)]
fn mixed(weights: &[f32], values: &[f32], out: &mut [f32], layout: Layout, mask: Mask) {
    let column = ABSOLUTE_POS % layout.width;
    let query = ABSOLUTE_POS / layout.width % layout.queries;
    let group = ABSOLUTE_POS / layout.width / layout.queries;
    if layout.has(group) {
        let mut sum = 0.0f32;
        for key in 0..layout.keys {
            let pair = layout.pair(group, query, key);
            sum += weights[pair] * mask.factor(pair) * values[layout.key(group, key) + column];
        }
        out[layout.query(group, query) + column] = sum;
    }
}

#[cube(launch)]
fn queries_derived(
    keys: &[f32],
    values: &[f32],
    weights: &[f32],
    gradient: &[f32],
    of_scores: &mut [f32],
    of_queries: &mut [f32],
    layout: Layout,
    mask: Mask,
) {
    let group = ABSOLUTE_POS / layout.queries;
    let query = ABSOLUTE_POS % layout.queries;
    if layout.has(group) {
        let first = layout.pair(group, query, 0usize);
        let mut mean = 0.0f32;
        for key in 0..layout.keys {
            let of_weight = layout.dot(gradient, values, group, query, key) * mask.factor(first + key);
            of_scores[first + key] = of_weight;
            mean += of_weight * weights[first + key];
        }
        for key in 0..layout.keys {
            of_scores[first + key] = layout.scale() * weights[first + key] * (of_scores[first + key] - mean);
        }
        for column in 0..layout.width {
            let mut sum = 0.0f32;
            for key in 0..layout.keys {
                sum += of_scores[first + key] * keys[layout.key(group, key) + column];
            }
            of_queries[layout.query(group, query) + column] = sum;
        }
    }
}

#[cube(launch)]
fn keys_derived(
    queries: &[f32],
    weights: &[f32],
    of_scores: &[f32],
    gradient: &[f32],
    of_keys: &mut [f32],
    of_values: &mut [f32],
    layout: Layout,
    mask: Mask,
) {
    let column = ABSOLUTE_POS % layout.width;
    let key = ABSOLUTE_POS / layout.width % layout.keys;
    let group = ABSOLUTE_POS / layout.width / layout.keys;
    if layout.has(group) {
        let mut of_key = 0.0f32;
        let mut of_value = 0.0f32;
        for query in 0..layout.queries {
            let pair = layout.pair(group, query, key);
            let place = layout.query(group, query) + column;
            of_key += of_scores[pair] * queries[place];
            of_value += weights[pair] * mask.factor(pair) * gradient[place];
        }
        of_keys[layout.key(group, key) + column] = of_key;
        of_values[layout.key(group, key) + column] = of_value;
    }
}
