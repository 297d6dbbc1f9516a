//! A trained model on the CPU in f64, where it is evaluated and asked.

use burn::tensor::{Device, Tensor};
use plonge_engine::host::{Host, HostTensor, matrix};
use plonge_engine::ops::Pairing;
use plonge_engine::tape::Tape;
use plonge_engine::weights;

use crate::model::NodeModel;

/// How much a difference of norms counts in the paper's score.
const NORM_PENALTY: f64 = 1000.0;

pub(crate) struct Space<M> {
    pub model: M,
    pub norms: Vec<f64>,
}

impl<M: NodeModel> Space<M> {
    pub fn new(model: M) -> Self {
        let model = weights::map(model, |_, _, values| {
            matrix(Host::<f64>::of(values.clone()).to_vec(), values.dims(), &Device::flex())
        });
        let norms = Host::<f64>::of(model.points().all())
            .rows()
            .map(|point| point.iter().map(|x| x * x).sum::<f64>().sqrt())
            .collect();
        Self { model, norms }
    }

    pub fn separation(&self, children: &[u32], parents: &[u32], pairing: Pairing) -> Tensor<2> {
        let points = self.model.points();
        self.model.separation(points.rows(children), points.rows(parents), pairing, &mut Tape::off())
    }

    /// The distance from each child to its parent.
    pub fn distances(&self, pairs: &[[u32; 2]]) -> Vec<f64> {
        let of_block = |pairs: &[[u32; 2]]| {
            let [children, parents] = [0, 1].map(|end| pairs.iter().map(|pair| pair[end]).collect::<Vec<_>>());
            Host::<f64>::of(M::distance(self.separation(&children, &parents, Pairing::Own))).to_vec()
        };
        pairs.chunks(1 << 14).flat_map(of_block).collect()
    }

    /// How far "u is a v" in the ball, given their distance d.
    ///
    /// An ancestor lies nearer the centre than its descendant, and on the way there. The score is the
    /// share of the way from the centre to v that the way to u has in common with it, from 0 to 1: their Gromov
    /// product over d(0, v).
    pub fn is_a(&self, [u, v]: [u32; 2], distance: f64) -> f64 {
        let [to_u, to_v] = [u, v].map(|node| 2.0 * self.norms[node as usize].atanh());
        if to_u <= to_v {
            0.0
        } else if to_v == 0.0 {
            1.0
        } else {
            ((to_u + to_v - distance) / (2.0 * to_v)).clamp(0.0, 1.0)
        }
    }

    /// The paper's score of graded entailment, -(1 + 1000 (|v| - |u|)) d. It orders related pairs well, but grows
    /// with the distance, and so cannot tell a true pair from a false one. The flat models give -d.
    pub fn entailment(&self, [u, v]: [u32; 2], distance: f64) -> f64 {
        let higher = if M::HYPERBOLIC { self.norms[v as usize] - self.norms[u as usize] } else { 0.0 };
        -(1.0 + NORM_PENALTY * higher) * distance
    }
}
