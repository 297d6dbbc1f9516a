//! A transformer over the cells of a row. It has no positions, since a cell knows its column.
//!
//! Each block normalises its input, and a normalisation has no weights of its own: the linear
//! layer after it can do all that those would.

use burn::module::Module;
use burn::tensor::Tensor;
use plonge_engine::ops::{Attention, Dropout, Sequences, gelu, linear, normalise, select_rows};
use plonge_engine::table::{Init, Rows, Table};
use plonge_engine::tape::Tape;

#[derive(Module, Debug)]
pub struct Linear {
    weights: Table,
    bias: Table,
}

impl Linear {
    /// At a `gain` of 1 it keeps the size of its input.
    pub fn new(inputs: usize, outputs: usize, gain: f64, init: &mut Init) -> Self {
        Self {
            weights: init.normal(outputs, inputs, gain / (inputs as f64).sqrt()),
            bias: init.normal(1, outputs, 0.0),
        }
    }

    pub fn of(&self, x: Tensor<2>, tape: &mut Tape) -> Tensor<2> {
        linear(x, tape.rows(&self.weights, Rows::All), tape.rows(&self.bias, Rows::All))
    }
}

#[derive(Module, Debug)]
struct Layer {
    query: Linear,
    key: Linear,
    value: Linear,
    merge: Linear,
    widen: Linear,
    narrow: Linear,
}

#[derive(Module, Debug)]
pub struct Encoder {
    layers: Vec<Layer>,
}

/// How a batch goes through the encoder.
#[derive(Clone, Debug)]
pub struct Pass<'a> {
    pub attention: Attention,
    /// The one row of each sequence whose output is wanted, which is then all that the last layer computes.
    pub read: Option<&'a [u32]>,
}

impl Layer {
    fn of(&self, mut x: Tensor<2>, Pass { attention, read }: Pass<'_>, tape: &mut Tape) -> Tensor<2> {
        let normal = normalise(x.clone());
        let dropout = attention.dropout;
        let mut asking = normal.clone();
        if let Some(rows) = read {
            x = select_rows(x, rows);
            asking = normalise(x.clone());
        }
        let mixed =
            attention.of(self.query.of(asking, tape), self.key.of(normal.clone(), tape), self.value.of(normal, tape));
        let x = dropout.at(1).of(self.merge.of(mixed, tape)) + x;
        let hidden = dropout.at(2).of(gelu(self.widen.of(normalise(x.clone()), tape)));
        dropout.at(3).of(self.narrow.of(hidden, tape)) + x
    }
}

impl Encoder {
    pub fn new(dim: usize, layers: usize, widening: usize, init: &mut Init) -> Self {
        let layer = |_| {
            let [query, key, value, merge] = [0.5, 0.5, 1.0, 0.5].map(|gain| Linear::new(dim, dim, gain, init));
            Layer {
                query,
                key,
                value,
                merge,
                widen: Linear::new(dim, widening * dim, 1.0, init),
                narrow: Linear::new(widening * dim, dim, 0.5, init),
            }
        };
        Self { layers: (0..layers).map(layer).collect() }
    }

    /// `x` holds one sequence after another, a cell in each row.
    pub fn of(&self, x: Tensor<2>, pass: Pass<'_>, tape: &mut Tape) -> Tensor<2> {
        normalise(self.layers.iter().enumerate().fold(x, |x, (i, layer)| {
            let attention = Attention { dropout: pass.attention.dropout.at(i), ..pass.attention.clone() };
            layer.of(x, Pass { attention, read: pass.read.filter(|_| i + 1 == self.layers.len()) }, tape)
        }))
    }

    /// Each layer's [`Attention::weights`].
    pub fn attention(&self, mut x: Tensor<2>, sequences: usize, heads: usize) -> Vec<Tensor<2>> {
        let sequences = vec![Sequences { count: sequences, length: x.dims()[0] / sequences }];
        let attention = Attention { sequences, heads, dropout: Dropout::OFF };
        let tape = &mut Tape::off();
        let weights = |layer: &Layer| {
            let normal = normalise(x.clone());
            x = layer.of(x.clone(), Pass { attention: attention.clone(), read: None }, tape);
            attention.weights(&layer.query.of(normal.clone(), tape), &layer.key.of(normal, tape))
        };
        self.layers.iter().map(weights).collect()
    }
}
