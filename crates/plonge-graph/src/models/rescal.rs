//! RESCAL (Nickel et al. 2011): s(h, r, t) = hᵀ W_r t.
//!
//! A row of the relation table is W_r, row by row. Queries that share a relation are packed into
//! tiles, so that a matrix is gathered for each tile rather than for each query.

use burn::module::Module;
use burn::tensor::Tensor;
use plonge_engine::host::matrix;
use plonge_engine::ops::{Pairing, Reduction, Total, dots, reduce_rows, select_rows};
use plonge_engine::table::{Init, Rows, Table};
use plonge_engine::tape::Tape;

use crate::model::{Factors, NoOptions, Side, Sizes, SquaredScores, Style, TripleModel};

#[derive(Module, Debug)]
pub struct Rescal {
    entities: Table,
    relations: Table,
}

impl TripleModel for Rescal {
    const NAME: &'static str = "rescal";
    const STYLE: Style = Style::Matrix;
    const SQUARED_SCORES: Option<SquaredScores<Self>> = Some(squared_scores);

    type Options = NoOptions;
    type Entities = Tensor<2>;
    type Relations = Tiles;

    fn new(Sizes { entities, relations, dim, scale }: Sizes, _: &NoOptions, init: &mut Init) -> Self {
        Self { entities: init.normal(entities, dim, scale), relations: init.normal(relations, dim * dim, scale) }
    }

    fn vectors(&self) -> [&Table; 2] {
        [&self.entities, &self.relations]
    }

    fn entities(&self, rows: Rows<'_>, tape: &mut Tape) -> Tensor<2> {
        tape.rows(&self.entities, rows)
    }

    fn relations(&self, rows: &[u32], tape: &mut Tape) -> Tiles {
        Tiles::new(rows, |rows| tape.rows(&self.relations, rows))
    }

    fn query(&self, anchors: &Tensor<2>, tiles: &Tiles, side: Side) -> Tensor<2> {
        let count = tiles.filled.len();
        let dim = anchors.dims()[1];
        let w = tiles.matrices.clone().reshape([count, dim, dim]);
        let x = select_rows(anchors.clone(), &tiles.query_of_slot).reshape([count, tiles.size, dim]);
        let products = match side {
            Side::Tail => x.matmul(w),
            Side::Head => w.matmul(x.transpose()).transpose(),
        };
        select_rows(products.reshape([count * tiles.size, dim]), &tiles.slot_of_query)
    }

    fn score(&self, queries: Tensor<2>, _: &Tiles, candidates: &Tensor<2>, pairing: Pairing) -> Tensor<2> {
        dots(queries, candidates.clone(), pairing)
    }
}

/// Σ_r |E W_r Eᵀ|² = Σ_r trace(W_rᵀ G W_r G) with G = EᵀE, so no dense tensor is needed.
fn squared_scores(model: &Rescal, tape: &mut Tape) -> Tensor<1> {
    let e = tape.rows(&model.entities, Rows::All);
    let w = tape.rows(&model.relations, Rows::All);
    let relations = w.dims()[0];
    let dim = e.dims()[1];
    let g: Tensor<3> = e.clone().transpose().matmul(e).unsqueeze();
    let w = w.reshape([relations, dim, dim]);
    (g.clone().matmul(w.clone()) * w.matmul(g)).sum()
}

/// Tiles of `size` slots, each filled with queries of one relation and then padded.
pub struct Tiles {
    /// `[tiles, dim²]`.
    matrices: Tensor<2>,
    size: usize,
    filled: Vec<f32>,
    query_of_slot: Vec<u32>,
    slot_of_query: Vec<u32>,
}

impl Tiles {
    fn new(relations: &[u32], gather: impl FnOnce(&[u32]) -> Tensor<2>) -> Self {
        let mut order: Vec<u32> = (0..relations.len() as u32).collect();
        order.sort_by_key(|&query| relations[query as usize]);
        let groups = || order.chunk_by(|&a, &b| relations[a as usize] == relations[b as usize]);
        let size = (2 * relations.len() / groups().count()).min(64);
        let mut rows = vec![];
        let mut filled = vec![];
        let mut query_of_slot = vec![];
        let mut slot_of_query = vec![0; relations.len()];
        for tile in groups().flat_map(|group| group.chunks(size)) {
            rows.push(relations[tile[0] as usize]);
            filled.push(tile.len() as f32);
            for &query in tile {
                slot_of_query[query as usize] = query_of_slot.len() as u32;
                query_of_slot.push(query);
            }
            query_of_slot.resize(rows.len() * size, tile[0]);
        }
        Self { matrices: gather(&rows), size, filled, query_of_slot, slot_of_query }
    }
}

impl Factors for Tiles {
    /// A matrix counts once for each query, as a relation's vector does in the other models.
    fn penalty(&self, reduction: Reduction) -> Total {
        let filled =
            matrix(self.filled.clone(), [self.filled.len(), 1], &self.matrices.device()).cast(self.matrices.dtype());
        Total::of(reduce_rows(self.matrices.clone(), reduction) * filled)
    }
}
