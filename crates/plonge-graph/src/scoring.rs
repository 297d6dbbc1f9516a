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
const BLOCK_CANDIDATES: usize = 2048;
/// For this many queries or fewer, gathering the candidates' rows would take longer than scoring them.
const FEW_QUERIES: usize = 8;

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

/// From some candidates to their `[queries, candidates]` scores.
type Scores<'a> = Box<dyn Fn(&[u32]) -> Tensor<2> + 'a>;

/// A model of triples, whatever its type.
pub(crate) trait Embedding: Sync {
    /// A function that scores the same candidates for `side` of each of `triples`, whose own `side` is not read.
    fn asking(&self, triples: &[Triple], side: Side) -> Scores<'_>;

    /// Like [`Embedding::asking`] against every row of entities, the neutral one last. It copies none of them. None
    /// unless that is as many `candidates`, and they are on a CPU.
    fn against_all(&self, triples: &[Triple], side: Side, candidates: usize) -> Option<Tensor<2>>;

    /// The mean over `sides` of each triple's score as the answer for that side.
    fn as_answers(&self, triples: &[Triple], sides: &[Side]) -> Result<Vec<f64>>;

    /// The score of each whole triple: with reciprocal relations, the mean of its two directions.
    fn triples(&self, triples: &[Triple]) -> Result<Vec<f64>>;

    /// Calls `each` with some of `candidates` and their scores, until all are scored. A row of scores may be longer.
    fn score_candidates(
        &self,
        triples: &[Triple],
        side: Side,
        candidates: &[u32],
        each: &mut dyn FnMut(&[u32], Host) -> Result<()>,
    ) -> Result<()> {
        if triples.len() <= FEW_QUERIES
            && let Some(scores) = self.against_all(triples, side, candidates.len())
        {
            return each(candidates, Host::of(scores));
        }
        let asking = self.asking(triples, side);
        candidates.chunks(BLOCK_CANDIDATES).try_for_each(|ids| each(ids, Host::of(asking(ids))))
    }
}

/// While it lives, training the model would copy its tables.
pub(crate) struct Scorer<M> {
    pub model: M,
    pub layout: Layout,
}

impl<M: TripleModel> Scorer<M> {
    pub fn new(model: &M, layout: Layout) -> Self {
        Self { model: model.clone(), layout }
    }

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

    pub fn paired(
        &self,
        triples: &[Triple],
        side: Side,
        pairing: Pairing,
    ) -> impl Fn(&[u32]) -> Tensor<2> + use<'_, M> {
        let (queries, relations) = self.queries(triples, side);
        move |candidates| {
            self.model.score(queries.clone(), &relations, &self.entities(candidates.iter().copied()), pairing)
        }
    }
}

impl<M: TripleModel> Embedding for Scorer<M> {
    fn asking(&self, triples: &[Triple], side: Side) -> Scores<'_> {
        Box::new(self.paired(triples, side, Pairing::Shared))
    }

    fn against_all(&self, triples: &[Triple], side: Side, candidates: usize) -> Option<Tensor<2>> {
        (candidates == self.layout.entities as usize && self.model.vectors()[0].is_on_cpu()).then(|| {
            let (queries, relations) = self.queries(triples, side);
            self.model.score(queries, &relations, &self.model.entities(Rows::All, &mut Tape::off()), Pairing::Shared)
        })
    }

    fn triples(&self, triples: &[Triple]) -> Result<Vec<f64>> {
        self.as_answers(triples, &Side::BOTH[..1 + usize::from(self.layout.reciprocal)])
    }

    fn as_answers(&self, triples: &[Triple], sides: &[Side]) -> Result<Vec<f64>> {
        let of_block = |triples: &[Triple]| {
            let mut means = vec![0.0; triples.len()];
            for &side in sides {
                let answers: Vec<u32> = triples.iter().map(|&triple| side.answer(triple)).collect();
                let scores = Host::<f64>::of(self.paired(triples, side, Pairing::Own)(&answers));
                means.iter_mut().zip(scores.iter()).for_each(|(mean, score)| *mean += score / sides.len() as f64);
            }
            means
        };
        let scores: Vec<f64> = match triples.len() {
            1..=BLOCK => of_block(triples),
            _ => triples.par_chunks(BLOCK).flat_map_iter(of_block).collect(),
        };
        if scores.iter().all(|score| score.is_finite()) { Ok(scores) } else { Err(Error::NonFiniteScore) }
    }
}
