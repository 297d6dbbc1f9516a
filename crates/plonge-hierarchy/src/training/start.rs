//! Where the points begin, from the training edges alone.
//!
//! Descent cannot untangle two branches once they have crossed near the boundary. So relatives
//! start in the same direction, and general nodes near the centre.

use std::f64::consts::TAU;

use plonge_data::{Lists, Seed};
use rand::RngExt;
use rand_distr::StandardNormal;
use rayon::prelude::*;

use super::forest::Forest;
use crate::config::{Config, Start};

/// Rounds of averaging a network's directions over neighbours.
const SMOOTHING_ROUNDS: usize = 30;

/// Row-major starting points. `below` is `above` reversed.
pub(crate) fn points(above: &Lists, below: &Lists, undirected: bool, config: &Config) -> Vec<f64> {
    let count = above.owners().len();
    let dim = config.dim;
    let scale = config.embedding.init_scale;
    let mut random = Seed(config.seed).named("start").random();
    let largest_norm = config.ball.as_ref().map_or(f64::INFINITY, |ball| 1.0 - ball.boundary);
    if config.embedding.start == Start::Random {
        let bound = scale.min(largest_norm / (dim as f64).sqrt());
        return (0..count * dim).map(|_| random.random_range(-bound..bound)).collect();
    }
    let size = |node: usize| below.of(node as u32).len() as f64 + 1.0;
    // A large branch must keep together, but one that holds everything tells no two nodes apart.
    let pull = |node: usize| size(node).powf(config.embedding.cohesion) * (1.0 - size(node) / (count + 1) as f64);
    let noise: Vec<f64> = (0..count * dim).map(|_| random.sample(StandardNormal)).collect();
    let mut points = if dim == 2 {
        sectors(&Forest::new(above, below, undirected))
    } else if undirected {
        (0..SMOOTHING_ROUNDS).fold(noise, |directions, _| centred(sum_over(above, &directions, dim, |_| 1.0), dim))
    } else if config.embedding.start == Start::Parent {
        beside_parents(&Forest::new(above, below, false), noise, dim, pull)
    } else {
        sum_over(above, &noise, dim, pull)
    };
    for (node, point) in points.chunks_mut(dim).enumerate() {
        let radius = scale * ((count + 1) as f64 / size(node)).ln();
        set_norm(point, if config.ball.is_some() { (radius / 2.0).tanh().min(largest_norm) } else { radius });
    }
    points
}

fn set_norm(vector: &mut [f64], norm: f64) {
    let factor = norm / vector.iter().map(|x| x * x).sum::<f64>().sqrt().max(1e-100);
    vector.iter_mut().for_each(|x| *x *= factor);
}

/// For each node, the direction of the weighted sum of its own vector and those of its list.
fn sum_over(lists: &Lists, vectors: &[f64], dim: usize, weight: impl Fn(usize) -> f64) -> Vec<f64> {
    let weights: Vec<f64> = (0..lists.owners().len()).map(weight).collect();
    let mut sums = vec![0.0; vectors.len()];
    sums.par_chunks_mut(dim).enumerate().for_each(|(node, sum)| {
        for other in lists.of(node as u32).iter().map(|&other| other as usize).chain([node]) {
            sum.iter_mut().zip(&vectors[other * dim..]).for_each(|(sum, x)| *sum += weights[other] * x);
        }
        set_norm(sum, 1.0);
    });
    sums
}

/// Each node's own vector, weighted, added to what its parent in `forest` has come to.
fn beside_parents(forest: &Forest, mut vectors: Vec<f64>, dim: usize, weight: impl Fn(usize) -> f64) -> Vec<f64> {
    for node in forest.order.iter().map(|&node| node as usize) {
        for axis in 0..dim {
            let inherited = forest.parents[node].map_or(0.0, |parent| vectors[parent as usize * dim + axis]);
            vectors[node * dim + axis] = inherited + weight(node) * vectors[node * dim + axis];
        }
    }
    vectors
}

/// Less most of their mean, without which smoothing would end with one direction for all.
fn centred(mut vectors: Vec<f64>, dim: usize) -> Vec<f64> {
    for axis in 0..dim {
        let mean = vectors.iter().skip(axis).step_by(dim).sum::<f64>() / (vectors.len() / dim + 1) as f64;
        vectors.iter_mut().skip(axis).step_by(dim).for_each(|x| *x -= mean);
    }
    vectors
}

/// In the plane random directions overlap, so each branch gets a sector of its own.
fn sectors(Forest { order, branch_sizes, .. }: &Forest) -> Vec<f64> {
    let mut directions = vec![0.0; 2 * order.len()];
    for (place, &node) in order.iter().enumerate() {
        let angle = TAU * (place as f64 + branch_sizes[node as usize] as f64 / 2.0) / order.len() as f64;
        (directions[2 * node as usize + 1], directions[2 * node as usize]) = angle.sin_cos();
    }
    directions
}
