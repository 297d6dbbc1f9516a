//! The Poincaré ball: d(u, v) = acosh(1 + 2|u - v|² / ((1 - |u|²)(1 - |v|²))).
//!
//! |u - v|² comes from the differences themselves. Expanded into products it would lose all its
//! digits near the boundary, where most points are.

use burn::module::Module;
use burn::tensor::Tensor;
use plonge_engine::ops::{Pairing, acosh_1p, conformal_factors, scaled, squared_distances};
use plonge_engine::table::Table;
use plonge_engine::tape::Tape;

use crate::model::NodeModel;

#[derive(Module, Debug)]
pub struct Poincare {
    points: Table,
}

impl NodeModel for Poincare {
    const NAME: &'static str = "poincare";
    const HYPERBOLIC: bool = true;

    fn new(points: Table) -> Self {
        Self { points }
    }

    fn points(&self) -> &Table {
        &self.points
    }

    /// cosh d - 1.
    fn separation(&self, u: Tensor<2>, v: Tensor<2>, pairing: Pairing, _: &mut Tape) -> Tensor<2> {
        scaled(squared_distances(u.clone(), v.clone(), pairing), conformal_factors(u), conformal_factors(v), pairing)
    }

    fn distance(separation: Tensor<2>) -> Tensor<2> {
        acosh_1p(separation)
    }
}
