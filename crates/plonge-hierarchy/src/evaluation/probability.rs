//! The probability of an edge in a network, 1 / (1 + exp((d - r) / t)).

use plonge_data::Seed;
use plonge_data::hierarchy::Hierarchy;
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

    /// Logistic regression by Newton's method. None unless edges are the closer pairs.
    fn of_distances(edges: &[f64], others: &[f64]) -> Option<Self> {
        // Platt's softened targets keep the fit finite when the two sets are apart.
        let doubt = 1.0 / (edges.len() as f64 + 2.0);
        let (mut slope, mut intercept) = (0.0, 0.0);
        for _ in 0..40 {
            let [mut g_slope, mut g_intercept, mut h_slope, mut h_mixed, mut h_intercept] = [0.0, 0.0, 1e-9, 0.0, 1e-9];
            for (&d, target) in edges.iter().map(|d| (d, 1.0 - doubt)).chain(others.iter().map(|d| (d, doubt))) {
                let p = 1.0 / (1.0 + f64::exp(-slope * d - intercept));
                let (error, weight) = (p - target, p * (1.0 - p));
                (g_slope, g_intercept) = (g_slope + error * d, g_intercept + error);
                (h_slope, h_mixed, h_intercept) =
                    (h_slope + weight * d * d, h_mixed + weight * d, h_intercept + weight);
            }
            let determinant = h_slope * h_intercept - h_mixed * h_mixed;
            slope -= (h_intercept * g_slope - h_mixed * g_intercept) / determinant;
            intercept -= (h_slope * g_intercept - h_mixed * g_slope) / determinant;
        }
        (slope < 0.0 && !others.is_empty()).then(|| Self { radius: -intercept / slope, temperature: -1.0 / slope })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fit_recovers_a_planted_curve() {
        let (planted, mut random) = (EdgeProbability { radius: 5.0, temperature: 0.7 }, Seed(0).random());
        let (edges, others): (Vec<f64>, Vec<f64>) =
            (0..100_000).map(|i| f64::from(i) / 1e4).partition(|&d| random.random_bool(planted.at(d)));
        let found = EdgeProbability::of_distances(&edges, &others).unwrap();
        assert!((found.radius - 5.0).abs() < 0.03 && (found.temperature - 0.7).abs() < 0.02, "{found:?}");
    }
}
