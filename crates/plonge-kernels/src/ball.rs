//! A step of Riemannian SGD on rows that are points of the unit ball, in place.

use burn_cubecl::tensor::CubeTensor;
use cubecl::prelude::*;

use crate::launch::{cube, dims, grid, raw};
use crate::team::{combine, lanes_for};
use crate::update::{Gradients, Touched, writable};

#[derive(Clone, Copy, Debug)]
pub struct Ball {
    pub rate: f32,
    /// The longest hyperbolic distance that a point moves.
    pub longest: f32,
    /// No point ends further from the centre.
    pub radius: f32,
    /// Otherwise the step is added.
    pub follows_geodesic: bool,
}

pub fn update_in_ball(points: CubeTensor, touched: Touched<'_>, ball: Ball) -> CubeTensor {
    let points = writable(points);
    let lanes = lanes_for(dims(&points)[1]);
    moved::launch(
        &points.client,
        grid(touched.count() * lanes),
        cube(),
        raw(&points),
        touched.argument(),
        ball.rate,
        ball.longest,
        ball.radius,
        lanes,
        ball.follows_geodesic,
    );
    points
}

/// x + a x + b g, for one number.
#[cube]
fn mixed(x: f32, g: f32, a: f32, b: f32) -> f32 {
    x + (a * x + b * g)
}

/// The squared length of x + a x + b g.
#[cube]
fn squares(points: &[f32], gradients: &Gradients, a: f32, b: f32, #[comptime] lanes: usize) -> f32 {
    let row = ABSOLUTE_POS / lanes;
    let mut sum = 0.0f32;
    for column in range_stepped(ABSOLUTE_POS % lanes, gradients.columns(row), lanes) {
        let value = mixed(points[gradients.place(row, column)], gradients.whole(row, column), a, b);
        sum += value * value;
    }
    combine(sum, lanes, false)
}

#[cube(launch)]
fn moved(
    points: &mut [f32],
    gradients: Gradients,
    rate: f32,
    longest: f32,
    radius: f32,
    #[comptime] lanes: usize,
    #[comptime] follows_geodesic: bool,
) {
    let row = ABSOLUTE_POS / lanes;
    let lane = ABSOLUTE_POS % lanes;
    let mut of_gradient = 0.0f32;
    for column in range_stepped(lane, gradients.columns(row), lanes) {
        let g = gradients.whole(row, column);
        of_gradient += g * g;
    }
    let norm = combine(of_gradient, lanes, false).sqrt() + 1e-15;
    let room = 1.0 - squares(&*points, &gradients, 0.0f32, 0.0f32, lanes);
    let half_length = min(norm * room * rate * 0.5, longest) * 0.5;
    let mut a = 0.0f32;
    let mut b = -half_length * room / norm;
    if follows_geodesic {
        let y = min(half_length, 5.0f32).tanh();
        let factor = room / (squares(&*points, &gradients, 0.0f32, -y / norm, lanes) + room * (1.0 - y * y));
        a = y * y * factor;
        b = -y / norm * factor;
    }
    let excess = max(squares(&*points, &gradients, a, b, lanes).sqrt() / radius, 1.0f32);
    for column in range_stepped(lane, gradients.columns(row), lanes) {
        let place = gradients.place(row, column);
        points[place] = mixed(points[place], gradients.whole(row, column), a, b) / excess;
    }
}
