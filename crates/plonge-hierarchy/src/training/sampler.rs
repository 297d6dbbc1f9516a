//! Batches of nodes, and their negatives. Only the training edges are known here.

use plonge_data::{Lists, Seed};
use plonge_engine::train::Shard;
use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};

use super::forest::Forest;
use crate::config::Config;

pub(crate) struct Batch {
    pub nodes: Vec<u32>,
    burning_in: bool,
    seed: Seed,
}

/// One shard's nodes, pairs and negatives.
pub(super) struct Group<'a> {
    pub nodes: &'a [u32],
    /// For each pair, the place of its child in `nodes`, and its ancestor.
    pub pair_rows: Vec<u32>,
    pub ancestors: Vec<u32>,
    pub negatives: Vec<u32>,
    /// For each negative, the logarithm of the weight that makes up for how it was drawn.
    pub log_weights: Vec<f64>,
    /// Places in the `[nodes, negatives]` block where the negative is the node or an ancestor of it.
    pub excluded: Vec<usize>,
}

pub(super) struct Sampler<'a> {
    above: &'a Lists,
    below: &'a Lists,
    config: &'a Config,
    /// The nodes that have an ancestor, with relatives together.
    order: Vec<u32>,
}

impl<'a> Sampler<'a> {
    pub fn new(above: &'a Lists, below: &'a Lists, undirected: bool, config: &'a Config) -> Self {
        let mut order = Forest::new(above, below, undirected).order;
        order.retain(|&node| !above.of(node).is_empty());
        Self { above, below, config, order }
    }

    pub fn steps_per_epoch(&self) -> usize {
        self.order.len().div_ceil(self.config.training.batch_size)
    }

    pub fn batches(&self, epoch: usize, first: usize) -> impl Iterator<Item = Batch> {
        let seed = Seed(self.config.seed).named("batches").at(epoch);
        let mut random = seed.random();
        let relatives = self.config.sampling.relatives;
        let (start, rest) = self.order.split_at(random.random_range(0..relatives.min(self.order.len())));
        let mut runs: Vec<&[u32]> = rest.chunks(relatives).chain([start]).collect();
        runs.shuffle(&mut random);
        let order = runs.concat();
        let steps = self.steps_per_epoch();
        let burning_in = epoch < self.config.burn_in.epochs;
        (first..steps).map(move |step| Batch {
            nodes: order[Shard { index: step, count: steps }.range(order.len())].to_vec(),
            burning_in,
            seed: seed.at(step),
        })
    }

    pub fn group<'b>(&self, batch: &'b Batch, shard: Shard) -> Group<'b> {
        let nodes = &batch.nodes[shard.range(batch.nodes.len())];
        let mut pair_rows = Vec::new();
        let mut ancestors = Vec::new();
        for (row, &node) in nodes.iter().enumerate() {
            ancestors.extend_from_slice(self.above.of(node));
            pair_rows.resize(ancestors.len(), row as u32);
        }

        let sampling = &self.config.sampling;
        let mut random = batch.seed.at(shard.index).random();
        let (related, frequent) =
            if batch.burning_in { (0.0, 1.0) } else { (sampling.related_share, sampling.frequency_share) };
        let mut draw = || {
            let drawn = match random.random::<f64>() {
                kind if kind < related => {
                    ancestors.choose(&mut random).and_then(|&ancestor| self.below.of(ancestor).choose(&mut random))
                }
                kind if kind < related + frequent => {
                    [self.above, self.below][random.random_range(0..2)].items().choose(&mut random)
                }
                _ => None,
            };
            drawn.copied().unwrap_or_else(|| random.random_range(self.above.owners()))
        };
        let mut negatives: Vec<u32> = (0..sampling.negatives).map(|_| draw()).collect();
        negatives.sort_unstable();

        // Few ancestors are among the negatives, and this sieve spares the search for most others.
        let mut sieve = [false; 4096];
        negatives.iter().for_each(|&negative| sieve[negative as usize % 4096] = true);
        let mut excluded = Vec::new();
        for (row, &node) in nodes.iter().enumerate() {
            for &linked in self.above.of(node).iter().chain([&node]).filter(|&&linked| sieve[linked as usize % 4096]) {
                let columns = (negatives.partition_point(|&negative| negative < linked)..negatives.len())
                    .take_while(|&column| negatives[column] == linked);
                excluded.extend(columns.map(|column| row * negatives.len() + column));
            }
        }
        let mean_edges = (2 * self.above.items().len()) as f64 / self.above.owners().len() as f64;
        let correction = if batch.burning_in { 0.0 } else { sampling.correction };
        let log_weight = |&node: &u32| {
            let edges = (self.above.of(node).len() + self.below.of(node).len()) as f64;
            -correction * (1.0 - frequent + frequent * edges / mean_edges).ln()
        };
        let log_weights = negatives.iter().map(log_weight).collect();
        Group { nodes, pair_rows, ancestors, negatives, log_weights, excluded }
    }
}
