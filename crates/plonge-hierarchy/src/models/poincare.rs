//! The Poincaré ball: d(u, v) = acosh(1 + 2|u - v|² / ((1 - |u|²)(1 - |v|²))).
//!
//! |u - v|² comes from the differences themselves. Expanded into products it would lose all its
//! digits near the boundary, where most points are.

use burn::module::Module;
use burn::tensor::Tensor;
use plonge_engine::ops::{Pairing, acosh_1p, scaled, squared_distances, squared_norms};
use plonge_engine::table::Table;
use plonge_engine::tape::{Gradients, Tape};
use plonge_engine::update::{Optimiser, step_rows};

use crate::config::{Ball, Config, Retraction};
use crate::model::NodeModel;

#[derive(Module, Debug)]
pub struct Poincare {
    points: Table,
}

/// 1 - |x|².
fn room(x: Tensor<2>) -> Tensor<2> {
    -squared_norms(x) + 1.0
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
        let of_u = room(u.clone()).recip() * 2.0;
        let of_v = room(v.clone()).recip();
        scaled(squared_distances(u, v, pairing), of_u, of_v, pairing)
    }

    fn distance(separation: Tensor<2>) -> Tensor<2> {
        acosh_1p(separation)
    }

    fn step(mut self, gradients: &Gradients, optimiser: &mut Optimiser, config: &Config) -> Self {
        if let Some(ball) = &config.ball {
            let rate = optimiser.rate();
            let step = |x, gradient| project(descend(x, gradient, rate, ball), ball.boundary);
            step_rows(&mut self.points, gradients, config.training.shards, step);
        }
        self
    }
}

/// One step of Riemannian SGD from `x`, against the Euclidean gradient `g`.
///
/// The inverse metric scales g by (1 - |x|²)²/4, and a vector at x is 2/(1 - |x|²) times as long
/// as it looks. So the step has the hyperbolic length rate |g| (1 - |x|²)/2.
pub(crate) fn descend(x: Tensor<2>, g: Tensor<2>, rate: f64, ball: &Ball) -> Tensor<2> {
    let room = room(x.clone());
    let g_norm = squared_norms(g.clone()).sqrt() + 1e-15;
    let length = g_norm.clone() * room.clone() * (rate / 2.0);
    let half_length = if ball.max_step > 0.0 { length.clamp_max(ball.max_step) } else { length } * 0.5;
    match ball.retraction {
        Retraction::Addition => x - g * (half_length * room / g_norm),
        Retraction::Exponential => {
            // The Möbius sum of x and y = -tanh(length / 2) g / |g|, written so that nothing cancels:
            // x + (1 - |x|²)(y + |y|² x) / (|x + y|² + (1 - |x|²)(1 - |y|²)).
            let y_norm = half_length.clamp_max(5.0).tanh();
            let y = g * (-y_norm.clone() / g_norm);
            let yy = y_norm.clone() * y_norm;
            let denominator = squared_norms(x.clone() + y.clone()) + room.clone() * (-yy.clone() + 1.0);
            (y + x.clone() * yy) * (room / denominator) + x
        }
    }
}

/// Draws points that lie beyond the radius 1 - `boundary` back onto it.
pub(crate) fn project(x: Tensor<2>, boundary: f64) -> Tensor<2> {
    x.clone() / (squared_norms(x).sqrt() / (1.0 - boundary)).clamp_min(1.0)
}
