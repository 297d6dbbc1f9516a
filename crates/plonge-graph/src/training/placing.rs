//! Training the rows of new entities on their few facts, while all other weights stay.

use std::marker::PhantomData;

use burn::tensor::Tensor;
use plonge_engine::Result;
use plonge_engine::host::matrix;
use plonge_engine::ops::{Columns, Pairing, Reduction, Total, reduce_columns, reduce_rows};
use plonge_engine::tape::{Gradients, Tape};
use plonge_engine::train::{Shard, Task};
use plonge_engine::update::Optimiser;
use plonge_engine::weights;

use super::constrain;
use crate::config::EntityLength;
use crate::index::Question;
use crate::model::{Side, TripleModel};
use crate::scoring::Layout;

/// A fact asked in one direction. Its entities are rows of the model.
#[derive(Clone, Copy)]
pub(crate) struct Example {
    pub question: Question,
    pub answer: u32,
    /// The question's other answers, if this one is new. In training they would push it down, until it is as likely as
    /// each of them. Without that push a new entity would outrank every old one.
    pub rivals: f32,
}

/// Every step takes all the examples, so an entity's place does not depend on the order of the others.
pub(crate) struct Placing<M> {
    pub examples: Vec<Example>,
    /// The first rows of the tables with these names are trained.
    pub new: u32,
    pub entity_tables: Vec<String>,
    pub negatives: Columns,
    pub layout: Layout,
    pub sharpness: f64,
    pub length: EntityLength,
    pub model: PhantomData<fn() -> M>,
}

impl<M: TripleModel> Placing<M> {
    fn loss_of_side(&self, model: &M, examples: &[Example], side: Side, tape: &mut Tape) -> Total {
        let rows = |of: &dyn Fn(&Example) -> u32| examples.iter().map(of).collect::<Vec<u32>>();
        let answers = rows(&|example| example.answer);
        let directed = |example: &Example| example.question.directed;
        let relations =
            rows(&|example| self.layout.relation_row(directed(example).relation(), directed(example).side()));
        let relations = model.relations(&relations, tape);
        let queries =
            model.query(&model.entities((&rows(&|example| example.question.anchor)).into(), tape), &relations, side);
        let positive = model.score(queries.clone(), &relations, &model.entities((&answers).into(), tape), Pairing::Own);
        let negatives = model.entities((&self.negatives.ids).into(), tape);
        let negatives = model.score(queries, &relations, &negatives, Pairing::Shared) * self.sharpness;
        let gap =
            reduce_columns(negatives, Reduction::LogSumExp, &self.negatives, &answers) - positive * self.sharpness;
        let rivals = matrix(examples.iter().map(|example| example.rivals).collect(), gap.dims(), &gap.device());
        Total::of(
            reduce_rows(gap.clone(), Reduction::Softplus)
                + reduce_rows(-gap.clone(), Reduction::Softplus) * rivals.cast(gap.dtype()),
        )
    }
}

impl<M: TripleModel> Task for Placing<M> {
    type Model = M;
    type Batch = ();

    fn steps_per_epoch(&self) -> usize {
        1
    }

    fn batches(&self, _: usize, first: usize) -> impl Iterator<Item = Result<()>> + Send {
        (first..1).map(|_| Ok(()))
    }

    fn examples(&self, (): &()) -> usize {
        self.examples.len()
    }

    fn loss(&self, model: &M, (): &(), shard: Shard, tape: &mut Tape) -> Tensor<1> {
        let of_side = |side: Side| {
            let own = self.examples[shard.range(self.examples.len())].iter().copied();
            let own: Vec<Example> =
                own.filter(|example| self.layout.model_side(example.question.directed.side()) == side).collect();
            (!own.is_empty()).then(|| self.loss_of_side(model, &own, side, tape))
        };
        Side::BOTH
            .into_iter()
            .filter_map(of_side)
            .reduce(|sum, loss| sum + loss)
            .expect("a shard is never empty")
            .value()
    }

    fn update(&self, model: M, gradients: &Gradients, optimiser: &mut Optimiser) -> M {
        let tables = weights::list(&model).into_iter().filter(|(name, ..)| self.entity_tables.contains(name));
        let tables: Vec<_> = tables.map(|(_, id, _)| id).collect();
        let gradients = gradients.only(|table, row| row < self.new && tables.contains(&table));
        constrain(optimiser.apply(model, &gradients), self.length, |table| gradients.touched(table))
    }
}
