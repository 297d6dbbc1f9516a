//! A triple model as a task of the training loop.

mod objective;
mod sampler;
mod whole_tensor;

use burn::tensor::Tensor;
use plonge_data::graph::Graph;
use plonge_engine::table::{Table, at_most_unit_length, unit_length};
use plonge_engine::tape::{Gradients, Tape};
use plonge_engine::train::{Shard, Task};
use plonge_engine::update::Optimiser;
use plonge_engine::{Result, weights};
use sampler::{Batch, Sampler};

use crate::config::{Config, EntityLength, Loss};
use crate::evaluation::Validation;
use crate::model::{Style, TripleModel};
use crate::scoring::{Layout, Scorer};

/// Rows constrained at once, which bounds the memory of constraining a whole table.
const CONSTRAINED_ROWS: usize = 1 << 14;

pub(crate) struct TripleTask<'a, M: TripleModel> {
    graph: &'a Graph,
    config: &'a Config<M::Options>,
    layout: Layout,
    sampler: Sampler<'a>,
    validation: Validation,
}

impl<'a, M: TripleModel> TripleTask<'a, M> {
    pub fn new(graph: &'a Graph, config: &'a Config<M::Options>) -> Self {
        let layout = Layout::new(graph, config);
        let sampler = Sampler::new(graph, config, layout, M::STYLE == Style::Matrix);
        Self { graph, config, layout, sampler, validation: Validation::new(graph, config.seed) }
    }

    /// A new model, with every constraint holding.
    pub fn constrained(&self, model: M) -> M {
        self.constrain(model, |table| (0..table.height() as u32).collect())
    }

    fn constrain(&self, mut model: M, moved: impl Fn(&Table) -> Vec<u32>) -> M {
        model.constrain(&moved);
        let rescale = match self.config.embedding.entity_length {
            EntityLength::Free => return model,
            EntityLength::One => unit_length,
            EntityLength::AtMostOne => at_most_unit_length,
        };
        let table = model.vectors()[0].id();
        let rows = moved(model.vectors()[0]);
        rows.chunks(CONSTRAINED_ROWS).fold(model, |model, rows| weights::change_rows(model, table, rows, rescale))
    }

    fn fits_whole_tensor(&self) -> bool {
        self.config.objective.loss == Loss::WholeTensor
    }
}

impl<M: TripleModel> Task for TripleTask<'_, M> {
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
        batch.len()
    }

    fn loss(&self, model: &M, batch: &Batch, shard: Shard, tape: &mut Tape) -> Tensor<1> {
        let objective = &self.config.objective;
        let groups = self.sampler.groups(batch, shard);
        if self.fits_whole_tensor() {
            return whole_tensor::loss(
                model,
                objective,
                &groups[0],
                (batch.len(), self.graph.train.len()),
                shard.index == 0,
                tape,
            );
        }
        let losses = groups.iter().map(|group| objective::loss(model, objective, group, tape));
        (losses.reduce(|sum, loss| sum + loss).expect("a shard is never empty") * (batch.len() as f64).recip()).value()
    }

    fn update(&self, model: M, gradients: &Gradients, optimiser: &mut Optimiser) -> M {
        self.constrain(optimiser.apply(model, gradients), |table| gradients.touched(table))
    }

    fn validate(&self, model: &M) -> Result<Option<f64>> {
        self.validation.mrr(&Scorer { model, layout: self.layout })
    }

    fn has_converged(&self, model: &M) -> bool {
        let error = || whole_tensor::relative_error(&Scorer { model, layout: self.layout }, &self.graph.train);
        self.fits_whole_tensor() && error().is_ok_and(|error| error < self.config.objective.tolerance)
    }
}

#[cfg(test)]
mod tests;
