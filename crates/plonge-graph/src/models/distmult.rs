//! DistMult (Yang et al. 2015): s(h, r, t) = Σ hᵢ rᵢ tᵢ.

use burn::module::Module;
use burn::tensor::Tensor;
use plonge_engine::ops::{Pairing, dots};
use plonge_engine::table::{Init, Rows, Table};
use plonge_engine::tape::Tape;

use crate::model::{NoOptions, RelationScores, Side, Sizes, Style, TripleModel, by_swapping};

#[derive(Module, Debug)]
pub struct DistMult {
    entities: Table,
    relations: Table,
}

impl TripleModel for DistMult {
    const NAME: &'static str = "distmult";
    const STYLE: Style = Style::Diagonal;
    const RELATION_SCORES: Option<RelationScores<Self>> = Some(by_swapping);

    type Options = NoOptions;
    type Entities = Tensor<2>;
    type Relations = Tensor<2>;

    fn new(Sizes { entities, relations, dim, scale }: Sizes, _: &NoOptions, init: &mut Init) -> Self {
        Self { entities: init.normal(entities, dim, scale), relations: init.normal(relations, dim, scale) }
    }

    fn vectors(&self) -> [&Table; 2] {
        [&self.entities, &self.relations]
    }

    fn entities(&self, rows: Rows<'_>, tape: &mut Tape) -> Tensor<2> {
        tape.rows(&self.entities, rows)
    }

    fn relations(&self, rows: &[u32], tape: &mut Tape) -> Tensor<2> {
        tape.rows(&self.relations, rows)
    }

    fn query(&self, anchors: &Tensor<2>, relations: &Tensor<2>, _: Side) -> Tensor<2> {
        anchors.clone() * relations.clone()
    }

    fn score(&self, queries: Tensor<2>, _: &Tensor<2>, candidates: &Tensor<2>, pairing: Pairing) -> Tensor<2> {
        dots(queries, candidates.clone(), pairing)
    }
}
