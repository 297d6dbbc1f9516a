//! Questions by name.

use plonge_engine::family::Wanted;
use plonge_engine::vectors::{Answer, Neighbour, Vectors};
use plonge_engine::{Result, rank};
use serde::Serialize;

use crate::evaluation::EdgeProbability;
use crate::model::NodeModel;
use crate::run::HierarchyRun;

/// What the model makes of one pair.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Link {
    pub child: String,
    pub parent: String,
    /// How far the child "is a" parent, or in a network the probability of the edge. Higher is better.
    pub score: f64,
    pub distance: f64,
    /// Whether this edge was trained on.
    pub known: bool,
}

impl<M: NodeModel> HierarchyRun<M> {
    pub fn vectors(&self) -> Vectors<'_> {
        Vectors {
            kind: "node",
            names: &self.data.nodes,
            count: self.data.nodes.len(),
            values: self.space.model.points().all(),
        }
    }

    pub(crate) fn id(&self, name: &str) -> Result<u32> {
        Ok(self.data.nodes.require("node", name)?)
    }

    /// The `top` other nodes, scored by their negated distance.
    pub fn nearest(&self, name: &str, top: usize) -> Result<Vec<Neighbour>> {
        let node = self.id(name)?;
        let pairs: Vec<[u32; 2]> =
            self.data.train.owners().filter(|&other| other != node).map(|other| [node, other]).collect();
        let scored =
            pairs.iter().zip(self.space.distances(&pairs)).map(|(&[_, other], distance)| (other, -distance)).collect();
        Ok(rank::best(scored, top)?
            .into_iter()
            .map(|(id, score)| Neighbour { name: self.data.nodes.name(id).to_owned(), score })
            .collect())
    }

    /// The likeliest ancestors of `child`, or in a network its likeliest neighbours.
    pub fn ancestors(&self, child: &str, wanted: &Wanted) -> Result<Vec<Answer>> {
        let child = self.id(child)?;
        self.best(wanted, |parent| [child, parent])
    }

    pub fn descendants(&self, parent: &str, wanted: &Wanted) -> Result<Vec<Answer>> {
        let parent = self.id(parent)?;
        self.best(wanted, |child| [child, parent])
    }

    /// Grades `[child, parent]` pairs.
    pub fn is_a(&self, pairs: &[[&str; 2]]) -> Result<Vec<Link>> {
        let ids =
            pairs.iter().map(|[child, parent]| Ok([self.id(child)?, self.id(parent)?])).collect::<Result<Vec<_>>>()?;
        let probability = self.edge_probability();
        let link = |(&pair, distance): (&[u32; 2], f64)| {
            let [child, parent] = pair.map(|node| self.data.nodes.name(node).to_owned());
            let score =
                probability.map_or_else(|| self.space.is_a(pair, distance), |probability| probability.at(distance));
            Link { child, parent, score, distance, known: self.data.train.contains(pair[0], pair[1]) }
        };
        Ok(ids.iter().zip(self.space.distances(&ids)).map(link).collect())
    }

    fn edge_probability(&self) -> Option<EdgeProbability> {
        self.data.summary.undirected.then(|| EdgeProbability::fit(&self.space, &self.data, self.config.seed)).flatten()
    }

    /// In the ball an ancestor lies nearer the centre than its descendant, and on the way there. So
    /// a pair scores by how much closer the ancestor is to the descendant than the centre is.
    fn best(&self, wanted: &Wanted, pair_with: impl Fn(u32) -> [u32; 2]) -> Result<Vec<Answer>> {
        let (norms, train) = (&self.space.norms, &self.data.train);
        let has_centre = M::HYPERBOLIC && !self.data.summary.undirected;
        let mut candidates = match &wanted.candidates {
            Some(names) => names.iter().map(|name| self.id(name)).collect::<Result<Vec<_>>>()?,
            None => train.owners().collect(),
        };
        candidates.sort_unstable();
        candidates.dedup();
        candidates.retain(|&other| {
            let [child, parent] = pair_with(other);
            let is_above = !has_centre || wanted.candidates.is_some() || norms[parent as usize] < norms[child as usize];
            child != parent && if train.contains(child, parent) { wanted.include_known } else { is_above }
        });
        let (pairs, probability): (Vec<_>, _) =
            (candidates.iter().map(|&other| pair_with(other)).collect(), self.edge_probability());
        let from_centre = |node: u32| if has_centre { 2.0 * norms[node as usize].atanh() } else { 0.0 };
        let scores =
            pairs.iter().zip(self.space.distances(&pairs)).map(|(&[child, _], distance)| from_centre(child) - distance);
        let answer = |(other, score): (u32, f64)| {
            let [child, parent] = pair_with(other);
            let score = probability.map_or(score, |probability| probability.at(-score));
            Answer { name: self.data.nodes.name(other).to_owned(), score, known: train.contains(child, parent) }
        };
        Ok(rank::best(candidates.iter().copied().zip(scores).collect(), wanted.top)?.into_iter().map(answer).collect())
    }
}
