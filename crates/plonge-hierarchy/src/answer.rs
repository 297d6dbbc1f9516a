//! Questions by name.

use plonge_engine::answer::{Answer, Neighbour, Vocabulary, Wanted};
use plonge_engine::device::DeviceChoice;
use plonge_engine::vectors::Vectors;
use plonge_engine::{Result, rank};
use serde::{Deserialize, Serialize};

use crate::model::NodeModel;
use crate::run::HierarchyRun;
use crate::scoring::Scoring;

/// What the model makes of one pair.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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

impl<M: NodeModel> HierarchyRun<M> {
    pub fn vocabulary(&self) -> Vocabulary<'_> {
        Vocabulary::new("node", &self.data.nodes)
    }

    pub fn vectors(&self) -> Vectors<'_> {
        Vectors { vocabulary: self.vocabulary(), values: self.space.model.points().all(), device: DeviceChoice::Flex }
    }

    pub(crate) fn id(&self, name: &str) -> Result<u32> {
        self.vocabulary().id(name)
    }

    /// The `top` other nodes, scored by their negated distance.
    pub fn nearest(&self, name: &str, top: usize) -> Result<Vec<Neighbour>> {
        self.nearest_among(name, &Wanted::top(top))
    }

    pub fn nearest_among(&self, name: &str, wanted: &Wanted) -> Result<Vec<Neighbour>> {
        let node = self.id(name)?;
        let others = wanted.candidate_ids(self.vocabulary())?.into_iter().filter(|&other| other != node);
        let pairs: Vec<[u32; 2]> = others.map(|other| [node, other]).collect();
        let scored =
            pairs.iter().zip(self.space.distances(&pairs)).map(|(&[_, other], distance)| (other, -distance)).collect();
        Ok(self.vocabulary().neighbours(rank::best(scored, wanted.top)?))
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
        let link = |(&pair, distance): (&[u32; 2], f64)| {
            let [child, parent] = pair.map(|node| self.data.nodes.name(node).to_owned());
            let score = self.score(pair, distance);
            Link { child, parent, score, distance, known: self.data.train.contains(pair[0], pair[1]) }
        };
        Ok(ids.iter().zip(self.space.distances(&ids)).map(link).collect())
    }

    fn score(&self, pair: [u32; 2], distance: f64) -> f64 {
        self.scoring.get(|| Scoring::new(&self.space, &self.data, self.config.seed)).score(&self.space, pair, distance)
    }

    /// Of equal scores the nearer node comes first. A node that cannot be an answer, because it lies on the wrong
    /// side of the one that is asked about, is listed only if it is known or is a named candidate.
    fn best(&self, wanted: &Wanted, pair_with: impl Fn(u32) -> [u32; 2]) -> Result<Vec<Answer>> {
        let norms = &self.space.norms;
        let train = &self.data.train;
        let has_centre = M::HYPERBOLIC && !self.data.summary.undirected;
        let mut candidates = wanted.candidate_ids(self.vocabulary())?;
        candidates.retain(|&other| {
            let [child, parent] = pair_with(other);
            let is_above = !has_centre || wanted.candidates.is_some() || norms[parent as usize] < norms[child as usize];
            child != parent && if train.contains(child, parent) { !wanted.exclude_known } else { is_above }
        });
        let pairs: Vec<[u32; 2]> = candidates.iter().map(|&other| pair_with(other)).collect();
        let mut nearest_first: Vec<(u32, f64)> = candidates.into_iter().zip(self.space.distances(&pairs)).collect();
        nearest_first.sort_by(|a, b| a.1.total_cmp(&b.1));
        let scores = nearest_first.iter().map(|&(other, distance)| self.score(pair_with(other), distance));
        let answer = |(place, score): (u32, f64)| {
            let (other, _) = nearest_first[place as usize];
            let [child, parent] = pair_with(other);
            Answer {
                name: self.data.nodes.name(other).to_owned(),
                score,
                known: train.contains(child, parent),
                held_out: self.data.valid.contains(child, parent) || self.data.test.contains(child, parent),
                probability: None,
                about: Default::default(),
                reasons: Vec::new(),
            }
        };
        Ok(rank::best((0..).zip(scores).collect(), wanted.top)?.into_iter().map(answer).collect())
    }
}
