//! ComplEx (Trouillon et al. 2016): s(h, r, t) = Re Σ hᵢ rᵢ conj(tᵢ).
//!
//! A row holds `dim / 2` real parts and then as many imaginary parts, so the real part of the
//! Hermitian product is the plain inner product of two rows.

use burn::module::Module;
use burn::tensor::Tensor;
use plonge_engine::ops::{Pairing, Reduction, complex_product, dots};
use plonge_engine::table::{Init, Rows, Table};
use plonge_engine::tape::Tape;

use crate::model::{NoOptions, RelationScores, Side, Sizes, Style, TripleModel, by_swapping};

#[derive(Module, Debug)]
pub struct ComplEx {
    entities: Table,
    relations: Table,
}

impl TripleModel for ComplEx {
    const NAME: &'static str = "complex";
    const STYLE: Style = Style::Diagonal;
    const RELATION_SCORES: Option<RelationScores<Self>> = Some(by_swapping);
    const CUBES: Reduction = Reduction::ComplexCubes;

    type Options = NoOptions;
    type Entities = Tensor<2>;
    type Relations = Tensor<2>;

    fn check(dim: usize, _: &NoOptions) -> Result<(), (&'static str, &'static str)> {
        if dim.is_multiple_of(2) {
            Ok(())
        } else {
            Err(("dim", "counts real numbers, two for each complex one, so it must be even"))
        }
    }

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

    fn query(&self, anchors: &Tensor<2>, relations: &Tensor<2>, side: Side) -> Tensor<2> {
        complex_product(anchors.clone(), relations.clone(), side == Side::Head)
    }

    fn score(&self, queries: Tensor<2>, _: &Tensor<2>, candidates: &Tensor<2>, pairing: Pairing) -> Tensor<2> {
        dots(queries, candidates.clone(), pairing)
    }
}
