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
    /// How far the child "is a" parent, or in a network the probability of the edge. Higher is better, and in the
    /// ball it runs from 0 to 1.
    pub score: f64,
    pub distance: f64,
    /// Whether this edge was trained on.
    pub known: bool,
}

/// A flat space has no centre, and its distance does not say which of two nodes is above the other. Their numbers of
/// descendants in training do.
struct Generality {
    descendants: Vec<u32>,
    /// No two points are further apart.
    diameter: f64,
}

impl Generality {
    fn new<M: NodeModel>(run: &HierarchyRun<M>) -> Self {
        let mut descendants = vec![0; run.data.nodes.len()];
        run.data.train.items().iter().for_each(|&ancestor| descendants[ancestor as usize] += 1);
        // The distances are squares, and that of a point from itself is the square of the translation.
        let translation = run.space.distances(&[[0, 0]])[0].sqrt();
        let radius = run.space.norms.iter().copied().fold(0.0, f64::max);
        Self { descendants, diameter: (2.0 * radius + translation).powi(2) }
    }

    /// Puts a pair whose parent is not the more general below every pair whose parent is.
    fn penalty(&self, [child, parent]: [u32; 2]) -> f64 {
        if self.descendants[parent as usize] > self.descendants[child as usize] { 0.0 } else { self.diameter }
    }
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
        let scorer = self.scorer();
        let link = |(&pair, distance): (&[u32; 2], f64)| {
            let [child, parent] = pair.map(|node| self.data.nodes.name(node).to_owned());
            let score = scorer(pair, distance);
            Link { child, parent, score, distance, known: self.data.train.contains(pair[0], pair[1]) }
        };
        Ok(ids.iter().zip(self.space.distances(&ids)).map(link).collect())
    }

    fn edge_probability(&self) -> Option<EdgeProbability> {
        self.data.summary.undirected.then(|| EdgeProbability::fit(&self.space, &self.data, self.config.seed)).flatten()
    }

    /// The one score of a pair at its distance, whether it is asked alone or in a list.
    fn scorer(&self) -> impl Fn([u32; 2], f64) -> f64 {
        let probability = self.edge_probability();
        let is_network = self.data.summary.undirected;
        let generality = (!is_network && !M::HYPERBOLIC).then(|| Generality::new(self));
        move |pair, distance| match (probability, &generality) {
            (Some(probability), _) => probability.at(distance),
            (None, Some(generality)) => -distance - generality.penalty(pair),
            (None, None) if is_network => -distance,
            (None, None) => self.space.is_a(pair, distance),
        }
    }

    /// Of equal scores the nearer node comes first. A node that cannot be an answer, because it lies on the wrong
    /// side of the one that is asked about, is listed only if it is known or is a named candidate.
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
            child != parent && if train.contains(child, parent) { !wanted.exclude_known } else { is_above }
        });
        let pairs: Vec<[u32; 2]> = candidates.iter().map(|&other| pair_with(other)).collect();
        let mut nearest_first: Vec<(u32, f64)> = candidates.into_iter().zip(self.space.distances(&pairs)).collect();
        nearest_first.sort_by(|a, b| a.1.total_cmp(&b.1));
        let scorer = self.scorer();
        let scores = nearest_first.iter().map(|&(other, distance)| scorer(pair_with(other), distance));
        let answer = |(place, score): (u32, f64)| {
            let (other, _) = nearest_first[place as usize];
            let [child, parent] = pair_with(other);
            Answer { name: self.data.nodes.name(other).to_owned(), score, known: train.contains(child, parent) }
        };
        Ok(rank::best((0..).zip(scores).collect(), wanted.top)?.into_iter().map(answer).collect())
    }
}
