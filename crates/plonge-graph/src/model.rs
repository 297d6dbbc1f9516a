//! What a model of triples has to provide.
//!
//! A model turns an anchor entity and a relation into a query, and scores queries against
//! candidates. That one score serves every objective, ranking and prediction, and Burn
//! differentiates it.

use std::fmt::Debug;

use burn::module::Module;
use burn::tensor::Tensor;
use plonge_data::graph::Triple;
use plonge_engine::ops::{Pairing, Reduction, Total};
use plonge_engine::table::{Init, Rows, Table};
use plonge_engine::tape::Tape;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// The end of a triple that is asked for. The other end is the anchor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Tail,
    Head,
}

impl Side {
    pub const BOTH: [Self; 2] = [Self::Tail, Self::Head];

    pub fn opposite(self) -> Self {
        match self {
            Self::Tail => Self::Head,
            Self::Head => Self::Tail,
        }
    }

    pub fn answer(self, triple: Triple) -> u32 {
        match self {
            Self::Tail => triple.tail,
            Self::Head => triple.head,
        }
    }

    pub fn anchor(self, triple: Triple) -> u32 {
        self.opposite().answer(triple)
    }

    pub fn triple(self, anchor: u32, relation: u32, answer: u32) -> Triple {
        match self {
            Self::Tail => Triple { head: anchor, relation, tail: answer },
            Self::Head => Triple { head: answer, relation, tail: anchor },
        }
    }

    /// Moves `points` by `translations` towards this side: h + r, or t - r.
    pub fn translate(self, points: Tensor<2>, translations: Tensor<2>) -> Tensor<2> {
        match self {
            Self::Tail => points + translations,
            Self::Head => points - translations,
        }
    }
}

/// The kind of score, which decides the default recipe.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// A product with one vector for each relation.
    Diagonal,
    /// A product with one matrix for each relation. Batches are ordered by relation.
    Matrix,
    /// A negated distance.
    Distance,
}

/// The rows of the tables to make, and how.
#[derive(Clone, Copy, Debug)]
pub struct Sizes {
    pub entities: usize,
    pub relations: usize,
    /// Real numbers for each entity.
    pub dim: usize,
    /// The standard deviation of the starting values.
    pub scale: f64,
}

/// For a model that has no `[options]`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct NoOptions {}

/// The rows that a model gathered for some entities or relations.
pub trait Factors {
    /// The sum of `reduction` over them all, for the regularisers.
    fn penalty(&self, reduction: Reduction) -> Total;
}

impl Factors for Tensor<2> {
    fn penalty(&self, reduction: Reduction) -> Total {
        Total::reduced(self.clone(), reduction)
    }
}

impl Factors for [Tensor<2>; 2] {
    fn penalty(&self, reduction: Reduction) -> Total {
        self[0].penalty(reduction) + self[1].penalty(reduction)
    }
}

/// The sum of the squared scores of every possible triple.
pub type SquaredScores<M> = fn(&M, &mut Tape) -> Tensor<1>;

/// `[b, relations]`, from `b` heads, as many tails, and the relations to choose among.
pub type RelationScores<M> =
    fn(&M, &<M as TripleModel>::Entities, &<M as TripleModel>::Entities, &<M as TripleModel>::Relations) -> Tensor<2>;

/// The [`RelationScores`] of a model whose score is the same when a head and a relation swap places.
pub fn by_swapping<M>(model: &M, heads: &Tensor<2>, tails: &Tensor<2>, relations: &Tensor<2>) -> Tensor<2>
where
    M: TripleModel<Entities = Tensor<2>, Relations = Tensor<2>>,
{
    model.score(model.query(tails, heads, Side::Head), heads, relations, Pairing::Shared)
}

pub trait TripleModel: Module + Send + Sync + 'static {
    /// The value of `model` in a config.
    const NAME: &'static str;
    const STYLE: Style;
    /// What N3 sums.
    const CUBES: Reduction = Reduction::Cubes;
    /// A model that has this in closed form can be fitted to the whole tensor.
    const SQUARED_SCORES: Option<SquaredScores<Self>> = None;
    /// With this, relation prediction is over all relations. Without, it is over a sample.
    const RELATION_SCORES: Option<RelationScores<Self>> = None;

    /// The `[options]` section of a config.
    type Options: Clone + Debug + Default + Serialize + DeserializeOwned + JsonSchema + Send + Sync;
    type Entities: Factors;
    type Relations: Factors;

    /// Refuses a size or an option with its key and the reason.
    fn check(_dim: usize, _options: &Self::Options) -> Result<(), (&'static str, &'static str)> {
        Ok(())
    }

    fn new(sizes: Sizes, options: &Self::Options, init: &mut Init) -> Self;

    /// The tables of entities and of relations that are exported and compared.
    fn vectors(&self) -> [&Table; 2];

    fn entities(&self, rows: Rows<'_>, tape: &mut Tape) -> Self::Entities;

    fn relations(&self, rows: &[u32], tape: &mut Tape) -> Self::Relations;

    /// `[b, k]`, from `b` anchors and as many relations.
    fn query(&self, anchors: &Self::Entities, relations: &Self::Relations, side: Side) -> Tensor<2>;

    /// `[b, n]`, higher being more plausible.
    fn score(
        &self,
        queries: Tensor<2>,
        relations: &Self::Relations,
        candidates: &Self::Entities,
        pairing: Pairing,
    ) -> Tensor<2>;

    /// Restores the model's own constraints on the rows of each table that `moved` lists.
    fn constrain(&mut self, _moved: impl Fn(&Table) -> Vec<u32>) {}
}
