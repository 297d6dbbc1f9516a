//! The probability of an edge in a network, 1 / (1 + exp((d - r) / t)).

use plonge_data::Seed;
use plonge_data::hierarchy::Hierarchy;
use plonge_engine::statistics::Logistic;
use rand::RngExt;
use serde::{Deserialize, Serialize};

use crate::model::NodeModel;
use crate::space::Space;

const MOST_EDGES: usize = 20_000;

/// Fitted on the validation edges, or else the training edges, against as many random pairs with
/// no such edge. So it holds where edges and other pairs are equally likely beforehand.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct EdgeProbability {
    pub radius: f64,
    pub temperature: f64,
}

impl EdgeProbability {
    pub fn at(self, distance: f64) -> f64 {
        1.0 / (1.0 + ((distance - self.radius) / self.temperature).exp())
    }

    pub(crate) fn fit<M: NodeModel>(space: &Space<M>, data: &Hierarchy, seed: u64) -> Option<Self> {
        let split = if data.valid.items().is_empty() { &data.train } else { &data.valid };
        let edges: Vec<[u32; 2]> = split.pairs().step_by(split.items().len().div_ceil(MOST_EDGES)).collect();
        let mut random = Seed(seed).named("non-edges").random();
        let is_no_edge = |&[a, b]: &[u32; 2]| a != b && !data.train.contains(a, b) && !split.contains(a, b);
        let pairs = (0..20 * edges.len()).map(|_| [0; 2].map(|_| random.random_range(split.owners())));
        let others: Vec<[u32; 2]> = pairs.filter(is_no_edge).take(edges.len()).collect();
        Self::of_distances(&space.distances(&edges), &space.distances(&others))
    }

    /// None unless edges are the closer pairs.
    fn of_distances(edges: &[f64], others: &[f64]) -> Option<Self> {
        let labelled: Vec<_> = edges.iter().map(|&d| (d, true)).chain(others.iter().map(|&d| (d, false))).collect();
        let Logistic { slope, intercept } = Logistic::fit(&labelled, Logistic::FLAT, 0.01);
        (slope < 0.0 && !others.is_empty()).then(|| Self { radius: -intercept / slope, temperature: -1.0 / slope })
    }
}
