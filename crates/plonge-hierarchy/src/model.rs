//! What a model of a hierarchy has to provide: a point for each node, and a distance.

use burn::module::Module;
use burn::tensor::Tensor;
use plonge_engine::ops::Pairing;
use plonge_engine::table::Table;
use plonge_engine::tape::Tape;

pub trait NodeModel: Module + Sync + 'static {
    /// The value of `model` in a config.
    const NAME: &'static str;
    /// Whether the points lie in the unit ball, where general nodes are nearer the centre.
    const HYPERBOLIC: bool = false;

    fn new(points: Table) -> Self;

    fn points(&self) -> &Table;

    /// Grows with the distance from each child to each candidate parent, and is cheaper. It is all
    /// that ranking needs.
    fn separation(&self, children: Tensor<2>, parents: Tensor<2>, pairing: Pairing, tape: &mut Tape) -> Tensor<2>;

    fn distance(separation: Tensor<2>) -> Tensor<2> {
        separation
    }
}
