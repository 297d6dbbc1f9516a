//! The paper's baselines, which put |u - v|² and |u - v + r|² in the place of the distance.

use burn::module::Module;
use burn::tensor::Tensor;
use plonge_engine::ops::{Pairing, squared_distances};
use plonge_engine::table::{Rows, Table};
use plonge_engine::tape::Tape;

use crate::model::NodeModel;

#[derive(Module, Debug)]
pub struct Euclidean {
    points: Table,
}

impl NodeModel for Euclidean {
    const NAME: &'static str = "euclidean";

    fn new(points: Table) -> Self {
        Self { points }
    }

    fn points(&self) -> &Table {
        &self.points
    }

    fn separation(&self, u: Tensor<2>, v: Tensor<2>, pairing: Pairing, _: &mut Tape) -> Tensor<2> {
        squared_distances(u, v, pairing)
    }
}

#[derive(Module, Debug)]
pub struct Translational {
    points: Table,
    /// r, one row.
    translation: Table,
}

impl NodeModel for Translational {
    const NAME: &'static str = "translational";

    fn new(points: Table) -> Self {
        Self { translation: Table::new(points.rows(&[0]).zeros_like()), points }
    }

    fn points(&self) -> &Table {
        &self.points
    }

    fn separation(&self, u: Tensor<2>, v: Tensor<2>, pairing: Pairing, tape: &mut Tape) -> Tensor<2> {
        squared_distances(u + tape.rows(&self.translation, Rows::All), v, pairing)
    }
}
