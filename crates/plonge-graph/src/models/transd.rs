//! TransD (Ji et al. 2015): s(h, r, t) = -|h⊥ + r - t⊥|, where e⊥ = (r_p e_pᵀ + I) e.
//!
//! I cuts or pads e to the size of the relation space, giving e'. With the number c = e_p·e, the
//! projection is e⊥ = e' + c r_p, and for the query q = h⊥ + r
//!
//! |q - t⊥|² = |q|² + |t'|² - 2 [q, -r_p, q·r_p, -|r_p|²/2] · [t', c t', c, c²],
//!
//! which is one product.

use burn::module::Module;
use burn::tensor::Tensor;
use plonge_data::MAX_DIM;
use plonge_engine::ops::{Pairing, dots, euclidean_closeness, row_dots, squared_norms};
use plonge_engine::table::{Init, Rows, Table};
use plonge_engine::tape::Tape;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::{Side, Sizes, Style, TripleModel};

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct TransDOptions {
    /// The size of the relation space, if it is not `dim`.
    pub relation_dim: Option<usize>,
}

#[derive(Module, Debug)]
pub struct TransD {
    entities: Table,
    entity_projections: Table,
    relations: Table,
    relation_projections: Table,
}

/// e' and c.
fn split([e, e_p]: &[Tensor<2>; 2], size: usize) -> (Tensor<2>, Tensor<2>) {
    let [count, dim] = e.dims();
    let resized = match size.cmp(&dim) {
        std::cmp::Ordering::Equal => e.clone(),
        std::cmp::Ordering::Less => e.clone().narrow(1, 0, size),
        std::cmp::Ordering::Greater => {
            Tensor::cat(vec![e.clone(), Tensor::zeros([count, size - dim], (&e.device(), e.dtype()))], 1)
        }
    };
    (resized, row_dots(e.clone(), e_p.clone()))
}

impl TripleModel for TransD {
    const NAME: &'static str = "transd";
    const STYLE: Style = Style::Distance;

    type Options = TransDOptions;
    /// e and e_p.
    type Entities = [Tensor<2>; 2];
    /// r and r_p.
    type Relations = [Tensor<2>; 2];

    fn check(_: usize, options: &TransDOptions) -> Result<(), (&'static str, &'static str)> {
        let fits = options.relation_dim.is_none_or(|size| (1..=MAX_DIM).contains(&size));
        if fits { Ok(()) } else { Err(("options.relation_dim", "must be at least 1, and within the limit of dim")) }
    }

    fn new(Sizes { entities, relations, dim, scale }: Sizes, options: &TransDOptions, init: &mut Init) -> Self {
        let size = options.relation_dim.unwrap_or(dim);
        Self {
            entities: init.normal(entities, dim, scale),
            entity_projections: init.normal(entities, dim, scale),
            relations: init.normal(relations, size, scale),
            relation_projections: init.normal(relations, size, scale),
        }
    }

    fn vectors(&self) -> [&Table; 2] {
        [&self.entities, &self.relations]
    }

    fn entities(&self, rows: Rows<'_>, tape: &mut Tape) -> [Tensor<2>; 2] {
        [tape.rows(&self.entities, rows), tape.rows(&self.entity_projections, rows)]
    }

    fn relations(&self, rows: &[u32], tape: &mut Tape) -> [Tensor<2>; 2] {
        [tape.rows(&self.relations, rows), tape.rows(&self.relation_projections, rows)]
    }

    fn query(&self, anchors: &[Tensor<2>; 2], [r, r_p]: &[Tensor<2>; 2], side: Side) -> Tensor<2> {
        let (anchors, c) = split(anchors, r.dims()[1]);
        side.translate(anchors + r_p.clone() * c, r.clone())
    }

    fn score(
        &self,
        q: Tensor<2>,
        [_, r_p]: &[Tensor<2>; 2],
        candidates: &[Tensor<2>; 2],
        pairing: Pairing,
    ) -> Tensor<2> {
        let (t, c) = split(candidates, q.dims()[1]);
        let of_queries = Tensor::cat(
            vec![q.clone(), -r_p.clone(), row_dots(q.clone(), r_p.clone()), squared_norms(r_p.clone()) * -0.5],
            1,
        );
        let of_candidates = Tensor::cat(vec![t.clone(), t.clone() * c.clone(), c.clone(), c.clone() * c], 1);
        euclidean_closeness(dots(of_queries, of_candidates, pairing), squared_norms(q), squared_norms(t), pairing)
    }
}
