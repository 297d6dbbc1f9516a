//! From a graph's ids to a model's rows, and scores without gradients.

use burn::tensor::Tensor;
use plonge_data::graph::{Graph, Triple};
use plonge_engine::host::{Host, HostTensor};
use plonge_engine::ops::Pairing;
use plonge_engine::table::Rows;
use plonge_engine::tape::Tape;
use plonge_engine::{Error, Result};
use rayon::prelude::*;

use crate::config::Config;
use crate::model::{Side, Sizes, TripleModel};

/// Triples that are scored at once.
const BLOCK: usize = 1024;

/// Where a name's weights are.
///
/// After the trained entities comes one neutral row, which stands for every entity that training
/// did not see. It is drawn as a negative like any other, so it learns not to outrank real answers.
/// Relations have a neutral row too, and then all their rows again if they are reciprocal.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Layout {
    pub entities: u32,
    pub relations: u32,
    pub reciprocal: bool,
}

impl Layout {
    pub fn new<O>(graph: &Graph, config: &Config<O>) -> Self {
        let entities = graph.summary.trained_entities as u32;
        let relations = graph.summary.trained_relations as u32;
        Self { entities, relations, reciprocal: config.embedding.reciprocal }
    }

    pub fn entity_rows(self) -> u32 {
        self.entities + 1
    }

    pub fn sizes<O>(self, config: &Config<O>) -> Sizes {
        let relations = (self.relations as usize + 1) * (1 + usize::from(self.reciprocal));
        Sizes { entities: self.entity_rows() as usize, relations, dim: config.dim, scale: config.embedding.init_scale }
    }

    pub fn entity_row(self, entity: u32) -> u32 {
        entity.min(self.entities)
    }

    pub fn relation_row(self, relation: u32, side: Side) -> u32 {
        relation.min(self.relations) + if self.reciprocal && side == Side::Head { self.relations + 1 } else { 0 }
    }

    /// The side that the model is asked for: a head is the tail of the reciprocal relation.
    pub fn model_side(self, side: Side) -> Side {
        if self.reciprocal { Side::Tail } else { side }
    }
}

pub(crate) struct Scorer<'a, M> {
    pub model: &'a M,
    pub layout: Layout,
}

impl<'a, M: TripleModel> Scorer<'a, M> {
    fn entities(&self, ids: impl Iterator<Item = u32>) -> M::Entities {
        let rows: Vec<u32> = ids.map(|id| self.layout.entity_row(id)).collect();
        self.model.entities((&rows).into(), &mut Tape::off())
    }

    fn queries(&self, triples: &[Triple], side: Side) -> (Tensor<2>, M::Relations) {
        let rows: Vec<u32> = triples.iter().map(|triple| self.layout.relation_row(triple.relation, side)).collect();
        let relations = self.model.relations(&rows, &mut Tape::off());
        let anchors = self.entities(triples.iter().map(|&triple| side.anchor(triple)));
        (self.model.query(&anchors, &relations, self.layout.model_side(side)), relations)
    }

    /// A function that scores candidates for `side` of each of `triples`, whose own `side` is not read.
    pub fn asking(
        &self,
        triples: &[Triple],
        side: Side,
        pairing: Pairing,
    ) -> impl Fn(&[u32]) -> Tensor<2> + use<'_, 'a, M> {
        let (queries, relations) = self.queries(triples, side);
        move |candidates| {
            self.model.score(queries.clone(), &relations, &self.entities(candidates.iter().copied()), pairing)
        }
    }

    /// Like [`Scorer::asking`] against every row of entities, the neutral one last. It copies none of them.
    pub fn against_all(&self, triples: &[Triple], side: Side) -> Tensor<2> {
        let (queries, relations) = self.queries(triples, side);
        self.model.score(queries, &relations, &self.model.entities(Rows::All, &mut Tape::off()), Pairing::Shared)
    }

    /// The score of each whole triple: with reciprocal relations, the mean of its two directions.
    pub fn triples(&self, triples: &[Triple]) -> Result<Vec<f64>> {
        self.as_answers(triples, &Side::BOTH[..1 + usize::from(self.layout.reciprocal)])
    }

    /// The mean over `sides` of each triple's score as the answer for that side.
    pub fn as_answers(&self, triples: &[Triple], sides: &[Side]) -> Result<Vec<f64>> {
        let of_block = |triples: &[Triple]| {
            let mut means = vec![0.0; triples.len()];
            for &side in sides {
                let answers: Vec<u32> = triples.iter().map(|&triple| side.answer(triple)).collect();
                let scores = Host::<f64>::of(self.asking(triples, side, Pairing::Own)(&answers));
                means.iter_mut().zip(scores.iter()).for_each(|(mean, score)| *mean += score / sides.len() as f64);
            }
            means
        };
        let scores: Vec<f64> = triples.par_chunks(BLOCK).flat_map_iter(of_block).collect();
        if scores.iter().all(|score| score.is_finite()) { Ok(scores) } else { Err(Error::NonFiniteScore) }
    }
}
