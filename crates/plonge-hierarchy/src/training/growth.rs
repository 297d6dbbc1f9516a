//! Where the points begin when an earlier run has most of them.

use plonge_data::hierarchy::Hierarchy;
use plonge_data::{Lists, Names, Seed, layout};
use plonge_engine::Result;
use plonge_engine::grow::{Inheritance, kept};
use plonge_engine::train::Observer;
use rand::RngExt;
use rand_distr::StandardNormal;

use super::forest::Forest;
use crate::config::{Config, Precision};

const POINTS: &str = "points.weight";
/// How far a new node starts from its parent, in the model's own distance.
const DISTANCE: f64 = 0.6;

/// Moves each new node of `points` beside its parent, if that is old or has an old ancestor.
pub(crate) fn inheritance(
    data: &Hierarchy,
    below: &Lists,
    config: &Config,
    points: &mut [f64],
    observer: &dyn Observer,
) -> Result<Option<Inheritance>> {
    let Some(earlier) = config.grow.earlier()? else { return Ok(None) };
    let names = earlier.store().read_json::<Names>(layout::NAMES)?;
    let weights = earlier.open_weights()?;
    let dim = config.dim;
    let now = data.nodes.len();
    let kept = kept("nodes", [&data.nodes, &names], [now, names.len()], observer);
    let old: Vec<f64> = match config.embedding.precision {
        Precision::F64 => weights.read_first_rows(POINTS, names.len())?.0,
        Precision::F32 => weights.read_first_rows::<f32>(POINTS, names.len())?.0.into_iter().map(f64::from).collect(),
    };
    let mut is_placed = vec![false; now];
    let mut random = Seed(config.seed).named("growth").random();
    for [node, before] in kept.iter().map(|pair| pair.map(|id| id as usize)) {
        points[node * dim..][..dim].copy_from_slice(&old[before * dim..][..dim]);
        is_placed[node] = true;
    }
    let forest = Forest::new(&data.train, below, data.summary.undirected);
    for node in forest.order.iter().map(|&node| node as usize) {
        let Some(parent) =
            forest.parents[node].map(|parent| parent as usize).filter(|&parent| is_placed[parent] && !is_placed[node])
        else {
            continue;
        };
        let from = points[parent * dim..][..dim].to_vec();
        // In the ball the step leads outwards, and looks shorter the nearer it is to the rim.
        let norm = length(&from);
        let is_ball = config.ball.is_some();
        let step: Vec<f64> = from
            .iter()
            .map(|x| random.sample::<f64, _>(StandardNormal) / (dim as f64).sqrt() + if is_ball { *x } else { 0.0 })
            .collect();
        let scale = DISTANCE / length(&step) * if is_ball { (1.0 - norm * norm) / 2.0 } else { 1.0 };
        let point: Vec<f64> = from.iter().zip(&step).map(|(x, step)| x + scale * step).collect();
        let shrink = config.ball.as_ref().map_or(1.0, |ball| ((1.0 - ball.boundary) / length(&point)).min(1.0));
        points[node * dim..].iter_mut().zip(point).for_each(|(to, x)| *to = shrink * x);
        is_placed[node] = true;
    }
    Ok(Some(Inheritance { earlier, freeze: config.grow.freeze, rows: [(POINTS.into(), kept)].into() }))
}

fn length(vector: &[f64]) -> f64 {
    vector.iter().map(|x| x * x).sum::<f64>().sqrt()
}
