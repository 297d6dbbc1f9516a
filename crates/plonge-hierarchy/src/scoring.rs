//! The one score of a pair, whether it is asked alone or in a list.

use plonge_data::hierarchy::Hierarchy;

use crate::evaluation::EdgeProbability;
use crate::model::NodeModel;
use crate::space::Space;

pub(crate) enum Scoring {
    /// In a network.
    Probability(EdgeProbability),
    /// In a network whose edges are not the closer pairs.
    Nearness,
    /// In a hierarchy in a flat space.
    Flat(Generality),
    Ball,
}

impl Scoring {
    pub fn new<M: NodeModel>(space: &Space<M>, data: &Hierarchy, seed: u64) -> Self {
        if data.summary.undirected {
            EdgeProbability::fit(space, data, seed).map_or(Self::Nearness, Self::Probability)
        } else if M::HYPERBOLIC {
            Self::Ball
        } else {
            Self::Flat(Generality::new(space, data))
        }
    }

    pub fn score<M: NodeModel>(&self, space: &Space<M>, pair: [u32; 2], distance: f64) -> f64 {
        match self {
            Self::Probability(probability) => probability.at(distance),
            Self::Nearness => -distance,
            Self::Flat(generality) => -distance - generality.penalty(pair),
            Self::Ball => space.is_a(pair, distance),
        }
    }
}

/// A flat space has no centre, and its distance does not say which of two nodes is above the other. Their numbers of
/// descendants in training do.
pub(crate) struct Generality {
    descendants: Vec<u32>,
    /// No two points are further apart.
    diameter: f64,
}

impl Generality {
    fn new<M: NodeModel>(space: &Space<M>, data: &Hierarchy) -> Self {
        let mut descendants = vec![0; data.nodes.len()];
        data.train.items().iter().for_each(|&ancestor| descendants[ancestor as usize] += 1);
        // The distances are squares, and that of a point from itself is the square of the translation.
        let translation = space.distances(&[[0, 0]])[0].sqrt();
        let radius = space.norms.iter().copied().fold(0.0, f64::max);
        Self { descendants, diameter: (2.0 * radius + translation).powi(2) }
    }

    /// Puts a pair whose parent is not the more general below every pair whose parent is.
    fn penalty(&self, [child, parent]: [u32; 2]) -> f64 {
        if self.descendants[parent as usize] > self.descendants[child as usize] { 0.0 } else { self.diameter }
    }
}
