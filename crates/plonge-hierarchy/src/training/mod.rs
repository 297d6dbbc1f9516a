//! A model of a hierarchy as a task of the training loop.
//!
//! An example is a node with all its training ancestors, which share one sum over the negatives.
//! The loss is summed over those pairs, so the rate is the step of one pair.

mod forest;
pub(crate) mod growth;
mod sampler;
pub(crate) mod start;

use burn::tensor::{DType, Tensor};
use plonge_data::Lists;
use plonge_data::hierarchy::Hierarchy;
use plonge_engine::Result;
use plonge_engine::host::matrix;
use plonge_engine::ops::{Pairing, Reduction, Total, reduce_rows, select_rows};
use plonge_engine::tape::{Gradients, Tape};
use plonge_engine::train::{Shard, Task};
use plonge_engine::update::Optimiser;
use plonge_engine::upload::Upload;
use sampler::{Batch, Sampler};

use crate::config::{Config, Loss, Objective};
use crate::evaluation::Validation;
use crate::model::NodeModel;
use crate::space::Space;

/// The score of a negative that is not one.
const EXCLUDED: f32 = -1e30;

pub(crate) struct EdgeTask<'a, M> {
    config: &'a Config,
    sampler: Sampler<'a>,
    validation: Validation,
    model: std::marker::PhantomData<fn() -> M>,
}

impl<'a, M: NodeModel> EdgeTask<'a, M> {
    /// `below` is the training edges reversed.
    pub fn new(data: &'a Hierarchy, below: &'a Lists, config: &'a Config) -> Self {
        let sampler = Sampler::new(&data.train, below, data.summary.undirected, config);
        Self { config, sampler, validation: Validation::new(data, config.seed), model: std::marker::PhantomData }
    }
}

impl<M: NodeModel> Task for EdgeTask<'_, M> {
    type Model = M;
    type Batch = Batch;
    const TRAINS_ALL: bool = true;

    fn steps_per_epoch(&self) -> usize {
        self.sampler.steps_per_epoch()
    }

    fn batches(&self, epoch: usize, first: usize) -> impl Iterator<Item = Result<Batch>> + Send {
        self.sampler.batches(epoch, first).map(Ok)
    }

    fn examples(&self, batch: &Batch) -> usize {
        batch.nodes.len()
    }

    fn loss(&self, model: &M, batch: &Batch, shard: Shard, tape: &mut Tape) -> Tensor<1> {
        let group = self.sampler.group(batch, shard);
        let Objective { loss, negative_weight, focus, radius, temperature } = self.config.objective;
        let weight = negative_weight / group.negatives.len() as f64;
        let offset = |log_weight: &f64| if loss == Loss::Softmax { log_weight + weight.ln() } else { radius } as f32;
        let mut offsets = group.log_weights.iter().map(offset).collect::<Vec<f32>>().repeat(group.nodes.len());
        group.excluded.iter().for_each(|&place| offsets[place] = EXCLUDED);
        let children: Vec<u32> = group.pair_rows.iter().map(|&row| group.nodes[row as usize]).collect();
        Upload::beside(model.points())
            .ids([&children, &group.ancestors, group.nodes, &group.negatives])
            .values([&offsets[..]])
            .selection(&group.pair_rows, group.nodes.len())
            .send();

        // Once the subtractions are done, f32 has digits to spare, and far faster logarithms.
        let mut distances = |children: &[u32], parents: &[u32], pairing| {
            let children = tape.rows(model.points(), children);
            let parents = tape.rows(model.points(), parents);
            M::distance(model.separation(children, parents, pairing, tape).cast(DType::F32))
        };
        let linked = distances(&children, &group.ancestors, Pairing::Own);
        let unlinked = distances(group.nodes, &group.negatives, Pairing::Shared);
        let of_negatives = matrix(offsets, unlinked.dims(), &model.points().device()) - unlinked;
        let for_each_pair = |of_nodes: Tensor<2>| select_rows(of_nodes, &group.pair_rows);
        match loss {
            // -ln(e^-d / (e^-d + weight Σ e^-d'))
            Loss::Softmax => {
                let of_negatives = for_each_pair(reduce_rows(of_negatives, Reduction::LogSumExp));
                let losses = reduce_rows(of_negatives + linked, Reduction::Softplus);
                (Total::of(losses.clone()) + Total::reduced(losses, Reduction::Squares) * focus).value()
            }
            // The cross-entropy of 1 / (1 + e^((d - r)/t)).
            Loss::FermiDirac => {
                let of_unlinked = reduce_rows(of_negatives / temperature, Reduction::Softplus);
                Total::of(
                    reduce_rows((linked - radius) / temperature, Reduction::Softplus)
                        + for_each_pair(of_unlinked) * weight,
                )
                .value()
            }
        }
    }

    fn rate_factor(&self, epoch: usize) -> f64 {
        if epoch < self.config.burn_in.epochs { self.config.burn_in.rate_factor } else { 1.0 }
    }

    fn update(&self, model: M, gradients: &Gradients, optimiser: &mut Optimiser) -> M {
        if let Some(ball) = &self.config.ball {
            optimiser.keep_in(ball.into());
        }
        optimiser.apply(model, gradients)
    }

    fn validate(&self, model: &M) -> Result<Option<f64>> {
        self.validation.map(&Space::new(model.clone()))
    }
}
