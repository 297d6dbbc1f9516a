//! TransE (Bordes et al. 2013): s(h, r, t) = -|h + r - t|, in the L2 or the L1 norm.

use burn::module::Module;
use burn::tensor::Tensor;
use plonge_engine::ops::{Pairing, dots, euclidean_closeness, manhattan_closeness, squared_norms};
use plonge_engine::table::{Init, Rows, Table};
use plonge_engine::tape::Tape;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::{RelationScores, Side, Sizes, Style, TripleModel, by_swapping};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Norm {
    /// No matrix product gives this one, so it is several times slower.
    L1,
    #[default]
    L2,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct TransEOptions {
    /// Of the distance. No matrix product gives `l1`, so it is several times slower.
    pub norm: Norm,
}

#[derive(Module, Debug)]
pub struct TransE {
    entities: Table,
    relations: Table,
    #[module(skip)]
    norm: Norm,
}

impl TripleModel for TransE {
    const NAME: &'static str = "transe";
    const STYLE: Style = Style::Distance;
    const RELATION_SCORES: Option<RelationScores<Self>> = Some(by_swapping);

    type Options = TransEOptions;
    type Entities = Tensor<2>;
    type Relations = Tensor<2>;

    fn new(Sizes { entities, relations, dim, scale }: Sizes, options: &TransEOptions, init: &mut Init) -> Self {
        Self {
            entities: init.normal(entities, dim, scale),
            relations: init.normal(relations, dim, scale),
            norm: options.norm,
        }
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
        side.translate(anchors.clone(), relations.clone())
    }

    fn score(&self, q: Tensor<2>, _: &Tensor<2>, t: &Tensor<2>, pairing: Pairing) -> Tensor<2> {
        match self.norm {
            Norm::L1 => manhattan_closeness(q, t.clone(), pairing),
            Norm::L2 => euclidean_closeness(
                dots(q.clone(), t.clone(), pairing),
                squared_norms(q),
                squared_norms(t.clone()),
                pairing,
            ),
        }
    }
}
