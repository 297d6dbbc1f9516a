//! How good an embedding of a hierarchy is.

mod baseline;
mod entailment;
mod probability;

pub use entailment::Entailment;
use plonge_data::hierarchy::{Closure, Hierarchy};
use plonge_data::{Lists, Seed};
use plonge_engine::ops::Pairing;
use plonge_engine::rank::{self, SetFigures};
use plonge_engine::statistics::spearman;
use plonge_engine::{Error, Result};
pub use probability::EdgeProbability;
use rand::seq::IndexedRandom;
use serde::{Deserialize, Serialize};

use crate::config::Config;
use crate::model::NodeModel;
use crate::space::Space;

const PROTOCOL: &str = "A pair's rank is one plus the number of nodes, other than the child and its ancestors in any split, \
    that are closer to the child than that ancestor; a tie counts half. Mean rank averages over pairs, and MAP over nodes. \
    In a network, neighbours take the place of ancestors.";

/// Validation during training ranks the edges of at most this many nodes, the same ones each time.
const VALIDATION_NODES: usize = 2000;

/// How well the edges of one split are ranked against all nodes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ranking {
    #[serde(flatten)]
    pub figures: SetFigures,
    pub seconds: f64,
    pub protocol: String,
    pub baseline: Baseline,
    /// For held-out edges of a hierarchy: those that no chain of training edges implies.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub not_transitive: Option<SetFigures>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Baseline {
    pub name: String,
    #[serde(flatten)]
    pub figures: SetFigures,
}

/// The rank of each edge of `asked`, by node. `known` are the edges that do not count against them.
pub(crate) fn ranks<M: NodeModel>(space: &Space<M>, asked: &Lists, known: &Lists) -> Result<Vec<Vec<f64>>> {
    rank::nearest_ranks(asked, known, |nodes, candidates, pairing: Pairing| {
        space.separation(nodes, candidates, pairing)
    })
}

pub(crate) fn closure(edges: &Lists) -> Result<Closure> {
    Closure::of(edges)
        .map_err(|_| Error::usage("the run's splits are not a hierarchy; restore them from a copy, or train again"))
}

impl Ranking {
    /// None if `split` has no edge.
    fn new<M: NodeModel>(
        space: &Space<M>,
        split: &Lists,
        all: &Lists,
        baseline: impl FnOnce() -> (&'static str, Vec<Vec<f64>>),
        implied: Option<&Lists>,
    ) -> Result<Option<Self>> {
        let clock = std::time::Instant::now();
        let ranks = ranks(space, split, all)?;
        let Some(figures) = SetFigures::of(&ranks) else { return Ok(None) };
        let seconds = clock.elapsed().as_secs_f64();
        let not_transitive = implied.and_then(|implied| {
            let is_new = |node: u32| split.of(node).iter().map(move |&ancestor| !implied.contains(node, ancestor));
            let of_node = |(node, ranks): (u32, &Vec<f64>)| {
                ranks.iter().zip(is_new(node)).filter_map(|(&rank, is_new)| is_new.then_some(rank)).collect()
            };
            SetFigures::of(&split.owners().zip(&ranks).map(of_node).collect::<Vec<_>>())
        });
        let (name, baseline) = baseline();
        let baseline = Baseline { name: name.into(), figures: SetFigures::of(&baseline).unwrap_or_default() };
        Ok(Some(Self { figures, seconds, protocol: PROTOCOL.into(), baseline, not_transitive }))
    }

    pub(crate) fn of_training<M: NodeModel>(space: &Space<M>, data: &Hierarchy) -> Result<Option<Self>> {
        let all = data.all_edges();
        Self::new(space, &data.train, &all, || ("popularity", baseline::popularity(&data.train, &all)), None)
    }

    pub(crate) fn of_held_out<M: NodeModel>(space: &Space<M>, data: &Hierarchy, split: &Lists) -> Result<Option<Self>> {
        if split.items().is_empty() {
            return Ok(None);
        }
        let all = data.all_edges();
        if data.summary.undirected {
            return Self::new(
                space,
                split,
                &all,
                || ("common neighbours", baseline::common_neighbours(&data.train, split, &all)),
                None,
            );
        }
        let implied = closure(&data.train)?.ancestors;
        Self::new(
            space,
            split,
            &all,
            || ("transitivity", baseline::transitivity(&implied, split, &all)),
            Some(&implied),
        )
    }
}

/// Test edges are not filtered here, so that they cannot even influence which weights are kept.
pub(crate) struct Validation {
    asked: Lists,
    known: Option<Lists>,
}

impl Validation {
    pub fn new(data: &Hierarchy, seed: u64) -> Self {
        let valid = &data.valid;
        let nodes: Vec<u32> = valid.owners().filter(|&node| !valid.of(node).is_empty()).collect();
        let chosen = nodes.sample(&mut Seed(seed).named("validation").random(), VALIDATION_NODES);
        let asked = Lists::from_pairs(
            data.nodes.len(),
            chosen.flat_map(|&node| valid.of(node).iter().map(move |&other| [node, other])).collect(),
        );
        Self { asked, known: (!nodes.is_empty()).then(|| data.train.union(valid)) }
    }

    pub fn map<M: NodeModel>(&self, space: &Space<M>) -> Result<Option<f64>> {
        let Some(known) = &self.known else { return Ok(None) };
        Ok(SetFigures::of(&ranks(space, &self.asked, known)?).map(|figures| figures.map))
    }
}

/// Where the points lie.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Geometry {
    /// Spearman's correlation of a node's norm with its depth. None in a network.
    pub norm_depth_spearman: Option<f64>,
    /// The share of points that the projection holds back. None outside the ball.
    pub share_at_boundary: Option<f64>,
    /// Only in a network.
    pub edge_probability: Option<EdgeProbability>,
}

impl Geometry {
    pub(crate) fn new<M: NodeModel>(space: &Space<M>, data: &Hierarchy, config: &Config) -> Result<Self> {
        let norms = &space.norms;
        let undirected = data.summary.undirected;
        let depths = if undirected { Vec::new() } else { closure(&data.all_edges())?.depths };
        // A point on the radius is moved off it by every small step, hence the allowance.
        let at_boundary = |boundary: f64| {
            norms.iter().filter(|&&norm| 1.0 - norm < 1.1 * boundary).count() as f64 / norms.len() as f64
        };
        Ok(Self {
            norm_depth_spearman: spearman(
                &norms.iter().zip(depths).map(|(&norm, depth)| (norm, depth.into())).collect::<Vec<_>>(),
            ),
            share_at_boundary: config.ball.as_ref().map(|ball| at_boundary(ball.boundary)),
            edge_probability: undirected.then(|| EdgeProbability::fit(space, data, config.seed)).flatten(),
        })
    }
}

/// What evaluating a trained run gives.
#[derive(Clone, Debug, Serialize)]
pub struct Evaluation {
    /// Of the training edges.
    pub reconstruction: Option<Ranking>,
    /// None if the split has no edge.
    pub held_out: Option<Ranking>,
    pub geometry: Geometry,
}
