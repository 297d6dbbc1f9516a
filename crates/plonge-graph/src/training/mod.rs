//! A triple model as a task of the training loop.

mod objective;
pub(crate) mod placing;
mod sampler;
mod whole_tensor;

use std::sync::Arc;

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
use crate::index::Index;
use crate::model::{Style, TripleModel};
use crate::scan::Screen;
use crate::scoring::{Layout, Scorer};
use crate::types::Types;

/// Rows constrained at once, which bounds the memory of constraining a whole table.
const CONSTRAINED_ROWS: usize = 1 << 14;

pub(crate) struct TripleTask<'a, M: TripleModel> {
    graph: &'a Graph,
    config: &'a Config<M::Options>,
    layout: Layout,
    sampler: Sampler<'a>,
    validation: Validation,
    /// The default unless negatives or validation keep to types.
    types: Arc<Types>,
}

impl<'a, M: TripleModel> TripleTask<'a, M> {
    pub fn new(graph: &'a Graph, config: &'a Config<M::Options>) -> Self {
        let layout = Layout::new(graph, config);
        let is_typed = config.sampling.typed || config.evaluation.typed;
        let types = Arc::new(if is_typed { Types::new(graph, &Index::new(graph)) } else { Types::default() });
        let sampler = Sampler::new(graph, config, layout, M::STYLE == Style::Matrix);
        let sampler = sampler.keeping_to(config.sampling.typed.then(|| types.clone()));
        Self { graph, config, layout, sampler, validation: Validation::new(graph, config.seed), types }
    }

    /// A new model, with every constraint holding.
    pub fn constrained(&self, model: M) -> M {
        constrain(model, self.config.embedding.entity_length, |table| (0..table.height() as u32).collect())
    }

    fn fits_whole_tensor(&self) -> bool {
        self.config.objective.loss == Loss::WholeTensor
    }
}

fn constrain<M: TripleModel>(mut model: M, length: EntityLength, moved: impl Fn(&Table) -> Vec<u32>) -> M {
    model.constrain(&moved);
    let rescale = match length {
        EntityLength::Free => return model,
        EntityLength::One => unit_length,
        EntityLength::AtMostOne => at_most_unit_length,
    };
    let table = model.vectors()[0].id();
    let rows = moved(model.vectors()[0]);
    rows.chunks(CONSTRAINED_ROWS).fold(model, |model, rows| weights::change_rows(model, table, rows, rescale))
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
        constrain(optimiser.apply(model, gradients), self.config.embedding.entity_length, |table| {
            gradients.touched(table)
        })
    }

    fn validate(&self, model: &M) -> Result<Option<f64>> {
        let screen = self.config.evaluation.typed.then(|| Screen::of_types(&self.types));
        self.validation.mrr(&Scorer::new(model, self.layout), screen)
    }

    fn validation_noise(&self) -> f64 {
        self.validation.noise()
    }

    fn has_converged(&self, model: &M) -> bool {
        let error = || whole_tensor::relative_error(&Scorer::new(model, self.layout), &self.graph.train);
        self.fits_whole_tensor() && error().is_ok_and(|error| error < self.config.objective.tolerance)
    }
}

#[cfg(test)]
mod tests;
